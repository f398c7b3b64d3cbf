"""Evidence from our own runs, read from the records that they publish."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mergewright import files, records, shapes
from mergewright.errors import Blocked, Usage
from mergewright.records import AnsweredFeedback, FixedCheck, FixedFinding, Published, Record, Standing
from mergewright.redact import redact
from mergewright.text import digest, say
from mergewright_learn import journal_migration, locality, words
from mergewright_learn.evidence import UNKNOWN_SHAPE, Sighting
from mergewright_learn.ledger import Ledger
from mergewright_learn.places import Places
from mergewright_learn.signature import error_line, signature, whole_words

# Reviewers never word a concern the same way twice.
SAME_CONCERN = 0.5
_SOURCES = {Standing.TRUSTED: "run", Standing.OUTSIDER: "outsider"}
# What GitHub Actions itself writes in a step's log.
_RUNNER_TEXT = re.compile(r"(?m)\ARun .*|^##\[error\](?:Process completed.*)?")


def mine(places: Places, ledger: Ledger, named: Sequence[str]) -> None:
    """A run is one conversation, however often it is begun again."""
    folders = _folders(places)
    known = dict(folders)
    if unknown := sorted({*named} - known.keys()):
        raise Usage(f"There is no run {unknown[0]!r}; {shapes.nearest(unknown[0], known)}")
    for run, folder in folders:
        if named and run not in named:
            continue
        seen = ledger.cursors.setdefault(digest(run), {}).setdefault("entries", [])
        for published in _take_unread(folder, seen):
            sighting = replace(_sighting(published.record), when=published.when)
            ledger.add(_matched(_portable(places, sighting), ledger), digest(run, 10))


def _folders(places: Places) -> list[tuple[str, Path]]:
    """Each run's name and folder. An archived run's folder ends in a time."""
    state = places.root / files.STATE
    current = [(path.name, path) for path in sorted(state.glob("runs/*"))]
    archived = [(path.name.rpartition("-")[0], path) for path in sorted(state.glob("archive/*"))]
    return current + archived


def _take_unread(folder: Path, seen: list[int]) -> list[Published]:
    """The records whose marks are not in `seen`, to which they are added."""
    try:
        converted, old_marks = journal_migration.unread(folder, set(seen))
        by_mark = {int(digest(published.id), 16): published for published in records.read(folder)}
    except (Blocked, OSError, *UNKNOWN_SHAPE) as error:
        say(f"Skipped the run {folder.name}: {error}")
        return []
    new = {mark: published for mark, published in by_mark.items() if mark not in seen}
    seen += sorted({*old_marks, *new})
    return [*converted, *new.values()]


def _sighting(record: Record) -> Sighting:
    match record:
        case FixedFinding():
            return _finding(record)
        case FixedCheck():
            return _failed_check(record)
        case AnsweredFeedback():
            return _feedback(record)


def _finding(finding: FixedFinding) -> Sighting:
    title = whole_words(f"{finding.rule}: {finding.concern}", 300)
    note = whole_words(f"{finding.concern} {finding.impact} The fix: {finding.proposed_change}", 900)
    return replace(_worded("finding", title, note), files=finding.paths, verified=finding.fix_proven)


def _failed_check(check: FixedCheck) -> Sighting:
    error = error_line(_RUNNER_TEXT.sub("", check.log))
    return Sighting(
        kind="ci",
        key=[check.name, signature(error)],
        topic=check.name,
        title=f"When the check {check.name} fails: {error}",
        error=error,
        note=f"The fix: {whole_words(check.fix, 400)}",
        source=_SOURCES[check.standing],
    )


def _feedback(feedback: AnsweredFeedback) -> Sighting:
    action = "fixed" if feedback.fixed else "declined"
    title = whole_words(feedback.text, 300)
    note = f"{whole_words(feedback.text, 600)} It was {action}: {whole_words(feedback.note, 400)}"
    return replace(_worded("feedback", title, note), source=_SOURCES[feedback.standing])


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
