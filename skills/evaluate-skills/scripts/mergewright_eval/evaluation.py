"""A run from top to bottom: find the cast, sweep, perhaps improve, and report."""

import argparse
import os
import shlex
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mergewright import checks, files
from mergewright.agents import bindings, skill_folders
from mergewright.agents.roster import config_here
from mergewright.agents.skill_folders import InstalledSkills
from mergewright.config import Config
from mergewright.errors import Blocked, Failure, Usage
from mergewright.files import Json
from mergewright.proof import trees
from mergewright.text import count, say, slug
from mergewright.trials import records, runner
from mergewright.trials.exchange import Exchange
from mergewright_eval import cast, improving, reports, scenarios, scoring, settings
from mergewright_eval.bench import Bench
from mergewright_eval.hooks import Hooks
from mergewright_eval.sweeps import Skills, Sweeper, Swept
from mergewright_eval.workspaces import Workspace

# A skill's own test cases would give the tester and the improver the answers.
_WITHHELD = ("eval/", "evals/", f"{files.STATE}/")
_DESK = "by-file.json"


@dataclass(frozen=True)
class Project:
    config: Config
    root: Path
    settings: Json

    @classmethod
    def here(cls, args: argparse.Namespace) -> "Project":
        config = config_here()
        given = {key: value for key in settings.DEFAULTS if (value := getattr(args, key, None)) is not None}
        if "scenarios" in given:
            given["scenarios"] = Path(given["scenarios"]).absolute()
        chosen = settings.DEFAULTS | config.section("eval", settings.SECTION) | given
        return cls(config, config.repo.here if config.repo else Path.cwd(), chosen)

    @property
    def scenarios(self) -> Path:
        return self.root / str(self.settings["scenarios"])

    def out(self, given: Path | None) -> Path:
        return given.absolute() if given else files.state_folder(self.root) / "eval"


@dataclass(frozen=True)
class Plan:
    scenarios: dict[str, scenarios.Scenario]
    folders: dict[str, Path]
    installed: InstalledSkills
    cast: cast.Cast
    held: set[str]


def plan(project: Project, args: argparse.Namespace) -> Plan:
    """All that can be known to be wrong is found here, before a hook runs or a file is written."""
    installed = InstalledSkills(project.root)
    chosen = scenarios.load_all(project.scenarios, args.names)
    if wanted := {_stand_in(installed, text) for text in args.skill}:
        for name in wanted - {name for scenario in chosen for name in scenario.skills}:
            raise Usage(f"No scenario in {project.scenarios} lists {name!r} among its `skills`.")
        chosen = [scenario for scenario in chosen if wanted & {*scenario.skills}]
    folders = bindings.allowed(project.config, installed, (name for one in chosen for name in one.skills))
    chosen = [replace(one, homes={name: folders[name] for name in one.skills}) for one in chosen]
    if args.improve and args.shard != (1, 1):
        raise Usage("--improve needs every scenario's result, so it cannot be run in shards.")
    if args.by_file and args.by_file.resolve().is_relative_to(project.root):
        raise Usage("--by-file needs a folder outside the project, where a tester cannot find the scenarios.")
    members = cast.assemble(project.config, installed, args)
    held = improving.held_out(chosen) if members.improver else set()
    return Plan({scenario.name: scenario for scenario in chosen}, folders, installed, members, held)


def _stand_in(installed: InstalledSkills, text: str) -> str:
    """A name, or a folder that stands in for the installed skill of its name."""
    path = Path(os.path.abspath(text.removesuffix("SKILL.md")))  # noqa: PTH100 (a link keeps its own name)
    if (path / "SKILL.md").is_file():
        installed.installed[path.name] = path
    elif "/" in text:
        raise Usage(f"There is no file {path / 'SKILL.md'}.")
    return path.name


def run(project: Project, args: argparse.Namespace) -> Json:
    try:
        planned = plan(project, args)
    except Failure:
        _withdraw(args.out or project.root / files.STATE / "eval", args)
        raise
    out = project.out(args.out)
    lock = files.try_lock(out / "run.lock")
    if lock is None:
        raise Blocked(f"Another evaluation is writing to {out}. Wait for it, or pass another --out.")
    try:
        _make_room(out, args)
        return _evaluate(project, planned, out, args)
    finally:
        os.close(lock)


def _make_room(out: Path, args: argparse.Namespace) -> None:
    """An unfinished run is resumed. A finished one is set aside, so that its results never pass for new."""
    finished = _finished(out, args)
    desk = args.by_file and {"folder": str(args.by_file.resolve())}
    if desk and (finished or args.fresh or files.load(out / _DESK) != desk):
        _require_unused(args.by_file)
    if finished or args.fresh:
        _set_aside(out)
    elif kept := records.load(out):
        say(f"Going on from {count(len(kept), 'recorded attempt')}; --fresh starts again.")
    if desk:
        files.save(out / _DESK, desk)


def _withdraw(out: Path, args: argparse.Namespace) -> None:
    """A run that cannot start must not leave an earlier report to be taken for its own."""
    with suppress(Failure, OSError):  # Why it cannot start is the error to report.
        if _finished(out, args) and (lock := files.try_lock(out / "run.lock")) is not None:
            try:
                _set_aside(out)
            finally:
                os.close(lock)


def _finished(out: Path, args: argparse.Namespace) -> bool:
    return bool((files.load(out / reports.JSON) or {}).get("complete")) and not args.retry_failed


def _set_aside(out: Path) -> None:
    shelf = out / "previous-evaluation"
    trees.remove(shelf)
    shelf.mkdir()
    named = (out / name for name in ("attempts", _DESK, *reports.FILES))
    for path in (*named, *out.glob("improved-*.diff")):
        with suppress(FileNotFoundError):
            path.rename(shelf / path.name)


def _require_unused(folder: Path) -> None:
    if any((folder / name).exists() for name in ("requests", "work")):
        raise Usage(
            f"{folder} holds an earlier run's answers, which would pass for new. Name a new folder. "
            "To go on with an unfinished run, keep its --out and leave out --fresh."
        )


def _evaluate(project: Project, planned: Plan, out: Path, args: argparse.Namespace) -> Json:
    chosen, members = project.settings, planned.cast
    skills = {name: _content(folder) for name, folder in planned.folders.items()}
    exchange = Exchange(args.by_file) if args.by_file else None
    commands = checks.Checks(timeout=chosen["timeout"], env=chosen["env"])
    bench = Bench(members.judge, planned.installed, commands, exchange)
    sweeper = Sweeper(planned.scenarios, members, bench, chosen["trials"], runner.Limits.of(args), out)
    arms = scoring.ARMS[:1] if args.no_baseline else scoring.ARMS
    context = {
        "out": str(out),
        "scenarios": list(planned.scenarios),
        "runnable": list(members.testers),
        "skipped": [skip["id"] for skip in members.skipped],
        "judge": members.judge.agent.id,
        "shard": list(args.shard),
    }
    hooks, improvement, later = Hooks(chosen, project.root, context), None, Swept()
    with hooks.around("run") as whole:
        if args.improve:
            loop = improving.Improvement(sweeper, chosen, skills, planned.held)
            (swept, improvement), later = loop.run(hooks, arms), loop.progress
            edited = loop.edited() if improvement["offered"] else []
            improvement["diffs"] = [_offer(name, skills, loop.skills, planned, out) for name in edited]
        else:
            with hooks.within(iteration=1).around("iteration") as stage:
                swept = sweeper.sweep(sweeper.every_pair(), skills, arms, hooks.within(iteration=1))
                stage.results = {"pairs": swept.pairs}
        facts = {
            "plan": {
                "scenarios": [scenario.json() for scenario in planned.scenarios.values()],
                "skills": {name: skill_folders.content_hash(content) for name, content in skills.items()},
                "testers": members.listed,
                "judge": members.judge.agent.id,
                "trials": chosen["trials"],
                "arms": list(arms),
            },
            "shard": list(args.shard),
            "skipped": members.skipped,
            "vetoes": swept.vetoes,
            "complete": swept.complete and later.complete,
            "stopped": swept.stopped or later.stopped,
            "requests": list(map(str, exchange.batches(args.batch))) if exchange else [],
            "usage": scoring.bill(sweeper.paid.values()),
            "improvement": improvement,
        }
        report = reports.write(facts, swept.records, out)
        whole.results = {key: report[key] for key in ("status", "verdict", "pairs", "report")}
    return report


def _content(folder: Path) -> skill_folders.Content:
    return {path: file for path, file in skill_folders.read(folder).items() if not path.startswith(_WITHHELD)}


def _offer(name: str, old: Skills, new: Skills, planned: Plan, out: Path) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        space = Workspace(Path(scratch, "work"))
        space.create(old[name])
        before = space.snapshot()
        trees.remove(space.tree)
        skill_folders.write(new[name], space.tree)
        diff = space.diff(before)
    path = files.write(out / f"improved-{slug(name)}.diff", diff)
    apply = shlex.join(["patch", "-p1", "-d", str(planned.folders[name]), "-i", str(path)])
    return {"skill": name, "path": str(path), "apply": apply, "diff": diff.decode(errors="replace")}
