"""`mergewright status`: every run of this repository."""

import argparse
from dataclasses import asdict, dataclass

from mergewright.cli import App, Output
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.steps import view
from mergewright.steps.store import Store, every


@dataclass(frozen=True)
class Readable:
    summary: view.Summary
    finished: bool

    def json(self) -> Json:
        return asdict(self.summary) | {"finished": self.finished}

    def lines(self, width: int) -> list[str]:
        lines = [_row(self.summary.run, width, self.summary.status, self.summary.title)]
        if not self.finished:
            lines.append(f"  go on with: {self.summary.next}")
        return lines


@dataclass(frozen=True)
class Damaged:
    run: str
    error: str
    finished = False

    def json(self) -> Json:
        return {"run": self.run, "status": "damaged", "title": self.error, "finished": self.finished}

    def lines(self, width: int) -> list[str]:
        return [_row(self.run, width, "damaged", self.error)]


def add(app: App) -> None:
    app.command("status", "show every run", _status)


def describe(store: Store) -> Readable | Damaged:
    """One damaged run must not hide the others."""
    try:
        state = store.load()
    except Blocked as error:
        return Damaged(store.id, str(error))
    return Readable(view.summary(store, state), state.finished)


def _row(run: str, width: int, status: str, title: str) -> str:
    return f"{run:{width}}  {status:17} {title}"


def _status(args: argparse.Namespace) -> Output:
    stores = list(every(Repo.find()))
    width = max((len(store.id) for store in stores), default=0)
    runs = [describe(store) for store in stores]
    lines = [line for run in runs for line in run.lines(width)]
    return Output("\n".join(lines) or "No runs.", {"runs": [run.json() for run in runs]})
