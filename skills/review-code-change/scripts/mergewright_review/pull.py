"""Reviewing a pull request by its number, and posting the review, once a head."""

import argparse
from dataclasses import asdict
from functools import partial

from mergewright import checks, diffs, redact
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.github import marks, pulls, reviews
from mergewright.github.project import Project
from mergewright.review import report, request
from mergewright.review.change import Change
from mergewright.review.findings import gates
from mergewright.steps.model import Start
from mergewright.steps.run import Run
from mergewright.text import clip, markdown


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    """Its code is not run without the user's `run-code` grant, and its own config is never read."""
    if args.base or args.head or args.uncommitted:
        raise Usage("--pr names the base and the head, so it cannot go with --base, --head or --uncommitted.")
    project, pull = pulls.named(repo, args.pr, args.repo)
    if not pull.is_open or not pull.base_tip:
        raise Usage(f"{pull.url} is {pull.state.lower()}. Review its commits with --base and --head.")
    pulls.fetch(repo, project, pull)
    configured = checks.configured(Config(repo), pull.base_tip, args)
    goal = args.goal or pulls.goal(pull)
    change = Change(pull.base_tip, pull.head, goal, args.criterion, args.non_goal, configured)
    return request.for_change(change, (), pr={"project": asdict(project), "number": pull.number})


def post(run: Run, data: Json, result: Json) -> str:
    """What was done about the pull request, as a line of the outcome."""
    project, head = Project(**data["pr"]["project"]), result["head"]
    pull = pulls.read(project, data["pr"]["number"])
    if pull.head != head:
        raise Blocked(f"{pull.url} moved to {pull.head[:8]} during the review of {head[:8]}. Start again.")
    if result["verdict"] == "blocked":
        return "Nothing was posted."
    if not run.grants.has("post-review"):
        return f"Would post this on {pull.url}. That needs the user's `post-review` grant."
    return f"Posted: {reviews.post(project, run.grants, pull, partial(_review, run.repo, result))}"


def _review(repo: Repo, result: Json, inline: bool) -> reviews.Draft:
    """Findings that gate go on their lines; the rest, and those outside the diff, go in the body."""
    changed = diffs.between(repo, result["base"], result["head"]) if inline else []
    threads, rest = [], []
    # Before any escaping, which would hide a secret from the patterns.
    for finding in redact.redact_all(result["findings"]):
        if gates(finding) and (place := _place(changed, finding)):
            threads.append(reviews.LineComment(*place, _text(report.in_markdown(finding))))
        elif gates(finding) or finding["status"] == "deferred":
            rest.append(finding)
    lines = [
        f"**Review of {result['head']}: {result['verdict'].replace('_', ' ')}.** {markdown(result['reason'])}"
    ]
    lines += map(report.in_markdown, rest)
    kind = marks.MarkKind.FINDINGS if any(map(gates, rest)) else marks.MarkKind.REVIEW
    return reviews.Draft(marks.sign(_text("\n\n".join(lines)), kind, result["head"]), threads)


def _place(changed: list[diffs.FileDiff], finding: Json) -> tuple[str, int, bool] | None:
    """A path and a line that the diff has, and whether the line is the base's."""
    for item in finding["evidence"]:
        old = item["side"] == "base"
        for file in (file for file in changed if item["path"] == (file.old_path if old else file.path)):
            for hunk in file.hunks:
                start, size = (hunk.old_start, hunk.old_count) if old else (hunk.new_start, hunk.new_count)
                if start <= item["line"] < start + size:
                    return file.path, item["line"], old
    return None


def _text(text: str) -> str:
    """A quote or a reproducer's output may hold a secret."""
    return clip(redact.redact(text), pulls.MAX_BODY)
