"""When a prefix of the plan fails its checks, finding the later changes that it needs."""

import re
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
from mergewright_carve.plan import syntax
from mergewright_carve.plan import trees as build
from mergewright_carve.plan.draft import facts
from mergewright_carve.plan.draft import groups as knots
from mergewright_carve.plan.draft.groups import Knot
from mergewright_carve.plan.history import History
from mergewright_carve.plan.inventory import Branch, File, Piece, expand
from mergewright_carve.plan.plans import Changeset

_GREEN = ("passed", "waived")
_CLUES = 8  # failures in a row that are searched for names
_TRIES = 12  # runs of the checks spent on making one move smaller


@dataclass(frozen=True)
class _Move:
    """What one later changeset holds of one knot."""

    origin: int
    knot: Knot | None
    pieces: tuple[Piece, ...]


class Repair:
    def __init__(self, branch: Branch, files: list[File], wanted: Checks) -> None:
        self.branch, self.files, self.checks = branch, files, wanted
        self._reports: dict[str, CheckReport] = {}  # by tree; the kernel remembers only passes
        self.notes: list[str] = []
        self.runs = self.flaky = 0

    def green(self, changesets: list[Changeset]) -> list[Changeset]:
        """The changesets, with changes moved earlier until every prefix passes. `notes` says which."""
        plan = [replace(changeset, pieces=expand(changeset.pieces)) for changeset in changesets]
        whole = running.known(self._confirmed(_joined(plan), self.branch.source))
        if whole.status == "failed":
            raise Blocked(f"{self.branch.source} itself fails its checks.\n{wording.describe(whole)}")
        index = 0
        while index < len(plan) - 1:
            name = f"Changeset {index + 1}"
            if self._confirmed(_joined(plan[: index + 1]), name).status not in _GREEN:
                say(f"{name} fails its checks; looking for the later changes that it needs.")
                plan = self._moved(plan, index, self._needed(plan, index))
            index += 1
        return build.without_idle(self.branch, plan) if self.notes else plan

    def _needed(self, plan: list[Changeset], index: int) -> list[_Move]:
        prefix, later = _joined(plan[: index + 1]), self._moves(plan, index)

        def enough(moves: list[_Move]) -> bool:
            return self._report(prefix + _pieces(moves)).status in _GREEN

        # The last guess is everything, which is the source.
        found = next(moves for moves in self._guesses(plan, index, later) if moves and enough(moves))
        limit = self.runs + _TRIES
        for key in (_commit_of, id):
            found = _shrunk(found, key, lambda moves: self.runs < limit and enough(moves))
        return found

    def _guesses(self, plan: list[Changeset], index: int, later: list[_Move]) -> Iterator[list[_Move]]:
        """Sets of later changes, the likeliest and smallest first."""
        own = {knot for piece in plan[index].pieces if (knot := self._knots.get(piece.id))}
        others = {move.knot for move in later if move.knot}
        prefix, wanted, moves = _joined(plan[: index + 1]), set(own), list[_Move]()
        # Checks often stop at their first failure, so mending one brings the next to light.
        for _ in range(_CLUES):
            failure = self._report(prefix + _pieces(moves)).results[-1].output
            wanted = _with_needs(wanted | _suspects(failure.encode(), others - wanted))
            if moves == (moves := [move for move in later if move.knot in wanted]):
                break
            yield moves
        made_by = {number for knot in own for number in knot.commits}
        wanted = _with_needs(wanted | {knot for knot in others if knot.commits & made_by})
        yield [move for move in later if move.knot in wanted]
        for last in range(index + 1, len(plan)):
            yield [move for move in later if move.origin <= last]

    def _moves(self, plan: list[Changeset], index: int) -> list[_Move]:
        groups = defaultdict(list)
        for origin in range(index + 1, len(plan)):
            for piece in plan[origin].pieces:
                groups[origin, self._knots.get(piece.id)].append(piece)
        return [_Move(*key, tuple(pieces)) for key, pieces in groups.items()]

    def _moved(self, plan: list[Changeset], index: int, moves: list[_Move]) -> list[Changeset]:
        taken = _pieces(moves)
        gone, target = set(taken), replace(plan[index], pieces=plan[index].pieces + taken)
        result = [*plan[:index], target]
        for origin, changeset in enumerate(plan[index + 1 :], index + 1):
            left = [piece for piece in changeset.pieces if piece not in gone]
            paths = sorted(
                {piece.file.path for move in moves if move.origin == origin for piece in move.pieces}
            )
            if paths:
                what = f"changes to {clip(', '.join(paths), 200)} from" if left else "all of"
                self.notes.append(f'"{one_line(target.title)}" needs {what} "{one_line(changeset.title)}".')
            if left:
                result.append(replace(changeset, pieces=left))
            else:
                target.description = f"{target.description}\n\nAlso: {changeset.title}".strip()
        return result

    @cached_property
    def _knots(self) -> dict[str, Knot]:
        found = facts.gather(self.branch, self.files, History.read(self.branch))
        return {member.piece.id: knot for knot in knots.ordered(found, 0) for member in knot.members}

    def _confirmed(self, pieces: list[Piece], name: str) -> CheckReport:
        """A failure must repeat before the plan is changed for it."""
        first = self._report(pieces)
        if first.status != "failed":
            return first
        second = self._report(pieces, again=True)
        if second.status == "passed":
            say(f"{name} failed and then passed: the checks are flaky.\n{wording.describe(first)}")
            self.flaky += 1
        return second

    def _report(self, pieces: list[Piece], again: bool = False) -> CheckReport:
        repo, fork = self.branch.repo, self.branch.fork
        tree = build.trees(repo, fork, [pieces])[0]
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
            queue += [keys[len(keys) // 2 :], keys[: len(keys) // 2]]
    return moves


def _commit_of(move: _Move) -> Hashable:
    return move.origin, move.knot and move.knot.rank[1]


def _suspects(failure: bytes, among: set[Knot]) -> set[Knot]:
    """By the best kind of clue that there is: a name in quotes, a failing test, or any name."""
    quoted, words = set(re.findall(rb"['`](\w+)['`]", failure)), syntax.words([failure])
    clues = ((quoted, _names), (words, _tests), (words, _names))
    found = ({knot for knot in among if said & names(knot)} for said, names in clues)
    return next(filter(None, found), set())


def _tests(knot: Knot) -> set[bytes]:
    """The tests that it changes or removes. One that fails is likely just out of date."""
    tests = (member for member in knot.members if member.role == "test")
    names = (name for test in tests for name in (*test.inside, *test.drops) if name not in test.brings)
    return {name for name in names if name.lower().startswith(b"test")}


def _names(knot: Knot) -> set[bytes]:
    """What a failure would call missing."""
    new = [facts.module(member.path) for member in knot.members if member.piece.file.diff.status in "AR"]
    imported = [name for member in knot.members if member.imports for name in _new_words(member)]
    return {*new, *imported, *(name for member in knot.members for name in member.brings)}


def _new_words(member: facts.Facts) -> set[bytes]:
    old = member.piece.file.old_lines
    return member.uses - syntax.words(old) if old else set()


def _with_needs(start: set[Knot]) -> set[Knot]:
    found, queue = set(start), list(start)
    for knot in queue:
        queue += knot.needs - found
        found |= knot.needs
    return found


def _pieces(moves: list[_Move]) -> list[Piece]:
    return [piece for move in moves for piece in move.pieces]


def _joined(changesets: list[Changeset]) -> list[Piece]:
    return [piece for changeset in changesets for piece in changeset.pieces]
