"""Running the evidence ourselves, and writing down what we saw."""

from dataclasses import replace

from mergewright.checks import Checks
from mergewright.git import Repo
from mergewright.proof.reused_trees import ReusedTrees
from mergewright_ticket import screen
from mergewright_ticket.job import Job
from mergewright_ticket.proof.evidence import Evidence
from mergewright_ticket.proof.kinds import Moment
from mergewright_ticket.proof.ledger import Entry, EntryStatus, Ledger
from mergewright_ticket.proof.sides import Sides, Unproven


def prove(job: Job, evidence: list[Evidence], base: str, head: str) -> Ledger:
    """All that can be shown at `head`. With `base == head` the work is merged already."""
    moments = [Moment.BEFORE_MERGE, Moment.AFTER_MERGE] if base == head else [Moment.BEFORE_MERGE]
    ledger = Ledger(head, [Entry.due(job.terms.criteria[item.criterion - 1], item) for item in evidence])
    now = ledger.to_run(*moments)
    with ReusedTrees(job.repo, job.order.checks, "Evidence") as trees:
        sides = Sides(trees, base, head, "\n".join(job.request.binding_texts))
        ledger = ledger.replacing(now, _judged(sides, now))
    return replace(ledger, watched=screen.watched(job, list(sides.changed.values())))


def run_again(repo: Repo, checks: Checks, entries: list[Entry], commit: str) -> list[Entry]:
    """Does this evidence pass at a commit that has the change, such as the mainline's tip?"""
    with ReusedTrees(repo, checks, "Evidence") as trees:
        return _judged(Sides(trees, commit, commit, rechecking=True), entries)


def _judged(sides: Sides, entries: list[Entry]) -> list[Entry]:
    """Criteria that share their evidence share its runs."""
    known: dict[str, Entry] = {}
    judged = []
    for entry in entries:
        key = repr(replace(entry.evidence, criterion=0, note=""))
        if key not in known:
            known[key] = _judge(sides, entry)
        same = known[key]
        judged.append(
            replace(entry, status=same.status, seen=same.seen, output=same.output, commit=sides.head)
        )
    return judged


def _judge(sides: Sides, entry: Entry) -> Entry:
    assert entry.kind.prove, "only a person can judge this"
    try:
        return replace(
            entry, status=EntryStatus.PROVEN, seen=entry.kind.prove(sides, entry.evidence), output=""
        )
    except Unproven as error:
        return replace(entry, status=EntryStatus.FAILED, seen=str(error), output=error.output)
