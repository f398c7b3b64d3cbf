"""Running checks on the base in a fresh tree, and saying what was seen. `init` and `doctor` share it."""

import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mergewright.checks import Checks
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright.grants import Grants
from mergewright.proof import absent, baseline
from mergewright.proof.absent import Absent
from mergewright.proof.baseline import Baseline
from mergewright.proof.memory import Memory
from mergewright.text import clip, count, tail

_MOST_NAMED = 10
_LOG_SEARCHED = 500_000
_LOG_SHOWN = 1200


@dataclass(frozen=True)
class Trial:
    checks: Checks
    base: Baseline
    absent: Absent
    logs: list[Path]  # of the commands that failed
    seconds: float

    @property
    def works(self) -> bool:
        """Do the commands run the tests? Some of those may fail."""
        return not self.base.broken

    @property
    def set_up(self) -> bool:
        return not self.base.broken or self.base.broken.command != self.checks.setup

    @property
    def needs_mending(self) -> bool:
        return not self.works or self.absent.explains_failure

    @property
    def lacks(self) -> list[str]:
        """What the tree lacked, unless every test was seen to pass without it."""
        all_passed = self.base.green and self.base.passed and not self.base.skipped
        return [] if all_passed else self.absent.describe()

    def commands(self) -> list[str]:
        setup = [f"set-up: {shlex.join(self.checks.setup)}"] if self.checks.setup else []
        return setup + [f"check: {shlex.join(command)}" for command in self.checks.commands]

    def headline(self) -> str:
        if self.base.broken:
            return self.base.broken.cause
        counts = {"passed": self.base.passed, "failed": len(self.base.failing), "skipped": self.base.skipped}
        seen = ", ".join(f"{number} {word}" for word, number in counts.items() if number)
        return f"Tests: {seen}." if seen else "The checks succeed, and report no test results."

    def account(self) -> Iterator[str]:
        """Lines: the headline, then the failing tests or the end of the output."""
        yield f"On {self.base.commit[:8]}, in a fresh tree ({self.seconds:.0f} s): {self.headline()}"
        for test in self.base.failing[:_MOST_NAMED]:
            yield clip(f"Fails: {test.test}: {test.message}", 250)
        if rest := self.base.failing[_MOST_NAMED:]:
            yield f"And {count(len(rest), 'more test')}."
        if self.base.broken:
            yield from (
                f"| {line}" for line in tail(self.base.broken.output.strip(), _LOG_SHOWN).splitlines()
            )
        for log in self.logs:
            yield f"Whole log: {log}"


def run(repo: Repo, checks: Checks, commit: str, again: bool = False) -> Trial:
    began = time.monotonic()
    measured = baseline.measure(repo, checks, commit, again)
    seconds = time.monotonic() - began
    logs = _failing_logs(repo, checks, measured)
    output = "\n".join(tail(log.read_text("utf-8", "replace"), _LOG_SEARCHED) for log in logs)
    return Trial(checks, measured, absent.find(repo, commit, checks.env, output), logs, seconds)


def _failing_logs(repo: Repo, checks: Checks, measured: Baseline) -> list[Path]:
    red = [*measured.red_commands, *([measured.broken.command] if measured.broken else [])]
    folder = Memory(repo, checks, measured.commit).folder
    in_order = enumerate(filter(None, [checks.setup, *checks.commands]))
    logs = (folder / f"{number}.log" for number, command in in_order if command in red)
    return [log for log in logs if log.exists()]


def may_run(config: Config) -> bool:
    """Asking for `init` or `doctor` is leave to run the base's code, unless the config denies that."""
    return Grants(frozenset(["run-code"]), config).has("run-code")


def base(repo: Repo) -> str:
    """The default branch, and not what is checked out, which may be someone else's code."""
    commit = repo.default_commit() or repo.resolve("HEAD")
    if not commit:
        raise Usage("This repository has no commit yet. Make the first one.")
    return commit
