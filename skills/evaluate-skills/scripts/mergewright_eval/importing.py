"""skill-creator's `evals/evals.json`, as scenarios."""

import re
from pathlib import Path

from mergewright import reading, shapes
from mergewright.agents import skill_folders
from mergewright.agents.skill_folders import Content, File
from mergewright.errors import Invalid, Usage
from mergewright.files import Json
from mergewright_eval import scenarios

# Versions of skill-creator call the points `expectations` or `assertions`, as text or as {text}.
_POINTS = shapes.listing(
    {"anyOf": [shapes.TEXT, {"properties": {"text": shapes.TEXT}, "required": ["text"]}]}
)
_CASE = shapes.obj(
    {"prompt": shapes.TEXT},
    expected_output={"type": "string"},
    files=shapes.listing(shapes.TEXT),
    expectations=_POINTS,
    assertions=_POINTS,
) | {"additionalProperties": True}
_SCHEMA = shapes.obj({"evals": shapes.listing(_CASE, minItems=1)}, skill_name=shapes.TEXT) | {
    "additionalProperties": True
}


def convert(source: Path, root: Path) -> list[Path]:
    """Writes every scenario, or none. A scenario that was edited since is never overwritten."""
    source = (source / "evals/evals.json" if source.is_dir() else source).resolve()
    skill = source.parents[1] if source.parent.name == "evals" else source.parent
    try:
        data = shapes.conform(
            reading.parse_json(reading.read_text(source), str(source)), _SCHEMA, str(source)
        )
    except Invalid as error:
        raise Usage(str(error)) from None
    name, made = data.get("skill_name", skill.name), {}
    for number, case in enumerate(data["evals"], 1):
        folder = root / re.sub(r"[^\w-]+", "-", f"{name}-{case.get('id', number)}")
        if folder in made:
            raise Usage(f"{source}: two evals have the id {case.get('id', number)!r}.")
        made[folder] = _scenario(case, name, skill, source)
        if folder.exists() and skill_folders.hashes(skill_folders.read(folder)) != skill_folders.hashes(
            made[folder]
        ):
            raise Usage(f"{folder} is there already, and differs. Move it away to import it again.")
    return [skill_folders.write(content, folder) for folder, content in made.items()]


def _scenario(case: Json, name: str, skill: Path, source: Path) -> Content:
    import yaml

    points = [*case.get("expectations", ()), *case.get("assertions", ())]
    texts = [point["text"] if isinstance(point, dict) else point for point in points]
    expected = case.get("expected_output", "").strip()
    if not (texts or expected):
        raise Usage(f"{source}: eval {case.get('id')} has no `expectations` and no `expected_output`.")
    content: dict[str, File] = {}
    prompt = case["prompt"]
    for listed in case.get("files", ()):
        path = scenarios.inside(listed, source)
        found = next((home / path for home in (skill, source.parent) if (home / path).exists()), None)
        if not found:
            raise Usage(f"{source}: there is no file {skill / path}.")
        if found.is_dir():
            content |= {f"files/{path}/{inner}": file for inner, file in skill_folders.read(found).items()}
        else:
            content[f"files/{path}"] = File(found.read_bytes())
    if case.get("files"):
        prompt += "\n\nInput files: " + ", ".join(case["files"])
    scenario = {"skills": [name], "prompt": prompt, "acceptance": texts or [expected]}
    scenario |= {"description": expected} if texts and expected else {}
    return content | {
        scenarios.FILE: File(yaml.safe_dump(scenario, sort_keys=False, allow_unicode=True).encode())
    }
