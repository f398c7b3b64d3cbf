"""Every kind of evidence, in one table. The answer's schema, the briefs and the proof all follow it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from mergewright_ticket.proof import by_tests
from mergewright_ticket.proof.evidence import Evidence
from mergewright_ticket.proof.sides import Sides, Unproven


class Moment(Enum):
    """When the evidence can be seen."""

    BEFORE_MERGE = "before the merge"
    AFTER_MERGE = "after the merge"
    DEPLOYED = "at the deployed commit"


@dataclass(frozen=True)
class Kind:
    moment: Moment
    # Returns what was seen, or raises `Unproven`. None if only a person can tell.
    # It is called on each of the occasions that `Sides` lists, and only one of them has a "before".
    prove: Callable[[Sides, Evidence], str] | None
    needs: tuple[str, ...]  # fields of `Evidence`
    label: str  # begins its line in the ending
    guide: str  # how an author offers it
    guide_when_done: str = ""  # the same for work that is on the base already, if it differs
    may_have: tuple[str, ...] = ()

    @property
    def by_person(self) -> bool:
        return self.prove is None


def _new_wording(sides: Sides, evidence: Evidence) -> str:
    quote = _words(evidence.quote.encode(errors="replace"))
    if quote not in _words(sides.require_file(evidence.path)):
        raise Unproven(f"{evidence.path} does not have the quote")
    if not sides.differ:
        return "is there"
    if quote in _words(sides.file_before(evidence.path) or b""):
        raise Unproven(f"{evidence.path} had the quote before the change")
    return f"is there, and not on {sides.base[:10]}"


def _words(content: bytes) -> bytes:
    return b" ".join(content.split())


def _command_passes(sides: Sides, evidence: Evidence) -> str:
    sides.require_pass(evidence.command)
    return "passes"


KINDS = {
    "test": Kind(
        Moment.BEFORE_MERGE,
        by_tests.fails_without_the_change,
        needs=("command", "tests"),
        label="command",
        may_have=("sabotage",),
        guide="for new behaviour or a fix: a `command` that runs just the relevant tests, and their files in "
        "`tests`. It must pass now, and fail on the base with your tests added. If there it can only fail "
        "because the code is missing (an import, a name, a file), add `sabotage`: one small edit to your new "
        "code (`old` occurs once in `path`) that gives a wrong result, which the tests must catch.",
        guide_when_done="where tests cover it: a `command` that runs them, and their files in `tests`.",
    ),
    "unchanged": Kind(
        Moment.BEFORE_MERGE,
        by_tests.passes_on_both_sides,
        needs=("command",),
        label="command",
        may_have=("tests",),
        guide="for a refactor or behaviour to keep: a `command` that runs tests of it "
        "(new files in `tests`), and passes before and after.",
        guide_when_done="where no test covers it: a `command` that exercises it, and fails if it is unmet.",
    ),
    "text": Kind(
        Moment.BEFORE_MERGE,
        _new_wording,
        needs=("path", "quote"),
        label="wording",
        guide="for docs: a `quote` that `path` has now and lacked before.",
        guide_when_done="for docs: a `quote` from `path`.",
    ),
    "person": Kind(
        Moment.BEFORE_MERGE,
        None,
        needs=("how",),
        label="by hand",
        guide="only for what no command can check: `how` a person checks it.",
    ),
    "after_merge": Kind(
        Moment.AFTER_MERGE,
        _command_passes,
        needs=("command",),
        label="command",
        guide="only where the criterion says so: a `command` to run then.",
    ),
    "deployed": Kind(
        Moment.DEPLOYED,
        _command_passes,
        needs=("command",),
        label="command",
        guide="only where the criterion says so: a `command` to run at the deployed commit.",
    ),
    "person_after_merge": Kind(
        Moment.AFTER_MERGE,
        None,
        needs=("how",),
        label="by hand",
        guide="like `person`, but only after the merge.",
    ),
}


def guide(work_is_done: bool = False) -> str:
    """The list of kinds, for a brief."""
    lines = []
    for name, kind in KINDS.items():
        text = kind.guide_when_done if work_is_done else ""
        lines.append(f"- `{name}`, {text or kind.guide}")
    return "\n".join(lines)
