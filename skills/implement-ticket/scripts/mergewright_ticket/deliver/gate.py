"""What every way of merging requires first."""

from mergewright import merges
from mergewright.errors import Blocked
from mergewright.proof import comparison
from mergewright.review import standing
from mergewright_ticket.job import Job
from mergewright_ticket.proof import by_people, proving
from mergewright_ticket.proof.kinds import Moment
from mergewright_ticket.proof.ledger import EntryStatus, Ledger
from mergewright_ticket.review.candidate import Candidate
from mergewright_ticket.terms import reopening


def current_ledger(job: Job, candidate: Candidate) -> Ledger:
    """With what a person has confirmed by now."""
    return by_people.confirmed(job, candidate.ledger, Moment.BEFORE_MERGE, candidate.anchor)


def require_mergeable(job: Job, candidate: Candidate, action: str) -> None:
    reopening.require_unchanged(job)
    job.require_on_the_base(candidate.head)
    ledger = current_ledger(job, candidate)
    if asks := by_people.asks(job, ledger, Moment.BEFORE_MERGE):
        where = f"Not merged. The work is on {job.branch}, in {job.folder}."
        raise Blocked("\n".join([where, *asks]), branch=job.branch, ledger=ledger.json())
    standing.require_mergeable(job.run.grants, candidate.attested, action)


def passes_on_the_base(job: Job, head: str, ledger: Ledger | None) -> bool:
    """Do the checks, and any evidence, pass on `head` merged with the base as it is now?"""
    repo, tip = job.repo, job.order.base_tip(job.repo)
    merged = head if repo.is_ancestor(tip, head) else merges.trial(repo, tip, head)
    if not merged or comparison.judged(repo, job.order.checks, tip, merged).failed:
        return False
    if not ledger or repo.tree(merged) == repo.tree(ledger.commit):
        return True
    entries = proving.run_again(repo, job.order.checks, ledger.having(EntryStatus.PROVEN), merged)
    return all(entry.status is EntryStatus.PROVEN for entry in entries)
