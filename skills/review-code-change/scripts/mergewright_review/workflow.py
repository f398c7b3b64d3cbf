"""The review, top to bottom. Other workflows embed `review`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mergewright import codec, files
from mergewright.files import Json
from mergewright.proof.report import CheckStatus
from mergewright.review import findings, lens, lenses, report, verdict
from mergewright.review.change import Change
from mergewright.review.finding import Finding
from mergewright.review.result import Review
from mergewright.review.session import ReviewSession
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright_review import checking, dismissals, exports, verifier
from mergewright_review.request import Request

_RUBRICS = Path(__file__).parents[2] / "references/review-suite"


def review(run: Run, change: Change, dismissed: Sequence[Finding] = ()) -> Review:
    """The result for this head. `dismissed` holds findings that a fresh reviewer has already ruled out."""
    session = ReviewSession.open(run, change, checking.report(run, change))
    answered = lens.ask(session, {name: _RUBRICS / f"review-{name}.md" for name in lenses.ALL})
    found = dismissals.applied(run.repo, change.head, findings.merged(answered), dismissed)
    found, verifier_attested = verifier.settle(session, found)
    session.remove_trees()

    result = verdict.conclude(session.packet, session.path, answered, found)
    if verifier_attested:
        result = replace(result, attested=True)
    files.save(session.run.folder / "result.json", result.json())
    if result.checks.status is CheckStatus.UNKNOWN:
        checking.discard(run, change)
    return result


def body(run: Run, data: Json) -> Outcome:
    asked = codec.decode(Request, data)
    run = asked.with_its_objects(run)
    result = review(run, asked.change)
    checking.discard(run, asked.change)
    asked.require_unchanged(run.repo)

    written = exports.write(result, run.store.folder)
    text = f"{report.terminal(result)}\nReport (JSON and SARIF are beside it): {written.markdown}"
    facts = {**result.json(), **codec.encode(written)}
    if asked.pr:
        from mergewright_review import pull

        posting = pull.post(run, asked.pr, result)
        text += f"\n{posting}"
        facts["posting"] = posting
    return Outcome(result.verdict.value, text, facts, verdict.EXIT_CODES[result.verdict])
