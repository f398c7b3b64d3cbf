"""Carving, top to bottom. implement-ticket embeds `carve`."""

from dataclasses import asdict, replace

from mergewright.codec import UNTYPED
from mergewright.files import Json
from mergewright.github.pulls import Pull
from mergewright.review import report
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright.text import digest, one_line
from mergewright_carve.chain import chains, status, verify
from mergewright_carve.chain.create import create, spare_work
from mergewright_carve.deliver import landing
from mergewright_carve.deliver.delivery import BeforeMerge, Delivery
from mergewright_carve.deliver.stack import Mark, Stack, mark_of
from mergewright_carve.plan import claims, planning, plans
from mergewright_carve.plan.inventory import Branch, tip_of
from mergewright_carve.request.order import GRANTS, Order
from mergewright_carve.review import reviewing

__all__ = ["GRANTS", "Order", "body", "carve"]


def body(run: Run, request: Json) -> Outcome:
    # Starting a finished run again keeps its reviews, and looks at everything else afresh.
    return carve(run, Order.load(request["order"]), turn=run.state.restarts)


def carve(run: Run, order: Order, before_merge: BeforeMerge | None = None, turn: int = 0) -> Outcome:
    """Ends `plan_ready`, `chain_ready`, `prs_open` or `all_merged`, or raises `Blocked`."""
    source = chains.source_tip(run.repo, order.source, order.remote)
    # What was concluded of another source or base, or under other checks, is not replayed.
    asked = [source, order.trunk, order.plan, order.checks.setup, order.checks.commands]
    name = f"{order.until}-{turn}-{digest(asked, 6)}"
    return Outcome(**run.once(name, UNTYPED, lambda: asdict(_carve(run, order, before_merge, name))))


def _carve(run: Run, order: Order, before_merge: BeforeMerge | None, name: str) -> Outcome:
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


def _plan_ready(run: Run, order: Order) -> Outcome:
    plan = planning.planned(run, order)
    changesets = claims.resolve(plan, Branch.find(run.repo, order.base, order.source).files())
    path = plans.save(plans.folder(run.repo, order.source) / "plan.json", plan)
    data = {"plan": str(path), "changesets": [changeset.summary() for changeset in changesets]}
    lines = [plans.table(changesets), _checked(order), f"To build it, start again with --plan {path}"]
    return Outcome("plan_ready", "\n".join(lines), data)


def _chain_ready(run: Run, order: Order) -> Outcome:
    chain = chains.load(run.repo, order.source, order.remote)
    notes, data = _of_reviews(run, chain.stamp.total)
    lines = [status.drawing(chain, {}), verify.claim(chain), _checked(order), *notes]
    return Outcome(
        "chain_ready", "\n".join(lines), verify.facts(chain) | data | {"prs": [], "urls": [], "merged": None}
    )


def _delivered(run: Run, order: Order, found: dict[int, Pull]) -> Outcome:
    chain, last = chains.read(run.repo, order.source, order.remote), found[max(found)]
    notes, data = _of_reviews(run, max(found))
    done = last.state == "MERGED"
    data |= {"branches": [], "head": last.head} if done else verify.facts(chain)
    data |= {
        "prs": [pull.number for pull in found.values()],
        "urls": [pull.url for pull in found.values()],
        "merged": last.merge_commit,
    }
    lines = [
        f"{number}. {'merged' if pull.state == 'MERGED' else 'ready'}: {pull.url} {one_line(pull.title)}"
        for number, pull in found.items()
    ]
    lines += [] if done else [verify.claim(chain)]
    return Outcome("all_merged" if done else "prs_open", "\n".join([*lines, *notes]), data)


def _of_reviews(run: Run, total: int) -> tuple[list[str], Json]:
    reviews = [review for number in range(1, total + 1) if (review := reviewing.latest(run, number))]
    deferred = [
        {**finding, "id": f"{review['head'][:8]} {finding['id']}"}
        for review in reviews
        for finding in review["deferred"]
    ]
    attested = any(review["attested"] for review in reviews)
    notes = ["The reviewers were the host's subagents, so their independence is only attested."] * attested
    return [*notes, *report.listing(deferred)], {"attested": attested, "deferred": deferred}


def _checked(order: Order) -> str:
    return "Every prefix passes the checks." if order.checks.commands else "No checks were run, as you asked."
