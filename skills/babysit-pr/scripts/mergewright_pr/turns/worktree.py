"""The worktree in which one turn changes the pull request's branch."""

from dataclasses import dataclass
from pathlib import Path

from mergewright import worktrees
from mergewright.errors import Invalid
from mergewright.git import Repo
from mergewright.steps import side_branches
from mergewright.steps.run import Run
from mergewright.text import closing_nothing, plain
from mergewright_pr import state
from mergewright_pr.job import Job
from mergewright_pr.state import BRANCH_PREFIX, PreparedWorktree, Purpose


@dataclass(frozen=True)
class Worktree:
    run: Run
    branch: str
    prepared: PreparedWorktree

    @classmethod
    def open(cls, job: Job, turn: Run, purpose: Purpose, start: str) -> "Worktree":
        """This turn's. One that the run left unfinished under older rules is taken up as it is."""
        if own := cls.of_turn(turn):
            return own
        known = state.of_run(turn).read().worktrees

        def fits(name: str) -> bool:
            old = known.get(BRANCH_PREFIX + name)
            if not (old and old.folder.exists()):
                return False
            return (old.number, old.purpose, old.start) == (job.number, purpose, start)

        name = side_branches.name(turn, BRANCH_PREFIX, f"{job.number}-", start, fits)
        branch = BRANCH_PREFIX + name
        # Set-up is not run twice: it would take the agent's edits for its own, and undo them.
        prepared = known.get(branch) or _prepare(job, turn, purpose, start, name)
        with state.of_turn(turn).editing() as progress:
            progress.branch = branch
        return cls(turn, branch, prepared)

    @classmethod
    def of_turn(cls, turn: Run) -> "Worktree | None":
        """The one that it has opened, if any."""
        branch = state.of_turn(turn).read().branch
        return cls(turn, branch, state.of_run(turn).read().worktrees[branch]) if branch else None

    @classmethod
    def remaining(cls, job: Job) -> list["Worktree"]:
        """All of this run's for the pull request that are still there."""
        known = state.of_run(job.run).read().worktrees
        return [
            cls(job.run, branch, prepared)
            for branch, prepared in known.items()
            if prepared.number == job.number and prepared.folder.exists()
        ]

    @property
    def repo(self) -> Repo:
        return self.run.repo

    @property
    def folder(self) -> Path:
        return self.prepared.folder

    def is_edited(self) -> bool:
        if worktrees.unsaved(self.repo, self.folder, self.prepared.leave):
            return True
        return self._differs(worktrees.head(self.repo, self.folder))

    def commit(self, message: str) -> str:
        """Commit the agent's fix. Returns the new head."""
        start, leave = self.prepared.start, self.prepared.leave
        message = closing_nothing(plain(message))
        hooks = self.run.grants.has("run-code")
        head = worktrees.commit_all(self.repo, self.folder, self.branch, message, hooks=hooks, leave=leave)
        if not self.repo.is_ancestor(start, head):
            raise Invalid(f"The fix must be new commits on top of {start[:12]}, which it has rewritten.")
        if not self._differs(head):
            raise Invalid(f"Nothing has changed in {self.folder}. Make the fix there.")
        return head

    def close(self, kept_in: str) -> bool:
        """False, and it stays, if it holds anything that `kept_in` lacks."""
        return worktrees.remove(self.repo, self.folder, self.branch, kept_in, self.prepared.leave)

    def _differs(self, commit: str) -> bool:
        return self.repo.tree(commit) != self.repo.tree(self.prepared.start)


def _prepare(job: Job, turn: Run, purpose: Purpose, start: str, name: str) -> PreparedWorktree:
    branch = BRANCH_PREFIX + name
    folder = worktrees.place(turn.repo, turn.config, f"pr-{name}")
    worktrees.add(turn.repo, folder, branch, start)
    leave = worktrees.set_up(turn.repo, folder, job.checks) if turn.grants.has("run-code") else []
    prepared = PreparedWorktree(job.number, purpose, start, folder, tuple(leave))
    with state.of_run(turn).editing() as kept:
        kept.worktrees[branch] = prepared
    return prepared
