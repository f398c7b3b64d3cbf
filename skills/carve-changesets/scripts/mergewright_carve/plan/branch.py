"""The branch that is carved, and the names by which a user may call it and its base."""

import re
from dataclasses import dataclass
from functools import cached_property

from mergewright import diffs
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright_carve.plan.inventory import File


@dataclass(frozen=True)
class Branch:
    """The source, and where it left the base."""

    repo: Repo
    base: str
    source: str
    base_tip: str
    head: str

    @classmethod
    def find(cls, repo: Repo, base: str, source: str) -> "Branch":
        source = source_name(repo, source)
        return cls(repo, lasting_name(repo, base), source, tip_of(repo, base), tip_of(repo, source))

    @cached_property
    def fork(self) -> str:
        return self.repo.merge_base(self.base_tip, self.head)

    def files(self, hunks: bool = True) -> list[File]:
        """Without `hunks`, no patch is made and only whole files can be selected."""
        found = diffs.between(self.repo, self.fork, self.head, 0 if hunks else None)
        if not found:
            raise Usage(f"{self.source} changes nothing since it left {self.base}.")
        return [File(self.repo, diff) for diff in found]


def tip_of(repo: Repo, name: str) -> str:
    """A branch wins over a tag of its name, and a fresh clone has only the remote's branches."""
    found = repo.tip(name) or repo.resolve(name) or repo.resolve(f"refs/remotes/origin/{name}")
    return found or repo.commit(name)


def lasting_name(repo: Repo, base: str) -> str:
    """A plan outlives the moment in which `HEAD~2` or `main^` meant a certain commit."""
    return repo.commit(base) if re.search(r"^(HEAD|@)$|[~^:]|@\{", base) else base


def source_name(repo: Repo, given: str) -> str:
    """`feature` for `refs/heads/feature`, for `origin/feature`, and for `HEAD` while on it."""
    name = given.removeprefix("refs/heads/")
    if given == "HEAD":
        name = repo.branch() or ""
    if name.startswith("origin/") and not repo.tip(name):
        name = name.removeprefix("origin/")
    if not name or name[0] == "-" or repo.maybe("check-ref-format", f"refs/heads/{name}-1") is None:
        raise Usage(f"The source must be a branch, whose name the changesets take; {given!r} is not.")
    if given.startswith("origin/") and repo.tip(name) not in (None, repo.resolve(given)):
        raise Usage(f"{given} differs from your branch {name}. Name a local branch as the source.")
    return name
