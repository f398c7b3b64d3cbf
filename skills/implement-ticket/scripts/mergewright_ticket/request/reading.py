"""Reading a request from its tracker, as it stands now."""

from dataclasses import replace

from mergewright.errors import Blocked
from mergewright_ticket.request.markup import without_comments
from mergewright_ticket.request.model import Request
from mergewright_ticket.trackers import Standing, Ticket, Tracker

MAX_CHARACTERS = 2_000_000
_CONTEXT_COMMENTS = 30  # the latest of outsiders and bots, so that none of them can flood an agent


def read(tracker: Tracker, ticket: Ticket, follow_ups: list[str]) -> Request:
    """`ticket` has just been read. The request's uploads are not fetched yet."""
    comments = [comment for comment in tracker.comments(ticket) if not comment.ours]
    context = [comment.id for comment in comments if comment.standing is not Standing.TEAM]
    dropped = set(context[:-_CONTEXT_COMMENTS])
    request = Request(
        as_rendered(ticket),
        [as_rendered(parent) for parent in _parents(tracker, ticket)],
        [replace(one, body=without_comments(one.body)) for one in comments if one.id not in dropped],
        follow_ups,
    )
    if sum(map(len, request.binding_texts)) > MAX_CHARACTERS:
        raise Blocked(
            f"{ticket.label}, with its comments and parents, is over the limit of {MAX_CHARACTERS:,} "
            "characters. Sum it up in a new ticket, or in --task."
        )
    return request


def as_rendered(ticket: Ticket) -> Ticket:
    return replace(ticket, body=without_comments(ticket.body))


def fingerprint(ticket: Ticket) -> str:
    """Changes when the ticket's own text says something else."""
    return Request(as_rendered(ticket)).own_fingerprint


def _parents(tracker: Tracker, ticket: Ticket) -> list[Ticket]:
    found = {ticket.id: ticket}
    while (parent := tracker.parent(ticket)) and parent.id not in found:
        found[parent.id] = ticket = parent
    return list(found.values())[1:]
