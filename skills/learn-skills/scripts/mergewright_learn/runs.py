"""Evidence from our own runs, read from their journals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mergewright import files, shapes
from mergewright.errors import Blocked, Usage
from mergewright.files import Json
from mergewright.redact import redact
from mergewright.text import digest, say
from mergewright_learn import locality, words
from mergewright_learn.evidence import UNKNOWN_SHAPE, Sighting
from mergewright_learn.ledger import Ledger
from mergewright_learn.places import Places
from mergewright_learn.signature import error_line, signature, whole_words

# Reviewers never word a concern the same way twice.
SAME_CONCERN = 0.5
_COMMENT = re.compile(r"(?ms)^(`{3,})text\n(.*?)\n\1$")


def mine(places: Places, ledger: Ledger, named: Sequence[str]) -> None:
    """A run is one conversation, however often it is begun again."""
    state = places.root / files.STATE
    folders = [(path.name, path) for path in sorted(state.glob("runs/*"))]
    folders += [(path.name.rpartition("-")[0], path) for path in sorted(state.glob("archive/*"))]
    if unknown := sorted({*named} - dict(folders).keys()):
        raise Usage(f"There is no run {unknown[0]!r}; {shapes.nearest(unknown[0], dict(folders))}")
    for run, folder in folders:
        if run in named or not named:
            read = ledger.cursors.setdefault(digest(run), {}).setdefault("entries", [])
            for sighting in _new_sightings(folder, read):
                ledger.add(_matched(_portable(places, sighting), ledger), digest(run, 10))


def _new_sightings(folder: Path, read: list[int]) -> Iterator[Sighting]:
    try:
        paths = sorted(folder.glob("journal/*.json"))
        written = {path: path.stat() for path in paths}
        marks = {path: int(digest([path.name, written[path].st_mtime_ns]), 16) for path in paths}
        new = {*marks.values()} - {*read}
        entries = {path: files.load(path, 2, {1: dict}) or {} for path in paths} if new else {}
    except (Blocked, OSError) as error:
        say(f"Skipped the run {folder.name}: {error}")
        return
    read += sorted(new)
    journal: dict[object, Any] = {entry.get("key"): entry.get("value") for entry in entries.values()}
    for path, entry in entries.items():
        with suppress(*UNKNOWN_SHAPE):
            scope, slash, name = entry["key"].rpartition("/")
            found: Iterable[Sighting] = ()
            if marks[path] in new and name == "judged":
                found = map(_finding, entry["value"]["fixed"])
            elif marks[path] in new and name == "result" and entry["value"].get("rounds"):
                found = _triaged(*(journal[scope + slash + each] for each in ("task", "triage")))
            yield from (replace(each, when=written[path].st_mtime) for each in found)


def _finding(finding: Json) -> Sighting:
    """A finding that was accepted and fixed."""
    title = whole_words(f"{finding['rule']}: {finding['concern']}", 300)
    note = whole_words(f"{finding['concern']} {finding['impact']} The fix: {finding['proposed_change']}", 900)
    paths = list(dict.fromkeys(each["path"] for each in finding["evidence"]))
    found = _worded("finding", title, note)
    return replace(found, files=paths, verified=finding["fix_proven"])


def _triaged(task: Json, answer: Json) -> Iterator[Sighting]:
    """What babysit-pr did about failed checks and comments, in a turn that it finished."""
    entries = {entry["id"]: entry for entry in task["entries"]}
    for ruling in answer["value"]["items"]:
        entry, action, note = entries[ruling["id"]], ruling["action"], whole_words(ruling["note"], 400)
        quoted = "\n".join(match[2] for match in _COMMENT.finditer(entry["text"]))
        is_check = "reruns_left" in entry
        if is_check and action == "fixed":
            found = _failed_check(entry["name"], quoted, note)
            yield replace(found, source="outsider") if task["pull"]["fork"] else found
        elif not is_check and action in ("fixed", "declined"):
            found = _worded(
                "feedback", whole_words(quoted, 300), f"{whole_words(quoted, 600)} It was {action}: {note}"
            )
            # A user's decision makes an item `trusted`; the words are still an outsider's.
            insider = entry["trusted"] and "NO WRITE ACCESS" not in entry["text"]
            yield found if insider else replace(found, source="outsider")


def _failed_check(name: str, log: str, fix: str) -> Sighting:
    error = error_line(re.sub(r"(?m)\ARun .*|^##\[error\](?:Process completed.*)?", "", log))
    title, note = f"When the check {name} fails: {error}", f"The fix: {fix}"
    return Sighting("ci", [name, signature(error)], name, title, error=error, note=note, source="run")


def _worded(kind: str, title: str, note: str) -> Sighting:
    said = words.of(title)
    flaw = "" if len(said) >= 3 else "it says too little"
    topic = " ".join(words.keywords(redact(title), limit=3))
    return Sighting(kind, sorted(said), topic, title, note=note, source="run", flaw=flaw)


def _portable(places: Places, found: Sighting) -> Sighting:
    texts = (
        locality.relative(text, map(str, places.trees)) for text in (found.title, found.note, found.error)
    )
    title, note, error = map(locality.without_home, texts)
    return replace(found, title=title, note=note, error=error)


def _matched(sighting: Sighting, ledger: Ledger) -> Sighting:
    """The sighting, as one more of the candidate that says much the same, if there is one."""
    own = words.of(sighting.title)
    alike = [
        (words.similarity(own, words.of(example["title"])), name)
        for name, candidate in ledger.candidates.items()
        for example in candidate["examples"]
        if example["kind"] == sighting.kind != "ci"
    ]
    similarity, name = max(alike, default=(0.0, ""))
    return replace(sighting, same_as=name) if similarity >= SAME_CONCERN else sighting
