"""The project at a commit, as a tester may see it."""

from collections.abc import Mapping
from pathlib import Path

from mergewright.agents import skill_folders
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright.proof import trees


def read(scenarios: Path, commit: str, skills: Mapping[str, Path]) -> skill_folders.Content:
    """Without the scenarios, which hold the answers, or the skills, which the baseline must not find."""
    repo = Repo.find(scenarios)
    homes = [folder.resolve() for folder in (scenarios, *skills.values())]
    if repo.here in homes:
        raise Usage("`commit` cannot hide a skill or scenarios at the repository's root. Use `files/`.")
    with trees.temporary(repo, commit, with_included=False) as tree:
        for link in filter(Path.is_symlink, list(tree.rglob("*"))):
            target = link.resolve() if link.exists() else None
            if not target or not target.is_relative_to(tree) or target in link.parents:
                link.unlink()
        hidden = [tree / home.relative_to(repo.here) for home in homes if home.is_relative_to(repo.here)]
        hidden += [path.parent for path in tree.rglob("SKILL.md") if path.parent.name in skills]
        # Removed, not filtered, so that a link to one of them leads nowhere.
        for folder in (*hidden, *(tree / name for name in skill_folders.HOST_FOLDERS)):
            if folder.is_symlink():
                folder.unlink()
            trees.remove(folder)
        return skill_folders.read(tree)
