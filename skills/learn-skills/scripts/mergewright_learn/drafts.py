"""Drafts: lessons that have passed the gates, kept outside the hosts' skill folders."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from mergewright import redact, shapes
from mergewright.errors import Invalid, Usage
from mergewright.text import one_line, plain, say
from mergewright_learn import approvals, candidates, gates, history, lesson, locality, storage, words
from mergewright_learn.evidence import review_reasons
from mergewright_learn.lesson import Lesson, SkillFile
from mergewright_learn.places import SCOPES, Places, Scope

_FEWEST_WORDS = 3
_ONE_MACHINE = "it is specific to one machine ({}); use a relative path or ~"


def every(places: Places) -> list[SkillFile]:
    return [skill for skill in lesson.existing(places) if skill.path.is_relative_to(places.drafts)]


def find(places: Places, name: str) -> SkillFile:
    known = {path.parent.name: path for path in places.drafts.glob("*/SKILL.md")}
    if name not in known:
        raise Usage(f"There is no draft {name!r}; {shapes.nearest(name, known)}")
    return SkillFile.read(known[name])


def save(places: Places, new: Lesson, candidate_ids: Sequence[str] = ()) -> SkillFile:
    """Clean a lesson, hold it to the gates, and store it. It inherits the provenance of its evidence."""
    new = _cleaned(places, new)
    with candidates.editing(places) as store:
        evidence = [gates.suggest(places, store, name) for name in candidate_ids]
        skills = list(lesson.existing(places))
        earlier = [skill.lesson for skill in skills if skill.lesson.name == new.name]
        new = new.with_sources(*(source for each in evidence for source in each.sources))
        # Saving again under the same name must not shed a source that needs review.
        new = new.with_sources(*(source for each in earlier for source in each.sources))
        new = _narrowed(places, new, evidence)
        check(places, new)
        if repeats := gates.duplicate_of(new, skills):
            raise Invalid(f"Not saved: {repeats}. To update that skill, give this one its name.")
        path = places.drafts / new.name / "SKILL.md"
        storage.write(path, new.text())
        store.decided |= dict.fromkeys(candidate_ids, f"it was saved as {new.name}")
    draft = SkillFile.read(path)
    if not review_reasons(draft.lesson.sources):
        # In a sandbox the user's folder is read-only; the draft then waits for an approval.
        with suppress(OSError):
            approvals.approve(draft)
    return draft


def check(places: Places, new: Lesson) -> None:
    """What holds for every skill that we store or install."""
    problems = []
    if home := locality.home_path(new.prose):
        problems.append(_ONE_MACHINE.format(home))
    elif locality.had_home(new.prose):
        problems.append(_ONE_MACHINE.format("a home folder"))
    if new.scope == Scope.GLOBAL and (tie := locality.project_tie(new.prose, places.here)):
        problems.append(f"it cannot be global: {tie}")
    if new.scope == Scope.PROJECT and places.project_is_global:
        problems.append(f"it is for a project, and {gates.SAME_FOLDERS}")
    if len(new.body) > lesson.MAX_BODY:
        problems.append(f"its body is over {lesson.MAX_BODY:,} characters")
    if len(words.of(new.body)) < _FEWEST_WORDS:
        problems.append("its body says too little")
    if new.scope not in SCOPES:
        problems.append("it has no scope; save it with --scope")
    if problems:
        raise Invalid(f"{new.name} is refused: {'; '.join(problems)}.")


def discard(draft: SkillFile) -> None:
    history.remove_skill_file(draft.path)


def inert(text: str) -> str:
    """Claude Code runs "!`command`" as it loads a skill, and control characters hide text from a reader."""
    return re.sub(r"(?<!\S)!(?=`)|(?<=```)!", r" ! ", plain(text))


def _narrowed(places: Places, new: Lesson, evidence: list[gates.Suggestion]) -> Lesson:
    """A global lesson that holds only for this project becomes the project's."""
    if new.scope != Scope.GLOBAL:
        return new
    reason = locality.project_tie(new.prose, places.here)
    if not reason and any(each.scope is Scope.PROJECT for each in evidence):
        reason = "its evidence is from this project"
    if not reason:
        return new
    say(f"{new.name} is for this project, not global: {reason}.")
    return replace(new, scope=Scope.PROJECT)


def _cleaned(places: Places, new: Lesson) -> Lesson:
    # Refuse a huge text before the time is spent on redacting it.
    if len(new.body) > 10 * lesson.MAX_BODY:
        check(places, new)
    roots = [*map(str, places.trees)] if places.repo else []

    def clean(text: str) -> str:
        portable = locality.relative(plain(text), roots)
        return inert(redact.redact(portable)).strip()

    description = clean(one_line(new.description))
    body = clean(new.body)
    cleaned = lesson.parse(replace(new, description=description, body=body).text(), "the lesson")
    return cleaned.with_sources("secret") if redact.MARK in description + body else cleaned
