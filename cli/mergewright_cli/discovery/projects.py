"""Which folders are projects. A workspace is one, and an example or a fixture is none."""

import os
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mergewright.git import Repo, fields
from mergewright_cli.discovery import node, others, python
from mergewright_cli.discovery.model import Folder, Project

_NOT_PROJECTS = {
    *("test", "tests", "testdata", "fixture", "fixtures", "example", "examples", "sample", "samples"),
    *("template", "templates", "docs", "vendor", "vendored", "third_party", "third-party", "node_modules"),
}
_NOT_OURS = ("linguist-vendored", "linguist-generated", "linguist-documentation")


@dataclass(frozen=True)
class _Language:
    manifests: tuple[str, ...]
    propose: Callable[[Folder], Project | None]
    # Do the outer folder's commands cover the inner one, as a workspace's do its members?
    covers: Callable[[Folder, Folder], bool]


_LANGUAGES = (
    _Language(python.MANIFESTS, python.propose, python.covers),
    _Language(("package.json",), node.propose, node.covers),
    _Language(("go.work", "go.mod"), others.go, others.go_covers),
    _Language(("Cargo.toml",), others.cargo, others.cargo_covers),
    *(_Language((name,), others.by_file(name), lambda outer, inner: True) for name in others.BY_FILE),
)


def find(repo: Repo) -> list[Project]:
    """Those that have tests; failing any, a task runner's."""
    listed = fields(repo.git("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    paths = [path for path in listed if not path.endswith("/")]
    manifests = _own_manifests(repo, paths)
    found = [project for one in _LANGUAGES for project in _projects(one, repo.here, paths, manifests)]
    return found or list(others.task_runners(_folder(repo.here, "", paths)))[:1]


def _own_manifests(repo: Repo, paths: list[str]) -> list[str]:
    names = {name for language in _LANGUAGES for name in language.manifests}
    found = [
        path for path in paths if posixpath.basename(path) in names and not _is_in_non_project_folder(path)
    ]
    listed = b"".join(os.fsencode(path) + b"\0" for path in found)
    rows = fields(repo.git("check-attr", "-z", "--stdin", *_NOT_OURS, stdin=listed))
    marked = {path for path, value in zip(rows[::3], rows[2::3], strict=True) if value in ("set", "true")}
    return [path for path in found if path not in marked or "/" not in path]


def _is_in_non_project_folder(path: str) -> bool:
    folders = PurePosixPath(path).parent.parts
    return any(name.startswith(".") or name.strip("_").lower() in _NOT_PROJECTS for name in folders)


def _projects(language: _Language, root: Path, paths: list[str], manifests: list[str]) -> Iterator[Project]:
    marked = {posixpath.dirname(path) for path in manifests if posixpath.basename(path) in language.manifests}
    separate: list[Folder] = []
    # The root is always asked, since a Python project needs no manifest. Outer folders sort first.
    for place in sorted({"", *marked}):
        folder = _folder(root, place, paths)
        around = (outer for outer in separate if outer.path in marked and _is_inside(place, outer.path))
        if not any(language.covers(outer, folder) for outer in around):
            separate.append(folder)
    for folder in separate:
        inner = tuple(f"{other.path}/" for other in separate if _is_inside(other.path, folder.path))
        own = [path for path in paths if not path.startswith(inner)]
        if project := language.propose(_folder(root, folder.path, own)):
            yield project


def _is_inside(inner: str, outer: str) -> bool:
    return inner != outer and PurePosixPath(inner).is_relative_to(outer)


def _folder(root: Path, place: str, paths: list[str]) -> Folder:
    prefix = f"{place}/" if place else ""
    return Folder(root, place, frozenset(path[len(prefix) :] for path in paths if path.startswith(prefix)))
