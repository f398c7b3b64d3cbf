"""One sweep: each scenario and tester, with and without the skills, some trials each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from mergewright.agents import bindings
from mergewright.agents.skill_folders import Content
from mergewright.files import Json
from mergewright.text import digest
from mergewright.trials import runner
from mergewright.trials.records import Record, Result, Trial
from mergewright_eval import hooks, scoring
from mergewright_eval.attempts import Attempt
from mergewright_eval.bench import Bench
from mergewright_eval.cast import Cast, Member
from mergewright_eval.hooks import Hooks
from mergewright_eval.scenarios import Scenario
from mergewright_eval.scoring import Pair

Skills = Mapping[str, Content]


@dataclass
class Swept(runner.Sweep):
    vetoes: list[Json] = field(default_factory=list)

    @property
    def pairs(self) -> list[Json]:
        return scoring.pairs(self.records, self.vetoes)

    def add(self, part: runner.Sweep) -> None:
        self.records += part.records
        self.waiting += part.waiting
        self.unrun += part.unrun
        self.stopped = self.stopped or part.stopped


@dataclass(frozen=True)
class Sweeper:
    scenarios: dict[str, Scenario]
    cast: Cast
    bench: Bench
    trials: int
    limits: runner.Limits
    out: Path
    paid: dict[Trial, Record] = field(default_factory=dict)  # every record of the run, for its bill

    def every_pair(self) -> list[Pair]:
        return [(scenario, tester) for scenario in self.scenarios for tester in self.cast.listed]

    def sweep(
        self, pairs: Iterable[Pair], skills: Skills, arms: tuple[str, ...], around: Hooks, salt: str = ""
    ) -> Swept:
        """`salt` makes the trials new ones, even if the same inputs were tried before."""
        planned, swept = self._plan(list(pairs), skills, arms, salt), Swept()

        def attempt(trial: Trial) -> Result:
            name, tester = planned[trial]
            scenario, member = self.scenarios[name], self.cast.testers[tester]
            inner = around.within(scenario=name, tester=tester, arm=trial.arm, trial=trial.number)
            offered = _offered(scenario, member, skills, trial.arm)
            return Attempt(self.bench, inner, trial, scenario, member, offered).run()

        names = list(dict.fromkeys(name for name, _ in planned.values()))
        with around.around("sweep") as stage:
            if around.watches("scenario"):
                # One at a time, so that a pair of hooks can hold a database or a port.
                for name in names:
                    with around.within(scenario=name).around("scenario") as inner:
                        part = self.run([trial for trial in planned if planned[trial][0] == name], attempt)
                        inner.results = {"pairs": scoring.pairs(part.records, [])}
                    swept.add(part)
            else:
                swept.add(self.run(list(planned), attempt))
            stage.results = {"pairs": swept.pairs, "complete": swept.complete}
        skipped = [skip["id"] for skip in self.cast.skipped]
        swept.vetoes = hooks.vetoes(stage.printed, list(self.scenarios), list(self.cast.testers), skipped)
        return swept

    def run(self, trials: list[Trial], attempt: runner.Attempt) -> runner.Sweep:
        done = runner.run(trials, attempt, self.out, replace(self.limits, shard=(1, 1)))
        self.paid.update({record.trial: record for record in done.records})
        return done

    def _plan(self, pairs: list[Pair], skills: Skills, arms: tuple[str, ...], salt: str) -> dict[Trial, Pair]:
        """Shards are cut before skipped testers are dropped, so that all shards cut alike."""
        cases = {f"{name}/{tester}": (name, tester) for name, tester in pairs}
        whole = runner.plan(cases, arms, self.trials, lambda case: "")
        mine = [
            t for t in runner.in_shard(whole, *self.limits.shard) if cases[t.case][1] in self.cast.testers
        ]
        inputs = {
            key: self._inputs(cases[key[0]], skills, key[1], salt) for key in {(t.case, t.arm) for t in mine}
        }
        return {replace(trial, inputs=inputs[trial.case, trial.arm]): cases[trial.case] for trial in mine}

    def _inputs(self, pair: Pair, skills: Skills, arm: str, salt: str) -> str:
        scenario, tester, judge = self.scenarios[pair[0]], self.cast.testers[pair[1]], self.cast.judge
        sets = map(bindings.set_hash, (_offered(scenario, tester, skills, arm), judge.skills))
        agents = [(a.id, a.provider, a.command, a.model, a.tools) for a in (tester.agent, judge.agent)]
        return digest([scenario.hash, *sets, agents, salt])


def _offered(scenario: Scenario, tester: Member, skills: Skills, arm: str) -> Skills:
    """A tester's binding is the same in both arms; only the scenario's skills come and go."""
    bound = {name: content for name, content in tester.skills.items() if name not in scenario.skills}
    return bound | {name: skills[name] for name in scenario.skills if arm == "with"}
