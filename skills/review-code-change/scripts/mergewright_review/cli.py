"""The command line of review-code-change."""

import argparse

from mergewright import codec
from mergewright.cli import App, Output
from mergewright.config import Config
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.grants import Grants
from mergewright.review import request, settings
from mergewright.steps import verbs
from mergewright.steps.model import Outcome, Start
from mergewright.steps.run import Run
from mergewright.steps.workflow import Workflow
from mergewright.text import count

SECTIONS = {"review": settings.SECTION}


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
    from mergewright.review import packing
    from mergewright.review.packet import Packet

    repo = Repo.find()
    config = Config(repo)
    start = _prepare(args, repo)
    change = codec.decode(request.ReviewRequest, start.data).change
    if args.uncommitted:
        repo = repo.scratch()
    report = packing.run_checks(repo, Grants(frozenset(start.grants), config), change)
    path = packing.build(repo, config, change, report, repo.state / "packets" / start.subject)
    packet = Packet.load(path)

    pages = [part.page for part in packet.parts]
    facts = f"{count(len(packet.files), 'file')}, {len(packet.related)} related, checks: {report.status}"
    text = f"{path}\n{facts}; to read: {pages[0]}"
    if len(pages) > 1:
        text += f" (of {len(pages)})"
    data = {
        "base": packet.base,
        "head": packet.head,
        "related": codec.encode(packet.related),
        "checks": report.json(),
        "packet": str(path),
        "pages": pages,
        "files": [file.path for file in packet.files],
    }
    return Output(text, data)
