"""One attempt: a tester does the scenario, the checks run, and a judge grades what is left."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace

from mergewright import shapes
from mergewright.agents.model import AgentFailure, Spent, Task
from mergewright.agents.skill_folders import Content
from mergewright.errors import Blocked
from mergewright.proof import tree_commands
from mergewright.text import clip, fence, plain, tail
from mergewright.trials.records import Result, Trial
from mergewright_eval.harness import Harness, brief
from mergewright_eval.hooks import Hooks
from mergewright_eval.outcomes import (
    WITH,
    CheckResult,
    Marks,
    Outcome,
    Pair,
    PointMark,
    RubricMark,
    Work,
    result,
)
from mergewright_eval.participants import Participant
from mergewright_eval.scenarios import Scenario
from mergewright_eval.workspaces import Start, Workspace

_REPLY = shapes.obj({"answer": {"type": "string"}})
_POINT = shapes.obj({"evidence": shapes.TEXT, "met": shapes.FLAG})
_RUBRIC = shapes.obj({"evidence": shapes.TEXT, "score": {"type": "integer", "minimum": 1, "maximum": 5}})
_SHOWN = 40_000


@dataclass(frozen=True)
class _Tested(Work):
    spent: Spent

    def work(self) -> Work:
        return Work(self.answer, self.diff, self.history, self.triggered, self.checks)


@dataclass(frozen=True)
class Attempt:
    harness: Harness
    hooks: Hooks
    trial: Trial
    scenario: Scenario
    tester: Participant
    skills: Mapping[str, Content]

    def run(self) -> Result:
        pair = Pair(self.scenario.name, self.tester.agent.id)
        with self.harness.workspace(self.trial) as space:
            start = space.once("start", Start, lambda: self._prepare(space))
            try:
                tested = space.once("test", _Tested, lambda: self._test(space, start))
            except AgentFailure as error:
                return result(Outcome(pair).json(), {"tester": error.spent}, error.fault, str(error))
            work = tested.work()
            try:
                marks, judging = self._grade(space, work)
            except AgentFailure as error:
                spent = {"tester": tested.spent, "judge": error.spent}
                return result(Outcome(pair, work).json(), spent, f"judge {error.fault}", str(error))
        return result(Outcome(pair, work, marks).json(), {"tester": tested.spent, "judge": judging})

    def _prepare(self, space: Workspace) -> Start:
        scenario = self.scenario
        space.create(scenario.files, repository=True)
        commands = replace(self.harness.commands, setup=scenario.command(scenario.setup))
        try:
            tree_commands.set_up(commands, space.tree)
        except Blocked as error:
            raise Blocked(f"Scenario {scenario.name}: {error}") from None
        return space.start(self.tester.agent, self.skills, self.harness.installed)

    def _test(self, space: Workspace, start: Start) -> _Tested:
        task = Task(
            "test",
            brief("tester", prompt=self.scenario.prompt),
            space.tree,
            _REPLY,
            writes=True,
            skills=tuple(start.offered),
            installed=True,
            writable=(space.tree / ".git",),
            keep_env=tuple(self.harness.commands.env),
        )
        reply = self.harness.ask("tester", self.tester, self.trial, task, self.hooks)
        space.uninstall(start.added)
        triggered = None
        if self.trial.arm == WITH and reply.skills_used is not None:
            triggered = any(name in reply.skills_used for name in self.scenario.skills)
        return _Tested(
            answer=clip(reply.value["answer"], _SHOWN),
            diff=clip(space.diff(start.tree).decode(errors="replace"), _SHOWN),
            history=clip(space.history(), 4000),
            triggered=triggered,
            checks=[self._check(space, argv) for argv in self.scenario.checks],
            spent=reply.spent,
        )

    def _check(self, space: Workspace, argv: list[str]) -> CheckResult:
        done = tree_commands.execute(self.harness.commands, self.scenario.command(argv), space.tree)
        output = plain(done.out)
        if done.ending != "exited":
            output += f"\n[{done.ending}]"
        return CheckResult(shlex.join(argv), done.ok, tail(output, 2000))

    def _grade(self, space: Workspace, work: Work) -> tuple[Marks, Spent]:
        scenario, judge = self.scenario, self.harness.judge
        points = {f"point_{n}": text for n, text in enumerate(scenario.acceptance, 1)}
        rubrics = {f"rubric_{n}": text for n, text in enumerate(scenario.rubrics, 1)}
        prompt = _judge_brief(scenario.prompt, points | rubrics, work)
        schema = shapes.obj(dict.fromkeys(points, _POINT) | dict.fromkeys(rubrics, _RUBRIC))
        task = Task("judge", prompt, space.tree, schema, skills=self.harness.own_skills(judge, space))
        reply = self.harness.ask("judge", judge, self.trial, task, self.hooks)
        graded = reply.value
        marks = Marks(
            [PointMark(text, graded[key]["evidence"], graded[key]["met"]) for key, text in points.items()],
            [
                RubricMark(text, graded[key]["evidence"], graded[key]["score"])
                for key, text in rubrics.items()
            ],
        )
        return marks, reply.spent


def _judge_brief(request: str, asked: Mapping[str, str], work: Work) -> str:
    checks = "\n".join(map(_check_text, work.checks))
    return brief(
        "judge",
        request=fence(request),
        points="\n".join(f"- {key}: {text}" for key, text in asked.items()),
        answer=fence(work.answer or "(none)"),
        diff=fence(work.diff or "(none)"),
        history=fence(work.history or "(none)"),
        checks=fence(checks or "(none)"),
    )


def _check_text(check: CheckResult) -> str:
    word = "passed" if check.passed else "FAILED"
    return f"{word}: {check.command}\n{check.output}"
