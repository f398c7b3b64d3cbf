"""From an author's work to a candidate: screened, proven, checked, reviewed and audited at one commit."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from mergewright import worktrees
from mergewright.errors import Blocked
from mergewright.steps.pause import pause
from mergewright.steps.run import Run
from mergewright.text import fence
from mergewright_fix import loop
from mergewright_ticket import branch_marks, screen
from mergewright_ticket.author import steps as author
from mergewright_ticket.author.work import Work
from mergewright_ticket.job import Job
from mergewright_ticket.proof import proving
from mergewright_ticket.proof.ledger import EntryStatus, Ledger
from mergewright_ticket.review import audit, code_review
from mergewright_ticket.review.audit import Audit
from mergewright_ticket.review.candidate import Candidate
from mergewright_ticket.review.code_review import Clean, NotClean
from mergewright_ticket.terms.reopening import Reopen

_REVISIONS = 3  # after these, each further one waits for the user


@dataclass(frozen=True)
class _SentBack:
    work: Work
    task: author.Task
    earlier: Candidate | None  # whose review may still stand afterwards


def qualify(run: Run, job: Job, work: Work, earlier: Candidate | None = None, passed: str = "") -> Candidate:
    """Turn by turn, until one commit has everything.

    An earlier candidate's review is kept if it stands. `passed` is a head that babysit-pr has reviewed.
    """
    turns = (run.scope(f"turn-{number}") for number in count(1))
    revisions = 0
    while True:
        turn = next(turns)
        result = _turn(turn, job, work, earlier, passed)
        if isinstance(result, _SentBack):
            revisions += 1
            work, earlier = _revised(turn, job, result, revisions), result.earlier
        elif result.ledger.commit != result.head:  # The fix loop added commits, which are yet to be proven.
            work, earlier = result.work, result
        else:
            turn.do("noted", partial(_note, job, result))
            return result


def _turn(run: Run, job: Job, work: Work, earlier: Candidate | None, passed: str) -> Candidate | _SentBack:
    head = work.head
    base = run.once("base", str, lambda: _fork(job, head))
    if refusals := run.once("screen", list[str], lambda: screen.refusals(job, base, head)):
        return _SentBack(work, author.Task(fence("\n".join(refusals))), earlier)

    ledger = run.once("proof", Ledger, lambda: proving.prove(job, work.evidence, base, head))
    if ledger.having(EntryStatus.FAILED):
        return _SentBack(work, author.Task(ledger.failures()), earlier)

    review = partial(code_review.review, run, job, base, head, earlier, passed)
    reviewed, audited = run.both(
        lambda: run.once("review", Clean | NotClean, review),
        lambda: run.once("audit", Audit, lambda: audit.audit(job, ledger, base)),
    )
    run.do("advance", lambda: _take_fixes(run, job, head, reviewed.head))
    work = replace(work, head=reviewed.head)
    if against_terms := [text for text in audited.against_terms if text not in job.agreed.disputes]:
        raise Reopen(job.request, against_terms)
    if isinstance(reviewed, NotClean):
        return _SentBack(work, author.Task(reviewed.report, needs_commit=reviewed.has_findings), None)

    attested = reviewed.attested or audited.attested
    candidate = Candidate(work, base, ledger, reviewed.review, reviewed.deferred, attested, reviewed.anchor)
    if audited.against_evidence and reviewed.head == head:
        return _SentBack(work, author.Task(audited.describe()), candidate)
    return candidate


def _revised(run: Run, job: Job, sent_back: _SentBack, revision: int) -> Work:
    work, task = sent_back.work, sent_back.task
    # Findings that the fix loop could not clear have had their tries.
    if task.needs_commit or revision > _REVISIONS:
        stop = f"{task.text}\nThe work is on {job.branch}. Ask the user before another revision."
        pause(run, "stuck", Blocked(stop, branch=job.branch, head=work.head))
    return author.revise(run, job, work, task)


def _fork(job: Job, head: str) -> str:
    base = job.fork(head)
    # If they are equal, someone merged our commits by hand. Those did not come from the base.
    if base != head:
        branch_marks.note_fork(job.repo, job.branch, base)
    return base


def _take_fixes(run: Run, job: Job, reviewed: str, fixed: str) -> None:
    """Move the branch to the loop's head, unless someone has added or dropped commits meanwhile.

    Their version then stays, and is noticed before delivery.
    """
    if job.repo.is_ancestor(reviewed, job.head()) and not job.repo.is_ancestor(fixed, job.head()):
        worktrees.fast_forward(job.repo, job.branch, fixed)
    loop.tidy(run, fixed)


def _note(job: Job, candidate: Candidate) -> None:
    job.state.delivery.qualified = candidate
    job.save()
