"""Pull requests based on this one: GitHub can close them when it deletes the merged branch."""

from mergewright.github import pulls
from mergewright.github.pulls import Pull
from mergewright.text import say
from mergewright_pr import decisions
from mergewright_pr.gate.blockers import Kind
from mergewright_pr.gate.view import View
from mergewright_pr.job import Job


def retarget(job: Job, pull: Pull, above: list[Pull]) -> None:
    """To its base."""
    for dependant in above:
        job.run.grants.require("open-pr", f"retarget #{dependant.number} to {pull.base}")
        with decisions.editing(job.folder) as decided:  # First, so that a kill cannot lose it.
            decided.retargeted[str(dependant.number)] = pull.base
        pulls.edit(job.project, job.run.grants, dependant.number, base=pull.base)


def put_back(job: Job, view: View) -> None:
    """Undo `retarget`, unless the merge is done or may be under way. One that has moved since is left."""
    pull = view.pull
    if pull.is_merged or view.snapshot.queued or Kind.UNKNOWN in view.kinds:
        return
    if not (view.decisions.retargeted and job.run.grants.has("open-pr")):
        return
    for number, base in view.decisions.retargeted.items():
        dependant = pulls.read(job.project, int(number))
        if dependant.is_open and dependant.base == base and job.branch_tip(pull):
            pulls.edit(job.project, job.run.grants, dependant.number, base=pull.branch)
            say(f"#{job.number} was not merged, so #{number} targets {pull.branch} again.")
        with decisions.editing(job.folder) as decided:
            decided.retargeted.pop(number, None)
