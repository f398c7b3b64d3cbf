"""The command line of review-code-change."""

import argparse

from mergewright.cli import App, Output
from mergewright.config import Config
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.grants import Grants
from mergewright.review import packet, request
from mergewright.review.change import Change
from mergewright.steps import verbs
from mergewright.steps.model import Outcome, Start
from mergewright.steps.run import Run
from mergewright.steps.workflow import Workflow
from mergewright.text import count

SECTIONS = {"review": packet.SECTION}


def build(app: App) -> None:
    verbs.add(app, Workflow("review", ("run-code", "post-review"), _add_arguments, _prepare, _body))
    _add_arguments(app.command("packet", "only build the packet that reviewers get", _packet))


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    request.add_arguments(parser)
    parser.add_argument("--pr", metavar="N", help="a pull request's number or URL")
    parser.add_argument("--repo", metavar="OWNER/NAME", help="the pull request's (default: this clone's)")


def _prepare(args: argparse.Namespace, repo: Repo) -> Start:
    if args.pr is None and args.repo is None:
        return request.prepare(args, repo)
    from mergewright_review import pull

    return pull.prepare(args, repo)


def _body(run: Run, data: Json) -> Outcome:
    from mergewright_review import workflow

    return workflow.body(run, data)


def _packet(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    asked, config = _prepare(args, repo), Config(repo)
    change = Change.load(asked.data["change"])
    repo = repo.scratch() if args.uncommitted else repo
    report = packet.run_checks(repo, Grants(frozenset(asked.grants), config), change)
    path = packet.build(repo, config, change, report, repo.state / "packets" / asked.subject)
    built = packet.load(path)
    pages = [part["page"] for part in built["parts"]]
    data = {key: built[key] for key in ("base", "head", "related", "checks")}
    data |= {"packet": str(path), "pages": pages, "files": [file["path"] for file in built["files"]]}
    facts = (
        f"{count(len(built['files']), 'file')}, {len(built['related'])} related, checks: {report['status']}"
    )
    return Output(f"{path}\n{facts}; to read: {pages[0]}" + f" (of {len(pages)})" * (len(pages) > 1), data)
