"""What the commands do."""

import argparse
import sys
from dataclasses import asdict, replace
from pathlib import Path

from mergewright import reading, shapes
from mergewright.cli import Output
from mergewright.errors import Invalid, Usage
from mergewright.text import say
from mergewright_learn import (
    approvals,
    drafts,
    gates,
    history,
    install,
    ledger,
    lesson,
    mining,
    prompt,
    siblings,
    views,
)
from mergewright_learn import curate as curation
from mergewright_learn.lesson import SkillFile
from mergewright_learn.places import Places


def mine(args: argparse.Namespace) -> Output:
    places = Places.find()
    verdicts, tally = mining.mine(places, args.transcripts, args.runs)
    if verdicts.eligible and not args.json and prompt.at_terminal():
        for suggestion in verdicts.eligible:
            prompt.offer(places, suggestion)
        verdicts = gates.judge(places, ledger.Ledger(places))
    data = verdicts.json() | {
        "notice": views.notice(verdicts),
        "read": {"files": tally.files, "bytes": tally.bytes},
    }
    hint = (
        ["`show ID` prints the evidence; `start` has an agent write the lessons."]
        if verdicts.eligible
        else []
    )
    return Output("\n".join([views.read(tally), *views.candidates(verdicts, everything=False), *hint]), data)


def save(args: argparse.Namespace) -> Output:
    places = Places.find()
    known, evidence = ledger.Ledger(places), list(args.evidence)
    if args.lesson in known.candidates:
        first = known.find(args.lesson)["examples"][0]
        if first["flaw"]:
            raise Invalid(f"Not saved: {first['flaw']}.")
        new = lesson.from_evidence(known.find(args.lesson))
        evidence.append(args.lesson)
    else:
        new = lesson.parse(_given_text(args.lesson), "the lesson" if args.lesson == "-" else args.lesson)
    new = replace(new, name=args.name or new.name, scope=args.scope, replaces=())
    draft = drafts.save(places, new.with_sources("agent", *args.source), evidence)
    facts = views.skill_facts(draft, approvals.wanted(places, draft))
    return Output(views.saved(places, draft), facts | {"update": views.updates(places, draft)})


def listing(args: argparse.Namespace) -> Output:
    places = Places.find()
    verdicts = gates.judge(places, ledger.Ledger(places))
    waiting = [views.skill_facts(draft, approvals.wanted(places, draft)) for draft in drafts.every(places)]
    installed = {
        (each.lesson.name, each.lesson.scope): views.skill_facts(each, []) for each in install.learned(places)
    }
    lines = []
    for heading, skills in (("Promoted", list(installed.values())), ("Drafts", waiting)):
        lines.append(f"{heading}: {len(skills)}")
        lines += [
            f"  {each['name']} ({each['scope']}{'; needs review' * bool(each['needs_review'])})"
            for each in skills
        ]
    if not any(vars(verdicts).values()):
        lines.append("There are no candidates. `mine` reads what is new.")
    data = verdicts.json() | {"drafts": waiting, "promoted": list(installed.values())}
    return Output("\n".join([*lines, *views.candidates(verdicts, args.all)]), data)


def show(args: argparse.Namespace) -> Output:
    places = Places.find()
    known = ledger.Ledger(places)
    if args.name in known.candidates:
        verdicts = vars(gates.judge(places, known)).values()
        one = next(each for group in verdicts for each in group if each.id == args.name)
        facts = f"{one.status.capitalize()}: {one.reason}. Scope: {one.scope}. Score: {one.score}."
        candidate = known.find(one.id)
        return Output(
            f"{views.evidence(one, candidate)}\n\n{facts}", asdict(one) | {"examples": candidate["examples"]}
        )
    skill = _skills(places, known, args.name)[0]
    reasons = approvals.wanted(places, skill) if skill.path.is_relative_to(places.drafts) else []
    lines = [
        skill.text,
        f"File: {skill.path}",
        f"Hash: {skill.hash}",
        *(f"Needs review: {why}." for why in reasons),
        *[f"Once the user agrees to this text: promote {args.name} --approve {skill.hash}"] * bool(reasons),
    ]
    return Output(
        "\n".join(lines), views.skill_facts(skill, reasons) | {"hash": skill.hash, "text": skill.text}
    )


def promote(args: argparse.Namespace) -> Output:
    places = Places.find()
    draft = drafts.find(places, args.name)
    asks = not args.approve and not args.json and prompt.at_terminal()
    approved = prompt.review(places, draft) if asks else args.approve
    install.require_promotable(places, draft, approved)
    if args.bind:
        siblings.require("bind-skills")
    if args.evaluate:
        say(siblings.require_that_it_helps(draft))
    paths = [*map(str, install.promote(places, draft, approved))]
    lines = [f"Installed {', '.join(paths)}", *([siblings.bind(draft, args.bind)] if args.bind else [])]
    return Output("\n".join(lines), {"name": args.name, "scope": draft.lesson.scope, "paths": paths})


def delete(args: argparse.Namespace) -> Output:
    places = Places.find()
    with ledger.editing(places) as known:
        if args.name in known.candidates:
            known.skip(args.name)
            return Output(f"Skipped {args.name}; it will not be suggested again.", {"skipped": args.name})
        found = _skills(places, known, args.name)
    if found[0].path.is_relative_to(places.drafts):
        drafts.discard(found[0])
        return Output(f"Deleted the draft {args.name}.", {"deleted": [str(found[0].path)]})
    copies = [each for each in found if each.lesson.scope == found[0].lesson.scope]
    install.remove(copies)
    text = f"Deleted the {found[0].lesson.scope} skill {args.name}; `undo {args.name}` brings it back."
    return Output(text, {"deleted": [str(copy.path) for copy in copies]})


def curate(args: argparse.Namespace) -> Output:
    places = Places.find()
    found = curation.survey(places)
    if found["groups"] and places.settings.llm_curate and not args.dry_run:
        if places.repo:
            argv = ["start", "--curate"]
            start = args.parser.parse_args(argv, argparse.Namespace(prog=args.prog, argv=argv))
            output: Output = start.handler(start)
            return output
        say("An agent's steps need a repository, so the merge is mechanical.")
    return curation.report(
        found, [] if args.dry_run else [curation.merge(places, each) for each in found["groups"]]
    )


def undo(args: argparse.Namespace) -> Output:
    undone = history.undo(Places.find(), args.name)
    return Output(f"Undone: {undone}.", {"undone": undone})


def _given_text(source: str) -> str:
    if source == "-":
        return reading.decode(sys.stdin.buffer.read(reading.MAX_BYTES + 1), "The lesson")
    path = Path(source)
    if not path.exists():
        raise Usage(f"There is no candidate or file {source}.")
    return reading.read_text(path / "SKILL.md" if path.is_dir() else path)


def _skills(places: Places, known: ledger.Ledger, name: str) -> list[SkillFile]:
    """The draft of that name first, then the project's copies, then the global ones."""
    skills = [*drafts.every(places), *install.learned(places)]
    if found := [skill for skill in skills if skill.path.parent.name == name]:
        return found
    names = [*dict.fromkeys(skill.lesson.name for skill in skills), *known.candidates]
    raise Usage(f"There is no candidate, draft or learned skill {name!r}; {shapes.nearest(name, names)}")
