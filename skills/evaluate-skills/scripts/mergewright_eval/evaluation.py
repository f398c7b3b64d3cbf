"""A run from top to bottom: find the participants, sweep, perhaps improve, and report."""

import argparse
import os
import shlex
import tempfile
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path

from mergewright import checks, codec, files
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
from mergewright_eval import improving, participants, reports, scenarios, scoring, settings
from mergewright_eval.harness import Harness
from mergewright_eval.hooks import Hooks
from mergewright_eval.model import Design, Facts, Improvement, OfferedDiff, Report
from mergewright_eval.outcomes import ARMS, WITH
from mergewright_eval.participants import Participants
from mergewright_eval.settings import Settings
from mergewright_eval.sweeps import Skills, Sweeper, SweepResult
from mergewright_eval.workspaces import Workspace

# A skill's own test cases would give the tester and the improver the answers.
_WITHHELD = ("eval/", "evals/", f"{files.STATE}/")
_BY_FILE_NOTE = "by-file.json"  # which --by-file folder an unfinished run uses


@dataclass(frozen=True)
class Project:
    config: Config
    root: Path
    settings: Settings

    @classmethod
    def here(cls, args: argparse.Namespace) -> "Project":
        config = config_here()
        options = {setting.name: getattr(args, setting.name, None) for setting in fields(Settings)}
        given = {name: value for name, value in options.items() if value is not None}
        if "scenarios" in given:
            given["scenarios"] = str(Path(given["scenarios"]).absolute())
        chosen = codec.decode(Settings, config.section("eval", settings.SECTION) | given)
        return cls(config, config.repo.here if config.repo else Path.cwd(), chosen)

    @property
    def scenarios(self) -> Path:
        return self.root / self.settings.scenarios

    def out(self, given: Path | None) -> Path:
        return given.absolute() if given else files.state_folder(self.root) / "eval"


@dataclass(frozen=True)
class Plan:
    scenarios: dict[str, scenarios.Scenario]
    folders: dict[str, Path]
    installed: InstalledSkills
    participants: Participants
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
    agents = participants.assemble(project.config, installed, args)
    held = improving.held_out(chosen) if agents.improver else set()
    return Plan({scenario.name: scenario for scenario in chosen}, folders, installed, agents, held)


def _stand_in(installed: InstalledSkills, text: str) -> str:
    """A name, or a folder that stands in for the installed skill of its name."""
    path = Path(os.path.abspath(text.removesuffix("SKILL.md")))  # noqa: PTH100 (a link keeps its own name)
    if (path / "SKILL.md").is_file():
        installed.installed[path.name] = path
    elif "/" in text:
        raise Usage(f"There is no file {path / 'SKILL.md'}.")
    return path.name


def run(project: Project, args: argparse.Namespace) -> Report:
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
    note = {"folder": str(args.by_file.resolve())} if args.by_file else None
    if note:
        resumes = not finished and not args.fresh and files.load(out / _BY_FILE_NOTE) == note
        if not resumes:
            _require_unused(args.by_file)
    if finished or args.fresh:
        _set_aside(out)
    elif kept := records.load(out):
        say(f"Going on from {count(len(kept), 'recorded attempt')}; --fresh starts again.")
    if note:
        files.save(out / _BY_FILE_NOTE, note)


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
    named = (out / name for name in ("attempts", _BY_FILE_NOTE, *reports.FILES))
    for path in (*named, *out.glob("improved-*.diff")):
        with suppress(FileNotFoundError):
            path.rename(shelf / path.name)


def _require_unused(folder: Path) -> None:
    if any((folder / name).exists() for name in ("requests", "work")):
        raise Usage(
            f"{folder} holds an earlier run's answers, which would pass for new. Name a new folder. "
            "To go on with an unfinished run, keep its --out and leave out --fresh."
        )


def _evaluate(project: Project, planned: Plan, out: Path, args: argparse.Namespace) -> Report:
    chosen, agents = project.settings, planned.participants
    skills = {name: _content(folder) for name, folder in planned.folders.items()}
    exchange = Exchange(args.by_file) if args.by_file else None
    commands = checks.Checks(timeout=chosen.timeout, env=chosen.env)
    harness = Harness(agents.judge, planned.installed, commands, exchange)
    sweeper = Sweeper(planned.scenarios, agents, harness, chosen.trials, runner.Limits.of(args), out)
    arms = (WITH,) if args.no_baseline else ARMS
    hooks = Hooks(chosen, project.root, _hook_context(planned, out, args))

    with hooks.around("run") as stage:
        if args.improve:
            loop = improving.Loop(sweeper, chosen, skills, planned.held)
            improvement = _with_diffs(loop.run(hooks, arms), loop, planned, out)
            first, later = loop.first, loop.progress
        else:
            improvement = None
            first, later = _only_iteration(sweeper, skills, arms, hooks), SweepResult()
        batches = exchange.batches(args.batch) if exchange else []
        facts = Facts(
            plan=_design(planned, skills, chosen.trials, arms),
            shard=args.shard,
            skipped=agents.skipped,
            vetoes=first.vetoes,
            complete=first.complete and later.complete,
            stopped=first.stopped or later.stopped,
            requests=list(map(str, batches)),
            usage=scoring.bill(sweeper.paid.values()),
        )
        report = reports.write(facts, first.records, out, improvement)
        stage.results = {
            "status": report.status,
            "verdict": report.verdict,
            "pairs": scoring.pairs_json(report.pairs),
            "report": str(report.path),
        }
    return report


def _hook_context(planned: Plan, out: Path, args: argparse.Namespace) -> Json:
    return {
        "out": str(out),
        "scenarios": list(planned.scenarios),
        "runnable": list(planned.participants.testers),
        "skipped": planned.participants.skipped_ids,
        "judge": planned.participants.judge.agent.id,
        "shard": list(args.shard),
    }


def _only_iteration(sweeper: Sweeper, skills: Skills, arms: tuple[str, ...], hooks: Hooks) -> SweepResult:
    hooks = hooks.within(iteration=1)
    with hooks.around("iteration") as stage:
        swept = sweeper.sweep(sweeper.every_pair(), skills, arms, hooks)
        stage.results = {"pairs": scoring.pairs_json(swept.pairs)}
    return swept


def _design(planned: Plan, skills: Skills, trials: int, arms: tuple[str, ...]) -> Design:
    return Design(
        scenarios=[scenario.summary() for scenario in planned.scenarios.values()],
        skills={name: skill_folders.content_hash(content) for name, content in skills.items()},
        testers=planned.participants.listed,
        judge=planned.participants.judge.agent.id,
        trials=trials,
        arms=list(arms),
    )


def _with_diffs(improvement: Improvement, loop: improving.Loop, planned: Plan, out: Path) -> Improvement:
    if not improvement.offered:
        return improvement
    diffs = [_offer(name, loop.original, loop.skills, planned, out) for name in loop.edited()]
    return replace(improvement, diffs=diffs)


def _content(folder: Path) -> skill_folders.Content:
    return {path: file for path, file in skill_folders.read(folder).items() if not path.startswith(_WITHHELD)}


def _offer(name: str, old: Skills, new: Skills, planned: Plan, out: Path) -> OfferedDiff:
    with tempfile.TemporaryDirectory() as scratch:
        space = Workspace(Path(scratch, "work"))
        space.create(old[name])
        before = space.snapshot()
        trees.remove(space.tree)
        skill_folders.write(new[name], space.tree)
        diff = space.diff(before)
    path = files.write(out / f"improved-{slug(name)}.diff", diff)
    apply = shlex.join(["patch", "-p1", "-d", str(planned.folders[name]), "-i", str(path)])
    return OfferedDiff(name, str(path), apply, diff.decode(errors="replace"))
