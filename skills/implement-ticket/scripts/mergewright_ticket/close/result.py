"""What another workflow may rely on in a ticket's ending."""

from dataclasses import dataclass, field

from mergewright import codec
from mergewright.files import Json
from mergewright_ticket.proof.ledger import Ledger


@dataclass(frozen=True)
class Result:
    """Keys of the run's `--json`. A run that is blocked, or has not ended, has only some."""

    merged: str | None = None
    prs: list[int] = field(default_factory=list)
    urls: list[str] = field(default_factory=list)
    ledger: Ledger | None = None
    ticket_state: str | None = None
    ticket_fingerprint: str | None = None  # of the text that the ledger answers
    crash: str | None = None

    @classmethod
    def of(cls, published: Json) -> "Result":
        return codec.decode(cls, published)
