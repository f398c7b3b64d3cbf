"""A person's word on a criterion that only a person can check. It belongs to one commit."""

import argparse
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from mergewright import codec, files
from mergewright.cli import App, Output
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright.steps.run import Run
from mergewright.text import one_line, slug


@dataclass(frozen=True)
class _Question:
    criterion: str
    commit: str


@dataclass(frozen=True)
class _Record:
    """Of one criterion's number. Every word is kept, so asking about another commit takes none back."""

    question: _Question  # the latest
    confirmed: list[_Question] = field(default_factory=list)


def add_command(app: App) -> None:
    parser = app.command("confirm", "for a person: vouch for a criterion that was left to you", _confirm)
    parser.add_argument("ticket", help="its id")
    parser.add_argument("criterion", type=int, help="its number in the ledger")


def given(repo: Repo, ticket: str, number: int, criterion: str, commit: str) -> bool:
    """Has a person confirmed this? If not, it becomes the question that `confirm` answers."""
    path, question = _path(repo, ticket, number), _Question(criterion, commit)
    record = _load(path) or _Record(question)
    if question in record.confirmed:
        return True
    _save(path, replace(record, question=question))
    return False


def extend(repo: Repo, ticket: str, commit: str, same_change: str) -> None:
    """Let what was confirmed at `commit` count for another commit of the same change."""
    for path in _path(repo, ticket, 1).parent.glob("*.json") if commit != same_change else ():
        if record := _load(path):
            more = [replace(word, commit=same_change) for word in record.confirmed if word.commit == commit]
            _save(path, replace(record, confirmed=record.confirmed + more))


def command(run: Run, ticket: str, number: int) -> str:
    return shlex.join([*run.state.command, "confirm", "-C", str(run.repo.root), ticket, str(number)])


def _confirm(args: argparse.Namespace) -> Output:
    path = _path(Repo.find(), args.ticket, args.criterion)
    record = _load(path)
    if not record:
        raise Usage(f"Criterion {args.criterion} of ticket {args.ticket} is not waiting for a person.")
    question = record.question
    _save(path, replace(record, confirmed=[*record.confirmed, question]))
    what = f"Confirmed at {question.commit[:12]}: {one_line(question.criterion)}"
    return Output(f"{what}\nStart the run again to go on.", codec.encode(question) | {"confirmed": True})


def _path(repo: Repo, ticket: str, number: int) -> Path:
    return repo.state / "confirmations" / slug(ticket) / f"{number}.json"


def _load(path: Path) -> _Record | None:
    stored = files.load(path)
    return codec.decode(_Record, stored) if stored else None


def _save(path: Path, record: _Record) -> None:
    files.save(path, codec.encode(record))
