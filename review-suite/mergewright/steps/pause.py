"""A stop that the user can answer by simply going on."""

from dataclasses import dataclass

from mergewright.errors import Blocked
from mergewright.steps.run import Run


@dataclass
class _Pause:
    shown: bool = False
    passed: bool = False


def pause(run: Run, name: str, stop: Blocked) -> None:
    """End as blocked, once. A later `next` or `start` goes on from here; another step's `submit` does not."""
    stored = run.stored(name, _Pause)
    state = stored.read()
    if state.passed:
        return
    passed = state.shown and run.started_by_user
    stored.write(_Pause(shown=True, passed=passed))
    if not passed:
        raise stop
