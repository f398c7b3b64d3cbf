"""A run keeps a copy of each bound skill, so that it ends with the skills that it began with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mergewright import codec, files
from mergewright.agents import bindings, skill_folders
from mergewright.agents.skill_folders import Content, InstalledSkills
from mergewright.text import clip, say


@dataclass(frozen=True)
class _Pinned:
    """`skills.json`: the set that the run keeps, and each change to the user's since it began."""

    agent: str
    skills_hash: str | None = None
    skills: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)


def pin(
    folder: Path, agent: str, skills: Mapping[str, Content], installed: InstalledSkills
) -> tuple[Path, ...]:
    """The folders to offer."""
    path = folder / "skills.json"
    with files.locked(folder / "lock"):
        before = codec.decode(_Pinned, files.load(path) or {"agent": agent})
        kept = {name: skill_folders.read(folder / str(before.skills_hash) / name) for name in before.skills}
        chosen = {name: kept.get(name) or content for name, content in skills.items()}
        skills_hash = bindings.set_hash(chosen)
        if skills_hash != before.skills_hash:
            skill_folders.install(chosen, folder / skills_hash, installed)
        changes = _changes(kept, skills) if before.skills_hash else []
        news = [change for change in changes if change not in before.changes]
        for change in news:
            say(f"{agent}: {change}")
        if news or skills_hash != before.skills_hash:
            files.save(path, codec.encode(_Pinned(agent, skills_hash, list(chosen), before.changes + news)))
    return tuple(folder / skills_hash / name for name in chosen)


def _changes(pinned: Mapping[str, Content], live: Mapping[str, Content]) -> list[str]:
    found = [f"skill {name} is no longer bound" for name in pinned if name not in live]
    found += [f"skill {name} was bound after this run began" for name in live if name not in pinned]
    for name in (name for name in live if name in pinned):
        old, new = (skill_folders.hashes(side[name]).items() for side in (pinned, live))
        if paths := sorted({path for path, _ in old ^ new}):
            edited = clip(", ".join(paths), 200)
            found.append(f"skill {name} has changed ({edited}); this run keeps its copy until --fresh")
    return found
