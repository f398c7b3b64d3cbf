"""What a ticket's run knows, beyond the results in its journal. It outlives a change of rules."""

from dataclasses import dataclass, field
from pathlib import Path

from mergewright.steps.store import Store
from mergewright_ticket.author.work import Work
from mergewright_ticket.deliver.landing import Landing
from mergewright_ticket.proof.ledger import Ledger
from mergewright_ticket.request.begun import Begun
from mergewright_ticket.request.model import Request
from mergewright_ticket.review.candidate import Candidate
from mergewright_ticket.terms.model import Terms

_NAME = "ticket"


@dataclass(frozen=True)
class Agreement:
    """The terms that the work is held to, and the request that they answer."""

    request: Request
    terms: Terms
    number: int = 1  # new terms get a new number, and with it new proofs and reviews
    disputes: list[str] = field(default_factory=list)  # objections to the terms that the user let pass


@dataclass(frozen=True)
class Unsettled:
    """A request whose terms are yet to be settled."""

    request: Request
    by_user: bool  # they started the run with the request as it is; otherwise we came upon a change
    objections: list[str] = field(default_factory=list)  # a reviewer's, to the present terms


@dataclass(frozen=True)
class Closed:
    """The close is done: the change is accepted on the mainline, and the ticket moved if that was granted."""

    ledger: Ledger
    notes: list[str] = field(default_factory=list)


@dataclass
class Delivery:
    """What has happened to the work under the present terms, and cannot be judged again."""

    qualified: Candidate | None = None  # the latest; only to tell whether someone else has merged it
    pull_request: int | None = None
    merging_stack: Candidate | None = None  # the base may hold part of it
    landed: Landing | None = None  # merged
    closed: Closed | None = None


@dataclass
class TicketState:
    route: str = ""  # its tracker, base and way of delivery, which are fixed when the run begins
    begun: Begun | None = None
    mends_base: bool = False  # the checks are broken on the base, and this work is to mend them
    agreed: Agreement | None = None
    unsettled: Unsettled | None = None
    proposed: Terms | None = None  # drafted, and shown to the user for approval
    approved: Terms | None = None
    redrafts: int = 0  # after objections
    worktree: Path | None = None  # from the repository's root, if it lies within it
    work: Work | None = None  # the author's latest, numbered by the present terms
    news: str = ""  # what its author has yet to be told of new terms
    delivery: Delivery = field(default_factory=Delivery)

    @classmethod
    def load(cls, store: Store) -> "TicketState":
        return store.lasting(_NAME, cls).read()

    def save(self, store: Store) -> None:
        store.lasting(_NAME, TicketState).write(self)
