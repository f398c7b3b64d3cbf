"""One attempt at an epic. Within it a blocked child stays blocked; the user's next attempt tries it again."""

import threading
from dataclasses import dataclass, field

from mergewright.steps.run import Run
from mergewright.text import digest
from mergewright_epic.graph import Standing
from mergewright_ticket.trackers import Ticket


@dataclass
class _Progress:
    options: str = ""  # a digest of what the user asked for: other options are another attempt
    begun: list[str] = field(default_factory=list)  # tickets' keys
    # With its standing, where neither the tracker nor the ticket's own run will tell it.
    ended: dict[str, Standing | None] = field(default_factory=dict)


class Attempt:
    def __init__(self, run: Run) -> None:
        self._stored = run.stored("attempt", _Progress)
        self._lock = threading.Lock()
        options = digest([run.state.grants, run.state.agents, run.state.request])
        earlier = self._stored.read()
        self._progress = earlier if earlier.options == options else _Progress(options)

    def has_begun(self, ticket: Ticket) -> bool:
        return ticket.key in self._progress.begun

    def has_ended(self, ticket: Ticket) -> bool:
        return ticket.key in self._progress.ended

    def standing(self, ticket: Ticket) -> Standing | None:
        return self._progress.ended.get(ticket.key)

    def note_begun(self, ticket: Ticket) -> None:
        with self._lock:
            self._progress.begun.append(ticket.key)
            self._stored.write(self._progress)

    def note_ended(self, ticket: Ticket, standing: Standing | None) -> None:
        with self._lock:
            self._progress.ended[ticket.key] = standing
            self._stored.write(self._progress)

    def close(self) -> None:
        self._stored.write(_Progress())
