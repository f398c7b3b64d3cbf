"""Finding this project's transcripts, and streaming what is new in them."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from mergewright.agents.providers import claude_home, codex_home
from mergewright.errors import Usage
from mergewright.text import digest, say
from mergewright_learn import events, locality
from mergewright_learn.candidates import CandidateStore
from mergewright_learn.cursors import TranscriptCursor
from mergewright_learn.events import Event, EventKind
from mergewright_learn.evidence import UNKNOWN_SHAPE, Sighting
from mergewright_learn.places import Places
from mergewright_learn.signature import error_line

MAX_LINE = 8_000_000


@dataclass
class Reading:
    """What one pass read."""

    files: int = 0
    bytes: int = 0
    skills_loaded: dict[str, float] = field(default_factory=dict)  # the latest time of each


def mine(places: Places, store: CandidateStore, given: list[Path]) -> Reading:
    """Read the given files and folders, or else the hosts' transcripts of this project."""
    reading = Reading()
    cursors = store.cursors.transcripts
    for path in _given(given) if given else _of_hosts(places):
        key = digest(str(path.resolve()))
        try:
            with path.open("rb", buffering=65_536) as file:
                cursor = _resumed(file, cursors.get(key))
                if os.fstat(file.fileno()).st_size <= cursor.offset:
                    continue
                folder = _folder(file)
                if given or cursor.offset or (folder and places.holds(Path(folder))):
                    _Reader(places, store, cursor, reading, folder).read(file, key)
        except OSError as error:
            say(f"Skipped {path}: {error.strerror}.")
    if not (given or cursors or store.cursors.runs):
        where = f"{claude_home() / 'projects'} or {codex_home() / 'sessions'}"
        say(f"Found no transcript of this project in {where}. Name their folder with --transcripts.")
    if reading.bytes and not any(cursor.conversation for cursor in cursors.values()):
        say("Recognised no record of Claude Code or Codex. A transcript is JSON lines in UTF-8.")
    return reading


def _resumed(file: BinaryIO, cursor: TranscriptCursor | None) -> TranscriptCursor:
    """A file that was rewritten is read from its start. A copy, so that a failed read moves no offset."""
    if cursor and _ending(file, cursor.offset) == cursor.ending:
        return replace(cursor)
    return TranscriptCursor()


def _given(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        found = [path] if path.is_file() else sorted(filter(Path.is_file, path.rglob("*.jsonl")))
        if not path.exists():
            raise Usage(f"There is no folder or file {path}.")
        if not found:
            say(f"{path} holds no transcripts (*.jsonl).")
        yield from found


def _of_hosts(places: Places) -> Iterator[Path]:
    for tree in places.trees:
        name = re.sub("[^A-Za-z0-9]", "?", str(tree))[:200]
        yield from sorted(claude_home().glob(f"projects/{name}*/**/*.jsonl"))
    yield from sorted(codex_home().glob("sessions/**/rollout-*.jsonl"))


def _folder(file: BinaryIO) -> str:
    """Where the conversation began. The name of the file's folder is ambiguous (`app-2` and `app/2`)."""
    for line in _lines(file, 0):
        with suppress(*UNKNOWN_SHAPE):
            if b'"cwd"' in line and (folder := events.origin(json.loads(line))[1]):
                return str(folder).replace("\0", "")
    return ""


def _lines(file: BinaryIO, offset: int) -> Iterator[bytes]:
    """A line past the limit comes in pieces, none of which parses."""
    file.seek(offset)
    return iter(lambda: file.readline(MAX_LINE), b"")


def _ending(file: BinaryIO, offset: int) -> int:
    file.seek(max(0, offset - 256))
    return _short_hash(file.read(min(offset, 256))) if offset else 0


def _short_hash(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:6])


class _Reader:
    def __init__(
        self, places: Places, store: CandidateStore, cursor: TranscriptCursor, reading: Reading, folder: str
    ) -> None:
        self.store = store
        self.cursor = cursor
        self.reading = reading
        roots = [*map(str, places.trees)] if places.repo else []
        # A conversation begun in a subfolder keeps that subfolder in its paths.
        inside = any(f"{folder}/".startswith(f"{root}/") for root in roots)
        self.roots = roots if inside else [*roots, folder]
        self.detector = cursor.detector
        self.session: object = None

    def read(self, file: BinaryIO, key: str) -> None:
        cursor, began = self.cursor, self.cursor.offset
        self.store.retract(cursor.unfinished, cursor.conversation)
        for line in _lines(file, began):
            if not line.endswith(b"\n") and len(line) < MAX_LINE and not _is_json(line):
                break  # Torn: the host is still writing it.
            cursor.offset += len(line)
            if len(line) < MAX_LINE and events.worth_parsing(line, cursor.calls):
                self._record(line, key)
        self._finish()
        cursor.ending = _ending(file, cursor.offset)
        self.store.cursors.transcripts[key] = cursor
        if cursor.offset > began:
            self.reading.files += 1
        self.reading.bytes += cursor.offset - began

    def _finish(self) -> None:
        """The commands at the file's end count as a procedure for now. The next read retracts it."""
        cursor = self.cursor
        cursor.unfinished = ""
        if procedure := self.detector.procedure():
            if not self.store.was_seen_in(procedure.id, cursor.conversation):
                cursor.unfinished = procedure.id
            self._keep(procedure)
        cursor.calls = {call: self._portable(text) for call, text in cursor.calls.items() if len(text) < 2000}

    def _record(self, line: bytes, key: str) -> None:
        cursor = self.cursor
        try:
            record = json.loads(line.decode("utf-8-sig", "replace"))
            session = events.origin(record)[0]
            happened = list(events.in_record(record, cursor.calls))
            identity = events.identity(record) if happened else None
        except UNKNOWN_SHAPE:
            return
        cursor.conversation = cursor.conversation or digest(session or key, 10)
        if session and session != self.session:
            self.session = session
            self.store.count_as_one(cursor.conversation, digest(session, 10))
        if identity:
            self.store.note_record(_short_hash(ascii(identity).encode()), cursor.conversation)
        if happened:
            with suppress(*UNKNOWN_SHAPE):
                cursor.when = datetime.fromisoformat(record["timestamp"]).timestamp()
        for event in happened:
            self._event(event)

    def _event(self, event: Event) -> None:
        if event.kind is EventKind.RELATED:
            self.store.count_as_one(self.cursor.conversation, digest(event.text, 10))
        elif event.kind is EventKind.WEB:
            self.store.note_web_use(self.cursor.conversation)
        elif event.kind is EventKind.SKILL:
            if self.cursor.when:
                loaded = self.reading.skills_loaded
                loaded[event.text] = max(self.cursor.when, loaded.get(event.text, 0))
        else:
            error = error_line(event.output, self._portable) if event.kind is EventKind.FAILED else ""
            text, folder = map(self._portable, (event.text, event.folder))
            for sighting in self.detector.feed(Event(event.kind, text, error, folder)):
                self._keep(sighting)

    def _keep(self, sighting: Sighting) -> None:
        self.store.add(replace(sighting, when=self.cursor.when), self.cursor.conversation)

    def _portable(self, text: str) -> str:
        return locality.without_home(locality.relative(text, self.roots))


def _is_json(line: bytes) -> bool:
    with suppress(*UNKNOWN_SHAPE):
        return bool(json.loads(line))
    return False
