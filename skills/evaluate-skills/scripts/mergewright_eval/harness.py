"""Where an evaluation's agents work, how they are asked, and what they cost."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from mergewright import checks
from mergewright.agents import asking, skill_folders
from mergewright.agents.model import Reply, Task
from mergewright.agents.skill_folders import InstalledSkills
from mergewright.proof import trees
from mergewright.trials.exchange import Exchange
from mergewright.trials.records import Trial
from mergewright_eval.hooks import Hooks
from mergewright_eval.participants import BY_FILE, Participant
from mergewright_eval.workspaces import Workspace

BRIEFS = Path(__file__).parents[2] / "references"


def brief(name: str, **fields: str) -> str:
    return Template((BRIEFS / f"{name}.md").read_text("utf-8")).substitute(fields).strip()


@dataclass(frozen=True)
class Harness:
    """What every attempt of a run shares."""

    judge: Participant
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

    def ask(self, role: str, participant: Participant, trial: Trial, task: Task, hooks: Hooks) -> Reply:
        if self.exchange and participant.agent.provider == BY_FILE:
            offer = [skill_folders.listing(task.skills)] if task.skills else []
            prompt = "\n\n".join([*offer, task.prompt])
            return Reply(self.exchange.ask(trial, task.kind, prompt, task.cwd, task.schema))
        hooks = hooks.within(role=role, agent=participant.agent.id, workspace=str(task.cwd))
        with hooks.around("agent") as stage:
            reply = asking.ask(participant.agent, task)
            stage.results = {"answer": reply.value, "spent": asdict(reply.spent)}
        return reply

    def own_skills(self, participant: Participant, space: Workspace) -> tuple[Path, ...]:
        return skill_folders.install(participant.skills, space.home / "skills", self.installed)
