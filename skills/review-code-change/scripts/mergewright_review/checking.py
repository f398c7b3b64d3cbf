"""The checks of a change, as one run knows them.

Every `submit` replays the workflow, and must not run failing checks again each time. But when the user
starts or retries the run, they may have mended the machine, so then a failure is run again.
"""

from dataclasses import dataclass

from mergewright import codec
from mergewright.proof.report import CheckReport
from mergewright.review import packing
from mergewright.review.change import Change
from mergewright.steps.run import Run
from mergewright.steps.stored import Stored
from mergewright.text import digest


@dataclass(frozen=True)
class Setback:
    """When something failed that the user can have tried again."""

    replay: float  # the run's last update before that replay, which tells it from any other

    @classmethod
    def now(cls, run: Run) -> "Setback":
        return cls(run.state.updated)

    def is_retried(self, run: Run) -> bool:
        """Has the user started or retried the run since? A `submit` is no retry."""
        return run.started_by_user and self != Setback.now(run)


@dataclass(frozen=True)
class _Known:
    report: CheckReport | None = None
    setback: Setback | None = None  # None if the report is acceptable


def report(run: Run, change: Change) -> CheckReport:
    known = _stored(run, change).read()
    retried = known.setback and known.setback.is_retried(run)
    if known.report and not retried:
        return known.report
    fresh = packing.run_checks(run.repo, run.grants, change)
    keep(run, change, fresh)
    return fresh


def keep(run: Run, change: Change, checked: CheckReport) -> None:
    setback = None if checked.acceptable else Setback.now(run)
    _stored(run, change).write(_Known(checked, setback))


def discard(run: Run, change: Change) -> None:
    """So that they are run again. A pass stays remembered by its tree."""
    _stored(run, change).write(_Known())


def _stored(run: Run, change: Change) -> Stored[_Known]:
    terms = digest([codec.encode(change.checks), run.grants.has("run-code")])
    return run.stored(f"checks-{change.head}-{terms}", _Known)
