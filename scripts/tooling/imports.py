"""What a source file imports, read without running it."""

import ast
import functools
import graphlib
from collections.abc import Iterable
from pathlib import Path

from scripts.tooling.skills import KERNEL


@functools.cache
def of(source: Path) -> frozenset[str]:
    """Dotted names, those imported inside functions included."""
    names = set()
    for node in ast.walk(ast.parse(source.read_bytes(), str(source))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return frozenset(names)


def circle(sources: Iterable[Path], root: Path) -> list[Path]:
    """Modules under `root` that import each other in a circle, if any do."""
    graph = {source: {_module_file(root, name) for name in of(source)} - {source} for source in sources}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return list(error.args[1])
    return []


def _module_file(root: Path, name: str) -> Path:
    """The file that defines `a.b.c`, be `c` a module or a name in one. For a library's, just `root`."""
    stem = root.joinpath(*name.split("."))
    choices = (path for at in (stem, stem.parent) for path in (at.with_suffix(".py"), at / "__init__.py"))
    return next(filter(Path.is_file, choices), root)


def kernel_needed_by(sources: Iterable[Path]) -> set[Path]:
    needed: set[Path] = set()
    queue = list(sources)
    while queue:
        for name in of(queue.pop()):
            found = set(_kernel_files(name)) - needed
            needed |= found
            queue += found
    return needed


def _kernel_files(name: str) -> Iterable[Path]:
    parts = name.split(".")
    if parts[0] == KERNEL.name:
        for depth in range(1, len(parts) + 1):
            stem = KERNEL.joinpath(*parts[1:depth])
            yield from (path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file())
