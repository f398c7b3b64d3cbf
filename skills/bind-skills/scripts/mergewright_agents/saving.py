"""Changing a binding: checked for its author, then written with the file's comments kept."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from mergewright import config, files, shapes
from mergewright.agents import bindings
from mergewright.agents.model import Agent
from mergewright.agents.roster import HOSTS
from mergewright.cli import Output
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.yaml_editing import config_file
from mergewright.yaml_editing.config_file import Edits, Keys
from mergewright_agents import showing
from mergewright_agents.project import Project


def add(args: argparse.Namespace) -> Output:
    if not (args.skills or args.none or args.model or args.tools or args.role or args.provider):
        raise Usage("Name a skill to bind, or pass --none, --model, --tools or --role.")
    if args.skills and args.none:
        raise Usage("--none binds no skill, so name none.")
    with files.locked(_lock()):
        project = Project()
        name = project.name(args.agent)
        agent = _target(project, name, args)
        edits = _agent_edits(name, _additions(project, agent, args))
        if args.role:
            edits["roles", args.role] = name
        return _save(project, name, args, edits)


def remove(args: argparse.Namespace) -> Output:
    """Never checks what is left: taking out a skill that is gone must always work."""
    if not (args.skills or args.tools or args.model or args.all):
        raise Usage("Name a skill to remove, or pass --model, --tools or --all.")
    with files.locked(_lock()):
        project = Project()
        agent = project.agent(args.agent)
        edits = _agent_edits(agent.id, _removals(agent, args))
        return _save(project, agent.id, args, edits)


def _additions(project: Project, agent: Agent, args: argparse.Namespace) -> Json:
    """The new values for the agent's entry in the config."""
    changes: Json = {}
    if agent.id not in _entries(project, args) and not agent.command:
        changes["provider"] = agent.provider
    if args.skills or args.none:
        skills = [] if args.none else _joined(agent.skills, args.skills)
        bindings.allowed(project.config, project.installed, skills)
        changes["skills"] = skills
    if args.tools:
        changes["tools"] = _joined(agent.tools, args.tools)
    if args.model:
        changes["model"] = args.model
    return changes


def _removals(agent: Agent, args: argparse.Namespace) -> Json:
    """The new values for the agent's entry in the config. None removes a key."""
    skills = _without(agent.skills or (), args.skills, f"skills of {agent.id}")
    tools = _without(agent.tools or (), args.tools, f"tools of {agent.id}")
    if args.all:
        return {"skills": None, "tools": None, "model": None}
    changes: Json = {}
    if args.model:
        changes["model"] = None
    if args.skills:
        changes["skills"] = skills
    if args.tools:
        changes["tools"] = tools
    return changes


def _joined(bound: Sequence[str] | None, added: Sequence[str]) -> list[str]:
    return list(bindings.names([*(bound or ()), *added]))


def _without(bound: Sequence[str], removed: Sequence[str], what: str) -> list[str]:
    for name in removed:
        if name not in bound:
            raise Usage(f"{name!r} is not among the {what}; {shapes.nearest(name, bound)}")
    return [name for name in bound if name not in removed]


def _agent_edits(name: str, changes: Json) -> dict[Keys, object]:
    return {("agents", name, key): value for key, value in changes.items()}


def _lock() -> Path:
    return files.user_folder() / "edit.lock"


def _entries(project: Project, args: argparse.Namespace) -> Json:
    file = project.config.user if args.user else project.config.project
    return dict(file.get("agents") or {})


def _target(project: Project, name: str, args: argparse.Namespace) -> Agent:
    if name not in project.roster.agents and name not in HOSTS:
        if not args.provider:
            known = shapes.nearest(name, [*project.roster.agents, *HOSTS])
            raise Usage(f"There is no agent {name!r}; {known}\nTo make one, add --provider claude or codex.")
        return Agent(name, args.provider)
    agent = project.roster.agent(name)
    if args.provider not in (None, agent.provider):
        raise Usage(f"{name} is a {agent.provider} agent already. Give the new one another name.")
    return agent


def _sets(file: Json, keys: Keys) -> bool:
    value = file.get(keys[0])
    return value is not None and (len(keys) == 1 or _sets(value, keys[1:]))


def _is_personal(project: Project, name: str, args: argparse.Namespace, edits: Edits) -> bool:
    """Whether to save in the user's file. What only that file says never moves into the team's."""
    user, team = project.config.user, project.config.project
    changed = [keys for keys in edits if keys[-1] != "provider"]
    own = [keys for keys in [("agents", name), *changed] if _sets(user, keys) and not _sets(team, keys)]
    if not args.user and not any(keys[0] == "agents" for keys in own):
        return False
    for keys in changed:
        if _sets(team, keys):
            fix = "Drop --user" if args.user else f"Change it apart from `{'.'.join(own[0])}`, which is yours"
            raise Usage(f"The project sets `{'.'.join(keys)}`, which outranks your own. {fix}.")
    return True


def _save(project: Project, name: str, args: argparse.Namespace, edits: Edits) -> Output:
    sections = {keys[0] for keys in edits}
    if _is_personal(project, name, args, edits):
        path = files.user_folder() / config.NAME
        trusted = []
    else:
        path = project.root / config.NAME
        # Approve our own edit only where that approves nobody else's.
        trusted = [key for key in sections if project.in_force(key)]

    before = path.read_bytes() if path.exists() else b""
    files.write(path.resolve(), config_file.set_keys(before, edits, str(path)))
    after = Project()
    to_approve = [key for key in trusted if key in after.config.project]
    if to_approve:
        after.config.approve(*to_approve)

    agent = after.roster.agent(name)
    lines = [f"{name}: {showing.describe(agent)}", f"Saved in {path}."]
    if agent.skills == () and args.skills:
        lines.append("The list is now empty, so no skill is offered. `remove --all` lifts the binding.")
    if not after.roles(name):
        lines.append(
            f"{name} has no role, so only `--agent {name}` uses it. `add {name} --role ROLE` gives one."
        )
    if not all(map(after.in_force, sections)):
        lines.append(showing.NOT_IN_FORCE)
    return Output("\n".join(lines), showing.facts(agent) | {"path": str(path)})
