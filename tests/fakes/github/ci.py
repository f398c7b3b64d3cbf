"""Checks, statuses and workflow runs."""

from fakes.github.schema import not_found

PASSING = ("SUCCESS", "NEUTRAL", "SKIPPED")
RUNNING = ("QUEUED", "IN_PROGRESS", "WAITING", "PENDING", "REQUESTED")
ACTIONS_APP = 15368


class Actions:
    """A repository's CI."""

    def __init__(self, repository):
        self.repository, self.hub = repository, repository.hub
        self.jobs, self.rows, self.runs, self._started = {}, {}, [], set()

    def job(self, name, verdict=lambda commit: True, seconds=0):
        """Run on every head and base from now on. `verdict(commit)` is True to pass, or the failure's log."""
        self.jobs[name] = (verdict, seconds)

    def start(self, commit):
        for name in self.jobs:
            if (commit, name) not in self._started:
                self._started.add((commit, name))
                self._execute(self.report(commit, name, "IN_PROGRESS"), commit)

    def _execute(self, check, commit):
        verdict, seconds = self.jobs.get(check.name, (lambda commit: True, 0))

        def finish():
            result = verdict(commit)
            if result is True:
                check.set("SUCCESS", "")
            else:
                check.set("FAILURE", result or "failed")

        if seconds:
            self.hub.later(seconds, finish)
        else:
            finish()

    def report(self, commit, name, state="SUCCESS", log="", *, workflow="CI", event="pull_request", app=None):
        """Add a check run; earlier ones of that name stay. With `app`, it is not from Actions."""
        run = None if app else self.run(commit, workflow, event)
        check = self.hub.register(CheckRun(self, name, run, app or ACTIONS_APP), "CR")
        check.set(state, log)
        self.rows.setdefault(commit, []).append(check)
        return check

    def status(self, commit, context, state="SUCCESS", description=""):
        status = self.hub.register(StatusContext(context, state, description, self.hub.stamp()), "SC")
        self.rows.setdefault(commit, []).append(status)
        return status

    def run(self, commit, workflow="CI", event="pull_request"):
        """Set `.forced` on it, as "action_required" for a run that is held, or "startup_failure"."""
        for run in self.runs:
            if (run.commit, run.workflow["name"], run.event) == (commit, workflow, event):
                return run
        self.runs.append(self.hub.register(WorkflowRun(self, commit, workflow, event), "WR"))
        return self.runs[-1]

    def latest(self, commit):
        rows = sorted(self.rows.get(commit, ()), key=lambda row: row.databaseId)
        return list({row.key: row for row in rows}.values())

    def rerun(self, run):
        run.runAttempt += 1
        for check in [check for check in run.checks if not check.passed]:
            again = self.report(
                run.commit, check.name, "QUEUED", workflow=run.workflow["name"], event=run.event
            )
            self._execute(again, run.commit)


class Commit:
    def __init__(self, repository, oid):
        self.repository, self.oid, self.id = repository, oid, f"C_{oid}"

    def file(self, path):
        text = self.repository._remembered("cat-file", "blob", f"{self.oid}:{path}")
        if text is None:
            raise not_found(f"a file for the path '{path}'")
        return {"object": {"__typename": "Blob", "text": text, "isTruncated": False}}

    @property
    def statusCheckRollup(self):
        ci = self.repository.ci
        if self.oid == self.repository.tip(self.repository.default_branch):
            ci.start(self.oid)
        rows = ci.rows.get(self.oid)
        state = "SUCCESS" if all(row.passed for row in ci.latest(self.oid)) else "FAILURE"
        return {"contexts": rows, "state": state} if rows else None


class CheckRun:
    def __init__(self, ci, name, run, app):
        self.ci, self.name, self.run, self.app, self.key = ci, name, run, app, (name, run, app)
        self.checkSuite = {"app": {"databaseId": app}, "workflowRun": run}
        self.startedAt = None

    def set(self, state, log=""):
        self.status, self.conclusion = (state, None) if state in RUNNING else ("COMPLETED", state)
        self.log = self.summary = log
        self.startedAt = self.startedAt or (None if state == "QUEUED" else self.ci.hub.stamp())

    @property
    def passed(self):
        return self.conclusion in PASSING

    @property
    def detailsUrl(self):
        return f"{self.ci.repository.url}/runs/{self.databaseId}"


class StatusContext:
    app = run = None

    def __init__(self, context, state, description, created):
        self.context = self.name = self.key = context
        self.state, self.description, self.createdAt = state, description, created

    @property
    def passed(self):
        return self.state == "SUCCESS"


class WorkflowRun:
    runAttempt, forced = 1, None

    def __init__(self, ci, commit, workflow, event):
        self.ci, self.commit, self.workflow, self.event = ci, commit, {"name": workflow}, event

    @property
    def checks(self):
        return [row for row in self.ci.latest(self.commit) if row.run is self]

    def rest(self):
        running = not self.forced and any(not check.conclusion for check in self.checks)
        conclusion = self.forced or ("success" if all(check.passed for check in self.checks) else "failure")
        return {
            "id": self.databaseId,
            "name": self.workflow["name"],
            "event": self.event,
            "head_sha": self.commit,
            "run_attempt": self.runAttempt,
            "status": "in_progress" if running else "completed",
            "conclusion": None if running else conclusion,
            "html_url": f"{self.ci.repository.url}/actions/runs/{self.databaseId}",
        }
