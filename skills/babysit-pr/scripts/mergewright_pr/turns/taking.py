"""Taking one turn, unless the pull request has moved on since its task was found."""

from mergewright.errors import Blocked
from mergewright.github import pulls
from mergewright.github.pulls import Pull
from mergewright.steps.run import Run
from mergewright_pr import state
from mergewright_pr.job import Job, TurnResult
from mergewright_pr.turns import reviewing, triage, update
from mergewright_pr.turns.tasks import OfferTask, ReviewTask, Task, TriageTask, UpdateTask
from mergewright_pr.turns.worktree import Worktree


def take(job: Job, turn: Run, task: Task, resumed: bool) -> TurnResult:
    """An overtaken turn is dropped, with its work kept. `resumed`: an earlier replay found the task."""
    if resumed and _is_overtaken(job, turn, task.pull):
        return _drop(turn, task.pull)
    try:
        return _carry_out(job, turn, task)
    except Blocked:
        if _is_overtaken(job, turn, task.pull):
            return _drop(turn, task.pull)
        raise


def _carry_out(job: Job, turn: Run, task: Task) -> TurnResult:
    match task:
        case ReviewTask():
            return reviewing.take(job, turn, task.pull)
        case UpdateTask():
            return update.take(job, turn, task.pull).as_round()
        case TriageTask():
            return triage.take(job, turn, task).as_round()
        case OfferTask():
            return _offer(job, turn, task.pull)


def _offer(job: Job, turn: Run, pull: Pull) -> TurnResult:
    assert job.hooks.on_head
    job.hooks.on_head(turn.scope("parent"), pull)
    replaced = pull.head if job.branch_moved(pull) else None
    return TurnResult(offered=pull.head, replaced=replaced)


def _is_overtaken(job: Job, turn: Run, pull: Pull) -> bool:
    live = pulls.read(job.project, job.number)
    if live.head == state.of_turn(turn).read().pushing:
        return False
    return not live.is_open or live.head != pull.head or live.base != pull.base


def _drop(turn: Run, pull: Pull) -> TurnResult:
    worktree = Worktree.of_turn(turn)
    if worktree and not worktree.close(pull.head):
        return TurnResult(unpushed=worktree.folder)
    return TurnResult()
