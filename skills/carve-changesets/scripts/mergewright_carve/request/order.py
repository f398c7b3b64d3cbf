"""What the carving workflow is asked to do."""

from dataclasses import dataclass, field
from enum import StrEnum

from mergewright.checks import Checks
from mergewright_carve import settings
from mergewright_carve.chain import chains
from mergewright_carve.plan.plans import Plan


class Until(StrEnum):
    """Where a carve stops."""

    PLAN = "plan"
    CHAIN = "chain"
    PRS = "prs"
    MERGED = "merged"


@dataclass(frozen=True)
class Order:
    base: str
    source: str
    goal: str = ""
    criteria: list[str] = field(default_factory=list)
    checks: Checks = field(default_factory=Checks)
    until: Until = Until.CHAIN
    closes: str = ""  # trusted markdown for the last pull request
    remote: str = "origin"
    plan: Plan | None = None  # in place of a draft
    changesets: int | None = None
    max_lines: int | None = None
    edit: bool = True  # the agent sees the draft, and any repair
    compare: list[str] | None = None  # None for the configured command
    merge_through: int = settings.MAX_CHANGESETS
    method: str | None = None

    @property
    def trunk(self) -> str:
        return chains.trunk_of(self.base, self.remote)

    @property
    def wishes(self) -> list[object]:
        """How the user wants the source divided, fit for a digest. All None if any division will do."""
        return [self.plan.json() if self.plan else None, self.changesets, self.max_lines]
