"""The acceptance ledger: each criterion, its evidence, and what we saw when we ran it."""

import shlex
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Literal

from mergewright.files import Json
from mergewright.text import clip, markdown, one_line
from mergewright_ticket.terms.model import Criterion, Origin

Status = Literal["proven", "confirmed", "due", "failed"]
_OFFERED = {"text": "wording", "person": "by hand", "person_after_merge": "by hand"}
_DUE = {
    "after_merge": "to run after the merge",
    "deployed": "to run at the deployed commit",
    "person": "left to a person, before the merge",
    "person_after_merge": "left to a person, after the merge",
}


@dataclass(frozen=True)
class Entry:
    criterion: str
    evidence: Json  # an item of `evidence.updated`
    status: Status
    seen: str = ""  # one line
    commit: str | None = None
    output: str = ""  # of a failure; never published
    origin: Origin = Origin.WRITTEN  # of the criterion
    quote: str = ""

    @classmethod
    def due(cls, criterion: Criterion, evidence: Json) -> "Entry":
        return cls(criterion.text, evidence, "due", origin=criterion.origin, quote=criterion.quote)

    @property
    def source(self) -> str:
        return Criterion(self.criterion, Origin(self.origin), self.quote).source

    @property
    def number(self) -> int:
        return int(self.evidence["criterion"])

    @property
    def kind(self) -> str:
        return str(self.evidence["kind"])

    @property
    def offered(self) -> str:
        item = self.evidence
        if "command" in item:
            return shlex.join(item["command"])
        return str(item.get("how") or f'{item["path"]}: "{clip(item["quote"], 120)}"')

    @property
    def result(self) -> str:
        if self.status == "due":
            return f"due: {self.seen or _DUE[self.kind]}"
        return f"{self.status} at {(self.commit or '')[:10]}: {self.seen}"


@dataclass(frozen=True)
class Ledger:
    commit: str
    entries: list[Entry]
    watched: list[str] = field(default_factory=list)  # edits to existing tests and to the checks' set-up

    @property
    def accepted(self) -> bool:
        return all(entry.status in ("proven", "confirmed") for entry in self.entries)

    def having(self, status: Status) -> list[Entry]:
        return [entry for entry in self.entries if entry.status == status]

    def json(self) -> Json:
        return {**asdict(self), "entries": [{**asdict(entry), "kind": entry.kind} for entry in self.entries]}

    @classmethod
    def load(cls, data: Json) -> "Ledger":
        entries = [Entry(**{key: row[key] for key in row if key != "kind"}) for row in data["entries"]]
        return cls(data["commit"], entries, data["watched"])

    def describe(self) -> str:
        lines = []
        for number, entries in groupby(self.entries, lambda entry: entry.number):
            first, *others = entries
            lines.append(f"{number}. {one_line(first.criterion)}")
            lines.append(f"   ({clip(first.source, 300)})")
            for entry in (first, *others):
                lines.append(f"   {_OFFERED.get(entry.kind, 'command')}: {one_line(entry.offered)}")
                lines.append(f"   {entry.result}")
        return "\n".join([*lines, *(f"Note: {note}." for note in self.watched)])

    def markdown(self) -> str:
        from mergewright.redact import redact

        lines = ["| | Criterion | Source | Evidence | Result |", "|---|---|---|---|---|"]
        for entry in self.entries:
            cells = (entry.criterion, entry.source, f"{entry.kind}: {entry.offered}", entry.result)
            shown = (markdown(clip(redact(cell), 400)) for cell in cells)
            lines.append(f"| {entry.number} | {' | '.join(shown)} |")
        notes = [f"- {markdown(note)}" for note in self.watched[:30]]
        return "\n".join([*lines, *(["", "Edits that bear on the checks:", "", *notes] if notes else [])])
