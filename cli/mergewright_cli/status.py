"""`mergewright status`: every run of this repository."""

import argparse
from dataclasses import asdict

from mergewright.cli import App, Output
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.steps import view
from mergewright.steps.store import Store, every


def add(app: App) -> None:
    app.command("status", "show every run", _status)


def describe(store: Store) -> Json:
    """One damaged run must not hide the others."""
    try:
        state = store.load()
    except Blocked as error:
        return {"run": store.id, "status": "damaged", "title": str(error), "finished": False}
    return asdict(view.summary(store, state)) | {"finished": state.finished}


def _status(args: argparse.Namespace) -> Output:
    runs = [describe(store) for store in every(Repo.find())]
    width = max((len(run["run"]) for run in runs), default=0)
    lines = []
    for run in runs:
        lines.append(f"{run['run']:{width}}  {run['status']:17} {run['title']}")
        if "next" in run and not run["finished"]:
            lines.append(f"  go on with: {run['next']}")
    return Output("\n".join(lines) or "No runs.", {"runs": runs})
