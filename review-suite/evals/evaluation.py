"""An evaluation's folder: its settings, frozen skills and records."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from evals import cases, closure, stage
from evals.arms import NO_SKILL, Attempt
from evals.cases import Case
from evals.executors import Executor
from mergewright import codec, files
from mergewright.errors import Usage
from mergewright.text import digest
from mergewright.trials import records, runner
from mergewright.trials.exchange import Exchange
from mergewright.trials.records import Record, Result, Trial


@dataclass(frozen=True)
class Settings:
    sources: list[str]
    clones: str | None
    executor: Executor
    arms: list[str]
    runs: int
    ceiling: float | None  # as given before the first attempt
    closures: dict[str, str]  # each target skill's digest


@dataclass(frozen=True, order=True)
class Stratum:
    """What attempts must have in common for their figures to be pooled."""

    skill: str
    closure: str
    runtime: str
    model: str
    truth: str


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    settings: Settings

    @classmethod
    def open(cls, folder: Path) -> "Evaluation":
        stored = files.load(folder / "settings.json")
        if stored is None:
            raise Usage(f"There is no evaluation in {folder}.")
        return cls(folder, codec.decode(Settings, stored))

    @classmethod
    def begin(cls, folder: Path, settings: Settings) -> "Evaluation":
        """Freeze the skills as they are now. Earlier records stay valid for as long as their inputs do."""
        if (folder / "settings.json").exists():
            earlier = cls.open(folder)
            earlier.require_unfrozen()
            earlier.require_executor(settings.executor)
            if records.load(folder):
                settings = replace(settings, ceiling=earlier.settings.ceiling)
        if overlap(settings.executor.export, str(folder)):
            raise Usage("Keep --export and --out apart: the records name the cases.")
        draft = cls(folder, settings)
        for case in draft.cases.values():
            if case.subject.repository:
                stage.clone_of(case.subject, draft.clones)
        skills = sorted({case.subject.skill for case in draft.cases.values()})
        settings = replace(settings, closures={s: closure.freeze(s, folder / "skills") for s in skills})
        files.save(folder / "settings.json", codec.encode(settings))
        return cls(folder, settings)

    def require_executor(self, other: Executor) -> None:
        ours = self.settings.executor
        if (ours.runtime, ours.model, ours.simulated) != (other.runtime, other.model, other.simulated):
            raise Usage(f"{self.folder} holds another executor's or model's results. Use another folder.")

    def require_unfrozen(self) -> None:
        if (self.folder / "baseline.json").exists():
            raise Usage(f"{self.folder} is a baseline, which is frozen. Pass another --out.")

    @cached_property
    def cases(self) -> dict[str, Case]:
        return cases.load(list(map(Path, self.settings.sources)))

    @property
    def clones(self) -> Path | None:
        return Path(self.settings.clones) if self.settings.clones else None

    @cached_property
    def trials(self) -> list[Trial]:
        planned = runner.plan(self.cases, self.settings.arms, self.settings.runs, lambda name: "")
        fit = (t for t in planned if closure.applies(t.arm, self.cases[t.case].subject.skill))
        return [replace(trial, inputs=self._inputs(trial)) for trial in fit]

    def records(self) -> list[Record]:
        current = set(self.trials)
        return [record for record in records.load(self.folder) if record.trial in current]

    def stratum(self, case: Case) -> Stratum:
        executor = self.settings.executor
        model = executor.model or "unstated"
        return Stratum(case.subject.skill, self._closure(case), executor.runtime, model, case.truth)

    def sweep(self, exchange: Exchange | None, limits: runner.Limits) -> runner.Sweep:
        def attempt(trial: Trial) -> Result:
            case = self.cases[trial.case]
            with workspace(exchange, trial) as folder:
                one = Attempt(trial, case.subject, self.settings.executor, exchange, folder)
                return one.run(self.clones, self.folder / "skills" / self._closure(case))

        return runner.run(self.trials, attempt, self.folder, limits)

    def _closure(self, case: Case) -> str:
        if case.subject.skill not in self.settings.closures:
            raise Usage(f"{case.name} is for a skill that {self.folder} has not frozen. Run `review` again.")
        return self.settings.closures[case.subject.skill]

    def _inputs(self, trial: Trial) -> str:
        """Labels are no input, so changing them regrades. Nor is the skill, in the arm without it."""
        case = self.cases[trial.case]
        return digest([case.subject.digest, None if trial.arm == NO_SKILL else self._closure(case)])


@contextmanager
def workspace(exchange: Exchange | None, trial: Trial) -> Iterator[Path]:
    """An exported trial's folder outlives us. Any other is gone before the next agent could read it."""
    if exchange:
        folder = exchange.folder / "work" / trial.id
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
    else:
        with tempfile.TemporaryDirectory(prefix="work-", ignore_cleanup_errors=True) as name:
            yield Path(name).resolve()


def overlap(one: str | None, other: str | None) -> bool:
    """Is either folder inside the other?"""
    return bool(one and other and (Path(one).is_relative_to(other) or Path(other).is_relative_to(one)))
