"""Who takes part. Misconfigured agents are found here, before anything runs."""

import argparse
from dataclasses import dataclass
from functools import cache

from mergewright.agents import bindings, preflight, skill_folders
from mergewright.agents.model import Agent
from mergewright.agents.roster import Roster
from mergewright.agents.skill_folders import Content, InstalledSkills
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.files import Json
from mergewright.text import say

BY_FILE = "file"  # the provider of an agent whose requests are handed over as files


@dataclass(frozen=True)
class Member:
    agent: Agent
    skills: dict[str, Content]  # its own binding


@dataclass(frozen=True)
class Cast:
    listed: list[str]  # every tester, skipped or not
    testers: dict[str, Member]
    judge: Member
    improver: Member | None  # None if skipped, or not needed
    skipped: list[Json]


def assemble(config: Config, installed: InstalledSkills, args: argparse.Namespace) -> Cast:
    roster = Roster.live(config)
    wanted = ("testers", "judge", *(["improver"] if args.improve else []))
    names = {role: _names(roster, role, args) for role in wanted}

    @cache
    def vet(name: str) -> Member | str:
        if name == BY_FILE and args.by_file:
            return Member(Agent(BY_FILE, BY_FILE), {})
        agent = roster.agent(name)
        try:
            bound = bindings.skills_of(agent, config, installed) or {}
        except Blocked as problem:
            return str(problem)
        return preflight.problem(agent) or Member(
            agent, {n: skill_folders.read(at) for n, at in bound.items()}
        )

    judge = vet(names["judge"][0])
    if isinstance(judge, str):
        skip = {"id": names["judge"][0], "reason": judge, "roles": ["judge"]}
        raise Blocked(f"The judge, {skip['id']}, is misconfigured: {judge}. Nothing was run.", skipped=[skip])
    found = {name: vet(name) for listed in names.values() for name in listed}
    skipped = [
        {"id": name, "reason": reason, "roles": [role for role in wanted if name in names[role]]}
        for name, reason in found.items()
        if isinstance(reason, str)
    ]
    for skip in skipped:
        say(f"Skipping {skip['id']}: {skip['reason']}")
    fit = {name: member for name, member in found.items() if isinstance(member, Member)}
    testers = {name: fit[name] for name in names["testers"] if name in fit}
    improver = fit.get(names["improver"][0]) if args.improve else None
    return Cast(names["testers"], testers, judge, improver, skipped)


def _names(roster: Roster, role: str, args: argparse.Namespace) -> list[str]:
    everyone = args.agent or (args.by_file and BY_FILE)
    chosen = getattr(args, role) or everyone or roster.roles.get(role) or preflight.running_host()
    if not chosen:
        raise Usage(
            f"No agent has the role `{role}`. Set `roles.{role}` in mergewright.yaml, pass --agent claude "
            "or codex, or hand the requests to subagents with --by-file DIR."
        )
    return list(dict.fromkeys([chosen] if isinstance(chosen, str) else chosen))
