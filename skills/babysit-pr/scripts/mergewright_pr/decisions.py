"""What has been decided about a pull request. It outlives runs, so a new one repeats nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from mergewright import codec, files
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.github.project import Project

_FILE = "ledger.json"


class Action(StrEnum):
    """What is done about an item of feedback or a failed check."""

    FIXED = "fixed"
    DECLINED = "declined"
    DEFERRED = "deferred"
    NOTED = "noted"
    NEEDS_USER = "needs_user"
    FLAKE = "flake"


@dataclass(frozen=True, kw_only=True)
class Disposition:
    """The action taken on one item. A failed check has no `node`, `version` or `resolved`."""

    node: str | None = None
    url: str | None = None
    version: str | None = None  # of the text that was judged
    title: str
    resolved: bool | None = None  # its thread has been seen resolved
    id: str
    action: Action
    note: str
    commit: str | None = None  # the last commit of its fix
    since: str | None = None  # the head before a fix of ours
    judged: str | None = None  # the head at which an earlier commit was named as its fix
    replied: bool = False

    def json(self) -> Json:
        data = asdict(self)
        for optional in ("commit", "since", "judged", "replied"):
            if not data[optional]:
                del data[optional]
        return data


@dataclass
class Decisions:
    dispositions: dict[str, Disposition] = field(default_factory=dict)  # by the item's id
    answers: dict[str, str] = field(default_factory=dict)  # the user's own words, by the same ids
    reruns: dict[str, list[str]] = field(default_factory=dict)  # for each head, a name for each round
    retargeted: dict[str, str] = field(default_factory=dict)  # dependants' numbers, and the base we gave each
    dropped: dict[str, str] = field(default_factory=dict)  # ids whose fix left the branch, and their nodes

    def action(self, item: str) -> Action | None:
        disposition = self.dispositions.get(item)
        return disposition.action if disposition else None

    def mark_replied(self, item: str) -> None:
        if item in self.dispositions:
            self.dispositions[item] = replace(self.dispositions[item], replied=True)

    def mark_resolved(self, item: str) -> None:
        if item in self.dispositions:
            self.dispositions[item] = replace(self.dispositions[item], resolved=True)

    def hand_to_user(self, item: str, why: str) -> None:
        self.dispositions[item] = replace(self.dispositions[item], action=Action.NEEDS_USER, note=why)

    def json(self) -> Json:
        dispositions = {item: disposition.json() for item, disposition in self.dispositions.items()}
        return {**vars(self), "dispositions": dispositions}


def folder(state: Path, project: Project, number: int) -> Path:
    """Where all that we keep about one pull request lies."""
    return state / "pulls" / project.key / str(number)


def load(pull_folder: Path) -> Decisions:
    path = pull_folder / _FILE
    stored = files.load(path)
    try:
        return codec.decode(Decisions, stored) if stored else Decisions()
    except Blocked:  # The codec would advise --fresh, which leaves this file as it is.
        raise Blocked(f"{path} is damaged. Move it away and try again; no commit depends on it.") from None


def every(state: Path) -> list[Decisions]:
    """Those of each pull request that a checkout has records of."""
    return [load(path.parent) for path in sorted((state / "pulls").rglob(_FILE))]


@contextmanager
def editing(pull_folder: Path) -> Iterator[Decisions]:
    with files.locked(pull_folder / "lock"):
        decisions = load(pull_folder)
        yield decisions
        files.save(pull_folder / _FILE, decisions.json())
