"""A first plan: the knots in order, cut where that parts the fewest commits and files."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import accumulate, groupby, pairwise

from mergewright_carve.plan import survey
from mergewright_carve.plan import trees as build
from mergewright_carve.plan.draft import facts, titles
from mergewright_carve.plan.draft import groups as knots
from mergewright_carve.plan.draft.groups import Knot, Phase
from mergewright_carve.plan.history import History
from mergewright_carve.plan.inventory import Branch, File
from mergewright_carve.plan.plans import Changeset
from mergewright_carve.settings import MAX_CHANGESETS

_FEWEST = 3  # changesets, unless they would be smaller than
_SMALLEST = 50  # lines
_TANGLE = 3  # budgets
_FILE_COST = 0.2  # of parting a file, where parting a commit costs 1


def draft(branch: Branch, files: list[File], max_lines: int, count: int | None = None) -> list[Changeset]:
    history = History.read(branch)
    found = facts.gather(branch, files, history)
    survey.keep(branch, files, history)
    total = Knot(found).size
    budget = max(_SMALLEST, math.ceil(total / (count or _FEWEST)))
    budget = budget if count else min(budget, max_lines)
    order = knots.ordered(found, budget)
    runs = [_Run(list(run), budget) for _, run in groupby(order, lambda knot: knot.phase)]
    groups = [] if count else [group for run in runs for group in run.within(budget)]
    if count or len(groups) > MAX_CHANGESETS:
        count = count or MAX_CHANGESETS
        groups = _counted(runs if len(runs) <= count else [_Run(order, budget)], count)
    return build.without_idle(branch, titles.titled(groups, history))


def _counted(runs: list["_Run"], count: int) -> list[list[Knot]]:
    """Each run gets a changeset, and the main changes get the rest."""
    shares = dict.fromkeys(runs, 1)
    for _ in range(count - len(runs)):
        if room := [run for run in runs if shares[run] < len(run.cuts)]:
            main = [run for run in room if run.knots[-1].phase == Phase.MAIN]
            shares[max(main or room, key=lambda run: run.sizes[-1] / shares[run])] += 1
    return [group for run in runs for group in run.into(shares[run])]


class _Run:
    """Knots in order. A cut at `i` falls before knot `i`; the last cut is the end."""

    def __init__(self, order: list[Knot], budget: int) -> None:
        self.knots = order
        self.sizes = [0, *accumulate(knot.size for knot in order)]
        place = {knot: index for index, knot in enumerate(order)}
        cycles = self._crossings(
            (place[k], place[n]) for k in order for n in k.needs if place.get(n, 0) > place[k]
        )
        clean = [cut for cut in range(len(order) + 1) if not cycles[cut]]
        # A cycle that is too large to review is more likely our misreading. The checks will tell.
        tangles = [(a, b) for a, b in pairwise(clean) if self.sizes[b] - self.sizes[a] > _TANGLE * budget]
        self.cuts = sorted({*clean[1:], *(cut for a, b in tangles for cut in range(a + 1, b))})
        commits = self._crossings(_spans(knot.commits for knot in order))
        files = self._crossings(_spans({facts.path for facts in knot.members} for knot in order))
        self.costs = [c + k + min(f, 3) * _FILE_COST for c, k, f in zip(commits, cycles, files, strict=True)]

    def within(self, budget: int) -> list[list[Knot]]:
        if self.knots[0].phase != Phase.MAIN:
            return [self.knots]  # Long, but quick to read.
        edges, left = [0], self.cuts
        while left:
            begun = self.sizes[edges[-1]]
            fitting = [cut for cut in left if self.sizes[cut] - begun <= budget] or left[:1]
            # Even shares, so that the last changeset is not a crumb.
            share = (self.sizes[-1] - begun) / math.ceil((self.sizes[-1] - begun) / budget or 1)
            edges.append(left[-1] if left[-1] in fitting else self._best(fitting, begun, share))
            left = left[left.index(edges[-1]) + 1 :]
            # Before a large knot every cut is early. Neighbours that fit in one changeset are one.
            if len(edges) > 2 and self.sizes[edges[-1]] - self.sizes[edges[-3]] <= budget:
                del edges[-2]
        return self._groups(edges)

    def into(self, count: int) -> list[list[Knot]]:
        edges, left = [0], self.cuts
        for wanted in range(min(count, len(left)), 1, -1):
            begun = self.sizes[edges[-1]]
            edges.append(self._best(left[: 1 - wanted], begun, (self.sizes[-1] - begun) / wanted))
            left = left[left.index(edges[-1]) + 1 :]
        return self._groups([*edges, len(self.knots)])

    def _best(self, cuts: list[int], begun: int, share: float) -> int:
        floor = min(self.costs[cut] for cut in cuts)

        def badness(cut: int) -> float:
            miss = (self.sizes[cut] - begun) / max(share, 1) - 1
            return min(self.costs[cut] - floor, 1.2) + 2 * miss * miss

        return min(cuts, key=badness)

    def _groups(self, edges: list[int]) -> list[list[Knot]]:
        return [self.knots[start:stop] for start, stop in pairwise(edges)]

    def _crossings(self, spans: Iterable[tuple[int, int]]) -> list[int]:
        """For each cut, how many of these pairs of knots it parts."""
        steps = [0] * (len(self.knots) + 1)
        for first, last in spans:
            steps[first + 1] += 1
            steps[last + 1] -= 1
        return list(accumulate(steps))


def _spans(keys: Iterable[Iterable[Hashable]]) -> list[tuple[int, int]]:
    """The first and last position of each key."""
    places = defaultdict(list)
    for index, these in enumerate(keys):
        for key in these:
            places[key].append(index)
    return [(found[0], found[-1]) for found in places.values()]
