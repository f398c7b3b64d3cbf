"""Why a check failed: its failing step's log, and how the same check fares on the base."""

import re

from mergewright import redact
from mergewright.errors import Blocked
from mergewright.github.errors import GitHubError
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright.text import plain
from mergewright_pr.github import actions, checks
from mergewright_pr.github.model import Check, CheckState

_WINDOW = 200_000  # characters of a step that are kept, and redacted
_LONGEST_HEADING = 500
_STAMP = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
_ERROR = re.compile(r"(?m)^(\S{19})\S* ##\[error\]")  # its time, to the second
_NEXT_STEP = re.compile(r"(?m)^\S+ (##\[group\]Run |Post job cleanup)")


def log(project: Project, check: Check) -> str:
    """Redacted."""
    return redact.redact(_output(project, check))


def base_checks(project: Project, pull: Pull) -> list[Check]:
    try:
        return checks.at_commit(project, str(pull.base_tip))
    except GitHubError:
        return []


def on_base(check: Check, at_base: list[Check]) -> str:
    """A sentence for the agent."""
    states = {
        other.state for other in at_base if (other.name, other.workflow) == (check.name, check.workflow)
    }
    if CheckState.FAILING in states:
        return "It fails on the base too."
    if states == {CheckState.PASSING}:
        return "It passes on the base."
    return "No result for it is known on the base."


def _output(project: Project, check: Check) -> str:
    if not check.job:
        return plain(check.description or "It has no log that GitHub can give.")
    try:
        if not check.run:
            return plain(actions.app_output(project, check.job))
        whole = actions.job_log(project, check.job)
        return _readable(_failing_step(whole, actions.failed_step_start(project, check.job)))
    except Blocked as error:  # also one that is too large
        return f"The log could not be read. {error}"


def _failing_step(whole: str, began: str) -> str:
    """The step with the first error since `began`. An earlier step may have been allowed to fail."""
    error = next((found for found in _ERROR.finditer(whole) if found[1] >= began[:19]), None)
    if not error:
        return whole
    start = max(whole.rfind("##[group]Run ", 0, error.start()), 0)
    following = _NEXT_STEP.search(whole, error.end())
    end = following.start() if following else len(whole)
    return whole[start:end]


def _readable(step: str) -> str:
    text = plain(_STAMP.sub("", step))
    text = re.sub(r"##\[(end)?group\]", "", text).strip()
    if len(text) <= _WINDOW:
        return text
    # Whole lines only: half a secret is not recognised.
    heading = text.partition("\n")[0]
    if len(heading) >= _LONGEST_HEADING:
        heading = ""
    end = text[-_WINDOW:].partition("\n")[2]
    return f"{heading}\n…\n{end}"
