"""What the user asked of an epic: which of its tickets, how many at once, and delivered how."""

import argparse
from dataclasses import dataclass

from mergewright import codec, shapes
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.steps.model import Start
from mergewright.steps.store import Store
from mergewright.text import digest, slug
from mergewright_epic.graph import Graph
from mergewright_ticket import order, trackers
from mergewright_ticket.order import Order
from mergewright_ticket.trackers import Ticket, Tracker

MAX_JOBS = 16
SECTION = shapes.obj(
    jobs={"type": "integer", "minimum": 1, "maximum": MAX_JOBS},
    claim_minutes={"type": "integer", "minimum": 1, "maximum": 10_080},
)


@dataclass(frozen=True)
class Plan:
    tracker: str
    epic: str
    only: list[str]  # keys; none stands for the whole epic
    take_over: list[str]
    jobs: int
    claim_minutes: int
    order: Order

    def json(self) -> Json:
        return {**codec.encode(self), "trusted": self.order.trusted}

    @classmethod
    def load(cls, data: Json) -> "Plan":
        return codec.decode(cls, data)

    def chosen(self, graph: Graph) -> list[Ticket]:
        return chosen(graph, self.only)


def chosen(graph: Graph, only: list[str]) -> list[Ticket]:
    tops = [ticket for ticket in graph.tickets.values() if ticket.key in only] if only else [graph.epic]
    return list({ticket.key: ticket for top in tops for ticket in graph.under(top)}.values())


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("epic", help="an id, a number, a path or a URL")
    parser.add_argument(
        "--only", action="append", default=[], metavar="ID[,ID]", help="just these children or nested epics"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--jobs", type=int, metavar="N", help="children to work on at once (default: 1)")
    parser.add_argument(
        "--take-over", action="append", default=[], metavar="ID[,ID]", help="break a dead run's claim"
    )
    order.add_arguments(parser)


def keys_of(tracker: Tracker, graph: Graph, given: list[str]) -> list[str]:
    keys = set()
    for name in filter(None, (name.strip() for item in given for name in item.split(","))):
        ticket = graph.tickets.get(name) or tracker.read(name)
        if ticket.id not in graph.tickets:
            raise Usage(f"Ticket {ticket.id} is not in epic {graph.epic.id}.")
        keys.add(ticket.key)
    if given and not keys:
        raise Usage("An option that takes tickets names none.")
    return sorted(keys)


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    config = Config(repo)
    settings = config.section("epic", SECTION)
    jobs = settings.get("jobs", 1) if args.jobs is None else args.jobs
    if not 1 <= jobs <= MAX_JOBS:
        raise Usage(f"--jobs must be from 1 to {MAX_JOBS}.")
    tracker = trackers.tracker_for(repo, config, args.epic)
    graph = Graph(tracker.family(args.epic))
    epic = graph.epic
    only, take_over = (keys_of(tracker, graph, given) for given in (args.only, args.take_over))
    subject = f"{epic.id}-only-{digest(only, 6)}" if only else epic.id
    is_new = args.fresh or not Store(repo, f"epic-{slug(subject)}").exists()
    wanted, grants = order.prepare(args, repo, config, tracker.name, is_new)
    plan = Plan(tracker.name, epic.id, only, take_over, jobs, settings.get("claim_minutes", 240), wanted)
    return Start(subject, epic.title, plan.json(), grants)
