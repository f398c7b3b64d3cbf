"""The acceptance ledger: each criterion, its evidence, and what we saw when we ran it."""

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from itertools import groupby

from mergewright import codec
from mergewright.files import Json
from mergewright.text import clip, fence, markdown, one_line
from mergewright_ticket.proof.evidence import Evidence
from mergewright_ticket.proof.kinds import KINDS, Kind, Moment
from mergewright_ticket.terms.model import Criterion, Origin


class EntryStatus(StrEnum):
    PROVEN = "proven"  # by a run of ours
    CONFIRMED = "confirmed"  # by a person
    DUE = "due"  # its moment has not come, or its person has not looked
    FAILED = "failed"


@dataclass(frozen=True)
class Entry:
    criterion: str
    evidence: Evidence
    status: EntryStatus
    seen: str = ""  # one line
    commit: str | None = None
    output: str = ""  # of a failure; never published
    origin: Origin = Origin.WRITTEN  # of the criterion
    quote: str = ""

    @classmethod
    def due(cls, criterion: Criterion, evidence: Evidence) -> "Entry":
        return cls(criterion.text, evidence, EntryStatus.DUE, origin=criterion.origin, quote=criterion.quote)

    @property
    def number(self) -> int:
        return self.evidence.criterion

    @property
    def kind(self) -> Kind:
        return KINDS[self.evidence.kind]

    @property
    def source(self) -> str:
        return Criterion(self.criterion, self.origin, self.quote).source

    @property
    def offered(self) -> str:
        return self.evidence.summary

    @property
    def result(self) -> str:
        if self.status is not EntryStatus.DUE:
            return f"{self.status} at {(self.commit or '')[:10]}: {self.seen}"
        if self.seen:
            return f"due: {self.seen}"
        who = "left to a person," if self.kind.by_person else "to run"
        return f"due: {who} {self.kind.moment.value}"

    def json(self) -> Json:
        return asdict(self) | {"evidence": self.evidence.json(), "kind": self.evidence.kind}


@dataclass(frozen=True)
class Ledger:
    commit: str
    entries: list[Entry]
    watched: list[str] = field(default_factory=list)  # edits to existing tests and to the checks' set-up

    @property
    def accepted(self) -> bool:
        return all(entry.status in (EntryStatus.PROVEN, EntryStatus.CONFIRMED) for entry in self.entries)

    def having(self, status: EntryStatus) -> list[Entry]:
        return [entry for entry in self.entries if entry.status is status]

    def to_run(self, *moments: Moment) -> list[Entry]:
        """What code checks at these moments. Not what has failed: running it again answers no auditor."""
        standing = [entry for entry in self.entries if entry.status is not EntryStatus.FAILED]
        return [entry for entry in standing if entry.kind.moment in moments and not entry.kind.by_person]

    def replacing(self, old: list[Entry], new: list[Entry]) -> "Ledger":
        """With each of `old` replaced by the entry at the same place in `new`."""
        entries = [new[old.index(entry)] if entry in old else entry for entry in self.entries]
        return replace(self, entries=entries)

    def json(self) -> Json:
        entries = [entry.json() for entry in self.entries]
        return {"commit": self.commit, "entries": entries, "watched": self.watched}

    @classmethod
    def read(cls, published: Json) -> "Ledger":
        return codec.decode(cls, published)

    def describe(self) -> str:
        lines = []
        for number, entries in groupby(self.entries, lambda entry: entry.number):
            first, *others = entries
            lines.append(f"{number}. {one_line(first.criterion)}")
            lines.append(f"   ({clip(first.source, 300)})")
            for entry in (first, *others):
                lines += self._evidence_lines(entry)
        lines += [f"Note: {note}." for note in self.watched]
        return "\n".join(lines)

    def _evidence_lines(self, entry: Entry) -> list[str]:
        """One command may serve several criteria. The failure that we quote may then be of any of them."""
        same = (one for one in self.entries if (one.offered, one.result) == (entry.offered, entry.result))
        first = next(same)
        if first.number != entry.number and entry.status is EntryStatus.PROVEN:
            shared = "runs" if entry.evidence.command else "evidence"
            return [f"   proven by the same {shared} as criterion {first.number}"]
        return [f"   {entry.kind.label}: {one_line(entry.offered)}", f"   {entry.result}"]

    def failures(self) -> str:
        """Each distinct failure once, with the criteria that it concerns."""
        numbers: dict[str, list[str]] = {}
        for entry in self.having(EntryStatus.FAILED):
            text = f"{entry.offered}\n{entry.seen}\n{entry.output}"
            numbers.setdefault(text, []).append(str(entry.number))
        parts = [f"Criterion {', '.join(listed)}:\n{fence(text)}" for text, listed in numbers.items()]
        return "\n".join(["This evidence does not hold.", *parts])

    def markdown(self) -> str:
        from mergewright.redact import redact

        lines = ["| | Criterion | Source | Evidence | Result |", "|---|---|---|---|---|"]
        for entry in self.entries:
            cells = (entry.criterion, entry.source, f"{entry.evidence.kind}: {entry.offered}", entry.result)
            shown = (markdown(clip(redact(cell), 400)) for cell in cells)
            lines.append(f"| {entry.number} | {' | '.join(shown)} |")
        if self.watched:
            lines += ["", "Edits that bear on the checks:", ""]
            lines += [f"- {markdown(note)}" for note in self.watched[:30]]
        return "\n".join(lines)
