"""What a ticket is, and what every tracker can do. Titles, bodies and comments are untrusted text."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, Protocol

from mergewright.errors import Blocked
from mergewright.text import one_line

# Closed is not delivered: only `done` is. `unknown` is a blocker that we cannot find or may not see.
State = Literal["open", "done", "cancelled", "unknown"]


@dataclass(frozen=True)
class Blocker:
    id: str
    state: State


@dataclass(frozen=True)
class Ticket:
    tracker: str  # a name in `KINDS`, or "task"
    id: str  # `add-login`; `12`, or `owner/name#12` in another repository; `ENG-12`
    key: str  # the same from every machine, and after a move that changes the id
    title: str
    body: str
    state: State
    url: str  # for a local ticket, its path from the working tree's root
    blockers: tuple[Blocker, ...] = ()
    parent: str | None = None
    is_epic: bool = False  # it has children
    repository: str | None = None  # `owner/name`, if it is filed in a repository other than this one
    pull_requests: list[str] = field(default_factory=list)  # URLs of those linked to it

    @property
    def is_task(self) -> bool:
        """It was typed on the command line, and no tracker holds it."""
        return self.tracker == "task"

    @property
    def is_hosted(self) -> bool:
        return self.tracker not in ("local", "task")

    @property
    def label(self) -> str:
        """How a sentence about it begins."""
        return "The task" if self.is_task else f"Ticket {one_line(self.id)}"

    @property
    def waiting_for(self) -> list[Blocker]:
        return [blocker for blocker in self.blockers if blocker.state != "done"]


def needs_closing(live: Ticket) -> bool:
    """Someone else's decision to cancel is never overwritten."""
    if live.state not in ("open", "done"):
        raise Blocked(f"{live.id} is {live.state} now, and is left so.")
    return live.state == "open"


class Standing(StrEnum):
    TEAM = "team"  # a member or collaborator, or the user
    OUTSIDER = "outsider"
    BOT = "bot"


@dataclass(frozen=True)
class Comment:
    id: str
    author: str
    body: str
    url: str
    ours: bool  # by its marker or id, never by its author's login
    standing: Standing


MAX_UPLOAD_BYTES = 20_000_000


@dataclass(frozen=True)
class Download:
    content: bytes
    media_type: str


class Tracker(Protocol):
    """Every call reads live. Callers check the grant before a change."""

    name: str

    def read(self, name: str) -> Ticket:
        """By id, number, path or URL. Raises `Usage` if there is none."""

    def family(self, name: str) -> list[Ticket]:
        """The ticket, then all its descendants, each after its parent."""

    def parent(self, ticket: Ticket) -> Ticket | None:
        """The epic that it is a child of."""

    def comments(self, ticket: Ticket) -> list[Comment]:
        """Oldest first."""

    def hosts(self, link: str) -> bool:
        """Is this a file that was uploaded to the tracker itself? No other is ever fetched."""

    def download(self, link: str) -> Download:
        """A file that it hosts, of at most `MAX_UPLOAD_BYTES`. Raises `Blocked` with the cause."""

    def comment_once(self, ticket: Ticket, key: str, text: str) -> None:
        """Post markdown, unless a comment with this key is there already."""

    def mark_done(self, ticket: Ticket) -> None:
        """Safe to repeat, and read back. Raises `Blocked` if the ticket was cancelled meanwhile."""

    def reference(self, ticket: Ticket, closing: bool) -> str:
        """A line for a pull request's body. Only with `closing` may merging it move the ticket."""
