"""How long a pull request has been quiet, and so how long to sleep between reads."""

from dataclasses import replace

from mergewright.github import clock
from mergewright.github.pulls import PullState
from mergewright.text import say
from mergewright_pr.reporting import limits
from mergewright_pr.reporting.report import Report
from mergewright_pr.settings import Settings

_SLOWEST = 12  # times `poll_seconds`


class Pace:
    def __init__(self, number: int, settings: Settings) -> None:
        self._number, self._settings = number, settings
        self.last: Report | None = None
        self.pause = float(settings.poll_seconds)
        self._read_at = self._changed_at = self._head_seen_at = clock.now()

    @property
    def idle(self) -> float:
        """Seconds since anything changed."""
        return clock.now() - self._changed_at

    def is_new_head(self, head: str) -> bool:
        return not self.last or self.last.head != head

    def notice(self, now: Report) -> None:
        """Take in a read, and tell the user what has changed."""
        self._read_at = clock.now()
        if not self.last or now.changes_since(self.last):
            self._changed_at = self._read_at
            self.pause = self._settings.poll_seconds
            self._tell(now)
        if self.is_new_head(now.head):
            self._head_seen_at = self._read_at
        self.last = now

    def start_over(self) -> None:
        self.last = None

    def seconds_to_settle(self, has_checks: bool) -> float:
        """Bots write after CI turns green, and nothing says that a first check is about to appear."""
        settled_at = self._changed_at + self._settings.quiet_seconds
        if not has_checks:
            settled_at = max(settled_at, self._head_seen_at + self._settings.grace_seconds)
        # It is the read that must come after the quiet period: a slow fetch since then shows nothing.
        return settled_at - self._read_at

    def sleep(self) -> None:
        clock.sleep(self.pause)
        self.pause = min(self.pause * 1.5, self._settings.poll_seconds * _SLOWEST)

    def _tell(self, now: Report) -> None:
        """Never "ready", which our review and the quiet period have yet to bear out."""
        if self.last:
            # A step shows feedback and checks, fenced.
            lines = replace(now, feedback=[], all_checks=[]).changes_since(self.last)
        else:
            lines = [f"is at {now.head[:8]}; {now.checks}"]
        if lines and now.state is PullState.OPEN:
            say(limits.fitted((f"#{self._number} {line}" for line in lines), 800))
