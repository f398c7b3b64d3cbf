"""Closing an epic: evidence for every child and for the epic itself, then a sweep for late feedback."""

from functools import partial

from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.steps.run import Run
from mergewright.text import count, digest, markdown, one_line
from mergewright_epic import children, sweep
from mergewright_epic.graph import Graph, Standing
from mergewright_ticket import confirmations, local
from mergewright_ticket.ledger import Ledger
from mergewright_ticket.order import Order
from mergewright_ticket.request import reading
from mergewright_ticket.terms import written
from mergewright_ticket.trackers import Ticket, Tracker
from mergewright_ticket.verification import still_hold, terms_of, verify


def close(run: Run, order: Order, tracker: Tracker, graph: Graph, epic: Ticket) -> Standing:
    """Every child is done by now, and each nested epic has passed a closeout of its own."""
    leaves = [child for child in graph.live_children(epic) if not graph.live_children(child)]
    drafts = run.scope("terms")
    run = run.scope(f"closeout-{epic.key}").scope(digest(_terms(graph, epic)))
    tip = run.once("tip", UNTYPED, lambda: order.base_tip(run.repo))
    ours = _still_ours(run.scope(tip), order, leaves, tip)

    def check(ticket: Ticket) -> Ledger | None:
        agreed = terms_of(drafts.scope(ticket.key), order, tracker, ticket)
        return verify(run.scope(tip).scope(ticket.key), agreed, order, tip) if agreed.terms.criteria else None

    others = [ticket for ticket in (*leaves, epic) if ticket.key not in ours]
    checked = run.together([partial(check, ticket) for ticket in others], jobs=2)
    found = {ticket.key: ledger for ticket, ledger in zip(others, checked, strict=True) if ledger}
    known = ours | found
    ledgers = [(ticket, known[ticket.key]) for ticket in (*leaves, epic) if ticket.key in known]
    # The next try looks at the base anew, unless that would overtake a person's check of this one.
    states = {entry.status for ledger in found.values() for entry in ledger.entries}
    look_again = "failed" in states or states <= {"proven"}
    try:
        if gaps := [_gap(run, ticket, ledger) for ticket, ledger in ledgers if not ledger.accepted]:
            raise Blocked("\n".join(gaps))
        swept = sweep.require_quiet(run, order, tracker, [epic, *leaves])
    except Blocked:
        if look_again:
            run.forget("tip")
        raise
    if _terms(Graph(tracker.family(epic.id)), epic) != _terms(graph, epic):
        raise Blocked(f"Epic {epic.id} or its children changed during the closeout.")
    if not run.grants.has("close-epic"):
        if epic.state == "done":
            return Standing("done", "closed by someone else; its closeout passes")
        if look_again:
            run.forget("tip")
        return Standing("verified", "its closeout passes; closing it needs the `close-epic` grant")
    tracker.comment_once(epic, f"closeout-{digest(_terms(graph, epic))}", _comment(tip, ledgers, swept))
    # A local ticket's status is part of the repository: it is committed, as its children's are.
    commits = epic.tracker == "local" and not order.remote and run.grants.has("merge")
    if not (commits and local.commit_done(run.repo, order, epic)):
        tracker.mark_done(epic)
    return Standing("done")


def _terms(graph: Graph, epic: Ticket) -> list[object]:
    """What a closeout answers: a new, reopened or reworded child calls for another."""
    below = [(child.key, child.state, reading.fingerprint(child)) for child in graph.children[epic.id]]
    return [reading.fingerprint(graph.tickets[epic.id]), below]


def _still_ours(run: Run, order: Order, tickets: list[Ticket], tip: str) -> dict[str, Ledger]:
    """Our own runs' ledgers, by key. A later child, or a revert, can undo what was proven at the merge."""
    ours = {ticket.key: ledger for ticket in tickets if (ledger := _delivered(run, ticket, tip))}
    holding = run.once(f"holding-{digest(list(ours))}", UNTYPED, lambda: still_hold(run, order, ours, tip))
    return {key: ours[key] for key in holding}


def _delivered(run: Run, ticket: Ticket, tip: str) -> Ledger | None:
    """The ledger of our own run, if it is for these criteria and its merge is on the base."""
    result = children.result_of(run.repo, ticket)
    if not (result.get("merged") and run.repo.is_ancestor(result["merged"], tip)):
        return None
    ledger = Ledger.load(result["ledger"])
    terms = written.read(reading.as_rendered(ticket))
    same_criteria = terms and set(terms.texts) == {entry.criterion for entry in ledger.entries}
    same = same_criteria or result.get("ticket_fingerprint") == reading.fingerprint(ticket)
    return ledger if same and ledger.accepted else None


def _gap(run: Run, ticket: Ticket, ledger: Ledger) -> str:
    lines = [f"{ticket.id} is not shown to be met at {ledger.commit[:10]}:"]
    for entry in (*ledger.having("failed"), *ledger.having("due")):
        lines.append(one_line(f"{entry.number}. {entry.criterion} ({entry.offered}): {entry.result}"))
        if entry.kind.startswith("person") and entry.status == "due":
            lines.append(
                f"  A person checks it, then runs: {confirmations.command(run, ticket.id, entry.number)}"
            )
    return "\n".join(lines)


def _comment(tip: str, ledgers: list[tuple[Ticket, Ledger]], swept: int) -> str:
    lines = [f"Closed out at {tip}. Feedback swept: {count(swept, 'item')}, none needing work.", ""]
    lines += ["| Ticket | Proven | Confirmed by a person | At |", "|---|---|---|---|"]
    for ticket, ledger in ledgers:
        proven, confirmed = len(ledger.having("proven")), len(ledger.having("confirmed"))
        name = markdown(f"{ticket.id}: {ticket.title}")
        lines.append(f"| {name} | {proven} | {confirmed} | {ledger.commit[:10]} |")
    return "\n".join(lines)
