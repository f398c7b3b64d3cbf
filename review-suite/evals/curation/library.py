"""The curated records and decisions: their shapes, and where they are kept."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal, TypeVar

from mergewright import codec, files, shapes
from mergewright.files import Json

T = TypeVar("T")


class Disposition(StrEnum):
    ACCEPTED_DEFECT = "accepted-defect"
    ACCEPTED_ACCEPTANCE_MISS = "accepted-acceptance-miss"
    ACCEPTED_VALIDATION_GAP = "accepted-validation-gap"
    REJECTED_FALSE = "rejected-false"
    REJECTED_NON_CAUSAL = "rejected-non-causal"
    DEFERRED = "deferred"
    DUPLICATE = "duplicate"
    UNRESOLVED = "unresolved"

    @property
    def accepted(self) -> bool:
        return self.startswith("accepted-")


class Outcome(StrEnum):
    CORPUS_CASE = "corpus-case"
    RUBRIC_CHANGE = "rubric-change"
    REPOSITORY_INSTRUCTION = "repository-instruction"
    NOTHING = "nothing"


DISPOSITIONS = tuple(map(str, Disposition))
OUTCOMES = tuple(map(str, Outcome))

_TEXTS = shapes.listing(shapes.TEXT)
_RECORD = shapes.obj(
    {
        "disposition": shapes.choice(*DISPOSITIONS),
        "visibility": shapes.choice("public", "private"),
        "summary": shapes.TEXT,
    },
    proposed=shapes.choice(*DISPOSITIONS),
    adjudicator=shapes.obj({"name": shapes.TEXT, "kind": shapes.choice("model", "person")}),
    surface=shapes.TEXT,
    source=shapes.TEXT,
    case=shapes.TEXT,
    duplicate_of=shapes.TEXT,
    adds=shapes.TEXT,
)
_FIGURES = shapes.obj(
    {
        "label": shapes.choice("baseline", "pilot", "simulation"),
        "cases": _TEXTS,
        "strata": shapes.listing({"type": "object"}, minItems=1),
    }
)
DECISION = shapes.obj(
    {
        "outcome": shapes.choice(*OUTCOMES),
        "reason": shapes.TEXT,
        "records": shapes.listing(shapes.TEXT, minItems=1),
        "controls": _TEXTS,
        "before": _FIGURES,
        "after": _FIGURES,
    },
    changes=shapes.TEXT,
)
_ORIGIN = shapes.obj({"paths": _TEXTS, "hosts": _TEXTS, "identifiers": _TEXTS}, notes=_TEXTS)


@dataclass(frozen=True)
class Adjudicator:
    name: str
    kind: str


@dataclass(frozen=True)
class Record:
    """One finding of an outside reviewer, and what was decided about it."""

    disposition: Disposition
    visibility: Literal["public", "private"]
    summary: str
    proposed: Disposition | None = None
    adjudicator: Adjudicator | None = None
    surface: str = ""  # the kind of code
    source: str = ""
    case: str = ""
    duplicate_of: str = ""
    adds: str = ""  # what a duplicate shows that its original does not


@dataclass(frozen=True)
class Measurement:
    label: str
    cases: list[str]
    strata: list[Json]  # as the evaluation's report has them


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: str
    records: list[str]
    controls: list[str]
    before: Measurement
    after: Measurement
    changes: str = ""  # the path of the rubric or instruction file


@dataclass(frozen=True)
class Origin:
    """What would give a private record's source away."""

    paths: list[str]
    hosts: list[str]
    identifiers: list[str]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Library:
    records: dict[str, Record]
    decisions: dict[str, Decision]

    @classmethod
    def load(cls, folder: Path) -> "Library":
        records = {path.stem: _read(path, _RECORD, Record) for path in sorted(folder.glob("records/*.json"))}
        decided = sorted(folder.glob("decisions/*.json"))
        return cls(records, {path.stem: _read(path, DECISION, Decision) for path in decided})


def origin_file(record: str) -> Path:
    """Where a private record came from. It is in the user's own folder, so it is never committed."""
    return files.user_folder() / "curation" / f"{record}.json"


def origin(record: str) -> Origin | None:
    path = origin_file(record)
    return _read(path, _ORIGIN, Origin) if path.exists() else None


def _read(path: Path, shape: Json, kind: type[T]) -> T:
    return codec.decode(kind, shapes.conform(files.load(path), shape, str(path)))
