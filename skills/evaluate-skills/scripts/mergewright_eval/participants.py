"""Who takes part. Misconfigured agents are found here, before anything runs."""

import argparse
from dataclasses import asdict, dataclass

from mergewright.agents import bindings, preflight, skill_folders
from mergewright.agents.model import Agent
from mergewright.agents.roster import Roster
from mergewright.agents.skill_folders import Content, InstalledSkills
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.text import say

BY_FILE = "file"  # the provider of an agent whose requests are handed over as files


@dataclass(frozen=True)
class Participant:
    agent: Agent
    skills: dict[str, Content]  # its own binding


@dataclass(frozen=True)
class Skip:
    """A misconfigured agent."""

    id: str
    reason: str
    roles: list[str]


@dataclass(frozen=True)
class Participants:
    listed: list[str]  # every tester, skipped or not
    testers: dict[str, Participant]
    judge: Participant
    improver: Participant | None  # None if skipped, or not needed
    skipped: list[Skip]

    @property
    def skipped_ids(self) -> list[str]:
        return [skip.id for skip in self.skipped]


def assemble(config: Config, installed: InstalledSkills, args: argparse.Namespace) -> Participants:
    roster = Roster.live(config)
    roles = ["testers", "judge"]
    if args.improve:
        roles.append("improver")
    names = {role: _names(roster, role, args) for role in roles}

    def examine(name: str) -> Participant | Skip:
        if name == BY_FILE and args.by_file:
            return Participant(Agent(BY_FILE, BY_FILE), {})
        its_roles = [role for role in roles if name in names[role]]
        return _examine(roster.agent(name), its_roles, config, installed)

    judge_name = names["judge"][0]
    judge = examine(judge_name)
    if isinstance(judge, Skip):
        raise Blocked(
            f"The judge, {judge_name}, is misconfigured: {judge.reason}. Nothing was run.",
            skipped=[asdict(Skip(judge_name, judge.reason, ["judge"]))],
        )

    fit = {judge_name: judge}
    skipped = []
    for name in dict.fromkeys(name for role in roles for name in names[role] if name != judge_name):
        found = examine(name)
        if isinstance(found, Skip):
            say(f"Skipping {name}: {found.reason}")
            skipped.append(found)
        else:
            fit[name] = found
    testers = {name: fit[name] for name in names["testers"] if name in fit}
    improver = fit.get(names["improver"][0]) if args.improve else None
    return Participants(names["testers"], testers, judge, improver, skipped)


def _examine(
    agent: Agent, roles: list[str], config: Config, installed: InstalledSkills
) -> Participant | Skip:
    try:
        bound = bindings.skills_of(agent, config, installed) or {}
    except Blocked as refusal:
        return Skip(agent.id, str(refusal), roles)
    if problem := preflight.problem(agent):
        return Skip(agent.id, problem, roles)
    return Participant(agent, {name: skill_folders.read(folder) for name, folder in bound.items()})


def _names(roster: Roster, role: str, args: argparse.Namespace) -> list[str]:
    everyone = args.agent or (args.by_file and BY_FILE)
    chosen = getattr(args, role) or everyone or roster.roles.get(role) or preflight.running_host()
    if not chosen:
        raise Usage(
            f"No agent has the role `{role}`. Set `roles.{role}` in mergewright.yaml, pass --agent claude "
            "or codex, or hand the requests to subagents with --by-file DIR."
        )
    return list(dict.fromkeys([chosen] if isinstance(chosen, str) else chosen))
