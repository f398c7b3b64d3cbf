"""A commit that has everything: its proof, its checks, its review and its audit."""

from dataclasses import dataclass

from mergewright.review.finding import Finding
from mergewright.review.result import Review
from mergewright_ticket.author.work import Work
from mergewright_ticket.proof.ledger import Ledger


@dataclass(frozen=True)
class Candidate:
    work: Work
    base: str  # where it leaves the base branch
    ledger: Ledger
    review: Review
    deferred: list[Finding]
    attested: bool  # a reviewer was the host's subagent
    # The commit that a person's `confirm` belongs to. A rebase that the review survives does not move it.
    anchor: str

    @property
    def head(self) -> str:
        return self.work.head
