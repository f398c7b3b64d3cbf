"""The command line of review-fix-loop."""

import argparse

from mergewright.cli import App
from mergewright.files import Json
from mergewright.review import request as review_request
from mergewright.steps import verbs
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright.steps.workflow import Workflow
from mergewright_fix import request, settings

SECTIONS = {"fix": settings.SECTION}


def build(app: App) -> None:
    grants = ("run-code", "fast-forward", "push")
    verbs.add(app, Workflow("fix", grants, _add_arguments, request.prepare, _body))


def _body(run: Run, data: Json) -> Outcome:
    from mergewright_fix import workflow

    return workflow.body(run, data)


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    review_request.add_arguments(parser, uncommitted=False)
    parser.add_argument(
        "--budget", type=int, choices=range(1, 11), metavar="1-10", help="fix rounds (default: 3)"
    )
    parser.add_argument("--policy", choices=("local_commit", "update_pr"), default="local_commit")
    parser.add_argument(
        "--remote", metavar="NAME_OR_URL", help="for update_pr (default: where the branch pushes)"
    )
    parser.add_argument("--remote-branch", metavar="NAME", help="for update_pr")
