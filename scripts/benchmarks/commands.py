"""Time and peak memory of every command, through its script and through the wheel."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from mergewright_cli.plugin_layout import SKILLS
from scripts.benchmarks import project
from scripts.benchmarks.support import ROOT, from_tests

# A process's peak memory starts from its parent's, so a bare interpreter is the parent.
_METER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - began, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""
Figures = dict[str, tuple[float, float]]


class Session:
    def __init__(self, folder: Path, wheel: Path | None, env: dict[str, str]) -> None:
        self.folder, self.wheel, self.env = folder, wheel, env
        self.figures: Figures = {}

    def run(self, command: str, stdin: object = None) -> Any:
        word, *rest = shlex.split(command)
        script = [f"skills/{SKILLS[word][0]}/scripts/run.py"] if word in SKILLS else ["bin/mergewright", word]
        program = (
            [str(self.wheel), word] if self.wheel else [sys.executable, str(ROOT / script[0]), *script[1:]]
        )
        argv = [sys.executable, "-S", "-c", _METER, *program, *rest, "--json"]
        done = subprocess.run(
            argv, cwd=self.folder, env=self.env, input=json.dumps(stdin), capture_output=True, text=True
        )
        out, meter = done.stdout.splitlines()
        seconds, megabytes, code = map(float, meter.split())
        if code:
            sys.exit(f"{command} failed:\n{out}{done.stderr}")
        self.figures[" ".join([word, *rest[: word in SKILLS]])] = seconds, megabytes
        return json.loads(out)


def story(session: Session) -> None:
    """Each command, at a point where it has real work to do."""
    run, change = session.run, "--base main --head feature --goal Subtract"
    for command in ("init --dry-run", "doctor --no-checks", f"review packet {change}"):
        run(command)
    review = run(f"review start {change}")
    run("review next")
    for step in review["steps"]:
        head = Path(step["cwd"], ".git/HEAD").read_text().strip()
        answer = {"lens": step["schema"]["properties"]["lens"]["enum"][0], "head": head, "findings": []}
        run(f"review submit {review['run']} {step['id']} -", answer)
    run(f"fix run {change}")
    plan = run("carve plan --base main --source feature --changesets 5")["plan"]
    rest = (
        *(f"carve create --plan {plan}", "carve verify --source feature", "carve check --source feature"),
        *("carve status --source feature", "pr status --repo acme/shop --pr 1", "pr run --pr 1"),
        *("epic ready epic", "epic status epic", "ticket start compound-durations", "ticket next"),
        *("ticket status", "ticket run compound-durations --grant merge"),
        *("learn mine --transcripts ../transcripts", "learn list", "agents list"),
        *("agents add simulation house-style --user", "agents resolve simulation"),
        *("agents remove simulation --all --user", "eval check", "eval run", "status", "clean"),
    )
    for command in rest:
        run(command)


def measure(scale: int, wheel: Path | None) -> Figures:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        repo, hub = project.build(folder, scale), from_tests("fakes.github.hub").Hub(folder / "github")
        project.host(repo, hub, scale)
        with from_tests("fakes.github.server").serving(hub) as reach:
            env = {"PATH": os.environ["PATH"], "HOME": name, "MERGEWRIGHT_WAIT": "inf", **reach}
            session = Session(repo.path, wheel, env)
            story(session)
        return session.figures


def install_wheel(folder: Path) -> Path:
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    pinned = ["--compile-bytecode", "--constraint", str(ROOT / "requirements.lock")]
    subprocess.run([*uv, "pip", "install", "--python", folder, *pinned, ROOT], check=True)
    return folder / "bin/mergewright"


def main(repeats: int) -> None:
    rows = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        wheel = install_wheel(Path(name, "venv"))
        for scale, program in ((1, None), (1, wheel), (10, None), (10, wheel)):
            runs = [measure(scale, program) for _ in range(repeats)]
            for command in runs[0]:
                seconds, megabytes = map(statistics.median, zip(*(run[command] for run in runs), strict=True))
                rows[command].append(f"{seconds:.2f} s, {megabytes:.0f} MB")
    print("| Command | Script | Wheel | Script, ten times | Wheel, ten times |\n|---|--:|--:|--:|--:|")
    for command, cells in rows.items():
        print(f"| `{command}` | {' | '.join(cells)} |")
