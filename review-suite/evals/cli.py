"""The command line of the review evaluator."""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

from evals import (
    CORPUS,
    ROOT,
    adjudication,
    agreement,
    arms,
    audit,
    baseline,
    cases,
    executors,
    figures,
    judge,
)
from evals.evaluation import Evaluation, Settings, overlap
from mergewright import codec, files, shapes
from mergewright.cli import App, Output
from mergewright.errors import Invalid, Usage
from mergewright.text import count, digest
from mergewright.trials import records, report, runner
from mergewright.trials.exchange import Exchange


def build(app: App) -> None:
    review = app.command("review", "evaluate the review skills as they are now; may cost money", _review)
    executors.add_arguments(review)
    review.add_argument("--out", type=Path, metavar="DIR", help="default: under .mergewright/evals")
    review.add_argument("--runs", type=runner.positive, default=1, metavar="N", help="for each case and arm")
    review.add_argument("--arm", action="append", choices=arms.ARMS, help="default: skill and no-skill")

    resume = app.command("resume", "import answers and go on, with the skills as they were frozen", _resume)
    resume.add_argument("--batch", type=runner.positive, default=1, metavar="N", help="cases in a file")
    runner.add_arguments(resume)
    judging = app.command("judge", "put doubtful matches to a judge, or import its answers", _judge)
    regrade = app.command("report", "grade the records again, with no call, and print the figures", _report)
    freeze = app.command("baseline", "freeze an evaluation, if it is fit to be a baseline", _baseline)
    compare = app.command("compare", "compare two evaluations of the same strata", _compare)
    merge = app.command("merge", "add other shards' records to an evaluation", _merge)
    for parser in (resume, judging, regrade, freeze, compare, merge):
        parser.add_argument("out", type=Path, help="the evaluation's folder")
    compare.add_argument("later", type=Path)
    merge.add_argument("shards", nargs="+", type=Path)
    executors.add_arguments(judging)

    check = app.command("audit", "prove that no case's payload gives its answer away", _audit)
    check.add_argument("--jobs", type=runner.positive, default=4, metavar="N")
    second = app.command("adjudicate", "record an independent opinion on the cases' labels", _adjudicate)
    executors.add_arguments(second)
    second.add_argument("--by", required=True, metavar="NAME", help="who adjudicates")
    second.add_argument("--person", choices=("agrees", "disputes"), help="record your own; ask no agent")
    for parser in (review, check, second):
        parser.add_argument("--cases", action="append", type=Path, metavar="PATH", help="default: the corpus")
        parser.add_argument("--clones", type=Path, metavar="DIR", help="has the outside cases' repositories")

    calibrate = app.command("agreement", "measure the grader against labelled matches", _agreement)
    calibrate.add_argument("matches", type=Path)
    calibrate.add_argument("--split", choices=agreement.SPLITS, default="held-out")
    calibrate.add_argument("--out", type=Path, metavar="DIR", help="where a judge's rulings are kept")
    executors.add_arguments(calibrate)


def default_folder(*identity: object) -> Path:
    return files.state_folder(ROOT) / "evals" / digest(identity, 8)


def _review(args: argparse.Namespace) -> Output:
    executor = executors.of(args)
    sources = [str(path.resolve()) for path in args.cases or [CORPUS]]
    clones = str(args.clones.resolve()) if args.clones else None
    chosen = list(dict.fromkeys(args.arm or [arms.SKILL, arms.NO_SKILL]))
    settings = Settings(sources, clones, executor, chosen, args.runs, args.max_cost, {})
    folder = args.out or default_folder(sources, executor.runtime, executor.model, executor.export)
    exchange = executor.exchange()
    return _go_on(Evaluation.begin(folder.resolve(), settings), exchange, args)


def _resume(args: argparse.Namespace) -> Output:
    evaluation = Evaluation.open(args.out.resolve())
    evaluation.require_unfrozen()
    return _go_on(evaluation, evaluation.settings.executor.exchange(), args)


def _go_on(evaluation: Evaluation, exchange: Exchange | None, args: argparse.Namespace) -> Output:
    limits = _limits(evaluation, args)
    sweep = evaluation.sweep(exchange, limits)
    if sweep.complete and not exchange and limits.shard == (1, 1):
        sweep = judge.sweep(
            figures.doubtful(evaluation), evaluation.settings.executor, None, evaluation.folder, limits
        )
    # A later commit of a repository may hold the fix for an earlier case.
    repositories = {name: case.subject.repository or name for name, case in evaluation.cases.items()}
    batches = exchange.batches(args.batch, lambda trial: repositories[trial.case]) if exchange else []
    return with_remainder(_figures(evaluation), sweep, batches, f"`resume {evaluation.folder}`")


def _judge(args: argparse.Namespace) -> Output:
    evaluation, executor = Evaluation.open(args.out.resolve()), executors.of(args)
    evaluation.require_unfrozen()
    if overlap(executor.export, evaluation.settings.executor.export):
        raise Usage("A judge's requests hold the labels. Export them to a folder that no reviewer sees.")
    exchange, limits = executor.exchange(), _limits(evaluation, args)
    sweep = judge.sweep(figures.doubtful(evaluation), executor, exchange, evaluation.folder, limits)
    return with_remainder(_figures(evaluation), sweep, exchange.batches(args.batch) if exchange else [])


def _limits(evaluation: Evaluation, args: argparse.Namespace) -> runner.Limits:
    """Leaving the option out the second time does not lift the ceiling."""
    return replace(runner.Limits.of(args), max_cost=args.max_cost or evaluation.settings.ceiling)


def _merge(args: argparse.Namespace) -> Output:
    evaluation = Evaluation.open(args.out.resolve())
    evaluation.require_unfrozen()
    for shard in args.shards:
        evaluation.require_executor(Evaluation.open(shard).settings.executor)
    records.merge(args.shards, evaluation.folder)
    return _figures(evaluation)


def _report(args: argparse.Namespace) -> Output:
    return _figures(Evaluation.open(args.out.resolve()))


def _figures(evaluation: Evaluation) -> Output:
    built = figures.build(evaluation)
    path = evaluation.folder / "report.json"
    failed = any(attempt.failure for attempt in built.attempts)
    data = {**codec.encode(built), "report": str(path)}
    return Output(f"{figures.text(built)}\n\nEach attempt: {path}", data, int(failed))


def with_remainder(
    output: Output, sweep: runner.Sweep, batches: list[Path], again: str = "the same command"
) -> Output:
    lines = [output.text]
    if batches:
        lines += [f"Have one fresh agent read and do each of these, then run {again}:"]
        lines += ["\n".join(f"  {batch}" for batch in batches)]
    code = output.code or int(any(record.result.failure for record in sweep.records))
    if sweep.stopped:
        lines.append(f"Stopped early. {sweep.stopped}")
        code = 2
    data = {**output.data, "batches": list(map(str, batches)), "stopped": sweep.stopped}
    return Output("\n\n".join(lines), data, code)


def _baseline(args: argparse.Namespace) -> Output:
    built = baseline.freeze(Evaluation.open(args.out.resolve()))
    return Output(figures.text(built), codec.encode(built))


def _compare(args: argparse.Namespace) -> Output:
    before, after = (figures.build(Evaluation.open(folder)) for folder in (args.out, args.later))
    text = baseline.compare(before, after)
    return Output(text, {"comparison": text})


def _audit(args: argparse.Namespace) -> Output:
    loaded = cases.load(args.cases or [CORPUS])
    if problems := audit.run(loaded, args.clones, args.jobs):
        raise Invalid(shapes.problem_list("The audit failed", problems), problems=problems)
    skills = Counter(case.subject.skill for case in loaded.values())
    controls = sum(not case.expected for case in loaded.values())
    listed = ", ".join(f"{number} {skill}" for skill, number in sorted(skills.items()))
    text = f"A planted leak was caught. {count(len(loaded), 'case')} ({listed}; {controls} clean): no leak."
    return Output(text, {"cases": len(loaded), "controls": controls, "problems": []})


def _adjudicate(args: argparse.Namespace) -> Output:
    loaded = cases.load(args.cases or [CORPUS])
    sweep, batches = runner.Sweep(), []
    if args.person:
        for case in loaded.values():
            verdicts = dict.fromkeys(adjudication.claims(case), args.person == "agrees")
            adjudication.record(case, args.by, adjudication.Adjudicator.PERSON, verdicts)
    else:
        executor = executors.of(args)
        exchange = executor.exchange()
        sweep = adjudication.sweep(loaded, args.clones, args.by, executor, exchange, runner.Limits.of(args))
        batches = exchange.batches(args.batch) if exchange else []
    problems = sorted(adjudication.problems(loaded.values()), key=lambda problem: "disputes" not in problem)
    text = shapes.problem_list("Not yet fit for a baseline", problems) if problems else "All labels stand."
    return with_remainder(Output(text, {"problems": problems}), sweep, batches)


def _agreement(args: argparse.Namespace) -> Output:
    labelled = agreement.load(args.matches, args.split)
    sweep, batches = runner.Sweep(), []
    folder = args.out or default_folder(
        "agreement", args.executor, args.model, args.export and str(args.export)
    )
    if args.executor or args.export:
        executor, rulings = executors.of(args), judge.Rulings(folder)
        exchange = executor.exchange()
        doubtful = {pr: rulings.doubtful(pairs) for pr, pairs in labelled.items()}
        sweep = judge.sweep(doubtful, executor, exchange, folder, runner.Limits.of(args))
        batches = exchange.batches(args.batch) if exchange else []
    found = agreement.measure(labelled, judge.Rulings(folder))
    heading = [f"{args.split}: {count(len(labelled), 'pull request')}", "pairs"]
    rows = [heading, *([name, report.share_text(share)] for name, share in found.items())]
    return with_remainder(Output(report.table(rows), codec.encode(found)), sweep, batches)
