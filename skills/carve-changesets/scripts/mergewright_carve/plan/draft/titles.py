"""Naming drafted changesets after their commits, or else after what they add."""

import posixpath
from collections import Counter

from mergewright.text import clip, count, one_line
from mergewright_carve.plan.draft.facts import Facts
from mergewright_carve.plan.draft.groups import Knot, Phase
from mergewright_carve.plan.history import History
from mergewright_carve.plan.plans import Changeset

_APART = {
    Phase.RENAMES: "Rename",
    Phase.DEPENDENCIES: "Update dependencies in",
    Phase.MECHANICAL: "Make mechanical edits to",
    Phase.GENERATED_FIRST: "Regenerate",
    Phase.GENERATED: "Regenerate",
}
_LISTED = 10


def titled(groups: list[list[Knot]], history: History) -> list[Changeset]:
    shares = [_lines_by_commit(group) for group in groups]
    totals = sum(shares, Counter[int]())
    changesets = []
    for group, share in zip(groups, shares, strict=True):
        members = [facts for knot in group for facts in knot.members]
        ranked = [number for number, _ in share.most_common()]
        subjects = list(dict.fromkeys(one_line(history.commits[number].subject) for number in ranked))
        if len({knot.phase for knot in group}) == 1 and group[0].phase in _APART:
            named = [facts for facts in members if facts.piece.kind == "rename"] or members
            title = f"{_APART[group[0].phase]} {_files(named)}"
        elif ranked and share[ranked[0]] > 0.8 * totals[ranked[0]] and any(map(str.isalnum, subjects[0])):
            # A reviewer must not take a mixed changeset for that one commit.
            mostly = share[ranked[0]] > 0.8 * share.total() or len(subjects) == 1
            title = subjects[0] if mostly else f"{clip(subjects[0], 90)}, and more"
        else:
            title = _by_content(members)
        changesets.append(
            Changeset(clip(one_line(title), 100), _origins(subjects, title), [f.piece for f in members])
        )
    return changesets


def _lines_by_commit(group: list[Knot]) -> Counter[int]:
    lines: Counter[int] = Counter()
    for facts in (facts for knot in group for facts in knot.members if facts.commits):
        lines[max(facts.commits)] += facts.piece.size
    return lines


def _by_content(members: list[Facts]) -> str:
    subject = [facts for facts in members if facts.role == "code"] or members
    subject.sort(key=lambda facts: -facts.piece.size)
    for verb, names in (
        ("Add", [name for facts in subject for name, top in facts.brings.items() if top]),
        ("Remove", [name for facts in subject for name, top in facts.drops.items() if top]),
        ("Change", [name for facts in subject for name in sorted(facts.inside)]),
    ):
        if names := list(dict.fromkeys(names)):
            more = " and more" if len(names) > 2 else ""
            return f"{verb} {b', '.join(names[:2]).decode()}{more} in {_files(subject)}"
    statuses = {facts.piece.file.diff.status for facts in members}
    verb = "Add" if statuses == {"A"} else "Remove" if statuses == {"D"} else "Update"
    return f"{verb} {_files(members)}"


def _files(members: list[Facts]) -> str:
    paths = sorted({facts.path for facts in members})
    if len(paths) <= 2:
        return " and ".join(map(posixpath.basename, paths))
    folder = posixpath.commonpath(paths)
    return count(len(paths), "file") + (f" of {folder}" if folder else "")


def _origins(subjects: list[str], title: str) -> str:
    if subjects in ([], [title]):
        return ""
    more = [f"and {len(subjects) - _LISTED} more"] if len(subjects) > _LISTED else []
    return "From the commits:\n" + "\n".join(f"- {clip(row, 200)}" for row in subjects[:_LISTED] + more)
