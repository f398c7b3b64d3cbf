"""What a run keeps, apart from the results that it replays. `decisions` has what outlives the run."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from mergewright.steps.run import Run
from mergewright.steps.stored import Stored

BRANCH_PREFIX = "mergewright/pr/"


class Purpose(StrEnum):
    TRIAGE = "triage"
    UPDATE = "update"


@dataclass(frozen=True)
class PreparedWorktree:
    number: int  # of the pull request
    purpose: Purpose
    start: str  # the head that it began at
    folder: Path
    leave: tuple[str, ...]  # the files that set-up made, which no commit should take


@dataclass
class RunState:
    """It outlives the journal, so new rules cost no work and repeat no write."""

    worktrees: dict[str, PreparedWorktree] = field(default_factory=dict)  # by branch
    out_of_draft: list[str] = field(default_factory=list)  # the scopes whose watch has seen it so


@dataclass
class TurnState:
    branch: str | None = None  # of its worktree
    pushing: str | None = None  # the head that it has pushed, or was about to


def of_run(run: Run) -> Stored[RunState]:
    return run.store.lasting("babysit-pr", RunState)


def of_turn(turn: Run) -> Stored[TurnState]:
    return turn.stored("state", TurnState)
