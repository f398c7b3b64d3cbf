"""How well the grader agrees with an outside set of labelled matches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from evals import matching
from evals.judge import Pair, Rulings
from evals.matching import Claim
from mergewright import reading, shapes
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.text import digest
from mergewright.trials import report

SPLITS = ("tuning", "held-out")
_TEXTS = shapes.listing(shapes.TEXT)
_MATCH = shapes.obj({"expected": shapes.TEXT, "finding": shapes.TEXT})
_ROW = shapes.obj(
    {"pr": shapes.TEXT, "matched": shapes.listing(_MATCH), "missed": _TEXTS, "unmatched_findings": _TEXTS}
)

Labelled = dict[str, dict[Pair, bool]]  # by pull request


def load(path: Path, split: str) -> Labelled:
    """A pull request's digest puts it in one split, with all its reviews."""
    found: Labelled = {}
    for number, line in enumerate(reading.read_text(path, 100_000_000).split("\n"), 1):
        if line.strip():
            what = f"Line {number} of {path}"
            row = shapes.conform(reading.parse_json(line, what), _ROW, what)
            if SPLITS[int(digest(row["pr"]), 16) % 2] == split:
                pairs = found.setdefault(row["pr"], {})
                for issue, finding, same in _labels(row):
                    pair = Claim(issue), Claim(finding)
                    pairs[pair] = same or pairs.get(pair, False)
    if not found:
        raise Usage(f"{path} has no pull request in the {split} split.")
    return found


def _labels(row: Json) -> Iterator[tuple[str, str, bool]]:
    """A row does not say whether a matched finding also fits another matched issue, so that is left out."""
    yield from ((match["expected"], match["finding"], True) for match in row["matched"])
    for match in row["matched"]:
        yield from ((match["expected"], finding, False) for finding in row["unmatched_findings"])
    for finding in [*row["unmatched_findings"], *(match["finding"] for match in row["matched"])]:
        yield from ((issue, finding, False) for issue in row["missed"])


@dataclass(frozen=True)
class _Graded:
    """One labelled pair."""

    label: bool
    ours: bool | None  # None if it is still in doubt
    by_words: bool  # settled without a judge


def measure(labelled: Labelled, rulings: Rulings) -> dict[str, report.Share | None]:
    """Shares of pairs, with intervals over pull requests."""
    pulls = [
        [
            _Graded(label, rulings.same(*pair), matching.settled(*pair) is not None)
            for pair, label in pairs.items()
        ]
        for pairs in labelled.values()
    ]

    def share(
        holds: Callable[[_Graded], object], among: Callable[[_Graded], object] | None = None
    ) -> report.Share | None:
        units = [list(filter(among, pairs)) if among else pairs for pairs in pulls]
        return report.counted([(sum(bool(holds(pair)) for pair in unit), len(unit)) for unit in units])

    def agrees(pair: _Graded) -> bool:
        return pair.ours == pair.label

    def decided(pair: _Graded) -> bool:
        return pair.ours is not None

    return {
        "settled without a judge": share(lambda pair: pair.by_words),
        "agreement on those": share(agrees, among=lambda pair: pair.by_words),
        "true matches wrongly ruled out by words": share(
            lambda pair: pair.by_words and not pair.ours, among=lambda pair: pair.label
        ),
        "decided, with the judge": share(decided),
        "agreement on all decided": share(agrees, among=decided),
        "precision of a match": share(lambda pair: pair.label, among=lambda pair: pair.ours),
        "recall of true matches": share(lambda pair: pair.ours, among=lambda pair: pair.label),
    }
