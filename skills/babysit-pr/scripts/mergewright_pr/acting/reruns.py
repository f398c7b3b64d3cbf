"""Running flaky checks again, a few times at most for one head."""

from mergewright.github.errors import GitHubError, Unavailable
from mergewright.text import clip, one_line
from mergewright_pr import decisions
from mergewright_pr.decisions import Decisions
from mergewright_pr.github import actions
from mergewright_pr.github.model import Check
from mergewright_pr.job import Job

MAX_RERUNS = 3


def left(decided: Decisions, head: str, check: Check) -> int:
    if not check.run:
        return 0
    # The attempt's number also counts reruns that another clone or a person made.
    used = max(len(decided.reruns.get(head, ())), check.attempt - 1)
    return max(MAX_RERUNS - used, 0)


def rerun(job: Job, head: str, flakes: list[Check], round_name: str) -> None:
    """One round of reruns. A check that GitHub will not rerun goes to the user."""
    for run in dict.fromkeys(flake.run for flake in flakes):
        of_this_run = [flake for flake in flakes if flake.run == run]
        try:
            _rerun_workflow(job, head, of_this_run[0], round_name)
        except Unavailable:
            raise
        except GitHubError as error:
            with decisions.editing(job.folder) as decided:
                for flake in of_this_run:
                    decided.hand_to_user(flake.id(head), str(error))


def _rerun_workflow(job: Job, head: str, check: Check, round_name: str) -> None:
    assert check.run, "Any other check has no reruns left."
    what = f"rerun {clip(one_line(check.name), 100)}"

    def count_round() -> None:
        job.run.grants.require("rerun", what)
        with decisions.editing(job.folder) as decided:
            rounds = decided.reruns.setdefault(head, [])
            if round_name not in rounds:
                rounds.append(round_name)

    actions.rerun_failed_jobs(job.project, check.run, check.attempt, what, count_round)
