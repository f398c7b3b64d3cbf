"""Tying pieces that make no sense apart into knots, and ordering the knots by what needs what."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from mergewright_carve.plan.draft import needs
from mergewright_carve.plan.draft.facts import Facts

_ROLES = ("rename", "lock", "mechanical", "generated", "code", "other", "test", "docs")
_SHOWY = 3  # hunks of white space, before they are worth a changeset


class Phase(IntEnum):
    RENAMES = 0
    DEPENDENCIES = 1
    MECHANICAL = 2
    GENERATED_FIRST = 3  # what the main changes use
    MAIN = 4
    GENERATED = 5


@dataclass(eq=False)
class Knot:
    members: list[Facts]
    rank: tuple[int, int, int, str, int] = (0, 0, 0, "", 0)
    phase: Phase = Phase.MAIN
    needs: set["Knot"] = field(default_factory=set)

    @property
    def size(self) -> int:
        """The lines that a reviewer must read."""
        return sum(facts.piece.size for facts in self.members if facts.role not in ("lock", "generated"))

    @property
    def commits(self) -> set[int]:
        # Every commit touches the changelog and the imports; that ties them to nothing.
        loose = (facts for facts in self.members if facts.role not in ("code", "test") or facts.imports)
        firm = (facts for facts in self.members if facts.role in ("code", "test") and not facts.imports)
        latest = {max(facts.commits) for facts in loose if facts.commits}
        return set[int]().union(*(facts.commits for facts in firm)) or latest


class _Sets:
    """Union-find. A set keeps the leader of the first item that is joined."""

    def __init__(self) -> None:
        self.parent: dict[Hashable, Hashable] = {}

    def leader(self, item: Hashable) -> Hashable:
        while (parent := self.parent.get(item, item)) != item:
            self.parent[item] = self.parent.get(parent, parent)
            item = parent
        return item

    def join(self, items: Iterable[Hashable]) -> None:
        leaders = [self.leader(item) for item in items]
        self.parent.update(dict.fromkeys(leaders, leaders[0]) if leaders else {})


def ordered(found: list[Facts], budget: int) -> list[Knot]:
    """Every knot after those that it needs, as far as cycles allow, and otherwise in the authors' order."""
    knots = _tie(found, budget)
    _rank(knots)
    rank = {facts: knot.rank for knot in knots for facts in knot.members}
    graph = needs.Graph(found, rank.__getitem__, budget)
    knots = _attach(knots, filter(_possible, graph.companions()))
    knot_of = {facts: knot for knot in knots for facts in knot.members}
    for user, needed in filter(_possible, graph.edges()):
        if knot_of[user] is not knot_of[needed] and user.role != "rename":
            knot_of[user].needs.add(knot_of[needed])
    _set_phases(knots)
    return list(_needs_first(knots))


def _possible(pair: needs.Pair) -> bool:
    """What was finished before another piece was begun cannot need it, whatever names they share."""
    user, needed = pair
    # Many commits write the same import, so its own is uncertain.
    known = all(facts.commits and not facts.imports for facts in pair)
    return not known or max(user.commits) >= min(needed.commits)


def _tie(found: list[Facts], budget: int) -> list[Knot]:
    sets = _Sets()
    for facts in found:
        sets.join([facts, *_ties(facts, budget)])
    groups = defaultdict(list)
    for facts in found:
        groups[sets.leader(facts)].append(facts)
    return [Knot(members) for members in groups.values()]


def _ties(facts: Facts, budget: int) -> Iterator[Hashable]:
    """Pieces that share any of these keys are one knot."""
    file = facts.piece.file
    if facts.role == "rename":
        yield "rename"
    elif facts.role == "lock":
        yield "lock", posixpath.dirname(file.path)
    elif facts.role == "mechanical":
        yield "mechanical", facts.substitution
    elif facts.role == "generated" or (file.diff.status == "A" and file.size <= budget):
        yield file
    else:
        yield from ((file, scope) for scope in facts.scopes)
        yield from ((file, name) for name in facts.redefines if name in facts.inside)


def _rank(knots: list[Knot]) -> None:
    """Commits that share a knot are one topic. Topics stay together, in the order that they began."""
    topics, begun = _Sets(), dict[Hashable, int]()
    for knot in knots:
        topics.join(knot.commits)
    for number in sorted({number for knot in knots for number in knot.commits}):
        begun.setdefault(topics.leader(number), number)
    for knot in knots:
        last, first = max(knot.commits, default=-1), knot.members[0]
        topic = begun.get(topics.leader(last), -1)
        knot.rank = (topic, last, _ROLES.index(first.role), first.path, first.piece.new.start)


def _attach(knots: list[Knot], companions: Iterable[tuple[Facts, Facts]]) -> list[Knot]:
    """Each knot joins at most one host, and takes its place in the order."""
    knot_of = {facts: knot for knot in knots for facts in knot.members}
    sets, attached = _Sets(), set[Knot]()
    for guest, host in companions:
        if knot_of[guest] not in attached and knot_of[guest] is not knot_of[host]:
            attached.add(knot_of[guest])
            sets.join([knot_of[host], knot_of[guest]])
    for knot in knots:
        if (leader := sets.leader(knot)) is not knot:
            assert isinstance(leader, Knot)
            leader.members += knot.members
    return [knot for knot in knots if sets.leader(knot) is knot]


def _set_phases(knots: list[Knot]) -> None:
    apart = {"rename": Phase.RENAMES, "lock": Phase.DEPENDENCIES, "mechanical": Phase.MECHANICAL}
    spacing = [knot for knot in knots if all(facts.substitution == frozenset() for facts in knot.members)]
    spacing = [knot for knot in spacing if all(facts.used for facts in knot.members)]
    for knot in knots:
        role = knot.members[0].role
        knot.phase = Phase.GENERATED if role == "generated" else apart.get(role, Phase.MAIN)
    for knot in spacing if len(spacing) >= _SHOWY else ():
        knot.phase = min(knot.phase, Phase.MECHANICAL)
    for knot in knots:
        for needed in knot.needs:
            if needed.phase == Phase.GENERATED and knot.phase != Phase.GENERATED:
                needed.phase = Phase.GENERATED_FIRST
    # What needs a later phase cannot be set apart.
    while late := [knot for knot in knots if any(other.phase > knot.phase for other in knot.needs)]:
        for knot in late:
            knot.phase = max(other.phase for other in knot.needs)


def _needs_first(knots: list[Knot]) -> Iterator[Knot]:
    def order(these: Iterable[Knot]) -> Iterator[Knot]:
        return iter(sorted(these, key=lambda knot: (knot.phase, knot.rank)))

    seen: set[Knot] = set()
    stack: list[tuple[Knot | None, Iterator[Knot]]] = [(None, order(knots))]
    while stack:
        if following := next((knot for knot in stack[-1][1] if knot not in seen), None):
            seen.add(following)
            first = (other for other in following.needs if not _further_down(other, following))
            stack.append((following, order(first)))
        elif done := stack.pop()[0]:
            yield done


def _further_down(knot: Knot, other: Knot) -> bool:
    """A new file arrives from its top, even where that uses what is below."""
    one, two = knot.members[0].piece, other.members[0].piece
    return one.file is two.file and one.file.diff.status == "A" and one.new.start > two.new.start
