"""One report for every evaluation: each arm's figures, its failures apart, and whether an arm helps."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import fmean
from typing import Literal

from mergewright import codec
from mergewright.files import Json
from mergewright.text import count, markdown
from mergewright.trials import intervals
from mergewright.trials.intervals import Estimate
from mergewright.trials.records import Record, Result

Unit = Literal["case", "attempt"]
Units = Sequence[Sequence[Record]]


class Verdict(StrEnum):
    HELPS = "helps"
    HURTS = "hurts"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Share(Estimate):
    hits: int | float  # a rubric's score is part of a hit
    chances: int | float


@dataclass(frozen=True)
class Mean(Estimate):
    total: int | float


@dataclass(frozen=True)
class Gap(Estimate):
    """One arm's figure less another's."""

    verdict: Verdict


Gaps = dict[str, Gap | None]  # by metric


@dataclass(frozen=True)
class Arm:
    """A figure is None if there was nothing to measure."""

    attempts: int
    cases: int
    failures: dict[str, int]  # by kind
    metrics: dict[str, Estimate | None]
    cost_usd: Mean | None
    tokens: Mean | None
    seconds: Mean | None


@dataclass(frozen=True)
class Figures:
    simulation: bool
    unit: Unit
    arms: dict[str, Arm]
    control: str | None
    against: dict[str, Gaps]  # each other arm, against the control

    @property
    def measured(self) -> list[str]:
        """The metrics for which some arm has a figure."""
        arms = list(self.arms.values())
        return [name for name in arms[0].metrics if any(arm.metrics[name] for arm in arms)]


@dataclass(frozen=True)
class Metric:
    name: str
    measure: Callable[[Units], Estimate | None]
    higher_is_better: bool = True


def share(name: str, tally: Callable[[Record], tuple[float, float]], higher_is_better: bool = True) -> Metric:
    """`tally` gives an attempt's hits and chances. It sees failed attempts too, and must not reward them."""
    return share_of_units(name, lambda unit: _total(list(map(tally, unit))), higher_is_better)


def share_of_units(
    name: str, tally: Callable[[Sequence[Record]], tuple[float, float]], higher_is_better: bool = True
) -> Metric:
    return Metric(name, lambda units: counted(list(map(tally, units))), higher_is_better)


def counted(tallies: Sequence[tuple[float, float]]) -> Share | None:
    """A share with its interval and its counts, from each unit's hits and chances."""
    estimate = intervals.share(tallies)
    if not estimate:
        return None
    hits, chances = _total(tallies)
    return Share(estimate.value, estimate.low, estimate.high, hits, chances)


def build(
    records: Sequence[Record], metrics: Sequence[Metric], *, control: str | None = None, unit: Unit = "case"
) -> Figures:
    """With `unit="case"` the intervals speak of other cases like these; with "attempt", of these alone."""
    by_arm: dict[str, list[Record]] = {}
    for record in records:
        by_arm.setdefault(record.trial.arm, []).append(record)
    arms = {name: _arm(own, metrics, unit) for name, own in by_arm.items()}
    against = {}
    if control in by_arm:
        for name, own in by_arm.items():
            if name != control:
                against[name] = _against(own, by_arm[control], metrics, unit)
    simulated = any(record.result.simulated for record in records)
    return Figures(simulated, unit, arms, control, against)


def read_arm(stored: Json) -> Arm:
    """The codec alone would read each `Share` as a bare `Estimate`, without its counts."""
    metrics: dict[str, Estimate | None] = {}
    for name, figure in stored["metrics"].items():
        if figure and "hits" in figure:
            metrics[name] = codec.decode(Share, figure)
        else:
            metrics[name] = codec.decode(Estimate | None, figure)
    return replace(codec.decode(Arm, stored), metrics=metrics)


def compare(one: Estimate | None, other: Estimate | None, higher_is_better: bool = True) -> Gap | None:
    """Two measures' difference. It helps or hurts only if the whole interval says so."""
    if not one or not other:
        return None
    gap = intervals.difference(one, other)
    if gap.low <= 0 <= gap.high:
        verdict = Verdict.INCONCLUSIVE
    elif (gap.value > 0) == higher_is_better:
        verdict = Verdict.HELPS
    else:
        verdict = Verdict.HURTS
    return Gap(gap.value, gap.low, gap.high, verdict)


def text(figures: Figures) -> str:
    """A markdown table that also reads well in a terminal."""
    arms = list(figures.arms.values())
    if not arms:
        return "No attempt has ended."
    columns = [*figures.arms, *(f"{arm} - {figures.control}" for arm in figures.against)]
    rows = [["", *map(markdown, columns)]]
    rows.append(["attempts", *(f"{arm.attempts} on {count(arm.cases, 'case')}" for arm in arms)])
    for name in figures.measured:
        shares = [share_text(arm.metrics[name]) for arm in arms]
        differences = [gap_text(gaps[name]) for gaps in figures.against.values()]
        rows.append([name, *shares, *differences])
    rows += _mean_rows("cost each", [arm.cost_usd for arm in arms], "${:.3f}")
    rows += _mean_rows("tokens each", [arm.tokens for arm in arms], "{:,.0f}")
    rows += _mean_rows("seconds each", [arm.seconds for arm in arms], "{:.1f}")
    rows.append(["failures", *map(_failures_text, arms)])
    note = "A simulation: no model was measured.\n\n" if figures.simulation else ""
    return f"{note}{table(rows)}\n\nBrackets are 95% intervals over {figures.unit}s."


def table(rows: Sequence[Sequence[str]]) -> str:
    full = [[*row, *[""] * (len(rows[0]) - len(row))] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*full, strict=True)]
    full.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in full)


def share_text(found: Estimate | None) -> str:
    if not found:
        return "-"
    counts = f" {found.hits:g}/{found.chances:g}" if isinstance(found, Share) else ""
    return f"{found.value:.0%} [{found.low * 100:.0f}, {found.high * 100:.0f}]{counts}"


def gap_text(gap: Gap | None) -> str:
    if not gap:
        return "-"
    return f"{gap.value * 100:+.0f} [{gap.low * 100:+.0f}, {gap.high * 100:+.0f}] {gap.verdict}"


def _mean_rows(label: str, means: list[Mean | None], form: str) -> list[list[str]]:
    """One row, or none if no arm's mean is known."""
    if not any(means):
        return []
    return [[label, *(_mean_text(mean, form) for mean in means)]]


def _mean_text(mean: Mean | None, form: str) -> str:
    if not mean:
        return "unknown"
    return f"{form.format(mean.value)} [{form.format(mean.low)}, {form.format(mean.high)}]"


def _failures_text(arm: Arm) -> str:
    return ", ".join(f"{number} {kind}" for kind, number in arm.failures.items()) or "none"


def _total(tallies: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return sum(hits for hits, _ in tallies), sum(chances for _, chances in tallies)


def _units(records: Sequence[Record], unit: Unit) -> Units:
    groups: dict[str, list[Record]] = {}
    for record in sorted(records, key=lambda record: record.trial):
        groups.setdefault(record.trial.case if unit == "case" else record.trial.id, []).append(record)
    return list(groups.values())


def _arm(records: Sequence[Record], metrics: Sequence[Metric], unit: Unit) -> Arm:
    units = _units(records, unit)
    failures = sorted(record.result.failure for record in records if record.result.failure)
    return Arm(
        attempts=len(records),
        cases=len(_cases(records)),
        failures=dict(Counter(failures)),
        metrics={metric.name: metric.measure(units) for metric in metrics},
        cost_usd=_mean(units, lambda result: result.cost_usd),
        tokens=_mean(units, lambda result: result.tokens),
        seconds=_mean(units, lambda result: result.seconds),
    )


def _cases(records: Sequence[Record]) -> set[str]:
    return {record.trial.case for record in records}


def _mean(units: Units, amount: Callable[[Result], float | None]) -> Mean | None:
    known = []
    for unit in units:
        amounts = [amount(record.result) for record in unit]
        known.append([one for one in amounts if one is not None])
    estimate = intervals.resampled([fmean(amounts) for amounts in known if amounts], fmean)
    if not estimate:
        return None
    return Mean(estimate.value, estimate.low, estimate.high, total=sum(map(sum, known)))


def _against(arm: Sequence[Record], control: Sequence[Record], metrics: Sequence[Metric], unit: Unit) -> Gaps:
    """Only cases that both arms attempted are compared."""
    shared = _cases(arm) & _cases(control)
    ours = _units([record for record in arm if record.trial.case in shared], unit)
    theirs = _units([record for record in control if record.trial.case in shared], unit)
    return {
        metric.name: compare(metric.measure(ours), metric.measure(theirs), metric.higher_is_better)
        for metric in metrics
    }
