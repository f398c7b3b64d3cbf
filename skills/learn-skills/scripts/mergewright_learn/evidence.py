"""What mining finds: sightings, and the candidates that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from mergewright.text import digest

# A record of a shape that we do not know fails in one of these ways, and is skipped.
UNKNOWN_SHAPE = (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError)
# A source is a plain string, because a skill's file can name one that we do not know.
# Text from any source but these needs a person's review.
TRUSTED_SOURCES = ("user", "run", "transcript", "agent")
UNTRUSTED_SOURCES = {
    "secret": "a secret was redacted from it",
    "web": "its text may come from the web",
    "outsider": "its text comes from an outsider's comment",
    "repository": "its evidence came with the repository",
}


class Kind(StrEnum):
    RECOVERY = "recovery"  # a command failed, and then worked
    CORRECTION = "correction"  # the user put a command right
    REPEATED = "repeated"  # a command that is run again and again
    PROCEDURE = "procedure"  # commands that are run in one order
    REQUEST = "request"  # the user asked for something to be saved
    FINDING = "finding"  # a review's finding that was fixed
    CI = "ci"  # a failed check that was fixed
    FEEDBACK = "feedback"  # a comment on a pull request


@dataclass(frozen=True)
class Example:
    """What happened once. `show --json` prints these fields."""

    kind: Kind
    topic: str
    title: str
    commands: list[str] = field(default_factory=list)  # what to run
    wrong: str = ""  # the command that failed, or was corrected
    error: str = ""
    note: str = ""  # the user's or the reviewer's words
    files: list[str] = field(default_factory=list)
    verified: bool = False  # it was seen to work
    flaw: str = ""  # why this is no lesson


@dataclass(frozen=True)
class Sighting:
    """An example, with what is needed to file it under a candidate."""

    example: Example
    key: Sequence[str]  # with the kind, what makes two sightings the same lesson
    source: str = "transcript"
    same_as: str = ""  # the candidate that it belongs to, where no key can tell
    when: float = 0  # when it happened, if its record says

    @property
    def id(self) -> str:
        return self.same_as or digest([self.example.kind, *self.key], 8)


@dataclass
class Candidate:
    """A possible lesson, and where it was seen."""

    id: str
    seen: dict[str, list[int]] = field(default_factory=dict)  # the days, by conversation
    examples: list[Example] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    last_seen: float = 0

    @property
    def best(self) -> Example:
        return self.examples[0]


def review_reasons(sources: Sequence[str]) -> list[str]:
    """Why something from these sources needs a person's review."""
    untrusted = [name for name in sources if name not in TRUSTED_SOURCES]
    return [UNTRUSTED_SOURCES.get(name, f"its source, {name!r}, is unknown") for name in untrusted]
