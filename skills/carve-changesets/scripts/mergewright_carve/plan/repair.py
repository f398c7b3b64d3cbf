"""When a prefix of the plan fails its checks, finding the later changes that it needs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from mergewright import commits
from mergewright.checks import Checks
from mergewright.errors import Blocked
from mergewright.proof import running, wording
from mergewright.proof.report import CheckReport
from mergewright.text import clip, one_line, say
from mergewright_carve.plan import suspects, trees
from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.changesets import Changeset
from mergewright_carve.plan.draft import facts, groups
from mergewright_carve.plan.draft.groups import Group
from mergewright_carve.plan.history import History
from mergewright_carve.plan.inventory import File, Piece, expand

_FAILURES_READ = 8  # in a row, that are searched for names
_SHRINKING_RUNS = 12  # of the checks, spent on making one repair smaller


@dataclass(frozen=True)
class _Move:
    """What one later changeset holds of one group."""

    origin: int  # the index of that changeset
    group: Group | None
    pieces: tuple[Piece, ...]


class Repair:
    def __init__(self, branch: Branch, files: list[File], checks: Checks) -> None:
        self.branch = branch
        self.files = files
        self.checks = checks
        self.notes: list[str] = []  # a sentence for each move
        self.runs = 0  # of the checks
        self.flaky = 0  # failures that did not repeat
        self._reports: dict[str, CheckReport] = {}  # by tree; the kernel remembers only passes

    def green(self, changesets: list[Changeset]) -> list[Changeset]:
        """The changesets, with changes moved earlier until every prefix passes."""
        plan = [replace(changeset, pieces=expand(changeset.pieces)) for changeset in changesets]
        whole = running.known(self._confirmed(_pieces_of(plan), self.branch.source))
        if whole.failed:
            raise Blocked(f"{self.branch.source} itself fails its checks.\n{wording.describe(whole)}")
        index = 0
        while index < len(plan) - 1:  # A move may empty a later changeset, which shortens the plan.
            name = f"Changeset {index + 1}"
            if not self._confirmed(_pieces_of(plan[: index + 1]), name).acceptable:
                say(f"{name} fails its checks; looking for the later changes that it needs.")
                plan = self._moved(plan, index, self._needed(plan, index))
            index += 1
        return trees.without_idle(self.branch, plan) if self.notes else plan

    def _needed(self, plan: list[Changeset], index: int) -> list[_Move]:
        prefix = _pieces_of(plan[: index + 1])

        def enough(moves: list[_Move]) -> bool:
            return self._report(prefix + _pieces_of(moves)).acceptable

        # The last guess is everything, which is the source.
        found = next(moves for moves in self._guesses(plan, index) if moves and enough(moves))
        limit = self.runs + _SHRINKING_RUNS
        # Whole commits are dropped first, and then single moves.
        for key in (_commit_of, id):
            found = _shrunk(found, key, lambda moves: self.runs < limit and enough(moves))
        return found

    def _guesses(self, plan: list[Changeset], index: int) -> Iterator[list[_Move]]:
        """Sets of later changes, the likeliest and smallest first."""
        prefix = _pieces_of(plan[: index + 1])
        later = self._possible_moves(plan, index)
        own = {self._group_of[piece.id] for piece in plan[index].pieces if piece.id in self._group_of}
        others = {move.group for move in later if move.group}
        wanted = set(own)
        tried: list[_Move] = []
        # Checks often stop at their first failure, so mending one brings the next to light.
        for _ in range(_FAILURES_READ):
            output = self._report(prefix + _pieces_of(tried)).results[-1].output
            wanted = _with_needs(wanted | suspects.named_in(output, others - wanted))
            moves = [move for move in later if move.group in wanted]
            if moves == tried:
                break
            tried = moves
            yield moves
        own_commits = {number for group in own for number in group.commits}
        wanted = _with_needs(wanted | {group for group in others if group.commits & own_commits})
        yield [move for move in later if move.group in wanted]
        for last in range(index + 1, len(plan)):
            yield [move for move in later if move.origin <= last]

    def _possible_moves(self, plan: list[Changeset], index: int) -> list[_Move]:
        found = defaultdict(list)
        for origin in range(index + 1, len(plan)):
            for piece in plan[origin].pieces:
                found[origin, self._group_of.get(piece.id)].append(piece)
        return [_Move(origin, group, tuple(pieces)) for (origin, group), pieces in found.items()]

    def _moved(self, plan: list[Changeset], index: int, moves: list[_Move]) -> list[Changeset]:
        target = replace(plan[index], pieces=plan[index].pieces + _pieces_of(moves))
        taken = set(_pieces_of(moves))
        later = []
        for changeset in plan[index + 1 :]:
            left = [piece for piece in changeset.pieces if piece not in taken]
            paths = sorted({piece.file.path for piece in changeset.pieces if piece in taken})
            if paths:
                what = f"changes to {clip(', '.join(paths), 200)} from" if left else "all of"
                self.notes.append(f'"{one_line(target.title)}" needs {what} "{one_line(changeset.title)}".')
            if left:
                later.append(replace(changeset, pieces=left))
            else:
                description = f"{target.description}\n\nAlso: {changeset.title}".strip()
                target = replace(target, description=description)
        return [*plan[:index], target, *later]

    @cached_property
    def _group_of(self) -> dict[str, Group]:
        """By a piece's id. With no budget, the groups are as small as they can be."""
        found = facts.gather(self.branch, self.files, History.read(self.branch))
        ordered = groups.ordered(found, budget=0)
        return {member.piece.id: group for group in ordered for member in group.members}

    def _confirmed(self, pieces: list[Piece], name: str) -> CheckReport:
        """A failure must repeat before the plan is changed for it."""
        first = self._report(pieces)
        if not first.failed:
            return first
        second = self._report(pieces, again=True)
        if second.passed:
            say(f"{name} failed and then passed: the checks are flaky.\n{wording.describe(first)}")
            self.flaky += 1
        return second

    def _report(self, pieces: list[Piece], again: bool = False) -> CheckReport:
        repo, fork = self.branch.repo, self.branch.fork
        (tree,) = trees.write(repo, fork, [pieces])
        if again or tree not in self._reports:
            self.runs += 1
            self._reports[tree] = running.run_at(repo, self.checks, commits.scratch(repo, tree, fork))
        return self._reports[tree]


def _shrunk(
    moves: list[_Move], key: Callable[[_Move], Hashable], enough: Callable[[list[_Move]], bool]
) -> list[_Move]:
    """Drop halves, then quarters and so on, for as long as what is left is enough."""
    queue = [list(dict.fromkeys(map(key, moves)))]
    for keys in queue:
        dropped = set(keys)
        left = [move for move in moves if key(move) not in dropped]
        if left and enough(left):
            moves = left
        elif len(keys) > 1:
            middle = len(keys) // 2
            queue += [keys[middle:], keys[:middle]]
    return moves


def _commit_of(move: _Move) -> Hashable:
    return move.origin, move.group.rank.commit if move.group else None


def _with_needs(start: set[Group]) -> set[Group]:
    found = set(start)
    queue = list(start)
    for group in queue:
        queue += group.needs - found
        found |= group.needs
    return found


def _pieces_of(holders: list[Changeset] | list[_Move]) -> list[Piece]:
    return [piece for holder in holders for piece in holder.pieces]
