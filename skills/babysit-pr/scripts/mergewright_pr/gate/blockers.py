"""What can keep a pull request from being ready, and what each of those means to a watch."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Who(StrEnum):
    """Who can clear a blocker."""

    GITHUB = auto()
    CI = auto()
    BOT = auto()
    AUTHOR = auto()  # us, once granted
    USER = auto()  # whoever started us
    REVIEWER = auto()
    MAINTAINER = auto()


class Kind(StrEnum):
    MERGED = auto()
    CLOSED = auto()
    UNKNOWN = auto()
    DRAFT = auto()
    CONFLICT = auto()
    MERGEABILITY_UNKNOWN = auto()
    BEHIND = auto()
    CHECK_FAILED = auto()
    RUN_HELD = auto()
    CHECK_PENDING = auto()
    CHECK_MISSING = auto()
    CHANGES_REQUESTED = auto()
    APPROVAL = auto()
    BOT_REVIEW = auto()
    FEEDBACK = auto()
    NEEDS_USER = auto()
    UNRESOLVED = auto()
    QUEUED = auto()
    EJECTED = auto()
    UNSTABLE = auto()
    BLOCKED = auto()
    REVIEW = auto()  # our own


# A kind that is in none of these sets only keeps a pull request from being ready.
UNSURE = {Kind.UNKNOWN, Kind.MERGEABILITY_UNKNOWN}  # Do no work, and read again.
LEAVES_QUEUE = {Kind.CHANGES_REQUESTED}  # The merge queue would not wait for it.
BEFORE_REVIEW = {Kind.CONFLICT, Kind.CHECK_FAILED, Kind.NEEDS_USER}  # This head is unlikely to be the last.
# Drafts often get no CI, no bots and no reviewers, so these do not keep one a draft.
AFTER_DRAFT = {Kind.DRAFT, Kind.CHECK_MISSING, Kind.BOT_REVIEW, Kind.APPROVAL, Kind.UNRESOLVED}
_UNDER_WAY = {Kind.CHECK_PENDING, Kind.QUEUED}  # Wait, whatever else blocks.
_TRAILING = {Kind.BLOCKED, Kind.EJECTED}  # GitHub's verdict can trail the facts: wait out the quiet period.

_MACHINES = {Who.GITHUB, Who.CI, Who.BOT}  # These clear it by themselves, given time.
_OURS = {Who.AUTHOR, Who.USER}


@dataclass(frozen=True)
class Blocker:
    kind: Kind
    what: str
    who: Who
    how: str

    def __str__(self) -> str:
        if self.kind in (Kind.MERGED, Kind.CLOSED):
            return self.what
        return f"{self.what} [{self.who}] {self.how}"


def worth_waiting(blockers: list[Blocker], *, quiet: bool, merging: bool) -> bool:
    """For machines, always. For other people, only if we are `merging`. `quiet`: that period is over."""
    kinds = {blocker.kind for blocker in blockers}
    who = {blocker.who for blocker in blockers}
    if kinds & _UNDER_WAY:
        return True
    if kinds & _TRAILING:
        return not quiet
    if who & _OURS:
        return False
    if merging:
        return True
    # While a run is held, no machine goes on until a person acts.
    return bool(who & _MACHINES) and Kind.RUN_HELD not in kinds
