"""The review, top to bottom. Other workflows embed `review`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mergewright import files
from mergewright.files import Json
from mergewright.review import findings, lens, lenses, packet, report, request, verdict
from mergewright.review.change import Change
from mergewright.review.desk import Desk
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright.text import digest
from mergewright_review import exports, verifier

_RUBRICS = Path(__file__).parents[2] / "references/review-suite"


def review(run: Run, change: Change, dismissed: Sequence[Json] = ()) -> Json:
    """The result for this head. `dismissed` holds findings that a fresh reviewer has already ruled out."""
    desk = Desk.open(run, change, checks_report(run, change))
    answers = lens.ask(desk, {name: _RUBRICS / f"review-{name}.md" for name in lenses.ALL})
    found = findings.merged(answers)
    verifier.keep_dismissed(run.repo, change.head, found, dismissed)
    attested = verifier.settle(desk, found)
    desk.clear()
    result = verdict.result(desk.packet, answers, [f for f in found if f["status"] != "duplicate"])
    result |= {"attested": result["attested"] or attested, "packet": str(desk.path)}
    files.save(desk.run.folder / "result.json", result)
    if result["checks"]["status"] == "unknown":
        forget_checks(run, change)
    return result


def checks_report(run: Run, change: Change) -> Json:
    """A failure is kept while a step is open, since every submit replays this. A start runs it again."""
    name = _checks_name(run, change)
    recorded = run.recall(name)
    if recorded and recorded["status"] in ("passed", "waived"):
        return dict(recorded)
    if recorded and not is_retry(run, run.recall(f"{name}-seen")):
        return dict(recorded)
    report = packet.run_checks(run.repo, run.grants, change)
    record_checks(run, change, report)
    return report


def record_checks(run: Run, change: Change, report: Json) -> None:
    name = _checks_name(run, change)
    run.record(name, report)
    if report["status"] != "passed":
        run.record(f"{name}-seen", replay_id(run))


def replay_id(run: Run) -> float:
    return run.state.updated


def is_retry(run: Run, since: float | None) -> bool:
    """Has the user started or retried the run, in a later replay than that one? A submit is no retry."""
    return run.restarted and since != replay_id(run)


def body(run: Run, data: Json) -> Outcome:
    change = Change.load(data["change"])
    run = replace(run, repo=run.repo.scratch()) if data.get("uncommitted") else run
    result = review(run, change)
    forget_checks(run, change)
    request.require_unchanged(run.repo, data)
    written = exports.write(result, run.store.folder)
    text = f"{report.terminal(result)}\nReport (JSON and SARIF are beside it): {written['markdown']}"
    if "pr" in data:
        from mergewright_review import pull

        written["posting"] = pull.post(run, data, result)
        text += f"\n{written['posting']}"
    return Outcome(result["verdict"], text, {**result, **written}, verdict.CODES[result["verdict"]])


def forget_checks(run: Run, change: Change) -> None:
    """So that starting again runs them again. Passes stay remembered by tree."""
    run.forget(_checks_name(run, change))


def _checks_name(run: Run, change: Change) -> str:
    return f"checks-{change.head}-{digest([change.json()['checks'], run.grants.has('run-code')])}"
