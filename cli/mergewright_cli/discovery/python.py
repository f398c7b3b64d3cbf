"""Python projects: with their lock file's tool, with the Python at hand, or in a new virtual environment."""

import posixpath
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from mergewright.files import Json
from mergewright_cli.discovery.model import Candidate, Folder, Project

MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")
_SETTINGS = (*MANIFESTS, "setup.cfg", "tox.ini", "pytest.ini")
_LOCKS = ("uv.lock", "poetry.lock")
_REQUIREMENTS = re.compile(r"(tests?/)?[\w-]*requirements[\w/-]*\.txt")
_TEST_FOLDERS = ("tests", "test", "testing")


def propose(folder: Folder) -> Project | None:
    tests = sorted(filter(_is_test, folder.files))
    settings = "".join(folder.text(name) for name in _SETTINGS)
    source = folder.first_of((*_LOCKS, *_SETTINGS))
    top = next((name for name in _TEST_FOLDERS if any(path.startswith(f"{name}/") for path in tests)), None)
    at_hand = [path for path in tests if "/" not in path or path.startswith(f"{top}/")]
    if not at_hand and not (tests and source):
        return None
    if "manage.py" in folder.files and "pytest" not in settings:
        runner = "manage.py test"
    elif "pytest" not in settings and at_hand == tests and _suits_unittest(folder, top, tests):
        runner = f"-m unittest discover -s {top or '.'}"
    else:
        runner = "-m pytest"
    return folder.project(source or at_hand[0], _candidates(folder, runner))


def covers(outer: Folder, inner: Folder) -> bool:
    path = posixpath.relpath(inner.path, outer.path or ".")
    if any(fnmatchcase(path, posixpath.normpath(member)) for member in _members(outer)):
        return not inner.first_of(_LOCKS)
    # A list of requirements alone makes no project inside another.
    return bool(outer.first_of(("pyproject.toml", "setup.py")) and not inner.first_of(MANIFESTS[:2]))


def _is_test(path: str) -> bool:
    name = posixpath.basename(path)
    return fnmatchcase(name, "test*.py") or name.endswith("_test.py")


def _suits_unittest(folder: Folder, top: str | None, tests: list[str]) -> bool:
    """unittest passes in silence over a test function, and over a folder that is no package."""
    samples = "".join(map(folder.text, tests))
    packages = {parent for path in tests for parent in PurePosixPath(path).parents[:-2]}
    return (
        "TestCase" in samples
        and "pytest" not in samples
        and not re.search(r"(?m)^(async )?def test|^class Test\w*:", samples)
        and all(f"{package}/__init__.py" in folder.files for package in packages)
        and all(posixpath.basename(path).startswith("test") for path in tests)
        and all(("/" in path) == bool(top) for path in tests)  # all are under the one start folder
    )


def _candidates(folder: Folder, runner: str) -> Iterator[Candidate]:
    if "uv.lock" in folder.files or _members(folder):
        sync = "uv sync --all-packages" if _members(folder) else "uv sync"
        installs = (sync, f"{sync} --all-extras --all-groups")
        locked = [Candidate(f"uv run python {runner}", (one,)) for one in installs]
    elif "poetry.lock" in folder.files:
        installs = ("poetry install", "poetry install --all-extras")
        locked = [Candidate(f"poetry run python {runner}", (one,)) for one in installs]
    else:
        locked = []
    yield from locked or [Candidate(f"python3 {runner}")]
    for wanted in _requirements(folder, runner):
        yield replace(_in_venv(runner, wanted), last_resort=bool(locked))


def _requirements(folder: Folder, runner: str) -> Iterator[list[str]]:
    """Arguments for an installer: what is named for tests, and then all that a developer gets."""
    settings = _pyproject(folder)
    extras = list(settings.get("project", {}).get("optional-dependencies", {}))
    extras = extras or _older_extras(folder)
    groups = list(settings.get("dependency-groups", {}))
    lists = sorted(filter(_REQUIREMENTS.fullmatch, folder.files))
    is_package = "setup.py" in folder.files or "build-system" in settings or "project" in settings
    for purpose in ("test", "test|dev|all"):
        wanted = []
        if is_package:
            chosen = ",".join(_named_for(purpose, extras))
            wanted += ["-e", f".[{chosen}]" if chosen else "."]
        for group in _named_for(purpose, groups):
            wanted += ["--group", group]
        for path in _named_for(rf"{purpose}|^requirements(/base)?\.txt", lists):
            wanted += ["-r", path]
        if "pytest" in runner:
            wanted.append("pytest")
        if wanted:
            yield wanted


def _older_extras(folder: Folder) -> list[str]:
    """setup.py is code, so its extras can only be guessed at. An installer just warns of a wrong one."""
    _, _, after = (folder.text("setup.py") + folder.text("setup.cfg")).partition("extras_require")
    return list(dict.fromkeys(re.findall(r"""(?m)(?:^|["'])(tests?|testing|dev)(?:["']\s*:| *=)""", after)))


def _named_for(purpose: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.search(rf"(?<![a-z])({purpose})", name)]


def _in_venv(runner: str, wanted: list[str]) -> Candidate:
    if shutil.which("uv"):
        steps = ["uv venv --allow-existing .venv", f"uv pip install --python .venv {shlex.join(wanted)}"]
    else:
        pip = ".venv/bin/python -m pip install"
        newer = [f"{pip} --upgrade pip"] if "--group" in wanted else []
        steps = ["python3 -m venv .venv", *newer, f"{pip} {shlex.join(wanted)}"]
    return Candidate(f".venv/bin/python {runner}", tuple(steps))


def _members(folder: Folder) -> list[str]:
    return list(_pyproject(folder).get("tool", {}).get("uv", {}).get("workspace", {}).get("members", ()))


def _pyproject(folder: Folder) -> Json:
    try:
        return tomllib.loads(folder.text("pyproject.toml"))
    except tomllib.TOMLDecodeError:  # Trying the project will show it.
        return {}
