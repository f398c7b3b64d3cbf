"""The real programs that some tests drive."""

import os
import shutil
from pathlib import Path

import pytest

NODE_MODULES = Path(__file__).parents[1] / "tools/node_modules"
# Read before the `home` fixture empties the environment.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
# With an empty cache, Go first compiles its standard library.
GO_CACHE = os.environ.get("GOCACHE") or str(Path.home() / ".cache/go-build")


def need(program):
    """Skips the test without the program, or fails it in CI."""
    if not (shutil.which(program) or (NODE_MODULES / ".bin" / program).exists()):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {program}")
