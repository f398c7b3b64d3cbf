"""Which piece needs which, going by the names that they define and mention."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple, TypeVar

from mergewright import syntax
from mergewright_carve.plan.draft import outline
from mergewright_carve.plan.draft.facts import Facts, Role, module
from mergewright_carve.plan.inventory import File

Pair = tuple[Facts, Facts]
K = TypeVar("K")

_KEYWORDS = frozenset(b"from import as use using require include type const export".split())
_COMMON = 8  # a name with more definitions than this says nothing
_LATEST = 50  # pieces that are weighed for each clue


class Rank(NamedTuple):
    """A place in the authors' order."""

    topic: int = 0  # the first of the commits that share pieces with its own
    commit: int = 0
    role: int = 0
    path: str = ""
    line: int = 0


class _Clue(IntEnum):
    """What a test may share with the code that it is about. The value is its weight."""

    ENCLOSING_NAME = 1
    FILE_NAME = 2
    COMMIT = 3
    CHANGED_NAME = 4


@dataclass(frozen=True)
class _ChangedImport:
    statement: Facts
    users: list[Facts]  # the pieces of its file that mention what it adds
    former_users: list[Facts]  # and those that stop mentioning what it drops


class Graph:
    def __init__(self, found: list[Facts], rank: Mapping[Facts, Rank], budget: int) -> None:
        self.rank = rank
        # Only a small commit is one idea, whose tests are about its code.
        self.small_commits = {
            number
            for number, own in _index(found, lambda facts: facts.commits).items()
            if sum(facts.piece.size for facts in own) <= budget
        }
        self.found = sorted(found, key=rank.__getitem__)
        self.code = [facts for facts in self.found if facts.file.is_code]
        self.by_file = _index(found, lambda facts: [facts.file])
        self.defining = _index(self.code, lambda facts: facts.defines)
        self.undefining = _index(self.code, lambda facts: facts.undefines)
        self.redefining = _index(self.code, lambda facts: facts.redefines)
        self.imports = [changed for file in self.by_file for changed in self._changed_imports(file)]

    def edges(self) -> Iterator[Pair]:
        """Pairs of a piece and one that must not come after it."""
        yield from self._by_names()
        yield from self._by_modules()
        for file, own in self.by_file.items():
            if file.is_new:
                yield from ((later, earlier) for earlier, later in pairwise(own))
            elif file.is_renamed:
                yield from ((facts, own[0]) for facts in own)
        for changed in self.imports:
            yield from ((user, changed.statement) for user in changed.users)
            yield from ((changed.statement, user) for user in changed.former_users)

    def companions(self) -> Iterator[Pair]:
        """Pairs of a piece and the one that it goes with: an import's first user, or a test's code."""
        for changed in self.imports:
            statement = changed.statement
            if statement.role in (Role.CODE, Role.TEST) and not statement.file.is_new:
                for host in changed.users[:1] or changed.former_users[-1:]:
                    yield statement, host
        yield from self._tests_with_their_code()

    def _tests_with_their_code(self) -> list[Pair]:
        """The surest come first."""
        subjects = [facts for facts in self.code if facts.role is Role.CODE and not facts.is_import]
        by_clue = _index(subjects, _clues_of_code)
        matches = []
        for test in self.found:
            if test.role is not Role.TEST or test.is_import:
                continue
            scores = self._subject_scores(test, by_clue)
            best = max(scores, key=lambda facts: (scores[facts], self.rank[facts]), default=None)
            if best and scores[best] > _Clue.ENCLOSING_NAME:
                matches.append((scores[best], test, best))
        matches.sort(key=lambda match: (match[0], self.rank[match[2]]), reverse=True)
        return [(test, code) for _, test, code in matches]

    def _subject_scores(
        self, test: Facts, by_clue: dict[tuple[_Clue, Hashable], list[Facts]]
    ) -> dict[Facts, int]:
        """How much speaks for each piece of code being what the test is about."""
        mentioned = test.added_names | test.removed_names
        clues: dict[_Clue, Iterable[Hashable]] = {
            _Clue.CHANGED_NAME: mentioned,
            _Clue.COMMIT: test.commits & self.small_commits,
            _Clue.ENCLOSING_NAME: mentioned,
            _Clue.FILE_NAME: [syntax.subject(test.path)],
        }
        scores = Counter[Facts]()
        for clue, values in clues.items():
            sharing = (facts for value in values for facts in by_clue.get((clue, value), [])[-_LATEST:])
            scores.update(dict.fromkeys(sharing, int(clue)))
        # Only a test that was written on its own may be about the code of another commit.
        if test.added_names and not any((_Clue.COMMIT, number) in by_clue for number in test.commits):
            return scores
        return {facts: score for facts, score in scores.items() if facts.commits & test.commits}

    def _by_names(self) -> Iterator[Pair]:
        for facts in self.code:
            for name in facts.added_names & self.defining.keys():
                yield from ((facts, other) for other in _meant(facts, name, self.defining[name]))
            for name in facts.removed_names & self.undefining.keys():
                yield from ((other, facts) for other in _meant(facts, name, self.undefining[name]))
            # A signature and the calls that changed with it need each other.
            for name in facts.added_names & facts.removed_names & self.redefining.keys():
                for other in _meant(facts, name, self.redefining[name]):
                    if other.commits & facts.commits and name in other.inside:
                        yield facts, other
                        yield other, facts
            # A definition that moves must arrive before it leaves.
            for name in facts.undefines.keys() & self.defining.keys():
                yield from ((facts, other) for other in self.defining[name][:_COMMON])

    def _by_modules(self) -> Iterator[Pair]:
        firsts = [own[0] for file, own in self.by_file.items() if file.is_code]
        arriving = _by_module(facts for facts in firsts if facts.file.is_new or facts.file.is_renamed)
        leaving = _by_module(facts for facts in firsts if facts.file.is_deleted)
        for facts in self.code:
            for name in syntax.imports(b"".join(facts.piece.added)) & arriving.keys():
                yield from ((facts, other) for other in arriving[name][:_COMMON] if _visible(other, facts))
            for name in syntax.imports(b"".join(facts.piece.removed)) & leaving.keys():
                yield from ((other, facts) for other in leaving[name][:_COMMON] if _visible(other, facts))

    def _changed_imports(self, file: File) -> Iterator[_ChangedImport]:
        own = sorted(self.by_file[file], key=self.rank.__getitem__)
        statements = [facts for facts in own if facts.is_import]
        if not statements:
            return
        body = [facts for facts in own if not facts.is_import]
        before, after = outline.names(file.old_lines), outline.names(file.new_lines)
        for statement in statements:
            gained = statement.added_names - statement.removed_names - _KEYWORDS
            lost = statement.removed_names - statement.added_names - _KEYWORDS
            # In `from os import path`, a word that the file did not have before is the one imported.
            gained = (gained - before) or gained
            lost = (lost - after) or lost
            users = [facts for facts in body if facts.added_names & gained]
            former_users = [facts for facts in body if facts.removed_names & lost]
            yield _ChangedImport(statement, users, former_users)


def _index(found: Iterable[Facts], keys: Callable[[Facts], Iterable[K]]) -> dict[K, list[Facts]]:
    index = defaultdict(list)
    for facts in found:
        for key in keys(facts):
            index[key].append(facts)
    return dict(index)


def _by_module(found: Iterable[Facts]) -> dict[bytes, list[Facts]]:
    return _index(found, lambda facts: [module(facts.file)])


def _clues_of_code(facts: Facts) -> Iterator[tuple[_Clue, Hashable]]:
    yield from ((_Clue.CHANGED_NAME, name) for name in (*facts.defines, *facts.undefines))
    yield from ((_Clue.COMMIT, number) for number in facts.commits)
    yield from ((_Clue.ENCLOSING_NAME, name) for name in facts.inside)
    yield _Clue.FILE_NAME, syntax.subject(facts.path)


def _meant(user: Facts, name: bytes, definers: list[Facts]) -> list[Facts]:
    """The definitions that a mention of `name` may mean: its own file's, else any that it can see."""
    if len(definers) > _COMMON:
        return []
    if own := [facts for facts in definers if facts.path == user.path]:
        return [] if user in own else own
    # A method or an attribute of another file is reached through a dot.
    if b"." + name not in b"".join(user.piece.added + user.piece.removed):
        definers = [facts for facts in definers if (facts.defines | facts.undefines).get(name, True)]
    return [facts for facts in definers if _visible(facts, user)]


def _visible(definer: Facts, user: Facts) -> bool:
    return definer.role is not Role.TEST or user.role is Role.TEST
