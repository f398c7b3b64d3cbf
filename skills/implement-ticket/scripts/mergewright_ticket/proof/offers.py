"""Reading the evidence in an agent's answer, and refusing what could never be run."""

import posixpath
from collections.abc import Iterator

from mergewright import codec, shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright_ticket.proof.evidence import FIELD_SCHEMAS, Evidence
from mergewright_ticket.proof.kinds import KINDS

_NUMBERS = shapes.listing({"type": "integer", "minimum": 1}, minItems=1)
_OFFER = shapes.obj({"criteria": _NUMBERS, "kind": shapes.choice(*KINDS)}, **FIELD_SCHEMAS)
SCHEMA = shapes.listing(_OFFER, maxItems=300)


def taken(earlier: list[Evidence], offers: list[Json], criteria: int) -> list[Evidence]:
    """Evidence for each of so many criteria. An offer replaces what those that it names had before."""
    new, problems = [], []
    for index, offer in enumerate(offers):
        items = [_evidence(offer, number) for number in dict.fromkeys(offer["criteria"])]
        new += items
        problems += [f"evidence[{index}]: {problem}" for problem in _problems(items, criteria)]
    replaced = {item.criterion for item in new}
    evidence = new + [item for item in earlier if item.criterion not in replaced]
    problems += [f"criterion {number} has no evidence" for number in lacking(evidence, criteria)]
    if problems:
        raise Invalid(shapes.problem_list("The evidence is incomplete", problems))
    return sorted(evidence, key=lambda item: item.criterion)


def lacking(evidence: list[Evidence], criteria: int) -> list[int]:
    covered = {item.criterion for item in evidence}
    return [number for number in range(1, criteria + 1) if number not in covered]


def _evidence(offer: Json, number: int) -> Evidence:
    """A field that its kind does not use is dropped, so that nobody takes it for checked."""
    kind = KINDS[offer["kind"]]
    used = ("kind", "note", *kind.needs, *kind.may_have)
    return codec.decode(Evidence, {"criterion": number} | {key: offer[key] for key in used if key in offer})


def _problems(items: list[Evidence], criteria: int) -> Iterator[str]:
    """`items` come from one offer, and differ only in their criterion."""
    first = items[0]
    for name in KINDS[first.kind].needs:
        if not getattr(first, name):
            yield f"kind {first.kind} needs `{name}`"
    if first.quote and not first.quote.strip():
        yield "the quote is blank"
    for item in items:
        if item.criterion > criteria:
            yield f"there is no criterion {item.criterion}; the ticket has {criteria}"
    for path in first.paths:
        if path != posixpath.normpath(path) or path.startswith(("/", "../")):
            yield f"{path!r} must be a plain path from the repository's root"
    if any("/.mergewright/" in word for word in first.command):
        yield "the command runs in a fresh copy of the commit, so it cannot name the worktree"
