"""A chain's pull requests: finding them, and the block in each body that shows the stack."""

import re
from dataclasses import dataclass

from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright.github import project as projects
from mergewright.github import pulls
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright.text import inert, markdown
from mergewright_carve.chain.chains import Chain, Layer

_BLOCK = re.compile(
    r"<!-- mergewright-stack v1 (\w+) (\d+) ([0-9a-f]+) -->.*?<!-- /mergewright-stack -->", re.DOTALL
)
_CLOSES = re.compile(r"<!-- mergewright-last -->.*?<!-- /mergewright-last -->", re.DOTALL)


@dataclass(frozen=True)
class Mark:
    """What a pull request's body says of its chain, which outlives the branches."""

    carving: str
    total: int
    source_commit: str

    @classmethod
    def of(cls, stamped: Chain | Layer) -> "Mark":
        stamp = stamped.stamp
        return cls(stamp.carving, stamp.total, stamp.source_commit)

    @classmethod
    def read(cls, pull: Pull) -> "Mark | None":
        found = _BLOCK.search(pull.body)
        return cls(found[1], int(found[2]), found[3]) if found else None

    def replaces(self, pull: Pull) -> bool:
        """Was the pull request opened for an earlier plan or source?"""
        return Mark.read(pull) not in (None, self)


@dataclass(frozen=True)
class Stack:
    project: Project
    source: str

    @classmethod
    def find(cls, repo: Repo, source: str, remote: str) -> "Stack":
        project = projects.locate(repo)
        if not project:
            raise Usage("Publishing needs a git remote that leads to GitHub, and there is none here.")
        name = projects.remote(repo, project)
        if name != remote:
            raise Usage(
                f"A stack's branches must be in {project}, which is {name} here. Pass --remote {name}."
            )
        return cls(project, source)

    def first_mark(self) -> Mark | None:
        pull = pulls.find(self.project, f"{self.source}-1")
        return Mark.read(pull) if pull else None

    def merged(self, source_commit: str | None) -> Mark | None:
        """The chain of this source whose last pull request was merged, though maybe not into the base."""
        mark = self.first_mark()
        if not mark or source_commit not in (None, mark.source_commit):
            return None
        last = self.pulls(mark).get(mark.total)
        return mark if last and last.is_merged else None

    def pulls(self, mark: Mark) -> dict[int, Pull]:
        """By changeset: the open pull request of its branch, else this chain's latest. One request."""
        # One more than the total, in case an earlier plan was longer.
        branches = [f"{self.source}-{number}" for number in range(1, mark.total + 2)]
        recent = pulls.recent(self.project, branches)
        found = {}
        for number, branch in enumerate(branches, 1):
            fitting = [pull for pull in recent[branch] if pull.is_open or Mark.read(pull) == mark]
            if fitting:
                found[number] = max(fitting, key=lambda pull: (pull.is_open, pull.number))
        return found


def body(layer: Layer, found: dict[int, Pull], closes: str) -> str:
    """Only the block is ours to rewrite. What people wrote around it stays, unless the plan changed."""
    mark = Mark.of(layer)
    pull = found.get(layer.number)
    if pull and pull.is_open and not mark.replaces(pull):
        text = pull.body
    else:
        text = inert(layer.description).replace("<!--", "&lt;!--")
    if closes and layer.number == mark.total:
        text = _with_block(text, _CLOSES, f"<!-- mergewright-last -->\n{closes}\n<!-- /mergewright-last -->")
    return _with_block(text, _BLOCK, _stack_block(layer, found))


def _stack_block(layer: Layer, found: dict[int, Pull]) -> str:
    mark = Mark.of(layer)
    lines = [
        f"<!-- mergewright-stack v1 {mark.carving} {mark.total} {mark.source_commit} -->",
        f"Changeset {layer.number} of {mark.total}, carved from {markdown(layer.stamp.source)}:\n",
    ]
    for number in range(1, mark.total + 1):
        link = f"#{found[number].number}" if number in found else "no pull request"
        pointer = " ← this one" if number == layer.number else ""
        lines.append(f"{number}. {link}{pointer}")
    return "\n".join([*lines, "<!-- /mergewright-stack -->"])


def _with_block(text: str, earlier: re.Pattern[str], block: str) -> str:
    """In place of the earlier one, or else at the end."""
    if earlier.search(text):
        return earlier.sub(lambda _: block, text, count=1)
    return f"{text}\n\n{block}".strip()
