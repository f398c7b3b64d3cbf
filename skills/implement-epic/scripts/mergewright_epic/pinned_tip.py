"""The base's tip, held still while agents or people judge it, so that a busy base cannot void their work."""

from dataclasses import dataclass

from mergewright.steps.run import Run
from mergewright_ticket.order import Order


@dataclass
class _Pin:
    commit: str | None = None


class PinnedTip:
    def __init__(self, run: Run, name: str, order: Order) -> None:
        self._run, self._order = run, order
        self._stored = run.stored(name, _Pin)

    def commit(self) -> str:
        commit = self._stored.read().commit
        if not commit:
            commit = self._order.base_tip(self._run.repo)
            self._stored.write(_Pin(commit))
        return commit

    def release(self) -> None:
        """The next try looks at the base anew."""
        self._stored.write(_Pin())
