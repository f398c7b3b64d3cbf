"""Running trials side by side under a cost ceiling, and picking up where an earlier run stopped."""

import argparse
import math
import os
import queue
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mergewright import files
from mergewright.errors import Blocked
from mergewright.text import clip, one_line, say
from mergewright.trials import records
from mergewright.trials.exchange import Pending
from mergewright.trials.records import Record, Result, Trial

Attempt = Callable[[Trial], Result]


@dataclass(frozen=True)
class Limits:
    jobs: int = 4
    max_cost: float | None = None  # US dollars, over every record of the folder
    shard: tuple[int, int] = (1, 1)
    retry_failed: bool = False

    @classmethod
    def of(cls, args: argparse.Namespace) -> "Limits":
        return cls(args.jobs, args.max_cost, args.shard, args.retry_failed)


@dataclass
class Sweep:
    records: list[Record] = field(default_factory=list)
    waiting: list[Trial] = field(default_factory=list)  # for an exported request's answer
    unrun: list[Trial] = field(default_factory=list)
    stopped: str | None = None  # why some were not run

    @property
    def complete(self) -> bool:
        return not self.waiting and not self.unrun


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=positive, default=Limits.jobs, metavar="N", help="attempts at once")
    parser.add_argument("--max-cost", type=_dollars, metavar="USD", help="start no attempt likely to pass it")
    parser.add_argument("--shard", type=_shard, default=(1, 1), metavar="I/N", help="run one part of N")
    parser.add_argument("--retry-failed", action="store_true", help="repeat attempts whose agent failed")


def plan(cases: Iterable[str], arms: Sequence[str], runs: int, inputs: Callable[[str], str]) -> list[Trial]:
    """Round by round with a case's arms together, so that a run cut short is still balanced."""
    digests = {case: inputs(case) for case in cases}
    return [
        Trial(case, arm, n, digests[case]) for n in range(1, runs + 1) for case in digests for arm in arms
    ]


def run(trials: Sequence[Trial], attempt: Attempt, folder: Path, limits: Limits) -> Sweep:
    """Attempt each trial that has no record yet. If one raises, those under way are finished first."""
    lock = files.try_lock(folder / "lock")
    if lock is None:
        raise Blocked(f"Another evaluation is writing to {folder}.")
    try:
        return _Runner(folder, limits).sweep(in_shard(trials, *limits.shard), attempt)
    finally:
        os.close(lock)


def in_shard(trials: Sequence[Trial], index: int, shards: int) -> list[Trial]:
    """A case's arms stay together, so they meet the same machine."""
    mine = set(sorted({(trial.case, trial.number) for trial in trials})[index - 1 :: shards])
    return [trial for trial in trials if (trial.case, trial.number) in mine]


class _Runner:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits = folder, limits
        self.known = {record.trial: record for record in records.load(folder)}
        self.ended: queue.Queue[tuple[Trial, Result | BaseException]] = queue.Queue()
        self.running = 0

    def sweep(self, trials: list[Trial], attempt: Attempt) -> Sweep:
        due = deque(filter(self._is_due, trials))
        waiting: list[Trial] = []
        errors: list[BaseException] = []
        done = len(trials) - len(due)
        while True:
            while due and not errors and self.running < self.limits.jobs and not self._reason_to_stop():
                self.running += 1
                # Daemons, so that Ctrl-C need not wait for an agent.
                threading.Thread(target=self._follow, args=(attempt, due.popleft()), daemon=True).start()
            if not self.running:
                break
            trial, result = self.ended.get()
            self.running -= 1
            if isinstance(result, Pending):
                waiting.append(trial)
            elif isinstance(result, BaseException):
                errors.append(result)
            else:
                done += 1
                self._keep(trial, result, f"[{done}/{len(trials)}]")
        if errors:
            raise errors[0]
        unrun = [trial for trial in due if trial not in self.known]
        found = [self.known[trial] for trial in trials if trial in self.known]
        return Sweep(found, sorted(waiting), unrun, self._reason_to_stop() if due else None)

    def _is_due(self, trial: Trial) -> bool:
        return trial not in self.known or bool(self.limits.retry_failed and self.known[trial].result.failure)

    def _follow(self, attempt: Attempt, trial: Trial) -> None:
        try:
            self.ended.put((trial, attempt(trial)))
        except BaseException as error:
            self.ended.put((trial, error))

    def _keep(self, trial: Trial, result: Result, progress: str) -> None:
        earlier = self.known.get(trial)
        self.known[trial] = Record(trial, result, earlier.spent if earlier else 0.0)
        records.save(self.folder, self.known[trial])
        ending = f"{result.failure}: {clip(one_line(result.detail), 200)}" if result.failure else "done"
        if spent := self._spent():
            ending += f" (${spent:.2f} so far)"
        say(f"{progress} {trial}: {ending}")

    def _spent(self) -> float:
        return sum(record.spent for record in self.known.values())

    def _reason_to_stop(self) -> str | None:
        """Why no further attempt may start now. Each one under way is priced as the dearest so far."""
        ceiling = self.limits.max_cost
        if ceiling is None:
            return None
        results = [record.result for record in self.known.values()]
        # An imported answer has no duration, and cost us nothing.
        real = [result for result in results if result.seconds and not (result.failure or result.simulated)]
        if any(result.cost_usd is None for result in real):
            return "The agent reports no cost, so the ceiling cannot be kept. Run without --max-cost."
        prices = [r.cost_usd or 0.0 for r in results if r.cost_usd or not r.failure]
        if not prices and self.running:
            return "No cost is known yet."
        if self._spent() + (self.running + 1) * max(prices, default=0.0) > ceiling + 1e-9:
            return (
                f"${self._spent():.2f} is spent; one more attempt could pass the ceiling of ${ceiling:.2f}."
            )
        return None


def positive(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", text) or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _dollars(text: str) -> float:
    try:
        amount = float(text.removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 < amount < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount above 0, such as 2.50")
    return amount


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])
