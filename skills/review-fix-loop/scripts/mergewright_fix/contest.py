"""A finding that the fixer contests is decided by a fresh reviewer, never by the fixer."""

from pathlib import Path

from mergewright import shapes
from mergewright.files import Json
from mergewright.review import report
from mergewright.review.change import Change
from mergewright.review.desk import Desk
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import count, fence
from mergewright_review.verifier import require_each

_BRIEF = Path(__file__).parents[2] / "references/decide.md"
_RULING = shapes.obj(
    {"id": shapes.TEXT, "ruling": shapes.choice("upheld", "dismissed"), "reason": shapes.TEXT}
)


def decide(run: Run, change: Change, packet: Path, contested: list[Json]) -> list[Json]:
    """The contested findings, each still open or dismissed."""
    desk = Desk(run, change, packet)
    answer = run.ask("decide", Json, lambda: _step(desk, contested))
    desk.clear()
    rulings = {ruling["id"]: {**ruling, "attested": answer.attested} for ruling in answer.value["findings"]}
    statuses = {"upheld": "open", "dismissed": "dismissed"}
    return [
        {**f, "ruling": rulings[f["id"]], "status": statuses[rulings[f["id"]]["ruling"]]} for f in contested
    ]


def _step(desk: Desk, contested: list[Json]) -> Step[Json]:
    def check(answer: Json) -> Json:
        require_each(answer["findings"], [finding["id"] for finding in contested])
        return answer

    objections = []
    for objection in (finding["objection"] for finding in contested):
        objections.append(f"{objection['id']}: {objection['note']}")
        objections += map(report.quoted, objection["evidence"])
    fields = {
        "pages": desk.pages(contested),
        "findings": report.for_brief(contested),
        "objections": fence("\n".join(objections)),
    }
    title = f"Decide {count(len(contested), 'contested finding')}"
    schema = shapes.obj({"findings": shapes.listing(_RULING)})
    return desk.step("decide", "decide", title, _BRIEF, fields, schema, check)
