"""The turn that merges the base into the branch, which needs no forced push. A conflict is the agent's."""

import re

from mergewright import shapes, worktrees
from mergewright.errors import Blocked, Invalid
from mergewright.git import NO_HOOKS, failure, fields
from mergewright.github.pulls import Pull
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import fence
from mergewright_pr.job import REFERENCES, Job, TurnResult
from mergewright_pr.state import Purpose
from mergewright_pr.turns import reviewing
from mergewright_pr.turns.worktree import Worktree

_MARKERS = re.compile(rb"(?m)^(<{7}|>{7}) ")


def take(job: Job, turn: Run, pull: Pull) -> TurnResult:
    if job.contains_base(pull):
        raise Blocked(f"#{job.number} is said to need an update, but it contains all of {pull.base}.")
    turn.grants.require("push", f"merge {pull.base} into {pull.branch}")
    worktree = Worktree.open(job, turn, Purpose.UPDATE, pull.head)
    conflicts = turn.once("merge", list[str], lambda: _begin_merge(worktree, pull))
    if conflicts:
        merged = turn.ask("conflict", str, lambda: _step(worktree, pull, conflicts)).value
    else:
        merged = turn.once("merged", str, lambda: _end_merge(worktree, pull, []))
    return reviewing.review_and_push(job, turn, pull, merged)


def _step(worktree: Worktree, pull: Pull, conflicts: list[str]) -> Step[str]:
    return Step(
        kind="conflict",
        title=f"Resolve the conflict of #{pull.number} with its base",
        brief=REFERENCES / "conflict.md",
        fields={"url": pull.url, "files": fence("\n".join(conflicts[:100]))},
        schema=shapes.obj({"summary": shapes.TEXT}),
        cwd=worktree.folder,
        writes=True,
        check=lambda answer: _end_merge(worktree, pull, conflicts),
    )


def _is_merging(worktree: Worktree) -> bool:
    return bool(worktree.repo.maybe("rev-parse", "-q", "--verify", "MERGE_HEAD", cwd=worktree.folder))


def _begin_merge(worktree: Worktree, pull: Pull) -> list[str]:
    """Returns the paths that conflict."""
    repo, folder = worktree.repo, worktree.folder
    worktrees.require(folder)
    if not _is_merging(worktree):
        plainly = ("--no-ff", "--no-commit", "--no-autostash", "--no-verify-signatures")
        done = repo.call(*NO_HOOKS, "merge", *plainly, str(pull.base_tip), cwd=folder)
        if done.returncode and not _is_merging(worktree):
            raise failure(done)
    return fields(repo.git("diff", "--name-only", "-z", "--diff-filter=U", cwd=folder))


def _end_merge(worktree: Worktree, pull: Pull, conflicts: list[str]) -> str:
    """Returns the merge commit."""
    repo, folder = worktree.repo, worktree.folder
    present = [path for path in conflicts if (folder / path).is_file()]
    marked = [path for path in present if _MARKERS.search((folder / path).read_bytes())]
    if marked:
        raise Invalid(f"These files still have conflict markers: {', '.join(marked)}")
    message = f"Merge {pull.base} into {pull.branch}"
    head = worktrees.commit_all(
        repo, folder, worktree.branch, message, hooks=False, leave=worktree.prepared.leave, resolved=conflicts
    )
    if _is_merging(worktree):  # Nothing was staged: the result is the head's own tree.
        repo.git(*NO_HOOKS, "commit", "--quiet", "--message", message, cwd=folder)
        head = worktrees.head(repo, folder)
    if not all(repo.is_ancestor(parent, head) for parent in (pull.head, str(pull.base_tip))):
        raise Invalid(f"The merge was abandoned. In {folder}, run: git merge {pull.base_tip}")
    return head
