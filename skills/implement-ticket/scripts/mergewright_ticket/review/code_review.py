"""The checks and the lenses on one head: through the fix loop, unless an earlier review still stands."""

from dataclasses import dataclass, replace

from mergewright.proof import running, wording
from mergewright.proof.report import CheckReport
from mergewright.review import standing
from mergewright.review.change import Change
from mergewright.review.finding import Finding
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright_fix import loop
from mergewright_ticket.job import Job
from mergewright_ticket.review.candidate import Candidate


@dataclass(frozen=True)
class Clean:
    head: str  # with the loop's fixes
    review: Review
    deferred: list[Finding]
    attested: bool
    anchor: str


@dataclass(frozen=True)
class NotClean:
    head: str  # with the fixes that did hold
    report: str
    has_findings: bool  # otherwise it is the checks that fail


def change(job: Job, base: str, head: str) -> Change:
    terms = job.terms
    goal = "\n".join([job.goal, *(f"Assumed: {text}" for text in terms.assumptions)])
    return Change(base, head, goal, terms.texts, terms.non_goals, job.order.checks, job.background())


def review(
    run: Run, job: Job, base: str, head: str, earlier: Candidate | None, passed: str
) -> Clean | NotClean:
    """`passed` is a head that babysit-pr has reviewed."""
    if earlier:
        checked = run.once(
            "stands", CheckReport | None, lambda: _still_stands(job, earlier.review, base, head)
        )
        if checked:
            kept = replace(earlier.review, checks=checked)
            return Clean(head, kept, earlier.deferred, earlier.attested, earlier.anchor)
        if head == passed:
            return Clean(head, earlier.review, earlier.deferred, earlier.attested, head)
    try:
        done = loop.converge(run.scope("loop"), change(job, _tip_above(job, base, head), head))
    except running.BaseBroken:
        if not job.state.mends_base:
            raise
        failure = wording.describe(running.run_at(job.repo, job.order.checks, head))
        return NotClean(head, f"The checks still fail.\n{failure}", has_findings=False)
    if not done.clean_review:
        return NotClean(done.head, done.describe(), bool(done.open))
    return Clean(done.head, done.clean_review, done.deferred, done.attested, done.head)


def _tip_above(job: Job, fork: str, head: str) -> str:
    """The base's tip, which may mend what fails at the fork; or the fork, if the diff would differ."""
    tip = job.order.base_tip(job.repo)
    return tip if tip == fork or job.repo.merge_base(tip, head) == fork else fork


def _still_stands(job: Job, earlier: Review, base: str, head: str) -> CheckReport | None:
    """The checks' report at `head`, if they pass and the earlier review holds there too."""
    same = (earlier.base, earlier.head) == (base, head)
    if not (same or standing.still_stands(job.repo, earlier, base, head)):
        return None
    checked = job.checked(head)
    return None if checked.failed else checked
