"""`mergewright doctor`: what is missing, each with its fix."""

import argparse
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from mergewright import checks, included
from mergewright.cli import App, Output
from mergewright.config import NAME, Config
from mergewright.errors import Failure, in_sandbox
from mergewright.git import Repo
from mergewright.github import project
from mergewright.steps.store import every
from mergewright.text import clip
from mergewright_cli import plugin_layout, trial
from mergewright_cli.status import Damaged, describe

_LEAST_GIT = (2, 38)
_INDENT = "\n     "
_MEND = f"Mend the cause, or change `checks` in {NAME} and run `mergewright init --approve`."
_EXCUSED = "Tickets can go on: a test that fails on the base in the same way is excused."


class Line(NamedTuple):
    state: Literal["ok", "note", "fix"]
    text: str


def add(app: App) -> None:
    parser = app.command("doctor", "run the checks on the base; say what is missing, with the fix", _doctor)
    parser.add_argument("--no-checks", action="store_true", help="do not run set-up or the checks")


def _doctor(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    config = Config(repo)
    project_checks = partial(_checks, run=not args.no_checks)
    examinations = (_git, _config, _included, project_checks, _agents, _tracker, _forge, _state)
    lines = list(dict.fromkeys(line for examine in examinations for line in _guarded(examine, repo, config)))
    problems = [line.text for line in lines if line.state == "fix"]
    text = "\n".join(f"{line.state:5}{line.text}" for line in lines)
    return Output(
        text, {"problems": problems, "lines": [line._asdict() for line in lines]}, int(bool(problems))
    )


def _guarded(examine: Callable[[Repo, Config], Iterator[Line]], repo: Repo, config: Config) -> Iterator[Line]:
    try:
        yield from examine(repo, config)
    except Failure as failure:
        yield Line("fix", str(failure))


def _git(repo: Repo, config: Config) -> Iterator[Line]:
    version = repo.text("--version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _LEAST_GIT:
        yield Line("fix", f"{version} is too old. Install git {'.'.join(map(str, _LEAST_GIT))} or newer.")
    else:
        yield Line("ok", version)
    if not repo.maybe("var", "GIT_COMMITTER_IDENT"):
        yield Line(
            "fix", "Git cannot commit as you. Set user.name and user.email with `git config --global`."
        )
    if (repo.git_dir / "shallow").exists():
        yield Line("note", "This clone is shallow. If a merge base is missing: git fetch --unshallow")
    if in_sandbox():
        yield Line("note", "In Codex's sandbox only reviews work. Approve the rest to run outside it.")


def _config(repo: Repo, config: Config) -> Iterator[Line]:
    sound = True
    for name, schema in plugin_layout.sections().items():
        try:
            config.section(name, schema)
        except Failure as failure:
            sound = False
            yield Line("fix", str(failure))
    if sound and (config.project or config.user):
        yield Line("ok", f"{NAME} is valid")


def _included(repo: Repo, config: Config) -> Iterator[Line]:
    if paths := included.paths(repo):
        yield Line("ok", f"{included.NAME} gives each tree: {clip(', '.join(paths), 200)}")
    elif (repo.here / included.NAME).exists():
        yield Line("note", f"{included.NAME} names no file that is here and that git ignores.")


def _checks(repo: Repo, config: Config, *, run: bool) -> Iterator[Line]:
    base = trial.base(repo)
    found = checks.configured(config, base)
    if not found.commands:
        fix = "mergewright init --approve" if config.project.get("checks") else "mergewright init"
        yield Line("fix", f"No checks are in effect. Run: {fix}")
    elif missing := _missing_programs(repo, found):
        for name in missing:
            yield Line("fix", f"{name} is not on PATH. Install it, or change `checks` in {NAME}.")
    elif run and trial.may_run(config):
        yield from _seen(trial.run(repo, found, base, again=True))
    else:
        for command in filter(None, [found.setup, *found.commands]):
            yield Line("note", f"not run: {shlex.join(command)}")


def _missing_programs(repo: Repo, found: checks.Checks) -> list[str]:
    # What set-up installs is only there afterwards.
    names = [command[0] for command in ([found.setup] if found.setup else found.commands)]
    return [name for name in names if not (shutil.which(name) or shutil.which(repo.here / name))]


def _seen(seen: trial.Trial) -> Iterator[Line]:
    if seen.needs_mending:
        remedy = [] if seen.absent.explains_failure else [_MEND]
        yield Line("fix", _INDENT.join([*seen.account(), *seen.lacks, *remedy]))
        return
    if seen.base.green:
        yield from (Line("ok", line) for line in (*seen.commands(), *seen.account()))
    else:
        yield Line("note", _INDENT.join([*seen.commands(), *seen.account(), _EXCUSED]))
    yield from (Line("note", sentence) for sentence in seen.lacks)


def _agents(repo: Repo, config: Config) -> Iterator[Line]:
    from mergewright.agents import preflight
    from mergewright.agents.roster import HOSTS, Roster

    roster = Roster.load(config, trial.base(repo))
    wanted, fit = roster.names(), False
    for name in dict.fromkeys([*wanted, *filter(shutil.which, HOSTS)]):
        problem = preflight.problem(roster.agent(name))
        fit = fit or not problem
        if problem:
            yield Line("fix" if name in wanted else "note", f"agent {name}: {problem}")
        else:
            yield Line("ok", f"agent {name}")
    if not fit:
        yield Line(
            "note",
            f"Neither {' nor '.join(HOSTS)} can be started. Under a host that is fine: its subagents review. "
            "Only `run`, and merging without --grant merge-attested, need one.",
        )


def _tracker(repo: Repo, config: Config) -> Iterator[Line]:
    plugin_layout.require("ticket")
    from mergewright_ticket import trackers

    kind = trackers.KINDS[config.section("tickets", trackers.SECTION).get("tracker", "local")]
    if kind.key and not os.environ.get(kind.key):
        yield Line("fix", f"Tickets are on {kind.title}. Set {kind.key}.")


def _forge(repo: Repo, config: Config) -> Iterator[Line]:
    if found := project.locate(repo):
        project.node_id(found)
        yield Line("ok", f"gh can read {found}")
    else:
        yield Line("note", "No GitHub remote: tickets are local files, and merges are local.")


def _state(repo: Repo, config: Config) -> Iterator[Line]:
    for run in map(describe, every(repo)):
        if isinstance(run, Damaged):
            yield Line("fix", f"{run.error} Or give the run up: mergewright clean {run.run}")
        elif run.summary.status == "interrupted":
            yield Line("note", f"{run.summary.run} was interrupted. Go on with: {run.summary.next}")
