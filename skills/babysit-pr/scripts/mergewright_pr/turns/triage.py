"""The turn in which the agent judges failed checks and feedback, and fixes what it accepts."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mergewright import codec, files, shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.review.answers import require_each
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import count, one_line
from mergewright_pr.acting import reruns
from mergewright_pr.decisions import Action
from mergewright_pr.job import REFERENCES, Job, TurnResult
from mergewright_pr.state import Purpose
from mergewright_pr.turns import reviewing, rulings
from mergewright_pr.turns.rulings import Ruling
from mergewright_pr.turns.tasks import TriageTask
from mergewright_pr.turns.worktree import Worktree

BATCH = 40
_INLINE = 4800  # bytes of items in the brief itself


@dataclass(frozen=True)
class Triaged:
    """The agent's answer, as accepted."""

    rulings: list[Ruling]
    head: str  # with its new fixes, if it made any


def take(job: Job, turn: Run, task: TriageTask) -> TurnResult:
    pull = task.pull
    worktree = Worktree.open(job, turn, Purpose.TRIAGE, pull.head)
    triaged = turn.ask("triage", Triaged, lambda: _step(job, turn, task, worktree)).value
    fixes = [ruling for ruling in triaged.rulings if ruling.is_new_fix]
    others = [ruling for ruling in triaged.rulings if not ruling.is_new_fix]
    turn.do("recorded", lambda: rulings.record(job, task, others, triaged.head))
    if fixes:
        result = reviewing.review_and_push(job, turn, pull, triaged.head)
        # Only now is "fixed" true for anyone else.
        rulings.record(job, task, fixes, triaged.head)
    else:
        result = TurnResult()
        flaky = {ruling.id for ruling in others if ruling.action is Action.FLAKE}
        flakes = [entry.check for entry in task.checks if entry.id in flaky]
        reruns.rerun(job, pull.head, flakes, round_name=worktree.branch)
        worktree.close(pull.head)
    rulings.publish(job, task, triaged.rulings)
    return result


def _step(job: Job, turn: Run, task: TriageTask, worktree: Worktree) -> Step[Triaged]:
    entries = task.entries
    notes = [f"Not granted: {name}." for name in ("push", "rerun", "run-code") if not turn.grants.has(name)]
    if job.unpushed:
        notes.append(f"An earlier fix was overtaken by a push, and is in {job.unpushed[-1]}.")
    items = _shown([entry.text() for entry in entries.values()], turn.folder / "items.md")
    return Step(
        kind="triage",
        title=f"Judge {count(len(entries), 'item')} on #{task.pull.number}",
        brief=REFERENCES / "triage.md",
        fields={"url": task.pull.url, "notes": " ".join(notes), "items": items},
        schema=_schema(list(entries)),
        cwd=worktree.folder,
        writes=True,
        check=partial(_accept, task, worktree),
    )


def _schema(ids: list[str]) -> Json:
    actions = shapes.choice(*(action.value for action in Action))
    item = shapes.obj({"id": shapes.choice(*ids), "action": actions, "note": shapes.TEXT}, commit=shapes.TEXT)
    return shapes.obj({"items": shapes.listing(item)}, summary=shapes.TEXT)


def _shown(texts: list[str], overflow: Path) -> str:
    """Whole items only, so that none is judged by its beginning."""
    shown, rest, room = [], [], _INLINE
    for text in texts:
        size = len(text.encode(errors="backslashreplace")) + 2
        if size <= room:
            room -= size
            shown.append(text)
        else:
            rest.append(text)
    if rest:
        files.write(overflow, "\n\n".join(rest))
        shown.append(f"Read {count(len(rest), 'more item')} in {overflow}")
    return "\n\n".join(shown)


def _accept(task: TriageTask, worktree: Worktree, answer: Json) -> Triaged:
    entries = task.entries
    require_each(answer["items"], list(entries))
    accepted, problems = [], []
    for ruling in codec.decode(list[Ruling], answer["items"]):
        try:
            accepted.append(rulings.checked(worktree.repo, task.pull, entries[ruling.id], ruling))
        except Invalid as problem:
            problems.append(f"{ruling.id}: {problem}")
    if problems:
        raise Invalid(shapes.problem_list("The answer is invalid", problems))
    fixes = [f"- {one_line(ruling.note)}" for ruling in accepted if ruling.is_new_fix]
    if fixes:
        subject = answer.get("summary", "Address CI and review")
        return Triaged(accepted, worktree.commit("\n".join([subject, "", *fixes])))
    if worktree.is_edited():
        raise Invalid(f"{worktree.folder} has changes, but no item is `fixed` by them. Undo them, or say so.")
    return Triaged(accepted, task.pull.head)
