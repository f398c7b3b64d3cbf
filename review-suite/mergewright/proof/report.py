"""What the project's checks showed at one commit, as workflows keep it and `--json` prints it."""

from dataclasses import dataclass, field
from enum import StrEnum

from mergewright import codec
from mergewright.files import Json


class CheckStatus(StrEnum):
    PASSED = "passed"  # perhaps but for tests that fail on the base too
    FAILED = "failed"
    UNKNOWN = "unknown"  # a command timed out, or could not start
    NONE = "none"  # none are configured
    WAIVED = "waived"  # the user accepts going without
    NOT_GRANTED = "not_granted"  # we may not run this code
    LEFT_TO_THE_FULL_REVIEW = "left_to_the_full_review"  # a lens that is used alone runs none


class CommandStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"  # it timed out, or could not start
    EXCUSED = "excused"  # it fails only by tests that fail on the base too


@dataclass(frozen=True)
class CommandResult:
    command: list[str]
    status: CommandStatus
    seconds: float
    log: str  # the path of its whole output
    output: str  # the end of that


@dataclass(frozen=True)
class TestCounts:
    passed: int = 0
    failed: int = 0
    skipped: int = 0


@dataclass(frozen=True)
class NewFailure:
    test: str
    message: str


@dataclass(frozen=True)
class FailureOnBase:
    test: str
    path: str
    command: list[str]
    message: str


@dataclass(frozen=True)
class CheckReport:
    commit: str
    status: CheckStatus
    results: list[CommandResult] = field(default_factory=list)  # set-up's first, if there is one
    tests: TestCounts | None = None  # None if nothing ran, and in the reports of earlier releases
    failing_on_base: list[FailureOnBase] = field(default_factory=list)  # excused
    not_checked: list[str] = field(default_factory=list)  # sentences
    failing: list[NewFailure] = field(default_factory=list)  # those that the base does not excuse
    flaky: list[str] = field(default_factory=list)  # failed once, then passed
    merged_with: str = ""  # the base's tip, if the checks ran on the change merged with it
    base_broken: str = ""  # why no fixer can help

    @property
    def passed(self) -> bool:
        return self.status is CheckStatus.PASSED

    @property
    def failed(self) -> bool:
        return self.status is CheckStatus.FAILED

    @property
    def acceptable(self) -> bool:
        """The checks pass, or the user accepts going without them."""
        return self.status in (CheckStatus.PASSED, CheckStatus.WAIVED)

    def json(self) -> Json:
        """As it is published: a key with nothing to say is left out."""
        always = {"commit", "status", "results"}
        if self.tests:
            always |= {"failing_on_base", "not_checked"}
        return {key: value for key, value in codec.encode(self).items() if value or key in always}

    @classmethod
    def read(cls, published: Json) -> "CheckReport":
        return codec.decode(cls, published)
