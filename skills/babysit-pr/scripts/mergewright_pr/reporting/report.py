"""One read as a person or an agent sees it, and what differs between two."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TypeVar

from mergewright import codec
from mergewright.files import Json
from mergewright.github.pulls import PullState
from mergewright.text import clip, one_line
from mergewright_pr.decisions import Action
from mergewright_pr.gate.blockers import Blocker, Kind
from mergewright_pr.gate.view import View
from mergewright_pr.reading.feedback import Item, ItemKind, Standing
from mergewright_pr.reporting import limits

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class ShownItem:
    id: str
    kind: ItemKind
    author: str
    bot: bool
    association: str
    outsider: bool  # any of its text is an outsider's
    where: str = ""
    disposition: Action | None = None
    url: str
    body: str

    @classmethod
    def of(cls, item: Item) -> "ShownItem":
        return cls(
            id=item.id,
            kind=item.kind,
            author=item.author.login,
            bot=item.author.is_bot,
            association=item.author.association,
            outsider=Standing.OUTSIDER in item.standings,
            where=item.where,
            disposition=item.action,
            url=item.url,
            body=item.body,
        )

    def json(self) -> Json:
        data = dict(vars(self))
        for optional in ("where", "disposition"):
            if not data[optional]:
                del data[optional]
        return data

    def __str__(self) -> str:
        heading = f"{self.id} {self.kind} by {self.author}"
        if self.outsider:
            heading += " (includes text from outside the project)"
        if self.where:
            heading += f" at {clip(one_line(self.where), 200)}"
        body = one_line(limits.both_ends(self.body, limits.LEAST_BODY))
        return f"{heading}: {json.dumps(body, ensure_ascii=False)}"


@dataclass(frozen=True)
class ShownCheck:
    name: str
    event: str
    result: str
    url: str | None


@dataclass(frozen=True)
class Report:
    ready: bool
    state: PullState
    url: str
    head: str
    base: str
    auto_merge: bool
    checks: str
    blockers: list[Blocker]
    feedback: list[ShownItem]  # what is open
    changed: list[ShownItem]  # what a status bot rewrote since it was dealt with
    all_checks: list[ShownCheck]

    @classmethod
    def of(cls, view: View) -> "Report":
        pull = view.pull
        return cls(
            ready=not view.blockers,
            state=pull.state,
            url=pull.url,
            head=pull.head,
            base=pull.base,
            auto_merge=pull.auto_merge,
            checks=view.checks_summary,
            blockers=view.blockers,
            feedback=[ShownItem.of(item) for item in view.items if item.open],
            changed=[ShownItem.of(item) for item in view.items if item.changed and not item.open],
            all_checks=[ShownCheck(c.name, c.event, c.result, c.url) for c in view.snapshot.checks],
        )

    @classmethod
    def load(cls, data: Json) -> "Report":
        return codec.decode(cls, {**data, "state": str(data.get("state")).upper()})

    def json(self) -> Json:
        return {
            **vars(self),
            "state": self.state.lower(),
            "blockers": [asdict(blocker) for blocker in self.blockers],
            "feedback": [item.json() for item in self.feedback],
            "changed": [item.json() for item in self.changed],
            "all_checks": [asdict(check) for check in self.all_checks],
        }

    def headline(self) -> str:
        verdict = self.state.lower()
        if self.state is PullState.OPEN:
            verdict = "ready" if self.ready else "not ready"
        text = f"{verdict} at {self.head[:8]}; {self.checks}"
        if self.auto_merge:
            text += "; auto-merge is on"
        return text

    def lines(self) -> list[str]:
        changed = [f"changed: {item}" for item in self.changed]
        return [*map(str, self.blockers), *map(str, self.feedback), *changed]

    def changes_since(self, before: "Report") -> list[str]:
        """A line each."""
        return [
            *self._changed_facts(before),
            *self._changed_blockers(before),
            *map(str, _new(before.feedback, self.feedback)),
            *(f"changed: {item}" for item in _new(before.changed, self.changed)),
            *(one_line(f"{c.name}: {c.result}") for c in _new(before.all_checks, self.all_checks)),
        ]

    def _changed_facts(self, before: "Report") -> Iterator[str]:
        if self.state is not before.state:
            yield f"state: {self.state.lower()}"
        if self.head != before.head:
            yield f"head: {self.head}"
        if self.base != before.base:
            yield f"base: {self.base}"
        if self.auto_merge != before.auto_merge:
            yield f"auto_merge: {self.auto_merge}"

    def _changed_blockers(self, before: "Report") -> Iterator[str]:
        kinds_now = {blocker.kind for blocker in self.blockers}
        for old in before.blockers:
            if old.kind not in kinds_now:
                yield f"cleared: {old.what}"
        # GitHub's errors carry an id or a time, so one that lasts is worded anew at each read.
        was_unknown = any(old.kind is Kind.UNKNOWN for old in before.blockers)
        for new in _new(before.blockers, self.blockers):
            if not (was_unknown and new.kind is Kind.UNKNOWN):
                yield str(new)


def _new(before: list[T], now: list[T]) -> list[T]:
    known = set(before)
    return [entry for entry in now if entry not in known]
