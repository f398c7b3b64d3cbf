"""Grouping the pieces that make no sense apart, and ordering the groups by what needs what."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Generic, TypeVar

from mergewright_carve.plan.draft.facts import Facts, Role
from mergewright_carve.plan.draft.needs import Graph, Pair, Rank

T = TypeVar("T", bound=Hashable)
_MANY_RESPACED = 3  # groups that only change white space, before they are worth a changeset


class Phase(IntEnum):
    """Groups of different phases are drafted into different changesets, in this order."""

    RENAMES = 0
    DEPENDENCIES = 1
    MECHANICAL = 2
    GENERATED_FIRST = 3  # what the main changes use
    MAIN = 4
    GENERATED = 5


_PHASES = {
    Role.RENAME: Phase.RENAMES,
    Role.LOCK: Phase.DEPENDENCIES,
    Role.MECHANICAL: Phase.MECHANICAL,
    Role.GENERATED: Phase.GENERATED,
}


@dataclass(eq=False)
class Group:
    """Pieces that a draft never parts, such as the hunks of one function and its test."""

    members: list[Facts]
    rank: Rank = field(default_factory=Rank)
    phase: Phase = Phase.MAIN
    needs: set["Group"] = field(default_factory=set)

    @property
    def size(self) -> int:
        """The lines that a reviewer must read."""
        return sum(
            facts.piece.size for facts in self.members if facts.role not in (Role.LOCK, Role.GENERATED)
        )

    @property
    def commits(self) -> set[int]:
        """Those that wrote its code. Any commit may touch the changelog or the imports."""
        of_code, latest_of_rest = set[int](), set[int]()
        for facts in self.members:
            if facts.role in (Role.CODE, Role.TEST) and not facts.is_import:
                of_code |= facts.commits
            elif facts.commits:
                latest_of_rest.add(max(facts.commits))
        return of_code or latest_of_rest


class _DisjointSets(Generic[T]):
    """Union-find. A set keeps the leader of the first item that is joined."""

    def __init__(self) -> None:
        self.parent: dict[T, T] = {}

    def leader(self, item: T) -> T:
        while (parent := self.parent.get(item, item)) != item:
            self.parent[item] = self.parent.get(parent, parent)
            item = parent
        return item

    def join(self, items: Iterable[T]) -> None:
        leaders = [self.leader(item) for item in items]
        for leader in leaders:
            self.parent[leader] = leaders[0]


def ordered(found: list[Facts], budget: int) -> list[Group]:
    """Every group after those that it needs, as far as cycles allow, and otherwise in the authors' order."""
    groups = _grouped(found, budget)
    _set_ranks(groups)
    graph = Graph(found, {facts: group.rank for group in groups for facts in group.members}, budget)
    groups = _with_companions(groups, filter(_possible, graph.companions()))
    group_of = _by_member(groups)
    for user, needed in filter(_possible, graph.edges()):
        if group_of[user] is not group_of[needed] and user.role is not Role.RENAME:
            group_of[user].needs.add(group_of[needed])
    _set_phases(groups)
    return list(_needs_first(groups))


def _by_member(groups: list[Group]) -> dict[Facts, Group]:
    return {facts: group for group in groups for facts in group.members}


def _possible(pair: Pair) -> bool:
    """What was finished before another piece was begun cannot need it, whatever names they share."""
    user, needed = pair
    # Many commits write the same import, so its own is uncertain.
    known = all(facts.commits and not facts.is_import for facts in pair)
    return not known or max(user.commits) >= min(needed.commits)


def _grouped(found: list[Facts], budget: int) -> list[Group]:
    sets = _DisjointSets[Hashable]()
    for facts in found:
        sets.join([facts, *_group_keys(facts, budget)])
    members = defaultdict(list)
    for facts in found:
        members[sets.leader(facts)].append(facts)
    return list(map(Group, members.values()))


def _group_keys(facts: Facts, budget: int) -> Iterator[Hashable]:
    """Pieces that share any of these keys are one group."""
    file = facts.file
    if facts.role is Role.RENAME:
        yield Role.RENAME
    elif facts.role is Role.LOCK:
        yield Role.LOCK, posixpath.dirname(file.path)
    elif facts.role is Role.MECHANICAL:
        yield Role.MECHANICAL, facts.substitution
    elif facts.role is Role.GENERATED or (file.is_new and file.size <= budget):
        yield file
    else:
        yield from ((file, scope) for scope in facts.scopes)
        yield from ((file, name) for name in facts.redefines & facts.inside)


def _set_ranks(groups: list[Group]) -> None:
    """Commits that share a group are one topic. Topics stay together, in the order that they began."""
    topics = _DisjointSets[int]()
    for group in groups:
        topics.join(group.commits)
    began: dict[int, int] = {}
    for number in sorted({number for group in groups for number in group.commits}):
        began.setdefault(topics.leader(number), number)
    for group in groups:
        last_commit = max(group.commits, default=-1)
        topic = began.get(topics.leader(last_commit), -1)
        first = group.members[0]
        group.rank = Rank(topic, last_commit, first.role.value, first.path, first.piece.new.start)


def _with_companions(groups: list[Group], companions: Iterable[Pair]) -> list[Group]:
    """Each group joins at most one other, and takes that one's place in the order."""
    group_of = _by_member(groups)
    sets = _DisjointSets[Group]()
    joined = set[Group]()
    for companion, host in companions:
        joining = group_of[companion]
        if joining not in joined and joining is not group_of[host]:
            joined.add(joining)
            sets.join([group_of[host], joining])
    for group in groups:
        leader = sets.leader(group)
        if leader is not group:
            leader.members += group.members
    return [group for group in groups if sets.leader(group) is group]


def _set_phases(groups: list[Group]) -> None:
    for group in groups:
        group.phase = _PHASES.get(group.members[0].role, Phase.MAIN)
    respaced = list(filter(_only_respaces, groups))
    if len(respaced) >= _MANY_RESPACED:
        for group in respaced:
            group.phase = min(group.phase, Phase.MECHANICAL)
    for group in groups:
        for needed in group.needs:
            if needed.phase is Phase.GENERATED and group.phase is not Phase.GENERATED:
                needed.phase = Phase.GENERATED_FIRST
    while early := list(filter(_needs_a_later_phase, groups)):
        for group in early:
            group.phase = max(needed.phase for needed in group.needs)


def _only_respaces(group: Group) -> bool:
    return all(facts.substitution == frozenset() and facts.removed_names for facts in group.members)


def _needs_a_later_phase(group: Group) -> bool:
    return any(needed.phase > group.phase for needed in group.needs)


def _needs_first(groups: list[Group]) -> Iterator[Group]:
    """A depth-first walk. It keeps its own stack, since a chain of needs can be deeper than Python's."""

    def in_order(these: Iterable[Group]) -> Iterator[Group]:
        return iter(sorted(these, key=lambda group: (group.phase, group.rank)))

    seen = set[Group]()
    stack: list[tuple[Group | None, Iterator[Group]]] = [(None, in_order(groups))]
    while stack:
        current, its_needs = stack[-1]
        following = next((group for group in its_needs if group not in seen), None)
        if following:
            seen.add(following)
            needs = [needed for needed in following.needs if not _further_down(needed, following)]
            stack.append((following, in_order(needs)))
        else:
            stack.pop()
            if current:
                yield current


def _further_down(group: Group, other: Group) -> bool:
    """A new file arrives from its top, even where that uses what is below."""
    one, two = group.members[0].piece, other.members[0].piece
    return one.file is two.file and one.file.is_new and one.new.start > two.new.start
