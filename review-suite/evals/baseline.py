"""Freezing an evaluation as a baseline, and comparing two evaluations."""

from evals import adjudication, figures
from evals.evaluation import Evaluation
from mergewright import codec, files, shapes
from mergewright.errors import Invalid, Usage
from mergewright.files import Json
from mergewright.text import count
from mergewright.trials import records, report


def freeze(evaluation: Evaluation) -> Json:
    evaluation.require_unfrozen()
    built = figures.build(evaluation)
    if problems := _unfit(evaluation, built) + adjudication.problems(evaluation.cases.values()):
        raise Invalid(shapes.problem_list(f"This stays a {built['label']}", problems))
    built = {**built, "label": "baseline"}
    verdicts = {
        name: {text: adjudication.stored(case)[claim] for claim, text in adjudication.claims(case).items()}
        for name, case in evaluation.cases.items()
    }
    frozen = {
        "settings": codec.encode(evaluation.settings),
        "adjudications": codec.encode(verdicts),
        "report": built,
    }
    files.save(evaluation.folder / "report.json", built)
    files.save(evaluation.folder / "baseline.json", frozen)
    return built


def _unfit(evaluation: Evaluation, built: Json) -> list[str]:
    settings, ours = evaluation.settings, [record.result for record in evaluation.records()]
    spent = sum(record.spent for record in records.load(evaluation.folder))
    checks = {
        "a simulation measures no model": built["label"] == "simulation",
        "no cost ceiling was recorded before its first attempt (--max-cost)": settings.ceiling is None,
        f"it cost ${spent:.2f}, which is over its first ceiling": spent > (settings.ceiling or spent),
        "its model is not stated (--model)": not settings.executor.model,
        "its executor reported no tokens, as a script would": not settings.executor.export
        and not any(result.tokens for result in ours),
        f"it lacks {count(built['missing'], 'attempt')}": built["missing"],
        f"it has {count(built['doubtful'], 'pair')} in doubt": built["doubtful"],
    }
    return [problem for problem, holds in checks.items() if holds]


def paired(before: Json, after: Json, may_differ: tuple[str, ...] = ()) -> list[tuple[Json, Json]]:
    """The strata of two reports, side by side. Any other difference would be taken for the skill's."""

    def by_subject(built: Json) -> dict[str, Json]:
        return {"{skill} on {truth} cases".format(**one["stratum"]): one for one in built["strata"]}

    ours, theirs = by_subject(before), by_subject(after)
    if not ours or ours.keys() != theirs.keys():
        raise Usage(
            f"These are different strata: {', '.join(ours) or 'none'}; {', '.join(theirs) or 'none'}."
        )
    for name in ours:
        one, other = ({**side["stratum"], "cases": side["cases"]} for side in (ours[name], theirs[name]))
        if differing := [key for key in one if one[key] != other[key] and key not in may_differ]:
            key = differing[0]
            raise Usage(f"These are different strata: {name} differs in {key} ({one[key]}; {other[key]}).")
    return [(ours[name], theirs[name]) for name in ours]


def compare(before: Json, after: Json) -> str:
    parts = []
    for one, other in paired(before, after):
        rows = [["", before["label"], after["label"], "change"]]
        for arm in (arm for arm in one["arms"] if arm in other["arms"]):
            for name, old in one["arms"][arm]["metrics"].items():
                new = other["arms"][arm]["metrics"][name]
                if gap := report.compare(new, old, name not in figures.LOWER_IS_BETTER):
                    rows.append([f"{arm}: {name}", *map(report.share_text, (old, new)), report.gap_text(gap)])
        parts += [f"## {figures.title(one['stratum'])}", report.table(rows)]
    return "\n\n".join(parts)
