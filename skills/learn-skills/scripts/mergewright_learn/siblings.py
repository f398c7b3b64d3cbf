"""The optional links to evaluate-skills and bind-skills, through their command lines."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from mergewright.errors import Blocked, Invalid
from mergewright_learn.lesson import SkillFile
from mergewright_learn.places import Scope

_SKILLS = Path(__file__).parents[3]


def require(skill: str) -> Path:
    script = _SKILLS / skill / "scripts/run.py"
    if not script.is_file():
        raise Blocked(f"This needs {skill} beside learn-skills:\n  npx skills add SOURCE --skill {skill}")
    return script


def require_that_it_helps(draft: SkillFile) -> str:
    name = draft.lesson.name
    code, printed = _call("evaluate-skills", "run", "--skill", str(draft.path.parent), "--json")
    if code not in (0, 1) or not printed:
        raise Blocked(f"{name} was not promoted: it could not be evaluated in full.")
    result = json.loads(printed)
    said = f"The evaluation's verdict on {name}: {result.get('verdict')}. See {result.get('report')}"
    if result.get("verdict") != "helps":
        raise Invalid(f"{said}\nIt was not promoted.", verdict=result.get("verdict"))
    return said


def bind(draft: SkillFile, role: str) -> str:
    """A global skill is bound in the user's own config: their team does not have it."""
    flags = ["--user"] if draft.lesson.scope == Scope.GLOBAL else []
    args = ["add", *flags, "--", role, draft.lesson.name]
    code, printed = _call("bind-skills", *args)
    if code:
        again = shlex.join(["mergewright", "agents", *args])
        raise Blocked(f"{draft.lesson.name} is installed, but not bound. Try again with: {again}")
    return printed


def _call(skill: str, *args: str) -> tuple[int, str]:
    """Its progress and its errors go straight to the user."""
    argv = [sys.executable, str(require(skill)), *args]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
    return done.returncode, done.stdout.strip()
