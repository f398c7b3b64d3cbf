"""The command line of implement-ticket."""

import argparse
from dataclasses import dataclass

from mergewright import codec
from mergewright.cli import App
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.steps import machine, verbs
from mergewright.steps.model import Outcome, Start
from mergewright.steps.run import Run
from mergewright.steps.workflow import Workflow
from mergewright_ticket import order, trackers
from mergewright_ticket.order import Order
from mergewright_ticket.proof import confirmations
from mergewright_ticket.request import begun
from mergewright_ticket.request.begun import Begun
from mergewright_ticket.terms import commands
from mergewright_ticket.trackers import Ticket, task

SECTIONS = {"tickets": trackers.SECTION}


@dataclass(frozen=True)
class _Asked:
    """The run's request."""

    ticket: Ticket
    order: Order
    trusted: str
    begun: Begun | None = None


def build(app: App) -> None:
    verbs.add(app, WORKFLOW)
    commands.add(app, WORKFLOW)
    confirmations.add_command(app)


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ticket", nargs="?", help="an id, a number, a path or a URL")
    parser.add_argument("--task", metavar="TEXT", help="what is to be done, where there is no ticket")
    begun.add_arguments(parser)
    order.add_arguments(parser)


def _prepare(args: argparse.Namespace, repo: Repo) -> Start:
    config = Config(repo)
    source = begun.from_arguments(args, repo)
    ticket = _ticket(args, repo, config, source)
    is_new = args.fresh or not machine.store_for(repo, WORKFLOW, ticket.id).exists()
    wanted, grants = order.prepare(args, repo, config, ticket.tracker, is_new, args.source)
    if source and is_new:
        begun.require_work(repo, source, wanted.base, wanted.trusted)
    if source and not begun.is_own(repo, source):
        grants = tuple(grant for grant in grants if grant != "run-code")
    return request(ticket, wanted, grants, source)


def _ticket(args: argparse.Namespace, repo: Repo, config: Config, source: Begun | None) -> Ticket:
    if args.ticket and args.task is not None:
        raise Usage("Give a ticket or --task, not both. To add to a ticket's run, use `revise RUN TEXT`.")
    if args.ticket:
        return trackers.tracker_for(repo, config, args.ticket).read(args.ticket)
    if args.task is not None:
        return task.from_text(args.task)
    if source:
        return task.from_text(source.task)
    raise Usage("Say what to work on: a ticket, --task TEXT, --from BRANCH or --from-uncommitted.")


def request(ticket: Ticket, wanted: Order, grants: tuple[str, ...], source: Begun | None = None) -> Start:
    """Starting again goes on from a ready branch or pull request, so a wider grant repeats no work."""
    data = codec.encode(_Asked(ticket, wanted, wanted.trusted, source))
    return Start(ticket.id, ticket.title, data, grants, reuse=True)


def _body(run: Run, data: Json) -> Outcome:
    from mergewright_ticket import workflow
    from mergewright_ticket.close import lessons

    asked = codec.decode(_Asked, data)
    outcome = workflow.run_ticket(run, asked.ticket, asked.order, asked.begun)
    return lessons.mention(run, outcome)


def _migrate(run: Run, journal: Json) -> None:
    from mergewright_carve import workflow as carving
    from mergewright_ticket import upgrade

    upgrade.from_format_1(run, journal)
    carving.migrate(run, journal)


WORKFLOW = Workflow("ticket", order.GRANTS, _add_arguments, _prepare, _body, _migrate)
