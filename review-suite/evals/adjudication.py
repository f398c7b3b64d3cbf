"""Second opinions on a case's labels, kept beside the cases. Editing a case voids them."""

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from evals import stage
from evals.briefs import brief
from evals.cases import REQUESTS, Case
from evals.evaluation import workspace
from evals.executors import Executor
from mergewright import codec, files, shapes
from mergewright.errors import Usage
from mergewright.review.change import purpose
from mergewright.text import digest, fence
from mergewright.trials import runner
from mergewright.trials.exchange import Exchange
from mergewright.trials.records import Result, Trial

NEEDED = 2


class Adjudicator(StrEnum):
    MODEL = "model"
    PERSON = "person"


@dataclass(frozen=True)
class Opinion:
    kind: Adjudicator
    holds: bool


Opinions = dict[str, dict[str, Opinion]]  # by claim, then by who gave it


def claims(case: Case) -> dict[str, str]:
    """Texts by their ids. A control's one expectation is that there is nothing to find."""
    clean = f"A review for {REQUESTS[case.subject.skill]} would find nothing that should hold this merge."
    texts = [f"In {label.places[0].path}: {label.what}" for label in case.expected] or [clean]
    return {digest([case.subject.digest, text]): text for text in texts}


def stored(case: Case) -> Opinions:
    saved = files.load(_file(case))
    return codec.decode(Opinions, saved["claims"]) if saved else {}


def record(case: Case, by: str, kind: Adjudicator, holds: Mapping[str, bool]) -> None:
    known = stored(case)
    for claim, verdict in holds.items():
        known.setdefault(claim, {})[by] = Opinion(kind, verdict)
    files.save(_file(case), {"claims": codec.encode(known)})


def problems(cases: Iterable[Case]) -> list[str]:
    found = []
    for case in cases:
        known = stored(case)
        for claim, text in claims(case).items():
            verdicts = known.get(claim, {})
            if against := [by for by, verdict in verdicts.items() if not verdict.holds]:
                found.append(f"{case.name}: {against[0]} disputes: {text}")
            elif len(verdicts) < NEEDED:
                found.append(f"{case.name}: {len(verdicts)} of {NEEDED} adjudications for: {text}")
    return found


def sweep(
    cases: Mapping[str, Case],
    clones: Path | None,
    by: str,
    executor: Executor,
    exchange: Exchange | None,
    limits: runner.Limits,
) -> runner.Sweep:
    """Ask a fresh agent, which sees no earlier verdict, about each case that `by` has not ruled on."""
    if executor.simulated:
        raise Usage("A simulation cannot adjudicate.")
    due = [name for name, case in cases.items() if not _has_ruled(by, case)]

    def attempt(trial: Trial) -> Result:
        case = cases[trial.case]
        subject = case.subject
        names = {f"C{number}": claim for number, claim in enumerate(claims(case), 1)}
        with workspace(exchange, trial) as folder:
            repo = stage.build(subject, clones, folder / "project")
            prompt = brief(
                "adjudicate",
                purpose=purpose(stage.goal(subject, repo), subject.criteria, subject.non_goals),
                claims=fence("\n".join(f"{name}: {claims(case)[claim]}" for name, claim in names.items())),
            )
            schema = shapes.obj(dict.fromkeys(names, shapes.FLAG))
            task = stage.task("adjudicate", prompt, repo, schema, not exchange)
            result = executor.ask(exchange, trial, task)
        if not result.failure:
            with files.locked(Path(scratch, "writing")):
                record(
                    case, by, Adjudicator.MODEL, {names[name]: holds for name, holds in result.value.items()}
                )
        return replace(result, value={})

    with tempfile.TemporaryDirectory() as scratch:
        trials = runner.plan(due, [by], 1, lambda name: digest(claims(cases[name])))
        return runner.run(trials, attempt, Path(scratch), limits)


def _has_ruled(by: str, case: Case) -> bool:
    known = stored(case)
    return all(by in known.get(claim, {}) for claim in claims(case))


def _file(case: Case) -> Path:
    return case.file.with_name("adjudications.json")
