"""Which piece needs which, going by the names that they define and use."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

from mergewright_carve.plan import syntax
from mergewright_carve.plan.draft.facts import Facts, module
from mergewright_carve.plan.inventory import File

Pair = tuple[Facts, Facts]
K = TypeVar("K")

_KEYWORDS = frozenset(b"from import as use using require include type const export".split())
_TEST_AFFIX = re.compile(r"^test_|[._-](test|spec)s?$|Tests?$")
_COMMON = 8  # a name with more definitions than this says nothing


class Graph:
    def __init__(self, found: list[Facts], rank: Callable[[Facts], Any], budget: int) -> None:
        self.rank = rank
        # Only a small commit is one idea, whose tests are about its code.
        self.small = {
            number
            for number, own in _index(found, lambda facts: facts.commits).items()
            if sum(facts.piece.size for facts in own) <= budget
        }
        self.found = sorted(found, key=rank)
        self.code = [facts for facts in self.found if syntax.is_code(facts.path)]
        self.by_file = _index(found, lambda facts: [facts.piece.file])
        self.bringing = _index(self.code, lambda facts: facts.brings)
        self.dropping = _index(self.code, lambda facts: facts.drops)
        self.redefining = _index(self.code, lambda facts: facts.redefines)
        self.imported = {file: self._imports_of(file) for file in self.by_file if syntax.is_code(file.path)}

    def edges(self) -> Iterator[Pair]:
        """Pairs of a piece and one that must not come after it."""
        yield from self._by_names()
        yield from self._by_modules()
        for file, own in self.by_file.items():
            if file.diff.status == "A":
                yield from ((later, earlier) for earlier, later in pairwise(own))
            elif file.diff.status == "R":
                yield from ((facts, own[0]) for facts in own)
            for statement, users, quitters in self.imported.get(file, ()):
                yield from ((user, statement) for user in users)
                yield from ((statement, quitter) for quitter in quitters)

    def companions(self) -> Iterator[Pair]:
        """Pairs of a guest and its host: an import goes with its first user, and a test with its code."""
        for statement, users, quitters in (row for rows in self.imported.values() for row in rows):
            if statement.role in ("code", "test") and statement.piece.file.diff.status != "A":
                yield from ((statement, host) for host in users[:1] or quitters[-1:])
        subjects = [facts for facts in self.code if facts.role == "code" and not facts.imports]
        clues = _index(subjects, _clues)
        tests = [facts for facts in self.found if facts.role == "test" and not facts.imports]
        matches = [(*best, test) for test in tests if (best := self._subject(test, clues))]
        for _, host, test in sorted(matches, key=lambda match: (match[0], self.rank(match[1])), reverse=True):
            yield test, host

    def _subject(self, test: Facts, clues: dict[Any, list[Facts]]) -> tuple[int, Facts] | None:
        stem = _TEST_AFFIX.sub("", posixpath.splitext(posixpath.basename(test.path))[0])
        words = test.uses | test.used
        weighed: list[tuple[int, list[tuple[str, Any]]]] = [
            (4, [("changes", word) for word in words]),
            (3, [("commit", number) for number in test.commits & self.small]),
            (1, [("inside", word) for word in words]),
            (2, [("stem", stem)]),
        ]
        scores: Counter[Facts] = Counter()
        for weight, keys in weighed:
            scores.update({facts: weight for key in keys for facts in clues.get(key, [])[-50:]})
        # Only a test that was written on its own may be about the code of another commit.
        free = test.uses and not any(("commit", number) in clues for number in test.commits)
        hosts = (facts for facts in scores if free or facts.commits & test.commits)
        best = max(hosts, key=lambda facts: (scores[facts], self.rank(facts)), default=None)
        return (scores[best], best) if best and scores[best] > 1 else None

    def _by_names(self) -> Iterator[Pair]:
        for facts in self.code:
            for name in facts.uses & self.bringing.keys():
                yield from ((facts, other) for other in _meant(facts, name, self.bringing[name]))
            for name in facts.used & self.dropping.keys():
                yield from ((other, facts) for other in _meant(facts, name, self.dropping[name]))
            # A signature and the calls that changed with it need each other.
            for name in facts.uses & facts.used & self.redefining.keys():
                for other in _meant(facts, name, self.redefining[name]):
                    if other.commits & facts.commits and name in other.inside:
                        yield from ((facts, other), (other, facts))
            # A definition that moves must arrive before it leaves.
            for name in facts.drops.keys() & self.bringing.keys():
                yield from ((facts, other) for other in self.bringing[name][:_COMMON])

    def _by_modules(self) -> Iterator[Pair]:
        firsts = [own[0] for file, own in self.by_file.items() if syntax.is_code(file.path)]
        new = _index(firsts, lambda facts: [module(facts.path)] * (facts.piece.file.diff.status in "AR"))
        old = _index(firsts, lambda facts: [module(facts.path)] * (facts.piece.file.diff.status == "D"))
        for facts in self.code:
            for name in _imported_words(facts.piece.added) & new.keys():
                yield from ((facts, other) for other in new[name][:_COMMON] if _visible(other, facts))
            for name in _imported_words(facts.piece.removed) & old.keys():
                yield from ((other, facts) for other in old[name][:_COMMON] if _visible(other, facts))

    def _imports_of(self, file: File) -> list[tuple[Facts, list[Facts], list[Facts]]]:
        """Each changed import, with the pieces that use what it adds and that stop using what it drops."""
        own = sorted(self.by_file[file], key=self.rank)
        statements = [facts for facts in own if facts.imports]
        if not statements:
            return []
        body = [facts for facts in own if not facts.imports]
        before, after = syntax.words(file.old_lines), syntax.words(file.new_lines)
        rows = []
        for facts in statements:
            gained, lost = facts.uses - facts.used - _KEYWORDS, facts.used - facts.uses - _KEYWORDS
            gained, lost = gained - before or gained, lost - after or lost
            rows.append((facts, [f for f in body if f.uses & gained], [f for f in body if f.used & lost]))
        return rows


def _index(found: Iterable[Facts], keys: Callable[[Facts], Iterable[K]]) -> dict[K, list[Facts]]:
    index = defaultdict(list)
    for facts in found:
        for key in keys(facts):
            index[key].append(facts)
    return dict(index)


def _clues(facts: Facts) -> Iterator[tuple[str, Any]]:
    yield from (("changes", name) for name in (*facts.brings, *facts.drops))
    yield from (("commit", number) for number in facts.commits)
    yield from (("inside", name) for name in facts.inside)
    yield "stem", posixpath.splitext(posixpath.basename(facts.path))[0]


def _meant(user: Facts, name: bytes, definers: list[Facts]) -> list[Facts]:
    """The definitions that a use of `name` may mean: its own file's, else any that it can see."""
    if len(definers) > _COMMON:
        return []
    if own := [facts for facts in definers if facts.path == user.path]:
        return [] if user in own else own
    # A method or an attribute of another file is reached through a dot.
    if b"." + name not in b"".join(user.piece.added + user.piece.removed):
        definers = [facts for facts in definers if (facts.brings | facts.drops).get(name, True)]
    return [facts for facts in definers if _visible(facts, user)]


def _visible(definer: Facts, user: Facts) -> bool:
    return definer.role != "test" or user.role == "test"


def _imported_words(lines: list[bytes]) -> set[bytes]:
    return syntax.words(line for line in lines if syntax.is_import(line))
