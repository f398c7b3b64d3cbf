"""What an attempt at a fix is given, and how it can end."""

from dataclasses import dataclass

from mergewright.proof.report import CheckReport
from mergewright.review.change import Change
from mergewright.review.finding import Finding


@dataclass(frozen=True)
class Fixed:
    """The attempt is in scope and passes the checks."""

    head: str
    checks: CheckReport
    fixed: list[Finding]
    contested: list[Finding]  # each with the fixer's `objection`


@dataclass(frozen=True)
class Failed:
    branch: str  # which keeps its commits
    head: str
    why: str
    log: str  # the path of a file that holds `why`
    failed_checks: bool = False


@dataclass(frozen=True)
class Task:
    change: Change  # its head is where the attempt begins
    reviewed: str  # the commit that the findings cite
    findings: list[Finding]
    checks: CheckReport
    failures: list[Failed]  # earlier attempts of this round
    deferred: list[Finding]
    fixed: list[Finding]  # by earlier attempts, and to stay so
