"""Records for runs of the first release, which published none. They are read out of its journals.

This alone knows those journals' keys and briefs, which no longer change.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from mergewright import files
from mergewright.files import Json
from mergewright.records import AnsweredFeedback, FixedCheck, FixedFinding, Published, Record, Standing
from mergewright.steps import journal
from mergewright.text import digest
from mergewright_learn.evidence import UNKNOWN_SHAPE

_FENCED = re.compile(r"(?ms)^(`{3,})text\n(.*?)\n\1$")


def unread(run_folder: Path, seen: Collection[int]) -> tuple[list[Published], set[int]]:
    """The records in entries that are not yet `seen`, and the marks of those entries.

    The marks are the ones that the release kept, so what it has mined is not mined again.
    """
    found: list[Published] = []
    marks: set[int] = set()
    for folder in [*sorted(run_folder.glob("superseded/*")), run_folder / "journal"]:
        paths = sorted(folder.glob("*.json"))
        if paths and _is_format_1(paths[0]):
            new = {path: mark for path in paths if (mark := _mark(path)) not in seen}
            found += _convert(paths, new) if new else []
            marks.update(new.values())
    return found, marks


def _is_format_1(path: Path) -> bool:
    """A journal has one format throughout."""
    return files.load(path, journal.FORMAT, {1: lambda _: {}}) == {}


def _mark(path: Path) -> int:
    # Neither part changes when a journal is set aside or archived.
    return int(digest([path.name, path.stat().st_mtime_ns]), 16)


def _convert(paths: list[Path], new: Collection[Path]) -> Iterator[Published]:
    entries = {path: files.load(path, 1) or {} for path in paths}
    values = {str(entry.get("key")): entry.get("value") for entry in entries.values()}
    for path in new:
        with suppress(*UNKNOWN_SHAPE):
            for record in _records(entries[path]["key"], values):
                yield Published(path.stem, path.stat().st_mtime, record)


def _records(key: str, values: Json) -> Iterator[Record]:
    scope, slash, name = key.rpartition("/")
    if name == "judged":  # an attempt of review-fix-loop
        yield from map(FixedFinding.of, values[key]["fixed"])
    elif name == "result" and values[key].get("rounds"):  # a finished turn of babysit-pr
        yield from _triaged(values[f"{scope}{slash}task"], values[f"{scope}{slash}triage"])


def _triaged(task: Json, answer: Json) -> Iterator[Record]:
    entries = {entry["id"]: entry for entry in task["entries"]}
    for ruling in answer["value"]["items"]:
        entry, action = entries[ruling["id"]], ruling["action"]
        quoted = "\n".join(match[2] for match in _FENCED.finditer(entry["text"]))
        is_check = "reruns_left" in entry
        if is_check and action == "fixed":
            standing = Standing.OUTSIDER if task["pull"]["fork"] else Standing.TRUSTED
            yield FixedCheck(entry["name"], quoted, ruling["note"], standing)
        elif not is_check and action in ("fixed", "declined"):
            # A user's decision made an item `trusted`; the words are still an outsider's.
            trusted = entry["trusted"] and "NO WRITE ACCESS" not in entry["text"]
            standing = Standing.TRUSTED if trusted else Standing.OUTSIDER
            yield AnsweredFeedback(quoted, standing, action == "fixed", ruling["note"])
