"""The command line of review-fix-loop."""

import argparse

from mergewright.cli import App
from mergewright.review import request
from mergewright.steps import verbs
from mergewright.steps.workflow import Workflow
from mergewright_fix import scope, workflow

SECTIONS = {"fix": scope.SECTION}


def build(app: App) -> None:
    grants = ("run-code", "fast-forward", "push")
    verbs.add(app, Workflow("fix", grants, _add_arguments, workflow.prepare, workflow.body))


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    request.add_arguments(parser, uncommitted=False)
    parser.add_argument(
        "--budget", type=int, choices=range(1, 11), metavar="1-10", help="fix rounds (default: 3)"
    )
    parser.add_argument("--policy", choices=("local_commit", "update_pr"), default="local_commit")
    parser.add_argument(
        "--remote", metavar="NAME_OR_URL", help="for update_pr (default: where the branch pushes)"
    )
    parser.add_argument("--remote-branch", metavar="NAME", help="for update_pr")
