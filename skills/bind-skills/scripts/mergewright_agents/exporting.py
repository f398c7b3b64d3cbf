"""An agent as a Claude Code subagent definition."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from mergewright import files, reading
from mergewright.agents import bindings, claude, skill_folders
from mergewright.agents.model import Agent
from mergewright.cli import Output
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.text import slug
from mergewright_agents.project import Project

Skills = Mapping[str, Path] | None  # None if the agent is not bound to any list
_MARK = "<!-- Written by mergewright from mergewright.yaml. Export it again after a change there. -->"
_NOTE = "Claude Code reads it as it is: your skills and `skills.deny` are checked only now."


def export(args: argparse.Namespace) -> Output:
    import yaml

    project = Project()
    agent = project.agent(args.agent)
    writes = project.writes(args.agent) and not args.read_only
    name = slug(agent.id).lower().replace("_", "-")
    path = args.out or project.root / ".claude/agents" / f"{name}.md"
    if path.exists() and _MARK not in reading.read_text(path):
        raise Usage(f"{path} was not written by mergewright. Move it away, or pass --out.")

    skills = bindings.skills_of(agent, project.config, project.installed)
    matter = _front_matter(name, agent, skills, writes)
    front = yaml.safe_dump(matter, sort_keys=False, allow_unicode=True, width=1000)
    body = _body(skills, writes, project.root)
    files.write(path, f"---\n{front}---\n{_MARK}\n\n{body}\n")
    return Output(f"Wrote {path}.\n{_NOTE}", {"path": str(path), **matter})


def _front_matter(name: str, agent: Agent, skills: Skills, writes: bool) -> Json:
    matter: Json = {
        "name": name,
        "description": f"The mergewright agent {agent.id}. Use when asked for by name.",
    }
    if agent.model and agent.provider == "claude":
        matter["model"] = agent.model
    if tools := _tools(agent, skills, writes):
        matter["tools"] = ", ".join(tools)
    if skills is not None:
        # `skills` only preloads, so the Skill tool must go for the set to be the whole set.
        matter["disallowedTools"] = "Skill"
    if skills:
        matter["skills"] = list(skills)
    return matter


def _tools(agent: Agent, skills: Skills, writes: bool) -> list[str] | None:
    """None for every tool."""
    requested = None if writes else claude.READING
    tools = bindings.tools_of(agent, requested, writes)
    if tools is None:
        return None
    # A rule's pattern, as in `Bash(git *)`, means nothing in a definition.
    whole = [tool for tool in tools if tool == bindings.tool_name(tool)]
    if skills is not None:
        whole = [tool for tool in whole if tool != "Skill"]
    if not whole:  # To Claude Code an empty list is every tool.
        raise Usage(f"A subagent needs at least one whole tool, and {agent.id} is left with none.")
    return whole


def _body(skills: Skills, writes: bool, root: Path) -> str:
    task = "Do the task that you are given."
    if not writes:
        task += " Change no file."
    if skills is None:
        return task
    if not skills:
        return f"{task}\nUse no skill."
    # Claude Code passes over a skill that it has not installed, so the files are named too.
    listing = skill_folders.listing(tuple(skills.values())).replace(f"({root}/", "(")
    return f"{task}\n{listing}\nUse no other skill."
