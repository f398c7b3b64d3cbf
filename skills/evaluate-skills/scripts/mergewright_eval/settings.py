"""The `eval` section of mergewright.yaml."""

from dataclasses import dataclass, field
from enum import StrEnum

from mergewright import shapes

STAGES = ("run", "iteration", "sweep", "scenario", "agent")


class Rerun(StrEnum):
    """What is tried again after an edit."""

    FAILED_SCENARIOS = "failed-scenarios"
    FAILED_PAIRS = "failed-pairs"
    ALL = "all"


RERUNS = tuple(rerun.value for rerun in Rerun)
_POSITIVE = {"type": "integer", "minimum": 1, "maximum": 999_999}

SECTION = shapes.obj(
    scenarios=shapes.TEXT,
    trials=_POSITIVE,
    iterations=_POSITIVE,
    rerun=shapes.choice(*RERUNS),
    final_pass=shapes.FLAG,
    timeout=_POSITIVE,
    env=shapes.NAMES,
    hooks=shapes.obj(**{f"{when}_{stage}": shapes.ARGV for stage in STAGES for when in ("before", "after")}),
)


@dataclass(frozen=True)
class Settings:
    scenarios: str = "eval/scenarios"
    trials: int = 3
    iterations: int = 3
    rerun: Rerun = Rerun.FAILED_SCENARIOS
    final_pass: bool = False
    timeout: int = 600
    env: list[str] = field(default_factory=list)
    hooks: dict[str, list[str]] = field(default_factory=dict)  # by event, such as `after_sweep`
