"""A chain's pull requests: finding them, and the block in each body that shows the stack."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright.github import project as projects
from mergewright.github import pulls
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright.text import inert, markdown
from mergewright_carve.chain.chains import Layer

_BLOCK = re.compile(
    r"<!-- mergewright-stack v1 (\w+) (\d+) ([0-9a-f]+) -->.*?<!-- /mergewright-stack -->", re.DOTALL
)
_CLOSES = re.compile(r"<!-- mergewright-last -->.*?<!-- /mergewright-last -->", re.DOTALL)


class Mark(NamedTuple):
    """What a pull request says of its chain, which outlives the branches."""

    carving: str
    total: int
    source_commit: str


def mark(pull: Pull) -> Mark | None:
    found = _BLOCK.search(pull.body)
    return Mark(found[1], int(found[2]), found[3]) if found else None


@dataclass(frozen=True)
class Stack:
    project: Project
    source: str

    @classmethod
    def find(cls, repo: Repo, source: str, remote: str) -> "Stack":
        project = projects.locate(repo)
        if not project:
            raise Usage("Publishing needs a git remote that leads to GitHub, and there is none here.")
        if (name := projects.remote(repo, project)) != remote:
            raise Usage(
                f"A stack's branches must be in {project}, which is {name} here. Pass --remote {name}."
            )
        return cls(project, source)

    def first_mark(self) -> Mark | None:
        pull = pulls.find(self.project, f"{self.source}-1")
        return mark(pull) if pull else None

    def merged(self, source_commit: str | None) -> Mark | None:
        """The chain of this source whose last pull request was merged, though maybe not into the base."""
        ours = self.first_mark()
        if not ours or source_commit not in (None, ours.source_commit):
            return None
        last = self.pulls(ours).get(ours.total)
        return ours if last and last.is_merged else None

    def pulls(self, ours: Mark) -> dict[int, Pull]:
        """By changeset: the open pull request of its branch, else this chain's latest. One request."""
        numbers = range(1, ours.total + 2)  # one more, in case an earlier plan was longer
        branches = {number: f"{self.source}-{number}" for number in numbers}
        recent = pulls.recent(self.project, list(branches.values()))
        found = {}
        for number, branch in branches.items():
            own = recent[branch]
            if fitting := [pull for pull in own if pull.is_open or mark(pull) == ours]:
                found[number] = max(fitting, key=lambda pull: (pull.is_open, pull.number))
        return found


def mark_of(layer: Layer) -> Mark:
    return Mark(layer.stamp.carving, layer.stamp.total, layer.stamp.source_commit)


def body(layer: Layer, found: dict[int, Pull], closes: str) -> str:
    """Only the block is ours to rewrite. What people wrote around it stays, unless the plan changed."""
    ours, pull = mark_of(layer), found.get(layer.number)
    rows = [
        f"{number}. "
        + (f"#{found[number].number}" if number in found else "no pull request")
        + " ← this one" * (number == layer.number)
        for number in range(1, ours.total + 1)
    ]
    block = "\n".join(
        [
            f"<!-- mergewright-stack v1 {ours.carving} {ours.total} {ours.source_commit} -->",
            f"Changeset {layer.number} of {ours.total}, carved from {markdown(layer.stamp.source)}:\n",
            *rows,
            "<!-- /mergewright-stack -->",
        ]
    )
    kept = pull and pull.is_open and mark(pull) in (None, ours)
    text = pull.body if pull and kept else inert(layer.description).replace("<!--", "&lt;!--")
    if closes and layer.number == ours.total:
        text = _placed(text, _CLOSES, f"<!-- mergewright-last -->\n{closes}\n<!-- /mergewright-last -->")
    return _placed(text, _BLOCK, block)


def _placed(text: str, place: re.Pattern[str], block: str) -> str:
    return place.sub(lambda _: block, text, count=1) if place.search(text) else f"{text}\n\n{block}".strip()
