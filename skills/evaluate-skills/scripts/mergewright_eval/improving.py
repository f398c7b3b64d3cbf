"""Self-improvement: an improver edits a copy, and the edit must hold on scenarios that it never saw."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from mergewright import codec, shapes
from mergewright.agents import bindings, skill_folders
from mergewright.agents.model import AgentFailure, Task
from mergewright.agents.skill_folders import Content, File
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.text import clip, digest, fence, say
from mergewright.trials.records import Record, Result, Trial
from mergewright_eval import scoring
from mergewright_eval.harness import brief
from mergewright_eval.hooks import Hooks
from mergewright_eval.model import Improvement, Iteration
from mergewright_eval.outcomes import WITH, Outcome, Pair, result
from mergewright_eval.participants import Participant
from mergewright_eval.scenarios import Scenario
from mergewright_eval.scoring import PairResult
from mergewright_eval.settings import Rerun, Settings
from mergewright_eval.sweeps import Skills, Sweeper, SweepResult

Changes = dict[str, str | None]  # each changed file's text, or None if it is gone
_ANSWER = shapes.obj({"summary": shapes.TEXT})
_TOOLS = ("Read", "Grep", "Glob", "Edit", "Write")  # no shell, with which to look for the scenarios


def held_out(scenarios: Iterable[Scenario]) -> set[str]:
    """For each set of skills: the scenarios marked `holdout`, or else every third, and at least one."""
    groups: dict[frozenset[str], list[Scenario]] = {}
    for scenario in sorted(scenarios, key=lambda scenario: digest(scenario.name)):
        groups.setdefault(frozenset(scenario.skills), []).append(scenario)
    held = set()
    for group in groups.values():
        marked = [scenario for scenario in group if scenario.holdout]
        held |= {scenario.name for scenario in marked or group[1::3]}
    if not held or len(held) == sum(map(len, groups.values())):
        raise Usage("--improve needs two scenarios of a skill: one to learn from, and one to hold out.")
    return held


class Halt(Exception):
    """The loop can go no further, and no edit is offered."""


@dataclass(frozen=True)
class Lesson:
    """A failing pair, as the improver is shown it."""

    scenario: Scenario
    faults: list[str]
    example: Outcome | None  # None if only a hook failed it

    def json(self) -> Json:
        shown: Json = {"skills": self.scenario.skills, "request": self.scenario.prompt, "faults": self.faults}
        if self.example and self.example.work:
            shown["judge"] = [asdict(point) for point in self.example.unmet]
            shown["failed_checks"] = [asdict(check) for check in self.example.failed_checks]
            shown["answer"] = clip(self.example.work.answer, 3000)
            shown["diff"] = clip(self.example.work.diff, 5000)
        return shown


@dataclass(frozen=True)
class Edit:
    summary: str
    changes: dict[str, Changes]  # by skill


@dataclass
class Loop:
    sweeper: Sweeper
    settings: Settings
    original: Skills
    held: set[str]
    skills: Skills = field(init=False)  # the copy
    before: dict[Pair, PairResult] = field(default_factory=dict)
    latest: dict[Pair, PairResult] = field(default_factory=dict)
    records: dict[Pair, list[Record]] = field(default_factory=dict)
    iterations: list[Iteration] = field(default_factory=list)
    first: SweepResult = field(default_factory=SweepResult)  # of the skills as they are
    progress: SweepResult = field(default_factory=SweepResult)  # of everything after that

    def __post_init__(self) -> None:
        self.skills = self.original

    def run(self, hooks: Hooks, arms: tuple[str, ...]) -> Improvement:
        try:
            for number in range(1, self.settings.iterations + 1):
                self._iterate(number, hooks.within(iteration=number), arms)
                if self.iterations[-1].edit is None:
                    break
            self._require_edit_holds(hooks)
        except Halt as halt:
            return Improvement(False, str(halt), sorted(self.held), self.iterations)
        reason = "The edit holds on scenarios that the improver never saw."
        return Improvement(True, reason, sorted(self.held), self.iterations)

    def edited(self) -> list[str]:
        return [name for name in self.skills if self.skills[name] != self.original[name]]

    def _iterate(self, number: int, hooks: Hooks, arms: tuple[str, ...]) -> None:
        with hooks.around("iteration") as stage:
            if number == 1:
                swept = self.first = self.sweeper.sweep(self.sweeper.every_pair(), self.skills, arms, hooks)
                self.before = {scored.pair: scored for scored in swept.pairs}
            else:
                swept = self._sweep(self._rerun(), hooks)
            stage.results = {"pairs": scoring.pairs_json(swept.pairs)}
            halt = self._end_iteration(number, swept, hooks)
        if halt:
            raise halt

    def _sweep(self, pairs: list[Pair], hooks: Hooks, salt: str = "") -> SweepResult:
        swept = self.sweeper.sweep(pairs, self.skills, (WITH,), hooks, salt)
        self.progress.add(swept)
        return swept

    def _note(self, label: int | str, swept: SweepResult) -> None:
        self.iterations.append(Iteration(label, swept.pairs))
        for scored in swept.pairs:
            pair = scored.pair
            self.latest[pair] = scored
            self.records[pair] = [record for record in swept.records if Outcome.of(record).pair == pair]
        if not swept.complete:
            raise Halt("The evaluation has not ended.")

    def _end_iteration(self, number: int, swept: SweepResult, hooks: Hooks) -> Halt | None:
        """A halt is returned, so that the iteration's hook sees an iteration that finished."""
        improver = self.sweeper.participants.improver
        try:
            self._note(number, swept)
            if not improver:
                raise Halt("The improver was skipped, so the run halted after this iteration.")
            lessons = self._lessons()
            # An edit after the last iteration could not be tried.
            if lessons and number < self.settings.iterations:
                self._edit(improver, number, lessons, hooks)
        except Halt as halt:
            return halt
        return None

    def _shown(self, pairs: Iterable[Pair]) -> list[Pair]:
        """Those that the improver may learn from."""
        return [pair for pair in pairs if pair.scenario not in self.held]

    def _failing(self) -> list[Pair]:
        return [pair for pair in self._shown(self.latest) if not self.latest[pair].passed]

    def _rerun(self) -> list[Pair]:
        if self.settings.rerun is Rerun.FAILED_PAIRS:
            return self._failing()
        shown = self._shown(self.latest)
        if self.settings.rerun is Rerun.FAILED_SCENARIOS:
            names = {pair.scenario for pair in self._failing()}
            return [pair for pair in shown if pair.scenario in names]
        return shown

    def _lessons(self) -> list[Lesson]:
        lessons = []
        for pair in self._failing():
            # An agent's own failure is no fault of a skill.
            answered = [record for record in self.records[pair] if not record.result.failure]
            example = next((Outcome.of(record) for record in answered if scoring.faults(record)), None)
            scored = self.latest[pair]
            if example or scored.vetoed:
                lessons.append(Lesson(self.sweeper.scenarios[pair.scenario], scored.reasons, example))
        return lessons

    def _edit(self, improver: Participant, number: int, lessons: list[Lesson], hooks: Hooks) -> None:
        names = sorted({name for lesson in lessons for name in lesson.scenario.skills})
        shown = {name: self.skills[name] for name in names}
        failures = [lesson.json() for lesson in lessons]
        inputs = digest([bindings.set_hash(shown), failures, improver.agent.id])
        trial = Trial("improver", "edit", number, inputs)
        done = self.sweeper.run([trial], lambda _: self._ask(trial, improver, shown, failures, hooks))
        self.progress.add(done)
        if not done.complete:
            raise Halt("The evaluation has not ended.")
        answer = done.records[0].result
        if answer.failure:
            raise Halt(answer.detail)
        edit = codec.decode(Edit, answer.value)
        if not any(edit.changes.values()):
            say("The improver changed nothing.")
            return
        self.skills = {name: _applied(old, edit.changes.get(name, {})) for name, old in self.skills.items()}
        self.iterations[-1].edit = edit.summary

    def _ask(
        self, trial: Trial, improver: Participant, shown: Skills, failures: list[Json], hooks: Hooks
    ) -> Result:
        harness = self.sweeper.harness
        fenced = fence(json.dumps(failures, indent=1, ensure_ascii=False), "json")
        prompt = brief("improver", skills=", ".join(shown), failures=fenced)
        with harness.workspace(trial) as space:
            space.once("start", None, lambda: space.create(_side_by_side(shown)))
            own_skills = harness.own_skills(improver, space)
            task = Task("improve", prompt, space.tree, _ANSWER, writes=True, tools=_TOOLS, skills=own_skills)
            try:
                reply = harness.ask("improver", improver, trial, task, hooks)
            except AgentFailure as error:
                return result({}, {"improver": error.spent}, error.fault, str(error))
            changes = {
                name: _changes(old, skill_folders.read(space.tree / name)) for name, old in shown.items()
            }
        return result(asdict(Edit(reply.value["summary"], changes)), {"improver": reply.spent})

    def _require_edit_holds(self, hooks: Hooks) -> None:
        if any(record.result.failure for record in scoring.in_arm(self.first.records, WITH)):
            raise Halt("An agent failed in the first sweep, so there is no fair mark for an edit to beat.")
        edited = self.edited()
        if not edited:
            raise Halt(
                "No edit was made." if self._failing() else "No scenario that it may learn from fails."
            )
        if not self._gained():
            raise Halt("The edit did no better on the scenarios that it was made for.")
        touched = [pair for pair in self.before if any(self._uses(pair, name) for name in edited)]
        unseen = [pair for pair in touched if pair.scenario in self.held]
        for name in edited:
            if not any(self._uses(pair, name) for pair in unseen):
                raise Halt(f"No held-out scenario uses {name}, so its edit cannot be tried. Add a scenario.")

        self._last_sweep(unseen, hooks)
        worse = [str(pair) for pair in touched if self._gain([pair]) < 0]
        if worse:
            raise Halt(f"The edit made these worse: {', '.join(worse)}.")
        if not self._gained():
            raise Halt("The edit's gain was gone in the final pass.")
        # Failing as often as before on what it never saw is no evidence for an edit.
        if self._gain(unseen) <= 0 and not all(self.latest[pair].passed for pair in unseen):
            raise Halt("The edit did not carry over: the held-out scenarios fail as they did before.")

    def _last_sweep(self, unseen: list[Pair], hooks: Hooks) -> None:
        if self.settings.final_pass:
            label, pairs = "final", list(self.before)
        else:
            label, pairs = "holdout", unseen
        self._note(label, self._sweep(pairs, hooks.within(iteration=label), salt=label))

    def _uses(self, pair: Pair, skill: str) -> bool:
        return skill in self.sweeper.scenarios[pair.scenario].skills

    def _gained(self) -> bool:
        return self._gain(self._shown(self.before)) > 0

    def _gain(self, pairs: list[Pair]) -> int:
        return sum(_score(self.latest[pair]) - _score(self.before[pair]) for pair in pairs)


def _score(scored: PairResult) -> int:
    return 0 if scored.vetoed else scored.with_skill.passed


def _side_by_side(skills: Skills) -> Content:
    return {f"{name}/{path}": file for name, content in skills.items() for path, file in content.items()}


def _changes(old: Content, new: Content) -> Changes:
    changes: Changes = {}
    for path, file in new.items():
        if path not in old or file.data != old[path].data:
            changes[path] = file.data.decode(errors="surrogateescape")
    return changes | dict.fromkeys(old.keys() - new.keys())


def _applied(old: Content, changes: Changes) -> Content:
    content = {path: file for path, file in old.items() if path not in changes}
    for path, text in changes.items():
        if text is not None:
            executable = path in old and old[path].executable
            content[path] = File(text.encode(errors="surrogateescape"), executable)
    return content
