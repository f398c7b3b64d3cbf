"""The commands of curation."""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

from evals import CORPUS, HERE, baseline, cases, figures
from evals.arms import SKILL
from evals.curation import drafts, rules
from evals.curation.library import DECISION, OUTCOMES, Decision, Library
from evals.evaluation import Evaluation
from mergewright import codec, files, shapes
from mergewright.cli import App, Output
from mergewright.errors import Invalid, Usage
from mergewright.files import Json
from mergewright.text import count, slug

# What each decision is meant to change between its two measurements.
_MAY_DIFFER = {"corpus-case": ("cases",), "repository-instruction": ("cases",), "rubric-change": ("closure",)}


def build(app: App) -> None:
    audit = app.command("audit-curation", "check the curated records and decisions", _audit)
    draft = app.command("draft-records", "draft records from babysit-pr's dispositions", _draft)
    draft.add_argument("checkout", type=Path, help="the repository that babysit-pr worked in")
    draft.add_argument("--public", action="store_true", help="its pull requests are public")
    decide = app.command("decide", "record the one decision that a group of records leads to", _decide)
    decide.add_argument("name")
    decide.add_argument("--outcome", required=True, choices=OUTCOMES)
    decide.add_argument("--reason", required=True, metavar="TEXT")
    decide.add_argument("--record", action="append", required=True, metavar="NAME")
    decide.add_argument("--control", action="append", default=[], metavar="CASE", help="a clean case")
    decide.add_argument("--changes", metavar="PATH", help="the rubric or instruction file")
    for when in ("before", "after"):
        decide.add_argument(f"--{when}", required=True, type=Path, metavar="DIR", help="an evaluation")
    for parser in (audit, draft, decide):
        parser.add_argument("--library", type=Path, default=HERE / "curated", metavar="DIR")
    for parser in (audit, decide):
        parser.add_argument("--cases", action="append", type=Path, metavar="PATH", help="default: the corpus")


def _audit(args: argparse.Namespace) -> Output:
    library = Library.load(args.library)
    _require_sound(library, args)
    text = f"{count(len(library.records), 'record')} and {count(len(library.decisions), 'decision')}: sound."
    return Output(text, {"records": len(library.records), "decisions": len(library.decisions)})


def _draft(args: argparse.Namespace) -> Output:
    written = list(map(str, drafts.draft(args.checkout, args.library, args.public)))
    return Output("\n".join([f"Drafted {count(len(written), 'record')}.", *written]), {"records": written})


def _decide(args: argparse.Namespace) -> Output:
    library, name = Library.load(args.library), slug(args.name)
    if name in library.decisions:
        raise Usage(f"There is a decision {name} already.")
    before, after = (figures.build(Evaluation.open(folder)) for folder in (args.before, args.after))
    if any(built.missing or built.doubtful for built in (before, after)):
        raise Usage("Finish both evaluations first, and have their doubtful matches judged.")
    baseline.paired(before, after, _MAY_DIFFER.get(args.outcome, ("cases", "closure")))
    decision = {"outcome": args.outcome, "reason": args.reason, "changes": args.changes}
    decision |= {"records": args.record, "controls": args.control}
    decision |= {"before": _summary(before), "after": _summary(after)}
    decision = shapes.conform(decision, DECISION, "The decision")
    decisions = {**library.decisions, name: codec.decode(Decision, decision)}
    _require_sound(replace(library, decisions=decisions), args)
    path = files.save(args.library / "decisions" / f"{name}.json", decision)
    return Output(str(path), {"decision": str(path)})


def _summary(built: figures.Report) -> Json:
    strata = [
        {**asdict(one.stratum), "figures": codec.encode(one.arms[SKILL].metrics)}
        for one in built.strata
        if SKILL in one.arms
    ]
    cases_tried = sorted({attempt.case for attempt in built.attempts if attempt.arm == SKILL})
    return {"label": built.label.value, "cases": cases_tried, "strata": strata}


def _require_sound(library: Library, args: argparse.Namespace) -> None:
    if problems := rules.problems(library, cases.load(args.cases or [CORPUS])):
        raise Invalid(shapes.problem_list("The curation is unsound", problems), problems=problems)
