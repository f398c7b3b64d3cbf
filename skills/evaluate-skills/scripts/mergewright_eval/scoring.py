"""From attempts to pairs, verdicts and the bill."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

from mergewright.agents.model import Spent
from mergewright.files import Json
from mergewright.trials import report
from mergewright.trials.records import Record
from mergewright.trials.report import Figures, Verdict
from mergewright_eval.hooks import Veto
from mergewright_eval.outcomes import WITH, WITHOUT, Outcome, Pair, spent_by_role


@dataclass(frozen=True)
class Passes:
    passed: int
    trials: int


@dataclass(frozen=True)
class PairResult:
    pair: Pair
    verdict: Verdict
    with_skill: Passes
    without_skill: Passes
    vetoed: bool
    reasons: list[str]  # why it failed

    @property
    def passed(self) -> bool:
        """Each trial with the skills passed, no agent failed, and no hook failed it."""
        return not self.reasons

    def json(self) -> Json:
        return {
            **self.pair._asdict(),
            "passed": self.passed,
            "verdict": self.verdict,
            WITH: asdict(self.with_skill),
            WITHOUT: asdict(self.without_skill),
            "vetoed": self.vetoed,
            "reasons": self.reasons,
        }


@dataclass(frozen=True)
class SkillFigures(Figures):
    verdict: Verdict


@dataclass(frozen=True)
class Bill:
    calls: int
    unpriced_calls: int
    tokens: int
    cost_usd: float
    seconds: float


def _passed(record: Record) -> tuple[float, float]:
    return Outcome.of(record).passed, 1


def _passed_if_answered(record: Record) -> tuple[float, float]:
    return (0, 0) if record.result.failure else _passed(record)


def _points(record: Record) -> tuple[float, float]:
    points = Outcome.of(record).points
    return sum(point.met for point in points), len(points)


def _rubrics(record: Record) -> tuple[float, float]:
    rubrics = Outcome.of(record).rubrics
    return sum((rubric.score - 1) / 4 for rubric in rubrics), len(rubrics)


def _triggered(record: Record) -> tuple[float, float]:
    triggered = Outcome.of(record).triggered
    return bool(triggered), triggered is not None


_TALLIES = {"passed": _passed, "points met": _points, "rubrics": _rubrics, "skill loaded": _triggered}


def in_arm(records: Iterable[Record], arm: str) -> list[Record]:
    return [record for record in records if record.trial.arm == arm]


def verdict(records: Sequence[Record]) -> Verdict:
    """It must stand whether an agent's failure counts as a miss or is left out: an outage proves nothing."""
    with_skill, without = in_arm(records, WITH), in_arm(records, WITHOUT)
    shared = {record.trial.case for record in with_skill} & {record.trial.case for record in without}
    verdicts = set()
    for tally in (_passed, _passed_if_answered):
        ours = report.counted([tally(record) for record in with_skill if record.trial.case in shared])
        theirs = report.counted([tally(record) for record in without if record.trial.case in shared])
        gap = report.compare(ours, theirs)
        verdicts.add(gap.verdict if gap else Verdict.INCONCLUSIVE)
    return verdicts.pop() if len(verdicts) == 1 else Verdict.INCONCLUSIVE


def comparison(records: Sequence[Record]) -> SkillFigures:
    """Tokens, cost and time here are the tester's alone: they are what the skill changes."""
    metrics = [report.share(name, tally) for name, tally in _TALLIES.items()]
    ordered = sorted(map(_testers_own, records), key=lambda record: record.trial.arm)
    figures = report.build(ordered, metrics, control=WITHOUT, unit="attempt")
    overall = verdict(records)
    gaps = figures.against.get(WITH, {})
    if gap := gaps.get("passed"):
        gaps["passed"] = replace(gap, verdict=overall)
    return SkillFigures(**vars(figures), verdict=overall)


def _testers_own(record: Record) -> Record:
    spent = spent_by_role(record).get("tester", Spent())
    result = replace(
        record.result, cost_usd=spent.cost_usd, tokens=spent.tokens or None, seconds=spent.seconds or None
    )
    return replace(record, result=result)


def pairs(records: Sequence[Record], vetoes: Sequence[Veto]) -> list[PairResult]:
    groups: dict[Pair, list[Record]] = {}
    for record in sorted(records, key=lambda record: record.trial):
        groups.setdefault(Outcome.of(record).pair, []).append(record)
    return [_pair_result(pair, group, vetoes) for pair, group in groups.items()]


def pairs_json(results: Iterable[PairResult]) -> list[Json]:
    return [result.json() for result in results]


def _pair_result(pair: Pair, records: Sequence[Record], vetoes: Sequence[Veto]) -> PairResult:
    from_hooks = [f"hook: {veto.reason}" for veto in vetoes if Pair(veto.scenario, veto.tester) == pair]
    from_attempts = [fault for record in records for fault in faults(record)]
    return PairResult(
        pair=pair,
        verdict=verdict(records),
        with_skill=_passes(in_arm(records, WITH)),
        without_skill=_passes(in_arm(records, WITHOUT)),
        vetoed=bool(from_hooks),
        reasons=list(dict.fromkeys(from_attempts + from_hooks)),
    )


def _passes(records: Sequence[Record]) -> Passes:
    return Passes(sum(Outcome.of(record).passed for record in records), len(records))


def faults(record: Record) -> list[str]:
    if record.result.failure:
        return [record.result.detail]
    outcome = Outcome.of(record)
    if record.trial.arm != WITH or outcome.passed:
        return []
    found = [f"check failed: {check.command}" for check in outcome.failed_checks]
    found += [f"not met: {point.point}" for point in outcome.unmet]
    if outcome.triggered is False:
        found.append("the tester did not load the skill")
    return found


def bill(records: Iterable[Record]) -> Bill:
    paid = list(records)
    calls = [call for record in paid for call in spent_by_role(record).values()]
    costs = [call.cost_usd for call in calls if call.cost_usd is not None]
    retried = sum(record.earlier_usd for record in paid)
    return Bill(
        calls=len(calls),
        unpriced_calls=len(calls) - len(costs),
        tokens=sum(call.tokens for call in calls),
        cost_usd=round(sum(costs) + retried, 4),
        seconds=round(sum(call.seconds for call in calls), 1),
    )
