"""What an author offers to show one criterion. `kinds` says which fields each kind uses."""

import shlex
from dataclasses import asdict, dataclass, field

from mergewright import shapes
from mergewright.files import Json
from mergewright.text import clip

FIELD_SCHEMAS = {
    "command": shapes.ARGV,
    "tests": shapes.listing(shapes.TEXT),
    "sabotage": shapes.obj({"path": shapes.TEXT, "old": shapes.TEXT, "new": {"type": "string"}}),
    "path": shapes.TEXT,
    "quote": shapes.TEXT,
    "how": shapes.TEXT,
    "note": shapes.TEXT,
}


@dataclass(frozen=True)
class Sabotage:
    """A wrong edit to the new code, which its tests must catch."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Evidence:
    criterion: int  # its number, from 1
    kind: str  # a name in `kinds.KINDS`
    command: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)  # the files that the command runs
    sabotage: Sabotage | None = None
    path: str = ""
    quote: str = ""
    how: str = ""  # a person checks it
    note: str = ""  # for the auditor

    @property
    def summary(self) -> str:
        """What is offered, in a line. It has only the fields that its kind uses."""
        quote = f'"{clip(self.quote, 120)}"' if self.quote else ""
        return ": ".join(filter(None, (shlex.join(self.command), self.how, self.path, quote)))

    @property
    def paths(self) -> list[str]:
        """The files that it names."""
        sabotaged = self.sabotage.path if self.sabotage else ""
        return [path for path in (*self.tests, self.path, sabotaged) if path]

    def json(self) -> Json:
        return {key: value for key, value in asdict(self).items() if value}
