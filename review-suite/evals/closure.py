"""A frozen copy of the skill under test, with all that it depends on, and with one part switched off."""

import hashlib
import shutil
from pathlib import Path

from evals import ROOT
from evals.cases import WHOLE_REVIEW
from mergewright.proof import trees
from mergewright.text import digest

_KERNEL = "scripts/vendor/mergewright/review"
# For each part, the files that are emptied, or the definition that overrides a module's own.
ABLATIONS: dict[str, dict[str, str | None]] = {
    "no-rubric": {"references/rubric.md": None, "references/review-suite/review-*.md": None},
    "no-reproducers": {
        f"{_KERNEL}/reproducers.md": None,
        f"{_KERNEL}/reproducers.py": "def attach(run, checks, base, head, findings): return findings",
        # In a skill that an earlier release froze.
        f"{_KERNEL}/proof.py": "def attach(run, checks, base, head, findings): return findings",
    },
    "no-related": {f"{_KERNEL}/related/__init__.py": "def find(*args, **options): return Related([], [])"},
    "no-verifier": {
        "scripts/mergewright_review/verifier.py": "def settle(session, found): return found, False"
    },
}


def applies(arm: str, skill: str) -> bool:
    """A lens used alone has no verifier."""
    return arm != "no-verifier" or skill == WHOLE_REVIEW


def content_digest(*folders: Path) -> str:
    return digest(
        {
            f"{number}/{path.relative_to(folder)}": hashlib.sha256(path.read_bytes()).hexdigest()
            for number, folder in enumerate(folders)
            for path in folder.rglob("*")
            if path.is_file() and path.suffix != ".pyc"
        }
    )


def freeze(skill: str, shelf: Path) -> str:
    """Copy the skill as a user would install it to `shelf/<digest>`, and return the digest."""
    draft = shelf / "draft"
    trees.remove(draft)
    shutil.copytree(ROOT / "skills" / skill, draft, ignore=shutil.ignore_patterns("tests", "__pycache__"))
    name = content_digest(draft)
    if not (shelf / name).exists():
        draft.rename(shelf / name)
    trees.remove(draft)
    return name


def install(frozen: Path, arm: str, folder: Path) -> Path:
    """The path of the installed skill's `run.py`."""
    if not folder.exists():
        draft = folder.with_name("draft")
        trees.remove(draft)
        shutil.copytree(frozen, draft)
        for pattern, override in ABLATIONS.get(arm, {}).items():
            for path in draft.glob(pattern):
                path.write_text(f"{path.read_text('utf-8')}\n{override}\n" if override else "", "utf-8")
        draft.rename(folder)
    return folder / "scripts/run.py"
