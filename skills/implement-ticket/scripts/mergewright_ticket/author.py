"""The author's steps: implement the ticket, and revise what did not hold."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from mergewright import shapes, worktrees
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked, Invalid
from mergewright.files import Json
from mergewright.steps import briefs
from mergewright.steps.model import Step
from mergewright.steps.pause import pause
from mergewright.steps.run import Run
from mergewright.text import closing_nothing, fence
from mergewright_ticket import evidence, guards
from mergewright_ticket.briefs import BRIEFS
from mergewright_ticket.job import Job
from mergewright_ticket.work import Work

_SCHEMA = shapes.obj(
    {"summary": shapes.TEXT}, evidence=evidence.SCHEMA, description=shapes.TEXT, decline=shapes.FLAG
)


@dataclass(frozen=True)
class Problem:
    """Why the work goes back to its author."""

    text: str
    needs_commit: bool = False
    onto: str | None = None  # a commit that the branch must come to contain


def implement(job: Job, notes: Sequence[str] = (), published: str | None = None) -> Work:
    if job.agreed.carried:
        return _carry_on(job, job.agreed.carried, published)
    notes = list(notes)
    if job.run.once(
        "earlier", UNTYPED, lambda: job.head() != job.fork(job.head()) or bool(job.uncommitted())
    ):
        notes.append("The branch holds earlier work on this ticket: read it and finish it.")
    if job.state.mends_base:
        notes.append("The checks are broken before your change, and this work is to mend them.")
    if commands := job.order.checks.commands:
        notes.append(f"We will run these checks: {'; '.join(map(shlex.join, commands))}")
    return _ask(job.run, job, "implement", Work("", "", [], "", published), Problem("\n\n".join(notes)))


def _carry_on(job: Job, work: Work, published: str | None) -> Work:
    """Work that was done under earlier terms."""
    work = replace(work, head=job.run.once("carried-head", UNTYPED, job.head), published=published)
    notes = [job.agreed.news] if job.agreed.news else []
    if job.run.once("carried-edits", UNTYPED, job.uncommitted):
        notes.append("The worktree has uncommitted edits: read them and finish them.")
    if not notes:
        return work
    if missing := evidence.lacking(work.evidence, len(job.terms.criteria)):
        notes.append(f"These criteria have no evidence yet: {', '.join(map(str, missing))}.")
    return _ask(job.run, job, "revise", work, Problem("\n\n".join(notes)))


def revise(run: Run, job: Job, work: Work, problem: Problem) -> Work:
    return _ask(run, job, "revise", work, problem)


def _ask(run: Run, job: Job, kind: str, work: Work, problem: Problem) -> Work:
    def step() -> Step[Json]:
        # The host's own agent has seen the ticket and the kinds of evidence; any other has not.
        known = kind == "revise" and not (run.headless or job.agreed.carried)
        guide = BRIEFS / "evidence.md"
        fields = {
            "ticket": job.quoted(),
            "notes": problem.text,
            "evidence": f"The kinds of evidence are as before ({guide})."
            if known
            else guide.read_text("utf-8"),
        }
        return Step(
            kind,
            f"{kind.title()} ticket {job.ticket.id}",
            BRIEFS / f"{kind}.md",
            fields,
            _SCHEMA,
            job.folder,
            writes=True,
            check=lambda answer: _accept(job, work, problem, answer),
        )

    name = kind
    while (answer := run.ask(name, Json, step).value).get("decline"):
        stop = (
            f"The agent declined the work:\n{fence(answer['summary'])}\n"
            "Tell the user. They can answer with:\n"
            f"  {briefs.command(run.store, run.state, 'revise', 'ANSWER')}"
        )
        pause(run, f"{name}-declined", Blocked(stop, declined=answer["summary"]))
        name += "-again"
    return Work(**answer)


def _accept(job: Job, work: Work, problem: Problem, answer: Json) -> Json:
    if answer.get("decline"):
        return answer
    items = evidence.updated(work.evidence, answer.get("evidence", []), len(job.terms.criteria))
    message = closing_nothing(answer["summary"])
    head = worktrees.commit_all(job.repo, job.folder, job.branch, message, hooks=True, leave=job.leave)
    if problem.needs_commit and head == work.head:
        raise Invalid("Nothing changed. Fix the findings, or decline and say why.")
    for commit in filter(None, (problem.onto, work.published)):
        if not job.repo.is_ancestor(commit, head):
            raise Invalid(f"{job.branch} must contain commit {commit}, and does not.")
    if job.ticket.is_hosted or job.order.remote:
        known = filter(None, (job.fork(head), work.head, work.published))
        if guards.closes_tickets(job.repo.text("log", "--format=%B", head, "--not", *known, "--")):
            raise Invalid("A commit message of yours has a closing keyword, such as `fixes #1`. Reword it.")
    description = answer.get("description", work.description)
    summary = work.summary or answer["summary"]
    job.state.work = replace(work, head=head, summary=summary, evidence=items, description=description)
    job.state.save(job.run.store)
    return asdict(job.state.work)
