"""An evaluation's figures, stratum by stratum. Nothing here calls an agent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum

from evals import grading
from evals.arms import NO_SKILL, SKILL
from evals.cases import WHOLE_REVIEW
from evals.evaluation import Evaluation, Stratum
from evals.grading import Grade
from evals.judge import Pair, Rulings
from mergewright import codec, files
from mergewright.files import Json
from mergewright.text import count, digest, markdown
from mergewright.trials import intervals, report
from mergewright.trials.intervals import Estimate
from mergewright.trials.records import Record, Trial

Grades = Mapping[Trial, Grade]
Tally = Callable[[Grade], tuple[int, int]]  # how many, and out of how many


class Label(StrEnum):
    SIMULATION = "simulation"  # no model was measured
    PILOT = "pilot"
    BASELINE = "baseline"  # frozen


@dataclass(frozen=True)
class StratumFigures(report.Figures):
    stratum: Stratum
    cases: str  # their digest
    ablations: dict[str, report.Gaps]  # each cut-down arm, against the whole skill


@dataclass(frozen=True)
class GradedAttempt(Trial):
    """Enough to see what was missed, and what was raised in vain."""

    record: str = ""  # its file
    failure: str | None = None
    clean: bool = False
    reproduced: int = 0
    missed: tuple[str, ...] = ()
    unexpected: tuple[str, ...] = ()


@dataclass(frozen=True)
class Report:
    label: Label
    missing: int  # attempts
    doubtful: int  # pairs that no judge has settled
    judges: list[str]
    strata: list[StratumFigures]
    attempts: list[GradedAttempt]

    @classmethod
    def read(cls, stored: Json) -> "Report":
        found = codec.decode(cls, stored)
        strata = []
        for figures, data in zip(found.strata, stored["strata"], strict=True):
            arms = {name: report.read_arm(arm) for name, arm in data["arms"].items()}
            strata.append(replace(figures, arms=arms))
        return replace(found, strata=strata)


def _reproduced(grade: Grade) -> tuple[int, int]:
    subject = grade.case.subject
    runs_here = bool(subject.check) and subject.skill in (WHOLE_REVIEW, "review-correctness")
    return (grade.reproduced, sum(grade.found)) if runs_here else (0, 0)


_SHARES: dict[str, Tally] = {
    "recall": lambda g: (sum(g.found), len(g.found)),
    "recall, gating": lambda g: (g.gated, len(g.matches)),
    "false cleans": lambda g: (g.clean, 1) if g.case.expected and not g.failed else (0, 0),
    "controls passed": lambda g: (0, 0) if g.case.expected else (g.clean, 1),
    "false positives": lambda g: (sum(not g.expected(finding) for finding in g.gating), len(g.gating)),
    "precision": lambda g: (sum(map(g.expected, g.findings)), len(g.findings)),
    "rejected claims": lambda g: (len(g.repeats), len(g.findings)),
    "reproduced": _reproduced,
}
LOWER_IS_BETTER = ("false cleans", "false positives", "rejected claims")
# A regression's label names one fault of maybe many, so another finding there is not thereby false.
_SUPPORTED = {
    "written": ("recall", "recall, gating", "false cleans", "controls passed", "false positives"),
    "regression": ("recall", "recall, gating", "false cleans"),
    "comments": ("recall", "precision", "false positives", "rejected claims"),
}


def doubtful(evaluation: Evaluation) -> dict[str, list[Pair]]:
    """By case, the pairs of a label and a finding that only a judge can settle."""
    rulings = Rulings(evaluation.folder)
    pairs: dict[str, list[Pair]] = {name: [] for name in evaluation.cases}
    for record in evaluation.records():
        pairs[record.trial.case] += grading.pairs(evaluation.cases[record.trial.case], record)
    in_doubt = {name: rulings.doubtful(all_pairs) for name, all_pairs in pairs.items()}
    return {name: left for name, left in in_doubt.items() if left}


def build(evaluation: Evaluation) -> Report:
    """Also writes report.json. A baseline keeps the figures that it was frozen with."""
    if baseline := files.load(evaluation.folder / "baseline.json"):
        return Report.read(baseline["report"])
    records, rulings = evaluation.records(), Rulings(evaluation.folder)
    grades = {r.trial: grading.grade(evaluation.cases[r.trial.case], r, rulings) for r in records}
    groups: dict[Stratum, list[Record]] = {}
    for record in sorted(records, key=lambda record: evaluation.settings.arms.index(record.trial.arm)):
        groups.setdefault(evaluation.stratum(grades[record.trial].case), []).append(record)
    simulated = evaluation.settings.executor.simulated or any(r.result.simulated for r in rulings.records)
    built = Report(
        label=Label.SIMULATION if simulated else Label.PILOT,
        missing=len(evaluation.trials) - len(records),
        doubtful=sum(map(len, doubtful(evaluation).values())),
        judges=sorted({record.result.value["by"] for record in rulings.records}),
        strata=[_stratum(stratum, groups[stratum], grades) for stratum in sorted(groups)],
        attempts=[_attempt(record, grades[record.trial]) for record in records],
    )
    files.save(evaluation.folder / "report.json", codec.encode(built))
    return built


def text(built: Report) -> str:
    opening = f"A {built.label}."
    if built.missing:
        opening += f" Incomplete: {count(built.missing, 'attempt')} to go."
    if built.doubtful:
        opening += f" {count(built.doubtful, 'pair')} in doubt, and counted as no match: run `judge`."
    parts = [opening]
    for figures in built.strata:
        parts += [f"## {title(figures.stratum)}", report.text(figures)]
        for arm, gaps in figures.ablations.items():
            differences = [f"{name} {report.gap_text(gap)}" for name, gap in gaps.items() if gap]
            parts.append(f"{arm} - {SKILL}: {'; '.join(differences)}")
    return "\n\n".join(parts)


def title(stratum: Stratum) -> str:
    subject = f"{stratum.skill} {stratum.closure}, {stratum.truth} cases"
    return markdown(f"{subject}, {stratum.runtime}, model {stratum.model}")


def _stratum(stratum: Stratum, records: list[Record], grades: Grades) -> StratumFigures:
    metrics = _metrics(stratum.truth, grades)
    figures = report.build(records, metrics, control=NO_SKILL)
    # A cut-down arm is compared with the whole skill, not with no skill.
    against = {arm: gaps for arm, gaps in figures.against.items() if arm == SKILL}
    with_skill = [record for record in records if record.trial.arm != NO_SKILL]
    return StratumFigures(
        **vars(replace(figures, against=against)),
        stratum=stratum,
        cases=digest(sorted({grades[record.trial].case.subject.digest for record in records})),
        ablations=report.build(with_skill, metrics, control=SKILL).against,
    )


def _metrics(truth: str, grades: Grades) -> list[report.Metric]:
    def share(name: str) -> report.Metric:
        def tally(record: Record) -> tuple[int, int]:
            # With no skill, nobody is asked for a reproducer.
            unasked = name == "reproduced" and record.trial.arm == NO_SKILL
            return (0, 0) if unasked else _SHARES[name](grades[record.trial])

        return report.share(name, tally, name not in LOWER_IS_BETTER)

    def stable(attempts: Sequence[Record]) -> tuple[int, int]:
        if len(attempts) < 2:
            return 0, 0
        all_grades = [grades[record.trial] for record in attempts]
        alike = len({(grade.clean, *grade.found) for grade in all_grades}) == 1
        return alike and not any(grade.failed for grade in all_grades), 1

    f1 = [report.Metric("F1", lambda units: _f1(units, grades))] if truth == "comments" else []
    return [
        *map(share, _SUPPORTED[truth]),
        *f1,
        share("reproduced"),
        report.share_of_units("stability", stable),
    ]


def _f1(units: report.Units, grades: Grades) -> Estimate | None:
    def counts(unit: Sequence[Record]) -> list[int]:
        rows = [(*_SHARES["recall"](g), *_SHARES["precision"](g)) for g in (grades[r.trial] for r in unit)]
        return list(map(sum, zip(*rows, strict=True)))

    def f1(rows: Sequence[list[int]]) -> float:
        found, expected, right, raised = map(sum, zip(*rows, strict=True))
        return float(2 / (expected / found + raised / right)) if found else 0.0

    return intervals.resampled(list(map(counts, units)), f1)


def _attempt(record: Record, grade: Grade) -> GradedAttempt:
    labels = zip(grade.case.expected, grade.found, strict=True)
    unexpected = [finding for finding in grade.findings if not grade.expected(finding)]
    return GradedAttempt(
        **asdict(record.trial),
        record=f"attempts/{record.trial.id}.json",
        failure=record.result.failure,
        clean=grade.clean,
        reproduced=grade.reproduced,
        missed=tuple(label.what for label, found in labels if not found),
        unexpected=tuple(f"{finding.status}: {finding.concern}" for finding in unexpected),
    )
