"""Three-way merges of trees, with no checkout."""

from typing import NamedTuple

from mergewright import commits
from mergewright.git import Repo, failure, fields

_PINNED = ("merge.conflictStyle=diff3", "merge.renames=true", "merge.directoryRenames=false")


class Merge(NamedTuple):
    tree: str  # with conflict markers, if there are conflicts
    conflicts: list[str]


def apply(repo: Repo, before: str, after: str, onto: str) -> Merge:
    """The change from tree `before` to tree `after`, made on tree `onto`."""
    if before == onto or after == onto:
        return Merge(after, [])
    if before == after:
        return Merge(onto, [])
    # Before git 2.40, merge-tree takes no merge base, so we make a history that has this one.
    root = commits.scratch(repo, before)
    sides = (commits.scratch(repo, tree, root) for tree in (onto, after))
    settings = (word for setting in _PINNED for word in ("-c", setting))
    done = repo.call(*settings, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides)
    if done.returncode > 1 or not done.stdout:
        raise failure(done)
    tree, *conflicts = fields(done.stdout)
    return Merge(tree, conflicts)


def contains(repo: Repo, base: str, commit: str, since: str | None = None) -> bool:
    """Does `base` hold all that `commit` changes after `since`, or after their fork, however it got there?"""
    fork, ours, theirs = (
        commits.read(repo, oid).tree for oid in (since or repo.merge_base(base, commit), base, commit)
    )
    return apply(repo, fork, theirs, ours) == (ours, [])
