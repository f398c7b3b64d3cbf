"""A pull request at one moment, in our own words. Nothing here makes a request.

Where GitHub may add a word of its own, an enum has a member for it that never lets a gate pass.
"""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from mergewright.github.marks import Mark
from mergewright.github.pulls import Pull
from mergewright.text import digest
from mergewright_pr.settings import MergeMethod


class CheckState(StrEnum):
    PASSING = "passing"
    PENDING = "pending"
    FAILING = "failing"  # also any result that we do not know
    HELD = "held"  # until a person approves it


@dataclass(frozen=True)
class Check:
    name: str
    state: CheckState
    result: str  # GitHub's word, such as "timed_out"; only for showing
    workflow: str = ""
    event: str = ""
    app: int | None = None
    job: int | None = None  # the check run
    run: int | None = None  # its workflow run, if it is from Actions
    attempt: int = 1
    running: bool = False  # that run has other jobs to finish
    began: str | None = None
    url: str | None = None
    description: str | None = None

    def id(self, head: str) -> str:
        return "ci-" + digest([head, self.name, self.job, self.run, self.attempt, self.began], 6)


@dataclass(frozen=True)
class Author:
    login: str  # a bot is `name[bot]`, which no user can be; a deleted account is `ghost`
    association: str  # GitHub's word; only for showing
    is_member: bool  # of the project. A member may still lack write access
    is_owner: bool
    is_user: bool  # gh's login
    is_deleted: bool

    @property
    def is_bot(self) -> bool:
        return self.login.endswith("[bot]")


@dataclass(frozen=True)
class Comment:
    """On the pull request itself, in a thread, or as the body of a review."""

    id: str
    url: str
    author: Author
    body: str
    mark: Mark | None  # if we wrote it
    hidden: bool
    unsent: bool  # it is in the user's pending review, so nobody else sees it
    review: str | None  # the id of the review that a thread's comment came with


class Opinion(Enum):
    APPROVED = auto()
    CHANGES_REQUESTED = auto()
    DISMISSED = auto()
    COMMENTED = auto()
    UNSENT = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class PullReview:
    comment: Comment
    opinion: Opinion
    commit: str | None

    @property
    def reviewer(self) -> str:
        """Deleted accounts all show as `ghost`, so none of them may speak for another."""
        author = self.comment.author
        return self.comment.id if author.is_deleted else author.login


@dataclass(frozen=True)
class Thread:
    id: str
    path: str
    line: int | None
    resolved: bool
    outdated: bool
    comments: list[Comment]


class Mergeable(Enum):
    YES = auto()
    CONFLICTING = auto()
    UNKNOWN = auto()


class MergeState(Enum):
    """GitHub's own verdict, which names only one cause."""

    CLEAN = auto()
    UNSTABLE = auto()  # a check that is not required has not passed
    BEHIND = auto()
    BLOCKED = auto()
    CONFLICTING = auto()
    DRAFT = auto()
    COMPUTING = auto()
    UNKNOWN = auto()


class Approval(Enum):
    """GitHub's own count of the reviews."""

    GIVEN = auto()
    MISSING = auto()  # also any decision that we do not know
    CHANGES_REQUESTED = auto()
    NOT_COUNTED = auto()


@dataclass(frozen=True)
class RequiredCheck:
    name: str
    app: int | None = None  # that it must be from


@dataclass(frozen=True)
class BranchRules:
    """What the base requires: rulesets and classic protection, taken together."""

    checks: list[RequiredCheck]
    up_to_date: bool  # the head must contain the base
    approvals: int
    resolved_threads: bool
    has_queue: bool
    banned_methods: set[MergeMethod]
    others: list[str]  # GitHub's names for the rules that we cannot check


@dataclass(frozen=True)
class Ejection:
    """A removal from the merge queue."""

    id: str  # what the user's `answer` names
    reason: str | None


@dataclass(frozen=True)
class ConfigFile:
    text: str | None  # None if GitHub gives only a part of it, or takes it for binary


@dataclass(frozen=True)
class Snapshot:
    """One consistent read. The gate sees nothing else of GitHub."""

    pull: Pull
    mergeable: Mergeable
    merge_state: MergeState
    merge_state_word: str  # GitHub's; only for showing
    approval: Approval
    base_moved: bool  # since the head was last pushed
    queued: str | None  # GitHub's word for how its entry in the merge queue stands
    ejection: Ejection | None  # if nothing has happened since
    rules: BranchRules
    base_config: ConfigFile | None  # mergewright.yaml at the base's tip
    checks: list[Check]
    superseded: bool  # a later run replaced each bad result; GitHub may call it unstable for those alone
    reviews: list[PullReview]
    comments: list[Comment]
    threads: list[Thread]
    unread: list[str]  # what could not be read, and why
    refused: bool  # some of that, for lack of access


@dataclass(frozen=True)
class MergeOptions:
    """A repository's settings for merging."""

    allowed: set[MergeMethod]
    usual: MergeMethod | None  # the user's
    deletes_branch: bool
