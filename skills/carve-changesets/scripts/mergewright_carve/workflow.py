"""Carving, top to bottom. implement-ticket embeds `carve`."""

from dataclasses import replace

from mergewright.codec import UNTYPED
from mergewright.files import Json
from mergewright.github.pulls import Pull
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright.text import digest
from mergewright_carve.chain import chains, status, verify
from mergewright_carve.chain.create import create, spare_work
from mergewright_carve.chain.verify import Verified
from mergewright_carve.deliver import landing
from mergewright_carve.deliver.delivery import BeforeMerge, Delivery
from mergewright_carve.deliver.endings import ChainReady, Delivered, DeliveredPull, Ending, PlanReady, Reviews
from mergewright_carve.deliver.stack import Mark, Stack, mark_of
from mergewright_carve.plan import claims, planning, plans
from mergewright_carve.plan.inventory import Branch, tip_of
from mergewright_carve.request.order import GRANTS, Order
from mergewright_carve.review import reviewing

__all__ = ["GRANTS", "Delivered", "Order", "body", "carve"]


def body(run: Run, request: Json) -> Outcome:
    # Starting a finished run again keeps its reviews, and looks at everything else afresh.
    return carve(run, Order.load(request["order"]), turn=run.state.restarts).outcome()


def carve(run: Run, order: Order, before_merge: BeforeMerge | None = None, turn: int = 0) -> Ending:
    """Go as far as `order.until`, or raise `Blocked`."""
    source = chains.source_tip(run.repo, order.source, order.remote)
    # What was concluded of another source or base, or under other checks, is not replayed.
    asked = [source, order.trunk, order.plan, order.checks.setup, order.checks.commands]
    name = f"{order.until}-{turn}-{digest(asked, 6)}"
    return run.once(name, Ending, lambda: _carve(run, order, before_merge, name))


def _carve(run: Run, order: Order, before_merge: BeforeMerge | None, name: str) -> Ending:
    if order.until == "plan":
        return _plan_ready(run, order)
    stack = Stack.find(run.repo, order.source, order.remote) if order.until != "chain" else None
    mark = _carved(run, order, stack)
    run = run.scope(mark.carving)
    turn = run.scope(name)
    turn.once("reviewed", UNTYPED, lambda: _review(run, order, stack))
    if not stack:
        return _chain_ready(run, order)
    return _delivered(run, order, Delivery(run, order, stack, mark, before_merge).deliver(turn))


def _carved(run: Run, order: Order, stack: Stack | None) -> Mark:
    """The chain that is there, if it is of this source and plan; else a new one."""
    repo, old = run.repo, chains.read(run.repo, order.source, order.remote)
    source = chains.source_tip(repo, order.source, order.remote)
    asked = [order.plan, order.changesets, order.max_lines]
    made = digest([source, asked])
    ours = old.layers and (not any(asked) or run.recall("created") == made)
    if ours and order.trunk == old.trunk and not verify.source_moved(old):
        return mark_of(old.layers[0])
    if not old.layers and stack and (mark := stack.merged(source)):
        return mark
    if not order.plan:
        spare_work(old)  # before anyone spends time on a plan
    if stack and not order.plan:
        order = replace(order, base=run.once(f"base-{source}", UNTYPED, lambda: _live_base(run, order)))
    chain = create(repo, planning.planned(run, order), order.remote)
    run.record("created", made)
    return mark_of(chain.layers[0])


def _live_base(run: Run, order: Order) -> str:
    """The remote's base where ours is behind, so that no pull request repeats what it already has."""
    trunk = order.trunk
    live, ours = landing.trunk_tip(run.repo, order.remote, trunk), tip_of(run.repo, order.base)
    return f"{order.remote}/{trunk}" if live != ours and run.repo.is_ancestor(ours, live) else order.base


def _review(run: Run, order: Order, stack: Stack | None) -> None:
    chain = chains.read(run.repo, order.source, order.remote)
    # babysit-pr reviews whatever head it is given, so a published chain needs no review here.
    # Delivery compares it each time that it is proven.
    if not chain.layers or (stack and stack.pulls(mark_of(chain.layers[0]))):
        return
    reviewing.compared(run, order, reviewing.reviewed(run, order, chain))


def _plan_ready(run: Run, order: Order) -> PlanReady:
    plan = planning.planned(run, order)
    changesets = claims.resolve(plan, Branch.find(run.repo, order.base, order.source).files())
    path = plans.save(plans.folder(run.repo, order.source) / "plan.json", plan)
    return PlanReady(path, plans.summaries(changesets), checked=bool(order.checks.commands))


def _chain_ready(run: Run, order: Order) -> ChainReady:
    chain = chains.load(run.repo, order.source, order.remote)
    reviews = _reviews(run, chain.stamp.total)
    return ChainReady(Verified.of(chain), status.drawing(chain, {}), bool(order.checks.commands), reviews)


def _delivered(run: Run, order: Order, found: dict[int, Pull]) -> Delivered:
    pulls = [
        DeliveredPull(number, pull.number, pull.url, pull.title, merged=pull.is_merged)
        for number, pull in found.items()
    ]
    last = found[max(found)]
    reviews = _reviews(run, max(found))
    if last.is_merged:
        return Delivered(pulls, last.head, last.merge_commit, None, reviews)
    remaining = Verified.of(chains.read(run.repo, order.source, order.remote))
    return Delivered(pulls, remaining.head, last.merge_commit, remaining, reviews)


def _reviews(run: Run, total: int) -> Reviews:
    reviews = [review for number in range(1, total + 1) if (review := reviewing.latest(run, number))]
    deferred = [
        {**finding, "id": f"{review['head'][:8]} {finding['id']}"}
        for review in reviews
        for finding in review["deferred"]
    ]
    return Reviews(any(review["attested"] for review in reviews), deferred)
