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
from mergewright.steps.store import Store
from mergewright.text import say, slug
from mergewright_carve.chain import chains, prefixes, refs
from mergewright_carve.chain import status as drawing
from mergewright_carve.chain import verify as verifying
from mergewright_carve.chain.chains import Chain
from mergewright_carve.chain.verify import Verified
from mergewright_carve.deliver import landing, theirs
from mergewright_carve.deliver import publish as publishing
from mergewright_carve.deliver.stack import Mark, Stack
from mergewright_carve.plan.branch import tip_of
from mergewright_carve.request import options
from mergewright_carve.review import restack as restacking
from mergewright_carve.review.conflicts import Conflict


def verify(args: argparse.Namespace) -> Output:
    return _verdict(_load(args))


def check(args: argparse.Namespace) -> Output:
    chain = _load(args)
    verdict = _verdict(chain)
    if verdict.code:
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
    if args.run:
        source = store.find(repo, "carve", args.run).load().request["order"]["source"]
    else:
        source = args.source or chains.only_source(repo, args.remote)
    chain = chains.read(repo, source, args.remote)
    pulls = {} if args.local else _pulls_if_readable(chain)
    run = Store(repo, f"carve-{slug(source)}")
    if chain.layers or pulls:
        drawn = _drawn(chain, pulls)
        return _with_run(drawn, run) if run.exists() else drawn
    if run.exists():
        return view.for_person(run)
    runs = store.every(repo, "carve")
    if runs and not args.source:
        return view.for_person(runs[-1])
    raise Usage(f"There is no chain for {source}. Begin with `start`, or `plan` and `create`.")


def restack(args: argparse.Namespace) -> Output:
    chain = _load(args)
    resolve = partial(_by_hand, resolved=args.resume)
    before = {layer.branch: layer.tip.oid for layer in chain.layers}
    if args.pull:
        chain = theirs.take(chain, resolve)
    stack = None if args.local else _published(chain)
    if stack:
        pulls = stack.pulls(Mark.of(chain))
        chain = landing.catch_up(chain, stack, pulls, resolve)
        base = landing.trunk_tip(chain.repo, chain.remote, chain.trunk)
        landed = landing.landed(chain, pulls)
    else:
        base = _newest_base(chain)
        landed = restacking.landed_in(chain, base)
    if landed == chain.stamp.total:
        data = {"source": chain.source, "branches": [], "moved": []}
        return Output(f"All of {chain.source} has landed.", data)
    onto = base if args.onto_base or landed > chain.landed else None
    chain = restacking.restack(chain, resolve, onto, landed)
    moved = [layer.branch for layer in chain.layers if before.get(layer.branch) != layer.tip.oid]
    done = f"Moved {', '.join(moved)}." if moved else "Nothing needed to move."
    verdict = _verdict(chain)
    return Output(f"{done}\n{verdict.text}", verdict.data | {"moved": moved}, verdict.code)


def undo(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    undone = refs.undo(repo, args.source or refs.last_source(repo))
    lines = [f"Undid the last {undone.name}. Nothing remote changed."]
    for branch, move in undone.moves.items():
        lines.append(f"  {branch}: {(move.old or 'absent')[:8]} → {(move.new or 'deleted')[:8]}")
    tips = {branch: move.new for branch, move in undone.moves.items()}
    return Output("\n".join(lines), {"undone": undone.name, "tips": tips})


def publish(args: argparse.Namespace) -> Output:
    def prove(chain: Chain) -> Chain:
        verifying.refuse(chain, verifying.faults(chain, chain.landed) or verifying.drift(chain))
        if failure := _failure(args, chain):
            raise Blocked(f"{failure}\nNothing was published.")
        return chain

    chain = _load(args)
    given = Grants(frozenset(grants.parse(args.grant, ("push", "open-pr"))), Config(chain.repo))
    stack = Stack.find(chain.repo, chain.source, chain.remote)
    published = publishing.publish(chain, stack, given, _by_hand, prove)
    pulls = sorted(published.items())
    lines = [f"{number}. {pull.state.lower()}: {pull.url} {pull.title}" for number, pull in pulls]
    data = {"prs": [pull.number for _, pull in pulls], "urls": [pull.url for _, pull in pulls]}
    return Output("\n".join(lines), data)


def _load(args: argparse.Namespace) -> Chain:
    repo = Repo.find()
    return chains.load(repo, args.source or chains.only_source(repo, args.remote), args.remote)


def _verdict(chain: Chain) -> Output:
    problems = verifying.problems(chain)
    verified = Verified.of(chain)
    data = verified.json() | {"valid": not problems, "problems": problems}
    if problems:
        return Output(shapes.problem_list("The chain is not proven", problems), data, 1)
    return Output(verified.claim(), data)


def _drawn(chain: Chain, pulls: dict[int, Pull]) -> Output:
    rows = drawing.rows(chain, pulls)
    if chain.layers:
        base = chain.stamp.base
        verdict = _verdict(chain)
    else:
        base = pulls[min(pulls)].base
        verdict = Output("No branch is left.", {"source": chain.source, "branches": []})
    lines = [drawing.drawing(rows, base), verdict.text]
    if any(row.merged and row.content for row in rows):
        lines.append("A changeset was merged. Run `publish` to move the rest onto the base.")
    return Output("\n".join(lines), verdict.data | {"changesets": [row.json() for row in rows]})


def _with_run(drawn: Output, run: Store) -> Output:
    state = run.load()
    summary = view.summary(run, state)
    lines = [drawn.text, f"Run {run.id}: {summary.status}"]
    lines += [f"  open: {step['id']}" for step in summary.steps]
    if not state.finished:
        lines.append(f"Go on with: {summary.next}")
    return Output("\n".join(lines), drawn.data | asdict(summary))


def _failure(args: argparse.Namespace, chain: Chain) -> str | None:
    """Why the checks or the comparison fail, if they do."""
    config = Config(chain.repo)
    base = _newest_base(chain)
    wanted = checks.configured(config, base, args)
    # Once part has landed, the end also holds other people's changes to the base.
    compare = [] if chain.landed else options.compare(args, config, base)
    if wanted.commands or compare:
        allowed = Grants(frozenset(["run-code"]), config)
        allowed.require("run-code", "run the project's checks on each changeset")
    return prefixes.failure(chain, wanted) or prefixes.difference(chain, wanted, compare)


def _newest_base(chain: Chain) -> str:
    """The base's local tip, or the remote's where that is ahead."""
    local, *others = chain.base_tips() or [tip_of(chain.repo, chain.stamp.base)]
    return next((tip for tip in reversed(others) if chain.repo.is_ancestor(local, tip)), local)


def _published(chain: Chain) -> Stack | None:
    """None for a chain that was never pushed, so that it needs no GitHub."""
    pattern = f"refs/remotes/{chain.remote}/{chain.source}-[1-9]*"
    if chain.layers and not chain.repo.text("for-each-ref", "--count=1", pattern):
        return None
    project = projects.locate(chain.repo)
    return Stack(project, chain.source) if project else None


def _pulls_if_readable(chain: Chain) -> dict[int, Pull]:
    try:
        stack = _published(chain)
        if not stack:
            return {}
        mark = Mark.of(chain) if chain.layers else stack.first_mark()
        return stack.pulls(mark) if mark else {}
    except Blocked as error:
        say(f"The pull requests are unknown: {error}")
        return {}


def _by_hand(conflict: Conflict, resolved: bool = False) -> str:
    if resolved and conflict.folder.exists():
        return conflict.resolution()
    folder = conflict.open()
    paths = list(conflict.merge.conflicts)
    raise Blocked(
        f"{conflict.what}\nResolve {', '.join(paths)} in {folder}\n"
        "Then run `restack --continue`, with any other options as before.",
        worktree=str(folder),
        conflicts=paths,
    )
