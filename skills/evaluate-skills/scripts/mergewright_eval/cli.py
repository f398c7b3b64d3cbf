"""The command line of evaluate-skills."""

import argparse
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mergewright.cli import App, Output
from mergewright.text import count
from mergewright.trials import runner
from mergewright_eval import settings

if TYPE_CHECKING:
    from mergewright_eval.model import Report

SECTIONS = {"eval": settings.SECTION}


def build(app: App) -> None:
    run = app.command("run", "run scenarios with and without their skills, and report", _run)
    check = app.command("check", "check the scenarios and agents, and say what `run` would do", _check)
    for parser in (run, check):
        _add_run_arguments(parser)
    merge = app.command("merge", "join the reports of shards", _merge)
    merge.add_argument("shards", nargs="+", type=Path, metavar="DIR")
    merge.add_argument("--out", type=Path, metavar="DIR", help="default: .mergewright/eval")
    bring = app.command("import", "turn skill-creator's evals.json into scenarios", _import)
    bring.add_argument("source", type=Path, metavar="FILE", help="evals.json, or the skill's folder")
    bring.add_argument("--scenarios", metavar="DIR", help="default: eval/scenarios")


def _add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="SCENARIO", help="default: all")
    add("--skill", action="append", default=[], metavar="NAME|DIR", help="only this skill's scenarios")
    add("--scenarios", metavar="DIR", help="default: eval/scenarios")
    add("--out", type=Path, metavar="DIR", help="default: .mergewright/eval")
    add("--trials", type=runner.positive, metavar="N", help="in each arm (default: 3)")
    add("--no-baseline", action="store_true", help="leave out the arm without the skill")
    add("--fresh", action="store_true", help="do not resume an unfinished run")
    runner.add_arguments(parser)
    add("--agent", metavar="NAME", help="claude, codex or a configured agent, for all roles")
    add("--tester", dest="testers", action="append", metavar="NAME", help="may be repeated")
    add("--judge", metavar="NAME")
    add("--improver", metavar="NAME")
    add("--by-file", type=Path, metavar="DIR", help="hand requests over as files, in DIR outside the project")
    add("--batch", type=runner.positive, default=1, metavar="N", help="scenarios for each fresh agent")
    add("--improve", action="store_true", help="have an improver edit a copy of the skills")
    add("--iterations", type=runner.positive, metavar="N", help="at most (default: 3)")
    add("--rerun", choices=settings.RERUNS, help="after each edit (default: failed-scenarios)")
    add("--final-pass", action="store_true", default=None, help="try the edit on every scenario")


def _run(args: argparse.Namespace) -> Output:
    from mergewright_eval import evaluation

    return _output(evaluation.run(evaluation.Project.here(args), args))


def _merge(args: argparse.Namespace) -> Output:
    from mergewright_eval import evaluation, reports

    return _output(reports.merge(args.shards, evaluation.Project.here(args).out(args.out)))


def _output(report: "Report") -> Output:
    from mergewright_eval import reports

    if report.facts.requests:
        text = _handover(report.facts.requests)
    else:
        # The skips were announced when they were found.
        without_skips = replace(report, facts=replace(report.facts, skipped=[]))
        text = f"{reports.summary(without_skips)}\n\nReport: {report.path}\nPage: {report.page}"
    data = {key: value for key, value in report.json().items() if key not in ("attempts", "plan", "skills")}
    data["skills"] = {name: figures.verdict for name, figures in report.skills.items()}
    return Output(text, data, reports.EXIT[report.status])


def _handover(requests: list[str]) -> str:
    lines = [
        "Give each prompt below, and nothing more, to its own fresh subagent. Do not read them yourself.",
        *(f'- "Read {path} and do what it says."' for path in requests),
        "When all are done, run this command again.",
    ]
    return "\n".join(lines)


def _check(args: argparse.Namespace) -> Output:
    from mergewright_eval import evaluation

    project = evaluation.Project.here(args)
    plan = evaluation.plan(project, args)
    arms = 1 if args.no_baseline else 2
    each = project.settings.trials * arms
    testers = list(plan.participants.testers)
    attempts = len(plan.scenarios) * len(testers) * each
    lines = [scenario.describe() for scenario in plan.scenarios.values()]
    lines.append(f"Testers: {', '.join(testers) or 'none'}. Judge: {plan.participants.judge.agent.id}.")
    lines.append(
        f"A sweep is {count(attempts, 'attempt')}, each with one call to a tester and one to the judge."
    )
    if args.by_file:
        agents = count(each * math.ceil(len(plan.scenarios) / args.batch), "fresh agent")
        lines.append(
            f"By file, that is {agents} to test and as many to judge: a batch has one arm and trial."
        )
    skipped = [asdict(skip) for skip in plan.participants.skipped]
    data = {"scenarios": list(plan.scenarios), "runnable": testers, "attempts": attempts, "skipped": skipped}
    return Output("\n".join(lines), data, 2 if skipped else 0)


def _import(args: argparse.Namespace) -> Output:
    from mergewright_eval import evaluation, importing

    made = list(map(str, importing.convert(args.source, evaluation.Project.here(args).scenarios)))
    return Output("\n".join([f"Imported {count(len(made), 'scenario')}:", *made]), {"scenarios": made})
