"""Node projects and workspaces."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mergewright import reading
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright_cli.discovery.model import Candidate, Folder, Project


@dataclass(frozen=True)
class _Manager:
    name: str
    install: str
    in_members: str  # runs the script `{}` in each member of a workspace that has it


_NPM = _Manager("npm", "ci", "run {} --workspaces --if-present")
_BY_LOCK = {
    "pnpm-lock.yaml": _Manager("pnpm", "install --frozen-lockfile", "--recursive --no-bail run {}"),
    "yarn.lock": _Manager("yarn", "install --frozen-lockfile", "workspaces run {}"),
    "bun.lock": _Manager("bun", "install --frozen-lockfile", "run --filter '*' {}"),
    "package-lock.json": _NPM,
}
_MODERN_YARN = _Manager("yarn", "install --immutable", "workspaces foreach --all --topological run {}")
_BUILD_THEN_TEST = re.compile(r"(?s)\b(pnpm|npm|yarn|bun)\b[^\n]* build\b.*\b\1\b[^\n]* test\b")


def propose(folder: Folder) -> Project | None:
    manager = _manager(folder)
    test = _script(folder, manager, "test")
    if not test:
        return None
    candidates = list(_candidates(folder, manager, manager.name, test))
    # Another version may refuse the lock file, or there may be none installed.
    pinned = re.match(r"(pnpm|npm|bun)@\d+\.\d+\.\d+", str(_package(folder).get("packageManager")))
    if pinned and pinned[1] == manager.name:
        fetched = _candidates(folder, manager, f"npx --yes {pinned[0]}", test)
        candidates += [replace(one, last_resort=True) for one in fetched]
    return folder.project("package.json", candidates)


def covers(outer: Folder, inner: Folder) -> bool:
    """A package with a lock file of its own is installed apart, and so is no member."""
    if inner.first_of(_BY_LOCK):
        return False
    return _is_workspace(outer) or _has_script(_package(outer), "test")


def _candidates(folder: Folder, manager: _Manager, program: str, test: str) -> Iterator[Candidate]:
    install = (f"{program} {manager.install}",) if manager.install else ()
    plain = Candidate(f"{program} {test}", install)
    build = _script(folder, manager, "build")
    if not build:
        yield plain
        return
    built = replace(plain, setup=(*install, f"{program} {build}"))
    if _test_script_builds(folder):
        yield built  # One test file, run by itself, needs that build too.
    elif _ci_builds_first(folder):
        yield from (built, plain)
    else:
        yield from (plain, built)


def _test_script_builds(folder: Folder) -> bool:
    scripts = _package(folder).get("scripts") or {}
    return any(
        re.search(r"\b(run|pnpm|yarn) build\b", str(scripts.get(name))) for name in ("pretest", "test")
    )


def _manager(folder: Folder) -> _Manager:
    lock = folder.first_of(_BY_LOCK)
    if lock == "yarn.lock" and ".yarnrc.yml" in folder.files:
        return _MODERN_YARN
    if lock:
        return _BY_LOCK[lock]
    if "pnpm-workspace.yaml" in folder.files:
        return replace(_BY_LOCK["pnpm-lock.yaml"], install="install --no-lockfile")
    needs = any(map(_package(folder).get, ("dependencies", "devDependencies", "workspaces")))
    return replace(_NPM, install="install --no-package-lock" if needs else "")


def _script(folder: Folder, manager: _Manager, name: str) -> str | None:
    """The manager's arguments that run it: the project's own, or else its members'."""
    if _has_script(_package(folder), name):
        return f"run {name}"
    members = (path for path in folder.files if posixpath.basename(path) == "package.json")
    if _is_workspace(folder) and any(_has_script(_package(folder, path), name) for path in members):
        return manager.in_members.format(name)
    return None


def _has_script(package: Json, name: str) -> bool:
    scripts = package.get("scripts")
    return isinstance(scripts, dict) and name in scripts and "no test specified" not in str(scripts[name])


def _is_workspace(folder: Folder) -> bool:
    return "pnpm-workspace.yaml" in folder.files or bool(_package(folder).get("workspaces"))


def _ci_builds_first(folder: Folder) -> bool:
    """This only orders the candidates. Trying them decides."""
    workflows = (path for path in folder.files if path.startswith(".github/workflows/"))
    return any(_BUILD_THEN_TEST.search(folder.text(path)) for path in workflows)


def _package(folder: Folder, path: str = "package.json") -> Json:
    try:
        package = reading.parse_json(folder.text(path), path) if path in folder.files else None
    except Invalid:  # a template or a fixture, which need not be JSON
        return {}
    return package if isinstance(package, dict) else {}
