"""What a ticket's run knows, apart from the results that its journal replays."""

from dataclasses import dataclass, field

from mergewright.steps.store import Store
from mergewright_ticket.request.begun import Begun
from mergewright_ticket.request.model import Request
from mergewright_ticket.terms.model import Terms
from mergewright_ticket.work import Work

_NAME = "ticket"


@dataclass(frozen=True)
class Agreement:
    """The terms that the work is held to, and the request that they answer."""

    request: Request
    terms: Terms
    number: int = 1  # new terms get a new number, and with it new proofs and reviews
    carried: Work | None = None  # from the terms before
    news: str = ""  # what the author of that work must be told
    disputes: list[str] = field(default_factory=list)  # objections to the terms that the user let pass


@dataclass(frozen=True)
class Reopened:
    """A request whose terms are yet to be settled."""

    request: Request
    by_user: bool  # they started the run with the request as it is; otherwise we came upon a change
    objections: list[str] = field(default_factory=list)  # a reviewer's, to the present terms


@dataclass
class TicketState:
    route: str = ""  # its tracker, base and way of delivery, which are fixed when the run begins
    begun: Begun | None = None
    mends_base: bool = False  # the checks are broken on the base, and this work is to mend them
    agreed: Agreement | None = None
    reopened: Reopened | None = None
    proposed: Terms | None = None  # drafted, and shown to the user for approval
    approved: Terms | None = None
    redrafts: int = 0  # after objections
    work: Work | None = None  # the author's latest, under `agreed`

    @classmethod
    def load(cls, store: Store) -> "TicketState | None":
        state = store.lasting(_NAME, cls).read()
        return state if state.route else None

    def save(self, store: Store) -> None:
        store.lasting(_NAME, TicketState).write(self)
