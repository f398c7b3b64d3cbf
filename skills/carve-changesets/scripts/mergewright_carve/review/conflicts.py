"""A conflict as a worktree that someone resolves. The resolution is a commit, so it outlives a crash."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mergewright import commits, diffs, worktrees
from mergewright.config import Config
from mergewright.diffs import FileDiff
from mergewright.errors import Invalid
from mergewright.git import Repo
from mergewright.grants import Grants
from mergewright.merges import Merge
from mergewright.text import digest, slug
from mergewright_carve.chain.chains import Chain

_RESOLVED = "Resolve a conflict"
_MARKER = re.compile(rb"(?m)^(?:<{7}|\|{7}|>{7}) [0-9a-f]{7}")


@dataclass(frozen=True)
class Conflict:
    chain: Chain
    what: str  # a sentence for whoever resolves it
    merge: Merge
    onto: str  # the commit that the result will follow

    @property
    def repo(self) -> Repo:
        return self.chain.repo

    @property
    def name(self) -> str:
        return f"conflict-{digest([self.chain.source, self.merge.tree])}"

    @property
    def branch(self) -> str:
        return f"{_branch_folder(self.chain)}/{self.name}"

    @property
    def folder(self) -> Path:
        return worktrees.place(self.repo, Config(self.repo), self.name)

    def open(self) -> Path:
        start = commits.scratch(self.repo, self.merge.tree, self.onto)
        worktrees.add(self.repo, self.folder, self.branch, start)
        # A carve has this grant unless the config denies it.
        if Grants(frozenset(["run-code"]), Config(self.repo)).has("run-code"):
            worktrees.provide(self.repo, self.folder)
        return self.folder

    def resolution(self) -> str:
        """The tree that was left in the worktree, or `Invalid` if markers remain."""
        head = worktrees.commit_all(self.repo, self.open(), self.branch, _RESOLVED, hooks=False)
        marked = [file.path for file in diffs.between(self.repo, self.onto, head, 0) if _adds_markers(file)]
        if marked:
            raise Invalid(f"Conflict markers remain in {self.folder}: {', '.join(marked)}")
        return commits.read(self.repo, head).tree


Resolver = Callable[[Conflict], str]  # gives the resolved tree


def sweep(chain: Chain) -> None:
    """Remove the worktrees of conflicts that are past. One with edits that we never took stays."""
    repo = chain.repo
    prefix = f"refs/heads/{_branch_folder(chain)}"
    for row in repo.text("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", prefix).splitlines():
        tip, branch = row.split()
        if commits.read(repo, tip).subject in (_RESOLVED, commits.SCRATCH):
            folder = worktrees.place(repo, Config(repo), branch.rpartition("/")[2])
            worktrees.remove(repo, folder, branch, tip)


def _adds_markers(file: FileDiff) -> bool:
    return any(_MARKER.match(line) for hunk in file.hunks for line in hunk.lines(b"+"))


def _branch_folder(chain: Chain) -> str:
    return f"mergewright/conflicts/{slug(chain.source)}"
