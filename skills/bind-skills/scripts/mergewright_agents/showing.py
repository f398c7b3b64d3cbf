"""Listing, checking, resolving and explaining bindings."""

import argparse
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from mergewright import files
from mergewright.agents import bindings, preflight, skill_folders
from mergewright.agents.model import Agent
from mergewright.agents.providers import PROVIDERS
from mergewright.cli import Output
from mergewright.config import NAME
from mergewright.errors import Blocked, Failure
from mergewright.files import Json
from mergewright.text import clip
from mergewright_agents.project import Project

NOT_IN_FORCE = (
    "Workflows ignore the edits to `agents` and `roles` until they are committed on the base branch, "
    "or approved with `mergewright init --approve`."
)
_HOSTS_OWN = "the host's own"
_ASKED = "A step that your own session or its subagent does is only asked, in its brief, to keep to them."


@dataclass(frozen=True)
class InstalledSkill:
    name: str
    path: str
    allowed: bool
    description: str

    def line(self) -> str:
        about = clip(self.description, 80) if self.allowed else "NOT ALLOWED"
        return f"{self.name}: {about}"


@dataclass(frozen=True)
class CheckedAgent:
    id: str
    problems: list[str]

    def line(self) -> str:
        found = "\n".join(self.problems) or "ok"
        return f"{self.id}: " + found.replace("\n", "\n  ")


@dataclass(frozen=True)
class Resolved:
    """What an agent would be given. None leaves the choice to the host or the role."""

    agent: str
    bound: bool
    skills: list[str] | None
    skills_hash: str | None
    paths: dict[str, str]
    model: str | None
    tools: tuple[str, ...] | None

    def skills_line(self) -> str:
        line = f"skills: {listed(self.skills, _HOSTS_OWN)}"
        return f"{line} ({self.skills_hash})" if self.skills else line

    def model_line(self) -> str:
        return f"model: {self.model or _HOSTS_OWN}"

    def tools_line(self) -> str:
        return f"tools: {listed(self.tools, 'those of the role')}"


def listed(names: Iterable[str] | None, unbound: str = "as requested") -> str:
    return unbound if names is None else ", ".join(names) or "none"


def describe(agent: Agent) -> str:
    model = agent.model or "as requested"
    return f"model: {model}; tools: {listed(agent.tools)}; skills: {listed(agent.skills)}"


def facts(agent: Agent) -> Json:
    return {
        "id": agent.id,
        "provider": agent.provider,
        "model": agent.model,
        "tools": agent.tools,
        "skills": agent.skills,
    }


def _caveat(project: Project) -> list[str]:
    return [] if project.in_force("agents") and project.in_force("roles") else [NOT_IN_FORCE]


def _heading(project: Project, agent: Agent) -> str:
    roles = ", ".join(project.roles(agent.id)) or "no role"
    return f"{agent.id} ({agent.provider}; {roles})"


def agents(args: argparse.Namespace) -> Output:
    project = Project()
    found = [project.roster.agent(name) for name in project.roster.names()]
    lines = [f"{_heading(project, agent)}\n  {describe(agent)}" for agent in found]
    if not lines:
        lines = ["No agent is configured. Begin with: add claude SKILL --role implementer"]
    data = {"agents": [facts(agent) | {"roles": project.roles(agent.id)} for agent in found]}
    return Output("\n".join(lines + _caveat(project)), data)


def skills(args: argparse.Namespace) -> Output:
    project = Project()
    folders = sorted(project.installed.installed.items())
    found = [_installed_skill(project, name, folder) for name, folder in folders]
    text = "\n".join(skill.line() for skill in found)
    return Output(text, {"skills": [asdict(skill) for skill in found]})


def _installed_skill(project: Project, name: str, folder: Path) -> InstalledSkill:
    try:
        allowed = bool(bindings.allowed(project.config, project.installed, [name]))
    except Blocked:
        allowed = False
    return InstalledSkill(name, str(folder), allowed, skill_folders.description(folder))


def check(args: argparse.Namespace) -> Output:
    project = Project()
    names = [project.agent(who).id for who in args.agents] or project.roster.names()
    found = [_checked(project, name) for name in names]
    ok = not any(agent.problems for agent in found)
    lines = [agent.line() for agent in found] + _caveat(project)
    text = "\n".join(lines) or "No agent is configured."
    return Output(text, {"ok": ok, "agents": [asdict(agent) for agent in found]}, 0 if ok else 2)


def _checked(project: Project, name: str) -> CheckedAgent:
    problems = []
    try:
        agent = project.roster.agent(name)
        if problem := preflight.problem(agent):
            problems.append(problem)
        bindings.skills_of(agent, project.config, project.installed)
    except Failure as failure:
        problems.append(str(failure))
    return CheckedAgent(name, problems)


def _resolved(project: Project, agent: Agent, args: argparse.Namespace) -> Resolved:
    folders = bindings.skills_of(agent, project.config, project.installed)
    if folders is not None:
        names = list(folders)
    elif args.skills:
        # The host may know a skill that we do not; the hash covers what is installed.
        names = list(bindings.names(args.skills))
        folders = bindings.allowed(project.config, project.installed, names, pass_unknown=True)
    else:
        names = args.skills
        folders = {}
    writes = project.writes(args.agent) and not args.read_only
    return Resolved(
        agent=agent.id,
        bound=agent.skills is not None,
        skills=names,
        skills_hash=None if names is None else _hash(names, folders),
        paths={name: str(folder) for name, folder in folders.items()},
        model=agent.model or args.model,
        tools=bindings.tools_of(agent, args.tools, writes),
    )


def _hash(names: list[str], folders: dict[str, Path]) -> str:
    content = {name: skill_folders.read(folders[name]) if name in folders else {} for name in names}
    return bindings.set_hash(content)


def resolve(args: argparse.Namespace) -> Output:
    project = Project()
    found = _resolved(project, project.agent(args.agent), args)
    lines = [found.skills_line(), found.model_line(), found.tools_line()]
    return Output("\n".join(lines), asdict(found))


def explain(args: argparse.Namespace) -> Output:
    project = Project()
    agent = project.agent(args.agent)
    found = _resolved(project, agent, args)
    lines = [
        _heading(project, agent),
        found.skills_line(),
        f"  {_source(project, agent, 'skills', args.skills)}",
        *(f"  {name}: {path}" for name, path in found.paths.items()),
        found.model_line(),
        f"  {_source(project, agent, 'model', args.model)}",
        found.tools_line(),
        f"  {_source(project, agent, 'tools', args.tools)}",
    ]
    offered = bindings.tools_of(agent, args.tools, writes=True) or ()
    dropped = [tool for tool in offered if tool not in (found.tools or ())]
    if dropped:
        lines.append(f"  dropped, since a read-only role may not write: {', '.join(dropped)}")
    lines += [PROVIDERS[agent.provider].enforced, _ASKED, *_caveat(project)]
    return Output("\n".join(lines), asdict(found) | {"explanation": lines})


def _source(project: Project, agent: Agent, key: str, requested: object) -> str:
    if getattr(agent, key) is None:
        return "not bound, so the request passes through"
    entry = project.config.project.get("agents", {}).get(agent.id) or {}
    path = files.user_folder() / NAME if entry.get(key) is None else project.config.path
    if requested is None:
        return f"bound in {path}"
    return f"bound in {path}; this replaces the request"
