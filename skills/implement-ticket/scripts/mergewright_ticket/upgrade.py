"""Runs that 0.1.0 began. They keep their ticket and their author's work, and are judged again."""

from mergewright.files import Json
from mergewright.steps.run import Run
from mergewright_ticket.request import reading
from mergewright_ticket.request.model import Request
from mergewright_ticket.state import Agreement, Reopened, TicketState
from mergewright_ticket.terms import written
from mergewright_ticket.terms.model import Criterion, Terms
from mergewright_ticket.trackers import Ticket
from mergewright_ticket.work import Work


def from_first_release(run: Run, journal: Json) -> None:
    admitted = journal.get("ticket")
    if not admitted:
        return
    request = Request(reading.as_rendered(Ticket.load(admitted["ticket"])))
    state = TicketState(admitted["route"])
    if terms := _terms(request.ticket, journal):
        state.work = _latest_work(journal)
        state.agreed = Agreement(request, terms, carried=state.work)
    else:
        state.reopened = Reopened(request, by_user=True)
        for step in run.state.steps:  # An answer that waits numbers its evidence by criteria that we lack.
            run.store.submitted(step.id).unlink(missing_ok=True)
    state.save(run.store)


def _terms(ticket: Ticket, journal: Json) -> Terms | None:
    """That release read more forms than we do. What it found in the others is in its ledgers."""
    terms = written.read(ticket)
    if terms and terms.criteria:
        return terms
    if "turn-1/proof" not in journal:
        return None
    by_number = {row["evidence"]["criterion"]: row["criterion"] for row in journal["turn-1/proof"]["entries"]}
    return Terms(ticket.title, [Criterion(by_number[number]) for number in sorted(by_number)])


def _latest_work(journal: Json) -> Work | None:
    """The journal is in the order of writing."""
    for key, answer in reversed(journal.items()):
        by_author = key.rpartition("/")[2].startswith(("implement", "revise")) and isinstance(answer, dict)
        if by_author and "head" in answer["value"]:
            return Work(**answer["value"])
    return None
