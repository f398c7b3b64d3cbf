"""Turning a plan into branches, on git objects alone."""

from concurrent.futures import Executor, Future, ThreadPoolExecutor

from mergewright import commits
from mergewright.errors import Blocked
from mergewright.git import Repo
from mergewright.redact import redact
from mergewright.text import closing_nothing, digest, one_line, plain
from mergewright_carve.chain import chains, refs
from mergewright_carve.chain.chains import Chain
from mergewright_carve.chain.refs import Move
from mergewright_carve.chain.stamps import Stamp
from mergewright_carve.plan import claims, survey, trees
from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.changesets import Changeset
from mergewright_carve.plan.history import History, patches
from mergewright_carve.plan.inventory import File
from mergewright_carve.plan.plans import Entry, Plan, UncheckedPlan


def create(repo: Repo, plan: Plan | UncheckedPlan, remote: str = "origin", discard: bool = False) -> Chain:
    """All the branches or none. A chain that this plan already made is left as it is, with its fixes."""
    with ThreadPoolExecutor(4) as pool:
        # While git finds the fork and the diff, we load the libraries that read the plan and its text.
        branch = Branch.find(repo, plan.base, plan.source)
        files, history = _begin_reading(branch, plan.needs_hunks, pool)
        existing = pool.submit(chains.read, repo, branch.source, remote)
        if isinstance(plan, UncheckedPlan):
            plan = plan.check()
        texts = list(map(_commit_text, plan.changesets))
        changesets = claims.resolve(plan, files.result())
        proven = trees.proven(branch, changesets)
    old = existing.result()
    carving = digest([branch.base, branch.head, proven, texts])
    if not discard:
        if _is_whole(old, carving):
            return refs.adopt(old)
        require_no_work_lost(old)
    names = [f"{branch.source}-{number}" for number in range(1, len(changesets) + 1)]
    if taken := [name for name in names if name in old.others]:
        raise Blocked(
            f"Not a changeset of {branch.source}, so left alone: {', '.join(taken)}. Rename or delete it."
        )
    tips = _write_commits(branch, history.result(), carving, changesets, texts, proven)
    before = {layer.branch: layer.tip.oid for layer in refs.adopt(old).layers}
    after = dict(zip(names, tips, strict=True))
    moves = {name: Move(before.get(name), after.get(name)) for name in before | after}
    refs.move(repo, branch.source, "create", moves)
    return old.reloaded()


def require_no_work_lost(old: Chain) -> None:
    """Raise `Blocked` if a new chain would replace fixes, or a chain that has begun to land."""
    if old.layers and old.landed:
        raise Blocked(
            f"Part of this chain has landed. Carve what is left, {old.layers[-1].branch}, as a new source."
        )
    worked_on = [layer.branch for layer in old.layers if layer.fixes or layer.stamp.edited or layer.amended]
    if worked_on:
        raise Blocked(
            f"{', '.join(worked_on)}: holds fixes that a new chain would drop. Bring them "
            "into the source and pass --discard-fixes to `create`; `undo` brings the old chain back."
        )


def _begin_reading(branch: Branch, hunks: bool, pool: Executor) -> tuple[Future[list[File]], Future[History]]:
    if kept := survey.load(branch):
        return pool.submit(kept.files), pool.submit(lambda: kept.history)
    files = pool.submit(branch.files, hunks)
    await_patches = pool.submit(patches, branch).result if hunks else None
    return files, pool.submit(History.read, branch, await_patches)


def _write_commits(
    branch: Branch,
    history: History,
    carving: str,
    changesets: list[Changeset],
    texts: list[str],
    proven: list[str],
) -> list[str]:
    """`proven` holds the fork's tree, and then each changeset's."""
    writer = commits.Writer(branch.repo)
    tips = [branch.fork]
    for number, (changeset, text) in enumerate(zip(changesets, texts, strict=True), 1):
        stamp = Stamp(
            number=number,
            total=len(changesets),
            carving=carving,
            source=branch.source,
            source_commit=branch.head,
            source_tree=proven[-1],
            base=one_line(branch.base),
            before=proven[number - 1],
            after=proven[number],
        )
        main, credits = history.credit(changeset.pieces)
        author = f"{main.author} {main.date}" if main else None
        message = stamp.on(f"{text}\n\n" + "\n".join(credits))
        tips.append(writer.commit(stamp.after, tips[-1], message, author))
    return tips[1:]


def _commit_text(entry: Entry) -> str:
    text = f"{one_line(entry.title)}\n\n{plain(entry.description).strip()}".strip()
    # A closing keyword would close its ticket when this one part lands.
    return redact(closing_nothing(text)).encode(errors="replace").decode()


def _is_whole(old: Chain, carving: str) -> bool:
    """Is every changeset of this carving that has yet to land still there?"""
    if not old.layers or any(layer.stamp.carving != carving for layer in old.layers):
        return False
    return len(old.layers) == old.stamp.total - old.landed
