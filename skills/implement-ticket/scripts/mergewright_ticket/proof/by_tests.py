"""Proof by tests. One counts only if we see it pass with the change, and see what it does without."""

import posixpath
from functools import partial
from itertools import pairwise

from mergewright import process
from mergewright.proof import outputs
from mergewright.redact import redact
from mergewright.review.kinds import is_test
from mergewright.text import clip
from mergewright_ticket.proof.evidence import Evidence, Sabotage
from mergewright_ticket.proof.sides import Sides, Unproven

_GARBAGE = b"\0)]}'\" not a test <<<\nexit 1\n"  # which no language loads
_ADD_SABOTAGE = "Add `sabotage`: a small wrong edit to your new code that this command catches."
_TESTS_IN_CODE = "If a file holds both the tests and the code, give a `sabotage` of that file."
_WHERE_TESTS_GO = "New code needs kind `test`; a new test belongs in a folder such as tests/."


def fails_without_the_change(sides: Sides, evidence: Evidence) -> str:
    for path in evidence.tests:
        sides.require_file(path)
    sides.require_pass(evidence.command)
    _require_runs_its_tests(sides, evidence)
    if not sides.differ:
        return f"passes{sides.repeat(evidence.command)}"
    failure = _require_failure(sides, evidence)
    agreeing = sides.repeat(evidence.command, partial(_require_failure, sides, evidence, again=True))
    return f"passes; {failure}{agreeing}"


def passes_on_both_sides(sides: Sides, evidence: Evidence) -> str:
    sides.require_pass(evidence.command)
    if sides.trees.run_on_nothing(evidence.command).ok:
        raise Unproven(
            "the command passes in an empty folder too, where at most an installed copy of the project "
            "can answer. Give one that runs a test file of this repository"
        )
    if not sides.differ:
        return f"passes{sides.repeat(evidence.command)}"
    script = _new_test_script(sides, evidence)
    if script and all(is_test(path) or path == script for path in sides.changed):
        raise Unproven(f"{script} is the only new code, so there is nothing to compare. {_WHERE_TESTS_GO}")
    base = _base_with_tests(sides, [script] if script else [])
    _require_earlier_pass(sides, evidence, base)
    agreeing = sides.repeat(
        evidence.command, partial(_require_earlier_pass, sides, evidence, base, again=True)
    )
    added = f" with {script} added" if script else ""
    return f"passes, as it does on {sides.base[:10]}{added}{agreeing}"


def _require_runs_its_tests(sides: Sides, evidence: Evidence) -> None:
    ruined = dict.fromkeys(evidence.tests, _GARBAGE)
    done = sides.trees.run(evidence.command, sides.head, edits=ruined)
    if done.ok and not outputs.ran_nothing(done):
        raise Unproven(f"the command still passes with {', '.join(ruined)} ruined: it does not run them")


def _require_failure(sides: Sides, evidence: Evidence, again: bool = False) -> str:
    """On the base with the new tests; or, if there they only miss the new code, with that sabotaged."""
    # Code can share a file or a folder with its tests. Naming it in a sabotage says that it is code.
    code = evidence.sabotage.path if evidence.sabotage else None
    done = sides.trees.run(evidence.command, _base_with_tests(sides, evidence.tests, code), again=again)
    inconclusive = outputs.why_inconclusive(done, sides.request)
    if inconclusive and evidence.sabotage:
        return _require_caught(sides, evidence.command, evidence.sabotage, again)
    if inconclusive:
        raise Unproven(
            f"without the change it shows only that code is missing ({inconclusive}). {_ADD_SABOTAGE}"
        )
    if done.ok:
        advice = "" if all(map(is_test, evidence.tests)) else f". {_TESTS_IN_CODE}"
        raise Unproven(f"the tests pass without the change too, so they do not show it{advice}")
    return f"fails on {sides.base[:10]} ({_why(done)})"


def _require_caught(sides: Sides, command: list[str], sabotage: Sabotage, again: bool) -> str:
    done = sides.trees.run(
        command, sides.head, edits={sabotage.path: _sabotaged(sides, sabotage)}, again=again
    )
    if done.ok:
        raise Unproven("the tests pass with the sabotage too, so they do not check that behaviour")
    if inconclusive := outputs.why_inconclusive(done, sides.request):
        raise Unproven(
            f"the sabotage must give a wrong result, not stop the code from running ({inconclusive})"
        )
    return f"the code is absent on {sides.base[:10]}; fails with {sabotage.path} sabotaged ({_why(done)})"


def _sabotaged(sides: Sides, sabotage: Sabotage) -> bytes:
    path = sabotage.path
    if path not in sides.changed or is_test(posixpath.basename(path)):
        raise Unproven(f"the sabotage must edit code that you changed, and {path} is not that")
    content = sides.require_file(path)
    newline = "\r\n" if b"\r\n" in content and "\r" not in sabotage.old else "\n"
    old = sabotage.old.replace("\n", newline).encode(errors="replace")
    new = sabotage.new.replace("\n", newline).encode(errors="replace")
    if content.count(old) != 1:
        raise Unproven(f"the sabotage's `old` occurs {content.count(old)} times in {path}, not once")
    first = content.count(b"\n", 0, content.index(old)) + 1
    last = first + old.rstrip().count(b"\n")
    hunks = sides.changed[path].hunks
    if not any(hunk.new_start <= last and first < hunk.new_start + hunk.new_count for hunk in hunks):
        raise Unproven(f"the sabotage edits lines of {path} that you did not write")
    return content.replace(old, new)


def _require_earlier_pass(sides: Sides, evidence: Evidence, base: str, again: bool = False) -> None:
    done = sides.trees.run(evidence.command, base, again=again)
    if done.ok:
        return
    reason = "the command fails without the change, so this is not unchanged behaviour"
    if not all(map(is_test, evidence.tests)):
        reason += f". {_WHERE_TESTS_GO}"
    raise Unproven(reason, done)


def _base_with_tests(sides: Sides, named: list[str], code: str | None = None) -> str:
    """A commit of the base with the tests' side of the change: `named`, and all that has a test's name."""
    paths = {path for file in sides.changed.values() for path in (file.path, file.old_path)}
    return sides.base_with({path for path in paths if is_test(path) or path in named} - {code})


def _new_test_script(sides: Sides, evidence: Evidence) -> str | None:
    """A test whose name does not say so, such as `pin.py`.

    A file in `tests` could be the new code itself. It counts as a test only if it is new,
    and is the only changed file that the command names.
    """
    named = [path for path in sides.changed if _names(evidence.command, path)]
    if len(named) != 1:
        return None
    (path,) = named
    is_new = sides.changed[path].status == "A"
    return path if is_new and path in evidence.tests and not is_test(path) else None


def _names(command: list[str], path: str) -> bool:
    module = path.removesuffix(".py").replace("/", ".")
    words = [word.partition("::")[0].removeprefix("./") for word in command]
    return path in words or ("-m", module) in pairwise(command)


def _why(done: process.Result) -> str:
    return clip(redact(outputs.excerpt(done)), 140)
