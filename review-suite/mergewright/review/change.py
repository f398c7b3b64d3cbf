"""What is reviewed: two commits, what they are for, and the checks that they must pass."""

from dataclasses import dataclass, field

from mergewright.checks import Checks
from mergewright.text import fence


@dataclass(frozen=True)
class Change:
    base: str  # the tip that it is meant for; the diff begins at the merge base
    head: str
    goal: str
    criteria: list[str] = field(default_factory=list)
    non_goals: list[str] = field(default_factory=list)
    checks: Checks = field(default_factory=Checks)
    request: str = ""  # what people wrote, where that is more than the goal and criteria; ready for a brief


def purpose(goal: str, criteria: list[str], non_goals: list[str], request: str = "") -> str:
    """For a brief."""
    lines = [f"Goal: {goal}"]
    lines += [f"Criterion: {criterion}" for criterion in criteria]
    lines += [f"Not a goal: {non_goal}" for non_goal in non_goals]
    return "\n\n".join(filter(None, [fence("\n".join(lines)), request]))
