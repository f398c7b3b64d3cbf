"""One attempt: a tester does the scenario, the checks run, and a judge grades what is left."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mergewright import shapes
from mergewright.agents.model import AgentFailure, Reply, Spent, Task
from mergewright.agents.skill_folders import Content
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.proof import tree_commands
from mergewright.text import clip, fence, plain, tail
from mergewright.trials.records import Result, Trial
from mergewright_eval.bench import Bench, brief, result
from mergewright_eval.cast import Member
from mergewright_eval.hooks import Hooks
from mergewright_eval.scenarios import Scenario
from mergewright_eval.workspaces import Workspace

_REPLY = shapes.obj({"answer": {"type": "string"}})
_POINT = shapes.obj({"evidence": shapes.TEXT, "met": shapes.FLAG})
_RUBRIC = shapes.obj({"evidence": shapes.TEXT, "score": {"type": "integer", "minimum": 1, "maximum": 5}})
_SHOWN = 40_000


@dataclass(frozen=True)
class Attempt:
    bench: Bench
    hooks: Hooks
    trial: Trial
    scenario: Scenario
    tester: Member
    skills: Mapping[str, Content]

    def run(self) -> Result:
        value: Json = {"scenario": self.scenario.name, "tester": self.tester.agent.id, "passed": False}
        spent: dict[str, Spent] = {}
        with self.bench.workspace(self.trial) as space:
            start = space.once("start", lambda: self._prepare(space))
            try:
                value |= space.once("test", lambda: self._test(space, start))
                spent["tester"] = Spent(**value.pop("spent"))
                graded = self._grade(space, value)
            except AgentFailure as error:
                role, failure = ("judge", f"judge {error.fault}") if spent else ("tester", error.fault)
                return result(value, spent | {role: error.spent}, failure, str(error))
        marks = _marks(self.scenario, graded.value, value["checks"])
        return result(value | marks, spent | {"judge": graded.spent})

    def _prepare(self, space: Workspace) -> Json:
        scenario = self.scenario
        space.create(scenario.files, repository=True)
        try:
            tree_commands.set_up(
                replace(self.bench.commands, setup=scenario.command(scenario.setup)), space.tree
            )
        except Blocked as error:
            raise Blocked(f"Scenario {scenario.name}: {error}") from None
        return {
            "tree": space.snapshot(),
            **space.install(self.tester.agent, self.skills, self.bench.installed),
        }

    def _test(self, space: Workspace, start: Json) -> Json:
        task = Task(
            "test",
            brief("tester", prompt=self.scenario.prompt),
            space.tree,
            _REPLY,
            writes=True,
            skills=tuple(map(Path, start["offered"])),
            installed=True,
            writable=(space.tree / ".git",),
            keep_env=tuple(self.bench.commands.env),
        )
        reply = self.bench.ask("tester", self.tester, self.trial, task, self.hooks)
        space.uninstall(start["added"])
        used = reply.skills_used if self.trial.arm == "with" else None
        return {
            "answer": clip(reply.value["answer"], _SHOWN),
            "diff": clip(space.diff(start["tree"]).decode(errors="replace"), _SHOWN),
            "history": clip(space.history(), 4000),
            "triggered": None if used is None else bool({*used} & {*self.scenario.skills}),
            "checks": [self._check(space, argv) for argv in self.scenario.checks],
            "spent": asdict(reply.spent),
        }

    def _check(self, space: Workspace, argv: list[str]) -> Json:
        done = tree_commands.execute(self.bench.commands, self.scenario.command(argv), space.tree)
        output = plain(done.out) + ("" if done.ending == "exited" else f"\n[{done.ending}]")
        return {"command": shlex.join(argv), "passed": done.ok, "output": tail(output, 2000)}

    def _grade(self, space: Workspace, work: Json) -> Reply:
        scenario, judge = self.scenario, self.bench.judge
        asked = {f"point_{n}": text for n, text in enumerate(scenario.acceptance, 1)}
        asked |= {f"rubric_{n}": text for n, text in enumerate(scenario.rubrics, 1)}
        ran = (
            f"{'passed' if c['passed'] else 'FAILED'}: {c['command']}\n{c['output']}" for c in work["checks"]
        )
        shown = {key: work[key] for key in ("answer", "diff", "history")} | {"checks": "\n".join(ran)}
        prompt = brief(
            "judge",
            request=fence(scenario.prompt),
            points="\n".join(f"- {key}: {text}" for key, text in asked.items()),
            **{key: fence(text or "(none)") for key, text in shown.items()},
        )
        schema = shapes.obj({key: _POINT if key.startswith("point") else _RUBRIC for key in asked})
        task = Task("judge", prompt, space.tree, schema, skills=self.bench.own_skills(judge, space))
        return self.bench.ask("judge", judge, self.trial, task, self.hooks)


def _marks(scenario: Scenario, graded: Json, ran: list[Json]) -> Json:
    points = [{"point": text, **graded[f"point_{n}"]} for n, text in enumerate(scenario.acceptance, 1)]
    rubrics = [{"rubric": text, **graded[f"rubric_{n}"]} for n, text in enumerate(scenario.rubrics, 1)]
    passed = all(point["met"] for point in points) and all(check["passed"] for check in ran)
    return {"acceptance": points, "rubrics": rubrics, "passed": passed}
