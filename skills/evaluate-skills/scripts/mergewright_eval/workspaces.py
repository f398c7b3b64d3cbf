"""The folder that one agent works in, and what it changed there."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from mergewright import files, replay
from mergewright.agents import skill_folders
from mergewright.agents.model import Agent
from mergewright.agents.providers import HOSTS, PROVIDERS
from mergewright.agents.skill_folders import Content, InstalledSkills
from mergewright.git import NO_HOOKS, Repo
from mergewright.proof import trees
from mergewright_eval.participants import BY_FILE

if TYPE_CHECKING:
    from typing_extensions import TypeForm

T = TypeVar("T")
_HOST_FOLDERS = "".join(f"/{host.skills_folder}/\n" for host in HOSTS.values())
_IDENTITY = "[user]\nname = Sample\nemail = sample@example.com\n[commit]\ngpgSign = false\n"


@dataclass(frozen=True)
class Start:
    """A workspace as the tester found it."""

    tree: str  # its snapshot
    offered: list[Path]  # the skills' folders
    added: list[Path]  # all that installing them made


class Workspace:
    """`tree` is the agent's. Our snapshots are beside it, so nothing it does to its `.git` matters."""

    def __init__(self, home: Path) -> None:
        self.home, self.tree = home, home / "project"
        shadow = {"GIT_DIR": str(home / "snapshots"), "GIT_WORK_TREE": str(self.tree)}
        self._own = Repo(self.tree, self.tree, self.tree / ".git", {"GIT_DIR": str(self.tree / ".git")})
        self._shadow = Repo(self.tree, self.tree, home / "snapshots", shadow)

    def once(self, name: str, kind: "TypeForm[T]", work: Callable[[], T]) -> T:
        """An attempt whose requests are handed over as files is replayed from the top."""
        return replay.once(self.home / f"{name}.json", name, kind, work)

    def create(self, content: Content, repository: bool = False) -> None:
        trees.remove(self.home)
        self.tree.mkdir(parents=True)
        skill_folders.write(content, self.tree)
        repos = [self._shadow, self._own] if repository else [self._shadow]
        for repo in repos:
            repo.git("init", "--quiet", "--template=", "--initial-branch=main")
            files.write(repo.git_dir / "info/exclude", "__pycache__/\n")
        if repository:
            with (self._own.git_dir / "config").open("a") as config:
                config.write(_IDENTITY)
            self._own.git("add", "--all")
            self._own.git(*NO_HOOKS, "commit", "--quiet", "--allow-empty", "--message=Begin")
            files.write(self._own.git_dir / "info/exclude", _HOST_FOLDERS + "__pycache__/\n")

    def start(self, agent: Agent, skills: Mapping[str, Content], installed: InstalledSkills) -> Start:
        """Take a snapshot, then put skills where this agent's host looks for a project's own."""
        # A request that is handed over as a file is the one that an adapter gets.
        provider = "command" if agent.provider == BY_FILE else agent.provider
        root = self.tree / PROVIDERS[provider].skills_folder
        snapshot = self.snapshot()
        before = set(root.glob("*"))
        offered = skill_folders.install(skills, root, installed)
        added = (set(root.glob("*")) - before) | set(offered)
        return Start(snapshot, list(offered), list(added))

    def uninstall(self, added: list[Path]) -> None:
        """Leave nothing that tells the arms apart. A skill that the tester wrote is its work, and stays."""
        for folder in added:
            trees.remove(folder)
            with suppress(OSError):
                folder.parent.rmdir()
                folder.parent.parent.rmdir()

    def snapshot(self) -> str:
        self.tree.mkdir(exist_ok=True)
        self._shadow.call("-c", f"core.excludesFile={self.home / 'none'}", "add", "--all", "--ignore-errors")
        return self._shadow.text("write-tree")

    def diff(self, before: str) -> bytes:
        return self._shadow.git("diff-tree", "--patch", "--no-renames", before, self.snapshot())

    def history(self) -> str:
        form = ("--no-show-signature", "--decorate=short", "--format=%h%d%n%w(0,4,4)%B")
        return self._own.maybe("log", "--all", "--max-count=20", *form) or ""
