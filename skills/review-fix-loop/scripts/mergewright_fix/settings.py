"""The `fix` section of the config."""

from dataclasses import dataclass

from mergewright import shapes
from mergewright.config import Config

BUDGET = 3
SECTION = shapes.obj(
    budget={"type": "integer", "minimum": 1, "maximum": 10},
    max_unrelated_removed=shapes.COUNT,
    max_unrelated_added=shapes.COUNT,
)


@dataclass(frozen=True)
class Settings:
    budget: int = BUDGET  # rounds of fixing
    # Lines that one fix may change away from the change and its findings:
    max_unrelated_removed: int = 60
    max_unrelated_added: int = 300


def load(config: Config) -> Settings:
    return Settings(**config.section("fix", SECTION))
