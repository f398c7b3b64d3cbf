"""A run's own record, `state.json`: what was asked for, and how far it has got."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum

from mergewright.files import Json
from mergewright.steps.model import OpenStep, OtherRun, Outcome

FORMAT = 2


class Phase(StrEnum):
    WORKING = "working"
    WAITING = "waiting"  # for the host's agent
    ENDED = "ended"


@dataclass
class State:
    workflow: str
    title: str
    request: Json  # `Start.data`
    grants: list[str]
    agents: dict[str, str]  # named on the command line: "all", or a role
    command: list[str]  # how the workflow's script was last called
    here: str  # the working tree that it was started in
    rules: dict[str, int]  # under which its journal was written; empty for a run of format 1
    arguments: list[str] = field(default_factory=list)  # `start` or `run`, and what the user gave it
    phase: Phase = Phase.WORKING
    steps: list[OpenStep] = field(default_factory=list)
    outcome: Outcome | None = None
    updated: float = 0.0
    restarts: int = 0  # how often it was started again after it had finished

    @property
    def trusted(self) -> str:
        """The commit whose config may name commands and agents."""
        return str(self.request["trusted"])

    @property
    def headless(self) -> bool:
        return self.arguments[:1] == ["run"]

    @property
    def status(self) -> str:
        return self.outcome.status if self.outcome and self.phase is Phase.ENDED else self.phase.value

    @property
    def blocked(self) -> bool:
        return self.status == "blocked"

    @property
    def finished(self) -> bool:
        return self.phase is Phase.ENDED and not self.blocked

    @property
    def result(self) -> Json:
        """What it last ended with, as `--json` printed it."""
        return self.outcome.data if self.outcome else {}

    # Not through `codec`: `next` and `status` read nothing else, and its import would slow them by a tenth.
    def json(self) -> Json:
        return asdict(self)

    @classmethod
    def of(cls, data: Json) -> "State":
        """Raises `TypeError`, `KeyError` or `ValueError` for a damaged record."""
        state = cls(**data)
        state.phase = Phase(data["phase"])
        state.steps = [_open_step(step) for step in data["steps"]]
        state.outcome = Outcome(**data["outcome"]) if data["outcome"] or state.phase is Phase.ENDED else None
        return state


def from_format_1(data: Json) -> Json:
    return {**data, "rules": {}}


def _open_step(data: Json) -> OpenStep:
    watch = OtherRun(**data["watch"]) if data.get("watch") else None
    return OpenStep(**{**data, "watch": watch})
