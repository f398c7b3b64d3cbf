"""How far the loop has come: the value that it gives to the workflows that embed it."""

from dataclasses import dataclass, field
from enum import StrEnum

from mergewright import codec
from mergewright.files import Json
from mergewright.proof.report import CheckReport
from mergewright.review import report
from mergewright.review.finding import Finding, published
from mergewright.review.result import Review


class LoopStatus(StrEnum):
    CONVERGED = "converged"
    CHANGES_REMAINING = "changes_remaining"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class KeptAttempt:
    """A failed attempt, whose commits stay on its branch."""

    branch: str
    head: str
    log: str


@dataclass
class Loop:
    """Filled in round by round, so that a loop that is stopped can still tell what it did."""

    head: str
    status: LoopStatus = LoopStatus.CHANGES_REMAINING
    reason: str = ""
    review: Review | None = None  # the latest; of `head` if the loop converged
    open: list[Finding] = field(default_factory=list)
    deferred: list[Finding] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)
    dismissed: list[Finding] = field(default_factory=list)
    failed_attempts: list[KeptAttempt] = field(default_factory=list)
    rounds: int = 0
    attested: bool = False
    checks: CheckReport | None = None  # the report for `head`

    @property
    def clean_review(self) -> Review | None:
        """The review of `head`, if the loop converged."""
        return self.review if self.status is LoopStatus.CONVERGED else None

    def describe(self) -> str:
        lines = [self.reason]
        lines += report.fixed(self.fixed)
        lines += report.listing([*self.open, *self.deferred, *self.dismissed])
        lines += [f"Failed attempt kept on {kept.branch}; log: {kept.log}" for kept in self.failed_attempts]
        return "\n".join(lines)

    def json(self) -> Json:
        return {
            "head": self.head,
            "status": self.status.value,
            "reason": self.reason,
            "review": self.review.json() if self.review else {},
            "open": published(self.open),
            "deferred": published(self.deferred),
            "fixed": published(self.fixed),
            "dismissed": published(self.dismissed),
            "failed_attempts": codec.encode(self.failed_attempts),
            "rounds": self.rounds,
            "attested": self.attested,
            "checks": self.checks.json() if self.checks else {},
        }
