"""What a watch by the first release kept in its journal, and we keep in `RunState`.

A watch can be part of another skill's run, so this reads the journals that were set aside
and needs nothing of that run's workflow.
"""

from pathlib import Path

from mergewright.files import Json
from mergewright.steps.run import Run
from mergewright_pr import state
from mergewright_pr.state import PreparedWorktree, Purpose, RunState


def lift(run: Run) -> None:
    """Safe to repeat."""
    for journal in run.store.journal.superseded():
        with state.of_run(run).editing() as kept:
            _lift(journal, kept)


def _lift(journal: Json, kept: RunState) -> None:
    for key, value in journal.items():
        scope, _, name = key.rpartition("/")
        if name == "out-of-draft" and scope not in kept.out_of_draft:
            kept.out_of_draft.append(scope)
        elif name == "worktree" and _is_ours(value) and Path(value["folder"]).exists():
            task = journal[f"{scope}/task"]
            kept.worktrees[value["branch"]] = PreparedWorktree(
                number=task["pull"]["number"],
                purpose=Purpose(task["do"]),
                start=task["pull"]["head"],
                folder=Path(value["folder"]),
                leave=tuple(value["leave"]),
            )


def _is_ours(worktree: object) -> bool:
    """Other skills used the same key."""
    return isinstance(worktree, dict) and str(worktree.get("branch")).startswith(state.BRANCH_PREFIX)
