"""The graph for people: an outline, and Mermaid."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from mergewright.files import Json
from mergewright.text import clip, one_line
from mergewright_epic.graph import Graph, Standing, Status

_COLOURS = {"done": "#2da44e", "ready": "#0969da", "stuck": "#cf222e", "blocked": "#cf222e"}
REASON = 300  # characters
_DEEPEST = 10
_HELD = 20


@dataclass
class Row:
    """One ticket of the outline."""

    id: str
    title: str
    parent: str | None
    status: Status
    reason: str
    run: str | None = None  # in this clone
    prs: list[int] = field(default_factory=list)
    merged: str | None = None

    def json(self) -> Json:
        of_the_run = () if self.run else ("run", "prs", "merged")
        return {key: value for key, value in vars(self).items() if key not in of_the_run}


def tally(statuses: Iterable[str]) -> str:
    return ", ".join(f"{number} {status}" for status, number in Counter(statuses).items())


def ready(graph: Graph, names: list[str], standings: Mapping[str, Standing]) -> str:
    """The ready set, then what holds the others back: first what no waiting will cure."""
    lines = [f"Ready: {', '.join(names)}" if names else f"Ready: none. {_why_none(graph, standings)}."]
    held = [name for name, standing in standings.items() if standing.reason]
    held.sort(key=lambda name: standings[name].status is Status.WAITING)
    for name in held[:_HELD]:
        status, reason = standings[name]
        lines.append(one_line(f"[{status}] {name}: {reason}"))
    if len(held) > _HELD:
        lines.append(f"and {len(held) - _HELD} more; --json has all")
    return "\n".join(lines)


def _why_none(graph: Graph, standings: Mapping[str, Standing]) -> str:
    leaves = [standing.status for name, standing in standings.items() if not graph.tickets[name].is_epic]
    return "Every chosen child is done" if set(leaves) == {Status.DONE} else f"Children: {tally(leaves)}"


def outline(rows: list[Row]) -> str:
    depth: dict[str | None, int] = {}
    lines = []
    for row in rows:
        depth[row.id] = depth.get(row.parent, -1) + 1
        line = f"[{row.status}] {row.id}"
        if row.title != clip(row.id, 100):
            line += f" {clip(row.title, 70)}"
        if notes := "; ".join(filter(None, [_delivery(row), row.reason])):
            line += f": {notes}"
        lines.append("  " * min(depth[row.id], _DEEPEST) + one_line(line))
    return "\n".join(lines)


def _delivery(row: Row) -> str:
    if row.status in (Status.READY, Status.WAITING, Status.STUCK):
        return ""  # If it was reopened, its run speaks of an earlier delivery.
    parts = [f"PR #{number}" for number in row.prs]
    if row.merged:
        parts.append(f"merged as {row.merged[:10]}")
    return ", ".join(parts)


def mermaid(graph: Graph, standings: Mapping[str, Standing]) -> str:
    """An arrow runs from a blocker to what it blocks, and a dotted line from a child to its epic."""
    nodes = {name: f"t{number}" for number, name in enumerate(graph.tickets)}
    lines = []
    for ticket in graph.tickets.values():
        node, status = nodes[ticket.id], standings[ticket.id].status
        lines.append(_node(node, f"{ticket.id} - {clip(ticket.title, 50)}", status))
        if ticket is not graph.epic:
            lines.append(f"{node} -.- {nodes[str(ticket.parent)]}")
        for blocker in ticket.blockers:
            if blocker.id not in nodes:
                nodes[blocker.id] = f"t{len(nodes)}"
                lines.append(_node(nodes[blocker.id], f"{blocker.id}, outside", blocker.state))
            lines.append(f"{nodes[blocker.id]} --> {node}")
    lines += [f"classDef {status} stroke:{colour},stroke-width:3px" for status, colour in _COLOURS.items()]
    return "\n  ".join(["flowchart LR", *lines])


def _node(node: str, label: str, status: str) -> str:
    # Entity codes keep a title from closing its label or becoming markup.
    text = re.sub(r"[^\w ,.-]", lambda found: f"#{ord(found[0])};", one_line(label))
    return f'{node}["{text} ({status})"]' + (f":::{status}" if status in _COLOURS else "")
