"""What ruff cannot check: skills, documents, and the direction of imports."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from mergewright import shapes
from mergewright.cli import package_of
from mergewright.review import lenses
from scripts.tooling import documents, imports, skills
from scripts.tooling.skills import KERNEL, ROOT

MAX_SKILL_BYTES = 5000
TRANSPORT = ("mergewright.github.api.", "mergewright.github.gh.")
# The modules that turn GitHub's replies into typed values.
GITHUB_EDGE = (
    "review-suite/mergewright/github/*.py",
    "skills/babysit-pr/scripts/mergewright_pr/github/*.py",
    "skills/implement-ticket/scripts/mergewright_ticket/trackers/github.py",
)


def problems() -> Iterator[str]:
    sys.path += [str(skill / "scripts") for skill in skills.folders()]
    for skill in skills.folders():
        yield from (f"{skill.name}: {problem}" for problem in _skill(skill))
        yield from _imports(skills.sources(skill), {skill.name, *skills.below(skill.name)})
        yield from _circles(skills.sources(skill), skill / "scripts")
    yield from _imports(list(KERNEL.rglob("*.py")), set())
    yield from _circles(list(KERNEL.rglob("*.py")), KERNEL.parent)
    yield from _transport_imports()
    for unlisted in {path.parent for path in ROOT.glob("skills/*/SKILL.md")} - set(skills.folders()):
        yield f"{unlisted.name} is not in marketplace.json"
    for name in ("lens", "result"):
        for listed in re.findall(r'"enum": (\[[^]]*"correctness"[^]]*\])', json.dumps(shapes.contract(name))):
            if json.loads(listed) != list(lenses.ALL):
                yield f"{name}.schema.json lists other lenses than mergewright/review/lenses.py"
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("review-suite/*.md")]:
        yield from (f"{page.relative_to(ROOT)}: {problem}" for problem in documents.problems(page, ROOT))


def _skill(skill: Path) -> Iterator[str]:
    done = subprocess.run(
        ["agentskills", "validate", str(skill)], capture_output=True, text=True, check=False
    )
    if done.returncode:
        yield (done.stdout + done.stderr).strip()
        return
    text = (skill / "SKILL.md").read_bytes()
    if len(text) >= MAX_SKILL_BYTES:
        yield f"SKILL.md has {len(text):,} bytes; the limit is {MAX_SKILL_BYTES:,}"
    if b"$0" in text or b"$1" in text:
        yield "Claude Code would replace the $0 or $1 in SKILL.md"
    yield from (f"Codex would load {path} as a skill" for path in skill.glob("*/**/SKILL.md"))
    for page in skill.rglob("*.md"):
        yield from (f"{page.name}: {problem}" for problem in documents.problems(page, skill))


def _imports(sources: list[Path], allowed: set[str]) -> Iterator[str]:
    forbidden = {package_of(skill) for skill in skills.folders() if skill.name not in allowed}
    for source in sources:
        for package in {name.split(".")[0] for name in imports.of(source)} & {*forbidden, "mergewright_cli"}:
            yield f"{source.relative_to(ROOT)} imports {package}, which is not below it in the skill tree"


def _transport_imports() -> Iterator[str]:
    sources = [*KERNEL.rglob("*.py"), *ROOT.glob("cli/mergewright_cli/**/*.py")]
    sources += [source for skill in skills.folders() for source in skills.sources(skill)]
    edge = {path for pattern in GITHUB_EDGE for path in ROOT.glob(pattern)}
    for source in sorted(set(sources) - edge):
        if any(f"{name}.".startswith(TRANSPORT) for name in imports.of(source)):
            yield f"{source.relative_to(ROOT)} imports GitHub's transport. Add a typed function at the edge."


def _circles(sources: list[Path], root: Path) -> Iterator[str]:
    if found := imports.circle(sources, root):
        yield "These import each other in a circle: " + " → ".join(
            str(path.relative_to(root)) for path in found
        )


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or None)
