"""The agent's ruling on each entry of a triage: holding it to the facts, and recording it."""

import re
from dataclasses import dataclass, replace

from mergewright import records
from mergewright.errors import Invalid
from mergewright.git import Repo
from mergewright.github.pulls import Pull
from mergewright.records import AnsweredFeedback, FixedCheck, Record, Standing
from mergewright_pr import decisions
from mergewright_pr.acting.reruns import MAX_RERUNS
from mergewright_pr.decisions import Action, Disposition
from mergewright_pr.job import Job
from mergewright_pr.reading import reverts
from mergewright_pr.turns.entries import CheckEntry, Entry, FeedbackEntry
from mergewright_pr.turns.tasks import TriageTask

_MOST_LOSSES = 2  # of one item's fix. Someone wants it otherwise, and a third would go the same way.
_FOR_CHECKS = (Action.FIXED, Action.FLAKE, Action.NEEDS_USER)
_FOR_FEEDBACK = (Action.FIXED, Action.DECLINED, Action.DEFERRED, Action.NOTED, Action.NEEDS_USER)


@dataclass(frozen=True)
class Ruling:
    id: str
    action: Action
    note: str
    commit: str | None = None  # an earlier commit of the pull request, which fixed it already

    @property
    def is_new_fix(self) -> bool:
        return self.action is Action.FIXED and self.commit is None


def checked(repo: Repo, pull: Pull, entry: Entry, ruling: Ruling) -> Ruling:
    """The ruling, with its commit spelled in full. Raises `Invalid` if it cannot stand."""
    if isinstance(entry, CheckEntry):
        _check_for_failure(entry, ruling)
    else:
        _check_for_feedback(entry, ruling)
    if ruling.commit is None:
        return ruling
    if ruling.action is not Action.FIXED or isinstance(entry, CheckEntry):
        raise Invalid("drop `commit`.")
    return replace(ruling, commit=_earlier_fix(repo, pull, ruling.commit))


def record(job: Job, task: TriageTask, rulings: list[Ruling], new_head: str) -> None:
    """`new_head` has the new fixes among these."""
    entries = task.entries
    with decisions.editing(job.folder) as decided:
        for ruling in rulings:
            disposition = _disposition(entries[ruling.id], ruling)
            if ruling.is_new_fix:
                disposition = replace(disposition, since=task.pull.head, commit=new_head)
            elif ruling.commit:
                disposition = replace(disposition, commit=ruling.commit, judged=task.pull.head)
            decided.dispositions[ruling.id] = disposition


def publish(job: Job, task: TriageTask, rulings: list[Ruling]) -> None:
    """For learn-skills."""
    entries = task.entries
    for ruling in rulings:
        if lesson := _as_record(task.pull, entries[ruling.id], ruling):
            records.publish(job.run.store.folder, f"{task.pull.url} {ruling.id}", lesson)


def _require_action(ruling: Ruling, allowed: tuple[Action, ...]) -> None:
    if ruling.action not in allowed:
        raise Invalid(f"its action must be one of {', '.join(allowed)}.")


def _check_for_failure(entry: CheckEntry, ruling: Ruling) -> None:
    _require_action(ruling, _FOR_CHECKS)
    if ruling.action is Action.FLAKE and not entry.reruns_left:
        why = "only GitHub Actions can be rerun"
        if entry.check.run:
            why = f"the {MAX_RERUNS} reruns of this head are used"
        raise Invalid(f"{why}. Fix it, or say needs_user.")


def _check_for_feedback(entry: FeedbackEntry, ruling: Ruling) -> None:
    _require_action(ruling, _FOR_FEEDBACK)
    if not ruling.is_new_fix or entry.decision:
        return
    if not entry.trusted:
        raise Invalid("it has text from someone without write access. Undo the change, and say needs_user.")
    if entry.lost_fixes >= _MOST_LOSSES:
        raise Invalid("its fix keeps being taken out. Undo the change, and say needs_user.")


def _earlier_fix(repo: Repo, pull: Pull, named: str) -> str:
    base = str(pull.base_tip)
    commit = repo.resolve(named) if re.fullmatch("[0-9a-f]{7,64}", named) else None
    if not commit or not repo.is_ancestor(commit, pull.head) or repo.is_ancestor(commit, base):
        raise Invalid(
            "`commit` must be a commit that the pull request already has. Leave it out for a new fix."
        )
    if not repo.resolve(f"{commit}^"):
        raise Invalid("`commit` must have a parent in this clone.")
    undone = reverts.parts(repo, f"{commit}^", commit, pull.head, base)
    if all(undone.values()):
        raise Invalid(f"the head has nothing left of {commit[:12]}. Leave `commit` out for a new fix.")
    return commit


def _disposition(entry: Entry, ruling: Ruling) -> Disposition:
    bare = Disposition(id=entry.id, title=entry.title, action=ruling.action, note=ruling.note)
    if isinstance(entry, CheckEntry):
        return replace(bare, url=entry.check.url)
    return replace(bare, node=entry.node, url=entry.url, version=entry.version, resolved=entry.resolved)


def _as_record(pull: Pull, entry: Entry, ruling: Ruling) -> Record | None:
    fixed = ruling.action is Action.FIXED
    if isinstance(entry, CheckEntry):
        standing = Standing.OUTSIDER if pull.fork else Standing.TRUSTED
        return FixedCheck(entry.check.name, entry.log, ruling.note, standing) if fixed else None
    if not (fixed or ruling.action is Action.DECLINED):
        return None
    # A user's decision lets us act on an outsider's words. They are still an outsider's.
    standing = Standing.TRUSTED if entry.trusted else Standing.OUTSIDER
    text = "\n".join(remark.body for remark in entry.remarks)
    return AnsweredFeedback(text, standing, fixed, ruling.note)
