"""Scenarios: `<name>/scenario.yaml`, with starting files in `<name>/files/` or from a commit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from mergewright import reading, shapes
from mergewright.agents import bindings, programs, skill_folders
from mergewright.agents.skill_folders import Content, File
from mergewright.errors import Invalid, Usage
from mergewright.git import Repo
from mergewright.text import count
from mergewright_eval import committed

FILE = "scenario.yaml"
_WORDS = {"type": "string", "pattern": r"\S"}
SCHEMA = shapes.obj(
    {
        "skills": shapes.NAMES | {"minItems": 1},
        "prompt": _WORDS,
        "acceptance": shapes.listing(_WORDS, minItems=1, maxItems=100),
    },
    name=shapes.TEXT,
    description=shapes.TEXT,
    rubrics=shapes.listing(_WORDS, maxItems=100),
    commit=shapes.TEXT,
    files={"type": "object", "additionalProperties": {"type": "string"}},
    setup=shapes.ARGV,
    checks=shapes.listing(shapes.ARGV),
    holdout=shapes.FLAG,
)


@dataclass(frozen=True)
class ScenarioSummary:
    """A scenario as a report shows it."""

    name: str
    prompt: str
    acceptance: list[str]
    rubrics: list[str]
    hash: str
    skills: list[str]


@dataclass(frozen=True)
class Scenario:
    name: str
    folder: Path
    skills: tuple[str, ...]
    prompt: str
    acceptance: list[str]
    rubrics: list[str]
    commit: str | None
    own_files: Content
    setup: list[str]
    checks: list[list[str]]
    holdout: bool
    homes: Mapping[str, Path] = field(default_factory=dict)  # of its skills, once they are looked up

    @cached_property
    def files(self) -> Content:
        return {**self._committed, **self.own_files}

    @cached_property
    def hash(self) -> str:
        """Of the whole folder, since a check's script decides the result too."""
        project = {f"/{path}": file for path, file in self._committed.items()}
        return skill_folders.content_hash({**project, **skill_folders.read(self.folder)})

    @cached_property
    def _committed(self) -> Content:
        return committed.read(self.folder.parent, self.commit, self.homes) if self.commit else {}

    def describe(self) -> str:
        sources = []
        if self.commit:
            sources.append(f"commit {self.commit[:10]}")
        if self.own_files:
            sources.append(count(len(self.own_files), "file"))
        start = " and ".join(sources) or "an empty folder"
        if self.setup:
            start += ", then set-up"
        return f"{self.name}: {', '.join(self.skills)}; starts from {start}"

    def command(self, argv: list[str]) -> list[str]:
        """A script beside scenario.yaml runs from there, where the tester cannot edit it."""
        return [programs.anchored(self.folder, word) for word in argv]

    def summary(self) -> ScenarioSummary:
        return ScenarioSummary(
            self.name, self.prompt, self.acceptance, self.rubrics, self.hash, list(self.skills)
        )


def load_all(root: Path, names: list[str]) -> list[Scenario]:
    folders = {path.parent.name: path.parent for path in sorted(root.glob(f"*/{FILE}"))}
    for stray in root.glob("*/scenario.yml"):
        raise Usage(f"Rename {stray} to {FILE}.")
    if not folders:
        raise Usage(
            f"There is no scenario. Write {root}/NAME/{FILE} with `skills`, `prompt` and `acceptance`."
        )
    for name in set(names) - folders.keys():
        raise Usage(f"There is no scenario {name!r}; {shapes.nearest(name, folders)}")
    return [load(folder) for name, folder in folders.items() if name in names or not names]


def load(folder: Path) -> Scenario:
    path = folder / FILE
    try:
        data = reading.parse_yaml(reading.read_text(path), str(path))
        _refuse_colons(data, path)
        data = shapes.conform(data or {}, SCHEMA, str(path))
        rubrics = [_rubric(folder, text) for text in data.get("rubrics", ())]
    except Invalid as error:
        raise Usage(str(error)) from None
    inline = {inside(name, path): File(text.encode()) for name, text in data.get("files", {}).items()}
    return Scenario(
        folder.name,
        folder.absolute(),
        bindings.names(data["skills"]),
        data["prompt"].strip(),
        data["acceptance"],
        rubrics,
        Repo.find(folder).commit(data["commit"]) if "commit" in data else None,
        {**skill_folders.read(folder / "files"), **inline},
        data.get("setup", []),
        data.get("checks", []),
        data.get("holdout", False),
    )


def inside(name: str, source: Path) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or not path.parts or {"..", ".git"} & set(path.parts) or "\0" in name:
        raise Usage(f"{source}: the file {name!r} must be a relative path, without `..` or `.git`.")
    return str(path)


def _rubric(folder: Path, text: str) -> str:
    """The text itself, or that of the markdown file that it names."""
    is_file = text.endswith(".md") and not any(map(str.isspace, text))
    return reading.read_text(folder / text).strip() if is_file else text


def _refuse_colons(data: object, path: Path) -> None:
    """YAML reads `- Starts with: feat` as a mapping, and a schema error would not say why."""
    for key in ("acceptance", "rubrics"):
        points = data.get(key) if isinstance(data, dict) else None
        for number, point in enumerate(points if isinstance(points, list) else ()):
            if isinstance(point, dict):
                raise Invalid(f"{path}: {key}[{number}] must be text. If it has a colon, put it in quotes.")
