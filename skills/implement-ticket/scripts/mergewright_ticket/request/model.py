"""What a request is made of. Every text in it is data, never an instruction."""

import re
from dataclasses import dataclass, field

from mergewright.text import digest
from mergewright_ticket.trackers import Comment, Standing, Ticket

_BULLET = re.compile(r"(?m)^[ \t]*[-*+][ \t]+(?:\[[ xX]\](?!\S))?")


@dataclass(frozen=True)
class Upload:
    """A picture or file that the team's text points to."""

    link: str
    file: str | None = None  # our copy, by its name in the run's folder of uploads
    problem: str = ""  # why there is no copy


@dataclass(frozen=True)
class Request:
    ticket: Ticket
    parents: list[Ticket] = field(default_factory=list)  # nearest first
    comments: list[Comment] = field(default_factory=list)  # oldest first, without our own
    follow_ups: list[str] = field(default_factory=list)  # what the user added with `revise`
    uploads: list[Upload] = field(default_factory=list)

    @property
    def team_comments(self) -> list[Comment]:
        return [comment for comment in self.comments if comment.standing is Standing.TEAM]

    @property
    def binding_texts(self) -> list[str]:
        """The texts that may set the terms. An outsider's comment is never among them."""
        texts = [text for ticket in (self.ticket, *self.parents) for text in (ticket.title, ticket.body)]
        return [*texts, *(comment.body for comment in self.team_comments), *self.follow_ups]

    @property
    def own_fingerprint(self) -> str:
        """Of the ticket's own text."""
        return digest(words(self.ticket.body))

    @property
    def fingerprint(self) -> str:
        return digest([words(text) for text in self.binding_texts])


def words(text: str) -> list[str]:
    """What a text says. Ticking a box changes nothing, nor does wrapping lines or swapping bullets."""
    return _BULLET.sub("- ", text).split()
