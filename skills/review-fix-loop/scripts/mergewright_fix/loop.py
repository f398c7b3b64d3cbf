"""The loop, top to bottom. Other workflows embed `converge`: commits in, commits out."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from mergewright.errors import Blocked
from mergewright.proof import running, wording
from mergewright.proof.report import CheckReport, CheckStatus
from mergewright.review import report
from mergewright.review.change import Change
from mergewright.review.finding import Finding, FindingStatus
from mergewright.review.findings import same_cause
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright.text import count, say
from mergewright_fix import attempts, contest, progress
from mergewright_fix.result import KeptAttempt, Loop, LoopStatus
from mergewright_fix.settings import BUDGET
from mergewright_fix.task import Failed, Fixed, Task
from mergewright_fix.workspace import tidy
from mergewright_review import checking, dismissals
from mergewright_review.checking import Setback
from mergewright_review.workflow import review

__all__ = ["Loop", "Rounds", "converge", "tidy"]

_ATTEMPTS = 3  # that may fail in one round


@dataclass
class _LoopState:
    # The failing checks of each head that a round has fixed. Run again, they might pass, and lose the fix.
    mended: dict[str, CheckReport] = field(default_factory=dict)


@dataclass(frozen=True)
class _RoundState:
    gave_up: Setback | None = None


def converge(run: Run, change: Change, budget: int = BUDGET) -> Loop:
    """Up to `budget` rounds of fixing. The result's head descends from the change's."""
    rounds = Rounds(run, change, budget)
    try:
        return rounds.converge()
    except Blocked as error:
        if rounds.loop.rounds:
            error.data["loop"] = rounds.loop.json()
        raise


class Rounds:
    """One replay of the loop. If it is stopped, `loop` says how far it came."""

    def __init__(self, run: Run, change: Change, budget: int) -> None:
        self.loop = Loop(change.head)
        self._run = run
        self._change = change
        self._budget = budget
        self._state = run.stored("loop", _LoopState)
        self._history: list[progress.Round] = []
        self._every_fix: list[Finding] = []  # `loop.fixed` loses those that a later finding resembles

    def converge(self) -> Loop:
        loop = self.loop
        while True:
            current = replace(self._change, head=loop.head)
            checked = self._check(current)
            # A review of code that fails its checks would have to be repeated.
            if not checked.failed:
                reviewed = self._review(current)
                if reviewed.clean:
                    return self._converged(reviewed)

            self._history.append(progress.Round(self._run.repo.tree(loop.head), loop.open))
            if reason := self._reason_to_stop():
                loop.reason = reason
                return loop

            loop.rounds += 1
            if not self._fix(current, checked):
                loop.reason = f"{_ATTEMPTS} attempts at the fix failed."
                if checked.failed:
                    loop.reason += f"\n{wording.describe(checked)}"
                return loop
            if checked.failed:
                self._note_checks_mended(current, checked)

    def _check(self, change: Change) -> CheckReport:
        if change.checks.commands:
            self._run.grants.require("run-code", "run the project's checks on this change")
        mended = self._state.read().mended.get(change.head)
        self.loop.checks = mended or running.known(checking.report(self._run, change))
        return self.loop.checks

    def _review(self, change: Change) -> Review:
        loop = self.loop
        reviewed = review(self._run, change, loop.dismissed)
        found = reviewed.findings
        loop.review = reviewed
        loop.open = [finding for finding in found if finding.gates]
        loop.attested = reviewed.attested or any(old.ruling and old.ruling.attested for old in loop.dismissed)
        loop.fixed = _unlike(loop.fixed, loop.open)
        # A later reviewer may not mention what an earlier one deferred.
        unmentioned = _unlike(loop.deferred, found)
        loop.deferred = _deferred(reviewed)
        loop.deferred += [replace(old, id="Earlier, maybe fixed since:") for old in unmentioned]
        return reviewed

    def _converged(self, reviewed: Review) -> Loop:
        loop = self.loop
        headline = f"Clean after {count(loop.rounds, 'fix round')}." if loop.rounds else "Clean."
        loop.status = LoopStatus.CONVERGED
        loop.reason = f"{headline} {reviewed.reason}"
        loop.review = replace(
            reviewed, ends_a_loop=True, fixed=loop.fixed, deferred=loop.deferred, attested=loop.attested
        )
        return loop

    def _reason_to_stop(self) -> str | None:
        if stalled := progress.stalled(self._history):
            return stalled
        if self.loop.rounds >= self._budget:
            return f"The budget of {count(self._budget, 'fix round')} is spent."
        return None

    def _note_checks_mended(self, change: Change, failure: CheckReport) -> None:
        """After a round that began with failing checks, and ended with passing ones."""
        loop = self.loop
        if loop.head != change.head:
            with self._state.editing() as state:
                state.mended.setdefault(change.head, failure)
            return
        # No commit was needed, so the failure was not the change's. A replay skips this round.
        assert loop.checks
        checking.keep(self._run, change, loop.checks)
        loop.rounds -= 1
        self._history.pop()

    def _fix(self, change: Change, checked: CheckReport) -> bool:
        """One round: all open findings together, then any that were contested and upheld."""
        loop = self.loop
        run = _round_scope(self._run, change.head, checked.status)
        if run.headless and loop.open:
            run.do("shown", lambda: say("\n".join(report.listing(loop.open))))
        scopes = [run.scope(f"attempt-{number}") for number in range(1, 2 * _ATTEMPTS + 1)]
        state = run.stored("round", _RoundState)
        gave_up = state.read().gave_up
        if gave_up and gave_up.is_retried(run):
            for scope in scopes:
                attempts.judge_again_if_checks_failed(scope)
            state.write(_RoundState())

        failures: list[Failed] = []
        for scope in scopes:
            task = Task(
                change=replace(change, head=loop.head),
                reviewed=change.head,
                findings=loop.open,
                checks=checked,
                failures=failures,
                deferred=_deferred(loop.review) if loop.review else [],
                fixed=self._every_fix,
            )
            attempt = attempts.make(scope, task)
            if isinstance(attempt, Fixed):
                checked = attempt.checks
                self._take(run, change, attempt)
                if not loop.open:
                    return True
                continue
            failures.append(attempt)
            loop.failed_attempts.append(KeptAttempt(attempt.branch, attempt.head, attempt.log))
            if len(failures) == _ATTEMPTS:
                state.write(_RoundState(gave_up=Setback.now(run)))
                return False
        return False

    def _take(self, run: Run, change: Change, attempt: Fixed) -> None:
        """Move on to the attempt's head. What it contested stays open unless a reviewer dismisses it."""
        loop = self.loop
        loop.head = attempt.head
        loop.checks = attempt.checks
        loop.fixed += attempt.fixed
        self._every_fix += attempt.fixed
        if not attempt.contested:
            loop.open = []
            return
        assert loop.review
        ruled = contest.decide(run, change, Path(loop.review.packet), attempt.contested)
        loop.dismissed += [dismissals.noted(finding, loop.review) for finding in ruled if not finding.gates]
        loop.open = [finding for finding in ruled if finding.gates]


def _round_scope(run: Run, head: str, status: CheckStatus) -> Run:
    """One head can fail its checks, pass them later, and then have findings. Those are two rounds."""
    name = f"fix-{head[:8]}"
    first_status = run.once(f"{name}-for", CheckStatus, lambda: status)
    return run.scope(name if status is first_status else f"{name}-{status}")


def _deferred(reviewed: Review) -> list[Finding]:
    return [finding for finding in reviewed.findings if finding.status is FindingStatus.DEFERRED]


def _unlike(old: list[Finding], new: list[Finding]) -> list[Finding]:
    """Those of `old` that have the cause of none of `new`."""
    return [finding for finding in old if not any(same_cause(finding, other) for other in new)]
