"""Our own review of a head, and the push that follows it. No head is pushed unreviewed."""

from dataclasses import asdict, dataclass, replace

from mergewright import remotes
from mergewright.errors import Blocked
from mergewright.github import pulls
from mergewright.github.pulls import Pull
from mergewright.proof import comparison
from mergewright.review import standing
from mergewright.review.change import Change
from mergewright.review.result import Review, Verdict
from mergewright.steps.run import Run
from mergewright.text import digest
from mergewright_fix.loop import converge, tidy
from mergewright_pr import state
from mergewright_pr.job import Job, TurnResult
from mergewright_pr.turns.worktree import Worktree
from mergewright_review import checking
from mergewright_review.workflow import review


@dataclass(frozen=True)
class _CarriedOver:
    review: Review | None  # None, too, holds for the rest of the turn


def take(job: Job, turn: Run, pull: Pull) -> TurnResult:
    """Review the head. What is found is fixed only if we may push."""
    if turn.grants.has("push"):
        return review_and_push(job, turn, pull, pull.head)
    change = _change(job, pull, pull.head)
    result = _carried_over(job, turn, change) or review(job.review_scope, change)
    if result.verdict is Verdict.BLOCKED:
        checking.discard(job.review_scope, change)
        raise Blocked(result.reason)
    return TurnResult(review=result)


def review_and_push(job: Job, turn: Run, pull: Pull, candidate: str) -> TurnResult:
    """Take a candidate through the fix loop, unless a review of it stands, and push what comes out."""
    change = _change(job, pull, candidate)
    result = _carried_over(job, turn, change) or _converged(job, change)
    head = result.head
    if head == pull.head:
        return TurnResult(review=result)
    with state.of_turn(turn).editing() as progress:
        progress.pushing = head  # New checks or grants can lead the loop to another head.
    turn.do(f"pushed-{head}", lambda: _push(job, pull, head, result.attested))
    if job.hooks.after_push:
        job.hooks.after_push(turn.scope("parent"), pull.head, head)
    if worktree := Worktree.of_turn(turn):
        worktree.close(head)
    tidy(turn, head)
    return TurnResult(review=result, replaced=pull.head)


def _change(job: Job, pull: Pull, head: str) -> Change:
    asked = job.change or Change("", "", pulls.goal(pull))
    return replace(asked, base=str(pull.base_tip), head=head, checks=job.local_checks)


def _carried_over(job: Job, turn: Run, change: Change) -> Review | None:
    """`_last_review_for`, once. A turn can be resumed with other checks, and then asks anew."""
    name = f"standing-{digest(asdict(change.checks))}"
    return turn.once(name, _CarriedOver, lambda: _CarriedOver(_last_review_for(job, change))).review


def _last_review_for(job: Job, change: Change) -> Review | None:
    """The last review, if the patch is the same over unrelated changes and the checks still pass."""
    last, repo = job.review, job.run.repo
    if not last or not last.clean or not repo.resolve(last.head):
        return None
    if not standing.still_stands(repo, last, change.base, change.head):
        return None
    checked = comparison.compare(repo, change.checks, change.base, change.head)
    if not checked.acceptable:
        return None
    return replace(last, head=change.head, base=repo.merge_base(change.base, change.head), checks=checked)


def _converged(job: Job, change: Change) -> Review:
    loop = converge(job.review_scope, change)
    if not loop.clean_review:
        raise Blocked(
            f"Nothing was pushed: the review of {loop.head[:12]} did not come out clean. {loop.describe()}",
            loop=loop.json(),
        )
    return loop.clean_review


def _push(job: Job, pull: Pull, head: str, attested: bool) -> None:
    """Only over the head that the turn began at."""
    live = pulls.read(job.project, job.number)
    if live.head == head:
        return
    if not live.is_open:
        raise Blocked(f"#{job.number} is {live.state.lower()}; nothing was pushed.")
    if not pull.head_repository:
        raise Blocked(f"The fork that #{job.number} came from is gone, so nothing can be pushed to it.")
    action = f"push {head[:12]} to {pull.branch}"
    job.run.grants.require("push", action)
    if live.auto_merge:
        standing.require_mergeable(job.run.grants, attested, f"{action}, which auto-merge would then merge")
    remotes.push(job.run.repo, job.head_remote(pull), [remotes.Update(pull.branch, head, pull.head)])
