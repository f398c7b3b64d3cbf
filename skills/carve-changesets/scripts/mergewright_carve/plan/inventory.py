"""What a branch changes, cut into pieces with stable ids."""

import hashlib
import io
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise

from mergewright import syntax
from mergewright.diffs import FileDiff
from mergewright.git import Repo
from mergewright_carve.plan import seams

_REGULAR_MODES = ("100644", "100755")
_ABSENT_MODE = "000000"
_NO_LINES = range(0)


class Kind(StrEnum):
    FILE = "file"  # all of a file's change
    RENAME = "rename"
    MODE = "mode"
    CONTENT = "content"  # all the bytes of a file that is not text
    HUNK = "hunk"


@dataclass(frozen=True)
class Piece:
    """A change that can be made alone."""

    file: "File"
    id: str
    kind: Kind
    old: range = _NO_LINES  # the lines that a hunk removes, counted from 0
    new: range = _NO_LINES  # and those that it adds

    @property
    def removed(self) -> list[bytes]:
        if self.kind is Kind.FILE and self.file.is_deleted:
            return self.file.old_lines
        return self.file.old_lines[self.old.start : self.old.stop] if self.old else []

    @property
    def added(self) -> list[bytes]:
        return self.file.new_lines[self.new.start : self.new.stop] if self.new else []

    @property
    def size(self) -> int:
        """Changed lines. A change with none counts as one."""
        return self.file.size if self.kind is Kind.FILE else max(1, len(self.old) + len(self.new))

    @property
    def numbers(self) -> range:
        """The source's line numbers that select it. A pure deletion belongs to the line after it."""
        if self.new:
            return range(self.new.start + 1, self.new.stop + 1)
        after = max(1, min(self.new.start + 1, len(self.file.new_lines)))
        return range(after, after + 1)

    @property
    def selector(self) -> str:
        """A hunk as a plan's `lines` name it."""
        return f"{self.file.path}:{self.numbers[0]}-{self.numbers[-1]}"

    def part(self, start: int, stop: int) -> "Piece":
        """Some of a hunk's added lines. Removed lines pair off with them, or else go with the first."""
        if len(self.old) == len(self.new):
            old = self.old[start - self.new.start : stop - self.new.start]
        elif start == self.new.start:
            old = self.old
        else:
            old = range(self.old.stop, self.old.stop)
        return replace(self, old=old, new=range(start, stop))


class File:
    """One changed file. Its lines are read when they are first needed."""

    def __init__(self, repo: Repo, diff: FileDiff) -> None:
        self.repo = repo
        self.diff = diff
        self.path = diff.path
        self.old_path = diff.old_path
        self.is_new = diff.status == "A"
        self.is_deleted = diff.status == "D"
        self.is_renamed = diff.status == "R"

    @cached_property
    def old_lines(self) -> list[bytes]:
        return self._lines(self.diff.old_mode, self.diff.old_oid)

    @cached_property
    def new_lines(self) -> list[bytes]:
        return self._lines(self.diff.new_mode, self.diff.new_oid)

    @cached_property
    def size(self) -> int:
        return max(1, sum(hunk.old_count + hunk.new_count for hunk in self.diff.hunks))

    @cached_property
    def is_code(self) -> bool:
        return syntax.is_code(self.path)

    @cached_property
    def whole(self) -> Piece:
        return self._piece(Kind.FILE)

    @cached_property
    def pieces(self) -> list[Piece]:
        diff = self.diff
        hunks = list(self._cut_hunks())
        if self.is_deleted or diff.status == "T" or (self.is_new and not hunks):
            return [self.whole]
        found = []
        if self.is_renamed:
            found.append(self._piece(Kind.RENAME))
        if not self.is_new and diff.old_mode != diff.new_mode:
            found.append(self._piece(Kind.MODE))
        if not hunks and diff.old_oid != diff.new_oid:
            found.append(self._piece(Kind.CONTENT))
        return found + hunks

    def uncut_hunks(self) -> Iterator[Piece]:
        """As git gives them, with no ids. Only a file that is text before and after has any."""
        if self.diff.new_mode in _REGULAR_MODES and self.diff.status != "T":
            for hunk in self.diff.hunks:
                old = hunk.old_span
                new = hunk.new_span
                yield Piece(self, "", Kind.HUNK, old, new)

    def halves(self) -> tuple["File", "File"]:
        """A rename, as a deletion and an addition."""
        gone = replace(self.diff, status="D", path=self.old_path, new_mode=_ABSENT_MODE, patch=b"")
        made = replace(self.diff, status="A", old_path=self.path, old_mode=_ABSENT_MODE, patch=b"")
        return File(self.repo, gone), File(self.repo, made)

    def _cut_hunks(self) -> Iterator[Piece]:
        seen = Counter[bytes]()
        for hunk in self.uncut_hunks():
            cuts = seams.find(hunk.added) if self.is_code and not hunk.old else []
            edges = [hunk.new.start, *(hunk.new.start + cut for cut in cuts), hunk.new.stop]
            for start, stop in pairwise(edges):
                part = hunk.part(start, stop)
                content = b"".join([*part.removed, b"\0", *part.added])
                seen[content] += 1
                yield replace(part, id=id_of(hunk_hash(self, part.removed, part.added, seen[content])))

    def _piece(self, kind: Kind) -> Piece:
        return Piece(self, id_of(_hash(self, kind.encode())), kind)

    def _lines(self, mode: str, oid: str) -> list[bytes]:
        if mode not in _REGULAR_MODES or self.diff.binary:
            return []
        # Only a line feed ends a line, as in git.
        return io.BytesIO(self.repo.read(oid)).readlines()


def hunk_hash(file: File, removed: list[bytes], added: list[bytes], occurrence: int = 1) -> "hashlib._Hash":
    """Of its content, so that edits elsewhere in the file leave a hunk's id alone."""
    return _hash(file, b"".join([b"%d\0" % occurrence, *removed, b"\0", *added]))


def id_of(hashed: "hashlib._Hash") -> str:
    return "h" + hashed.hexdigest()[:10]


def expand(pieces: list[Piece]) -> list[Piece]:
    """With each whole file replaced by its pieces."""
    found = []
    for piece in pieces:
        found += piece.file.pieces if piece.kind is Kind.FILE else [piece]
    return found


def by_file(pieces: list[Piece]) -> dict[File, list[Piece]]:
    found: dict[File, list[Piece]] = {}
    for piece in pieces:
        found.setdefault(piece.file, []).append(piece)
    return found


def _hash(file: File, content: bytes) -> "hashlib._Hash":
    return hashlib.sha256(os.fsencode(file.path) + b"\0" + content)
