"""The source's own commits: which of them made each piece, and who wrote them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.inventory import Kind, Piece

_LOG = (
    *("log", "--no-merges", "--topo-order", "--root", "--no-show-signature", "--no-notes", "--no-relative"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", "--encoding=UTF-8"),
)
_CREDITS = "%(trailers:key=Co-authored-by,key=Signed-off-by,unfold)"
_BUFFERED = {"GIT_FLUSH": "0"}  # or git writes to a pipe once for each commit
_TRACED = 500  # lines are traced through this many commits; older ones are known by the files they touch


class SourceCommit(NamedTuple):
    oid: str
    author: str  # Name <email>
    date: str
    subject: str
    credits: str  # its Co-authored-by and Signed-off-by trailers


@dataclass
class History:
    """Commits are numbered from the oldest."""

    branch: Branch
    commits: list[SourceCommit]
    touching: dict[str, list[int]]  # by path
    traced: dict[str, list[int]] = field(default_factory=dict)  # by hunk
    await_patches: Callable[[], bytes] | None = None  # if another thread is reading `patches(branch)`

    @classmethod
    def read(cls, branch: Branch, await_patches: Callable[[], bytes] | None = None) -> "History":
        shape = f"--format=%x00%x00%H%x00%aN <%aE>%x00%ad%x00.%s%x00.{_CREDITS}"
        wanted = ("--no-renames", "--name-only", "-z", "--date=raw", shape)
        log = os.fsdecode(branch.repo.git(*_LOG, *wanted, *_range(branch), env=_BUFFERED))
        commits = []
        touching = defaultdict(list)
        for number, entry in enumerate(filter(None, reversed(log.split("\0\0\0")))):
            oid, author, date, subject, credits, *paths = entry.lstrip("\0").split("\0")
            for path in paths:
                touching[path.removeprefix("\n")].append(number)
            commits.append(SourceCommit(oid, author, date, subject[1:], credits[1:]))
        return cls(branch, commits, touching, await_patches=await_patches)

    def of(self, piece: Piece) -> set[int]:
        """The commits that made a piece."""
        key = f"{piece.id} {piece.new.start} {piece.new.stop}"
        if key in self.traced:
            return set(self.traced[key])
        old = self.touching.get(piece.file.old_path, [])
        new = self.touching.get(piece.file.path, [])
        if piece.kind is Kind.RENAME:
            return set(old[-1:] or new)
        touching = {*old, *new}
        if piece.kind is not Kind.HUNK or len(touching) < 2:
            return touching
        lines = [b"+" + line for line in piece.added] + [b"-" + line for line in piece.removed]
        traced = [touching.intersection(self._commits_by_line.get(line.rstrip(), ())) for line in lines]
        # A line that only one commit wrote is better evidence than a closing bracket.
        certain = {min(commits) for commits in traced if len(commits) == 1}
        latest = {max(commits) for commits in traced if commits}
        found = certain or latest or touching
        self.traced[key] = sorted(found)
        return found

    def credit(self, pieces: list[Piece]) -> tuple[SourceCommit | None, list[str]]:
        """The latest commit of the main author, and trailers for everyone else."""
        numbers = {number for piece in pieces for number in self.of(piece)}
        commits = [self.commits[number] for number in sorted(numbers)]
        authors = [author for author, _ in Counter(commit.author for commit in commits).most_common()]
        main = next((commit for commit in reversed(commits) if commit.author == authors[0]), None)
        trailers = [f"Co-authored-by: {author}" for author in authors]
        trailers += [line for commit in commits for line in commit.credits.split("\n") if line]
        unique = {line.lower(): line for line in reversed(trailers)}
        if main:
            del unique[f"co-authored-by: {main.author.lower()}"]
        return main, sorted(unique.values())

    @cached_property
    def _commits_by_line(self) -> dict[bytes, set[int]]:
        """The commits that added or removed each line, by the line with its sign."""
        numbers = {commit.oid.encode(): number for number, commit in enumerate(self.commits)}
        found: dict[bytes, set[int]] = {}
        log = self.await_patches() if self.await_patches else patches(self.branch)
        for entry in log.split(b"\n\0"):
            oid, _, patch = entry.lstrip(b"\0").partition(b"\n")
            for line in re.findall(rb"(?m)^[-+].*[^\s]", patch):
                found.setdefault(line, set()).add(numbers[oid])
        return found


def patches(branch: Branch) -> bytes:
    """Of the latest commits. If git lacks an old blob, what it printed until then is used."""
    wanted = ("--patch", "--unified=0", "--find-renames", "--format=%x00%H", f"-{_TRACED}")
    return branch.repo.call(*_LOG, *wanted, *_range(branch), env=_BUFFERED).stdout


def _range(branch: Branch) -> tuple[str, str]:
    return f"{branch.base_tip}..{branch.head}", "--"
