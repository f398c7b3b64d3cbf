"""When the terms are settled anew: the user starts the run, the request changes, or a reviewer objects."""

from mergewright.errors import Blocked
from mergewright.steps.run import Run
from mergewright_ticket.job import Job
from mergewright_ticket.preflight import readiness
from mergewright_ticket.request import follow_ups, reading, uploads
from mergewright_ticket.request.model import Request
from mergewright_ticket.state import TicketState, Unsettled
from mergewright_ticket.trackers import Ticket, Tracker


class Reopen(Blocked):
    """Unwinds the work, wherever it is, to the top of the workflow."""

    def __init__(self, request: Request, objections: list[str] | None = None) -> None:
        super().__init__(f"The terms of {request.ticket.id} must be settled again.")
        self.request, self.objections = request, objections or []


def read_request(run: Run, tracker: Tracker, ticket: Ticket) -> Request:
    """Raises `Blocked` if the ticket may not be worked on."""
    readiness.require_workable(ticket)
    request = reading.read(tracker, ticket, follow_ups.load(run.store))
    readiness.require_parents_workable(tracker, request)
    return request


def on_start(run: Run, tracker: Tracker, state: TicketState, request: Request) -> None:
    """Starting, at first or again, is the user's word that the request, as it is now, is what they mean."""
    if not state.agreed or request.fingerprint != state.agreed.request.fingerprint:
        state.unsettled = Unsettled(uploads.fetched(run, tracker, request), by_user=True)
    elif state.unsettled and not state.unsettled.objections:  # The change was undone.
        state.unsettled = None


def require_unchanged(job: Job) -> None:
    """Before each agent's step, and before delivery: the work answers the request as it was."""
    now = job.tracker.read(job.ticket.id)
    if now.is_epic:
        raise Blocked(f"{now.label} has children now. Use the implement-epic skill, or take them off it.")
    request = read_request(job.run, job.tracker, now)
    if request.fingerprint != job.request.fingerprint:
        raise Reopen(uploads.fetched(job.run, job.tracker, request))
