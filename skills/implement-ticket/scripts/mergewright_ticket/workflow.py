"""One ticket, top to bottom. Each stage is the folder or file of its name:

    request → preflight → terms → author → screen → proof → review → deliver → close

This file has the stages up to the terms, and the close. Those between depend on where the change is going,
so `land` in `deliver/local.py` or `deliver/hosted.py` calls them. Both ask the author, and then
`review.qualify` goes round from screen to review, and back to the author, until one commit has everything.
"""

from dataclasses import replace
from functools import partial

from mergewright.errors import Blocked
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright_ticket import trackers
from mergewright_ticket.author import workplace
from mergewright_ticket.close import closeout, ending
from mergewright_ticket.deliver import local
from mergewright_ticket.deliver.landing import Landing
from mergewright_ticket.job import Job
from mergewright_ticket.order import Order
from mergewright_ticket.preflight import base_checks
from mergewright_ticket.request import begun
from mergewright_ticket.request.begun import Begun
from mergewright_ticket.state import Closed, TicketState, Unsettled
from mergewright_ticket.terms import reopening, settling
from mergewright_ticket.trackers import Ticket, Tracker


def run_ticket(run: Run, named: Ticket, order: Order, source: Begun | None) -> Outcome:
    state = TicketState.load(run.store)
    tracker = trackers.holding(run.repo, run.config, named)
    if state.agreed:
        _require_same_route(state, named, order, source)
        _take_up_changes(run, state, tracker)
    elif run.started_by_user or not state.unsettled:
        ticket = tracker.read(named.id)
        if ticket.is_epic:
            text = f"Ticket {ticket.id} has children. Use the implement-epic skill, or name one child."
            return Outcome("requires_epic", text, {"ticket": ticket.id}, 1)
        request = reopening.read_request(run, tracker, ticket)
        state.mends_base = base_checks.check(run, order, request)
        state.route, state.begun = _route(named, order), source
        reopening.on_start(run, tracker, state, request)
        state.save(run.store)
    notes = begun.left_out(run.repo, state.begun, source) if state.begun else []
    while True:
        if state.unsettled:
            settling.settle(run, state, order.trusted)
        try:
            return _work(_job(run, order, state), notes)
        except reopening.Reopen as cause:
            state.unsettled = Unsettled(cause.request, by_user=False, objections=cause.objections)
            state.save(run.store)


def _route(ticket: Ticket, order: Order) -> str:
    return f"{ticket.tracker} ticket, --base {order.base}, --via {'pr' if order.remote else 'local'}"


def _require_same_route(state: TicketState, named: Ticket, order: Order, source: Begun | None) -> None:
    if state.route != _route(named, order):
        raise Blocked(f"This run began as: {state.route}. Start it the same way, or add --fresh.")
    if source and not state.begun:
        raise Blocked(f"This run did not begin from {source.name}. Start it the same way, or add --fresh.")


def _take_up_changes(run: Run, state: TicketState, tracker: Tracker) -> None:
    assert state.agreed
    if not run.started_by_user or state.delivery.landed:
        return
    ticket = tracker.read(state.agreed.request.ticket.id)
    # Someone may have merged the work and closed the ticket. If not, the gates refuse a closed one.
    if ticket.state == "open":
        reopening.on_start(run, tracker, state, reopening.read_request(run, tracker, ticket))
        state.save(run.store)


def _job(run: Run, order: Order, state: TicketState) -> Job:
    job = workplace.plan(run, order, state)
    return replace(job, run=job.run.guarded(partial(reopening.require_unchanged, job)))


def _work(job: Job, notes: list[str]) -> Outcome:
    landed = job.state.delivery.landed or _land(job)
    landed = replace(landed, notes=[*landed.notes, *notes])
    return _close(job, landed) if landed.merged else ending.ready(job, landed)


def _land(job: Job) -> Landing:
    """From the author's step to a ready branch, a ready pull request or a merge."""
    if job.order.remote:
        from mergewright_ticket.deliver import hosted  # late, since a local ticket does without it

        landed = hosted.land(job)
    else:
        landed = local.land(job)
    if landed.merged:
        job.state.delivery.landed = landed
        job.save()
    return landed


def _close(job: Job, landed: Landing) -> Outcome:
    notes = closeout.clean_up(job, landed)
    try:
        closed = job.state.delivery.closed or _accept_and_move(job, landed)
    except Blocked as error:
        raise ending.not_accepted(job, landed, error, notes) from None
    ticket_state = job.tracker.read(job.ticket.id).state
    if job.state.delivery.closed and ticket_state == "open":
        raise Blocked(f"Ticket {job.ticket.id} was delivered and is open again. Begin anew with --fresh.")
    return ending.merged(job, landed, closed.ledger, notes + closed.notes, ticket_state)


def _accept_and_move(job: Job, landed: Landing) -> Closed:
    ledger = closeout.accept(job, landed)
    if job.ticket.is_task or not job.run.grants.has("move-ticket"):
        return Closed(ledger)
    closed = Closed(ledger, closeout.move(job, landed, ledger))
    job.state.delivery.closed = closed
    job.save()
    return closed
