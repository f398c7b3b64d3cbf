"""How a walk ended, and the graph as JSON."""

from collections.abc import Mapping

from mergewright.files import Json
from mergewright.git import Repo
from mergewright.steps.model import Outcome
from mergewright.text import clip
from mergewright_epic import children, drawing
from mergewright_epic.drawing import Row
from mergewright_epic.graph import Graph, Standing, Status
from mergewright_epic.plan import Plan
from mergewright_ticket.trackers import Ticket

COMPLETE = (Status.DONE, Status.VERIFIED)
_PROGRESS = (Status.DONE, Status.MERGED, Status.READY_PR, Status.READY_PRS, Status.READY_BRANCH)
_EXIT_STATUS = {"completed": 0, "mixed_ticket_results": 1, "blocked": 2}
_EPIC_IS = {"done": "closed", "open": "still open"}
NO_CHILDREN = "It has no children, which does not make it complete. Add some, or give it to implement-ticket."


def outcome(repo: Repo, graph: Graph, plan: Plan, standings: Mapping[str, Standing]) -> Outcome:
    chosen = [ticket for ticket in plan.chosen(graph) if ticket.id not in graph.cancelled]
    leaves = [standings[one.id].status for one in chosen if not one.is_epic and one is not graph.epic]
    refusals = [
        f"Closeout of {ticket.id}: {clip(standings[ticket.id].reason, 4000)}"
        for ticket in chosen
        if ticket.is_epic and standings[ticket.id].status is Status.BLOCKED
    ]
    only_closeout_refused = refusals and set(leaves) == {Status.DONE}
    if leaves and all(standings[ticket.id].status in COMPLETE for ticket in chosen):
        status = "completed"
    elif any(one in _PROGRESS for one in leaves) and not only_closeout_refused:
        status = "mixed_ticket_results"
    else:
        status = "blocked"
    reason = "\n".join([_headline(graph, leaves), *_where_cut_short(repo, chosen, standings), *refusals])
    listed = rows(repo, graph, standings)
    state = _EPIC_IS.get(graph.epic.state, graph.epic.state)
    text = f"{drawing.outline(listed)}\n{reason}\nThe epic is {state}."
    return Outcome(status, text, facts(graph, listed) | {"reason": reason}, _EXIT_STATUS[status])


def _headline(graph: Graph, leaves: list[Status]) -> str:
    if leaves:
        return f"Children: {drawing.tally(leaves)}."
    return "Every chosen ticket is cancelled." if graph.epic.is_epic else NO_CHILDREN


def _where_cut_short(repo: Repo, chosen: list[Ticket], standings: Mapping[str, Standing]) -> list[str]:
    """For each reason that the outline cuts short, the command that shows all of it."""
    cut = [ticket for ticket in chosen if len(standings[ticket.id].reason) > drawing.REASON]
    commands = [children.status_command(repo, ticket) for ticket in cut]
    return [f"In full: {command}" for command in commands if command]


def rows(repo: Repo, graph: Graph, standings: Mapping[str, Standing]) -> list[Row]:
    found = []
    for ticket in graph.under(graph.epic):
        status, reason = standings[ticket.id]
        row = Row(ticket.id, clip(ticket.title, 100), ticket.parent, status, clip(reason, drawing.REASON))
        store = children.store_of(repo, ticket)
        if store.exists():
            result = children.result_of(repo, ticket)
            row.run, row.prs, row.merged = store.id, result.prs, result.merged
        found.append(row)
    return found


def facts(graph: Graph, listed: list[Row]) -> Json:
    return {
        "epic": graph.epic.id,
        "epic_state": graph.epic.state,
        "tickets": [row.json() for row in listed],
        "flagged": [row.id for row in listed if row.reason == children.OUTSIDE],
        "cycles": sorted(set(graph.cycles.values())),
    }
