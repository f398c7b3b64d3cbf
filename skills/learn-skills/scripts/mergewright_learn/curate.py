"""Merging the learned global skills that overlap, and flagging the stale ones."""

import time
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from itertools import pairwise

from mergewright.cli import Output
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.text import clip
from mergewright_learn import approvals, drafts, history, install, last_use, lesson, locality, words
from mergewright_learn.candidates import DAY
from mergewright_learn.evidence import TRUSTED_SOURCES, UNTRUSTED_SOURCES
from mergewright_learn.lesson import Lesson, SkillFile
from mergewright_learn.places import Places, Scope

OVERLAP = 0.5


@dataclass(frozen=True)
class Stale:
    name: str
    days: int


@dataclass(frozen=True)
class LeftAlone:
    name: str
    reason: str


@dataclass(frozen=True)
class Survey:
    """What curation would do."""

    groups: list[list[str]]  # of names to merge
    stale: list[Stale]
    left: list[LeftAlone]


@dataclass(frozen=True)
class MergedText:
    """An agent's wording of a merge."""

    description: str
    body: str


class Author(StrEnum):
    AGENT = "agent"
    MECHANICAL = "mechanical"


class MergeStatus(StrEnum):
    MERGED = "merged"
    DRAFTED = "drafted"
    UNMERGED = "unmerged"


@dataclass(frozen=True)
class Merge:
    name: str
    parts: list[str]
    by: Author = Author.MECHANICAL
    status: MergeStatus = MergeStatus.UNMERGED
    reason: str = ""
    fallback: str | None = None  # why the agent's text was not used; None if no agent was asked

    def json(self) -> Json:
        return {key: value for key, value in asdict(self).items() if value is not None}


def survey(places: Places) -> Survey:
    ours, left = _curatable(places)
    # A merge is saved as a draft, so it must neither overwrite one nor be made twice.
    waiting = {name for draft in drafts.every(places) for name in (draft.lesson.name, *draft.lesson.replaces)}
    left += [LeftAlone(name, "a draft that changes it waits") for name in ours if name in waiting]
    free = [ours[name].lesson for name in sorted(ours) if name not in waiting]
    return Survey(_groups(free), _stale(places, ours), left)


def parts_of(places: Places, names: list[str]) -> list[Lesson]:
    ours, _ = _curatable(places)
    return [ours[name].lesson for name in names if name in ours]


def merge(places: Places, names: list[str], written: MergedText | None = None) -> Merge:
    """Merge with an agent's text if it is sound, and mechanically otherwise."""
    parts = parts_of(places, names)
    result = Merge(names[0], names)
    if len(parts) < len(names):
        return replace(result, reason="a part has changed meanwhile")
    merged = _joined(parts)
    if written:
        proposed = replace(merged, description=written.description, body=written.body.strip())
        result = replace(result, fallback=_fault_in(places, proposed, parts))
        if not result.fallback:
            merged = proposed.with_sources("agent")
            result = replace(result, by=Author.AGENT)
    try:
        draft = drafts.save(places, merged)
    except Invalid as error:
        return replace(result, reason=str(error))
    if reasons := approvals.reasons_to_review(places, draft):
        return replace(result, status=MergeStatus.DRAFTED, reason=f"it needs review: {'; '.join(reasons)}")
    install.promote(places, draft)
    return replace(result, status=MergeStatus.MERGED, reason=f"`undo {draft.lesson.name}` reverses it")


def report(found: Survey, merges: list[Merge]) -> Output:
    lines = []
    for each in merges:
        lines.append(f"{each.status.capitalize()}: {', '.join(each.parts)} -> {each.name} ({each.reason})")
        if each.fallback:
            lines.append(f"  The agent's text was not used: {each.fallback}")
    if not merges:
        lines += [f"Would merge: {', '.join(group)}" for group in found.groups]
    lines += [f"Stale: {each.name} (not changed or seen in use for {each.days} days)" for each in found.stale]
    lines += [f"Left alone: {each.name} ({each.reason})" for each in found.left]
    text = "\n".join(lines) or "Nothing overlaps, and nothing is stale."
    return Output(text, asdict(found) | {"merges": [each.json() for each in merges]})


def _stale(places: Places, skills: dict[str, SkillFile]) -> list[Stale]:
    used = last_use.read()
    stale = []
    for name, skill in skills.items():
        touched = max(skill.path.stat().st_mtime, used.get(name, 0))
        idle_days = (time.time() - touched) / DAY
        if idle_days > places.settings.stale_days:
            stale.append(Stale(name, int(idle_days)))
    return stale


def _curatable(places: Places) -> tuple[dict[str, SkillFile], list[LeftAlone]]:
    """The learned global skills that we may change, by name, and the others."""
    copies_by_name = defaultdict(list)
    for skill in install.learned(places, Scope.GLOBAL):
        copies_by_name[skill.lesson.name].append(skill)
    ours, left = {}, []
    for name, copies in copies_by_name.items():
        if objection := _objection(places, copies):
            left.append(LeftAlone(name, objection))
        else:
            ours[name] = copies[0]
    return ours, left


def _objection(places: Places, copies: list[SkillFile]) -> str | None:
    first = copies[0].lesson
    if not all(map(approvals.is_approved, copies)) or len({copy.hash for copy in copies}) > 1:
        return "it was edited, or was not written here"
    if any(len(list(copy.path.parent.iterdir())) > 1 for copy in copies):
        return "its folder holds other files"
    if not {*first.sources} <= {*TRUSTED_SOURCES, *UNTRUSTED_SOURCES}:
        return "its source is unknown"
    if first.scope != Scope.GLOBAL or locality.project_tie(first.prose, places.here):
        return "it is specific to a project"
    return None


def _groups(skills: list[Lesson]) -> list[list[str]]:
    """Every member of a group overlaps every other, so a chain of neighbours does not become one skill."""
    undone = history.undone_merges()

    def overlap(one: Lesson, other: Lesson) -> bool:
        kept_apart = any({one.name, other.name} <= names for names in undone)
        return not kept_apart and words.similarity(one.words, other.words) >= OVERLAP

    groups: list[list[Lesson]] = []
    for skill in skills:
        for group in groups:
            if all(overlap(skill, member) for member in group):
                group.append(skill)
                break
        else:
            groups.append([skill])
    return [[member.name for member in group] for group in groups if len(group) > 1]


def _joined(parts: list[Lesson]) -> Lesson:
    """The mechanical merge: each distinct section, once."""
    sections = dict.fromkeys(section for part in parts for section in _sections(part.body))
    descriptions = dict.fromkeys(part.description for part in parts)
    description = clip(" ".join(descriptions), lesson.MAX_DESCRIPTION)
    names = tuple(part.name for part in parts)
    merged = Lesson(names[0], description, "\n\n".join(sections), Scope.GLOBAL, replaces=names)
    return merged.with_sources(*(source for part in parts for source in part.sources))


def _sections(body: str) -> list[str]:
    """Cut at headings only: a repeated paragraph or code block may mean something else in its place."""
    from markdown_it import MarkdownIt

    lines = body.split("\n")
    tokens = MarkdownIt().parse(body)
    starts = [token.map[0] for token in tokens if token.type == "heading_open" and token.map]
    cuts = pairwise(sorted({0, *starts, len(lines)}))
    return ["\n".join(lines[start:end]).strip() for start, end in cuts]


def _fault_in(places: Places, merged: Lesson, parts: list[Lesson]) -> str:
    """Why an agent's merge cannot be used; empty if it can."""
    if merged.body.startswith("---") or merged.body.count("```") % 2:
        return "it has front matter or an unclosed code block"
    sizes = [len(part.body) for part in parts]
    if not min(sizes) / 2 <= len(merged.body) <= sum(sizes) * 1.1:
        return f"it has {len(merged.body)} characters, where the parts have {sum(sizes)}"
    lost = [code for part in parts for code in lesson.code_in(part.body) if code not in merged.body]
    if lost:
        return f"it leaves out {min(lost)!r}"
    try:
        drafts.check(places, merged)
    except Invalid as error:
        return str(error)
    return ""
