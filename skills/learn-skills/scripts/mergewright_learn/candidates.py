"""What mining remembers: candidates, the conversations they were seen in, and how far each file was read."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from mergewright import codec, files, redact, shapes
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright_learn import locality, storage
from mergewright_learn.cursors import Cursors
from mergewright_learn.evidence import Candidate, Example, Sighting
from mergewright_learn.places import Places

DAY = 86_400
_MOST_EXAMPLES = 3


@dataclass
class _File:
    candidates: dict[str, Candidate] = field(default_factory=dict)
    decided: dict[str, str] = field(default_factory=dict)  # why a candidate is not suggested any more
    cursors: dict[str, Json] = field(default_factory=dict)  # as `Cursors` writes them
    web: dict[str, bool] = field(default_factory=dict)  # the conversations that read the web
    same: dict[str, str] = field(default_factory=dict)  # for a conversation, the one that it is a copy of
    records: dict[str, list[int]] = field(default_factory=dict)  # a hash of each, by conversation


class CandidateStore:
    def __init__(self, places: Places) -> None:
        self._settings = places.settings
        self._document = storage.Document(places.state / "ledger.json", _File)
        self._file = self._document.read()
        self.candidates = self._file.candidates
        self.decided = self._file.decided
        self.cursors = Cursors.from_json(self._file.cursors)

    def find(self, name: str) -> Candidate:
        if name not in self.candidates:
            raise Usage(f"There is no candidate {name!r}; {shapes.nearest(name, self.candidates)}")
        return self.candidates[name]

    def add(self, sighting: Sighting, conversation: str) -> None:
        example = self._redacted(_without_home(sighting.example))
        name = sighting.id
        candidate = self.candidates.setdefault(name, Candidate(name))
        if example.flaw and candidate.seen:
            return
        if not example.flaw:
            day = int((sighting.when or time.time()) // DAY)
            candidate.seen[conversation] = sorted({*candidate.seen.get(conversation, ()), day})
        sources = {*candidate.sources, sighting.source}
        if redact.MARK in str(example):
            sources.add("secret")
        candidate.sources = sorted(sources)
        candidate.examples = _best_examples(candidate.examples, example)
        candidate.last_seen = time.time()

    def skip(self, name: str, why: str = "you skipped it") -> str:
        self.decided[name] = self._document.redacted(why)
        return self.decided[name]

    def was_seen_in(self, name: str, conversation: str) -> bool:
        return name in self.candidates and conversation in self.candidates[name].seen

    def retract(self, name: str, conversation: str) -> None:
        if not self.was_seen_in(name, conversation):
            return
        seen = self.candidates[name].seen
        del seen[conversation]
        if not seen:
            del self.candidates[name]

    def note_web_use(self, conversation: str) -> None:
        self._file.web[conversation] = True

    def note_record(self, record: int, conversation: str) -> None:
        """Conversations that share a record are copies of one."""
        if record in self._record_owners:
            self.count_as_one(self._record_owners[record], conversation)
        else:
            self._record_owners[record] = conversation
            self._file.records.setdefault(conversation, []).append(record)

    def count_as_one(self, conversation: str, other: str) -> None:
        original, copy = sorted((self._original(conversation), self._original(other)))
        if original != copy:
            self._file.same[copy] = original

    def conversations(self, candidate: Candidate) -> set[str]:
        return set(map(self._original, candidate.seen))

    def occurrences(self, candidate: Candidate) -> int:
        """The most conversations that saw it with no gap over `prune_days`, whenever they were mined."""
        timeline = sorted((day, name) for name, days in candidate.seen.items() for day in days)
        most = previous_day = 0
        together: set[str] = set()
        for day, conversation in timeline:
            if day - previous_day > self._settings.prune_days:
                together.clear()
            together.add(self._original(conversation))
            most = max(most, len(together))
            previous_day = day
        return most

    def sources(self, candidate: Candidate) -> list[str]:
        sources = set(candidate.sources)
        read_the_web = set(map(self._original, self._file.web))
        if read_the_web & self.conversations(candidate):
            sources.add("web")
        return sorted(sources)

    def prune(self) -> None:
        """Forget what never recurred. What was skipped stays, so that a rewording of it is skipped too."""
        for name, candidate in list(self.candidates.items()):
            asked_for = "user" in candidate.sources and candidate.seen
            recurred = self.occurrences(candidate) >= self._settings.min_occurrences
            recent = time.time() - candidate.last_seen <= self._settings.prune_days * DAY
            if not (name in self.decided or asked_for or recurred or recent):
                del self.candidates[name]

    def save(self) -> None:
        self._file.cursors = self.cursors.json()
        self._document.write(self._file)

    @cached_property
    def _record_owners(self) -> dict[int, str]:
        return {record: owner for owner, records in self._file.records.items() for record in records}

    def _original(self, conversation: str) -> str:
        while conversation in self._file.same:
            conversation = self._file.same[conversation]
        return conversation

    def _redacted(self, example: Example) -> Example:
        return codec.decode(Example, redact.map_strings(self._document.redacted, codec.encode(example)))


@contextmanager
def editing(places: Places) -> Iterator[CandidateStore]:
    files.state_folder(places.root)
    with files.locked(places.state / "lock"):
        store = CandidateStore(places)
        yield store
        store.save()


def _without_home(example: Example) -> Example:
    """A home folder in the remedy spoils the lesson. In what went wrong, it only becomes `~`."""
    remedy = " ".join([*example.commands, *example.files, example.note])
    if locality.had_home(remedy):
        return replace(example, flaw="it is specific to one machine: it holds a path in a home folder")
    return replace(
        example,
        title=locality.with_tilde(example.title),
        wrong=locality.with_tilde(example.wrong),
        error=locality.with_tilde(example.error),
    )


def _best_examples(earlier: list[Example], new: Example) -> list[Example]:
    """First the shortest one that was seen to work; the rest show what varied."""
    distinct = {(tuple(each.commands), each.note): each for each in [*earlier, new]}
    sound = [each for each in distinct.values() if not each.flaw] or [new]
    sound.sort(key=lambda each: (not each.verified, len("".join(each.commands))))
    return sound[:_MOST_EXAMPLES]
