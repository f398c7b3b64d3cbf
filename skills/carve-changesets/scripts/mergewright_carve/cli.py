"""The command line of carve-changesets. Each command imports only what it needs."""

import argparse
import importlib
from pathlib import Path

from mergewright import checks
from mergewright.cli import App, Handler
from mergewright.files import Json
from mergewright.steps import verbs
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright.steps.workflow import Workflow
from mergewright_carve import settings
from mergewright_carve.request import options, start

SECTIONS = {"carve": settings.SECTION}


def build(app: App) -> None:
    workflow = Workflow("carve", start.GRANTS, start.add_arguments, start.prepare, _body, _migrate)
    verbs.add(app, workflow, with_status=False)
    _add_plan_commands(app)
    _add_chain_commands(app)


def _add_plan_commands(app: App) -> None:
    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return app.command(name, summary, _handler("commands.on_plan", name))

    options.add_branch(command("inventory", "list every change with its hunk id"))

    plan = command("plan", "draft a plan")
    options.add_branch(plan)
    options.add_size(plan)
    plan.add_argument("--out", type=Path, metavar="FILE", help="default: under .mergewright/carve")

    repair = command("repair", "run the checks on each prefix of a plan, and offer one that passes")
    checks.add_arguments(repair)
    create = command("create", "build and verify a plan's branches; runs no checks and no review")
    create.add_argument("--discard-fixes", action="store_true", help="replace a chain that holds fixes")
    options.add_remote(create)
    for parser in (repair, create):
        parser.add_argument("--plan", type=Path, required=True, metavar="FILE")


def _add_chain_commands(app: App) -> None:
    def command(name: str, summary: str) -> argparse.ArgumentParser:
        parser = app.command(name, summary, _handler("commands.on_chain", name))
        options.add_source(parser)
        options.add_remote(parser)
        return parser

    command("verify", "is the chain still the source plus its fixes?")
    options.add_proof(command("check", "verify, and run the checks on every changeset"))
    command("undo", "restore the branches of the last local operation")

    status = command("status", "draw the chain, its pull requests and its run")
    status.add_argument("run", nargs="?")
    restack = command("restack", "rebuild the changesets above a fix or a merge, and prove the end")
    restack.add_argument("--onto-base", action="store_true", help="also move onto the base's tip")
    restack.add_argument("--pull", action="store_true", help="first take in what others pushed")
    restack.add_argument("--continue", dest="resume", action="store_true", help="the conflict is resolved")
    for parser in (status, restack):
        parser.add_argument("--local", action="store_true", help="do not ask GitHub")

    publish = command("publish", "push and open the stack, or move it on after a merge; no review")
    options.add_proof(publish)
    publish.add_argument("--grant", action="append", default=[], metavar="push,open-pr")


def _handler(module: str, name: str) -> Handler:
    return lambda args: getattr(importlib.import_module(f"mergewright_carve.{module}"), name)(args)


def _body(run: Run, request: Json) -> Outcome:
    from mergewright_carve import workflow

    return workflow.body(run, request)


def _migrate(run: Run, journal: Json) -> None:
    from mergewright_carve import workflow

    workflow.migrate(run, journal)
