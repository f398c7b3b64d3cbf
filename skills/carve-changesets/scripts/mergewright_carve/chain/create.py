"""Turning a plan into branches, on git objects alone."""

from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace

from mergewright import commits
from mergewright.errors import Blocked, Invalid
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.redact import redact
from mergewright.text import clip, closing_nothing, digest, one_line, plain
from mergewright_carve.chain import chains as chain
from mergewright_carve.chain import refs
from mergewright_carve.chain.chains import Chain, Stamp
from mergewright_carve.plan import claims, plans
from mergewright_carve.plan import trees as build
from mergewright_carve.plan.history import History, patches
from mergewright_carve.plan.inventory import Branch, File, by_file
from mergewright_carve.plan.plans import Changeset
from mergewright_carve.plan.survey import Survey


def create(repo: Repo, plan: Json, remote: str = "origin", discard: bool = False) -> Chain:
    """All the branches or none. A chain that this plan already made is left as it is, with its fixes."""
    with ThreadPoolExecutor(4) as pool:
        # While git finds the fork and the diff, we load the libraries that read the plan and its text.
        branch = Branch.find(repo, plan["base"], plan["source"])
        files, reading = _begin(branch, claims.needs_hunks(plan), pool)
        existing = pool.submit(chain.read, repo, branch.source, remote)
        plan = plans.checked(plan)
        texts = [_text(entry) for entry in plan["changesets"]]
        changesets = claims.resolve(plan, files.result())
        trees = proven_trees(branch, changesets)
        history, old = reading.result(), existing.result()
    carving = digest([branch.base, branch.head, trees, texts])
    names = [f"{branch.source}-{number}" for number in range(1, len(changesets) + 1)]
    if not discard:
        if _is_whole(old, carving):
            return refs.adopt(old)
        spare_work(old)
    if taken := [name for name in names if name in old.others]:
        raise Blocked(
            f"Not a changeset of {branch.source}, so left alone: {', '.join(taken)}. Rename or delete it."
        )

    stamp = Stamp(
        0, len(names), carving, branch.source, branch.head, trees[-1], one_line(branch.base), "", ""
    )
    writer, tips = commits.Writer(repo), [branch.fork]
    for number, (changeset, text) in enumerate(zip(changesets, texts, strict=True), 1):
        main, credits = history.credit(changeset.pieces)
        sealed = replace(stamp, number=number, before=trees[number - 1], after=trees[number])
        message = sealed.on(f"{text}\n\n" + "\n".join(credits))
        tips.append(
            writer.commit(trees[number], tips[-1], message, f"{main.author} {main.date}" if main else None)
        )
    before = {layer.branch: layer.tip.oid for layer in refs.adopt(old).layers}
    after = dict(zip(names, tips[1:], strict=True))
    refs.move(
        repo, branch.source, "create", {name: (before.get(name), after.get(name)) for name in before | after}
    )
    return old.again()


def _begin(branch: Branch, hunks: bool, pool: Executor) -> tuple[Future[list[File]], Future[History]]:
    if survey := Survey.kept(branch):
        return pool.submit(survey.files), pool.submit(survey.history)
    files, fetched = pool.submit(branch.files, hunks), pool.submit(patches, branch).result if hunks else None
    return files, pool.submit(History.read, branch, fetched)


def proven_trees(branch: Branch, changesets: list[Changeset]) -> list[str]:
    """The fork's tree and one for each changeset, the last of which is the source's."""
    first, last = (commits.read(branch.repo, oid).tree for oid in (branch.fork, branch.head))
    trees = [first, *build.trees(branch.repo, branch.fork, [changeset.pieces for changeset in changesets])]
    if trees[-1] != last:
        raise Blocked(f"The changesets end at tree {trees[-1]}, not the source's {last}. No branch was made.")
    for number in range(1, len(trees)):
        if trees[number] == trees[number - 1]:
            paths = clip(
                ", ".join(file.diff.old_path for file in by_file(changesets[number - 1].pieces)), 200
            )
            raise Invalid(
                f"The plan is refused: changeset {number} changes nothing. Its changes to {paths} "
                "cancel out, or had to be made earlier to clear a path. Join it to another."
            )
    return trees


def _text(entry: Json) -> str:
    """A closing keyword would close its ticket when this one part lands."""
    text = f"{one_line(entry['title'])}\n\n{plain(entry.get('description', '')).strip()}".strip()
    return redact(closing_nothing(text)).encode(errors="replace").decode()


def _is_whole(old: Chain, carving: str) -> bool:
    ours = [layer for layer in old.layers if layer.stamp.carving == carving]
    return bool(ours) and len(ours) == len(old.layers) == old.stamp.total - old.landed


def spare_work(old: Chain) -> None:
    worked = [
        layer.branch
        for layer in old.layers
        if layer.fixes or layer.stamp.edited or layer.own.tree != layer.stamp.after
    ]
    if old.layers and old.landed:
        raise Blocked(
            f"Part of this chain has landed. Carve what is left, {old.layers[-1].branch}, as a new source."
        )
    if worked:
        raise Blocked(
            f"{', '.join(worked)}: holds fixes that a new chain would drop. Bring them "
            "into the source and pass --discard-fixes to `create`; `undo` brings the old chain back."
        )
