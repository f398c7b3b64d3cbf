"""May a ticket be worked on, by what its tracker says of it and of the epics above it?"""

from mergewright.errors import Blocked
from mergewright_ticket.request.model import Request
from mergewright_ticket.trackers import Blocker, Ticket, Tracker


def require_workable(ticket: Ticket) -> None:
    if ticket.state != "open":
        raise Blocked(f"Ticket {ticket.id} is {ticket.state}, not open.", ticket_state=ticket.state)
    if ticket.repository:
        raise Blocked(f"Ticket {ticket.id} belongs to {ticket.repository}. Start it in a clone of that.")
    _require_none(f"Ticket {ticket.id}", ticket.waiting_for)


def require_parents_workable(tracker: Tracker, request: Request) -> None:
    for parent in request.parents:
        subject = f"Ticket {request.ticket.id} is part of {parent.id}, which"
        if parent.state == "cancelled":
            raise Blocked(f"{subject} is cancelled. The team can reopen that, or take the ticket out of it.")
        if parent.waiting_for:
            # People mark an epic as blocked by its own children, which must not hold those back.
            family = {member.id for member in tracker.family(parent.id)}
            _require_none(subject, [blocker for blocker in parent.waiting_for if blocker.id not in family])


def _require_none(subject: str, blockers: list[Blocker]) -> None:
    if blockers:
        listed = ", ".join(f"{blocker.id} ({blocker.state})" for blocker in blockers)
        raise Blocked(
            f"{subject} is blocked by {listed}. Only a done blocker is out of the way.",
            blocked_by=[blocker.id for blocker in blockers],
        )
