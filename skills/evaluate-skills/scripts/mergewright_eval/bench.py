"""Where an evaluation's agents work, how they are asked, and what they cost."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from mergewright import checks
from mergewright.agents import asking, skill_folders
from mergewright.agents.model import Reply, Spent, Task
from mergewright.agents.skill_folders import InstalledSkills
from mergewright.files import Json
from mergewright.proof import trees
from mergewright.trials.exchange import Exchange
from mergewright.trials.records import Result, Trial
from mergewright_eval.cast import BY_FILE, Member
from mergewright_eval.hooks import Hooks
from mergewright_eval.workspaces import Workspace

BRIEFS = Path(__file__).parents[2] / "references"


def brief(name: str, **fields: str) -> str:
    return Template((BRIEFS / f"{name}.md").read_text("utf-8")).substitute(fields).strip()


@dataclass(frozen=True)
class Bench:
    """What every attempt of a run shares."""

    judge: Member
    installed: InstalledSkills
    commands: checks.Checks
    exchange: Exchange | None

    @contextmanager
    def workspace(self, trial: Trial) -> Iterator[Workspace]:
        """Outside the project, whose instructions and scenarios the agent must not find."""
        if self.exchange:
            yield Workspace(self.exchange.folder / "work" / trial.id)
            return
        home = Path(tempfile.mkdtemp(prefix="mergewright-")).resolve()
        try:
            yield Workspace(home / "work")
        finally:
            trees.remove(home)

    def ask(self, role: str, member: Member, trial: Trial, task: Task, hooks: Hooks) -> Reply:
        if self.exchange and member.agent.provider == BY_FILE:
            offer = [skill_folders.listing(task.skills)] if task.skills else []
            prompt = "\n\n".join([*offer, task.prompt])
            return Reply(self.exchange.ask(trial, task.kind, prompt, task.cwd, task.schema))
        with hooks.within(role=role, agent=member.agent.id, workspace=str(task.cwd)).around("agent") as stage:
            reply = asking.ask(member.agent, task)
            stage.results = {"answer": reply.value, "spent": asdict(reply.spent)}
        return reply

    def own_skills(self, member: Member, space: Workspace) -> tuple[Path, ...]:
        return skill_folders.install(member.skills, space.home / "skills", self.installed)


def result(value: Json, spent: Mapping[str, Spent], failure: str | None = None, detail: str = "") -> Result:
    """The whole cost is unknown if a part is, so that the ceiling is never kept on half the bill."""
    started = {role: one for role, one in spent.items() if one.seconds}
    total = sum(started.values(), Spent())
    priced = failure or all(one.cost_usd is not None for one in started.values())
    value = value | {"spent": {role: asdict(one) for role, one in started.items()}}
    cost = total.cost_usd if priced else None
    return Result(value, failure, detail, total.seconds or None, cost, total.tokens or None)
