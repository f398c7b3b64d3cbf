"""The merge: pinned to the head, by an allowed method, and believed only when read back."""

from dataclasses import dataclass

from mergewright import files, remotes
from mergewright.errors import Blocked
from mergewright.github import clock, pulls
from mergewright.github import project as projects
from mergewright.github.errors import GitHubError
from mergewright.github.pulls import Pull
from mergewright.review import standing
from mergewright.review.result import Review
from mergewright.text import digest
from mergewright_pr import decisions
from mergewright_pr.acting import dependants
from mergewright_pr.gate.view import View
from mergewright_pr.github import merges
from mergewright_pr.github.model import MergeOptions
from mergewright_pr.job import Job
from mergewright_pr.reporting.report import Report
from mergewright_pr.settings import MergeMethod

# Seconds to wait before each read.
_READ_BACK = (0, 1, 2, 4, 8)
_STACK_READ_BACK = (*_READ_BACK, 15, 30, 60, 60)


class Unconfirmed(Blocked):
    """GitHub took the request, so the merge may yet happen."""


@dataclass(frozen=True)
class ReadAgain:
    """It was merged or queued, or something changed at the last moment. The next read tells which."""


@dataclass(frozen=True)
class UpdateFirst:
    """The parent workflow wants the base merged into the branch."""


@dataclass(frozen=True)
class Failed:
    """Worth another try after a new read."""

    error: GitHubError


def attempt(job: Job, view: View, review: Review) -> ReadAgain | UpdateFirst | Failed:
    """Merge or enqueue, if a last read shows what `view` did. Never repeated without the gate."""
    pull = view.pull
    _require_allowed(job, view, review)
    options = merges.options(job.project)
    method = None if view.snapshot.rules.has_queue else _method(job, view, options)
    stacked = _is_bottom_of_stack(job)
    with files.locked(job.run.repo.state / "locks" / f"merge-{digest([job.project.key, pull.base])}"):
        if job.hooks.before_merge and job.hooks.before_merge(pull):
            return UpdateFirst()
        deletes_branch = options.deletes_branch and not (pull.fork or stacked)
        above = pulls.search(job.project, base=pull.branch) if deletes_branch else []
        if above and _has_changed(job, view):
            return ReadAgain()
        dependants.retarget(job, pull, above)
        if _has_changed(job, view):
            return ReadAgain()
        try:
            merges.request(job.project, pull, method, stacked)
        except GitHubError as error:
            return Failed(error)
        _read_back(job, view, _STACK_READ_BACK if stacked else _READ_BACK)
    return ReadAgain()


def withdraw(job: Job, view: View) -> None:
    """Take it out of the queue, which would not wait for late feedback. It may then go in again."""
    what = f"take #{job.number} out of the merge queue"
    job.run.grants.require("merge", what)

    def has_left() -> View | None:
        now = job.look()
        return None if now.snapshot.queued else now

    try:
        after = merges.dequeue(job.project, view.pull, what, has_left)
    except GitHubError:
        if not has_left():
            raise
        return
    if ejection := after.snapshot.ejection:
        with decisions.editing(job.folder) as decided:
            decided.answers[ejection.id] = "Withdrawn for late feedback."


def verify(job: Job, pull: Pull) -> None:
    """Git, not GitHub's word, must show the merge on the base."""
    repo = job.run.repo
    remote = projects.remote(repo, job.project)
    for pause in _READ_BACK:
        clock.sleep(pause)
        if tip := remotes.tips(repo, remote, pull.base).get(pull.base):
            remotes.fetch(repo, remote, tip)
            if pull.merge_commit and repo.is_ancestor(pull.merge_commit, tip):
                return
    raise Blocked(
        f"GitHub says that #{pull.number} is merged as {pull.merge_commit}, "
        f"but {pull.base} lacks that, or is gone."
    )


def _require_allowed(job: Job, view: View, review: Review) -> None:
    pull = view.pull
    action = f"merge #{pull.number} at {pull.head[:12]} into {pull.base}"
    standing.require_mergeable(job.run.grants, review.attested, action)
    if not view.checks and not review.checks.passed and not job.checks.waived:
        raise Blocked(
            f"Would {action}, but no check has run on it, here or in CI. "
            "Pass --check 'COMMAND' or, if the user accepts that, --no-checks."
        )


def _method(job: Job, view: View, options: MergeOptions) -> MergeMethod:
    usable = options.allowed - view.snapshot.rules.banned_methods
    allowed = [method for method in MergeMethod if method in usable]
    asked = job.method or job.settings.method
    candidates = [asked] if asked else [options.usual, *allowed]
    for method in candidates:
        if method and method in allowed:
            return method
    raise Blocked(
        f"{job.project} does not allow {asked or 'any method'} here. Allowed: {', '.join(allowed) or 'none'}."
    )


def _is_bottom_of_stack(job: Job) -> bool:
    """Merging one of GitHub's own stacks merges all that is below it, so any higher place is refused."""
    below = merges.unmerged_below(job.project, job.number)
    if below:
        numbers = ", ".join(f"#{number}" for number in below)
        raise Blocked(f"Merging #{job.number} would also merge {numbers}, below it in its stack.")
    return below is not None


def _has_changed(job: Job, view: View) -> bool:
    fresh = job.look()
    # The parent's verdict was for that tip of the base.
    if job.hooks.before_merge and fresh.pull.base_tip != view.pull.base_tip:
        return True
    return bool(Report.of(fresh).changes_since(Report.of(view)))


def _read_back(job: Job, before: View, pauses: tuple[int, ...]) -> None:
    for pause in pauses:
        clock.sleep(pause)
        now = job.look().snapshot
        if not now.pull.is_open or now.queued or now.ejection != before.snapshot.ejection:
            return
    # The merge may yet happen, so these are not put back now.
    retargeted = decisions.load(job.folder).retargeted
    moved = "".join(f" We retargeted #{number} to {base}." for number, base in retargeted.items())
    raise Unconfirmed(
        f"GitHub accepted the request to merge #{job.number}, but reading back shows it still open "
        f"at {now.pull.head[:12]}, and not queued.{moved}"
    )
