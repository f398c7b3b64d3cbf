"""What a branch changes, cut into pieces with stable ids."""

import hashlib
import io
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

from mergewright import diffs
from mergewright.diffs import FileDiff
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright_carve.plan import syntax

_REGULAR = ("100644", "100755")
_NONE = range(0)


@dataclass(frozen=True)
class Piece:
    """A change that can be made alone. `file` is all of a file's change, and `content` all of its bytes."""

    file: "File"
    id: str
    kind: Literal["file", "rename", "mode", "content", "hunk"]
    old: range = _NONE  # the lines that a hunk removes, counted from 0
    new: range = _NONE  # and those that it adds

    @property
    def removed(self) -> list[bytes]:
        if self.kind == "file" and self.file.diff.status == "D":
            return self.file.old_lines
        return self.file.old_lines[self.old.start : self.old.stop] if self.old else []

    @property
    def added(self) -> list[bytes]:
        return self.file.new_lines[self.new.start : self.new.stop] if self.new else []

    @property
    def size(self) -> int:
        """Changed lines. A change with none counts as one."""
        return self.file.size if self.kind == "file" else max(1, len(self.old) + len(self.new))

    @property
    def numbers(self) -> range:
        """The source's line numbers that select it. A pure deletion belongs to the line after it."""
        if self.new:
            return range(self.new.start + 1, self.new.stop + 1)
        after = max(1, min(self.new.start + 1, len(self.file.new_lines)))
        return range(after, after + 1)

    def part(self, start: int, stop: int) -> "Piece":
        """Some of a hunk's added lines. Removed lines pair off with them, or else go with the first."""
        if len(self.old) == len(self.new):
            old = self.old[start - self.new.start : stop - self.new.start]
        else:
            old = self.old if start == self.new.start else range(self.old.stop, self.old.stop)
        return replace(self, old=old, new=range(start, stop))


class File:
    def __init__(self, repo: Repo, diff: FileDiff) -> None:
        self.repo, self.diff, self.path = repo, diff, diff.path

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
    def whole(self) -> Piece:
        return Piece(self, self._id(b"file"), "file")

    @cached_property
    def pieces(self) -> list[Piece]:
        diff = self.diff
        text = diff.new_mode in _REGULAR and bool(diff.hunks)
        if diff.status in "DT" or (diff.status == "A" and not text):
            return [self.whole]
        found = list(self._hunks()) if text else []
        if not text and diff.old_oid != diff.new_oid:
            found.append(Piece(self, self._id(b"content"), "content"))
        if diff.status != "A" and diff.old_mode != diff.new_mode:
            found.insert(0, Piece(self, self._id(b"mode"), "mode"))
        if diff.status == "R":
            found.insert(0, Piece(self, self._id(b"rename"), "rename"))
        return found

    def halves(self) -> tuple["File", "File"]:
        """A rename, as a deletion and an addition."""
        diff, absent = self.diff, "000000"
        gone = replace(diff, status="D", path=diff.old_path, new_mode=absent, patch=b"")
        made = replace(diff, status="A", old_path=diff.path, old_mode=absent, patch=b"")
        return File(self.repo, gone), File(self.repo, made)

    def _hunks(self) -> Iterator[Piece]:
        seen: Counter[bytes] = Counter()
        for hunk in self.diff.hunks:
            old, new = _span(hunk.old_start, hunk.old_count), _span(hunk.new_start, hunk.new_count)
            piece = Piece(self, "", "hunk", old, new)
            cuts = syntax.seams(piece.added) if not old and syntax.is_code(self.path) else []
            edges = [new.start, *(new.start + cut for cut in cuts), new.stop]
            for part in (piece.part(*edge) for edge in pairwise(edges)):
                # Named by content, so that edits elsewhere in the file leave the id alone.
                content = b"".join([*part.removed, b"\0", *part.added])
                seen[content] += 1
                yield replace(part, id=self._id(b"%d\0%b" % (seen[content], content)))

    def _id(self, content: bytes) -> str:
        return "h" + hashlib.sha256(os.fsencode(self.path) + b"\0" + content).hexdigest()[:10]

    def _lines(self, mode: str, oid: str) -> list[bytes]:
        # Only a line feed ends a line, as in git.
        return (
            io.BytesIO(self.repo.read(oid)).readlines() if mode in _REGULAR and not self.diff.binary else []
        )


@dataclass(frozen=True)
class Branch:
    """The source, and where it left the base."""

    repo: Repo
    base: str
    source: str
    base_tip: str
    head: str

    @cached_property
    def fork(self) -> str:
        return self.repo.merge_base(self.base_tip, self.head)

    @classmethod
    def find(cls, repo: Repo, base: str, source: str) -> "Branch":
        source = source_name(repo, source)
        return cls(repo, lasting_name(repo, base), source, tip_of(repo, base), tip_of(repo, source))

    def files(self, hunks: bool = True) -> list[File]:
        """Without `hunks`, no patch is made and only whole files can be selected."""
        found = diffs.between(self.repo, self.fork, self.head, 0 if hunks else None)
        if not found:
            raise Usage(f"{self.source} changes nothing since it left {self.base}.")
        return [File(self.repo, diff) for diff in found]


def tip_of(repo: Repo, name: str) -> str:
    """A branch wins over a tag of its name, and a fresh clone has only the remote's branches."""
    found = repo.tip(name) or repo.resolve(name) or repo.resolve(f"refs/remotes/origin/{name}")
    return found or repo.commit(name)


def lasting_name(repo: Repo, base: str) -> str:
    """A plan outlives the moment in which `HEAD~2` or `main^` meant a certain commit."""
    return repo.commit(base) if re.search(r"^(HEAD|@)$|[~^:]|@\{", base) else base


def source_name(repo: Repo, given: str) -> str:
    name = (repo.branch() or "") if given == "HEAD" else given.removeprefix("refs/heads/")
    name = name.removeprefix("origin/") if name.startswith("origin/") and not repo.tip(name) else name
    if not name or name[0] == "-" or repo.maybe("check-ref-format", f"refs/heads/{name}-1") is None:
        raise Usage(f"The source must be a branch, whose name the changesets take; {given!r} is not.")
    if given.startswith("origin/") and repo.tip(name) not in (None, repo.resolve(given)):
        raise Usage(f"{given} differs from your branch {name}. Name a local branch as the source.")
    return name


def expand(pieces: list[Piece]) -> list[Piece]:
    return [part for piece in pieces for part in (piece.file.pieces if piece.kind == "file" else [piece])]


def by_file(pieces: list[Piece]) -> dict[File, list[Piece]]:
    found: dict[File, list[Piece]] = {}
    for piece in pieces:
        found.setdefault(piece.file, []).append(piece)
    return found


def _span(start: int, count: int) -> range:
    """A hunk header counts from 1, and for an empty side names the line before."""
    return range(start - 1, start - 1 + count) if count else range(start, start)
