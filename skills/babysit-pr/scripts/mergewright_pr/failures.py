"""A failed check as the agent needs it: the failing step's log, how the base fares, and reruns."""

import re
from functools import partial

from mergewright import files, redact
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.github.api import ensure
from mergewright.github.errors import GitHubError, Unavailable
from mergewright.github.pulls import Pull
from mergewright.text import clip, one_line, plain, tail
from mergewright_pr import ci, ledger, query
from mergewright_pr.case import Case
from mergewright_pr.ci import Check

MAX_RERUNS = 3
_WINDOW = 200_000  # characters of a step that are kept, and redacted
_SHOWN = 2500
_STAMP = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
_ERROR = re.compile(r"(?m)^(\S{19})\S* ##\[error\]")
_NEXT_STEP = re.compile(r"(?m)^\S+ (##\[group\]Run |Post job cleanup)")
_AT_BASE = f"""query($owner: String!, $name: String!, $oid: GitObjectID!, $after: String) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{
    statusCheckRollup {{ contexts(first: 100, after: $after) {{ {query.CONTEXTS} }} }} }} }} }} }}"""


def gather(case: Case, pull: Pull, failed: list[Check]) -> list[Json]:
    at_base = _base_checks(case, pull) if failed else []
    used = len(ledger.load(case.home).reruns.get(pull.head, ()))
    found = []
    for check in failed:
        log = redact.redact(_output(case, check))
        found.append(
            {
                "id": check.id(pull.head),
                "name": check.name,
                "result": check.result.lower(),
                "url": check.url,
                "run": check.run,
                "attempt": check.attempt,
                # The attempt's number counts reruns that another clone or a person made.
                "reruns_left": max(MAX_RERUNS - max(used, check.attempt - 1), 0) if check.run else 0,
                "base": _at_base(check, at_base),
                "log": tail(log, _SHOWN),
                "file": str(files.write(case.home / "logs" / f"{check.id(pull.head)}.log", log)),
            }
        )
    return found


def failing_step(log: str, began: str) -> str:
    """The step with the first error since `began`. An earlier step may have been allowed to fail."""
    if error := next((found for found in _ERROR.finditer(log) if found[1] >= began[:19]), None):
        following = _NEXT_STEP.search(log, error.end())
        start = max(log.rfind("##[group]Run ", 0, error.start()), 0)
        log = log[start : following.start() if following else len(log)]
    log = re.sub(r"##\[(end)?group\]", "", plain(_STAMP.sub("", log))).strip()
    if len(log) <= _WINDOW:
        return log
    # Whole lines only: half a secret is not recognised.
    heading, end = log.partition("\n")[0], log[-_WINDOW:].partition("\n")[2]
    return f"{heading if len(heading) < 500 else ''}\n…\n{end}"


def rerun(case: Case, head: str, flakes: list[Json], turn: str) -> None:
    """One round of reruns. A check that GitHub will not rerun goes to the user."""
    for run_id in dict.fromkeys(flake["run"] for flake in flakes):
        group = [flake for flake in flakes if flake["run"] == run_id]
        path = f"repos/{case.project}/actions/runs/{run_id}"
        what = f"rerun {clip(one_line(group[0]['name']), 100)}"
        again = partial(_ran_again, case, path, group[0]["attempt"])
        try:
            ensure(what, again, partial(_request, case, path, what, head, turn))
        except Unavailable:
            raise
        except GitHubError as error:
            with ledger.editing(case.home) as book:
                for flake in group:
                    book.dispositions[flake["id"]] |= {"action": "needs_user", "note": str(error)}


def _ran_again(case: Case, path: str, attempt: int) -> bool:
    return bool(case.project.api.get(path)["run_attempt"] > attempt)


def _request(case: Case, path: str, what: str, head: str, turn: str) -> None:
    case.run.grants.require("rerun", what)
    with ledger.editing(case.home) as book:
        book.reruns[head] = list(dict.fromkeys([*book.reruns.get(head, ()), turn]))
    case.project.api.write("POST", f"{path}/rerun-failed-jobs")


def _output(case: Case, check: Check) -> str:
    api, root = case.project.api, f"repos/{case.project}"
    try:
        if check.job and check.run:
            job = f"{root}/actions/jobs/{check.job}"
            return failing_step(api.get_text(f"{job}/logs"), _failure_began(case, job))
        if check.job:
            output = api.get(f"{root}/check-runs/{check.job}")["output"]
            return plain("\n".join(filter(None, (output.get(key) for key in ("title", "summary", "text")))))
    except Blocked as error:  # also one that is too large
        return f"The log could not be read. {error}"
    return plain(check.description or "It has no log that GitHub can give.")


def _failure_began(case: Case, job: str) -> str:
    try:
        steps = case.project.api.get(job).get("steps") or ()
    except GitHubError:
        return ""
    return next((step["started_at"] or "" for step in steps if step["conclusion"] == "failure"), "")


def _base_checks(case: Case, pull: Pull) -> list[Check]:
    path = "repository.object.statusCheckRollup.contexts"
    try:
        return ci.latest(
            list(case.project.api.pages(_AT_BASE, path, **case.project.names, oid=pull.base_tip))
        )
    except GitHubError:
        return []


def _at_base(check: Check, at_base: list[Check]) -> str:
    states = {
        other.state for other in at_base if (other.name, other.workflow) == (check.name, check.workflow)
    }
    if "failing" in states:
        return "It fails on the base too."
    return "It passes on the base." if states == {"passing"} else "No result for it is known on the base."
