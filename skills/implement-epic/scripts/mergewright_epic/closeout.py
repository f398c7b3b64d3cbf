"""Closing an epic: evidence for every child and for the epic itself, then a sweep for late feedback."""

from dataclasses import dataclass
from functools import partial

from mergewright.errors import Blocked
from mergewright.steps.run import Run
from mergewright.text import count, digest, markdown, one_line
from mergewright_epic import children, sweep
from mergewright_epic.graph import Graph, Standing, Status
from mergewright_epic.pinned_tip import PinnedTip
from mergewright_ticket.deliver import local
from mergewright_ticket.finished_work import still_hold, terms_of, verify
from mergewright_ticket.order import Order
from mergewright_ticket.proof import confirmations
from mergewright_ticket.proof.ledger import EntryStatus, Ledger
from mergewright_ticket.request import reading
from mergewright_ticket.terms import written
from mergewright_ticket.trackers import Ticket, Tracker


@dataclass(frozen=True)
class _Checked:
    ticket: Ticket
    ledger: Ledger
    by_its_own_run: bool


def close(run: Run, order: Order, tracker: Tracker, graph: Graph, epic: Ticket) -> Standing:
    """Every child is done by now, and each nested epic has passed a closeout of its own."""
    leaves = [child for child in graph.live_children(epic) if not graph.live_children(child)]
    subject = _subject(graph, epic)
    run = run.scope(f"closeout-{epic.key}").scope(subject)
    pinned = PinnedTip(run, "tip", order)
    tip = pinned.commit()
    checked = _check_all(run.scope(tip), order, tracker, [*leaves, epic], tip)
    try:
        _require_accepted(run, checked)
        swept = sweep.require_quiet(run, order, tracker, [epic, *leaves])
    except Blocked:
        _look_anew_next_time(pinned, checked)
        raise
    if _subject(Graph(tracker.family(epic.id)), epic) != subject:
        raise Blocked(f"Epic {epic.id} or its children changed during the closeout.")
    if run.grants.has("close-epic"):
        tracker.comment_once(epic, f"closeout-{subject}", _comment(tip, checked, swept))
        _mark_done(run, order, tracker, epic)
        return Standing(Status.DONE)
    if epic.state == "done":
        return Standing(Status.DONE, "closed by someone else; its closeout passes")
    _look_anew_next_time(pinned, checked)
    return Standing(Status.VERIFIED, "its closeout passes; closing it needs the `close-epic` grant")


def _subject(graph: Graph, epic: Ticket) -> str:
    """What a closeout answers: a new, reopened or reworded child calls for another."""
    below = [(child.key, child.state, reading.fingerprint(child)) for child in graph.children[epic.id]]
    return digest([reading.fingerprint(graph.tickets[epic.id]), below])


def _look_anew_next_time(pinned: PinnedTip, checked: list[_Checked]) -> None:
    """Unless a person has checked this commit, or is to: their word would not count for another."""
    verdicts = {entry.status for one in checked if not one.by_its_own_run for entry in one.ledger.entries}
    if EntryStatus.FAILED in verdicts or verdicts <= {EntryStatus.PROVEN}:
        pinned.release()


def _check_all(run: Run, order: Order, tracker: Tracker, tickets: list[Ticket], tip: str) -> list[_Checked]:
    """A ledger for each ticket that has criteria."""
    ours = _still_ours(run, order, tickets, tip)

    def check(ticket: Ticket) -> _Checked | None:
        if ticket.key in ours:
            return _Checked(ticket, ours[ticket.key], by_its_own_run=True)
        # Outside the tip's scope, so that a new tip does not draft the terms again.
        agreed = terms_of(run.whole.scope("terms").scope(ticket.key), order, tracker, ticket)
        if not agreed.terms.criteria:
            return None
        return _Checked(ticket, verify(run.scope(ticket.key), agreed, order, tip), by_its_own_run=False)

    found = run.together([partial(check, ticket) for ticket in tickets], jobs=2)
    return [checked for checked in found if checked]


def _still_ours(run: Run, order: Order, tickets: list[Ticket], tip: str) -> dict[str, Ledger]:
    """Our own runs' ledgers, by key. A later child, or a revert, can undo what was proven at the merge."""
    ledgers = {ticket.key: _delivered(run, ticket, tip) for ticket in tickets}
    ours = {key: ledger for key, ledger in ledgers.items() if ledger}
    holding = run.once(f"holding-{digest(list(ours))}", list[str], lambda: still_hold(run, order, ours, tip))
    return {key: ours[key] for key in holding}


def _delivered(run: Run, ticket: Ticket, tip: str) -> Ledger | None:
    """The ledger of our own run, if it is for this text and its merge is on the base."""
    result = children.result_of(run.repo, ticket)
    ledger = result.ledger
    if not (result.merged and ledger and ledger.accepted and run.repo.is_ancestor(result.merged, tip)):
        return None
    if result.ticket_fingerprint == reading.fingerprint(ticket):
        return ledger
    terms = written.read(reading.as_rendered(ticket))
    same_criteria = terms and set(terms.texts) == {entry.criterion for entry in ledger.entries}
    return ledger if same_criteria else None


def _require_accepted(run: Run, checked: list[_Checked]) -> None:
    gaps = [_gap(run, one.ticket, one.ledger) for one in checked if not one.ledger.accepted]
    if gaps:
        raise Blocked("\n".join(gaps))


def _gap(run: Run, ticket: Ticket, ledger: Ledger) -> str:
    lines = [f"{ticket.id} is not shown to be met at {ledger.commit[:10]}:"]
    for entry in (*ledger.having(EntryStatus.FAILED), *ledger.having(EntryStatus.DUE)):
        lines.append(one_line(f"{entry.number}. {entry.criterion} ({entry.offered}): {entry.result}"))
        if entry.kind.by_person and entry.status is EntryStatus.DUE:
            confirm = confirmations.command(run, ticket.id, entry.number)
            lines.append(f"  A person checks it, then runs: {confirm}")
    return "\n".join(lines)


def _mark_done(run: Run, order: Order, tracker: Tracker, epic: Ticket) -> None:
    """A local ticket's status is part of the repository: it is committed, as its children's are."""
    may_commit = epic.tracker == "local" and not order.remote and run.grants.has("merge")
    if not (may_commit and local.commit_done(run.repo, order, epic)):
        tracker.mark_done(epic)


def _comment(tip: str, checked: list[_Checked], swept: int) -> str:
    lines = [f"Closed out at {tip}. Feedback swept: {count(swept, 'item')}, none needing work.", ""]
    lines += ["| Ticket | Proven | Confirmed by a person | At |", "|---|---|---|---|"]
    for one in checked:
        name = markdown(f"{one.ticket.id}: {one.ticket.title}")
        proven = len(one.ledger.having(EntryStatus.PROVEN))
        confirmed = len(one.ledger.having(EntryStatus.CONFIRMED))
        lines.append(f"| {name} | {proven} | {confirmed} | {one.ledger.commit[:10]} |")
    return "\n".join(lines)
