"""Workflow evaluations: a skill's scenario tests, each in a fresh process, with scripted or real agents."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from evals import ROOT, closure, executors
from evals.cli import default_folder, with_remainder
from evals.executors import Executor
from mergewright import codec, files, process
from mergewright.cli import App, Output
from mergewright.errors import Blocked, Usage
from mergewright.files import Json
from mergewright.text import clip, one_line, tail
from mergewright.trials import report, runner
from mergewright.trials.records import Record, Result, Trial

SKILLS = ("review-fix-loop", "babysit-pr", "carve-changesets", "implement-ticket", "implement-epic")
_HOURS = 4 * 3600


def build(app: App) -> None:
    parser = app.command("workflow", "run a workflow's scenarios; with an executor, may cost money", _run)
    parser.add_argument("skill", choices=SKILLS)
    executors.add_arguments(parser, export=False)
    parser.add_argument("--runs", type=runner.positive, default=1, metavar="N", help="for each scenario")
    parser.add_argument("--only", default="", metavar="EXPRESSION", help="scenarios to run, as for pytest -k")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: under .mergewright/evals")


def _run(args: argparse.Namespace) -> Output:
    executor = executors.of(args) if args.executor not in (None, "simulated") else None
    if executor:
        executor.require_startable()
    names = _collect(args.skill, args.only, bool(executor))
    code = [ROOT / "review-suite/mergewright", ROOT / "skills", ROOT / "tests/support", ROOT / "tests/fakes"]
    inputs = closure.content_digest(*code)
    arm = " ".join(filter(None, [executor.runtime if executor else "simulated", args.model]))
    folder = args.out or default_folder(args.skill, arm, inputs)
    trials = runner.plan(names, [arm], args.runs, lambda name: inputs)
    sweep = runner.run(trials, lambda trial: _attempt(trial, executor), folder, runner.Limits.of(args))
    built = report.build(sweep.records, [report.share("passed", lambda record: (_passed(record), 1))])
    failed = [
        f"{record.trial.case}: {clip(one_line(record.result.detail), 200)}"
        for record in sweep.records
        if not _passed(record)
    ]
    data = codec.encode(built) | {"skill": args.skill, "failed": failed}
    path = files.save(folder / "report.json", data)
    text = "\n".join([report.text(built), "", *(f"Failed: {line}" for line in failed), f"Report: {path}"])
    return with_remainder(Output(text, data, int(bool(failed))), sweep, [])


def _passed(record: Record) -> bool:
    return record.result.value["passed"] and not record.result.failure


def _pytest(*args: str, env: dict[str, str]) -> process.Result:
    ours = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    argv = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-p", "no:xdist", *args]
    return process.run(argv, cwd=ROOT, env=ours | env, timeout=_HOURS, merge=True)


def _collect(skill: str, only: str, real: bool) -> list[str]:
    marks = "scenario and not scenario(scripted=True)" if real else "scenario"
    done = _pytest(f"skills/{skill}/scripts/tests", "--collect-only", "-m", marks, f"-k={only}", env={})
    if not done.ok:
        raise Usage(f"No scenario of {skill} could be listed:\n{tail(done.out, 1500)}")
    return [line for line in done.out.splitlines() if line.startswith("skills/") and "::" in line]


def _attempt(trial: Trial, executor: Executor | None) -> Result:
    with tempfile.TemporaryDirectory() as name:
        results, asked = Path(name, "results.xml"), Path(name, "agent.json")
        env = {"MERGEWRIGHT_TEST_AGENT": str(files.save(asked, executor.entry))} if executor else {}
        done = _pytest(trial.case, f"--junit-xml={results}", f"--basetemp={name}/t", env=env)
        calls = list(filter(None, map(files.load, sorted(Path(name).glob("calls/*.json")))))
        if done.ending == "exited" and not results.exists():
            raise Blocked(f"{trial.case} did not run:\n{tail(done.out, 1500)}")
        # A skipped scenario has not passed.
        nodes = ElementTree.parse(results).iterfind(".//testcase/*[@message]") if results.exists() else ()
        complaints = [node.attrib["message"] for node in nodes]
    faults = [(call["fault"], call["detail"]) for call in calls if call["fault"]]
    if done.ending != "exited":
        faults.append((done.ending, ""))
    fault, detail = faults[0] if faults else (None, "\n".join(complaints))
    return Result(
        {"passed": done.ok and not complaints, "log": "" if done.ok else tail(done.out, 20_000)},
        fault,
        detail,
        done.seconds,
        _cost(calls) if executor else None,
        sum(call["tokens"] for call in calls) or None,
        executor.simulated if executor else True,
    )


def _cost(calls: list[Json]) -> float | None:
    """None if it is not known. A call that failed may name no cost, so long as another does."""
    costs = [call["cost_usd"] for call in calls if call["cost_usd"] is not None or not call["fault"]]
    if None in costs or (calls and not costs):
        return None
    return float(sum(costs))
