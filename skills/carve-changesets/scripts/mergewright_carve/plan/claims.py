"""Holding a plan to the inventory: every change is claimed exactly once."""

import fnmatch
import posixpath
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby

from mergewright import shapes
from mergewright.errors import Invalid
from mergewright.text import clip
from mergewright_carve.plan import earlier_ids
from mergewright_carve.plan.changesets import Changeset
from mergewright_carve.plan.inventory import File, Kind, Piece
from mergewright_carve.plan.plans import Entry, Plan

Owners = set[int]  # the numbers of the changesets that claim something

_LINES = re.compile(r"(.+):\s*L?(\d{1,9})(?:\s*[-\u2013]\s*L?(\d{1,9}))?\s*", re.DOTALL)
_HUNK_ID = re.compile("h[0-9a-f]{10}")


def resolve(plan: Plan, files: list[File]) -> list[Changeset]:
    """The plan's changesets with their pieces, or `Invalid` naming what is wrong."""
    claims = _Claims(files, {path for entry in plan.changesets for path in entry.paths})
    for number, entry in enumerate(plan.changesets, 1):
        claims.add(number, entry)
    problems = claims.problems
    changesets = [Changeset(entry.title, entry.description, []) for entry in plan.changesets]
    for piece, owners in claims.owners():
        if not owners:
            problems.append(f"{_name(piece)} is in no changeset")
        elif len(owners) > 1:
            problems.append(f"{_name(piece)} is in changesets {' and '.join(map(str, sorted(owners)))}")
        else:
            changesets[min(owners) - 1].pieces.append(piece)
    if not problems:
        empty = (number for number, changeset in enumerate(changesets, 1) if not changeset.pieces)
        problems = [f"changeset {number} holds no change" for number in empty]
    if problems:
        raise Invalid(shapes.problem_list("The plan is refused", problems), problems=problems[:200])
    return changesets


class _Claims:
    """Each `_claim_` method notes what a selector takes, or returns what is wrong with it."""

    def __init__(self, files: list[File], named_whole: set[str]) -> None:
        self.files = files
        self.by_path = {path: file for file in files for path in (file.old_path, file.path)}
        self.sorted_paths = sorted(self.by_path)
        self.path_owners: dict[str, Owners] = defaultdict(set)
        self.hunk_owners: dict[File, dict[str, Owners]] = defaultdict(lambda: defaultdict(set))
        self.line_owners: dict[File, dict[int, Owners]] = defaultdict(lambda: defaultdict(set))
        self.rest_owners: Owners = set()
        self.by_id: dict[str, File] = {}
        # Cutting a file into hunks costs time, and a file that is named whole needs none: those go last.
        self.uncut = sorted(files, key=lambda file: file.path not in named_whole)
        self.problems: list[str] = []

    def add(self, number: int, entry: Entry) -> None:
        for selectors, claim in (
            (entry.paths, self._claim_path),
            (entry.hunks, self._claim_hunk),
            (entry.lines, self._claim_lines),
        ):
            for selector in dict.fromkeys(selectors):
                if problem := claim(number, selector):
                    self.problems.append(f"changeset {number}: {clip(selector, 200)!r} {problem}")
        if entry.rest and self.rest_owners:
            self.problems.append(f"changesets {min(self.rest_owners)} and {number} both take the rest")
        elif entry.rest:
            self.rest_owners.add(number)

    def owners(self) -> Iterator[tuple[Piece, Owners]]:
        """Every change, in pieces as large as the claims allow."""
        for file in self.files:
            by_old_name = self.path_owners[file.old_path]
            by_new_name = self.path_owners[file.path]
            by_name = by_old_name | by_new_name
            if file in self.hunk_owners or file in self.line_owners:
                for piece in file.pieces:
                    yield from self._owners_within(piece, by_name | self.hunk_owners[file][piece.id])
            elif by_old_name and by_new_name and by_old_name != by_new_name:
                gone, made = file.halves()
                yield gone.whole, by_old_name
                yield made.whole, by_new_name
            else:
                yield file.whole, by_name or self.rest_owners

    def _owners_within(self, piece: Piece, owners: Owners) -> Iterator[tuple[Piece, Owners]]:
        by_line = self.line_owners.get(piece.file)
        if not by_line or piece.kind is not Kind.HUNK:
            yield piece, owners or self.rest_owners
            return

        def owners_of(line: int) -> Owners:
            return (owners | by_line.get(line, set())) or self.rest_owners

        for found, lines in groupby(piece.numbers, owners_of):
            numbers = list(lines)
            part = piece.part(numbers[0] - 1, numbers[-1]) if piece.new else piece
            yield part, found

    def _claim_path(self, number: int, selector: str) -> str | None:
        literal = self._changed_path(selector)
        tidy = _tidy(selector)
        found = [literal] if literal else self._under(tidy) or self._matching(tidy)
        if not found:
            return f"matches no changed path{self._hint(selector)}"
        for path in found:
            self.path_owners[path].add(number)
        return None

    def _claim_hunk(self, number: int, selector: str) -> str | None:
        name = selector.strip().lower()
        while name not in self.by_id and self.uncut:
            file = self.uncut.pop()
            self.by_id |= {piece.id: file for piece in file.pieces}
        if name in self.by_id:
            self.hunk_owners[self.by_id[name]][name].add(number)
        elif _HUNK_ID.fullmatch(name) and name in self._earlier_ids:
            self._own_lines(number, *self._earlier_ids[name])
        else:
            return "is not a hunk of the source as it is now; `inventory` lists them"
        return None

    def _claim_lines(self, number: int, selector: str) -> str | None:
        match = _LINES.fullmatch(selector)
        if not match:
            return "is not of the form PATH:FIRST-LAST"
        path = self._changed_path(match[1])
        if not path:
            return f"names no changed path{self._hint(match[1])}"
        file = self.by_path[path]
        first, last = int(match[2]), int(match[3] or match[2])
        spans = (piece.numbers for piece in file.pieces if piece.kind is Kind.HUNK)
        found = [line for span in spans for line in range(max(first, span.start), min(last + 1, span.stop))]
        if not found:
            return "holds no changed line; lines are numbered as in the source"
        self._own_lines(number, file, found)
        return None

    def _own_lines(self, number: int, file: File, lines: Iterable[int]) -> None:
        for line in lines:
            self.line_owners[file][line].add(number)

    @cached_property
    def _earlier_ids(self) -> dict[str, tuple[File, range]]:
        return earlier_ids.index(self.files)

    @cached_property
    def _by_composed_path(self) -> dict[str, str]:
        return {unicodedata.normalize("NFC", path): path for path in self.by_path}

    def _changed_path(self, selector: str) -> str | None:
        """The one path that a selector spells, however its slashes and accents were typed."""
        if selector in self.by_path:
            return selector
        if selector.endswith("/"):
            return None
        return self._by_composed_path.get(unicodedata.normalize("NFC", _tidy(selector)))

    def _under(self, folder: str) -> list[str]:
        if folder == ".":
            return self.sorted_paths
        start = bisect_left(self.sorted_paths, f"{folder}/")
        stop = bisect_left(self.sorted_paths, f"{folder}0")  # "0" is the character after "/"
        return self.sorted_paths[start:stop]

    def _matching(self, glob: str) -> list[str]:
        if not set("*?[") & set(glob):
            return []
        patterns = {glob, glob.replace("**/", "")}
        return [path for pattern in patterns for path in fnmatch.filter(self.sorted_paths, pattern)]

    def _hint(self, selector: str) -> str:
        # Comparing with every path is slow, so only the first few mistakes get a suggestion.
        return f"; {shapes.nearest(selector, self.sorted_paths)}" if len(self.problems) < 3 else ""


def _tidy(selector: str) -> str:
    if not selector.strip():
        return selector
    return posixpath.normpath(selector.strip().replace("\\", "/")).lstrip("/")


def _name(piece: Piece) -> str:
    if piece.kind is Kind.HUNK:
        return f"{piece.selector} (hunk {piece.id})"
    if piece.kind is Kind.FILE:
        return piece.file.path
    return f"{piece.file.path} (its {piece.kind}, hunk {piece.id})"
