"""Running a finding's reproducer in throw-away trees, and saying what that proves."""

import re
import time
from pathlib import PurePosixPath

from mergewright import process
from mergewright.bench import Bench, Unwritable
from mergewright.checks import Checks
from mergewright.codec import UNTYPED
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.review.packet import SECTION
from mergewright.steps.run import Run
from mergewright.text import digest, plain, tail

_SECONDS = 120
_SHOWN = 1500
_RUNS = 3  # at each commit, so that chance or the order of the runs is not taken for the change
_QUICK_SECONDS = 15  # past this, two runs must do
# How a runner marks the source lines that it echoes.
_GUTTER = re.compile(r"^\s*>?\s*(\d+\s*\|)?\s*")
_BROKEN = re.compile(
    r"SyntaxError|IndentationError|ModuleNotFoundError|ImportError|Cannot find (module|package)"
    r"|command not found|: not found|can't open file|\[(build|setup) failed\]|ERROR collecting"
)


def proven(finding: Json) -> bool:
    """It fails as predicted at the head, and not in that way at the base."""
    proof = finding.get("proof", {})
    return bool(proof.get("status") == "reproduced" and proof["at_base"] != "same")


def check_paths(repo: Repo, head: str, findings: list[Json]) -> None:
    """A reproducer only adds files: one that replaced the code would prove nothing about it."""
    for number, finding in enumerate(findings):
        for file in finding.get("reproducer", {}).get("files", ()):
            path = PurePosixPath(file["path"])
            where = f"findings[{number}].reproducer.files: {file['path']!r}"
            if path.is_absolute() or not path.parts or {"..", ".git"} & {p.lower() for p in path.parts}:
                raise Invalid(f"{where} must be a relative path inside the tree.")
            # A folder on the way that git holds as a file is a link, which could lead to any file.
            if any(repo.file(head, str(part)) is not None for part in (path, *path.parents[:-1])):
                raise Invalid(f"{where} exists at the head, or is behind a link. Only add new files.")


def attach(run: Run, setup: Checks, base: str, head: str, findings: list[Json]) -> list[Json]:
    """The findings, each that has a reproducer with its `proof`."""
    with Prover(run, setup) as prover:
        return [
            {**finding, "proof": prover.prove(finding["reproducer"], base, head)}
            if "reproducer" in finding
            else finding
            for finding in findings
        ]


class Prover(Bench):
    def __init__(self, run: Run, setup: Checks) -> None:
        super().__init__(run.repo, setup, "Reproducer")
        self.within = run

    def prove(self, reproducer: Json, base: str, head: str) -> Json:
        if not self.within.grants.has("run-code"):
            return {"status": "not_run", "reason": "no run-code grant", "output": ""}
        name = f"proof-{digest([reproducer, base, head, self.checks.setup])}"
        return self.within.once(name, UNTYPED, lambda: self._prove(reproducer, base, head))

    def outcome(self, reproducer: Json, commit: str | None) -> tuple[str, str]:
        """One of passes, same (fails as predicted), differs or unknown, and the output."""
        seconds = self.within.config.section("review", SECTION).get("reproducer_timeout", _SECONDS)
        argv = reproducer["command"]
        added = {f["path"]: f["content"].encode(errors="replace") for f in reproducer.get("files", ())}
        try:
            done = (
                self.run(argv, commit, added, seconds, again=True)
                if commit
                else self.run_on_nothing(argv, added, seconds)
            )
        except Unwritable as error:
            return "unknown", str(error)
        output = plain(done.out)
        return _judge(reproducer, done, output), output + f"\n[{done.ending}]" * (done.ending != "exited")

    def after_fix(self, reproducer: Json, commit: str) -> tuple[str, str]:
        """`outcome`, where one pass is not enough."""
        first = self.outcome(reproducer, commit)
        return self.outcome(reproducer, commit) if first[0] == "passes" else first

    def _prove(self, reproducer: Json, base: str, head: str) -> Json:
        at_head, output = self.outcome(reproducer, head)

        def unproven(reason: str) -> Json:
            return {"status": "not_reproduced", "reason": reason, "output": tail(output, _SHOWN)}

        if at_head != "same":
            reasons = {"passes": "it passes at the head", "differs": "it fails without printing `expect`"}
            return unproven(reasons.get(at_head, "it did not run to its end"))
        at_base, _ = self.outcome(reproducer, base)
        if at_base != "passes":
            if _BROKEN.search(output):
                return unproven("it cannot load or start, at the base either")
            if self.outcome(reproducer, None)[0] == "same":
                return unproven("it fails in the same way with none of the project's files")
        began = time.monotonic()
        for _run in range(_RUNS - 1):
            if self.outcome(reproducer, head)[0] != "same":
                return unproven("it does not fail on every run at the head")
            if at_base == "passes":
                at_base, _ = self.outcome(reproducer, base)
            if time.monotonic() - began > _QUICK_SECONDS:
                break
        facts = {"regression": at_base == "passes", "at_base": at_base, "output": tail(output, _SHOWN)}
        return {"status": "reproduced", **facts}


def _judge(reproducer: Json, done: process.Result, output: str) -> str:
    if done.ending != "exited":
        return "unknown"
    if done.ok:
        return "passes"
    # A traceback that merely shows the line holding `expect` has not printed it.
    sources = [*(file["content"] for file in reproducer.get("files", ())), *reproducer["command"]]
    own = {line.strip() for source in sources for line in source.splitlines()}
    printed = " ".join(line for line in output.splitlines() if _GUTTER.sub("", line).strip() not in own)
    return "same" if " ".join(reproducer["expect"].split()) in " ".join(printed.split()) else "differs"
