"""What `plan` found out about a branch, kept because `create` would spend most of its time on it again."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path

from mergewright import files
from mergewright.diffs import FileDiff
from mergewright.files import Json
from mergewright.text import digest
from mergewright_carve.plan import plans
from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.history import History, SourceCommit
from mergewright_carve.plan.inventory import File

# A piece's lines are read from the blobs, so this is all that `create` needs of a patch.
_OUTLINE = re.compile(rb"\n(?:@@ [^@]*@@|Binary files )")


@dataclass(frozen=True)
class Survey:
    branch: Branch
    fork: str
    diffs: list[FileDiff]  # with only the outlines of their patches
    history: History

    def files(self) -> list[File]:
        if self.fork != self.branch.fork:  # A shallow clone may have been deepened.
            return self.branch.files()
        return [File(self.branch.repo, diff) for diff in self.diffs]


def load(branch: Branch) -> Survey | None:
    """None unless it is of the base and the source as they are now."""
    found = files.load(_path(branch))
    if not found or found["of"] != _key(branch):
        return None
    # Not through `codec`, whose import would slow `create`.
    diffs = [FileDiff(**row | {"patch": row["patch"].encode()}) for row in found["diffs"]]
    commits = list(map(SourceCommit._make, found["commits"]))
    return Survey(branch, found["fork"], diffs, History(branch, commits, found["touching"], found["traced"]))


def save(branch: Branch, changed: list[File], history: History) -> None:
    found = {
        "of": _key(branch),
        "fork": branch.fork,
        "diffs": [_outline(file.diff) for file in changed],
        "commits": history.commits,
        "touching": history.touching,
        "traced": history.traced,
    }
    files.save(_path(branch), found)


def _outline(diff: FileDiff) -> Json:
    outline = b"".join(_OUTLINE.findall(diff.patch)).decode() + "\n"
    return asdict(diff) | {"patch": outline}


def _path(branch: Branch) -> Path:
    return plans.folder(branch.repo, branch.source) / "survey.json"


def _key(branch: Branch) -> str:
    """Git spells the authors' names as the checkout's .mailmap does."""
    mailmap = branch.repo.here / ".mailmap"
    return digest([branch.base_tip, branch.head, mailmap.is_file() and mailmap.read_bytes().hex()])
