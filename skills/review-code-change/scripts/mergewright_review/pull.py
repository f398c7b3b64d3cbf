"""Reviewing a pull request by its number, and posting the review, once a head."""

import argparse
from dataclasses import asdict
from functools import partial

from mergewright import checks, diffs, redact
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.git import Repo
from mergewright.github import marks, pulls, reviews
from mergewright.github.project import Project
from mergewright.review import report
from mergewright.review.change import Change
from mergewright.review.finding import Finding, FindingStatus, Quote, Side
from mergewright.review.result import Review, Verdict
from mergewright.steps.model import Start
from mergewright.steps.run import Run
from mergewright.text import clip, markdown
from mergewright_review.request import PullAddress, Request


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
    return Request(change=change, pr=PullAddress(asdict(project), pull.number)).start()


def post(run: Run, address: PullAddress, review: Review) -> str:
    """What was done about the pull request, as a line of the outcome."""
    project, head = Project(**address.project), review.head
    pull = pulls.read(project, address.number)
    if pull.head != head:
        raise Blocked(f"{pull.url} moved to {pull.head[:8]} during the review of {head[:8]}. Start again.")
    if review.verdict is Verdict.BLOCKED:
        return "Nothing was posted."
    if not run.grants.has("post-review"):
        return f"Would post this on {pull.url}. That needs the user's `post-review` grant."
    return f"Posted: {reviews.post(project, run.grants, pull, partial(_review, run.repo, review))}"


def _review(repo: Repo, review: Review, inline: bool) -> reviews.Draft:
    """Findings that gate go on their lines; the rest, and those outside the diff, go in the body."""
    changed = diffs.between(repo, review.base, review.head) if inline else []
    threads, rest = [], []
    for finding in map(_redacted, review.findings):
        if finding.gates and (comment := _line_comment(changed, finding)):
            threads.append(comment)
        elif finding.gates or finding.status is FindingStatus.DEFERRED:
            rest.append(finding)
    headline = f"**Review of {review.head}: {review.verdict.replace('_', ' ')}.** {markdown(review.reason)}"
    body = _text("\n\n".join([headline, *map(report.in_markdown, rest)]))
    kind = marks.MarkKind.FINDINGS if any(finding.gates for finding in rest) else marks.MarkKind.REVIEW
    return reviews.Draft(marks.sign(body, kind, review.head), threads)


def _redacted(finding: Finding) -> Finding:
    """Before any escaping, which would hide a secret from the patterns."""
    return Finding.read(redact.redact_all(finding.json()))


def _line_comment(changed: list[diffs.FileDiff], finding: Finding) -> reviews.LineComment | None:
    """The finding, at its first quote that lies in the diff."""
    for quote in finding.evidence:
        for file in changed:
            if _shows(file, quote):
                text = _text(report.in_markdown(finding))
                return reviews.LineComment(file.path, quote.line, quote.side is Side.BASE, text)
    return None


def _shows(file: diffs.FileDiff, quote: Quote) -> bool:
    if quote.side is Side.BASE:
        path, spans = file.old_path, [(hunk.old_start, hunk.old_count) for hunk in file.hunks]
    else:
        path, spans = file.path, [(hunk.new_start, hunk.new_count) for hunk in file.hunks]
    return quote.path == path and any(start <= quote.line < start + size for start, size in spans)


def _text(text: str) -> str:
    """A quote or a reproducer's output may hold a secret."""
    return clip(redact.redact(text), pulls.MAX_BODY)
