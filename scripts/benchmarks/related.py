"""How often `related` finds a file hidden from a real commit, against a search by rare identifiers.

python -m scripts.benchmarks.related CHECKOUT...
python -m scripts.benchmarks.related CHECKOUT --time BASE..HEAD
"""

import argparse
import math
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from mergewright import diffs, syntax
from mergewright.diffs import FileDiff
from mergewright.git import GitError, Repo
from mergewright.review import kinds, related
from mergewright.review.related import objects

SOURCE = re.compile(r"\.(py|go|rs|jsx?|tsx?|java|kt|rb|php|c|h|cpp)$")
RECENT = 1500  # commits
MAX_FILES = 20  # in one commit
TOP = 10  # places in a ranking that count as found


@dataclass(frozen=True)
class Case:
    base: str
    commit: str
    hidden: FileDiff
    shown: list[FileDiff]


def cases(repo: Repo, seed: int, tests: bool) -> Iterator[Case]:
    """Recent commits that edit two or more source files, in random order."""
    chance = random.Random(seed)
    rows = repo.text(
        "rev-list", "--no-merges", "--min-parents=1", "--parents", f"-{RECENT}", "HEAD"
    ).splitlines()
    chance.shuffle(rows)
    for commit, base in map(str.split, rows):
        try:
            changes = diffs.between(repo, base, commit)
        except GitError:
            continue  # a mirror may leave out large files
        edited = [diff for diff in changes if diff.status == "M" and SOURCE.search(diff.path)]
        choices = [diff for diff in edited if tests or not kinds.is_test(diff.path)]
        if choices and len(edited) >= 2 and len(changes) <= MAX_FILES:
            hidden = chance.choice(choices)
            yield Case(base, commit, hidden, [diff for diff in changes if diff is not hidden])


def forget(repo: Repo, case: Case, index: Path) -> str:
    """The commit as it would be had its author forgotten the hidden file."""
    env = {"GIT_INDEX_FILE": str(index)}
    repo.git("read-tree", case.commit, env=env)
    hidden = case.hidden
    repo.git("update-index", "--cacheinfo", hidden.old_mode, hidden.old_oid, hidden.path, env=env)
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    return repo.text(*author, "commit-tree", "-p", case.base, "-m", "Hide", repo.text("write-tree", env=env))


def identifiers(text: bytes) -> set[bytes]:
    return set(re.findall(rb"[A-Za-z_]\w{2,}", text))


@lru_cache(maxsize=8000)
def identifiers_of(repo: Repo, oid: str) -> set[bytes]:
    return identifiers(repo.read(oid))


def searches(repo: Repo, head: str, case: Case) -> dict[str, list[str]]:
    """The baseline, with two measures of rarity. It is told the hidden file's language."""
    language = syntax.language(case.hidden.path)
    changed = {diff.path for diff in case.shown}
    lines = (
        line
        for diff in case.shown
        for hunk in diff.hunks
        for sign in (b"+", b"-")
        for line in hunk.lines(sign)
    )
    wanted = identifiers(b"\n".join(lines))
    found = {
        path: identifiers_of(repo, oid) & wanted
        for path, oid in objects.tree(repo, head).items()
        if syntax.language(path) == language and path not in changed
    }
    spread = Counter(name for names in found.values() for name in names)
    rarities = {
        "search, log(N/n)": {name: math.log(len(found) / count) for name, count in spread.items()},
        "search, 1/n": {name: 1 / count for name, count in spread.items()},
    }
    return {label: _ranked(found, rarity) for label, rarity in rarities.items()}


def _ranked(found: dict[str, set[bytes]], rarity: dict[bytes, float]) -> list[str]:
    return sorted(found, key=lambda path: -math.fsum(rarity[name] for name in found[path]))


def misses(checkout: Path, count: int, seed: int, tests: bool) -> Counter[str]:
    missed = Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        # The made-up commits go in a clone that borrows the checkout's objects.
        clone = Path(folder, "clone")
        Repo(checkout, checkout, checkout).git("clone", "--shared", "--no-checkout", ".", str(clone))
        repo = Repo.find(clone)
        for case in islice(cases(repo, seed, tests), count):
            head = forget(repo, case, Path(folder, "index"))
            ours = [file["path"] for file in related.find(repo, case.base, head, case.shown).files]
            missed["cases"] += 1
            for label, ranking in {"related": ours, **searches(repo, head, case)}.items():
                missed[f"missed by {label}"] += case.hidden.path not in ranking[:TOP]
    return missed


def timing(checkout: Path, span: str) -> str:
    repo = Repo.find(checkout)
    base, head = map(repo.commit, span.split(".."))
    changes = diffs.between(repo, base, head)
    began = time.perf_counter()
    related.find(repo, base, head, changes)
    return f"{len(changes)} files: {time.perf_counter() - began:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tests", action="store_true", help="a hidden file may be a test")
    parser.add_argument("--time", metavar="BASE..HEAD", help="time one search instead")
    args = parser.parse_args()
    for checkout in map(Path.resolve, args.checkouts):
        if args.time:
            print(checkout, timing(checkout, args.time))
        else:
            print(checkout, dict(misses(checkout, args.cases, args.seed, args.tests)), flush=True)


if __name__ == "__main__":
    main()
