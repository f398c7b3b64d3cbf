"""A worktree's submodules: filled from the user's own copies, and watched for work that would be lost."""

from dataclasses import dataclass
from pathlib import Path

from mergewright import files
from mergewright.errors import Invalid
from mergewright.git import Repo, fields
from mergewright.proof import trees

_PLACED = ".git/mergewright-placed"  # the commit at which we left it


@dataclass(frozen=True)
class Submodule:
    repo: Repo  # the project around it
    path: str
    folder: Path
    recorded: str  # the commit that the worktree's index gives it

    @property
    def head(self) -> str | None:
        """None if it is not populated."""
        if (self.folder / ".git").is_file() or trees.is_whole(self.folder):
            return self.repo.maybe("rev-parse", "HEAD", cwd=self.folder)
        return None

    @property
    def is_as_placed(self) -> bool:
        """Nobody has moved it, so a difference from `recorded` is a merge's or a rebase's, and no edit."""
        mark = self.folder / _PLACED
        return mark.is_file() and mark.read_text() == self.head

    @property
    def is_moved(self) -> bool:
        return self.head not in (None, self.recorded) and not self.is_as_placed

    def edits(self) -> list[str]:
        if self.head:
            options = ("--untracked-files=all", "--no-renames", "--ignore-submodules=none")
            status = ("-c", "core.fsmonitor=false", "status", "--porcelain", "-z", *options)
            inner = [row[3:] for row in fields(self.repo.git(*status, cwd=self.folder))]
        elif (self.folder / ".git").exists():  # a kill cut our own filling short
            inner = []
        else:  # Git shows nothing of what is written into an empty submodule.
            inner = [entry.name for entry in self.folder.glob("*")]
        return [f"{self.path}/{name}" for name in inner]

    def is_only_here(self, commit: str) -> bool:
        if trees.users_copy(self.repo, self.path, commit) or commit == self._on_base():
            return False
        return not self.repo.text("for-each-ref", f"--contains={commit}", "refs/remotes", cwd=self.folder)

    def _on_base(self) -> str | None:
        base = self.repo.default_commit()
        return self.repo.maybe("rev-parse", f"{base}:{self.path}") if base else None

    def has_own_commits(self) -> bool:
        head = self.head
        if not head:
            return False
        listing = ("for-each-ref", "--format=%(objectname)", "refs/heads", "refs/stash")
        tips = self.repo.text(*listing, cwd=self.folder)
        return any(map(self.is_only_here, {head, *tips.split()}))


def of(repo: Repo, folder: Path) -> list[Submodule]:
    if folder == repo.here or not (folder / ".gitmodules").exists():
        return []
    found = []
    for row in fields(repo.git("ls-files", "-z", "--stage", cwd=folder)):
        facts, path = row.split("\t", 1)
        mode, commit, stage = facts.split()
        if mode == trees.SUBMODULE and stage == "0" and (folder / path).resolve() == folder.resolve() / path:
            found.append(Submodule(repo, path, folder / path, commit))
    return found


def fill(repo: Repo, folder: Path) -> None:
    """Put each at the commit that the index gives it, unless someone has worked in it."""
    for module in of(repo, folder):
        head = module.head
        if head != module.recorded:
            source = trees.users_copy(repo, module.path, module.recorded)
            if not source or module.is_moved or module.edits():
                continue
            place = trees.restore if head else trees.export
            place(source, module.recorded, module.folder)
        if (
            trees.is_whole(module.folder)
            and not module.is_as_placed
            and not module.is_only_here(module.recorded)
        ):
            files.write(module.folder / _PLACED, module.recorded)


def require_committable(module: Submodule, edits: list[str]) -> None:
    """The project's commit records which commit a submodule is at, and none of its files."""
    if edits:
        raise Invalid(
            f"{module.path} is a submodule, so edits in it cannot be committed: {', '.join(edits[:10])}. "
            "Undo them. If the work needs them, say so: they belong in that repository first."
        )
    head = module.head
    if not head or module.is_as_placed:
        return
    # The agent may have staged or committed it already, so the index is no guide.
    if module.is_only_here(head):
        raise Invalid(
            f"The submodule {module.path} is at {head[:12]}, which the user's copy of it lacks, so nobody "
            f"else could check it out. Keep it on a branch there, and check out the commit that it "
            "was at. If the work needs it, the user must fetch it into their copy first."
        )
