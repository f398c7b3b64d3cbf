"""Candidates and skills as a person sees them."""

from dataclasses import dataclass

from mergewright.text import clip, count, one_line
from mergewright_learn import approvals, lesson
from mergewright_learn.evidence import Candidate
from mergewright_learn.gates import Status, Suggestion, Verdicts
from mergewright_learn.lesson import SkillFile
from mergewright_learn.places import Places
from mergewright_learn.transcripts import Reading

_MOST_SHOWN = {Status.ELIGIBLE: None, Status.PENDING: 5, Status.REJECTED: 3}
_HEADINGS = {
    Status.ELIGIBLE: "Eligible",
    Status.PENDING: "Pending",
    Status.REJECTED: "Rejected or already saved",
}


@dataclass(frozen=True)
class SkillFacts:
    """`--json` prints these fields."""

    name: str
    description: str
    scope: str
    sources: tuple[str, ...]
    path: str
    needs_review: list[str]

    @classmethod
    def of(cls, skill: SkillFile, needs_review: list[str]) -> "SkillFacts":
        said = skill.lesson
        return cls(said.name, said.description, said.scope, said.sources, str(skill.path), needs_review)

    @classmethod
    def of_draft(cls, places: Places, draft: SkillFile) -> "SkillFacts":
        return cls.of(draft, approvals.reasons_to_review(places, draft))


def candidates(verdicts: Verdicts, everything: bool) -> list[str]:
    lines = []
    for status in Status:
        found = verdicts.with_status(status)
        shown = found if everything else found[: _MOST_SHOWN[status]]
        heading = f"{_HEADINGS[status]}: {len(found)}"
        if len(shown) < len(found):
            heading += f" (the top {len(shown)}; `list --all` shows the rest)"
        lines.append(heading)
        for each in shown:
            reason = each.reason
            if each.needs_review and status is not Status.REJECTED:
                reason += "; needs review"
            lines += [f"  {each.id}  {clip(one_line(each.title), 100)}", f"{'':12}{reason}"]
    return lines


def skills(heading: str, found: list[SkillFacts]) -> list[str]:
    lines = [f"{heading}: {len(found)}"]
    for each in found:
        review = "; needs review" if each.needs_review else ""
        lines.append(f"  {each.name} ({each.scope}{review})")
    return lines


def amount_read(reading: Reading) -> str:
    return f"Read {reading.bytes:,} new bytes in {count(reading.files, 'transcript')}."


def notice(verdicts: Verdicts) -> str:
    if not verdicts.eligible:
        return ""
    return f"{count(len(verdicts.eligible), 'lesson')} could become a skill: ask learn-skills to write it up."


def evidence(suggestion: Suggestion, candidate: Candidate) -> str:
    seen = f"{suggestion.kind}, seen in {count(suggestion.occurrences, 'conversation')}"
    lines = [f"{suggestion.title} ({seen})"]
    lines += [f"Needs review: {why}." for why in suggestion.needs_review]
    return "\n".join([*lines, "", lesson.from_evidence(candidate).body])


def saved(places: Places, draft: SkillFile) -> str:
    name = draft.lesson.name
    sentences = [f"Drafted {name} ({draft.lesson.scope})."]
    if is_update(places, draft):
        sentences.append("It updates the installed skill of that name.")
    if reasons := approvals.reasons_to_review(places, draft):
        sentences.append(f"It needs a person's review ({'; '.join(reasons)}): show them `show {name}`.")
    else:
        sentences.append(f"`promote {name}` installs it.")
    return " ".join(sentences)


def is_update(places: Places, draft: SkillFile) -> bool:
    return any((folder / draft.lesson.name).exists() for folder in places.folders(draft.lesson.scope))
