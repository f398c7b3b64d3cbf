"""What a check printed, and running it again."""

from collections.abc import Callable

from mergewright.github.api import GitHub, ensure
from mergewright.github.errors import GitHubError
from mergewright.github.project import Project


def job_log(project: Project, job: int) -> str:
    return GitHub(project.host).get_text(f"repos/{project}/actions/jobs/{job}/logs")


def failed_step_start(project: Project, job: int) -> str:
    """When the job's first failed step began, or "" if that is not known."""
    try:
        steps = GitHub(project.host).get(f"repos/{project}/actions/jobs/{job}").get("steps") or ()
    except GitHubError:
        return ""
    for step in steps:
        if step["conclusion"] == "failure":
            return step["started_at"] or ""
    return ""


def app_output(project: Project, check_run: int) -> str:
    """What an app other than Actions wrote about its check."""
    output = GitHub(project.host).get(f"repos/{project}/check-runs/{check_run}")["output"]
    return "\n".join(output[part] for part in ("title", "summary", "text") if output.get(part))


def rerun_failed_jobs(
    project: Project, run: int, attempt: int, what: str, before_request: Callable[[], None]
) -> None:
    """Nothing is asked if the run has gone past this `attempt`. `what` completes "Could not …"."""
    api, path = GitHub(project.host), f"repos/{project}/actions/runs/{run}"

    def request() -> None:
        before_request()
        api.write("POST", f"{path}/rerun-failed-jobs")

    ensure(what, lambda: api.get(path)["run_attempt"] > attempt, request)
