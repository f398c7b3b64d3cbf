"""The command line of implement-epic."""

import argparse
from dataclasses import asdict

from mergewright.cli import App, Output
from mergewright.config import Config
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.steps import machine, verbs, view
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright.steps.store import every, find
from mergewright.steps.workflow import Workflow
from mergewright_epic import children, drawing, plan, report
from mergewright_epic.graph import Graph, Status
from mergewright_ticket import order, trackers
from mergewright_ticket.proof import confirmations

SECTIONS = {"epic": plan.SECTION}


def build(app: App) -> None:
    verbs.add(app, WORKFLOW, with_status=False)
    plan.add_selection(app.command("ready", "list the children that can be begun now", _ready))
    status = app.command("status", "draw an epic's live graph", _status)
    status.add_argument("epic", nargs="?", help="an epic or a run (default: the current run)")
    status.add_argument("--mermaid", action="store_true", help="print a Mermaid flowchart")
    confirmations.add_command(app)


def _ready(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    tracker = trackers.tracker_for(repo, Config(repo), args.epic)
    graph = Graph(tracker.family(args.epic))
    chosen = plan.chosen(graph, plan.keys_of(tracker, graph, args.only))
    standings = {ticket.id: graph.standing(ticket) for ticket in chosen}
    ready = [name for name, standing in standings.items() if standing.status is Status.READY]
    held = {name: standing.reason for name, standing in standings.items() if standing.reason}
    data = {"epic": graph.epic.id, "ready": ready, "held": held, "cycles": sorted(set(graph.cycles.values()))}
    text = drawing.ready(graph, ready, standings) if graph.epic.is_epic else report.NO_CHILDREN
    return Output(text, data)


def _status(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    config = Config(repo)
    if args.epic is None or args.epic in (store.id for store in every(repo, WORKFLOW.name)):
        store = find(repo, WORKFLOW.name, args.epic)
        asked = plan.Plan.load(store.load().request)
        graph = Graph(trackers.connect(repo, config, asked.tracker).family(asked.epic))
    else:
        graph = Graph(trackers.tracker_for(repo, config, args.epic).family(args.epic))
        store = machine.store_for(repo, WORKFLOW, graph.epic.id)
    standings = {name: children.standing(repo, graph, ticket) for name, ticket in graph.tickets.items()}
    rows, mermaid = report.rows(repo, graph, standings), drawing.mermaid(graph, standings)
    data = report.facts(graph, rows) | {"mermaid": mermaid}
    lines = [drawing.outline(rows)]
    if store.exists():
        state = store.load()
        summary = view.summary(store, state)
        data |= asdict(summary)
        lines += [f"Run {store.id}: {summary.status}", state.result.get("reason", "")]
        if not state.finished:
            lines.append(f"Go on with: {summary.next}")
    return Output(mermaid if args.mermaid else "\n".join(filter(None, lines)), data)


def _body(run: Run, request: Json) -> Outcome:
    from mergewright_epic import walk

    return walk.body(run, request)


WORKFLOW = Workflow("epic", (*order.GRANTS, "close-epic"), plan.add_arguments, plan.prepare, _body)
