"""Changing installed skills in a way that can be undone."""

import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from mergewright import files
from mergewright.errors import Blocked, Usage
from mergewright.text import digest
from mergewright_learn import storage
from mergewright_learn.places import Places, Scope, personal


class Action(StrEnum):
    PROMOTE = "promote"
    MERGE = "merge"
    DELETE = "delete"


@dataclass(frozen=True)
class _Change:
    """It lies in a folder of its own, beside a copy of each file as it was before."""

    action: Action
    names: list[str]
    after: dict[str, str]  # a digest of what each path was given
    done: bool = False
    undone: bool = False


def apply(action: Action, names: Sequence[str], texts: Mapping[Path, str | None]) -> None:
    """Write each file, or remove it for None. What was there is set aside first."""
    after = {str(path): digest(text) for path, text in texts.items()}
    with files.locked(personal() / "lock"):
        folder, change = _begin_or_resume(_Change(action, list(names), after))
        # Removals come last, so that a kill never leaves a lesson in neither place.
        for path, text in texts.items():
            if text is not None:
                storage.write(path, text)
        for path, text in texts.items():
            if text is None:
                remove_skill_file(path)
        _document(folder).write(replace(change, after=change.after | after, done=True))


def undo(places: Places, name: str | None) -> str:
    """Reverse the latest change to a skill, or to any skill, of this project or the user."""
    skill_folders = [*places.folders(Scope.PROJECT), *places.folders(Scope.GLOBAL)]
    with files.locked(personal() / "lock"):
        for folder, change in reversed(_changes()):
            made_here = all(Path(path).parents[1] in skill_folders for path in change.after)
            if made_here and not change.undone and name in (None, *change.names):
                _restore(folder, change)
                return f"{change.action} {', '.join(change.names)}"
    raise Usage(f"There is no change to {name} to undo." if name else "There is no change to undo.")


def undone_merges() -> list[set[str]]:
    """The names in each, which curation does not merge again."""
    return [set(change.names) for _, change in _changes() if change.undone and change.action is Action.MERGE]


def remove_skill_file(path: Path) -> None:
    """Its folder goes too, if that leaves it empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        path.parent.rmdir()


def _document(folder: Path) -> storage.Document[_Change]:
    return storage.Document(folder / "change.json", _Change)


def _changes() -> list[tuple[Path, _Change]]:
    """Oldest first, each with its folder."""
    folders = [path.parent for path in sorted(personal().glob("history/*/change.json"))]
    return [(folder, _document(folder).read()) for folder in folders]


def _begin_or_resume(change: _Change) -> tuple[Path, _Change]:
    """After a kill, only the first attempt's folder has the files as they were before."""
    if earlier := _changes():
        folder, latest = earlier[-1]
        if not latest.done and latest.names == change.names:
            return folder, latest
    folder = personal() / "history" / str(time.time_ns())
    folder.mkdir(parents=True)
    for path in map(Path, change.after):
        if path.is_file():
            shutil.copy2(path, _backup(folder, path))
    _document(folder).write(change)
    return folder, change


def _restore(folder: Path, change: _Change) -> None:
    after = {Path(path): written for path, written in change.after.items()}
    for path, written in after.items():
        before = _content_digest(_backup(folder, path))
        if _content_digest(path) not in (written, before, digest(None)):
            raise Blocked(f"{path} has changed since. Move it away first, so that the edit is not lost.")
    for path in after:
        backup = _backup(folder, path)
        if backup.exists():
            files.write(path, backup.read_bytes())
        else:
            remove_skill_file(path)
    _document(folder).write(replace(change, undone=True))


def _content_digest(path: Path) -> str:
    return digest(path.read_text("utf-8", "replace") if path.is_file() else None)


def _backup(folder: Path, path: Path) -> Path:
    return folder / f"{path.parent.name}-{digest(str(path), 6)}.md"
