"""When transcripts last showed each global skill being loaded."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from mergewright_learn import storage
from mergewright_learn.places import Places, Scope, personal


@dataclass(frozen=True)
class _File:
    used: dict[str, float] = field(default_factory=dict)


def read() -> dict[str, float]:
    return _document().read().used


def note(places: Places, loaded: Mapping[str, float]) -> None:
    installed = {path.name for folder in places.folders(Scope.GLOBAL) for path in folder.glob("*")}
    names = installed & loaded.keys()
    if not names:
        return
    document = _document()
    used = document.read().used
    for name in names:
        used[name] = max(loaded[name], used.get(name, 0))
    with suppress(OSError):  # A sandbox may refuse.
        document.write(_File(used))


def _document() -> storage.Document[_File]:
    return storage.Document(personal() / "used.json", _File)
