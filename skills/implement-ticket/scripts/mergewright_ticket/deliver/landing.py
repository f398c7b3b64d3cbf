"""Where a candidate got to."""

from dataclasses import dataclass, field
from enum import StrEnum

from mergewright_ticket.review.candidate import Candidate


class Reached(StrEnum):
    READY_BRANCH = "ready_branch"
    READY_PR = "ready_pr"
    READY_PRS = "ready_prs"
    MERGED = "merged"


@dataclass(frozen=True)
class Landing:
    status: Reached
    candidate: Candidate
    merged: str | None = None  # the commit of the base that holds the change
    prs: list[int] = field(default_factory=list)
    urls: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
