"""The commands that work on a chain: verify, check, status, restack, undo and publish."""

import argparse
from dataclasses import asdict
from functools import partial

from mergewright import checks, grants, shapes
from mergewright.cli import Output
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.git import Repo
from mergewright.github import project as projects
from mergewright.github.pulls import Pull
from mergewright.grants import Grants
from mergewright.steps import store, view
from mergewright.text import say, slug
from mergewright_carve.chain import chains, prefixes, refs
from mergewright_carve.chain import status as drawing
from mergewright_carve.chain import verify as verifying
from mergewright_carve.chain.chains import Chain
from mergewright_carve.chain.verify import Verified
from mergewright_carve.deliver import landing, theirs
from mergewright_carve.deliver import publish as publishing
from mergewright_carve.deliver.stack import Stack, mark_of
from mergewright_carve.plan.inventory import tip_of
from mergewright_carve.request import options
from mergewright_carve.review import restack as restacking
from mergewright_carve.review.conflicts import Conflict


def verify(args: argparse.Namespace) -> Output:
    return _verdict(_load(args))


def check(args: argparse.Namespace) -> Output:
    chain = _load(args)
    if (verdict := _verdict(chain)).code:
        return verdict
    if failure := _failure(args, chain):
        hint = (
            "Fix that branch and `restack`, or let `repair --plan FILE` find the later changes that it needs."
        )
        return Output(f"{failure}\n{hint}", verdict.data | {"passed": False, "failure": failure}, 1)
    ran = "No checks were run, as you asked." if args.no_checks else "Every changeset passes the checks."
    return Output(f"{verdict.text}\n{ran}", verdict.data | {"passed": True})


def status(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    runs = store.every(repo, "carve")
    named = store.find(repo, "carve", args.run) if args.run else None
    source = (
        named.load().request["order"]["source"]
        if named
        else args.source or chains.only_source(repo, args.remote)
    )
    chain, run = chains.read(repo, source, args.remote), store.Store(repo, f"carve-{slug(source)}")
    found = {} if args.local else _pulls_if_readable(chain)
    if not (chain.layers or found):
        if run.exists() or (runs and not args.source):
            return view.for_person(run if run.exists() else runs[-1])
        raise Usage(f"There is no chain for {source}. Begin with `start`, or `plan` and `create`.")
    rows = drawing.rows(chain, found)
    verdict = (
        _verdict(chain) if chain.layers else Output("No branch is left.", {"source": source, "branches": []})
    )
    lines, data = [drawing.drawing(chain, found, rows), verdict.text], verdict.data | {"changesets": rows}
    if any(row.get("state") == "merged" and "head" in row for row in rows):
        lines.append("A changeset was merged. Run `publish` to move the rest onto the base.")
    if run.exists():
        summary = asdict(view.summary(run, run.load()))
        data |= summary
        lines += [
            f"Run {run.id}: {summary['status']}",
            *(f"  open: {step['id']}" for step in summary["steps"]),
        ]
        lines += [] if run.load().finished else [f"Go on with: {summary['next']}"]
    return Output("\n".join(lines), data)


def restack(args: argparse.Namespace) -> Output:
    chain, resolve = _load(args), partial(_by_hand, args.resume)
    before = {layer.branch: layer.tip.oid for layer in chain.layers}
    if args.pull:
        chain = theirs.take(chain, resolve)
    stack = None if args.local else _published(chain)
    if stack:
        found = stack.pulls(mark_of(chain.layers[0]))
        chain = landing.catch_up(chain, stack, found, resolve)
        base, landed = landing.trunk_tip(chain.repo, chain.remote, chain.trunk), landing.landed(chain, found)
    else:
        base = _newest(chain)
        landed = restacking.landed_in(chain, base)
    if landed == chain.stamp.total:
        return Output(
            f"All of {chain.source} has landed.", {"source": chain.source, "branches": [], "moved": []}
        )
    chain = restacking.restack(
        chain, resolve, base if args.onto_base or landed > chain.landed else None, landed
    )
    moved = [layer.branch for layer in chain.layers if before.get(layer.branch) != layer.tip.oid]
    verdict, done = _verdict(chain), f"Moved {', '.join(moved)}." if moved else "Nothing needed to move."
    return Output(f"{done}\n{verdict.text}", verdict.data | {"moved": moved}, verdict.code)


def undo(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    name, moves = refs.undo(repo, args.source or refs.last_source(repo))
    lines = [
        f"  {branch}: {(old or 'absent')[:8]} → {(new or 'deleted')[:8]}"
        for branch, (old, new) in moves.items()
    ]
    tips = {branch: new for branch, (_, new) in moves.items()}
    return Output(
        "\n".join([f"Undid the last {name}. Nothing remote changed.", *lines]), {"undone": name, "tips": tips}
    )


def publish(args: argparse.Namespace) -> Output:
    def prove(chain: Chain) -> Chain:
        verifying.refuse(chain, verifying.faults(chain, chain.landed) or verifying.drift(chain))
        if failure := _failure(args, chain):
            raise Blocked(f"{failure}\nNothing was published.")
        return chain

    chain = _load(args)
    given = Grants(frozenset(grants.parse(args.grant, ("push", "open-pr"))), Config(chain.repo))
    stack = Stack.find(chain.repo, chain.source, chain.remote)
    found = publishing.publish(chain, stack, given, partial(_by_hand, False), prove)
    lines = [
        f"{number}. {pull.state.lower()}: {pull.url} {pull.title}" for number, pull in sorted(found.items())
    ]
    ordered = [pull for _, pull in sorted(found.items())]
    return Output(
        "\n".join(lines), {"prs": [pull.number for pull in ordered], "urls": [pull.url for pull in ordered]}
    )


def _load(args: argparse.Namespace) -> Chain:
    repo = Repo.find()
    return chains.load(repo, args.source or chains.only_source(repo, args.remote), args.remote)


def _verdict(chain: Chain) -> Output:
    problems = verifying.problems(chain)
    text = (
        shapes.problem_list("The chain is not proven", problems) if problems else Verified.of(chain).claim()
    )
    return Output(
        text, Verified.of(chain).json() | {"valid": not problems, "problems": problems}, int(bool(problems))
    )


def _failure(args: argparse.Namespace, chain: Chain) -> str | None:
    config, base = Config(chain.repo), _newest(chain)
    wanted = checks.configured(config, base, args)
    # Once part has landed, the end also holds other people's changes to the base.
    command = [] if chain.landed else options.compare(args, config, base)
    if wanted.commands or command:
        Grants(frozenset(["run-code"]), config).require(
            "run-code", "run the project's checks on each changeset"
        )
    return prefixes.failure(chain, wanted) or prefixes.difference(chain, wanted, command)


def _newest(chain: Chain) -> str:
    """The base's local tip, or the remote's where that is ahead."""
    newest, *others = chain.base_tips() or [tip_of(chain.repo, chain.stamp.base)]
    return next((tip for tip in reversed(others) if chain.repo.is_ancestor(newest, tip)), newest)


def _published(chain: Chain) -> Stack | None:
    pushed = chain.repo.text(
        "for-each-ref", "--count=1", f"refs/remotes/{chain.remote}/{chain.source}-[1-9]*"
    )
    project = projects.locate(chain.repo) if pushed or not chain.layers else None
    return Stack(project, chain.source) if project else None


def _pulls_if_readable(chain: Chain) -> dict[int, Pull]:
    try:
        stack = _published(chain)
        mark = stack and (mark_of(chain.layers[0]) if chain.layers else stack.first_mark())
        return stack.pulls(mark) if stack and mark else {}
    except Blocked as error:
        say(f"The pull requests are unknown: {error}")
        return {}


def _by_hand(resolved: bool, conflict: Conflict) -> str:
    if resolved and conflict.folder.exists():
        return conflict.resolution()
    folder, paths = conflict.open(), conflict.merge.conflicts
    raise Blocked(
        f"{conflict.what}\nResolve {', '.join(paths)} in {folder}\n"
        "Then run `restack --continue`, with any other options as before.",
        worktree=str(folder),
        conflicts=list(paths),
    )
