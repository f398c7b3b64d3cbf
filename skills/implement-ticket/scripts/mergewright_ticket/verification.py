"""Checking a ticket's criteria at a commit of the base, when the work was not ours."""

from dataclasses import replace

from mergewright import shapes
from mergewright.codec import UNTYPED
from mergewright.files import Json
from mergewright.proof import trees
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import one_line
from mergewright_ticket import audit, closeout, evidence, landing, proof
from mergewright_ticket.briefs import BRIEFS
from mergewright_ticket.job import Job
from mergewright_ticket.ledger import Entry, Ledger
from mergewright_ticket.order import Order
from mergewright_ticket.request import reading, uploads
from mergewright_ticket.request.model import Request
from mergewright_ticket.state import Agreement, TicketState
from mergewright_ticket.terms import drafting, written
from mergewright_ticket.terms.model import Terms
from mergewright_ticket.trackers import Ticket, Tracker

_SCHEMA = shapes.obj({"evidence": evidence.SCHEMA})
_TRIES = 2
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
    request = run.once(
        f"request-{request.fingerprint}", Request, lambda: uploads.fetched(run, tracker, request)
    )
    notes = [_DONE, _OF_AN_EPIC] if ticket.is_epic else [_DONE]
    asking = drafting.Asking(request, order.trusted, notes, needs_criteria=not ticket.is_epic, may_stop=False)
    drafted = drafting.draft(run, asking)
    assert isinstance(drafted, Terms)
    return Agreement(request, drafted)


def verify(run: Run, agreed: Agreement, order: Order, commit: str) -> Ledger:
    """An agent offers evidence, we run it, and a reviewer audits it. Use a new scope for a new commit."""
    run.grants.require("run-code", f"run the evidence for ticket {agreed.request.ticket.id}")
    job = Job(run, order, TicketState("", agreed=agreed), order.base, run.folder / "tree")
    run.once("tree", UNTYPED, lambda: str(trees.export(run.repo, commit, job.folder)))
    ledger = _gather(job, commit)
    trees.remove(job.folder)
    ledger = closeout.at_deployment(job, ledger, commit)
    for kind in evidence.PERSONAL:
        ledger = landing.confirmed(job, ledger, kind, commit)
    return ledger


def still_hold(run: Run, order: Order, ledgers: dict[str, Ledger], commit: str) -> list[str]:
    """The keys of those ledgers whose proof from before their merge passes at `commit` too."""
    due = [
        (key, entry)
        for key, ledger in ledgers.items()
        for entry in ledger.entries
        if entry.kind in evidence.BEFORE and run.repo.tree(ledger.commit) != run.repo.tree(commit)
    ]
    if due:
        run.grants.require("run-code", "run the evidence of delivered tickets again")
    held = proof.hold(run.repo, order.checks, [entry for _, entry in due], commit) if due else []
    broken = {key for (key, _), entry in zip(due, held, strict=True) if entry.status != "proven"}
    return [key for key in ledgers if key not in broken]


def _gather(job: Job, commit: str) -> Ledger:
    items: list[Json] = []
    notes = ""
    for number in range(_TRIES):
        ledger = _try(job.run.scope(f"try-{number}"), job, commit, items, notes)
        if not ledger.having("failed"):
            break
        items, notes = [entry.evidence for entry in ledger.entries], proof.failures(ledger)
    return ledger


def _try(run: Run, job: Job, commit: str, earlier: list[Json], notes: str) -> Ledger:
    def accept(answer: Json) -> Json:
        return {"items": evidence.updated(earlier, answer["evidence"], len(job.terms.criteria))}

    title, fields = f"Find evidence for ticket {job.ticket.id}", {"ticket": job.quoted(), "notes": notes}
    step = Step(
        "evidence",
        title,
        BRIEFS / "verify.md",
        fields,
        _SCHEMA,
        job.folder,
        "reviewer",
        fresh=True,
        check=accept,
    )
    items = run.ask("evidence", Json, lambda: step).value["items"]
    ledger = Ledger.load(run.once("proof", UNTYPED, lambda: proof.prove(job, items, commit, commit).json()))
    if ledger.having("failed"):
        return ledger
    objections = audit.audit(job, ledger, commit).value["objections"]
    return replace(ledger, entries=[_after_audit(entry, objections) for entry in ledger.entries])


def _after_audit(entry: Entry, objections: list[Json]) -> Entry:
    against = [item["problem"] for item in objections if item.get("criterion", entry.number) == entry.number]
    return replace(entry, status="failed", seen=one_line(" ".join(against))) if against else entry
