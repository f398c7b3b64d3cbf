"""The author's steps: implement the ticket, and revise what did not hold."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from string import Template

from mergewright import files, shapes, worktrees
from mergewright.errors import Blocked, Invalid
from mergewright.files import Json
from mergewright.proof import tree_commands
from mergewright.steps import briefs
from mergewright.steps.model import Step
from mergewright.steps.pause import pause
from mergewright.steps.run import Run
from mergewright.text import closing_nothing, fence
from mergewright_ticket import screen
from mergewright_ticket.author.work import Work
from mergewright_ticket.briefs import BRIEFS
from mergewright_ticket.job import Job
from mergewright_ticket.proof import kinds, offers

_SCHEMA = shapes.obj(
    {"summary": shapes.TEXT}, evidence=offers.SCHEMA, description=shapes.TEXT, decline=shapes.FLAG
)


@dataclass(frozen=True)
class Task:
    """What the author is told to do, beyond the terms."""

    text: str
    needs_commit: bool = False
    onto: str | None = None  # a commit that the branch must come to contain
    recalls_kinds: bool = False  # the same session has just been told of the kinds of evidence


@dataclass(frozen=True)
class Declined:
    reason: str


@dataclass(frozen=True)
class _Before:
    """What the branch held when the present terms, or the present rules, took effect."""

    work: Work | None
    news: str
    has_commits: bool
    has_edits: bool  # uncommitted


def implement(job: Job, notes: Sequence[str] = (), published: str | None = None) -> Work:
    before = job.run.once("before", _Before, partial(_look, job))
    if before.work:
        return _carry_on(job, replace(before.work, published=published), before)
    notes = list(notes)
    if before.has_commits or before.has_edits:
        notes.append("The branch holds earlier work on this ticket: read it and finish it.")
    if job.state.mends_base:
        notes.append("The checks are broken before your change, and this work is to mend them.")
    if commands := job.order.checks.commands:
        notes.append(f"We will run these checks: {'; '.join(map(shlex.join, commands))}")
    if advice := tree_commands.advice(job.folder):
        notes.append(advice)
    nothing_yet = Work("", "", [], published=published)
    return _ask(job.run, job, "implement", nothing_yet, Task("\n\n".join(notes)))


def revise(run: Run, job: Job, work: Work, task: Task) -> Work:
    return _ask(run, job, "revise", work, replace(task, recalls_kinds=not run.headless))


def _look(job: Job) -> _Before:
    head = job.head()
    work = replace(job.state.work, head=head) if job.state.work else None
    return _Before(work, job.state.news, head != job.fork(head), bool(job.uncommitted()))


def _carry_on(job: Job, work: Work, before: _Before) -> Work:
    notes = [before.news] if before.news else []
    if before.has_edits:
        notes.append("The worktree has uncommitted edits: read them and finish them.")
    if missing := offers.lacking(work.evidence, len(job.terms.criteria)):
        notes.append(f"These criteria have no evidence yet: {', '.join(map(str, missing))}.")
    if not notes:
        return work
    return _ask(job.run, job, "revise", work, Task("\n\n".join(notes)))


def _ask(run: Run, job: Job, kind: str, work: Work, task: Task) -> Work:
    name = kind
    while True:
        answer: Work | Declined = run.ask(name, Work | Declined, partial(_step, job, kind, work, task)).value
        if isinstance(answer, Work):
            return answer
        stop = (
            f"The agent declined the work:\n{fence(answer.reason)}\n"
            "Tell the user. They can answer with:\n"
            f"  {briefs.command(run.store, run.state, 'revise', 'ANSWER')}"
        )
        pause(run, f"{name}-declined", Blocked(stop, declined=answer.reason))
        name += "-again"


def _step(job: Job, kind: str, work: Work, task: Task) -> Step[Work | Declined]:
    fields = {"ticket": job.quoted(), "notes": task.text, "evidence": _evidence_guide(job, task)}
    title = f"{kind.title()} ticket {job.ticket.id}"
    check = partial(_accept, job, work, task)
    return Step(kind, title, BRIEFS / f"{kind}.md", fields, _SCHEMA, job.folder, writes=True, check=check)


def _evidence_guide(job: Job, task: Task) -> str:
    guide = Template((BRIEFS / "evidence.md").read_text("utf-8")).substitute(kinds=kinds.guide())
    if not task.recalls_kinds:
        return guide
    return (
        f"The kinds of evidence are as before ({files.write(job.run.store.folder / 'evidence.md', guide)})."
    )


def _accept(job: Job, work: Work, task: Task, answer: Json) -> Work | Declined:
    if answer.get("decline"):
        return Declined(answer["summary"])
    evidence = offers.taken(work.evidence, answer.get("evidence", []), len(job.terms.criteria))
    message = closing_nothing(answer["summary"])
    head = worktrees.commit_all(
        job.repo, job.folder, job.branch, message, hooks=True, leave=job.left_by_set_up
    )
    _require_sound_history(job, work, task, head)
    summary = work.summary or answer["summary"]
    description = answer.get("description", work.description)
    work = Work(head, summary, evidence, description, work.published)
    job.state.work, job.state.news = work, ""
    job.save()
    return work


def _require_sound_history(job: Job, work: Work, task: Task, head: str) -> None:
    if task.needs_commit and head == work.head:
        raise Invalid("Nothing changed. Fix the findings, or decline and say why.")
    for commit in filter(None, (task.onto, work.published)):
        if not job.repo.is_ancestor(commit, head):
            raise Invalid(f"{job.branch} must contain commit {commit}, and does not.")
    if job.ticket.is_hosted or job.order.remote:
        known = filter(None, (job.fork(head), work.head, work.published))
        messages = job.repo.text("log", "--format=%B", head, "--not", *known, "--")
        if screen.closes_tickets(messages):
            raise Invalid("A commit message of yours has a closing keyword, such as `fixes #1`. Reword it.")
