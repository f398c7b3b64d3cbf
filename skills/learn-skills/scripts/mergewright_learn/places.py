"""Where evidence, drafts and skills lie."""

import os
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from mergewright import files
from mergewright.agents.providers import HOSTS
from mergewright.agents.skill_folders import InstalledSkills
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.git import Repo, fields
from mergewright_learn.settings import Settings


class Scope(StrEnum):
    PROJECT = "project"
    GLOBAL = "global"


SCOPES = tuple(scope.value for scope in Scope)


def personal() -> Path:
    """Approvals and history: on the user's side, where no repository can write."""
    return files.user_folder() / "learned"


class Places:
    def __init__(self, repo: Repo | None) -> None:
        """Outside a repository, the current folder is the project."""
        self.repo = repo
        self.root = repo.root if repo else Path.cwd()
        self.here = repo.here if repo else self.root
        self.state = self.root / files.STATE / "learn"
        self.drafts = self.state / "drafts"

    @classmethod
    def find(cls) -> "Places":
        try:
            return cls(Repo.find())
        except Usage:
            return cls(None)

    @cached_property
    def settings(self) -> Settings:
        return Settings.load(Config(self.repo))

    @cached_property
    def trees(self) -> list[Path]:
        """The root, and the working trees that lie outside it."""
        rows = fields(self.repo.git("worktree", "list", "--porcelain", "-z")) if self.repo else []
        found = (Path(row.removeprefix("worktree ")) for row in rows if row.startswith("worktree "))
        return [self.root, *(tree for tree in found if not tree.is_relative_to(self.root))]

    @cached_property
    def state_is_tracked(self) -> bool:
        """Is `.mergewright/` in git? Then it came with the clone, and anyone may have written it."""
        return bool(self.repo and self.repo.git("ls-files", "--", files.STATE, cwd=self.root))

    @property
    def project_is_global(self) -> bool:
        project, shared = ({path.resolve() for path in self.folders(scope)} for scope in SCOPES)
        return bool(project & shared) or self.here.resolve() == Path.home().resolve()

    def holds(self, folder: Path) -> bool:
        """Did a conversation that began in this folder work on this project?"""
        folder = Path(os.path.realpath(folder))
        if self.repo and not self.project_is_global:
            return any(map(folder.is_relative_to, self.trees))
        return folder == self.root

    def folders(self, scope: str, every_host: bool = True) -> list[Path]:
        """The hosts' skill folders: all of them, or only those that the settings name."""
        names = HOSTS if every_host else self.settings.hosts
        if scope == Scope.GLOBAL:
            return [HOSTS[name].user_skills() for name in names]
        return [self.here / HOSTS[name].skills_folder for name in names]

    def skill_files(self) -> list[Path]:
        """Every skill that a new one could repeat, drafts first."""
        folders = (self.drafts, *self.folders(Scope.PROJECT), *self.folders(Scope.GLOBAL))
        copies = [path for folder in folders for path in sorted(folder.glob("*/SKILL.md"))]
        others = (folder / "SKILL.md" for folder in InstalledSkills(self.here).installed.values())
        return list(dict.fromkeys([*copies, *others]))
