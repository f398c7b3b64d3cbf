"""Finding this project's transcripts, and streaming what is new in them."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from mergewright.agents.providers import claude_home, codex_home
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.text import digest, say
from mergewright_learn import locality, records
from mergewright_learn.detect import Detector
from mergewright_learn.evidence import UNKNOWN_SHAPE, Sighting
from mergewright_learn.ledger import Ledger
from mergewright_learn.places import Places
from mergewright_learn.signature import error_line

MAX_LINE = 8_000_000


@dataclass
class Tally:
    files: int = 0
    bytes: int = 0
    used: dict[str, float] = field(default_factory=dict)  # when each skill was last loaded


@dataclass
class Cursor:
    offset: int = 0
    ending: int = 0  # a hash of the bytes before the offset, by which a rewritten file is known
    conversation: str = ""
    when: float = 0  # of the latest event that has a time
    calls: Json = field(default_factory=dict)
    detector: Json = field(default_factory=dict)
    unfinished: str = ""  # a procedure at the file's end, which may yet grow into another


def mine(places: Places, ledger: Ledger, given: list[Path]) -> Tally:
    """Read the given files and folders, or else the hosts' transcripts of this project."""
    tally = Tally()
    for path in _given(given) if given else _of_hosts(places):
        key = digest(str(path.resolve()))
        try:
            with path.open("rb", buffering=65_536) as file:
                cursor = Cursor(**ledger.cursors.get(key, {}))
                cursor = cursor if _ending(file, cursor.offset) == cursor.ending else Cursor()
                new = os.fstat(file.fileno()).st_size > cursor.offset
                folder = _folder(file) if new else ""
                if new and (given or cursor.offset or (folder and places.holds(Path(folder)))):
                    _Reader(places, ledger, cursor, tally, folder).read(file, key)
        except OSError as error:
            say(f"Skipped {path}: {error.strerror}.")
    if not (given or ledger.cursors):
        where = f"{claude_home() / 'projects'} or {codex_home() / 'sessions'}"
        say(f"Found no transcript of this project in {where}. Name their folder with --transcripts.")
    if tally.bytes and not any(cursor.get("conversation") for cursor in ledger.cursors.values()):
        say("Recognised no record of Claude Code or Codex. A transcript is JSON lines in UTF-8.")
    return tally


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
            if b'"cwd"' in line and (folder := records.origin(json.loads(line))[1]):
                return str(folder).replace("\0", "")
    return ""


def _lines(file: BinaryIO, offset: int) -> Iterator[bytes]:
    """A line past the limit comes in pieces, none of which parses."""
    file.seek(offset)
    return iter(lambda: file.readline(MAX_LINE), b"")


def _ending(file: BinaryIO, offset: int) -> int:
    file.seek(max(0, offset - 256))
    return _number(file.read(min(offset, 256))) if offset else 0


def _number(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:6])


class _Reader:
    def __init__(self, places: Places, ledger: Ledger, cursor: Cursor, tally: Tally, folder: str) -> None:
        self.ledger, self.cursor, self.tally = ledger, cursor, tally
        roots = [*map(str, places.trees)] if places.repo else []
        # A conversation begun in a subfolder keeps that subfolder in its paths.
        inside = any(f"{folder}/".startswith(f"{root}/") for root in roots)
        self.roots = roots if inside else [*roots, folder]
        self.detector = Detector(**cursor.detector)
        self.session: object = None

    def read(self, file: BinaryIO, key: str) -> None:
        cursor, began = self.cursor, self.cursor.offset
        self.ledger.retract(cursor.unfinished, cursor.conversation)
        for line in _lines(file, began):
            if not line.endswith(b"\n") and len(line) < MAX_LINE and not _is_json(line):
                break  # Torn: the host is still writing it.
            cursor.offset += len(line)
            if len(line) < MAX_LINE and records.worth_parsing(line, cursor.calls):
                self._record(line, key)
        self._finish()
        cursor.ending = _ending(file, cursor.offset)
        self.ledger.cursors[key] = vars(cursor)
        self.tally.files += cursor.offset > began
        self.tally.bytes += cursor.offset - began

    def _finish(self) -> None:
        cursor, last = self.cursor, self.detector.procedure()
        known = last and cursor.conversation in self.ledger.candidates.get(last.id, {}).get("seen", ())
        cursor.unfinished = last.id if last and not known else ""
        self._keep(last)
        cursor.detector = vars(self.detector)
        cursor.calls = {call: self._portable(text) for call, text in cursor.calls.items() if len(text) < 2000}

    def _record(self, line: bytes, key: str) -> None:
        cursor = self.cursor
        try:
            record = json.loads(line.decode("utf-8-sig", "replace"))
            session = records.origin(record)[0]
            events = list(records.events(record, cursor.calls))
            identity = records.identity(record) if events else None
        except UNKNOWN_SHAPE:
            return
        cursor.conversation = cursor.conversation or digest(session or key, 10)
        if session and session != self.session:
            self.session = session
            self.ledger.join(cursor.conversation, digest(session, 10))
        if identity:
            self.ledger.note_record(_number(ascii(identity).encode()), cursor.conversation)
        if events:
            with suppress(*UNKNOWN_SHAPE):
                cursor.when = datetime.fromisoformat(record["timestamp"]).timestamp()
        for event in events:
            self._event(event)

    def _event(self, event: records.Event) -> None:
        if event.kind == "kin":
            self.ledger.join(self.cursor.conversation, digest(event.text, 10))
        elif event.kind == "web":
            self.ledger.web[self.cursor.conversation] = True
        elif event.kind == "skill":
            if self.cursor.when:
                self.tally.used[event.text] = max(self.cursor.when, self.tally.used.get(event.text, 0))
        else:
            error = error_line(event.output, self._portable) if event.kind == "failed" else ""
            text, folder = map(self._portable, (event.text, event.folder))
            for sighting in self.detector.feed(records.Event(event.kind, text, error, folder)):
                self._keep(sighting)

    def _keep(self, sighting: Sighting | None) -> None:
        if sighting:
            sighting.when = self.cursor.when
            self.ledger.add(sighting, self.cursor.conversation)

    def _portable(self, text: str) -> str:
        return locality.without_home(locality.relative(text, self.roots))


def _is_json(line: bytes) -> bool:
    with suppress(*UNKNOWN_SHAPE):
        return bool(json.loads(line))
    return False
