"""A first plan: the groups in order, cut where that parts the fewest commits and files."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import accumulate, groupby, pairwise

from mergewright_carve.plan import survey, trees
from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.changesets import Changeset
from mergewright_carve.plan.draft import facts, groups, titles
from mergewright_carve.plan.draft.groups import Group, Phase
from mergewright_carve.plan.history import History
from mergewright_carve.plan.inventory import File
from mergewright_carve.settings import MAX_CHANGESETS

_FEWEST_CHANGESETS = 3  # unless they would be smaller than the next
_FEWEST_LINES = 50
_LARGEST_CYCLE = 3  # in budgets
_FILE_COST = 0.2  # of parting a file, where parting a commit costs 1


def draft(branch: Branch, files: list[File], max_lines: int, count: int | None = None) -> list[Changeset]:
    """`count` changesets or, without one, as many as keep each within `max_lines`."""
    history = History.read(branch)
    found = facts.gather(branch, files, history)
    survey.save(branch, files, history)
    budget = max(_FEWEST_LINES, math.ceil(Group(found).size / (count or _FEWEST_CHANGESETS)))
    if not count:
        budget = min(budget, max_lines)
    parts = _cut(groups.ordered(found, budget), budget, count)
    return trees.without_idle(branch, titles.titled(parts, history))


def _cut(order: list[Group], budget: int, count: int | None) -> list[list[Group]]:
    phases = [_Sequence(list(own), budget) for _, own in groupby(order, lambda group: group.phase)]
    if not count:
        parts = [part for phase in phases for part in phase.cut_to_size(budget)]
        if len(parts) <= MAX_CHANGESETS:
            return parts
        count = MAX_CHANGESETS
    if len(phases) > count:
        return _Sequence(order, budget).cut_into(count)
    return [part for phase, share in _shares(phases, count).items() for part in phase.cut_into(share)]


def _shares(phases: list["_Sequence"], count: int) -> dict["_Sequence", int]:
    """Each phase gets a changeset, and the main changes get the rest."""
    shares = dict.fromkeys(phases, 1)
    for _ in range(count - len(phases)):
        divisible = [phase for phase in phases if shares[phase] < len(phase.cuts)]
        main = [phase for phase in divisible if phase.groups[-1].phase is Phase.MAIN]
        if divisible:
            fullest = max(main or divisible, key=lambda phase: phase.lines_before[-1] / shares[phase])
            shares[fullest] += 1
    return shares


class _Sequence:
    """Groups in order. A cut at `i` falls before group `i`; the last cut is the end."""

    def __init__(self, order: list[Group], budget: int) -> None:
        self.groups = order
        self.lines_before = [0, *accumulate(group.size for group in order)]
        cycles = self._crossings(_forward_needs(order))
        commits = self._crossings(_spans(group.commits for group in order))
        files = self._crossings(_spans({member.path for member in group.members} for group in order))
        self.costs = [
            commits[cut] + cycles[cut] + min(files[cut], 3) * _FILE_COST for cut in range(len(cycles))
        ]
        self.cuts: list[int] = []  # those that are allowed
        outside_cycles = [cut for cut, crossed in enumerate(cycles) if not crossed]
        for start, stop in pairwise(outside_cycles):
            # A cycle that is too large to review is more likely our misreading. The checks will tell.
            if self._lines(start, stop) > _LARGEST_CYCLE * budget:
                self.cuts += range(start + 1, stop)
            self.cuts.append(stop)

    def cut_to_size(self, budget: int) -> list[list[Group]]:
        if self.groups[0].phase is not Phase.MAIN:
            return [self.groups]  # Long, but quick to read.
        end = len(self.groups)
        edges = [0]
        while edges[-1] < end:
            start = edges[-1]
            later = [cut for cut in self.cuts if cut > start]
            fitting = [cut for cut in later if self._lines(start, cut) <= budget] or later[:1]
            # Even shares, so that the last changeset is not a crumb.
            left = self._lines(start, end)
            share = left / max(1, math.ceil(left / budget))
            edges.append(end if end in fitting else self._best(fitting, start, share))
            # Before a large group every cut is early. Neighbours that fit in one changeset are one.
            if len(edges) > 2 and self._lines(edges[-3], edges[-1]) <= budget:
                del edges[-2]
        return self._parts(edges)

    def cut_into(self, count: int) -> list[list[Group]]:
        end = len(self.groups)
        edges = [0]
        for parts_left in range(min(count, len(self.cuts)), 1, -1):
            start = edges[-1]
            later = [cut for cut in self.cuts if cut > start]
            leaving_enough = later[: -(parts_left - 1)]
            edges.append(self._best(leaving_enough, start, self._lines(start, end) / parts_left))
        return self._parts([*edges, end])

    def _best(self, cuts: list[int], start: int, share: float) -> int:
        """The cut that best trades its cost against missing `share` lines after `start`."""
        cheapest = min(self.costs[cut] for cut in cuts)

        def badness(cut: int) -> float:
            miss = self._lines(start, cut) / max(share, 1) - 1
            return min(self.costs[cut] - cheapest, 1.2) + 2 * miss * miss

        return min(cuts, key=badness)

    def _lines(self, start: int, stop: int) -> int:
        return self.lines_before[stop] - self.lines_before[start]

    def _parts(self, edges: list[int]) -> list[list[Group]]:
        return [self.groups[start:stop] for start, stop in pairwise(edges)]

    def _crossings(self, spans: Iterable[tuple[int, int]]) -> list[int]:
        """For each cut, how many of these pairs of positions it parts."""
        steps = [0] * (len(self.groups) + 1)
        for first, last in spans:
            steps[first + 1] += 1
            steps[last + 1] -= 1
        return list(accumulate(steps))


def _forward_needs(order: list[Group]) -> list[tuple[int, int]]:
    """The positions of each group and a later one that it needs, as happens only in a cycle."""
    place = {group: number for number, group in enumerate(order)}
    return [
        (place[group], place[needed])
        for group in order
        for needed in group.needs
        if place.get(needed, 0) > place[group]
    ]


def _spans(keys: Iterable[Iterable[Hashable]]) -> list[tuple[int, int]]:
    """The first and last position of each key."""
    places = defaultdict(list)
    for number, these in enumerate(keys):
        for key in these:
            places[key].append(number)
    return [(found[0], found[-1]) for found in places.values()]
