"""Checking a ticket's criteria at a commit of the base, when the work was not ours. For implement-epic."""

from dataclasses import replace
from functools import partial

from mergewright import shapes
from mergewright.files import Json
from mergewright.proof import trees
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import one_line
from mergewright_ticket.briefs import BRIEFS
from mergewright_ticket.close import closeout
from mergewright_ticket.job import Job
from mergewright_ticket.order import Order
from mergewright_ticket.proof import by_people, kinds, offers, proving
from mergewright_ticket.proof.evidence import Evidence
from mergewright_ticket.proof.kinds import Moment
from mergewright_ticket.proof.ledger import Entry, EntryStatus, Ledger
from mergewright_ticket.request import reading, uploads
from mergewright_ticket.request.model import Request
from mergewright_ticket.review import audit
from mergewright_ticket.review.audit import Objection
from mergewright_ticket.state import Agreement, TicketState
from mergewright_ticket.terms import drafting, written
from mergewright_ticket.terms.model import Terms
from mergewright_ticket.trackers import Ticket, Tracker

_SCHEMA = shapes.obj({"evidence": offers.SCHEMA})
_OF_AN_EPIC = (
    "This is an epic whose children are done, and checked by their own criteria. "
    "Give only what it asks of the whole beyond them, which may be no criteria at all."
)
_DONE = "The work is said to be done, and is to be checked, so do not stop it."


def terms_of(run: Run, order: Order, tracker: Tracker, ticket: Ticket) -> Agreement:
    """What a finished ticket asked for. Comments are left to the sweep, which reads each of them."""
    request = Request(reading.as_rendered(ticket))
    terms = written.read(request.ticket)
    if terms and (terms.criteria or ticket.is_epic):
        return Agreement(request, terms)
    fetch = partial(uploads.fetched, run, tracker, request)
    request = run.once(f"request-{request.fingerprint}", Request, fetch)
    notes = [_DONE, _OF_AN_EPIC] if ticket.is_epic else [_DONE]
    asking = drafting.Asking(request, order.trusted, notes, needs_criteria=not ticket.is_epic, may_stop=False)
    drafted = drafting.draft(run, asking)
    assert isinstance(drafted, Terms)
    return Agreement(request, drafted)


def verify(run: Run, agreed: Agreement, order: Order, commit: str) -> Ledger:
    """An agent offers evidence, we run it, and a reviewer audits it. Use a new scope for a new commit."""
    run.grants.require("run-code", f"run the evidence for ticket {agreed.request.ticket.id}")
    job = Job(run, order, TicketState(agreed=agreed), order.base, run.folder / "tree")
    run.do("tree", lambda: trees.export(run.repo, commit, job.folder))
    ledger = _gather(run.scope("try-1"), job, commit)
    if ledger.having(EntryStatus.FAILED):
        ledger = _gather(run.scope("try-2"), job, commit, failed=ledger)
    trees.remove(job.folder)
    ledger = closeout.at_deployment(job, ledger, commit)
    for moment in Moment:
        ledger = by_people.confirmed(job, ledger, moment, commit)
    return ledger


def still_hold(run: Run, order: Order, ledgers: dict[str, Ledger], commit: str) -> list[str]:
    """The keys of those ledgers whose proof from before their merge passes at `commit` too."""
    due = [
        (key, entry)
        for key, ledger in ledgers.items()
        if run.repo.tree(ledger.commit) != run.repo.tree(commit)
        for entry in ledger.to_run(Moment.BEFORE_MERGE)
    ]
    if not due:
        return list(ledgers)
    run.grants.require("run-code", "run the evidence of delivered tickets again")
    again = proving.run_again(run.repo, order.checks, [entry for _, entry in due], commit)
    broken = {
        key for (key, _), entry in zip(due, again, strict=True) if entry.status is not EntryStatus.PROVEN
    }
    return [key for key in ledgers if key not in broken]


def _gather(run: Run, job: Job, commit: str, failed: Ledger | None = None) -> Ledger:
    evidence = run.ask("evidence", list[Evidence], partial(_step, job, failed)).value
    ledger = run.once("proof", Ledger, lambda: proving.prove(job, evidence, commit, commit))
    if ledger.having(EntryStatus.FAILED):
        return ledger
    objections = audit.audit(job, ledger, commit).objections
    return replace(ledger, entries=[_after_audit(entry, objections) for entry in ledger.entries])


def _step(job: Job, failed: Ledger | None) -> Step[list[Evidence]]:
    def check(answer: Json) -> list[Evidence]:
        earlier = [entry.evidence for entry in failed.entries] if failed else []
        return offers.taken(earlier, answer["evidence"], len(job.terms.criteria))

    fields = {
        "ticket": job.quoted(),
        "kinds": kinds.guide(work_is_done=True),
        "notes": failed.failures() if failed else "",
    }
    title, brief = f"Find evidence for ticket {job.ticket.id}", BRIEFS / "find-evidence.md"
    return Step("evidence", title, brief, fields, _SCHEMA, job.folder, "reviewer", fresh=True, check=check)


def _after_audit(entry: Entry, objections: list[Objection]) -> Entry:
    against = [one.problem for one in objections if one.criterion in (None, entry.number)]
    return replace(entry, status=EntryStatus.FAILED, seen=one_line(" ".join(against))) if against else entry
