"""Three-way merges with no checkout, and the question that they answer: does X already contain Y?"""

from dataclasses import dataclass

from mergewright import commits
from mergewright.git import Repo, failure, fields

# So that moving a change gives the same tree on every machine.
_PINNED = (
    *("-c", "merge.conflictStyle=diff3"),
    *("-c", "merge.renames=true"),
    *("-c", "merge.directoryRenames=false"),
)


@dataclass(frozen=True)
class Merge:
    tree: str  # with conflict markers, if there are conflicts
    conflicts: tuple[str, ...] = ()  # paths

    def cleanly_gives(self, tree: str) -> bool:
        return self.tree == tree and not self.conflicts


def trial(repo: Repo, base: str, head: str) -> str | None:
    """A scratch commit of `head` merged into `base`, or None if they do not merge cleanly.

    It stands for a merge that the user would make, so the user's merge settings apply.
    """
    tree = repo.maybe("merge-tree", "--write-tree", base, head)
    return commits.scratch(repo, tree, base, head) if tree else None


def apply(repo: Repo, before: str, after: str, onto: str) -> Merge:
    """The change from tree `before` to tree `after`, made on tree `onto`, as a cherry-pick would."""
    if onto in (before, after):
        return Merge(after)
    if before == after:
        return Merge(onto)
    # Before git 2.40, merge-tree takes no merge base, so we make a history that has this one.
    root = commits.scratch(repo, before)
    ours = commits.scratch(repo, onto, root)
    theirs = commits.scratch(repo, after, root)
    done = repo.call(
        *_PINNED, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs
    )
    if done.returncode > 1 or not done.stdout:
        raise failure(done)
    tree, *conflicts = fields(done.stdout)
    return Merge(tree, tuple(conflicts))


def contains(repo: Repo, holder: str, commit: str, since: str | None = None) -> bool:
    """Does `holder` have all that `commit` changes after `since`, which by default is their fork?

    It does if making that change again changes nothing, so a squash or a rebase counts as a merge does.
    """
    before = commits.read(repo, since or repo.merge_base(holder, commit)).tree
    after = commits.read(repo, commit).tree
    held = commits.read(repo, holder).tree
    return apply(repo, before, after, held).cleanly_gives(held)
