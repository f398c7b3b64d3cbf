"""What came of one attempt: the tester's work, the judge's marks, and what both cost."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple

from mergewright import codec
from mergewright.agents.model import Spent
from mergewright.files import Json
from mergewright.trials.records import Record, Result

WITH, WITHOUT = ARMS = ("with", "without")  # the scenario's skills


class Pair(NamedTuple):
    scenario: str
    tester: str

    def __str__(self) -> str:
        return f"{self.scenario}/{self.tester}"


@dataclass(frozen=True)
class CheckResult:
    command: str
    passed: bool
    output: str


@dataclass(frozen=True)
class Work:
    """What the tester left."""

    answer: str
    diff: str
    history: str
    triggered: bool | None  # Did it load the skill? None if that is unknown, or there was none to load.
    checks: list[CheckResult]


@dataclass(frozen=True)
class PointMark:
    point: str
    evidence: str
    met: bool


@dataclass(frozen=True)
class RubricMark:
    rubric: str
    evidence: str
    score: int  # from 1 to 5


@dataclass(frozen=True)
class Marks:
    acceptance: list[PointMark]
    rubrics: list[RubricMark]


@dataclass(frozen=True)
class Outcome:
    pair: Pair
    work: Work | None = None  # None if the tester failed
    marks: Marks | None = None  # None if the tester or the judge failed

    @classmethod
    def of(cls, record: Record) -> "Outcome":
        value = record.result.value
        work = codec.decode(Work, value) if "answer" in value else None
        marks = codec.decode(Marks, value) if "acceptance" in value else None
        return cls(Pair(value["scenario"], value["tester"]), work, marks)

    def json(self) -> Json:
        value: Json = {**self.pair._asdict(), "passed": self.passed}
        if self.work:
            value |= asdict(self.work)
        if self.marks:
            value |= asdict(self.marks)
        return value

    @property
    def passed(self) -> bool:
        return self.marks is not None and not self.unmet and not self.failed_checks

    @property
    def checks(self) -> list[CheckResult]:
        return self.work.checks if self.work else []

    @property
    def points(self) -> list[PointMark]:
        return self.marks.acceptance if self.marks else []

    @property
    def rubrics(self) -> list[RubricMark]:
        return self.marks.rubrics if self.marks else []

    @property
    def triggered(self) -> bool | None:
        return self.work.triggered if self.work else None

    @property
    def failed_checks(self) -> list[CheckResult]:
        return [check for check in self.checks if not check.passed]

    @property
    def unmet(self) -> list[PointMark]:
        return [point for point in self.points if not point.met]


def result(value: Json, spent: Mapping[str, Spent], failure: str | None = None, detail: str = "") -> Result:
    """`spent` is by role. If one call's cost is unknown so is the whole, lest --max-cost count too little."""
    started = {role: one for role, one in spent.items() if one.seconds}
    total = sum(started.values(), Spent())
    priced = failure or all(one.cost_usd is not None for one in started.values())
    value = value | {"spent": codec.encode(started)}
    cost = total.cost_usd if priced else None
    return Result(value, failure, detail, total.seconds or None, cost, total.tokens or None)


def spent_by_role(record: Record) -> dict[str, Spent]:
    return codec.decode(dict[str, Spent], record.result.value["spent"])
