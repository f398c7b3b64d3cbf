"""A conflict as a worktree that someone resolves. The resolution is a commit, so it outlives a crash."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mergewright import commits, diffs, worktrees
from mergewright.config import Config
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
        return f"{_branches(self.chain)}/{self.name}"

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
        changed = diffs.between(self.repo, self.onto, head, 0)
        marked = [
            file.path
            for file in changed
            if any(_MARKER.match(line) for hunk in file.hunks for line in hunk.lines(b"+"))
        ]
        if marked:
            raise Invalid(f"Conflict markers remain in {self.folder}: {', '.join(marked)}")
        return commits.read(self.repo, head).tree


Resolver = Callable[[Conflict], str]  # gives the resolved tree


def sweep(chain: Chain) -> None:
    """Once the chain has moved past its conflicts. A worktree with edits that we never took stays."""
    repo, prefix = chain.repo, f"refs/heads/{_branches(chain)}"
    for row in repo.text("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", prefix).splitlines():
        tip, branch = row.split()
        if commits.read(repo, tip).subject in (_RESOLVED, commits.SCRATCH):
            worktrees.remove(
                repo, worktrees.place(repo, Config(repo), branch.rpartition("/")[2]), branch, tip
            )


def _branches(chain: Chain) -> str:
    return f"mergewright/conflicts/{slug(chain.source)}"
