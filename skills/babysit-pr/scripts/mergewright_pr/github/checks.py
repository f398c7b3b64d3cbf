"""The checks of one commit as they stand now, from check runs, statuses and workflow runs."""

from collections import defaultdict
from dataclasses import replace

from mergewright.files import Json
from mergewright.github.api import PAGE, GitHub, dig
from mergewright.github.project import Project
from mergewright_pr.github.model import Check, CheckState

CONTEXTS = f"""{PAGE} nodes {{ __typename
  ... on CheckRun {{ name status conclusion startedAt databaseId detailsUrl
    checkSuite {{ app {{ databaseId }} workflowRun {{ databaseId event workflow {{ name }} }} }} }}
  ... on StatusContext {{ context state createdAt description targetUrl }} }}"""
_AT_COMMIT = f"""query($owner: String!, $name: String!, $oid: GitObjectID!, $after: String) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{
    statusCheckRollup {{ contexts(first: 100, after: $after) {{ {CONTEXTS} }} }} }} }} }} }}"""
_PASSING = ("success", "neutral", "skipped")
_UNFINISHED = ("requested", "queued", "waiting", "pending", "in_progress", "expected")
_OWN_EVENTS = ("pull_request", "pull_request_target", "push")


def at_commit(project: Project, commit: str) -> list[Check]:
    path = "repository.object.statusCheckRollup.contexts"
    return latest(list(GitHub(project.host).pages(_AT_COMMIT, path, **project.names, oid=commit)))


def latest(rows: list[Json]) -> list[Check]:
    """Superseded runs stay on a commit. A push's run and a pull request's are different checks."""
    return [_newest(group) for group in _by_check(rows)]


def superseded(rows: list[Json]) -> bool:
    """Whether results that did not pass were replaced, each by a later workflow run.

    Within one run or one app's suite, a rerun looks just like a second job of the same name.
    """
    found = False
    for group in _by_check(rows):
        newest = _newest(group)
        for check in group:
            if check is newest or check.state is CheckState.PASSING:
                continue
            if check.run == newest.run:
                return False
            found = True
    return found


def with_runs(checks: list[Check], runs: list[Json]) -> list[Check]:
    """Adds what only workflow runs show: one that is held, waits in line, or could not start."""
    by_id = {run.get("id"): run for run in runs}
    found = [_in_run(check, by_id[check.run]) if check.run in by_id else check for check in checks]
    for run in _latest_runs(runs):
        whole = _run_as_check(run)
        states_of_jobs = {check.state for check in checks if check.run == whole.run}
        if whole.state is CheckState.PASSING or states_of_jobs & {whole.state, CheckState.PENDING}:
            continue
        if whole.state is CheckState.HELD or run.get("event") in _OWN_EVENTS:
            found.append(whole)
    return found


def _state(result: str) -> CheckState:
    if result in _PASSING:
        return CheckState.PASSING
    if result in _UNFINISHED:
        return CheckState.PENDING
    if result == "action_required":
        return CheckState.HELD
    return CheckState.FAILING


def _by_check(rows: list[Json]) -> list[list[Check]]:
    groups = defaultdict(list)
    for row in rows:
        kind = row["__typename"]
        check = _status(row) if kind == "StatusContext" else _check_run(row)
        groups[kind, check.name, check.workflow, check.event, check.app].append(check)
    return list(groups.values())


def _newest(group: list[Check]) -> Check:
    """A run that has not started has no time, and must not hide behind an old result."""
    queued = [check for check in group if not check.began and check.state is CheckState.PENDING]
    timed = all(check.began for check in group)
    return sorted(queued or group, key=lambda check: (check.began if timed else "", check.job or 0))[-1]


def _status(row: Json) -> Check:
    result = row["state"].lower()
    return Check(
        name=row["context"],
        state=_state(result),
        result=result,
        began=row["createdAt"],
        url=row["targetUrl"],
        description=row["description"],
    )


def _check_run(row: Json) -> Check:
    result = row["status"].lower()
    if result == "completed":
        result = (row["conclusion"] or "pending").lower()
    run = dig(row, "checkSuite.workflowRun")
    return Check(
        name=row["name"],
        state=_state(result),
        result=result,
        workflow=dig(run, "workflow.name") or "",
        event=dig(run, "event") or "",
        app=dig(row, "checkSuite.app.databaseId"),
        job=row["databaseId"],
        run=dig(run, "databaseId"),
        began=row["startedAt"],
        url=row["detailsUrl"],
    )


def _latest_runs(runs: list[Json]) -> list[Json]:
    """One for each workflow and event."""
    found = {}
    for run in sorted(runs, key=lambda run: run.get("id") or 0):
        found[run.get("workflow_id"), run.get("name"), run.get("event")] = run
    return list(found.values())


def _run_as_check(run: Json) -> Check:
    result = str(run.get("conclusion") or run.get("status")).lower()
    name = run.get("name") or "workflow"
    return _in_run(Check(name, _state(result), result, run=run.get("id"), url=run.get("html_url")), run)


def _in_run(check: Check, run: Json) -> Check:
    return replace(check, attempt=run.get("run_attempt") or 1, running=run.get("status") != "completed")
