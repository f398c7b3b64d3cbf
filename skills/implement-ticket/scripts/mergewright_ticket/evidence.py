"""What an author may offer as evidence for a criterion. `proof` runs it."""

import posixpath
from collections.abc import Iterator

from mergewright import shapes
from mergewright.errors import Invalid
from mergewright.files import Json

NEEDS = {
    "test": ("command", "tests"),
    "unchanged": ("command",),
    "text": ("path", "quote"),
    "person": ("how",),
    "after_merge": ("command",),
    "deployed": ("command",),
    "person_after_merge": ("how",),
}
_MAY_HAVE = {"test": ("sabotage",), "unchanged": ("tests",)}
BEFORE = ("test", "unchanged", "text")
LATER = ("after_merge", "deployed", "person_after_merge")
PERSONAL = ("person", "person_after_merge")
SCHEMA = shapes.listing(
    shapes.obj(
        {
            "criteria": shapes.listing({"type": "integer", "minimum": 1}, minItems=1),
            "kind": shapes.choice(*NEEDS),
        },
        command=shapes.ARGV,
        tests=shapes.listing(shapes.TEXT),
        sabotage=shapes.obj({"path": shapes.TEXT, "old": shapes.TEXT, "new": {"type": "string"}}),
        path=shapes.TEXT,
        quote=shapes.TEXT,
        how=shapes.TEXT,
        note=shapes.TEXT,
    ),
    maxItems=300,
)


def updated(earlier: list[Json], offered: list[Json], criteria: int) -> list[Json]:
    """Items of one criterion each. What is offered replaces that criterion's earlier items."""
    problems = [
        f"evidence[{index}]: {problem}"
        for index, item in enumerate(offered)
        for problem in _problems(item, criteria)
    ]
    new = [_for(number, item) for item in offered for number in dict.fromkeys(item["criteria"])]
    replaced = {item["criterion"] for item in new}
    items = new + [item for item in earlier if item["criterion"] not in replaced]
    problems += [f"criterion {number} has no evidence" for number in lacking(items, criteria)]
    if problems:
        raise Invalid(shapes.problem_list("The evidence is incomplete", problems))
    return sorted(items, key=lambda item: item["criterion"])


def lacking(items: list[Json], criteria: int) -> list[int]:
    covered = {item["criterion"] for item in items}
    return [number for number in range(1, criteria + 1) if number not in covered]


def _for(number: int, item: Json) -> Json:
    kept = (*NEEDS[item["kind"]], "kind", "note", *_MAY_HAVE.get(item["kind"], ()))
    return {"criterion": number} | {key: item[key] for key in kept if key in item}


def _problems(item: Json, criteria: int) -> Iterator[str]:
    kind = item["kind"]
    yield from (f"kind {kind} needs `{key}`" for key in NEEDS[kind] if not item.get(key))
    if "quote" in item and not item["quote"].strip():
        yield "the quote is blank"
    for number in item["criteria"]:
        if number > criteria:
            yield f"there is no criterion {number}; the ticket has {criteria}"
    for path in (*item.get("tests", ()), item.get("path"), item.get("sabotage", {}).get("path")):
        if path and (path != posixpath.normpath(path) or path.startswith(("/", "../"))):
            yield f"{path!r} must be a plain path from the repository's root"
    if any("/.mergewright/" in word for word in item.get("command", ())):
        yield "the command runs in a fresh copy of the commit, so it cannot name the worktree"
