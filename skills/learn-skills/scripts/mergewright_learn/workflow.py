"""The steps that need an agent: writing a lesson, and writing a merged skill."""

import argparse
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from mergewright import codec, shapes
from mergewright.errors import Blocked, Invalid, Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.redact import redact
from mergewright.steps.model import Outcome, Start, Step
from mergewright.steps.run import Run
from mergewright.steps.stored import Stored
from mergewright.text import fence, say
from mergewright_learn import candidates, curate, drafts, gates, lesson, mining, views
from mergewright_learn.candidates import CandidateStore
from mergewright_learn.curate import Merge, MergedText, Survey
from mergewright_learn.lesson import Lesson
from mergewright_learn.places import SCOPES, Places
from mergewright_learn.views import SkillFacts

_BRIEFS = Path(__file__).parents[2] / "references"
_TEXT = {"description": lesson.DESCRIPTION, "body": shapes.TEXT}
_LESSON = shapes.obj(
    {"keep": shapes.FLAG}, name=lesson.NAME, scope=shapes.choice(*SCOPES), **_TEXT, why=shapes.TEXT
)


@dataclass(frozen=True)
class Request:
    curate: bool = False
    candidates: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Drafted:
    text: str  # for the user
    draft: SkillFacts


@dataclass(frozen=True)
class Skipped:
    text: str


@dataclass(frozen=True)
class MigratedAnswers:
    """By candidate: what a journal of format 1 had answered. Asking again would overwrite its draft."""

    drafted: dict[str, Drafted] = field(default_factory=dict)
    skipped: dict[str, Skipped] = field(default_factory=dict)


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    places = Places(repo)
    trusted = _trusted_commit(repo)
    if args.curate:
        return Start("curate", "Curate learned skills", {"curate": True, "trusted": trusted})
    if args.candidates and args.transcripts:
        raise Usage("Name candidates or --transcripts, not both: `mine --transcripts` lists the candidates.")
    store = CandidateStore(places)
    named = [store.find(name).id for name in args.candidates]
    chosen = named or _eligible(places, args.transcripts)
    return Start("-".join(named) or "lessons", "Write lessons", {"candidates": chosen, "trusted": trusted})


def body(run: Run, data: Json) -> Outcome:
    places = Places(run.repo)
    request = codec.decode(Request, data)
    if request.curate:
        return _curate(run, places)
    return _write_lessons(run, places, request)


def migrate(run: Run, journal: Json) -> None:
    with _migrated_answers(run).editing() as answers:
        for name in journal.get("candidates", ()):
            if f"lesson-{name}" not in journal:
                continue
            answer = journal[f"lesson-{name}"]["value"]
            if "name" in answer:
                answers.drafted[name] = Drafted(answer["text"], codec.decode(SkillFacts, answer))
            else:
                answers.skipped[name] = Skipped(answer["text"])


def _migrated_answers(run: Run) -> Stored[MigratedAnswers]:
    return run.store.lasting("migrated-answers", MigratedAnswers)


def _eligible(places: Places, transcripts: list[Path]) -> list[str]:
    verdicts, reading = mining.mine(places, transcripts)
    say(views.amount_read(reading))
    return [each.id for each in verdicts.eligible]


def _trusted_commit(repo: Repo) -> str:
    """Whose config may name the agents. With no base branch, only the user's own or an approved one."""
    return repo.default_commit() or "0" * 40


def _write_lessons(run: Run, places: Places, request: Request) -> Outcome:
    # Answered candidates stop being eligible, so a second `start` must not change this run's list.
    chosen = run.once("candidates", list[str], lambda: request.candidates)
    migrated = _migrated_answers(run).read()
    earlier: dict[str, Drafted | Skipped] = {**migrated.drafted, **migrated.skipped}
    asks = [partial(_ask_for_lesson, run, places, name) for name in chosen if name not in earlier]
    answers = [*earlier.values(), *run.together(asks, jobs=1)]

    text = "\n".join(answer.text for answer in answers)
    saved = [asdict(each.draft) | {"text": each.text} for each in answers if isinstance(each, Drafted)]
    return Outcome(
        "drafted" if saved else "nothing_learned",
        text or "No lesson is eligible. `list` shows what is pending, and why.",
        {"drafts": saved},
    )


def _ask_for_lesson(run: Run, places: Places, name: str) -> Drafted | Skipped:
    return run.ask(f"lesson-{name}", Drafted | Skipped, partial(_lesson_step, places, name)).value


def _lesson_step(places: Places, name: str) -> Step[Drafted | Skipped]:
    store = CandidateStore(places)
    suggestion = gates.suggest(places, store, name)
    learned = {skill.lesson.name for skill in lesson.existing(places) if skill.lesson.sources}
    return Step(
        kind="lesson",
        title=f"Write lesson {name}",
        brief=_BRIEFS / "lesson.md",
        fields={
            "evidence": fence(views.evidence(suggestion, store.find(name))),
            "scope": suggestion.scope,
            "learned": ", ".join(sorted(learned)) or "none",
        },
        schema=_LESSON,
        cwd=places.here,
        check=partial(_accept_lesson, places, name),
    )


def _accept_lesson(places: Places, name: str, answer: Json) -> Drafted | Skipped:
    needed = ("name", "scope", *_TEXT) if answer["keep"] else ("why",)
    if missing := [key for key in needed if key not in answer]:
        raise Invalid(f"The answer lacks {', '.join(missing)}.")
    if not answer["keep"]:
        with candidates.editing(places) as store:
            why = store.skip(name, f"the agent skipped it: {answer['why']}")
        return Skipped(f"Candidate {name}: {why}")
    written = Lesson(answer["name"], answer["description"], answer["body"], answer["scope"], ("agent",))
    taken = {each.lesson.name for each in drafts.every(places) if each.lesson.body != written.body.strip()}
    if written.name in taken and name not in CandidateStore(places).decided:
        raise Invalid(f"Another draft is named {written.name}, and would be lost. Choose another name.")
    draft = drafts.save(places, written, [name])
    return Drafted(views.saved(places, draft), SkillFacts.of_draft(places, draft))


def _curate(run: Run, places: Places) -> Outcome:
    found = run.once("survey", Survey, lambda: curate.survey(places))
    branches = [partial(_merge, run, places, group) for group in found.groups]
    output = curate.report(found, run.together(branches, jobs=1))
    return Outcome("curated", output.text, output.data)


def _merge(run: Run, places: Places, group: list[str]) -> Merge:
    def merge() -> Merge:
        try:
            written = run.ask(f"write-{group[0]}", MergedText, partial(_merge_step, places, group)).value
        except Blocked as error:
            return replace(curate.merge(places, group), fallback=str(error))
        return curate.merge(places, group, written)

    return run.once(f"merge-{group[0]}", Merge, merge)


def _merge_step(places: Places, group: list[str]) -> Step[MergedText]:
    parts = [fence(f"{part.description}\n\n{part.body}") for part in curate.parts_of(places, group)]
    return Step(
        kind="merge",
        title=f"Merge {', '.join(group)}",
        brief=_BRIEFS / "merge.md",
        fields={"parts": "\n\n".join(parts)},
        schema=shapes.obj(_TEXT),
        cwd=places.here,
        check=lambda answer: MergedText(redact(answer["description"]), redact(answer["body"])),
    )
