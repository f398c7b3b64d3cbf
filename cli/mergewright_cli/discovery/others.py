"""Go, Rust, the languages whose one file says it all, and task runners."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator

from mergewright_cli.discovery.model import Candidate, Folder, Project

BY_FILE = {
    "pom.xml": Candidate("mvn --batch-mode verify"),
    "gradlew": Candidate("./gradlew check"),
    ".rspec": Candidate("bundle exec rspec", ("bundle install",)),
    "mix.exs": Candidate("mix test", ("mix deps.get",)),
}
_RUNNERS = {"justfile": "just", "Justfile": "just", "Makefile": "make"}


def by_file(name: str) -> Callable[[Folder], Project | None]:
    def propose(folder: Folder) -> Project | None:
        return folder.project(name, [BY_FILE[name]]) if name in folder.files else None

    return propose


def go(folder: Folder) -> Project | None:
    if modules := _go_modules(folder):
        # `./...` stops at the edge of a module.
        packages = ("./..." if module == "." else f"./{module}/..." for module in modules)
        return folder.project("go.work", [Candidate(f"go test {shlex.join(packages)}")])
    has_tests = any(path.endswith("_test.go") for path in folder.files)
    if "go.mod" in folder.files and (has_tests or not folder.path):
        return folder.project("go.mod", [Candidate("go test ./...")])
    return None


def go_covers(outer: Folder, inner: Folder) -> bool:
    return posixpath.relpath(inner.path, outer.path or ".") in _go_modules(outer)


def _go_modules(folder: Folder) -> list[str]:
    work = folder.text("go.work") if "go.work" in folder.files else ""
    uses = re.findall(r"(?m)^use\s*(\([^)]*\)|\S+)", re.sub("//.*", "", work))
    return [posixpath.normpath(word.strip('"')) for use in uses for word in use.strip("()").split()]


def cargo(folder: Folder) -> Project | None:
    if "Cargo.toml" not in folder.files:
        return None
    check = "cargo test --workspace" if _is_cargo_workspace(folder) else "cargo test"
    return folder.project("Cargo.toml", [Candidate(check)])


def cargo_covers(outer: Folder, inner: Folder) -> bool:
    if not any("#[test]" in inner.text(path) or "::test" in inner.text(path) for path in _rust_files(inner)):
        return True  # as with a `fuzz` crate, there is nothing to run
    return _is_cargo_workspace(outer) and not _is_cargo_workspace(inner) and "Cargo.lock" not in inner.files


def _rust_files(folder: Folder) -> Iterator[str]:
    return (path for path in folder.files if path.endswith(".rs"))


def _is_cargo_workspace(folder: Folder) -> bool:
    return bool(re.search(r"(?m)^\[workspace[.\]]", folder.text("Cargo.toml")))


def task_runners(folder: Folder) -> Iterator[Project]:
    for name, tool in _RUNNERS.items():
        for target in ("test", "check"):
            if name in folder.files and re.search(rf"(?m)^{target}\b[^=\n-]*:(?!=)", folder.text(name)):
                yield folder.project(name, [Candidate(f"{tool} {target}")])
