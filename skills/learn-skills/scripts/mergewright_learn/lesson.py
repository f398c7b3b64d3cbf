"""A skill as text: reading one, writing one, and wording one from evidence."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mergewright import reading, shapes
from mergewright.errors import Failure, Invalid
from mergewright.files import Json
from mergewright.text import fence, one_line
from mergewright_learn import words
from mergewright_learn.evidence import Candidate, Example, Kind
from mergewright_learn.places import Places

MAX_BODY = 4000
MAX_DESCRIPTION = 1024
NAME: Json = {"type": "string", "pattern": r"^[a-z0-9]+(-[a-z0-9]+)*\Z", "maxLength": 64}
DESCRIPTION: Json = {"type": "string", "minLength": 1, "maxLength": MAX_DESCRIPTION}
_FORMAT = "1"
_FRONT_MATTER = {
    "type": "object",
    "properties": {"name": NAME, "description": DESCRIPTION},
    "required": ["name", "description"],
}


@dataclass(frozen=True)
class Lesson:
    name: str
    description: str
    body: str
    scope: str = ""  # a `Scope`, unless its file has none or a wrong one
    sources: tuple[str, ...] = ()  # none unless we wrote it
    replaces: tuple[str, ...] = ()  # the skills that were merged into it

    @property
    def prose(self) -> str:
        return f"{self.description}\n{self.body}"

    @cached_property
    def words(self) -> frozenset[str]:
        return words.of(self.prose)

    def with_sources(self, *sources: str) -> "Lesson":
        return replace(self, sources=tuple(sorted({*self.sources, *sources})))

    def text(self) -> str:
        ours = {"learned": _FORMAT, "scope": self.scope, "sources": " ".join(self.sources)}
        if self.replaces:
            ours["replaces"] = " ".join(self.replaces)
        head = [_pair("name", self.name), _pair("description", self.description), "metadata:"]
        head += [_pair(f"  mergewright-{key}", value) for key, value in ours.items()]
        return "\n".join(["---", *head, "---", "", self.body, ""])


@dataclass(frozen=True)
class SkillFile:
    path: Path
    text: str
    lesson: Lesson

    @classmethod
    def read(cls, path: Path) -> "SkillFile":
        text = reading.read_text(path)
        return cls(path, text, parse(text, str(path)))

    @property
    def hash(self) -> str:
        return text_hash(self.text)


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def parse(text: str, what: str) -> Lesson:
    head, body = reading.front_matter(text, what)
    head = shapes.conform(head, _FRONT_MATTER, f"The front matter of {what}")
    lesson = Lesson(head["name"], head["description"], body.strip())
    ours = head.get("metadata")
    if not isinstance(ours, dict) or "mergewright-learned" not in ours:
        return lesson
    if ours["mergewright-learned"] != _FORMAT:
        raise Invalid(f"{what} was written by another version of mergewright. Update it.")
    scope = str(ours.get("mergewright-scope", ""))
    replaces = str(ours.get("mergewright-replaces", "")).split()
    # A skill of ours that names no source gets an unknown one, and so needs review.
    sources = str(ours.get("mergewright-sources", "")).split() or ["none"]
    return replace(lesson, scope=scope, replaces=tuple(replaces)).with_sources(*sources)


def existing(places: Places) -> Iterator[SkillFile]:
    """Drafts and installed skills. Someone else's broken skill is not ours to report."""
    for path in places.skill_files():
        try:
            yield SkillFile.read(path)
        except (Failure, OSError):
            if not path.is_relative_to(places.drafts):
                with suppress(Failure, OSError):
                    yield _loosely_read(path)


def _loosely_read(path: Path) -> SkillFile:
    """The hosts forgive front matter that is missing or not strict, so such a skill can be repeated too."""
    text = reading.read_text(path)
    said = re.sub(r"(?m)^name:.*|^description:", "", text)
    return SkillFile(path, text, Lesson(path.parent.name, "", said))


def from_evidence(candidate: Candidate) -> Lesson:
    """The lesson in set words, for when no agent writes it."""
    best = candidate.best
    keywords = words.keywords(f"{best.topic} {best.error}", limit=4)
    stem = "-".join([*keywords, best.kind])[:55].strip("-")
    description = one_line(f"Use when {_occasion(best)}")
    return Lesson(f"{stem}-{candidate.id[:4]}", description, _body(candidate))


def _occasion(example: Example) -> str:
    match example.kind:
        case Kind.RECOVERY if example.error:
            return f"{example.topic} fails with: {example.error}"
        case Kind.RECOVERY:
            return f"{example.topic} fails"
        case Kind.CORRECTION:
            return f"about to run {example.wrong}"
        case Kind.REPEATED:
            return f"running {example.topic} in this project"
        case Kind.CI:
            return f"the check {example.topic} fails with: {example.error}"
        case Kind.PROCEDURE:
            return f"a task needs these steps. {example.title}"
        case _:
            return f"working on {example.topic or 'this project'}. {example.title}"


def _body(candidate: Candidate) -> str:
    best, *others = candidate.examples
    last_commands = [other.commands[-1] for other in others if other.commands]
    variants = [command for command in dict.fromkeys(last_commands) if command not in best.commands]
    parts = [
        ("This failed:" if best.error else "Do not run:", best.wrong, "sh"),
        ("The error:", best.error, "text"),
        ("What was said:", best.note, "text"),
        *(("Another time:", other.note, "text") for other in others if other.note != best.note),
        ("The fix changed:", "\n".join(best.files), "text"),
        ("This worked:" if best.verified else "Run:", "\n".join(best.commands), "sh"),
        ("Also seen:", "\n".join(variants), "sh"),
    ]
    return "\n\n".join(f"{lead}\n\n{fence(text, label)}" for lead, text, label in parts if text)


def code_in(body: str) -> set[str]:
    """The lines of a body's code blocks, and its inline code."""
    from markdown_it import MarkdownIt

    tokens = [each for token in MarkdownIt().parse(body) for each in (token, *(token.children or ()))]
    code = (token.content for token in tokens if re.fullmatch("fence|code_block|code_inline", token.type))
    return {line.strip() for text in code for line in text.splitlines() if line.strip()}


def _pair(key: str, value: str) -> str:
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"
