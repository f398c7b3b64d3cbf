"""One ticket, top to bottom: request, preflight, terms, the work, delivery and close."""

from dataclasses import replace
from functools import partial

from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright_ticket import author, closeout, ending, local, preflight, trackers, workplace
from mergewright_ticket.job import Job
from mergewright_ticket.landing import Landing
from mergewright_ticket.ledger import Ledger
from mergewright_ticket.order import Order
from mergewright_ticket.qualify import qualify
from mergewright_ticket.request import begun
from mergewright_ticket.request.begun import Begun
from mergewright_ticket.state import Reopened, TicketState
from mergewright_ticket.terms import reopening, settling
from mergewright_ticket.trackers import Ticket


def deliver(run: Run, named: Ticket, order: Order, source: Begun | None) -> Outcome:
    state = TicketState.load(run.store)
    tracker = trackers.holding(run.repo, run.config, named)
    if state and state.agreed:
        _require_same_route(state, named, order, source)
        _take_up_changes(run, state, tracker)
    elif run.restarted or not state:
        ticket = tracker.read(named.id)
        if ticket.is_epic:
            text = f"Ticket {ticket.id} has children. Use the implement-epic skill, or name one child."
            return Outcome("requires_epic", text, {"ticket": ticket.id}, 1)
        request = reopening.read_request(run, tracker, ticket)
        mends_base = preflight.check(run, order, request)
        approved = state.approved if state else None
        state = TicketState(_route(named, order), source, mends_base, approved=approved)
        reopening.on_restart(run, tracker, state, request)
        state.save(run.store)
    notes = begun.left_out(run.repo, state.begun, source) if state.begun else []
    while True:
        job = _job(run, order, state)
        try:
            return _finish(job, notes)
        except reopening.Reopen as cause:
            state.reopened = Reopened(cause.request, by_user=False, objections=cause.objections)
            state.save(run.store)


def _route(ticket: Ticket, order: Order) -> str:
    return f"{ticket.tracker} ticket, --base {order.base}, --via {'pr' if order.remote else 'local'}"


def _require_same_route(state: TicketState, named: Ticket, order: Order, source: Begun | None) -> None:
    if state.route != _route(named, order):
        raise Blocked(f"This run began as: {state.route}. Start it the same way, or add --fresh.")
    if source and not state.begun:
        raise Blocked(f"This run did not begin from {source.name}. Start it the same way, or add --fresh.")


def _take_up_changes(run: Run, state: TicketState, tracker: trackers.Tracker) -> None:
    assert state.agreed
    if not run.restarted or run.recall("landed"):
        return
    ticket = tracker.read(state.agreed.request.ticket.id)
    # Someone may have merged the work and closed the ticket. If not, the gates refuse a closed one.
    if ticket.state == "open":
        reopening.on_restart(run, tracker, state, reopening.read_request(run, tracker, ticket))
        state.save(run.store)


def _job(run: Run, order: Order, state: TicketState) -> Job:
    if state.reopened:
        agreed = settling.settle(run, state, order.trusted)
        if not state.agreed or agreed.number != state.agreed.number:
            state.work = agreed.carried
        state.agreed, state.reopened, state.proposed = agreed, None, None
        state.save(run.store)
    job = workplace.plan(run, order, state)
    return replace(job, run=job.run.guarded(partial(reopening.require_unchanged, job)))


def _finish(job: Job, notes: list[str]) -> Outcome:
    whole = job.run.whole
    landed = Landing.load(whole.recall("landed")) if whole.recall("landed") else _land(job)
    if landed.merged:
        whole.once("landed", UNTYPED, landed.json)
    landed = replace(landed, notes=[*landed.notes, *notes])
    return _close(job, landed) if landed.merged else ending.ready(job, landed)


def _land(job: Job) -> Landing:
    if job.order.remote:
        from mergewright_ticket import pull

        return pull.land(job)
    workplace.open_worktree(job)
    return local.land(job, qualify(job.run, job, author.implement(job)))


def _close(job: Job, landed: Landing) -> Outcome:
    notes = closeout.clean_up(job, landed)
    try:
        closed = job.run.recall("closed") or _accept_and_move(job, landed)
    except Blocked as error:
        raise ending.not_accepted(job, landed, error, notes) from None
    state = job.tracker.read(job.ticket.id).state
    if job.run.recall("closed") and state == "open":
        raise Blocked(f"Ticket {job.ticket.id} was delivered and is open again. Begin anew with --fresh.")
    return ending.merged(job, landed, Ledger.load(closed["ledger"]), notes + closed["notes"], state)


def _accept_and_move(job: Job, landed: Landing) -> Json:
    ledger = closeout.accept(job, landed)
    if not ledger.accepted:
        raise Blocked(closeout.not_accepted(job, ledger), ledger=ledger.json())
    if job.ticket.is_task or not job.run.grants.has("move-ticket"):
        return {"ledger": ledger.json(), "notes": []}
    return job.run.once(
        "closed", UNTYPED, lambda: {"ledger": ledger.json(), "notes": closeout.move(job, landed, ledger)}
    )
