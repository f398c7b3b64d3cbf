"""What the checks show on a base: which tests fail there already, and how."""

import shlex
from dataclasses import dataclass, field, replace
from functools import cached_property

from mergewright import files
from mergewright.checks import Checks
from mergewright.git import Repo
from mergewright.proof import running, signatures
from mergewright.proof.memory import Memory
from mergewright.proof.report import (
    CommandStatus,
    FailureOnBase,
)
from mergewright.proof.results import ChecksRun, CommandRun, Outcome, TestResult

_RED = "baseline"


@dataclass(frozen=True)
class FailingTest:
    test: str
    path: str
    command: list[str]
    message: str
    signatures: tuple[str, str]  # from two runs

    def reported(self) -> FailureOnBase:
        return FailureOnBase(self.test, self.path, self.command, self.message)


@dataclass(frozen=True)
class Broken:
    command: list[str]
    cause: str  # a sentence, such as "`make test` fails (exit status 2) and reports no test results."
    output: str  # the end of it
    tests: int = 0  # how many it reported


@dataclass(frozen=True)
class Baseline:
    commit: str
    failing: list[FailingTest] = field(default_factory=list)
    passed: int = 0
    skipped: int = 0
    broken: Broken | None = None
    passing: list[str] = field(default_factory=list)  # the ids that pass in commands where others fail

    @property
    def green(self) -> bool:
        return not (self.failing or self.broken)

    @property
    def red_commands(self) -> list[list[str]]:
        return [test.command for test in self.failing]

    def excuse_for(self, command: list[str], failed: TestResult) -> FailingTest | None:
        """The same test, if it fails here in the same way."""
        known = self._by_id.get((*command, failed.id))
        return known if known and signatures.matches(failed.signature, *known.signatures) else None

    @cached_property
    def _by_id(self) -> dict[tuple[str, ...], FailingTest]:
        return {(*test.command, test.test): test for test in self.failing}


def measure(repo: Repo, checks: Checks, commit: str, again: bool = False) -> Baseline:
    """Run once for each tree and environment, unless asked `again`. A broken base is never remembered."""
    if not checks.commands:
        return Baseline(commit)
    memory = Memory(repo, checks, commit)
    with files.locked(repo.state / "locks" / f"baseline-{memory.folder.name}"):
        if not again and (known := remembered(repo, checks, commit)):
            return known
        runs = _run_until_confirmed(repo, checks, commit)
        found = _from_runs(checks, runs)
        memory.drop(_RED)
        if runs[-1].red:
            memory.forget_pass()
        else:
            memory.keep_pass(runs[-1].report())
        if found.failing and not found.broken:
            memory.keep_briefly(_RED, found)
        return found


def remembered(repo: Repo, checks: Checks, commit: str) -> Baseline | None:
    memory = Memory(repo, checks, commit)
    # A change that passed becomes the next one's base.
    report = memory.passed(here=True)
    if report and report.tests:
        return Baseline(commit, passed=report.tests.passed, skipped=report.tests.skipped)
    if red := memory.recent(_RED, Baseline):
        return replace(red, commit=commit)
    return None


def most_runs(checks: Checks) -> int:
    """Going on past one command's failures can uncover the next one's, which must then be seen twice."""
    return len(checks.commands) + 3


def _run_until_confirmed(repo: Repo, checks: Checks, commit: str) -> list[ChecksRun]:
    runs = [running.run_once(repo, checks, commit)]
    go_on: list[list[str]] = []
    while runs[-1].red and not _is_final(runs) and len(runs) < most_runs(checks):
        go_on += [command.argv for command in runs[-1].red]
        runs.append(running.run_alone(repo, checks, runs[-1], go_on))
    return runs


def _is_final(runs: list[ChecksRun]) -> bool:
    last = runs[-1]
    if last.status is CommandStatus.UNKNOWN:
        return not last.overlapped  # Waiting out a timeout twice would tell us little.
    return len(runs) > 1 and not runs[-2].overlapped and last.failures() <= runs[-2].failures()


def _from_runs(checks: Checks, runs: list[ChecksRun]) -> Baseline:
    last = runs[-1]
    return Baseline(
        last.commit,
        _failing_in_both(runs[-2], last) if len(runs) > 1 else [],
        last.count(Outcome.PASSED),
        last.count(Outcome.SKIPPED),
        next((_broken(checks, command) for command in last.red if command.unexplained), None),
        [test.id for command in last.red for test in command.having(Outcome.PASSED)],
    )


def _failing_in_both(earlier: ChecksRun, last: ChecksRun) -> list[FailingTest]:
    before = {(*command.argv, test.id): test for command in earlier.red for test in command.failing}
    found = []
    for command in last.red:
        if not command.having(Outcome.PASSED):
            continue
        for test in command.failing:
            if first := before.get((*command.argv, test.id)):
                both = (first.signature, test.signature)
                found.append(FailingTest(test.id, test.path, command.argv, test.message, both))
    return found


def _broken(checks: Checks, command: CommandRun) -> Broken:
    name = f"`{shlex.join(command.argv)}`"
    cause = f"{name} {command.unexplained}."
    if command.argv is checks.setup:
        cause = f"The set-up, {name}, fails ({command.how})."
    return Broken(command.argv, cause, command.output, len(command.tests))
