"""The step in which the fixer works, and what its answer must satisfy."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mergewright import codec, shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.proof import wording
from mergewright.review import answers, report
from mergewright.review.change import purpose
from mergewright.review.evidence import Quotes
from mergewright.review.finding import FixAction, FixerReply, RulingKind
from mergewright.steps.model import Step
from mergewright.text import closing_nothing, count, plain
from mergewright_fix.task import Failed, Task
from mergewright_fix.workspace import Workspace

_BRIEF = Path(__file__).parents[2] / "references/fix.md"


@dataclass(frozen=True)
class FixerAnswer:
    head: str
    replies: list[FixerReply]  # one for each finding of the task
    disputes_checks: bool  # the fixer says that the checks do not fail because of the change


def step(task: Task, space: Workspace) -> Step[FixerAnswer]:
    space.refresh()
    change = task.change
    fields = {
        "purpose": purpose(change.goal, change.criteria, change.non_goals, change.request),
        "work": _work(task),
    }
    title = f"Fix {count(len(task.findings), 'finding')}" if task.findings else "Fix the failing checks"
    check = partial(_accept, task, space)
    return Step("fix", title, _BRIEF, fields, _schema(), space.folder, writes=True, check=check)


def _schema() -> Json:
    reply = shapes.obj(
        {"id": shapes.TEXT, "action": shapes.choice(*map(str, FixAction))},
        note=shapes.TEXT,
        evidence=answers.finding_part("evidence"),
    )
    return shapes.obj({"summary": shapes.TEXT, "findings": shapes.listing(reply)}, not_mine=shapes.TEXT)


def _work(task: Task) -> str:
    parts = []
    if task.findings:
        parts.append(report.for_brief(task.findings))
    if task.deferred:
        headlines = report.fenced_headlines(task.deferred[:10])
        parts.append(f"Optional, and needing no entry in your answer:\n{headlines}")
    if task.checks.failed:
        parts.append(f"The checks fail:\n{wording.describe(task.checks)}")
    parts += [_earlier_attempt(task, failed) for failed in task.failures]
    return "\n\n".join(parts)


def _earlier_attempt(task: Task, failed: Failed) -> str:
    if failed.head == task.change.head:
        return f"An earlier attempt changed nothing.\n{failed.why}"
    return f"An earlier attempt failed. To build on it: git merge {failed.head[:12]}\n{failed.why}"


def _accept(task: Task, space: Workspace, raw: Json) -> FixerAnswer:
    repo, start = space.run.repo, task.change.head
    replies = _replies(repo, task, raw["findings"])
    head = space.commit(closing_nothing(plain(raw["summary"])))
    if not repo.is_ancestor(start, head):
        raise Invalid(f"The fix must be new commits on top of {start[:12]}, which it has rewritten.")
    not_mine = "not_mine" in raw
    all_contested = replies and all(reply.action is FixAction.CONTESTED for reply in replies)
    if repo.tree(head) != repo.tree(start) or all_contested:
        return FixerAnswer(head, replies, disputes_checks=not_mine)
    if disputed := _disputed_head(task, not_mine):
        return FixerAnswer(disputed, replies, disputes_checks=True)
    raise Invalid(f"Nothing has changed in {space.folder}. Make the fix there.")


def _replies(repo: Repo, task: Task, entries: list[Json]) -> list[FixerReply]:
    optional = {finding.id for finding in task.deferred}
    required = [entry for entry in entries if entry["id"] not in optional]
    answers.require_each(required, [finding.id for finding in task.findings])
    quotes = Quotes(repo, repo.merge_base(task.change.base, task.reviewed), task.reviewed)
    replies = codec.decode(list[FixerReply], quotes.anchored(required))
    rulings = {finding.id: finding.ruling.ruling for finding in task.findings if finding.ruling}
    for reply in replies:
        if reply.action is not FixAction.CONTESTED:
            continue
        if rulings.get(reply.id) is RulingKind.UPHELD:
            raise Invalid(f"{reply.id} was contested before, and upheld. Fix it.")
        if not (reply.note and reply.evidence):
            raise Invalid(f"{reply.id}: to contest a finding, give a `note` and quote code in `evidence`.")
    return replies


def _disputed_head(task: Task, not_mine: bool) -> str | None:
    """The commit whose failing checks a fixer disowns by changing nothing."""
    if not task.findings:
        return task.change.head
    failed = [attempt.head for attempt in task.failures if attempt.failed_checks]
    return failed[-1] if failed and not_mine else None
