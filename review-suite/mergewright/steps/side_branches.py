"""Naming the short-lived branches on which an agent makes one fix."""

import os
from collections.abc import Callable

from mergewright.steps.run import Run

_KEY = "name"


def name(run: Run, prefix: str, stem: str, start: str, fits: Callable[[str], bool] = bool) -> str:
    """What follows `prefix` in the name of this scope's branch, which begins at `start`.

    It is random, so that a run begun afresh never takes over the branch of an earlier one.
    But a run that is judged again under new rules takes up its own, with the work that they hold,
    where `fits` accepts the name.
    """
    return run.once(_KEY, str, lambda: _left_over(run, prefix, start, fits) or stem + os.urandom(3).hex())


def _left_over(run: Run, prefix: str, start: str, fits: Callable[[str], bool]) -> str | None:
    earlier = [name for journal in run.store.journal.superseded() for name in _names(journal)]
    taken = _names(run.store.journal.whole()) if earlier else []
    for found in reversed(earlier):
        tip = run.repo.tip(prefix + found)
        if tip and found not in taken and fits(found) and run.repo.is_ancestor(start, tip):
            return found
    return None


def _names(journal: dict[str, object]) -> list[str]:
    return [str(value) for key, value in journal.items() if key.rpartition("/")[2] == _KEY]
