"""Which candidates are worth a skill, each with its reason."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum

from mergewright.files import Json
from mergewright.text import count
from mergewright_learn import lesson, locality, shell, words
from mergewright_learn.candidates import CandidateStore
from mergewright_learn.evidence import Example, Kind, review_reasons
from mergewright_learn.lesson import Lesson, SkillFile
from mergewright_learn.places import Places, Scope

DUPLICATE = 0.85
SAME_FOLDERS = "the project's skill folder is the global one here; run this in the project's repository"
# What a project does by habit, and what its reviews and CI say, holds for that project.
_PROJECT_KINDS = (Kind.REPEATED, Kind.PROCEDURE, Kind.FINDING, Kind.CI, Kind.FEEDBACK)
_SOURCE_POINTS = {"user": 15, "run": 12, "transcript": 8}


class Status(StrEnum):
    ELIGIBLE = "eligible"
    PENDING = "pending"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Suggestion:
    """A candidate as the gates see it. `--json` prints these fields."""

    id: str
    kind: Kind
    title: str
    name: str
    commands: list[str]
    occurrences: int
    scope: Scope
    sources: list[str]
    needs_review: list[str]
    score: int
    status: Status = Status.ELIGIBLE
    reason: str = ""


@dataclass(frozen=True)
class Verdicts:
    ranked: list[Suggestion] = field(default_factory=list)  # best first

    @property
    def eligible(self) -> list[Suggestion]:
        return self.with_status(Status.ELIGIBLE)

    def with_status(self, status: Status) -> list[Suggestion]:
        return [each for each in self.ranked if each.status is status]

    def json(self) -> Json:
        return {status.value: [asdict(each) for each in self.with_status(status)] for status in Status}


def judge(places: Places, store: CandidateStore) -> Verdicts:
    gates = _Gates(places, store)
    suggestions = [suggest(places, store, name) for name in store.candidates]
    return Verdicts([gates.decide(each) for each in sorted(suggestions, key=_rank)])


def suggest(places: Places, store: CandidateStore, name: str) -> Suggestion:
    candidate = store.find(name)
    example = candidate.best
    worded = lesson.from_evidence(candidate)
    sources = store.sources(candidate)
    if places.state_is_tracked:
        sources.append("repository")
    return Suggestion(
        id=name,
        kind=example.kind,
        title=example.title,
        name=worded.name,
        commands=example.commands,
        occurrences=store.occurrences(candidate),
        scope=_scope(places, example, worded),
        sources=sources,
        needs_review=review_reasons(sources),
        score=_score(example, worded, sources),
    )


def duplicate_of(new: Lesson, skills: Iterable[SkillFile]) -> str | None:
    """Why a lesson repeats a skill of another name. The same name is an update."""
    for skill in skills:
        alike = words.similarity(new.words, skill.lesson.words)
        if alike >= DUPLICATE and skill.lesson.name not in (new.name, *new.replaces):
            return f"it repeats the skill {skill.lesson.name} ({alike:.0%} of their words are the same)"
    return None


def _scope(places: Places, example: Example, worded: Lesson) -> Scope:
    if example.kind in _PROJECT_KINDS or example.files or locality.project_tie(worded.body, places.here):
        return Scope.PROJECT
    # Which package manager or runner is the right one is a project's choice.
    if example.commands and shell.swaps_tool(example.wrong, example.commands[-1]):
        return Scope.PROJECT
    return Scope.GLOBAL


def _score(example: Example, worded: Lesson, sources: list[str]) -> int:
    """Out of 100."""
    score = min(20, len(words.of(worded.body))) + min(10, len(words.of(worded.description)))
    if example.verified:
        score += 30
    if example.commands:
        score += 15
    if example.wrong or example.files:
        score += 10
    if not review_reasons(sources):
        score += max(_SOURCE_POINTS.get(source, 0) for source in sources)
    return score


def _rank(suggestion: Suggestion) -> tuple[int, int, str]:
    return -suggestion.score, -suggestion.occurrences, suggestion.id


class _Gates:
    """Give it the suggestions best first: each one that it finds eligible counts against the later ones."""

    def __init__(self, places: Places, store: CandidateStore) -> None:
        self.places = places
        self.store = store
        self.chosen: list[Suggestion] = []
        self.skills = list(lesson.existing(places)) if store.candidates else []
        guides = (places.here / name for name in ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"))
        self.written = {path.name: path.read_text("utf-8", "replace") for path in guides if path.is_file()}
        self.written |= {f"the skill {skill.lesson.name}": skill.text for skill in self.skills}

    def decide(self, suggestion: Suggestion) -> Suggestion:
        if objection := self._objection(suggestion):
            return replace(suggestion, status=Status.REJECTED, reason=objection)
        if reason := self._reason_to_wait(suggestion):
            return replace(suggestion, status=Status.PENDING, reason=reason)
        self.chosen.append(suggestion)
        if suggestion.kind is Kind.REQUEST:
            return replace(suggestion, reason="you asked for it to be saved")
        return replace(suggestion, reason=_seen(suggestion))

    def _objection(self, suggestion: Suggestion) -> str | None:
        candidate = self.store.find(suggestion.id)
        if settled := self.store.decided.get(suggestion.id) or candidate.best.flaw:
            return settled
        if suggestion.scope is Scope.PROJECT and self.places.project_is_global:
            return f"it is specific to a project, and {SAME_FOLDERS}"
        if suggestion.kind is Kind.REPEATED and (where := self._where_written(suggestion.commands[0])):
            return f"the command is already in {where}"
        return duplicate_of(lesson.from_evidence(candidate), self.skills)

    def _reason_to_wait(self, suggestion: Suggestion) -> str | None:
        settings = self.places.settings
        seen = _seen(suggestion)
        if suggestion.occurrences < settings.min_occurrences and suggestion.kind is not Kind.REQUEST:
            conversations = self.store.conversations(self.store.find(suggestion.id))
            if len(conversations) > suggestion.occurrences:
                seen += f", and in others more than {count(settings.prune_days, 'day')} apart (prune_days)"
            return f"{seen}; min_occurrences is {settings.min_occurrences}"
        if len(self.chosen) >= settings.max_per_run:
            return f"{seen}, but ranked below the top {len(self.chosen)} (max_per_run)"
        return None

    def _where_written(self, command: str) -> str | None:
        texts = self.written | {f"candidate {each.id}": "\n".join(each.commands) for each in self.chosen}
        whole_command = re.compile(rf"{re.escape(command)}(?![\w:-])")
        return next((where for where, text in texts.items() if whole_command.search(text)), None)


def _seen(suggestion: Suggestion) -> str:
    return f"seen in {count(suggestion.occurrences, 'conversation')}"
