"""One sweep: each scenario and tester, with and without the skills, some trials each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from mergewright.agents import bindings
from mergewright.agents.skill_folders import Content
from mergewright.text import digest
from mergewright.trials import runner
from mergewright.trials.records import Record, Result, Trial
from mergewright_eval import hooks, scoring
from mergewright_eval.attempts import Attempt
from mergewright_eval.harness import Harness
from mergewright_eval.hooks import Hooks, Veto
from mergewright_eval.outcomes import WITH, Pair
from mergewright_eval.participants import Participant, Participants
from mergewright_eval.scenarios import Scenario
from mergewright_eval.scoring import PairResult

Skills = Mapping[str, Content]


@dataclass
class SweepResult(runner.Sweep):
    vetoes: list[Veto] = field(default_factory=list)

    @property
    def pairs(self) -> list[PairResult]:
        return scoring.pairs(self.records, self.vetoes)

    def add(self, part: runner.Sweep) -> None:
        self.records += part.records
        self.waiting += part.waiting
        self.unrun += part.unrun
        self.stopped = self.stopped or part.stopped


@dataclass(frozen=True)
class Sweeper:
    scenarios: dict[str, Scenario]
    participants: Participants
    harness: Harness
    trials: int
    limits: runner.Limits
    out: Path
    paid: dict[Trial, Record] = field(default_factory=dict)  # every record of the run, for its bill

    def every_pair(self) -> list[Pair]:
        return [Pair(scenario, tester) for scenario in self.scenarios for tester in self.participants.listed]

    def sweep(
        self, pairs: Iterable[Pair], skills: Skills, arms: tuple[str, ...], around: Hooks, salt: str = ""
    ) -> SweepResult:
        """`salt` makes the trials new ones, even if the same inputs were tried before."""
        planned, swept = self._plan(list(pairs), skills, arms, salt), SweepResult()

        def attempt(trial: Trial) -> Result:
            name, tester = planned[trial]
            scenario, participant = self.scenarios[name], self.participants.testers[tester]
            inner = around.within(scenario=name, tester=tester, arm=trial.arm, trial=trial.number)
            offered = _offered(scenario, participant, skills, trial.arm)
            return Attempt(self.harness, inner, trial, scenario, participant, offered).run()

        names = list(dict.fromkeys(pair.scenario for pair in planned.values()))
        with around.around("sweep") as stage:
            if around.watches("scenario"):
                # One at a time, so that a pair of hooks can hold a database or a port.
                for name in names:
                    trials = [trial for trial, pair in planned.items() if pair.scenario == name]
                    with around.within(scenario=name).around("scenario") as inner:
                        part = self.run(trials, attempt)
                        inner.results = {"pairs": scoring.pairs_json(scoring.pairs(part.records, []))}
                    swept.add(part)
            else:
                swept.add(self.run(list(planned), attempt))
            stage.results = {"pairs": scoring.pairs_json(swept.pairs), "complete": swept.complete}
        skipped = self.participants.skipped_ids
        swept.vetoes = hooks.vetoes(
            stage.printed, list(self.scenarios), list(self.participants.testers), skipped
        )
        return swept

    def run(self, trials: list[Trial], attempt: runner.Attempt) -> runner.Sweep:
        done = runner.run(trials, attempt, self.out, replace(self.limits, shard=(1, 1)))
        self.paid.update({record.trial: record for record in done.records})
        return done

    def _plan(self, pairs: list[Pair], skills: Skills, arms: tuple[str, ...], salt: str) -> dict[Trial, Pair]:
        """Shards are cut before skipped testers are dropped, so that all shards cut alike."""
        cases = {str(pair): pair for pair in pairs}
        whole = runner.plan(cases, arms, self.trials, lambda case: "")
        inputs = cache(lambda pair, arm: self._inputs(pair, skills, arm, salt))
        planned = {}
        for trial in runner.in_shard(whole, *self.limits.shard):
            pair = cases[trial.case]
            if pair.tester in self.participants.testers:
                planned[replace(trial, inputs=inputs(pair, trial.arm))] = pair
        return planned

    def _inputs(self, pair: Pair, skills: Skills, arm: str, salt: str) -> str:
        scenario = self.scenarios[pair.scenario]
        tester = self.participants.testers[pair.tester]
        judge = self.participants.judge
        sets = map(bindings.set_hash, (_offered(scenario, tester, skills, arm), judge.skills))
        agents = [(a.id, a.provider, a.command, a.model, a.tools) for a in (tester.agent, judge.agent)]
        return digest([scenario.hash, *sets, agents, salt])


def _offered(scenario: Scenario, tester: Participant, skills: Skills, arm: str) -> Skills:
    """A tester's binding is the same in both arms; only the scenario's skills come and go."""
    bound = {name: content for name, content in tester.skills.items() if name not in scenario.skills}
    if arm != WITH:
        return bound
    return bound | {name: skills[name] for name in scenario.skills}
