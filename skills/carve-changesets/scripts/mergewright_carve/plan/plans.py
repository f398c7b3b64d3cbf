"""The plan file: reading it, and writing changesets back as selectors."""

from dataclasses import dataclass
from pathlib import Path

from mergewright import files, reading, shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.text import count, digest, one_line, say, slug
from mergewright_carve.plan.inventory import Branch, Piece, by_file
from mergewright_carve.settings import MAX_CHANGESETS

_ENDS = ("base", "source")
_NAMES = shapes.listing(shapes.TEXT)
_CHANGESET = shapes.obj(
    {"title": {**shapes.TEXT, "maxLength": 200, "pattern": r"\w"}},
    description={"type": "string", "maxLength": 20_000},
    paths=_NAMES,
    hunks=_NAMES,
    lines=_NAMES,
    rest=shapes.FLAG,
)
SCHEMA = shapes.obj(
    {
        "base": shapes.TEXT,
        "source": shapes.TEXT,
        "changesets": shapes.listing(_CHANGESET, minItems=1, maxItems=MAX_CHANGESETS),
    },
    format={"type": "integer", "const": 1},
)


@dataclass
class Changeset:
    title: str
    description: str
    pieces: list[Piece]


@dataclass(frozen=True)
class Summary:
    title: str
    files: int
    lines: int


def summaries(changesets: list[Changeset]) -> list[Summary]:
    return [
        Summary(one.title, len(by_file(one.pieces)), sum(piece.size for piece in one.pieces))
        for one in changesets
    ]


def read(path: Path) -> Json:
    return checked(opened(path))


def opened(path: Path) -> Json:
    """Only `base` and `source` are known to be good, so git can begin while the rest is `checked`."""
    plan = reading.parse_json(reading.read_text(path), str(path))
    if not (isinstance(plan, dict) and all(isinstance(plan.get(key), str) for key in _ENDS)):
        plan = checked(plan)
    if not all(plan[key].strip() and "\0" not in plan[key] for key in _ENDS):
        raise Invalid(f"{path}: `base` and `source` must be names of branches.")
    return {**plan, **{key: plan[key].strip() for key in _ENDS}}


def checked(plan: object) -> Json:
    return dict(shapes.conform(plan, SCHEMA, "The plan"))


def folder(repo: Repo, source: str) -> Path:
    return repo.state / "carve" / slug(source)


def of(branch: Branch, changesets: list[Changeset]) -> Json:
    entries = [
        {"title": changeset.title, "description": changeset.description, **_selectors(changeset.pieces)}
        for changeset in changesets
    ]
    tidy = [{key: value for key, value in entry.items() if value} for entry in entries]
    return {"base": branch.base, "source": branch.source, "changesets": tidy}


def save(path: Path, plan: Json) -> Path:
    """A different plan at that path may hold someone's edits, so it is kept beside the new one."""
    before = path.read_bytes() if path.exists() else None
    if before is not None:
        kept = files.write(path.with_stem(f"{path.stem}-{digest(before.hex(), 6)}"), before)
    files.save(path, plan)
    if before == path.read_bytes():
        kept.unlink()
    elif before is not None:
        say(f"The earlier plan is kept as {kept}")
    return path


def table(rows: list[Summary]) -> str:
    return "\n".join(
        f"{number:3}. {one_line(row.title)} ({count(row.files, 'file')}, {count(row.lines, 'line')})"
        for number, row in enumerate(rows, 1)
    )


def _selectors(pieces: list[Piece]) -> Json:
    """The shortest spelling: a path for a whole file, an id for a whole hunk, else line numbers."""
    found: Json = {"paths": [], "hunks": [], "lines": []}
    for file, own in sorted(by_file(pieces).items(), key=lambda item: item[0].path):
        if own == [file.whole] or set(own) == set(file.pieces):
            found["paths"].append(file.path)
            continue
        complete = set(file.pieces)
        for piece in sorted(own, key=lambda piece: (piece.new.start, piece.old.start)):
            if piece in complete:
                found["hunks"].append(piece.id)
            else:
                found["lines"].append(f"{file.path}:{piece.numbers[0]}-{piece.numbers[-1]}")
    return found
