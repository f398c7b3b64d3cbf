"""Self-improvement: an improver edits a copy, and the edit must hold on scenarios that it never saw."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from mergewright import shapes
from mergewright.agents import bindings, skill_folders
from mergewright.agents.model import AgentFailure, Task
from mergewright.agents.skill_folders import File
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.text import clip, digest, fence, say
from mergewright.trials.records import Record, Result, Trial
from mergewright_eval import scoring
from mergewright_eval.bench import brief, result
from mergewright_eval.cast import Member
from mergewright_eval.hooks import Hooks
from mergewright_eval.scenarios import Scenario
from mergewright_eval.scoring import Pair, pair_of
from mergewright_eval.sweeps import Skills, Sweeper, Swept

_ANSWER = shapes.obj({"summary": shapes.TEXT})
_TOOLS = ("Read", "Grep", "Glob", "Edit", "Write")  # no shell, with which to look for the scenarios


def held_out(scenarios: Iterable[Scenario]) -> set[str]:
    """For each set of skills: the scenarios marked `holdout`, or else every third, and at least one."""
    groups: dict[frozenset[str], list[Scenario]] = {}
    for scenario in sorted(scenarios, key=lambda scenario: digest(scenario.name)):
        groups.setdefault(frozenset(scenario.skills), []).append(scenario)
    held = set()
    for group in groups.values():
        held |= {one.name for one in [one for one in group if one.holdout] or group[1::3]}
    if not held or len(held) == sum(map(len, groups.values())):
        raise Usage("--improve needs two scenarios of a skill: one to learn from, and one to hold out.")
    return held


class Halt(Exception):
    """The loop can go no further, and no edit is offered."""


@dataclass
class Improvement:
    sweeper: Sweeper
    settings: Json
    original: Skills
    held: set[str]
    skills: Skills = field(init=False)  # the copy
    before: dict[Pair, Json] = field(default_factory=dict)
    latest: dict[Pair, Json] = field(default_factory=dict)
    records: dict[Pair, list[Record]] = field(default_factory=dict)
    iterations: list[Json] = field(default_factory=list)
    progress: Swept = field(default_factory=Swept)  # of everything after the first sweep

    def __post_init__(self) -> None:
        self.skills = self.original

    def run(self, hooks: Hooks, arms: tuple[str, ...]) -> tuple[Swept, Json]:
        """The sweep of the skills as they are, and what came of editing them."""
        first = Swept()
        try:
            for number in range(1, self.settings["iterations"] + 1):
                inner = hooks.within(iteration=number)
                with inner.around("iteration") as stage:
                    if number == 1:
                        first = self.sweeper.sweep(self.sweeper.every_pair(), self.skills, arms, inner)
                        self.before = {pair_of(pair): pair for pair in first.pairs}
                    swept = first if number == 1 else self._sweep(self._rerun(), inner)
                    stage.results = {"pairs": swept.pairs}
                    halt = self._end_iteration(number, swept, inner)
                if halt:
                    raise halt
                if "edit" not in self.iterations[-1]:
                    break
            if any(record.result.failure for record in first.records if record.trial.arm == "with"):
                raise Halt(
                    "An agent failed in the first sweep, so there is no fair mark for an edit to beat."
                )
            outcome = self._decide(hooks)
        except Halt as halt:
            outcome = {"offered": False, "reason": str(halt)}
        return first, outcome | {"holdout": sorted(self.held), "iterations": self.iterations}

    def edited(self) -> list[str]:
        return [name for name in self.skills if self.skills[name] != self.original[name]]

    def _sweep(self, pairs: list[Pair], hooks: Hooks, salt: str = "") -> Swept:
        swept = self.sweeper.sweep(pairs, self.skills, ("with",), hooks, salt)
        self.progress.add(swept)
        return swept

    def _note(self, label: int | str, swept: Swept) -> None:
        self.iterations.append({"iteration": label, "pairs": swept.pairs})
        self.latest |= {pair_of(pair): pair for pair in swept.pairs}
        for pair in map(pair_of, swept.pairs):
            self.records[pair] = [r for r in swept.records if pair_of(r.result.value) == pair]
        if not swept.complete:
            raise Halt("The evaluation has not ended.")

    def _end_iteration(self, number: int, swept: Swept, hooks: Hooks) -> Halt | None:
        """A halt is returned, so that the iteration's hook sees an iteration that finished."""
        try:
            self._note(number, swept)
            if not self.sweeper.cast.improver:
                raise Halt("The improver was skipped, so the run halted after this iteration.")
            # An edit after the last iteration could not be tried.
            if (lessons := self._lessons()) and number < self.settings["iterations"]:
                self._edit(self.sweeper.cast.improver, number, lessons, hooks)
        except Halt as halt:
            return halt
        return None

    def _failing(self) -> list[Pair]:
        return [pair for pair, now in self.latest.items() if not now["passed"] and pair[0] not in self.held]

    def _rerun(self) -> list[Pair]:
        failing, scope = self._failing(), self.settings["rerun"]
        names = {name for name, _ in failing}
        shown = [pair for pair in self.latest if pair[0] not in self.held]
        return {"failed-pairs": failing, "failed-scenarios": [p for p in shown if p[0] in names]}.get(
            scope, shown
        )

    def _lessons(self) -> list[Json]:
        """What the improver is shown. An agent's own failure is no fault of a skill."""
        lessons = []
        for pair in self._failing():
            missed = [
                r.result.value for r in self.records[pair] if not r.result.failure and scoring.faults(r)
            ]
            scenario, now = self.sweeper.scenarios[pair[0]], self.latest[pair]
            if missed or now["vetoed"]:
                facts = {"skills": scenario.skills, "request": scenario.prompt, "faults": now["reasons"]}
                lessons.append(facts | (_example(missed[0]) if missed else {}))
        return lessons

    def _edit(self, improver: Member, number: int, lessons: list[Json], hooks: Hooks) -> None:
        names = sorted({name for lesson in lessons for name in lesson["skills"]})
        shown = {name: self.skills[name] for name in names}
        trial = Trial(
            "improver", "edit", number, digest([bindings.set_hash(shown), lessons, improver.agent.id])
        )
        done = self.sweeper.run([trial], lambda _: self._ask(trial, improver, shown, lessons, hooks))
        self.progress.add(done)
        if not done.complete:
            raise Halt("The evaluation has not ended.")
        if (edit := done.records[0].result).failure:
            raise Halt(edit.detail)
        if not any(edit.value["changes"].values()):
            say("The improver changed nothing.")
            return
        self.skills = {
            name: _applied(old, edit.value["changes"].get(name, {})) for name, old in self.skills.items()
        }
        self.iterations[-1]["edit"] = edit.value["summary"]

    def _ask(
        self, trial: Trial, improver: Member, shown: Skills, lessons: list[Json], hooks: Hooks
    ) -> Result:
        bench = self.sweeper.bench
        with bench.workspace(trial) as space:
            flat = {
                f"{name}/{path}": file for name, content in shown.items() for path, file in content.items()
            }
            space.once("start", lambda: space.create(flat))
            failures = fence(json.dumps(lessons, indent=1, ensure_ascii=False), "json")
            prompt = brief("improver", skills=", ".join(shown), failures=failures)
            task = Task(
                "improve", prompt, space.tree, _ANSWER, True, None, _TOOLS, bench.own_skills(improver, space)
            )
            try:
                reply = bench.ask("improver", improver, trial, task, hooks)
            except AgentFailure as error:
                return result({}, {"improver": error.spent}, error.fault, str(error))
            changes = {
                name: _changes(old, skill_folders.read(space.tree / name)) for name, old in shown.items()
            }
        return result({**reply.value, "changes": changes}, {"improver": reply.spent})

    def _decide(self, hooks: Hooks) -> Json:
        edited = self.edited()
        if not edited:
            raise Halt(
                "No edit was made." if self._failing() else "No scenario that it may learn from fails."
            )
        if not self._gained():
            raise Halt("The edit did no better on the scenarios that it was made for.")
        label = "final" if self.settings["final_pass"] else "holdout"
        touched = [p for p in self.before if {*self.sweeper.scenarios[p[0]].skills} & {*edited}]
        unseen = [pair for pair in touched if pair[0] in self.held]
        for name in edited:
            if not any(name in self.sweeper.scenarios[scenario].skills for scenario, _ in unseen):
                raise Halt(f"No held-out scenario uses {name}, so its edit cannot be tried. Add a scenario.")
        pairs = list(self.before) if label == "final" else unseen
        self._note(label, self._sweep(pairs, hooks.within(iteration=label), salt=label))
        if worse := [pair for pair in touched if _score(self.latest[pair]) < _score(self.before[pair])]:
            raise Halt(f"The edit made these worse: {', '.join(map('/'.join, worse))}.")
        if not self._gained():
            raise Halt("The edit's gain was gone in the final pass.")
        # Failing as often as before on what it never saw is no evidence for an edit.
        if not (self._gain(unseen) > 0 or all(self.latest[pair]["passed"] for pair in unseen)):
            raise Halt("The edit did not carry over: the held-out scenarios fail as they did before.")
        return {"offered": True, "reason": "The edit holds on scenarios that the improver never saw."}

    def _gained(self) -> bool:
        return self._gain([pair for pair in self.before if pair[0] not in self.held]) > 0

    def _gain(self, pairs: list[Pair]) -> int:
        return sum(_score(self.latest[pair]) - _score(self.before[pair]) for pair in pairs)


def _score(pair: Json) -> int:
    return 0 if pair["vetoed"] else int(pair["with"]["passed"])


def _example(attempt: Json) -> Json:
    return {
        "judge": [point for point in attempt["acceptance"] if not point["met"]],
        "failed_checks": [check for check in attempt["checks"] if not check["passed"]],
        "answer": clip(attempt["answer"], 3000),
        "diff": clip(attempt["diff"], 5000),
    }


def _changes(old: skill_folders.Content, new: skill_folders.Content) -> Json:
    """Each changed file's text, or None if it is gone."""
    edited = {
        p: f.data.decode(errors="surrogateescape") for p, f in new.items() if f.data != old.get(p, (None,))[0]
    }
    return edited | dict.fromkeys(old.keys() - new.keys())


def _applied(old: skill_folders.Content, changes: Json) -> skill_folders.Content:
    kept = {path: file for path, file in old.items() if path not in changes}
    return kept | {
        path: File(text.encode(errors="surrogateescape"), path in old and old[path].executable)
        for path, text in changes.items()
        if text is not None
    }
