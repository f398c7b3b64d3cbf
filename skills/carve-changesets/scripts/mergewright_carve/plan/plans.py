"""The plan file, in which each changeset selects its changes by path, hunk id or line number."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mergewright import files, reading, shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.text import digest, say, slug
from mergewright_carve.settings import MAX_CHANGESETS

_BRANCH_KEYS = ("base", "source")
_SELECTORS = shapes.listing(shapes.TEXT)
_ENTRY = shapes.obj(
    {"title": {**shapes.TEXT, "maxLength": 200, "pattern": r"\w"}},
    description={"type": "string", "maxLength": 20_000},
    paths=_SELECTORS,
    hunks=_SELECTORS,
    lines=_SELECTORS,
    rest=shapes.FLAG,
)
SCHEMA = shapes.obj(
    {
        "base": shapes.TEXT,
        "source": shapes.TEXT,
        "changesets": shapes.listing(_ENTRY, minItems=1, maxItems=MAX_CHANGESETS),
    },
    format={"type": "integer", "const": 1},
)


@dataclass(frozen=True)
class Entry:
    """One changeset, as the file spells it."""

    title: str
    description: str = ""
    paths: list[str] = field(default_factory=list)
    hunks: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    rest: bool = False  # takes what no other changeset selects

    def json(self) -> Json:
        return {key: value for key, value in asdict(self).items() if value}


@dataclass(frozen=True)
class Plan:
    base: str
    source: str
    changesets: list[Entry]

    @property
    def needs_hunks(self) -> bool:
        return any(entry.hunks or entry.lines for entry in self.changesets)

    def json(self) -> Json:
        entries = [entry.json() for entry in self.changesets]
        return {"base": self.base, "source": self.source, "changesets": entries}


@dataclass(frozen=True)
class UncheckedPlan:
    """A file of which only `base` and `source` are known to be good.

    Checking the rest needs a library that is slow to load, and git can work meanwhile.
    """

    base: str
    source: str
    content: Json

    @property
    def needs_hunks(self) -> bool:
        return bool(re.search(r'"(hunks|lines)": ', json.dumps(self.content)))

    def check(self) -> Plan:
        content = shapes.conform(self.content, SCHEMA, "The plan")
        # Not through `codec`, whose import would slow `create`.
        return Plan(self.base, self.source, [Entry(**entry) for entry in content["changesets"]])


def read(path: Path) -> Plan:
    return read_unchecked(path).check()


def read_unchecked(path: Path) -> UncheckedPlan:
    content = reading.parse_json(reading.read_text(path), str(path))
    if not (isinstance(content, dict) and all(isinstance(content.get(key), str) for key in _BRANCH_KEYS)):
        content = shapes.conform(content, SCHEMA, "The plan")
    base, source = (content[key].strip() for key in _BRANCH_KEYS)
    if not base or not source or "\0" in base + source:
        raise Invalid(f"{path}: `base` and `source` must be names of branches.")
    return UncheckedPlan(base, source, content)


def folder(repo: Repo, source: str) -> Path:
    return repo.state / "carve" / slug(source)


def save(path: Path, plan: Plan) -> Path:
    """A different plan at that path may hold someone's edits, so it is kept beside the new one."""
    if not path.exists():
        return files.save(path, plan.json())
    before = path.read_bytes()
    kept = files.write(path.with_stem(f"{path.stem}-{digest(before.hex(), 6)}"), before)
    files.save(path, plan.json())
    if before == path.read_bytes():
        kept.unlink()
    else:
        say(f"The earlier plan is kept as {kept}")
    return path
