"""From an author's work to a candidate: proven, checked, reviewed and audited at one commit."""

from dataclasses import asdict, dataclass, replace
from itertools import count

from mergewright import worktrees
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.proof import running, wording
from mergewright.review import standing
from mergewright.review.change import Change
from mergewright.review.finding import published
from mergewright.review.result import Review
from mergewright.steps.pause import pause
from mergewright.steps.run import Run
from mergewright.text import fence
from mergewright_fix import loop
from mergewright_ticket import audit, author, guards, history, proof
from mergewright_ticket.author import Problem
from mergewright_ticket.job import Job
from mergewright_ticket.ledger import Ledger
from mergewright_ticket.terms.reopening import Reopen
from mergewright_ticket.work import Work

_REVISIONS = 3


@dataclass(frozen=True)
class Candidate:
    work: Work
    base: str  # where it leaves the base branch
    ledger: Ledger
    review: Json
    deferred: list[Json]
    attested: bool
    anchor: str  # the commit that a person's word belongs to; it lasts as long as its review stands

    @property
    def head(self) -> str:
        return self.work.head

    def json(self) -> Json:
        return {**asdict(self), "ledger": self.ledger.json()}

    @classmethod
    def load(cls, data: Json) -> "Candidate":
        return cls(**{**data, "work": Work(**data["work"]), "ledger": Ledger.load(data["ledger"])})


def qualify(
    run: Run, job: Job, work: Work, earlier: Candidate | None = None, reviewed: str = ""
) -> Candidate:
    """Turn by turn, until one commit has everything.

    An earlier candidate's review is kept if it stands. `reviewed` is a head that babysit-pr has passed.
    """
    revisions = 0
    for number in count(1):
        turn = run.scope(f"turn-{number}")
        result = _turn(turn, job, work, earlier, reviewed)
        if isinstance(result, Candidate):
            work, earlier = result.work, result
            if result.ledger.commit == result.head:
                break
            continue
        work, earlier, problem = result
        revisions += 1
        if problem.needs_commit or revisions > _REVISIONS:
            stop = f"{problem.text}\nThe work is on {job.branch}. Ask the user before another revision."
            pause(turn, "stuck", Blocked(stop, branch=job.branch, head=work.head))
        work = author.revise(turn, job, work, problem)
    assert earlier
    return earlier


def change(job: Job, base: str, head: str) -> Change:
    terms = job.terms
    goal = "\n".join([job.goal, *(f"Assumed: {text}" for text in terms.assumptions)])
    return Change(base, head, goal, terms.texts, terms.non_goals, job.order.checks, job.background())


def _turn(
    run: Run, job: Job, work: Work, earlier: Candidate | None, reviewed: str
) -> Candidate | tuple[Work, Candidate | None, Problem]:
    """A candidate whose ledger is of an older head was fixed by the loop, and needs another turn."""
    base = run.once("base", UNTYPED, lambda: _base(job, work.head))
    if refusals := run.once("guards", UNTYPED, lambda: guards.refusals(job, base, work.head)):
        return work, earlier, Problem(fence("\n".join(refusals)))
    ledger = Ledger.load(
        run.once("proof", UNTYPED, lambda: proof.prove(job, work.evidence, base, work.head).json())
    )
    if ledger.having("failed"):
        return work, earlier, Problem(proof.failures(ledger))

    review, verdict = run.together(
        [
            lambda: run.once(
                "review", UNTYPED, lambda: _review(run, job, base, work.head, earlier, reviewed)
            ),
            lambda: run.once("audit", UNTYPED, lambda: asdict(audit.audit(job, ledger, base))),
        ]
    )
    run.once("advance", UNTYPED, lambda: _advance(run, job, work.head, review["head"]))
    work = replace(work, head=review["head"])
    objections = verdict["value"]["objections"]
    if against_terms := [text for text in audit.of_terms(objections) if text not in job.agreed.disputes]:
        raise Reopen(job.request, against_terms)
    if "remaining" in review:
        return work, None, Problem(review["remaining"], needs_commit=review["findings"])
    attested = review["attested"] or verdict["by"] is None
    candidate = Candidate(
        work, base, ledger, review["result"], review["deferred"], attested, review["anchor"]
    )
    if ledger.commit == work.head and (objections := audit.of_evidence(objections)):
        return work, candidate, Problem(audit.describe(objections))
    return candidate


def _base(job: Job, head: str) -> str:
    base = job.fork(head)
    if base != head:  # The ticket's own commits, merged by hand, are never the base's to take back.
        history.note_fork(job.repo, job.branch, base)
    return base


def _review(run: Run, job: Job, base: str, head: str, earlier: Candidate | None, reviewed: str) -> Json:
    stands = earlier and run.once("stands", UNTYPED, lambda: _stands(job, earlier.review, base, head))
    if earlier and (stands or head == reviewed):
        result = {**earlier.review, "checks": stands} if stands else earlier.review
        kept = {"result": result, "deferred": earlier.deferred, "attested": earlier.attested}
        return {"head": head, "anchor": earlier.anchor if stands else head, **kept}
    try:
        done = loop.converge(run.scope("loop"), change(job, _tip_above(job, base, head), head))
    except running.BaseBroken:
        if not job.state.mends_base:
            raise
        failure = wording.describe(running.run_at(job.repo, job.order.checks, head))
        return {"head": head, "remaining": f"The checks still fail.\n{failure}", "findings": False}
    if not done.clean_review:
        return {"head": done.head, "remaining": done.describe(), "findings": bool(done.open)}
    facts = {
        "result": done.clean_review.json(),
        "deferred": published(done.deferred),
        "attested": done.attested,
    }
    return {"head": done.head, "anchor": done.head, **facts}


def _tip_above(job: Job, fork: str, head: str) -> str:
    """The base's tip, which may mend what fails at the fork; or the fork, if the diff would differ."""
    tip = job.order.base_tip(job.repo)
    return tip if tip == fork or job.repo.merge_base(tip, head) == fork else fork


def _stands(job: Job, review: Json, base: str, head: str) -> Json | None:
    """The checks' report at `head`, if they pass and the earlier review holds there too."""
    same = (review["base"], review["head"]) == (base, head)
    if not (same or standing.still_stands(job.repo, Review.read(review), base, head)):
        return None
    checked = job.checked(head)
    return None if checked.failed else checked.json()


def _advance(run: Run, job: Job, reviewed: str, head: str) -> None:
    # What someone added meanwhile stays, what they took out stays out, and both are noticed before delivery.
    if job.repo.is_ancestor(reviewed, job.head()) and not job.repo.is_ancestor(head, job.head()):
        worktrees.fast_forward(job.repo, job.branch, head)
    loop.tidy(run, head)
