"""Naming drafted changesets after their commits, or else after what they add."""

import posixpath
from collections import Counter
from collections.abc import Iterable

from mergewright.text import clip, count, one_line
from mergewright_carve.plan.changesets import Changeset
from mergewright_carve.plan.draft.facts import Facts, Role
from mergewright_carve.plan.draft.groups import Group, Phase
from mergewright_carve.plan.history import History
from mergewright_carve.plan.inventory import Kind

_VERBS = {
    Phase.RENAMES: "Rename",
    Phase.DEPENDENCIES: "Update dependencies in",
    Phase.MECHANICAL: "Make mechanical edits to",
    Phase.GENERATED_FIRST: "Regenerate",
    Phase.GENERATED: "Regenerate",
}
_MOST = 0.8
_LISTED = 10  # commits in a description


def titled(parts: list[list[Group]], history: History) -> list[Changeset]:
    totals = _lines_by_commit(facts for part in parts for facts in _members(part))
    return [_changeset(part, history, totals) for part in parts]


def _changeset(part: list[Group], history: History, totals: Counter[int]) -> Changeset:
    members = _members(part)
    lines = _lines_by_commit(members)
    ranked = [number for number, _ in lines.most_common()]
    subjects = list(dict.fromkeys(one_line(history.commits[number].subject) for number in ranked))
    holds_a_commit = bool(ranked) and lines[ranked[0]] > _MOST * totals[ranked[0]]
    phase = part[0].phase
    if phase in _VERBS and all(group.phase is phase for group in part):
        renames = [facts for facts in members if facts.piece.kind is Kind.RENAME]
        title = f"{_VERBS[phase]} {_files(renames or members)}"
    elif holds_a_commit and any(map(str.isalnum, subjects[0])):
        # A reviewer must not take a mixed changeset for that one commit.
        mixed = len(subjects) > 1 and lines[ranked[0]] <= _MOST * lines.total()
        title = f"{clip(subjects[0], 90)}, and more" if mixed else subjects[0]
    else:
        title = _by_content(members)
    pieces = [facts.piece for facts in members]
    return Changeset(clip(one_line(title), 100), _origins(subjects, title), pieces)


def _members(part: list[Group]) -> list[Facts]:
    return [facts for group in part for facts in group.members]


def _lines_by_commit(members: Iterable[Facts]) -> Counter[int]:
    lines = Counter[int]()
    for facts in members:
        if facts.commits:
            lines[max(facts.commits)] += facts.piece.size
    return lines


def _by_content(members: list[Facts]) -> str:
    code = [facts for facts in members if facts.role is Role.CODE]
    largest_first = sorted(code or members, key=lambda facts: -facts.piece.size)
    names_by_verb = {
        "Add": [name for facts in largest_first for name, top in facts.defines.items() if top],
        "Remove": [name for facts in largest_first for name, top in facts.undefines.items() if top],
        "Change": [name for facts in largest_first for name in sorted(facts.inside)],
    }
    for verb, names in names_by_verb.items():
        if unique := list(dict.fromkeys(names)):
            named = b", ".join(unique[:2]).decode(errors="replace")
            more = " and more" if len(unique) > 2 else ""
            return f"{verb} {named}{more} in {_files(largest_first)}"
    if all(facts.file.is_new for facts in members):
        return f"Add {_files(members)}"
    if all(facts.file.is_deleted for facts in members):
        return f"Remove {_files(members)}"
    return f"Update {_files(members)}"


def _files(members: list[Facts]) -> str:
    paths = sorted({facts.path for facts in members})
    if len(paths) <= 2:
        return " and ".join(map(posixpath.basename, paths))
    folder = posixpath.commonpath(paths)
    where = f" of {folder}" if folder else ""
    return count(len(paths), "file") + where


def _origins(subjects: list[str], title: str) -> str:
    if subjects in ([], [title]):
        return ""
    rows = subjects[:_LISTED]
    if len(subjects) > _LISTED:
        rows.append(f"and {len(subjects) - _LISTED} more")
    return "From the commits:\n" + "\n".join(f"- {clip(row, 200)}" for row in rows)
