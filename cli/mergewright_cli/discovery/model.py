"""What discovery gives: projects, each with the ways in which its tests might be run."""

import posixpath
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mergewright.files import Json


@dataclass(frozen=True)
class Candidate:
    check: str
    setup: tuple[str, ...] = ()
    last_resort: bool = False  # worth trying only if none of the usual ones ran any test


@dataclass(frozen=True)
class Project:
    folder: str  # from the repository's root, which is ""
    source: str  # the file that shows it
    candidates: tuple[Candidate, ...]  # the likeliest first


@dataclass(frozen=True)
class Proposal:
    project: Project
    candidate: Candidate


@dataclass(frozen=True)
class Folder:
    """A folder that may be a project."""

    root: Path
    path: str
    files: frozenset[str]  # from this folder down, less those of the projects inside it

    def text(self, name: str) -> str:
        file = self.root / self.path / name
        return file.read_text("utf-8", "replace") if file.is_file() else ""

    def first_of(self, names: Iterable[str]) -> str | None:
        return next((name for name in names if name in self.files), None)

    def project(self, source: str, candidates: Iterable[Candidate]) -> Project:
        return Project(self.path, posixpath.join(self.path, source), tuple(dict.fromkeys(candidates)))


def section(proposals: Sequence[Proposal]) -> Json:
    """The `checks` of a config that runs all of them."""
    first, *others = (_command([(one.project.folder, [one.candidate.check])]) for one in proposals)
    setups = [(one.project.folder, one.candidate.setup) for one in proposals if one.candidate.setup]
    values = {"setup": _command(setups), "full": first, "extra": others}
    return {key: value for key, value in values.items() if value}


def _command(groups: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """One command that runs each group's steps in its folder. It has a shell only if it needs one."""
    if not groups:
        return []
    if len(groups) == 1:
        folder, steps = groups[0]
        if not folder and len(steps) == 1:
            return shlex.split(steps[0])
        return ["sh", "-c", _script(folder, steps)]
    # In brackets, so that each `cd` starts from the root.
    scripts = (
        f"({_script(folder, steps)})" if folder else _script(folder, steps) for folder, steps in groups
    )
    return ["sh", "-c", " && ".join(scripts)]


def _script(folder: str, steps: Sequence[str]) -> str:
    if not folder:
        return " && ".join(steps)
    place = f"./{folder}" if folder.startswith("-") else folder
    return " && ".join([f"cd {shlex.quote(place)}", *steps])
