"""A changeset with its pieces, as the code works on it, and how it is shown and written back."""

from dataclasses import dataclass

from mergewright.text import count, one_line
from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.inventory import Piece, by_file
from mergewright_carve.plan.plans import Entry, Plan


@dataclass(frozen=True)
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
    found = []
    for changeset in changesets:
        lines = sum(piece.size for piece in changeset.pieces)
        found.append(Summary(changeset.title, len(by_file(changeset.pieces)), lines))
    return found


def table(rows: list[Summary]) -> str:
    return "\n".join(
        f"{number:3}. {one_line(row.title)} ({count(row.files, 'file')}, {count(row.lines, 'line')})"
        for number, row in enumerate(rows, 1)
    )


def as_plan(branch: Branch, changesets: list[Changeset]) -> Plan:
    return Plan(branch.base, branch.source, list(map(_entry, changesets)))


def _entry(changeset: Changeset) -> Entry:
    """The shortest spelling: a path for a whole file, an id for a whole hunk, else line numbers."""
    paths, hunks, lines = [], [], []
    for file, own in sorted(by_file(changeset.pieces).items(), key=lambda item: item[0].path):
        if own == [file.whole] or set(own) == set(file.pieces):
            paths.append(file.path)
            continue
        complete = set(file.pieces)
        for piece in sorted(own, key=lambda piece: (piece.new.start, piece.old.start)):
            if piece in complete:
                hunks.append(piece.id)
            else:
                lines.append(piece.selector)
    return Entry(changeset.title, changeset.description, paths, hunks, lines)
