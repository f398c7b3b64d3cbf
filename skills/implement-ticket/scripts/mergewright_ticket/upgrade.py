"""Runs of format 1, which kept everything in their journal. What must last is lifted out of it here."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mergewright import codec
from mergewright.files import Json
from mergewright.review.finding import Finding
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright_ticket.author.work import Work
from mergewright_ticket.deliver.landing import Landing, Reached
from mergewright_ticket.proof import confirmations
from mergewright_ticket.proof.ledger import Ledger
from mergewright_ticket.request import reading
from mergewright_ticket.request.model import Request
from mergewright_ticket.review.candidate import Candidate
from mergewright_ticket.state import Agreement, Closed, Delivery, TicketState
from mergewright_ticket.terms import written
from mergewright_ticket.terms.model import Criterion, Terms
from mergewright_ticket.trackers import Ticket


def from_format_1(run: Run, journal: Json) -> None:
    admitted = journal.get("ticket")
    if not admitted:
        return
    ticket = reading.as_rendered(codec.decode(Ticket, admitted["ticket"]))
    state = TicketState(admitted["route"])
    if "worktree" in journal:
        state.worktree = Path(journal["worktree"])
    if terms := _terms(ticket, journal):
        state.agreed = Agreement(Request(ticket), terms)
        state.work = _latest_work(journal)
        state.delivery = _delivery(journal, state.work)
    else:
        for step in run.state.steps:  # An answer that waits numbers its evidence by criteria that we lack.
            run.store.submitted(step.id).unlink(missing_ok=True)
    # The new review is of the head, which a person confirmed as it was before a rebase.
    if qualified := state.delivery.qualified:
        confirmations.extend(run.repo, ticket.id, qualified.anchor, qualified.head)
    state.save(run.store)


def _newest_first(journal: Json, *names: str) -> Iterator[Any]:
    """The values recorded under these names, in whatever scope."""
    for key, value in reversed(journal.items()):
        if key.rpartition("/")[2].replace("-again", "") in names:
            yield value


def _terms(ticket: Ticket, journal: Json) -> Terms | None:
    """That release read more forms than we do. What it found in the others is in its ledgers."""
    terms = written.read(ticket)
    if terms and terms.criteria:
        return terms
    proof = next(_newest_first(journal, "proof"), None)
    if not proof:
        return None
    texts = {entry.number: entry.criterion for entry in Ledger.read(proof).entries}
    return Terms(ticket.title, [Criterion(texts[number]) for number in sorted(texts)])


def _latest_work(journal: Json) -> Work | None:
    answers = (answer["value"] for answer in _newest_first(journal, "implement", "revise"))
    return next((codec.decode(Work, answer) for answer in answers if "head" in answer), None)


def _delivery(journal: Json, work: Work | None) -> Delivery:
    delivery = Delivery(pull_request=journal.get("pull-request"))
    if work:
        delivery.qualified = _latest_reviewed(journal, work)
    if merging := journal.get("merging"):
        delivery.merging_stack = _candidate(merging)
    if landed := journal.get("landed"):
        fields = {"status": Reached.MERGED, "candidate": _candidate(landed["candidate"])}
        delivery.landed = Landing(**landed | fields)
    if closed := journal.get("closed"):
        delivery.closed = Closed(Ledger.read(closed["ledger"]), closed["notes"])
    return delivery


def _latest_reviewed(journal: Json, work: Work) -> Candidate | None:
    for key, found in reversed(journal.items()):
        turn, _, name = key.rpartition("/")
        if name == "review" and isinstance(found, dict) and "anchor" in found:
            ledger = journal[f"{turn}/proof"]
            parts = {"base": journal[f"{turn}/base"], "ledger": ledger, "review": found["result"]}
            return _candidate(found | parts | {"work": codec.encode(replace(work, head=found["head"]))})
    return None


def _candidate(stored: Json) -> Candidate:
    return Candidate(
        codec.decode(Work, stored["work"]),
        stored["base"],
        Ledger.read(stored["ledger"]),
        Review.read(stored["review"]),
        [Finding.read(finding) for finding in stored["deferred"]],
        stored["attested"],
        stored["anchor"],
    )
