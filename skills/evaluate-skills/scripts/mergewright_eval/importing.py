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
    if source.is_dir():
        source = source / "evals/evals.json"
    source = source.resolve()
    skill = source.parents[1] if source.parent.name == "evals" else source.parent
    data = _read(source)
    name = data.get("skill_name", skill.name)
    made: dict[Path, Content] = {}
    for number, case in enumerate(data["evals"], 1):
        case_id = case.get("id", number)
        folder = root / re.sub(r"[^\w-]+", "-", f"{name}-{case_id}")
        if folder in made:
            raise Usage(f"{source}: two evals have the id {case_id!r}.")
        scenario = _scenario_file(case, name, source)
        made[folder] = {**_input_files(case.get("files", []), skill, source), scenarios.FILE: scenario}
        if folder.exists() and _differs(folder, made[folder]):
            raise Usage(f"{folder} is there already, and differs. Move it away to import it again.")
    return [skill_folders.write(content, folder) for folder, content in made.items()]


def _read(source: Path) -> Json:
    try:
        parsed = reading.parse_json(reading.read_text(source), str(source))
        return dict(shapes.conform(parsed, _SCHEMA, str(source)))
    except Invalid as error:
        raise Usage(str(error)) from None


def _differs(folder: Path, content: Content) -> bool:
    return skill_folders.hashes(skill_folders.read(folder)) != skill_folders.hashes(content)


def _scenario_file(case: Json, name: str, source: Path) -> File:
    import yaml

    points = [*case.get("expectations", ()), *case.get("assertions", ())]
    texts = [point["text"] if isinstance(point, dict) else point for point in points]
    expected = case.get("expected_output", "").strip()
    if not (texts or expected):
        raise Usage(f"{source}: eval {case.get('id')} has no `expectations` and no `expected_output`.")
    prompt = case["prompt"]
    if case.get("files"):
        prompt += "\n\nInput files: " + ", ".join(case["files"])
    scenario = {"skills": [name], "prompt": prompt, "acceptance": texts or [expected]}
    if texts and expected:
        scenario["description"] = expected
    return File(yaml.safe_dump(scenario, sort_keys=False, allow_unicode=True).encode())


def _input_files(names: list[str], skill: Path, source: Path) -> Content:
    content: dict[str, File] = {}
    for name in names:
        path = scenarios.inside(name, source)
        found = next((home / path for home in (skill, source.parent) if (home / path).exists()), None)
        if not found:
            raise Usage(f"{source}: there is no file {skill / path}.")
        if found.is_dir():
            content |= {f"files/{path}/{inner}": file for inner, file in skill_folders.read(found).items()}
        else:
            content[f"files/{path}"] = File(found.read_bytes())
    return content
