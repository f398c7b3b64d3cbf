"""What `plan` found out about a branch, kept because `create` would spend most of its time on it again."""

import re
from dataclasses import dataclass
from pathlib import Path

from mergewright import files
from mergewright.diffs import FileDiff
from mergewright.files import Json
from mergewright.text import digest
from mergewright_carve.plan import plans
from mergewright_carve.plan.history import History, Original
from mergewright_carve.plan.inventory import Branch, File

# A piece's lines are read from the blobs, so this is all that `create` needs of a patch.
_OUTLINE = re.compile(rb"\n(?:@@ [^@]*@@|Binary files )")


@dataclass(frozen=True)
class Survey:
    branch: Branch
    found: Json

    @classmethod
    def kept(cls, branch: Branch) -> "Survey | None":
        found = files.load(_path(branch))
        return cls(branch, found) if found and found["of"] == _key(branch) else None

    def files(self) -> list[File]:
        if self.found["fork"] != self.branch.fork:  # A shallow clone may have been deepened.
            return self.branch.files()
        diffs = (FileDiff(**row | {"patch": row["patch"].encode()}) for row in self.found["diffs"])
        return [File(self.branch.repo, diff) for diff in diffs]

    def history(self) -> History:
        commits = list(map(Original._make, self.found["commits"]))
        return History(self.branch, commits, self.found["touching"], self.found["traced"])


def keep(branch: Branch, changed: list[File], history: History) -> None:
    found = {"of": _key(branch), "fork": branch.fork, "diffs": [_outline(file.diff) for file in changed]}
    told = {"commits": history.commits, "touching": history.touching, "traced": history.traced}
    files.save(_path(branch), found | told)


def _outline(diff: FileDiff) -> Json:
    row = {name: getattr(diff, name) for name in FileDiff.__annotations__}
    return row | {"patch": b"".join(_OUTLINE.findall(diff.patch)).decode() + "\n"}


def _path(branch: Branch) -> Path:
    return plans.folder(branch.repo, branch.source) / "survey.json"


def _key(branch: Branch) -> str:
    """Git spells the authors' names as the checkout's .mailmap does."""
    mailmap = branch.repo.here / ".mailmap"
    return digest([branch.base_tip, branch.head, mailmap.is_file() and mailmap.read_bytes().hex()])
