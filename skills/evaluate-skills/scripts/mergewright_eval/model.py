"""An evaluation's report. `Report.json` is what report.json holds."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path

from mergewright import codec
from mergewright.files import Json
from mergewright.trials.records import Record
from mergewright.trials.report import Verdict
from mergewright_eval.hooks import Veto
from mergewright_eval.participants import Skip
from mergewright_eval.scenarios import ScenarioSummary
from mergewright_eval.scoring import Bill, PairResult, SkillFigures, pairs_json


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # some agent was misconfigured
    INCOMPLETE = "incomplete"
    WAITING = "waiting"  # for requests that were handed over as files


@dataclass(frozen=True)
class Design:
    """What was to be tried. The shards of one evaluation agree on all of it."""

    scenarios: list[ScenarioSummary]
    skills: dict[str, str]  # their hashes, by name
    testers: list[str]
    judge: str
    trials: int
    arms: list[str]

    def scenario(self, name: str) -> ScenarioSummary:
        return next(scenario for scenario in self.scenarios if scenario.name == name)


@dataclass
class Iteration:
    label: int | str  # its number, or "holdout" or "final"
    pairs: list[PairResult]
    edit: str | None = None  # the improver's summary of the edit that followed

    def json(self) -> Json:
        data: Json = {"iteration": self.label, "pairs": pairs_json(self.pairs)}
        if self.edit is not None:
            data["edit"] = self.edit
        return data


@dataclass(frozen=True)
class OfferedDiff:
    skill: str
    path: str
    apply: str  # the command
    diff: str


@dataclass(frozen=True)
class Improvement:
    offered: bool
    reason: str
    holdout: list[str]
    iterations: list[Iteration]
    diffs: list[OfferedDiff] = field(default_factory=list)

    def json(self) -> Json:
        return {
            **vars(self),
            "iterations": [iteration.json() for iteration in self.iterations],
            "diffs": [asdict(diff) for diff in self.diffs],
        }


@dataclass(frozen=True)
class Facts:
    """What a report says that cannot be worked out from its attempts."""

    plan: Design
    shard: tuple[int, int]  # which, of how many
    skipped: list[Skip]
    vetoes: list[Veto]
    complete: bool
    stopped: str | None
    requests: list[str]
    usage: Bill


@dataclass(frozen=True)
class Report:
    status: Status
    verdict: Verdict
    facts: Facts
    improvement: Improvement | None
    skills: dict[str, SkillFigures]
    pairs: list[PairResult]
    path: Path
    page: Path
    attempts: list[Record]

    def json(self) -> Json:
        return {
            "status": self.status,
            "passed": self.status is Status.PASSED,
            "verdict": self.verdict,
            **codec.encode(self.facts),
            "improvement": self.improvement.json() if self.improvement else None,
            "skills": codec.encode(self.skills),
            "pairs": pairs_json(self.pairs),
            "report": str(self.path),
            "page": str(self.page),
            "attempts": [asdict(record) for record in self.attempts],
        }
