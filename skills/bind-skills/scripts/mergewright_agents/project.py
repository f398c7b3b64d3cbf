"""What every command starts from: the config as it stands, and the invoking user's skills."""

import io
from contextlib import redirect_stderr, suppress
from pathlib import Path

from mergewright.agents.model import Agent
from mergewright.agents.roster import ROLES, SECTIONS, Roster, config_here
from mergewright.agents.skill_folders import InstalledSkills
from mergewright.errors import Usage

READ_ONLY_ROLES = ("reviewer", "judge")


class Project:
    def __init__(self) -> None:
        # These commands start no `command` agent, so they can show an edit that is not yet committed.
        self.config = config_here()
        self.roster = Roster.live(self.config)
        self.root: Path = self.roster.home
        self.installed = InstalledSkills(self.root)

    def name(self, who: str) -> str:
        """The agent that `who` means: itself, or the holder of that role."""
        if who in self.roster.agents or who not in ROLES["properties"]:
            return who
        holders = self.roster.holders(who)
        if not holders:
            fix = f"Name one: `add claude SKILL --role {who}`"
            if who == "testers":
                fix = "Set `roles.testers`"
            raise Usage(f"No agent has the role {who}. {fix}.")
        if len(holders) > 1:
            raise Usage(f"Several agents are {who}. Name one of them: {', '.join(holders)}.")
        return holders[0]

    def agent(self, who: str) -> Agent:
        return self.roster.agent(self.name(who))

    def roles(self, name: str) -> list[str]:
        return [role for role in self.roster.roles if name in self.roster.holders(role)]

    def writes(self, who: str) -> bool:
        """False for a read-only role, and for an agent all of whose roles are read-only."""
        is_role = self.name(who) != who
        roles = [who] if is_role else self.roles(who)
        return not roles or not set(roles) <= set(READ_ONLY_ROLES)

    def in_force(self, key: str) -> bool:
        """Would a workflow use this key of the project's file as it stands?"""
        repo = self.config.repo
        try:
            base = repo.default_branch() if repo else "HEAD"
        except Usage:
            base = "HEAD"
        # `trusted` warns that it ignores an uncommitted edit, which is untrue of these commands.
        with redirect_stderr(io.StringIO()), suppress(Usage):
            trusted = self.config.trusted(base, (key,), SECTIONS[key])
            return bool(trusted == self.config.section(key, SECTIONS[key]))
        return False
