"""An agent as a Claude Code subagent definition."""

import argparse
import re

from mergewright import files, reading
from mergewright.agents import bindings, claude, skill_folders
from mergewright.cli import Output
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.text import slug
from mergewright_agents.desk import Desk

_MARK = "<!-- Written by mergewright from mergewright.yaml. Export it again after a change there. -->"


def export(args: argparse.Namespace) -> Output:
    import yaml

    desk = Desk()
    agent, writes = desk.agent(args.agent), desk.writes(args.agent) and not args.read_only
    name = re.sub("_", "-", slug(agent.id).lower())
    path = args.out or desk.root / ".claude/agents" / f"{name}.md"
    if path.exists() and _MARK not in reading.read_text(path):
        raise Usage(f"{path} was not written by mergewright. Move it away, or pass --out.")
    skills = bindings.skills_of(agent, desk.config, desk.installed)
    tools = bindings.tools_of(agent, None if writes else claude.READING, writes)
    matter: Json = {
        "name": name,
        "description": f"The mergewright agent {agent.id}. Use when asked for by name.",
    }
    if agent.model and agent.provider == "claude":
        matter["model"] = agent.model
    if tools is not None:
        # To Claude Code an empty list is every tool, and a rule's pattern means nothing here.
        whole = [
            tool for tool in tools if tool == bindings.tool_name(tool) and (tool != "Skill" or skills is None)
        ]
        if not whole:
            raise Usage(f"A subagent needs at least one whole tool, and {agent.id} is left with none.")
        matter["tools"] = ", ".join(whole)
    body = ["Do the task that you are given." + ("" if writes else " Change no file.")]
    if skills is not None:
        # `skills` only preloads, so the Skill tool must go for the set to be the whole set.
        matter |= {"disallowedTools": "Skill"} | ({"skills": list(skills)} if skills else {})
        # It passes over a skill that it has not installed, so the files are named too.
        shown = skill_folders.listing(tuple(skills.values())).replace(f"({desk.root}/", "(")
        body += [shown, "Use no other skill."] if skills else ["Use no skill."]
    front = yaml.safe_dump(matter, sort_keys=False, allow_unicode=True, width=1000)
    files.write(path, f"---\n{front}---\n{_MARK}\n\n" + "\n".join(body) + "\n")
    note = "Claude Code reads it as it is: your skills and `skills.deny` are checked only now."
    return Output(f"Wrote {path}.\n{note}", {"path": str(path), **matter})
