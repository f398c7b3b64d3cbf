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
from mergewright_learn.candidates import CandidateStore
from mergewright_learn.evidence import UNKNOWN_SHAPE, Example, Kind, Sighting
from mergewright_learn.places import Places
from mergewright_learn.signature import error_line, signature, whole_words

# Reviewers never word a concern the same way twice.
SAME_CONCERN = 0.5
_SOURCES = {Standing.TRUSTED: "run", Standing.OUTSIDER: "outsider"}
# What GitHub Actions itself writes in a step's log.
_RUNNER_TEXT = re.compile(r"(?m)\ARun .*|^##\[error\](?:Process completed.*)?")


def mine(places: Places, store: CandidateStore, named: Sequence[str]) -> None:
    """A run is one conversation, however often it is begun again."""
    folders = _folders(places)
    known = dict(folders)
    if unknown := sorted({*named} - known.keys()):
        raise Usage(f"There is no run {unknown[0]!r}; {shapes.nearest(unknown[0], known)}")
    for run, folder in folders:
        if named and run not in named:
            continue
        seen = store.cursors.runs.setdefault(digest(run), [])
        for published in _take_unread(folder, seen):
            sighting = replace(_sighting(published.record), when=published.when)
            store.add(_matched(_portable(places, sighting), store), digest(run, 10))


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
    sighting = _worded(Kind.FINDING, title, note)
    example = replace(sighting.example, files=finding.paths, verified=finding.fix_proven)
    return replace(sighting, example=example)


def _failed_check(check: FixedCheck) -> Sighting:
    error = error_line(_RUNNER_TEXT.sub("", check.log))
    example = Example(
        kind=Kind.CI,
        topic=check.name,
        title=f"When the check {check.name} fails: {error}",
        error=error,
        note=f"The fix: {whole_words(check.fix, 400)}",
    )
    return Sighting(example, key=[check.name, signature(error)], source=_SOURCES[check.standing])


def _feedback(feedback: AnsweredFeedback) -> Sighting:
    action = "fixed" if feedback.fixed else "declined"
    title = whole_words(feedback.text, 300)
    note = f"{whole_words(feedback.text, 600)} It was {action}: {whole_words(feedback.note, 400)}"
    return replace(_worded(Kind.FEEDBACK, title, note), source=_SOURCES[feedback.standing])


def _worded(kind: Kind, title: str, note: str) -> Sighting:
    said = words.of(title)
    flaw = "" if len(said) >= 3 else "it says too little"
    topic = " ".join(words.keywords(redact(title), limit=3))
    return Sighting(Example(kind, topic, title, note=note, flaw=flaw), key=sorted(said), source="run")


def _portable(places: Places, sighting: Sighting) -> Sighting:
    def portable(text: str) -> str:
        return locality.without_home(locality.relative(text, map(str, places.trees)))

    old = sighting.example
    example = replace(old, title=portable(old.title), note=portable(old.note), error=portable(old.error))
    return replace(sighting, example=example)


def _matched(sighting: Sighting, store: CandidateStore) -> Sighting:
    """File the sighting under the candidate that says much the same, if there is one."""
    new = sighting.example
    if new.kind is Kind.CI:  # Its key is exact.
        return sighting
    said = words.of(new.title)
    alike = [
        (words.similarity(said, words.of(example.title)), name)
        for name, candidate in store.candidates.items()
        for example in candidate.examples
        if example.kind is new.kind
    ]
    similarity, name = max(alike, default=(0.0, ""))
    return replace(sighting, same_as=name) if similarity >= SAME_CONCERN else sighting
