"""A pull request's body: the author's words in the repository's template, then a section that is ours."""

import re

from mergewright.errors import Blocked
from mergewright.github.pulls import Pull
from mergewright.redact import redact
from mergewright.text import clip, fence, inert, plain
from mergewright_ticket import screen
from mergewright_ticket.author.work import Work
from mergewright_ticket.deliver import gate
from mergewright_ticket.job import Job
from mergewright_ticket.review.candidate import Candidate

_OPEN, _CLOSE = "<!-- mergewright:ledger -->", "<!-- /mergewright:ledger -->"
_TEMPLATES = tuple(
    f"{folder}pull_request_template{ending}"
    for ending in (".md", ".txt", "")
    for folder in (".github/", "", "docs/")
)
_MAX_WORDS, _MAX_LEDGER = 10_000, 45_000  # characters; GitHub takes 65,536 in all


def template(job: Job) -> str:
    entries = {path.lower(): entry for path, entry in job.repo.entries(job.order.trusted).items()}
    entry = next((entries[path] for path in _TEMPLATES if path in entries), None)
    return clip(job.repo.read(entry.oid).decode("utf-8-sig", "replace"), _MAX_WORDS) if entry else ""


def request_for(text: str) -> list[str]:
    return [f"In `description`, fill in the pull request template truthfully:\n{fence(text)}"] if text else []


def may_close(job: Job, candidate: Candidate) -> bool:
    accepted = gate.current_ledger(job, candidate).accepted
    return job.run.grants.has("move-ticket") and accepted and job.base_is_mainline


def require_no_early_close(job: Job, candidate: Candidate, pull: Pull, last: bool = True) -> None:
    """`last` says that merging this pull request lands the whole change."""
    messages = job.repo.text("log", "--format=%B", f"{job.fork(pull.head)}..{pull.head}", "--")
    closes = screen.closes_tickets("\n".join([pull.title, pull.body, messages]))
    if closes and not (last and may_close(job, candidate)):
        raise Blocked(
            f"{pull.url} or one of its commits has a closing keyword, so merging would close a ticket "
            "without the `move-ticket` grant, or with work or evidence still due. Remove the keyword."
        )


def section(job: Job, candidate: Candidate) -> str:
    table = clip(gate.current_ledger(job, candidate).markdown(), _MAX_LEDGER)
    reference = job.tracker.reference(job.ticket, may_close(job, candidate))
    return "\n\n".join(filter(None, [_OPEN, reference, "## Acceptance ledger", table, _CLOSE]))


def words(job: Job, work: Work) -> str:
    text = work.description or f"{work.summary}\n\n{template(job)}"
    # A comment could pose as our markers, and one left open would hide the ledger.
    text = re.sub(r"(?s)<!--.*?-->", "", clip(redact(plain(text)), _MAX_WORDS)).replace("<!--", "&lt;!--")
    return inert(text).strip()


def with_section(body: str, ours: str) -> str:
    """Whatever people wrote around our section stays."""
    before, _, rest = body.partition(_OPEN)
    after = rest.partition(_CLOSE)[2] if _CLOSE in rest else rest
    return f"{before.rstrip()}\n\n{ours}{after}".strip()
