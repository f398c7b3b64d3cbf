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
    candidates,
    drafts,
    gates,
    history,
    install,
    lesson,
    mining,
    prompt,
    siblings,
    views,
)
from mergewright_learn import curate as curation
from mergewright_learn.lesson import SkillFile
from mergewright_learn.places import Places
from mergewright_learn.views import SkillFacts


def mine(args: argparse.Namespace) -> Output:
    places = Places.find()
    verdicts, totals = mining.mine(places, args.transcripts, args.runs)
    if verdicts.eligible and not args.json and prompt.at_terminal():
        for suggestion in verdicts.eligible:
            prompt.offer(places, suggestion)
        verdicts = gates.judge(places, candidates.CandidateStore(places))
    lines = [views.amount_read(totals), *views.candidates(verdicts, everything=False)]
    if verdicts.eligible:
        lines.append("`show ID` prints the evidence; `start` has an agent write the lessons.")
    read = {"files": totals.files, "bytes": totals.bytes}
    return Output("\n".join(lines), verdicts.json() | {"notice": views.notice(verdicts), "read": read})


def save(args: argparse.Namespace) -> Output:
    places = Places.find()
    store = candidates.CandidateStore(places)
    evidence = list(args.evidence)
    if candidate := store.candidates.get(args.lesson):
        if candidate.best.flaw:
            raise Invalid(f"Not saved: {candidate.best.flaw}.")
        new = lesson.from_evidence(candidate)
        evidence.append(args.lesson)
    else:
        new = lesson.parse(_given_text(args.lesson), "the lesson" if args.lesson == "-" else args.lesson)
    new = replace(new, name=args.name or new.name, scope=args.scope, replaces=())
    draft = drafts.save(places, new.with_sources("agent", *args.source), evidence)
    facts = asdict(SkillFacts.of_draft(places, draft))
    return Output(views.saved(places, draft), facts | {"update": views.is_update(places, draft)})


def listing(args: argparse.Namespace) -> Output:
    places = Places.find()
    verdicts = gates.judge(places, candidates.CandidateStore(places))
    waiting = [SkillFacts.of_draft(places, draft) for draft in drafts.every(places)]
    # Each host has a copy, and one stands for them all.
    installed = {(each.lesson.name, each.lesson.scope): each for each in install.learned(places)}
    promoted = [SkillFacts.of(skill, needs_review=[]) for skill in installed.values()]
    lines = [*views.skills("Promoted", promoted), *views.skills("Drafts", waiting)]
    if not verdicts.ranked:
        lines.append("There are no candidates. `mine` reads what is new.")
    lines += views.candidates(verdicts, args.all)
    skills = {"drafts": list(map(asdict, waiting)), "promoted": list(map(asdict, promoted))}
    return Output("\n".join(lines), verdicts.json() | skills)


def show(args: argparse.Namespace) -> Output:
    places = Places.find()
    store = candidates.CandidateStore(places)
    if args.name in store.candidates:
        return _show_candidate(places, store, args.name)
    skill = _skills(places, store, args.name)[0]
    reasons = approvals.reasons_to_review(places, skill) if skill.path.is_relative_to(places.drafts) else []
    lines = [skill.text, f"File: {skill.path}", f"Hash: {skill.hash}"]
    if reasons:
        lines += [f"Needs review: {why}." for why in reasons]
        lines.append(f"Once the user agrees to this text: promote {args.name} --approve {skill.hash}")
    facts = asdict(SkillFacts.of(skill, reasons))
    return Output("\n".join(lines), facts | {"hash": skill.hash, "text": skill.text})


def _show_candidate(places: Places, store: candidates.CandidateStore, name: str) -> Output:
    candidate = store.find(name)
    judged = next(each for each in gates.judge(places, store).ranked if each.id == name)
    verdict = f"{judged.status.capitalize()}: {judged.reason}. Scope: {judged.scope}. Score: {judged.score}."
    examples = [asdict(example) for example in candidate.examples]
    return Output(
        f"{views.evidence(judged, candidate)}\n\n{verdict}", asdict(judged) | {"examples": examples}
    )


def promote(args: argparse.Namespace) -> Output:
    places = Places.find()
    draft = drafts.find(places, args.name)
    approved = args.approve
    if not approved and not args.json and prompt.at_terminal():
        approved = prompt.review(places, draft)
    install.require_promotable(places, draft, approved)
    if args.bind:
        siblings.require("bind-skills")
    if args.evaluate:
        say(siblings.require_that_it_helps(draft))
    paths = [*map(str, install.promote(places, draft, approved))]
    lines = [f"Installed {', '.join(paths)}"]
    if args.bind:
        lines.append(siblings.bind(draft, args.bind))
    return Output("\n".join(lines), {"name": args.name, "scope": draft.lesson.scope, "paths": paths})


def delete(args: argparse.Namespace) -> Output:
    places = Places.find()
    with candidates.editing(places) as store:
        if args.name in store.candidates:
            store.skip(args.name)
            return Output(f"Skipped {args.name}; it will not be suggested again.", {"skipped": args.name})
        found = _skills(places, store, args.name)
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
    if found.groups and places.settings.llm_curate and not args.dry_run:
        if places.repo:
            argv = ["start", "--curate"]
            start = args.parser.parse_args(argv, argparse.Namespace(prog=args.prog, argv=argv))
            output: Output = start.handler(start)
            return output
        say("An agent's steps need a repository, so the merge is mechanical.")
    if args.dry_run:
        return curation.report(found, merges=[])
    return curation.report(found, [curation.merge(places, group) for group in found.groups])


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


def _skills(places: Places, store: candidates.CandidateStore, name: str) -> list[SkillFile]:
    """The draft of that name first, then the project's copies, then the global ones."""
    skills = [*drafts.every(places), *install.learned(places)]
    if found := [skill for skill in skills if skill.path.parent.name == name]:
        return found
    names = [*dict.fromkeys(skill.lesson.name for skill in skills), *store.candidates]
    raise Usage(f"There is no candidate, draft or learned skill {name!r}; {shapes.nearest(name, names)}")
