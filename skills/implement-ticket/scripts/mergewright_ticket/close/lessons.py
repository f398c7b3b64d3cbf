"""The optional link to learn-skills, through its command line. It never changes how a run ends."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from mergewright import process
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run

SCRIPT = Path(__file__).parents[4] / "learn-skills/scripts/run.py"
_SECONDS = 30


def mention(run: Run, outcome: Outcome) -> Outcome:
    if outcome.code or not SCRIPT.is_file():
        return outcome
    argv = [sys.executable, str(SCRIPT), "mine", "--run", run.id, "--json"]
    done = process.run(argv, cwd=run.repo.root, env=os.environ, timeout=_SECONDS)
    notice = json.loads(done.out).get("notice") if done.ok else None
    if not notice:
        return outcome
    return replace(outcome, text=f"{outcome.text}\n{notice}", data={**outcome.data, "lessons": notice})
