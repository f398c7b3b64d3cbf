"""What a watch can find due. Each task holds the pull request as it was then."""

from dataclasses import dataclass

from mergewright.github.pulls import Pull
from mergewright_pr.turns.entries import CheckEntry, Entry, FeedbackEntry


@dataclass(frozen=True)
class ReviewTask:
    """Review the head and, if we may push, fix what is found."""

    pull: Pull


@dataclass(frozen=True)
class UpdateTask:
    """Merge the base into the branch."""

    pull: Pull


@dataclass(frozen=True)
class TriageTask:
    """Judge failed checks and feedback."""

    pull: Pull
    checks: list[CheckEntry]
    feedback: list[FeedbackEntry]

    @property
    def entries(self) -> dict[str, Entry]:
        """By id."""
        both: list[Entry] = [*self.checks, *self.feedback]
        return {entry.id: entry for entry in both}


@dataclass(frozen=True)
class OfferTask:
    """Let the parent workflow see a reviewed head before it is called ready."""

    pull: Pull


Task = ReviewTask | UpdateTask | TriageTask | OfferTask
