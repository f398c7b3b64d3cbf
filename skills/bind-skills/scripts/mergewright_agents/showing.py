"""Listing, checking, resolving and explaining bindings."""

import argparse
from collections.abc import Iterable

from mergewright import files
from mergewright.agents import bindings, preflight, skill_folders
from mergewright.agents.model import Agent
from mergewright.agents.providers import PROVIDERS
from mergewright.cli import Output
from mergewright.config import NAME
from mergewright.errors import Blocked, Failure
from mergewright.files import Json
from mergewright.text import clip
from mergewright_agents.desk import Desk

NOT_IN_FORCE = (
    "Workflows ignore the edits to `agents` and `roles` until they are committed on the base branch, "
    "or approved with `mergewright init --approve`."
)
_ASKED = "A step that your own session or its subagent does is only asked, in its brief, to keep to them."


def listed(names: Iterable[str] | None, unbound: str = "as requested") -> str:
    return unbound if names is None else ", ".join(names) or "none"


def describe(agent: Agent) -> str:
    model = agent.model or "as requested"
    return f"model: {model}; tools: {listed(agent.tools)}; skills: {listed(agent.skills)}"


def facts(agent: Agent) -> Json:
    return {"id": agent.id} | {key: getattr(agent, key) for key in ("provider", "model", "tools", "skills")}


def _caveat(desk: Desk) -> list[str]:
    return [] if desk.in_force("agents") and desk.in_force("roles") else [NOT_IN_FORCE]


def agents(args: argparse.Namespace) -> Output:
    desk = Desk()
    found = list(map(desk.roster.agent, desk.roster.names()))
    lines = [
        f"{a.id} ({a.provider}; {listed(desk.roles(a.id) or ['no role'])})\n  {describe(a)}" for a in found
    ]
    lines = lines or ["No agent is configured. Begin with: add claude SKILL --role implementer"]
    data = {"agents": [facts(agent) | {"roles": desk.roles(agent.id)} for agent in found]}
    return Output("\n".join(lines + _caveat(desk)), data)


def skills(args: argparse.Namespace) -> Output:
    desk, found = Desk(), []
    for name, folder in sorted(desk.installed.installed.items()):
        try:
            allowed = bool(bindings.allowed(desk.config, desk.installed, [name]))
        except Blocked:
            allowed = False
        about = skill_folders.description(folder)
        found.append({"name": name, "path": str(folder), "allowed": allowed, "description": about})
    lines = [
        f"{one['name']}: {clip(str(one['description']), 80) if one['allowed'] else 'NOT ALLOWED'}"
        for one in found
    ]
    return Output("\n".join(lines), {"skills": found})


def check(args: argparse.Namespace) -> Output:
    desk, found = Desk(), []
    for name in [desk.agent(who).id for who in args.agents] or desk.roster.names():
        problems: list[str] = []
        try:
            agent = desk.roster.agent(name)
            problems += filter(None, [preflight.problem(agent)])
            bindings.skills_of(agent, desk.config, desk.installed)
        except Failure as problem:
            problems.append(str(problem))
        found.append({"id": name, "problems": problems})
    lines = [f"{one['id']}: " + "\n".join(one["problems"] or ["ok"]).replace("\n", "\n  ") for one in found]
    ok = not any(one["problems"] for one in found)
    text = "\n".join([*lines, *_caveat(desk)]) or "No agent is configured."
    return Output(text, {"ok": ok, "agents": found}, 0 if ok else 2)


def _resolved(desk: Desk, agent: Agent, args: argparse.Namespace) -> Json:
    folders = bindings.skills_of(agent, desk.config, desk.installed)
    names = args.skills if folders is None else list(folders)
    if folders is None and names:
        # The host may know a skill that we do not; the hash covers what is installed.
        names = list(bindings.names(names))
        folders = bindings.allowed(desk.config, desk.installed, names, pass_unknown=True)
    content = {
        name: skill_folders.read(folders[name]) if folders and name in folders else {} for name in names or ()
    }
    return {
        "agent": agent.id,
        "bound": agent.skills is not None,
        "skills": names,
        "skills_hash": None if names is None else bindings.set_hash(content),
        "paths": {name: str(folder) for name, folder in (folders or {}).items()},
        "model": agent.model or args.model,
        "tools": bindings.tools_of(agent, args.tools, desk.writes(args.agent) and not args.read_only),
    }


def _lines(found: Json) -> list[str]:
    hashed = f" ({found['skills_hash']})" if found["skills"] else ""
    default = "the host's own"
    return [
        f"skills: {listed(found['skills'], default)}{hashed}",
        f"model: {found['model'] or default}",
        f"tools: {listed(found['tools'], 'those of the role')}",
    ]


def resolve(args: argparse.Namespace) -> Output:
    desk = Desk()
    found = _resolved(desk, desk.agent(args.agent), args)
    return Output("\n".join(_lines(found)), found)


def explain(args: argparse.Namespace) -> Output:
    desk = Desk()
    agent = desk.agent(args.agent)
    found = _resolved(desk, agent, args)
    lines = [f"{agent.id} ({agent.provider}; {listed(desk.roles(agent.id) or ['no role'])})"]
    for key, line in zip(("skills", "model", "tools"), _lines(found), strict=True):
        lines += [line, f"  {_source(desk, agent, key, getattr(args, key))}"]
        if key == "skills":
            lines += [f"  {name}: {path}" for name, path in found["paths"].items()]
    offered = bindings.tools_of(agent, args.tools, writes=True) or ()
    if dropped := [tool for tool in offered if tool not in found["tools"]]:
        lines.append(f"  dropped, since a read-only role may not write: {', '.join(dropped)}")
    lines += [PROVIDERS[agent.provider].enforced, _ASKED, *_caveat(desk)]
    return Output("\n".join(lines), found | {"explanation": lines})


def _source(desk: Desk, agent: Agent, key: str, requested: object) -> str:
    if getattr(agent, key) is None:
        return "not bound, so the request passes through"
    in_project = (desk.config.project.get("agents", {}).get(agent.id) or {}).get(key) is not None
    path = desk.config.path if in_project else files.user_folder() / NAME
    return f"bound in {path}" + ("" if requested is None else "; this replaces the request")
