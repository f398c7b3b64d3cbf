"""Carving, top to bottom: plan, build the chain, review it, deliver it. implement-ticket embeds `carve`."""

from dataclasses import replace

from mergewright import codec
from mergewright.files import Json
from mergewright.github.pulls import Pull
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright.text import digest
from mergewright_carve.chain import chains, status, verify
from mergewright_carve.chain.create import create, require_no_work_lost
from mergewright_carve.chain.verify import Verified
from mergewright_carve.deliver import landing
from mergewright_carve.deliver.delivery import BeforeMerge, Delivery
from mergewright_carve.deliver.endings import ChainReady, Delivered, DeliveredPull, Ending, PlanReady, Reviews
from mergewright_carve.deliver.stack import Mark, Stack
from mergewright_carve.plan import changesets, claims, planning, plans, progress
from mergewright_carve.plan.branch import Branch, tip_of
from mergewright_carve.request.order import Order, Until
from mergewright_carve.request.start import GRANTS
from mergewright_carve.review import reviewing, reviews

__all__ = ["GRANTS", "Delivered", "Order", "Until", "body", "carve", "migrate"]


def body(run: Run, request: Json) -> Outcome:
    order = codec.decode(Order, request["order"])
    # Starting a finished run again keeps its reviews, and looks at everything else afresh.
    return carve(run, order, turn=run.state.restarts).outcome()


def migrate(run: Run, journal: Json) -> None:
    """`Workflow.migrate`. A workflow that embeds `carve` calls it from its own."""
    progress.from_format_1(run, journal)
    asked = run.state.request["order"] if run.state.workflow == "carve" else {}
    if asked.get("plan"):
        progress.rename_for_given_plan(run, codec.decode(Order, asked), asked["plan"])


def carve(run: Run, order: Order, before_merge: BeforeMerge | None = None, turn: int = 0) -> Ending:
    """Go as far as `order.until`, or raise `Blocked`. Another `turn` reads the live facts again."""
    source = chains.source_tip(run.repo, order.source, order.remote)
    plan = order.plan.json() if order.plan else None
    # What was concluded of another source or base, or under other checks, is not replayed.
    asked = [source, order.trunk, plan, order.checks.setup, order.checks.commands]
    name = f"{order.until}-{turn}-{digest(asked, 6)}"
    return run.once(name, Ending, lambda: _carve(run, order, before_merge, name))


def _carve(run: Run, order: Order, before_merge: BeforeMerge | None, turn_name: str) -> Ending:
    if order.until is Until.PLAN:
        return _plan_ready(run, order)
    stack = None if order.until is Until.CHAIN else Stack.find(run.repo, order.source, order.remote)
    mark = _build(run, order, stack)
    of_chain = run.scope(mark.carving)  # Its reviews serve every turn.
    turn = of_chain.scope(turn_name)
    turn.do("reviewed", lambda: _review(of_chain, order, stack))
    if not stack:
        return _chain_ready(of_chain, order)
    pulls = Delivery(of_chain, order, stack, mark, before_merge).deliver(turn)
    return _delivered(of_chain, order, pulls)


def _build(run: Run, order: Order, stack: Stack | None) -> Mark:
    """The chain that is there, if it is of this source and plan; else a new one."""
    old = chains.read(run.repo, order.source, order.remote)
    source = chains.source_tip(run.repo, order.source, order.remote)
    request_id = progress.request_id(source, order.wishes)
    if old.layers:
        as_wished = not any(order.wishes) or progress.of(run).read().built_for == request_id
        if as_wished and order.trunk == old.trunk and not verify.source_moved(old):
            return Mark.of(old)
    elif stack and (merged := stack.merged(source)):
        return merged
    if not order.plan:
        require_no_work_lost(old)  # before anyone spends time on a plan
        if stack:
            order = replace(order, base=run.once(f"base-{source}", str, lambda: _live_base(run, order)))
    chain = create(run.repo, planning.planned(run, order), order.remote)
    with progress.of(run).editing() as kept:
        kept.built_for = request_id
    return Mark.of(chain)


def _live_base(run: Run, order: Order) -> str:
    """The remote's base where ours is behind, so that no pull request repeats what it already has."""
    live = landing.trunk_tip(run.repo, order.remote, order.trunk)
    ours = tip_of(run.repo, order.base)
    behind = live != ours and run.repo.is_ancestor(ours, live)
    return f"{order.remote}/{order.trunk}" if behind else order.base


def _review(run: Run, order: Order, stack: Stack | None) -> None:
    chain = chains.read(run.repo, order.source, order.remote)
    # babysit-pr reviews whatever head it is given, so a published chain needs no review here.
    # Delivery compares it each time that it is proven.
    if not chain.layers or (stack and stack.pulls(Mark.of(chain))):
        return
    chain = reviewing.reviewed(run, order, chain)
    reviewing.require_same_output(run, order, chain)


def _plan_ready(run: Run, order: Order) -> PlanReady:
    plan = planning.planned(run, order)
    resolved = claims.resolve(plan, Branch.find(run.repo, order.base, order.source).files())
    path = plans.save(plans.folder(run.repo, order.source) / "plan.json", plan)
    return PlanReady(path, changesets.summaries(resolved), checked=bool(order.checks.commands))


def _chain_ready(run: Run, order: Order) -> ChainReady:
    chain = chains.load(run.repo, order.source, order.remote)
    drawing = status.drawing(status.rows(chain, {}), chain.stamp.base)
    return ChainReady(Verified.of(chain), drawing, bool(order.checks.commands), _reviews(run))


def _delivered(run: Run, order: Order, found: dict[int, Pull]) -> Delivered:
    pulls = [
        DeliveredPull(number, pull.number, pull.url, pull.title, pull.is_merged)
        for number, pull in found.items()
    ]
    last = found[max(found)]
    if last.is_merged:
        return Delivered(pulls, last.head, last.merge_commit, None, _reviews(run))
    remaining = Verified.of(chains.read(run.repo, order.source, order.remote))
    return Delivered(pulls, remaining.head, None, remaining, _reviews(run))


def _reviews(run: Run) -> Reviews:
    latest = reviews.of(run).read().latest
    return Reviews.of([latest[number] for number in sorted(latest)])
