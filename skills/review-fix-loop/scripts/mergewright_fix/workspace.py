"""The worktree and branch in which the fixer makes one attempt."""

from dataclasses import dataclass, replace
from pathlib import Path

from mergewright import worktrees
from mergewright.review.change import Change
from mergewright.steps import side_branches
from mergewright.steps.run import Run

_PREFIX = "mergewright/fixes/"
_SET_UP = "worktree"  # the journal's name for the files that set-up added; the same in every release


@dataclass(frozen=True)
class Workspace:
    run: Run  # scoped to the attempt
    change: Change  # its head is where the branch begins
    name: str
    folder: Path
    set_up_files: tuple[str, ...] = ()  # no commit takes these

    @classmethod
    def open(cls, run: Run, change: Change) -> "Workspace":
        name = side_branches.name(run, _PREFIX, f"{run.id}/", change.head)
        folder = worktrees.place(run.repo, run.config, name.replace("/", "-"))
        space = cls(run, change, name, folder)
        return replace(space, set_up_files=tuple(run.once(_SET_UP, list[str], space._prepare)))

    @property
    def branch(self) -> str:
        return _PREFIX + self.name

    def refresh(self) -> None:
        """Before it is handed to the fixer. Someone may have deleted it since it was opened."""
        if not self.folder.exists():
            self._prepare()
        elif self._may_run_code:
            worktrees.provide(self.run.repo, self.folder)

    def commit(self, message: str) -> str:
        """Commit what the fixer left uncommitted, and return the head."""
        repo, hooks = self.run.repo, self._may_run_code
        return worktrees.commit_all(
            repo, self.folder, self.branch, message, hooks=hooks, leave=self.set_up_files
        )

    def close(self) -> None:
        """Remove the worktree, and keep the branch."""
        self.run.do("closed", lambda: worktrees.close(self.run.repo, self.folder, self.set_up_files))

    @property
    def _may_run_code(self) -> bool:
        return self.run.grants.has("run-code")

    def _prepare(self) -> list[str]:
        worktrees.add(self.run.repo, self.folder, self.branch, self.change.head)
        if not self._may_run_code:
            return []
        return worktrees.set_up(self.run.repo, self.folder, self.change.checks, self._earlier_edits())

    def _earlier_edits(self) -> list[str]:
        """What a fixer left uncommitted here, before the run's journal was set aside.

        Set-up must neither undo those edits nor take them for its own files.
        """
        for journal in reversed(self.run.store.journal.superseded()):
            scopes = [key.rpartition("/")[0] for key, value in journal.items() if value == self.name]
            for scope in scopes:
                set_up_files = journal.get(f"{scope}/{_SET_UP}")
                if set_up_files is not None:
                    return worktrees.unsaved(self.run.repo, self.folder, set_up_files)
        return []


def tidy(run: Run, head: str) -> None:
    """Delete this run's attempt branches that `head` contains. Failed attempts stay."""
    listing = ("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", f"--merged={head}")
    in_use = worktrees.checkouts(run.repo)
    for row in run.repo.text(*listing, f"refs/heads/{_PREFIX}{run.id}").splitlines():
        branch, tip = row.split()
        if branch not in in_use:
            run.repo.call("update-ref", "-d", f"refs/heads/{branch}", tip)
