"""The steps that need an agent: writing a lesson, and writing a merged skill."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mergewright import shapes
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked, Invalid, Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.redact import redact_all
from mergewright.steps.model import Outcome, Start, Step
from mergewright.steps.run import Run
from mergewright.text import fence, say
from mergewright_learn import approvals, curate, drafts, gates, ledger, lesson, mining, views
from mergewright_learn.lesson import Lesson
from mergewright_learn.places import SCOPES, Places

_BRIEFS = Path(__file__).parents[2] / "references"
_TEXT = {"description": lesson.DESCRIPTION, "body": shapes.TEXT}
_LESSON = shapes.obj(
    {"keep": shapes.FLAG}, name=lesson.NAME, scope=shapes.choice(*SCOPES), **_TEXT, why=shapes.TEXT
)


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    places = Places(repo)
    trusted = {"trusted": _base(repo)}
    if args.curate:
        return Start("curate", "Curate learned skills", {"curate": True, **trusted})
    if args.candidates and args.transcripts:
        raise Usage("Name candidates or --transcripts, not both: `mine --transcripts` lists the candidates.")
    known = ledger.Ledger(places)
    named = [known.find(name)["id"] for name in args.candidates]
    chosen = named or _eligible(places, args.transcripts)
    return Start("-".join(named) or "lessons", "Write lessons", {"candidates": chosen, **trusted})


def _eligible(places: Places, given: list[Path]) -> list[str]:
    verdicts, tally = mining.mine(places, given)
    say(views.read(tally))
    return [each.id for each in verdicts.eligible]


def _base(repo: Repo) -> str:
    """Whose config may name the agents. With no base branch, only the user's own or an approved one."""
    try:
        return repo.commit(repo.default_branch())
    except Usage:
        return "0" * 40


def body(run: Run, request: Json) -> Outcome:
    places = Places(run.repo)
    if request.get("curate"):
        return _curate(run, places)
    # Answered candidates stop being eligible, so a second `start` must not change this run's list.
    chosen = run.once("candidates", UNTYPED, lambda: request["candidates"])
    asks = [partial(run.ask, f"lesson-{name}", Json, partial(_lesson_step, places, name)) for name in chosen]
    answers = [answer.value for answer in run.together(asks, jobs=1)]
    saved = [answer for answer in answers if "name" in answer]
    lines = [answer["text"] for answer in answers] or [
        "No lesson is eligible. `list` shows what is pending, and why."
    ]
    return Outcome("drafted" if saved else "nothing_learned", "\n".join(lines), {"drafts": saved})


def _lesson_step(places: Places, name: str) -> Step[Json]:
    known = ledger.Ledger(places)
    suggestion = gates.suggest(places, known, name)
    ours = {skill.lesson.name for skill in lesson.existing(places) if skill.lesson.sources}
    fields = {
        "evidence": fence(views.evidence(suggestion, known.find(name))),
        "scope": suggestion.scope,
        "learned": ", ".join(sorted(ours)) or "none",
    }
    check = partial(_accept, places, name)
    return Step(
        "lesson", f"Write lesson {name}", _BRIEFS / "lesson.md", fields, _LESSON, places.here, check=check
    )


def _accept(places: Places, name: str, answer: Json) -> Json:
    needed = ("name", "scope", *_TEXT) if answer["keep"] else ("why",)
    if missing := [key for key in needed if key not in answer]:
        raise Invalid(f"The answer lacks {', '.join(missing)}.")
    if not answer["keep"]:
        with ledger.editing(places) as known:
            why = known.skip(name, f"the agent skipped it: {answer['why']}")
        return {"text": f"Candidate {name}: {why}"}
    written = Lesson(answer["name"], answer["description"], answer["body"], answer["scope"], ("agent",))
    taken = {each.lesson.name for each in drafts.every(places) if each.lesson.body != written.body.strip()}
    if written.name in taken and name not in ledger.Ledger(places).decided:
        raise Invalid(f"Another draft is named {written.name}, and would be lost. Choose another name.")
    draft = drafts.save(places, written, [name])
    return views.skill_facts(draft, approvals.wanted(places, draft)) | {"text": views.saved(places, draft)}


def _curate(run: Run, places: Places) -> Outcome:
    found = run.once("survey", UNTYPED, lambda: curate.survey(places))
    branches: list[Callable[[], Json]] = [partial(_merge, run, places, group) for group in found["groups"]]
    output = curate.report(found, run.together(branches, jobs=1))
    return Outcome("curated", output.text, output.data)


def _merge(run: Run, places: Places, group: list[str]) -> Json:
    def step() -> Step[Json]:
        parts = "\n\n".join(
            fence(f"{part.description}\n\n{part.body}") for part in curate.parts_of(places, group)
        )
        title, schema = f"Merge {', '.join(group)}", shapes.obj(_TEXT)
        return Step(
            "merge", title, _BRIEFS / "merge.md", {"parts": parts}, schema, places.here, check=redact_all
        )

    def merge() -> Json:
        try:
            written = run.ask(f"write-{group[0]}", Json, step).value
        except Blocked as error:
            return curate.merge(places, group) | {"fallback": str(error)}
        return curate.merge(places, group, written)

    return run.once(f"merge-{group[0]}", UNTYPED, merge)
