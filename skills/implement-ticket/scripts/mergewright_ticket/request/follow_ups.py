"""What the user adds to a run's request with `revise`: more to do, or the answer to a question."""

from pathlib import Path

from mergewright import files
from mergewright.steps.store import Store


def load(store: Store) -> list[str]:
    return list((files.load(_path(store)) or {}).get("texts", ()))


def add(store: Store, text: str) -> None:
    """The caller holds the run's lock. Repeating the command that added one adds nothing."""
    texts = load(store)
    if texts[-1:] != [text]:
        files.save(_path(store), {"texts": [*texts, text]})


def _path(store: Store) -> Path:
    return store.folder / "follow-ups.json"
