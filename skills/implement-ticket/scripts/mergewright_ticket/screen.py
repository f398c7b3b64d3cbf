"""The screen: what a change may not touch, and what in it could make the checks easier to pass."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from mergewright import config, diffs
from mergewright.diffs import FileDiff
from mergewright.review.kinds import is_test
from mergewright.text import closing_nothing, count
from mergewright_ticket.job import Job

_HARNESS = re.compile(
    r"(^|/)(conftest\.py|sitecustomize\.py|pytest\.(ini|toml)|tox\.ini|noxfile\.py|setup\.cfg|pyproject\.toml"
    r"|\.?(mypy\.ini|ruff\.toml)|[Mm]akefile|[Jj]ustfile|package\.json|tsconfig\.json|\.pre-commit-config\.yaml"
    rf"|(jest|vitest|eslint)\.config\.\w+|{re.escape(config.NAME)})$|^\.(github/workflows|circleci|ci)/"
)
_SKIP = re.compile(
    rb"\b(mark\.(skip|xfail)|pytest\.(skip|xfail|importorskip)|unittest\.(skip|expectedFailure)|skipTest|t\.Skip"
    rb"|(it|test|describe)\.(skip|only|todo)|x(it|describe)\()|#\[ignore|@(Disabled|Ignore)\b"
)
_CONFLICT = re.compile(rb"^(<{7}|>{7}) ")


def refusals(job: Job, base: str, head: str) -> list[str]:
    """Reasons why this change cannot be delivered, whatever its evidence."""
    changed = diffs.between(job.repo, base, head, 0)
    if not changed:
        return [f"{job.branch} has no change from {job.order.base}. The work belongs in {job.folder}."]
    return [problem for file in changed for problem in _forbidden(job, file)]


def watched(job: Job, changed: list[FileDiff]) -> list[str]:
    """Edits that are often right, and are also how checks get weakened. The audit rules on them."""
    named = {word.removeprefix("./") for argv in job.order.checks.commands for word in argv}
    found = []
    for file in changed:
        if _HARNESS.search(file.path) or (file.old_path in named and not is_test(file.old_path)):
            found.append(f"{file.path} configures or runs the checks, and changed")
        elif is_test(file.old_path) and file.status in "DR":
            fate = "deleted" if file.status == "D" else f"moved to {file.path}"
            found.append(f"{file.old_path} was {fate}")
        elif is_test(file.path) and file.count(b"-"):
            found.append(f"{file.path} lost or changed {count(file.count(b'-'), 'line')}")
        if is_test(file.path) and any(_SKIP.search(line) for line in _added(file)):
            found.append(f"{file.path} gains a skip, an expected failure or a focus")
    return found


def closes_tickets(text: str) -> bool:
    return closing_nothing(text) != text


def _added(file: FileDiff) -> list[bytes]:
    return [line for hunk in file.hunks for line in hunk.lines(b"+")]


def _forbidden(job: Job, file: FileDiff) -> Iterator[str]:
    asked = "\n".join(job.request.binding_texts)
    if config.NAME in (file.path, file.old_path) and config.NAME not in asked:
        yield f"{config.NAME} is changed, and the ticket does not ask for that. Undo it."
    if job.ticket.tracker == "local" and _edits_a_ticket(file, PurePosixPath(job.ticket.url), asked):
        yield f"{file.old_path} is a ticket, and not yours to change. Undo it."
    markers = {line[:1] for line in _added(file) if _CONFLICT.match(line)}
    if markers == {b"<", b">"} and not is_test(file.path):
        yield f"{file.path} has conflict markers."


def _edits_a_ticket(file: FileDiff, own: PurePosixPath, asked: str) -> bool:
    """Its own ticket, or an existing one beside that which the request does not name."""
    path = PurePosixPath(file.old_path)
    if own in (path, PurePosixPath(file.path)):
        return True
    is_ticket = path.parent == own.parent and path.suffix == ".md" and file.status != "A"
    return is_ticket and path.name not in asked
