"""What the terms are made of."""

from dataclasses import dataclass, field
from enum import StrEnum

from mergewright.text import fence, one_line

MAX_CRITERIA = 100


class Origin(StrEnum):
    WRITTEN = "written"  # an item of the ticket's own list
    QUOTED = "quoted"  # drafted from words that we found in the request
    INFERRED = "inferred"  # drafted; the request does not say it


@dataclass(frozen=True)
class Criterion:
    text: str
    origin: Origin = Origin.WRITTEN
    quote: str = ""

    @property
    def source(self) -> str:
        """Where it comes from, for a reader."""
        if self.origin is Origin.QUOTED:
            return f'drafted from a quote: "{one_line(self.quote)}"'
        if self.origin is Origin.INFERRED:
            return "inferred: the request does not say this"
        return "as written in the request"


@dataclass(frozen=True)
class Terms:
    goal: str
    criteria: list[Criterion]
    non_goals: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)  # what the drafter chose where the request is open

    @property
    def texts(self) -> list[str]:
        return [criterion.text for criterion in self.criteria]

    @property
    def drafted(self) -> bool:
        return any(criterion.origin is not Origin.WRITTEN for criterion in self.criteria)

    def fenced(self, sources: bool = False) -> str:
        """For a brief or a stop, with the criteria numbered."""
        lines = [self.goal, "", "Acceptance criteria:"]
        for number, criterion in enumerate(self.criteria, 1):
            lines.append(f"{number}. {criterion.text}")
            if sources and self.drafted:
                lines.append(f"   ({criterion.source})")
        if self.non_goals:
            lines += ["Non-goals:", *(f"- {text}" for text in self.non_goals)]
        if self.assumptions:
            lines += ["Assumed, where the request is open:", *(f"- {text}" for text in self.assumptions)]
        return fence("\n".join(lines))
