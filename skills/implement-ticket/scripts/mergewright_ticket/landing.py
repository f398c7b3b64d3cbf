"""Where a candidate got to, and the gate that every way of merging shares."""

from dataclasses import asdict, dataclass, field, replace

from mergewright import merges
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.proof import comparison
from mergewright.review import standing
from mergewright.text import one_line
from mergewright_ticket import confirmations, proof
from mergewright_ticket.job import Job
from mergewright_ticket.ledger import Ledger
from mergewright_ticket.qualify import Candidate
from mergewright_ticket.terms import reopening


@dataclass(frozen=True)
class Landing:
    status: str  # ready_branch, ready_pr, ready_prs or merged
    candidate: Candidate
    merged: str | None = None  # the commit of the base that holds the change
    prs: list[int] = field(default_factory=list)
    urls: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def json(self) -> Json:
        return {**asdict(self), "candidate": self.candidate.json()}

    @classmethod
    def load(cls, data: Json) -> "Landing":
        return cls(**{**data, "candidate": Candidate.load(data["candidate"])})


def confirmed(job: Job, ledger: Ledger, kind: str, commit: str) -> Ledger:
    """The ledger with what a person has vouched for at `commit`."""
    entries = [
        replace(entry, status="confirmed", seen="by a person", commit=commit)
        if (entry.kind, entry.status) == (kind, "due")
        and confirmations.given(job.repo, job.ticket.id, entry.number, entry.criterion, commit)
        else entry
        for entry in ledger.entries
    ]
    return replace(ledger, entries=entries)


def current_ledger(job: Job, candidate: Candidate) -> Ledger:
    return confirmed(job, candidate.ledger, "person", candidate.anchor)


def for_a_person(job: Job, ledger: Ledger, kinds: tuple[str, ...]) -> list[str]:
    return [
        f"A person must check criterion {entry.number} ({one_line(entry.offered)}), and then run:\n"
        f"  {confirmations.command(job.run, job.ticket.id, entry.number)}"
        for entry in ledger.having("due")
        if entry.kind in kinds
    ]


def require_mergeable(job: Job, candidate: Candidate, action: str) -> None:
    reopening.require_unchanged(job)
    job.require_on_the_base(candidate.head)
    ledger = current_ledger(job, candidate)
    if asks := for_a_person(job, ledger, ("person",)):
        where = f"Not merged. The work is on {job.branch}, in {job.folder}."
        raise Blocked("\n".join([where, *asks]), branch=job.branch, ledger=ledger.json())
    standing.require_mergeable(job.run.grants, candidate.attested, action)


def passes_on_the_base(job: Job, head: str, ledger: Ledger | None) -> bool:
    """Do the checks, and any evidence, pass on `head` merged with the base as it is now?"""
    repo, tip = job.repo, job.order.base_tip(job.repo)
    if not repo.is_ancestor(tip, head):
        merged = merges.trial(repo, tip, head)
        if not merged:
            return False
        head = merged
    if comparison.judged(repo, job.order.checks, tip, head).failed:
        return False
    if not ledger or repo.tree(head) == repo.tree(ledger.commit):
        return True
    held = proof.hold(repo, job.order.checks, ledger.having("proven"), head)
    return all(entry.status == "proven" for entry in held)
