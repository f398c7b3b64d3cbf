"""The `pr` section of the config, and what a run may be asked and granted."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from mergewright import shapes
from mergewright.config import Config


class Policy(StrEnum):
    """Where a watch ends."""

    READY_TO_MERGE = "ready_to_merge"
    MERGE_WHEN_READY = "merge_when_ready"
    WATCH_UNTIL_CLOSED = "watch_until_closed"


class MergeMethod(StrEnum):
    """In the order that we prefer, where nobody has said."""

    SQUASH = "squash"
    MERGE = "merge"
    REBASE = "rebase"


POLICIES = tuple(policy.value for policy in Policy)
METHODS = tuple(method.value for method in MergeMethod)
GRANTS = ("run-code", "push", "rerun", "reply", "resolve", "undraft", "open-pr", "merge", "merge-attested")

_POSITIVE = {"type": "integer", "minimum": 1}
SECTION = shapes.obj(
    method=shapes.choice(*METHODS),
    review_bots=shapes.NAMES,
    trust=shapes.NAMES,
    ignore_checks=shapes.listing(shapes.TEXT),
    quiet_seconds=shapes.COUNT,
    grace_seconds=shapes.COUNT,
    poll_seconds=_POSITIVE,
    wait_minutes=_POSITIVE,
    max_rounds=_POSITIVE,
)
_DECIDING = ("trust", "review_bots", "ignore_checks", "method", "quiet_seconds", "grace_seconds")


@dataclass(frozen=True)
class Settings:
    method: MergeMethod | None = None
    review_bots: list[str] = field(default_factory=list)  # each must have reviewed the head
    trust: list[str] = field(default_factory=list)  # acted on, though they cannot write
    ignore_checks: list[str] = field(default_factory=list)
    quiet_seconds: int = 30
    grace_seconds: int = 120  # for a first check to appear
    poll_seconds: int = 10
    wait_minutes: int = 60  # with nothing changing
    max_rounds: int = 20

    @property
    def review_bot_logins(self) -> list[str]:
        """In lower case, as `name[bot]`. Here a bare name can only mean the bot."""
        names = (re.sub(r"^@|^app/|\[bot\]$", "", name.lower()) for name in self.review_bots)
        return [f"{name}[bot]" for name in names]


def load(config: Config, base: str | None = None) -> Settings:
    """With `base`, what decides a merge is read as commands are: the checkout may be the candidate's."""
    values = dict(config.section("pr", SECTION))
    if base:
        for key in _DECIDING:
            values[key] = config.trusted(base, ("pr", key), SECTION["properties"][key])
    if values.get("method"):
        values["method"] = MergeMethod(values["method"])
    return Settings(**{key: value for key, value in values.items() if value is not None})
