"""The command line of babysit-pr."""

import argparse

from mergewright import checks
from mergewright.cli import App, Output
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.steps import verbs
from mergewright.steps.model import Outcome, Start
from mergewright.steps.run import Run
from mergewright.steps.workflow import Workflow
from mergewright_pr import settings

SECTIONS = {"pr": settings.SECTION}


def build(app: App) -> None:
    verbs.add(app, WORKFLOW, with_status=False)
    status = app.command("status", "read a pull request once; without --pr, show a run", _status)
    status.add_argument("run", nargs="?")
    _add_pull(status)
    status.add_argument("--all", action="store_true", help="everything, not what changed since the last read")
    status.add_argument("--changes", action="store_true", help="with --json: only what changed")
    answer = app.command("answer", "give the user's decision on an item that needs it", _answer)
    _add_pull(answer)
    answer.add_argument("id")
    answer.add_argument("decision", help="the user's own words")


def _add_pull(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pr", metavar="N", help="a number or a URL (default: the current branch's)")
    parser.add_argument("--repo", metavar="OWNER/NAME", help="default: this clone's")


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_pull(parser)
    parser.add_argument("--policy", choices=settings.POLICIES, default=settings.Policy.READY_TO_MERGE)
    parser.add_argument("--method", choices=settings.METHODS, help="default: one that the repository allows")
    checks.add_arguments(parser)


def _prepare(args: argparse.Namespace, repo: Repo) -> Start:
    from mergewright_pr import workflow

    return workflow.prepare(args, repo)


def _body(run: Run, data: Json) -> Outcome:
    from mergewright_pr import workflow

    return workflow.body(run, data)


def _status(args: argparse.Namespace) -> Output:
    if args.pr is None and args.repo is None:
        return verbs.status(WORKFLOW, args)
    if args.pr is None:
        raise Usage("Name the pull request with --pr N.")
    from mergewright_pr.reporting import status

    return status.show(args)


def _answer(args: argparse.Namespace) -> Output:
    from mergewright_pr import answering

    return answering.answer(args)


WORKFLOW = Workflow("pr", settings.GRANTS, _add_arguments, _prepare, _body)
