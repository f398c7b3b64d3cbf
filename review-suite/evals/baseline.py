"""Freezing an evaluation as a baseline, and comparing two evaluations."""

from dataclasses import asdict, replace

from evals import adjudication, figures
from evals.evaluation import Evaluation
from evals.figures import Label, Report, StratumFigures
from mergewright import codec, files, shapes
from mergewright.errors import Invalid, Usage
from mergewright.text import count
from mergewright.trials import records, report


def freeze(evaluation: Evaluation) -> Report:
    evaluation.require_unfrozen()
    built = figures.build(evaluation)
    if problems := _unfit(evaluation, built) + adjudication.problems(evaluation.cases.values()):
        raise Invalid(shapes.problem_list(f"This stays a {built.label}", problems))
    built = replace(built, label=Label.BASELINE)
    verdicts = {
        name: {text: adjudication.stored(case)[claim] for claim, text in adjudication.claims(case).items()}
        for name, case in evaluation.cases.items()
    }
    frozen = {
        "settings": codec.encode(evaluation.settings),
        "adjudications": codec.encode(verdicts),
        "report": codec.encode(built),
    }
    files.save(evaluation.folder / "report.json", codec.encode(built))
    files.save(evaluation.folder / "baseline.json", frozen)
    return built


def _unfit(evaluation: Evaluation, built: Report) -> list[str]:
    settings, ours = evaluation.settings, [record.result for record in evaluation.records()]
    spent = sum(record.spent for record in records.load(evaluation.folder))
    checks = {
        "a simulation measures no model": built.label is Label.SIMULATION,
        "no cost ceiling was recorded before its first attempt (--max-cost)": settings.ceiling is None,
        f"it cost ${spent:.2f}, which is over its first ceiling": spent > (settings.ceiling or spent),
        "its model is not stated (--model)": not settings.executor.model,
        "its executor reported no tokens, as a script would": not settings.executor.export
        and not any(result.tokens for result in ours),
        f"it lacks {count(built.missing, 'attempt')}": built.missing,
        f"it has {count(built.doubtful, 'pair')} in doubt": built.doubtful,
    }
    return [problem for problem, holds in checks.items() if holds]


def paired(
    before: Report, after: Report, may_differ: tuple[str, ...] = ()
) -> list[tuple[StratumFigures, StratumFigures]]:
    """The strata of two reports, side by side. Any other difference would be taken for the skill's."""
    ours, theirs = _by_subject(before), _by_subject(after)
    if not ours or ours.keys() != theirs.keys():
        raise Usage(
            f"These are different strata: {', '.join(ours) or 'none'}; {', '.join(theirs) or 'none'}."
        )
    for name in ours:
        one, other = _conditions(ours[name]), _conditions(theirs[name])
        for key in one:
            if one[key] != other[key] and key not in may_differ:
                raise Usage(
                    f"These are different strata: {name} differs in {key} ({one[key]}; {other[key]})."
                )
    return [(ours[name], theirs[name]) for name in ours]


def _by_subject(built: Report) -> dict[str, StratumFigures]:
    return {f"{one.stratum.skill} on {one.stratum.truth} cases": one for one in built.strata}


def _conditions(measured: StratumFigures) -> dict[str, str]:
    return {**asdict(measured.stratum), "cases": measured.cases}


def compare(before: Report, after: Report) -> str:
    parts = []
    for one, other in paired(before, after):
        rows = [["", before.label, after.label, "change"]]
        for arm in one.arms:
            if arm in other.arms:
                rows += _changes(arm, one.arms[arm], other.arms[arm])
        parts += [f"## {figures.title(one.stratum)}", report.table(rows)]
    return "\n\n".join(parts)


def _changes(arm: str, before: report.Arm, after: report.Arm) -> list[list[str]]:
    rows = []
    for name, old in before.metrics.items():
        new = after.metrics[name]
        if gap := report.compare(new, old, name not in figures.LOWER_IS_BETTER):
            rows.append(
                [f"{arm}: {name}", report.share_text(old), report.share_text(new), report.gap_text(gap)]
            )
    return rows
