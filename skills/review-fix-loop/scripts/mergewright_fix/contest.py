"""A finding that the fixer contests is decided by a fresh reviewer, never by the fixer."""

from dataclasses import replace
from pathlib import Path

from mergewright import codec, shapes
from mergewright.files import Json
from mergewright.review import answers, report
from mergewright.review.change import Change
from mergewright.review.finding import Finding, FindingStatus, Ruling, RulingKind
from mergewright.review.session import ReviewSession
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import count, fence

_BRIEF = Path(__file__).parents[2] / "references/decide.md"
_STATUSES = {RulingKind.UPHELD: FindingStatus.OPEN, RulingKind.DISMISSED: FindingStatus.DISMISSED}


def decide(run: Run, change: Change, packet: Path, contested: list[Finding]) -> list[Finding]:
    """The contested findings, each still open or dismissed."""
    session = ReviewSession(run, change, packet)
    answer = run.ask("decide", list[Ruling], lambda: _step(session, contested))
    session.remove_trees()
    rulings = {ruling.id: replace(ruling, attested=answer.attested) for ruling in answer.value}
    decided = []
    for finding in contested:
        ruling = rulings[finding.id]
        decided.append(replace(finding, ruling=ruling, status=_STATUSES[ruling.ruling]))
    return decided


def _step(session: ReviewSession, contested: list[Finding]) -> Step[list[Ruling]]:
    def check(raw: Json) -> list[Ruling]:
        answers.require_each(raw["findings"], [finding.id for finding in contested])
        return codec.decode(list[Ruling], raw["findings"])

    fields = {
        "pages": session.pages(contested),
        "findings": report.for_brief(contested),
        "objections": _objections(contested),
    }
    title = f"Decide {count(len(contested), 'contested finding')}"
    kinds = shapes.choice(*map(str, _STATUSES))
    ruling = shapes.obj({"id": shapes.TEXT, "ruling": kinds, "reason": shapes.TEXT})
    schema = shapes.obj({"findings": shapes.listing(ruling)})
    return session.step("decide", "decide", title, _BRIEF, fields, schema, check)


def _objections(contested: list[Finding]) -> str:
    lines = []
    for finding in contested:
        if finding.objection:
            lines.append(f"{finding.id}: {finding.objection.note}")
            lines += map(report.quoted, finding.objection.evidence)
    return fence("\n".join(lines))
