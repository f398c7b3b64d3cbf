"""The command line. The modules that do the work are loaded only when a command needs them."""

import argparse
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mergewright.cli import App
from mergewright.steps import verbs
from mergewright.steps.workflow import Workflow
from mergewright_learn import settings
from mergewright_learn.places import SCOPES

SECTIONS = {"learn": settings.SCHEMA}


def build(app: App) -> None:
    def command(name: str, summary: str, handler: str = "") -> argparse.ArgumentParser:
        return app.command(name, summary, _lazy("commands", handler or name))

    mine = command("mine", "gather evidence from runs and transcripts, and apply the gates")
    _add_transcripts(mine)
    mine.add_argument(
        "--run", dest="runs", action="append", default=[], metavar="ID", help="read only this run"
    )

    save = command("save", "store a lesson as a draft")
    save.add_argument("lesson", help="a SKILL.md, - for stdin, or a candidate's id")
    save.add_argument("--scope", required=True, choices=SCOPES)
    save.add_argument("--name", help="name it this; an existing name updates that skill")
    save.add_argument(
        "--from", dest="evidence", action="append", default=[], metavar="ID", help="its candidate"
    )
    save.add_argument(
        "--source", action="append", default=[], choices=("web", "outsider"), help="of its text"
    )

    listing = command("list", "list learned skills, drafts and candidates", "listing")
    listing.add_argument("--all", action="store_true", help="every candidate, not only the top few")
    command("show", "print a candidate, a draft or a learned skill").add_argument("name")

    promote = command("promote", "install a draft in the hosts' skill folders")
    promote.add_argument("name")
    promote.add_argument("--approve", metavar="HASH", help="a person has read the text with this hash")
    promote.add_argument(
        "--evaluate", action="store_true", help="only if evaluate-skills finds that it helps"
    )
    promote.add_argument("--bind", metavar="ROLE", help="then bind it to this role or agent")

    command("delete", "remove a draft or learned skill, or skip a candidate for good").add_argument("name")
    curate = command("curate", "merge overlapping learned global skills, and flag stale ones")
    curate.add_argument("--dry-run", action="store_true", help="change nothing")
    curate.set_defaults(parser=app.parser)
    command("undo", "reverse the latest merge, promotion or deletion").add_argument("name", nargs="?")
    workflow = Workflow(
        name="learn",
        grants=(),
        add_arguments=_add_start,
        prepare=_lazy("workflow", "prepare"),
        body=_lazy("workflow", "body"),
        migrate=_lazy("workflow", "migrate"),
    )
    verbs.add(app, workflow)


def _add_start(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidates", nargs="*", metavar="ID", help="write these up (default: the eligible)")
    parser.add_argument("--curate", action="store_true", help="curate, with an agent writing each merge")
    _add_transcripts(parser)


def _add_transcripts(parser: argparse.ArgumentParser) -> None:
    where = "read every transcript here, in place of this project's"
    parser.add_argument("--transcripts", type=Path, action="append", default=[], metavar="DIR", help=where)


def _lazy(module: str, name: str) -> Callable[..., Any]:
    return lambda *args: getattr(importlib.import_module(f"mergewright_learn.{module}"), name)(*args)
