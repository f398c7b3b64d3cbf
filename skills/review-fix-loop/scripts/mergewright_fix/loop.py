"""The loop, top to bottom. Other workflows embed `converge`: commits in, commits out."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from mergewright import checks
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.review import report
from mergewright.review.change import Change
from mergewright.review.findings import gates, same_cause, same_code
from mergewright.steps.run import Run
from mergewright.text import count, say
from mergewright_fix import attempts, contest, progress
from mergewright_fix.attempts import tidy
from mergewright_review.workflow import checks_report, is_retry, record_checks, replay_id, review

__all__ = ["BUDGET", "Loop", "converge", "tidy"]

BUDGET = 3
_ATTEMPTS = 3  # that may fail in one round


@dataclass
class Loop:
    head: str
    status: str = "changes_remaining"
    reason: str = ""
    review: Json = field(default_factory=dict)  # the latest; of `head` if the loop converged
    open: list[Json] = field(default_factory=list)
    deferred: list[Json] = field(default_factory=list)
    fixed: list[Json] = field(default_factory=list)
    dismissed: list[Json] = field(default_factory=list)
    failed_attempts: list[Json] = field(default_factory=list)
    rounds: int = 0
    attested: bool = False
    checks: Json = field(default_factory=dict)  # the report for `head`

    def json(self) -> Json:
        return asdict(self)

    def describe(self) -> str:
        lines = [self.reason]
        lines += report.fixed(self.fixed)
        lines += report.listing([*self.open, *self.deferred, *self.dismissed])
        lines += [f"Failed attempt kept on {a['branch']}; log: {a['log']}" for a in self.failed_attempts]
        return "\n".join(lines)


def converge(run: Run, change: Change, budget: int = BUDGET) -> Loop:
    """Up to `budget` rounds of fixing. The result's head descends from the change's."""
    loop = Loop(change.head)
    try:
        _rounds(run, change, budget, loop)
    except Blocked as error:
        if loop.rounds:
            error.data["loop"] = loop.json()
        raise
    return loop


def _rounds(run: Run, change: Change, budget: int, loop: Loop) -> None:
    history: list[progress.Round] = []
    made: list[Json] = []  # every fix; `loop.fixed` loses those that a later finding resembles
    while True:
        current = replace(change, head=loop.head)
        checked = loop.checks = _settled_checks(run, current)
        # A review of code that fails its checks would have to be repeated.
        if checked["status"] != "failed" and _review(run, current, loop):
            after = f"Clean after {count(loop.rounds, 'fix round')}." if loop.rounds else "Clean."
            loop.review |= {"fixed": loop.fixed, "deferred": loop.deferred, "attested": loop.attested}
            loop.status, loop.reason = "converged", f"{after} {loop.review['reason']}"
            return
        history.append(progress.Round(run.repo.tree(loop.head), loop.open))
        spent = f"The budget of {count(budget, 'fix round')} is spent." if loop.rounds >= budget else None
        if reason := progress.stalled(history) or spent:
            loop.reason = reason
            return
        loop.rounds += 1
        if not _fix(_round_scope(run, loop.head, checked), current, checked, loop, made):
            loop.reason = f"{_ATTEMPTS} attempts at the fix failed."
            loop.reason += f"\n{checks.describe(checked)}" if checked["status"] == "failed" else ""
            return
        if checked["status"] != "failed":
            continue
        if loop.head == current.head:
            # The failure was not the change's. A replay finds the pass, and skips this round.
            record_checks(run, current, loop.checks)
            loop.rounds -= 1
            history.pop()
        else:
            run.once(f"mended-{current.head}", UNTYPED, checked.copy)


def _round_scope(run: Run, head: str, checked: Json) -> Run:
    """One head can fail its checks, pass them later, and then have findings. Those are two rounds."""
    name = f"fix-{head[:8]}"
    first_for = run.once(f"{name}-for", UNTYPED, lambda: checked["status"])
    return run.scope(name if first_for == checked["status"] else f"{name}-{checked['status']}")


def _settled_checks(run: Run, change: Change) -> Json:
    if change.checks.commands:
        run.grants.require("run-code", "run the project's checks on this change")
    # A failure that has been fixed is history: running it again could only lose the fix.
    return run.recall(f"mended-{change.head}") or checks.known(checks_report(run, change))


def _review(run: Run, change: Change, loop: Loop) -> bool:
    loop.review = review(run, change, loop.dismissed)
    found = loop.review["findings"]
    loop.open = list(filter(gates, found))
    loop.attested = loop.review["attested"] or any(f["ruling"]["attested"] for f in loop.dismissed)
    loop.fixed = [old for old in loop.fixed if not any(same_cause(old, new) for new in loop.open)]
    # A later reviewer may not mention what an earlier one deferred.
    earlier = [old for old in loop.deferred if not any(same_cause(old, new) for new in found)]
    loop.deferred = [finding for finding in found if finding["status"] == "deferred"]
    loop.deferred += [{**old, "id": "Earlier, maybe fixed since:"} for old in earlier]
    return bool(loop.review["verdict"] == "clean")


def _fix(run: Run, change: Change, checked: Json, loop: Loop, made: list[Json]) -> bool:
    """One round: all open findings together, then any that were contested and upheld."""
    if run.headless and loop.open:
        run.once("shown", UNTYPED, lambda: say("\n".join(report.listing(loop.open))))
    failures: list[Json] = []
    scopes = [run.scope(f"attempt-{number}") for number in range(1, 2 * _ATTEMPTS + 1)]
    if (gave_up := run.recall("gave-up")) and is_retry(run, gave_up):
        for scope in scopes:
            attempts.doubt(scope)
        run.forget("gave-up")
    slight = [finding for finding in loop.deferred if finding in loop.review["findings"]]
    for scope in scopes:
        task = attempts.Task(
            replace(change, head=loop.head), change.head, loop.open, checked, failures, slight, made
        )
        attempt = attempts.make(scope, task)
        if "failure" in attempt:
            failures.append(attempt)
            loop.failed_attempts.append({key: attempt[key] for key in ("branch", "head", "log")})
            if len(failures) == _ATTEMPTS:
                run.record("gave-up", replay_id(run))
                return False
            continue
        loop.head = attempt["head"]
        checked = loop.checks = attempt["checks"]
        loop.fixed += attempt["fixed"]
        made += attempt["fixed"]
        ruled = attempt["contested"]
        if ruled:
            ruled = contest.decide(run, change, Path(loop.review["packet"]), ruled)
        loop.dismissed += [_marked(finding, loop.review) for finding in ruled if not gates(finding)]
        loop.open = list(filter(gates, ruled))
        if not loop.open:
            return True
    return False


def _marked(dismissed: Json, result: Json) -> Json:
    """Where another finding has the same quote and words, only its line tells this one apart."""
    others = (other for other in result["findings"] if other["id"] != dismissed["id"])
    return {
        **dismissed,
        "seen_at": result["head"],
        "has_twin": any(same_code(dismissed, f) and same_cause(dismissed, f) for f in others),
    }
