"""Review cases. A reviewer's side (`Subject`) is kept apart from the grader's, so it cannot leak by habit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mergewright import codec, reading, shapes
from mergewright.errors import Usage
from mergewright.text import digest

WHOLE_REVIEW = "review-code-change"
# What the user asks for, in the arm that has no skill.
REQUESTS = {
    WHOLE_REVIEW: "bugs, needless machinery and needlessly complex code",
    "review-correctness": "bugs",
    "review-solution-simplicity": "machinery that its requirements do not justify",
    "review-code-simplicity": "code that could be simpler with the same design and behaviour",
}
TRUTHS = ("written", "regression", "comments")

_TEXTS = shapes.listing(shapes.TEXT)
_FILES = {"type": "object", "additionalProperties": {"type": "string"}}
_LINES = shapes.listing({"type": "integer", "minimum": 1}, minItems=2, maxItems=2)
_PLACES = shapes.listing(shapes.obj({"path": shapes.TEXT, "lines": _LINES}), minItems=1)
_LABELS = shapes.listing(shapes.obj({"what": shapes.TEXT, "places": _PLACES}, proof=shapes.TEXT))
_COMMON = {
    "name": shapes.TEXT,
    "skill": shapes.choice(*REQUESTS),
    "truth": shapes.choice(*TRUTHS),
    "goal": shapes.TEXT,
    "criteria": _TEXTS,
    "non_goals": _TEXTS,
    "setup": shapes.ARGV,
    "check": shapes.ARGV,
    "rejected": _LABELS,
    "provenance": _TEXTS,
}
_WRITTEN = shapes.obj({"before": _FILES, "after": _FILES, "expected": _LABELS}, **_COMMON)
_OUTSIDE = shapes.obj(
    dict.fromkeys(("repository", "base", "head"), shapes.TEXT)
    | {"expected": _LABELS, "truth": _COMMON["truth"]},
    **_COMMON,
)


@dataclass(frozen=True)
class Subject:
    """All that a reviewer may learn: either files before and after, or two commits of a repository."""

    skill: str = WHOLE_REVIEW
    goal: str = ""  # the commits' messages if empty
    criteria: list[str] = field(default_factory=list)
    non_goals: list[str] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)
    check: list[str] = field(default_factory=list)
    before: dict[str, str] = field(default_factory=dict)
    after: dict[str, str] = field(default_factory=dict)
    repository: str = ""
    base: str = ""
    head: str = ""

    @property
    def digest(self) -> str:
        return digest(asdict(self))


@dataclass(frozen=True)
class Place:
    path: str
    lines: list[int]  # the first and the last


@dataclass(frozen=True)
class Label:
    """A claim about the change, known to be right or known to be wrong."""

    what: str
    places: list[Place]
    proof: str = ""  # Python code that fails an assertion at the head


@dataclass(frozen=True)
class Case:
    name: str
    file: Path
    subject: Subject
    truth: str
    expected: list[Label]  # none makes it a clean control
    rejected: list[Label]  # claims known to be wrong
    provenance: list[str]


def load(sources: Sequence[Path]) -> dict[str, Case]:
    """From YAML or JSON files, each holding one case or a list, or from folders of YAML files."""
    paths = [path for one in sources for path in (sorted(one.glob("*.yaml")) if one.is_dir() else [one])]
    found = [case for path in paths for case in _read(path)]
    if not found:
        raise Usage(f"There is no case in {', '.join(map(str, sources))}.")
    if repeated := [name for name, times in Counter(case.name for case in found).items() if times > 1]:
        raise Usage(f"Two cases are named {repeated[0]!r}. Give each a `name` of its own.")
    return {case.name: case for case in found}


def _read(path: Path) -> list[Case]:
    parse = reading.parse_json if path.suffix == ".json" else reading.parse_yaml
    value = parse(reading.read_text(path), str(path))
    entries = value if isinstance(value, list) else [value]
    return [_case(entry, path, f"Case {number} of {path}") for number, entry in enumerate(entries, 1)]


def _case(entry: object, path: Path, what: str) -> Case:
    outside = isinstance(entry, dict) and "repository" in entry
    data = shapes.conform(entry, _OUTSIDE if outside else _WRITTEN, what)
    for name in map(Path, [*data.get("before", ()), *data.get("after", ())]):
        if name.is_absolute() or {"..", ".git"} & set(name.parts):
            raise Usage(f"{what}: {name} must be a relative path inside the tree.")
    return Case(
        name=data.get("name", path.stem),
        file=path,
        subject=codec.decode(Subject, data),
        truth=data.get("truth", "written"),
        expected=codec.decode(list[Label], data["expected"]),
        rejected=codec.decode(list[Label], data.get("rejected", [])),
        provenance=data.get("provenance", []),
    )
