"""Holding a plan to the inventory: every change is claimed exactly once."""

import fnmatch
import json
import posixpath
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from mergewright import shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.text import clip
from mergewright_carve.plan.inventory import File, Piece
from mergewright_carve.plan.plans import Changeset

_LINES = re.compile(r"(.+):\s*L?(\d{1,9})(?:\s*[-\u2013]\s*L?(\d{1,9}))?\s*", re.DOTALL)


def needs_hunks(plan: Json) -> bool:
    """Safe on a plan of any shape."""
    return bool(re.search(r'"(hunks|lines)": ', json.dumps(plan)))


def resolve(plan: Json, files: list[File]) -> list[Changeset]:
    """The plan's changesets with their pieces, or `Invalid` naming what is wrong."""
    claims = _Claims(files, {path for entry in plan["changesets"] for path in entry.get("paths", ())})
    for number, entry in enumerate(plan["changesets"], 1):
        claims.add(number, entry)
    changesets = [Changeset(entry["title"], entry.get("description", ""), []) for entry in plan["changesets"]]
    for piece, owners in claims.owners():
        if len(owners) == 1:
            changesets[min(owners) - 1].pieces.append(piece)
        else:
            claimed = " and ".join(map(str, sorted(owners)))
            claims.problems.append(
                f"{_name(piece)} is in " + (f"changesets {claimed}" if owners else "no changeset")
            )
    empty = [f"changeset {n} holds no change" for n, found in enumerate(changesets, 1) if not found.pieces]
    if problems := claims.problems or empty:
        raise Invalid(shapes.problem_list("The plan is refused", problems), problems=problems[:200])
    return changesets


class _Claims:
    def __init__(self, files: list[File], whole: set[str]) -> None:
        self.files = files
        self.named = {path: file for file in files for path in (file.diff.old_path, file.path)}
        self.sorted = sorted(self.named)
        self.paths: dict[str, set[int]] = defaultdict(set)
        self.hunks: dict[File, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        self.lines: dict[File, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        self.rest: set[int] = set()
        self.ids: dict[str, File] = {}
        # Cutting a file into hunks costs time, and a file that is named whole needs none.
        self.unread = sorted(files, key=lambda file: file.path not in whole)
        self.problems: list[str] = []

    @cached_property
    def composed(self) -> dict[str, str]:
        return {unicodedata.normalize("NFC", path): path for path in self.named}

    def add(self, number: int, entry: Json) -> None:
        for key, claim in (("paths", self._path), ("hunks", self._hunk), ("lines", self._lines)):
            for selector in dict.fromkeys(entry.get(key, ())):
                if problem := claim(number, selector):
                    self.problems.append(f"changeset {number}: {clip(selector, 200)!r} {problem}")
        if entry.get("rest") and self.rest:
            self.problems.append(f"changesets {min(self.rest)} and {number} both take the rest")
        elif entry.get("rest"):
            self.rest.add(number)

    def owners(self) -> Iterator[tuple[Piece, set[int]]]:
        for file in self.files:
            old, new = self.paths[file.diff.old_path], self.paths[file.path]
            if file in self.hunks or file in self.lines:
                for piece in file.pieces:
                    yield from self._owners_within(piece, old | new | self.hunks[file][piece.id])
            elif old and new and old != new:
                # The two names of a renamed file, in different changesets.
                yield from zip((half.whole for half in file.halves()), (old, new), strict=True)
            else:
                yield file.whole, old | new or self.rest

    def _owners_within(self, piece: Piece, owners: set[int]) -> Iterator[tuple[Piece, set[int]]]:
        lines = self.lines.get(piece.file)
        if not lines or piece.kind != "hunk":
            yield piece, owners or self.rest
            return
        for found, run in groupby(piece.numbers, lambda line: owners | lines.get(line, set()) or self.rest):
            numbers = list(run)
            yield (piece.part(numbers[0] - 1, numbers[-1]) if piece.new else piece), found

    def _literal(self, selector: str) -> str | None:
        if selector in self.named:
            return selector
        tidy = unicodedata.normalize("NFC", _tidy(selector))
        return None if selector.endswith("/") else self.composed.get(tidy)

    def _path(self, number: int, selector: str) -> str | None:
        literal, tidy = self._literal(selector), _tidy(selector)
        found = [literal] if literal else self._under(tidy) or self._matching(tidy)
        for path in found:
            self.paths[path].add(number)
        return None if found else f"matches no changed path{self._hint(selector)}"

    def _under(self, folder: str) -> list[str]:
        if folder == ".":
            return self.sorted
        # "0" is the character after "/".
        return self.sorted[bisect_left(self.sorted, f"{folder}/") : bisect_left(self.sorted, f"{folder}0")]

    def _matching(self, glob: str) -> list[str]:
        if not set("*?[") & set(glob):
            return []
        return [
            path
            for pattern in {glob, glob.replace("**/", "")}
            for path in fnmatch.filter(self.sorted, pattern)
        ]

    def _hunk(self, number: int, selector: str) -> str | None:
        name = selector.strip().lower()
        while name not in self.ids and self.unread:
            self.ids |= {piece.id: piece.file for piece in self.unread.pop().pieces}
        if name not in self.ids:
            return "is not a hunk of the source as it is now; `inventory` lists them"
        self.hunks[self.ids[name]][name].add(number)
        return None

    def _lines(self, number: int, selector: str) -> str | None:
        match = _LINES.fullmatch(selector)
        if not match:
            return "is not of the form PATH:FIRST-LAST"
        path = self._literal(match[1])
        if not path:
            return f"names no changed path{self._hint(match[1])}"
        file, first, last = self.named[path], int(match[2]), int(match[3] or match[2])
        spans = (piece.numbers for piece in file.pieces if piece.kind == "hunk")
        found = [line for span in spans for line in range(max(first, span.start), min(last + 1, span.stop))]
        for line in found:
            self.lines[file][line].add(number)
        return None if found else "holds no changed line; lines are numbered as in the source"

    def _hint(self, selector: str) -> str:
        # Comparing with every path is slow, so only the first few mistakes get a suggestion.
        return f"; {shapes.nearest(selector, self.sorted)}" if len(self.problems) < 3 else ""


def _tidy(selector: str) -> str:
    return (
        posixpath.normpath(selector.strip().replace("\\", "/")).lstrip("/") if selector.strip() else selector
    )


def _name(piece: Piece) -> str:
    if piece.kind == "hunk":
        return f"{piece.file.path}:{piece.numbers[0]}-{piece.numbers[-1]} (hunk {piece.id})"
    return piece.file.path + ("" if piece.kind == "file" else f" (its {piece.kind}, hunk {piece.id})")
