"""The first release, taken from this repository's history, to write state that we must still open."""

import subprocess
from functools import partial

import pytest

from support import ROOT
from support.commands import spawn

COMMIT = "94a18d6"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Calls that release's command line; pass it to `play` as `via`."""
    folder = tmp_path_factory.mktemp("released")
    wanted = ("skills", "review-suite/mergewright", "review-suite/contracts", ":!*/vendor/mergewright/*")
    archive = subprocess.run(["git", "archive", COMMIT, *wanted], cwd=ROOT, capture_output=True, check=False)
    assert archive.returncode == 0, f"This clone lacks {COMMIT}. Run: git fetch --unshallow"
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return partial(spawn, skills=folder / "skills")
