"""An attempt's findings held against a case's labels."""

from dataclasses import dataclass
from itertools import product

from evals.cases import Case
from evals.judge import Pair, Rulings
from evals.matching import Claim
from mergewright.files import Json
from mergewright.trials.records import Record


def gates(finding: Json) -> bool:
    return bool(finding["status"] == "open")


def proven(finding: Json) -> bool:
    proof = finding.get("proof", {})
    return bool(proof.get("status") == "reproduced" and proof["at_base"] != "same")


@dataclass(frozen=True)
class Grade:
    case: Case
    failed: bool  # then it has no findings, and yet is not clean
    findings: list[Json]  # those that the user is given as true
    matches: list[list[Json]]  # for each expected issue, the findings that report it
    repeats: list[Json]  # findings that make a rejected claim and no accepted one

    @property
    def clean(self) -> bool:
        return not self.failed and not self.gating

    @property
    def gating(self) -> list[Json]:
        return list(filter(gates, self.findings))

    @property
    def found(self) -> list[bool]:
        return list(map(bool, self.matches))

    @property
    def reproduced(self) -> int:
        return sum(any(map(proven, findings)) for findings in self.matches)

    def expected(self, finding: Json) -> bool:
        return any(finding in findings for findings in self.matches)


def grade(case: Case, record: Record, rulings: Rulings) -> Grade:
    """A match that is still in doubt counts as none."""
    findings = _reported(record)

    def reporting(label: Json) -> list[Json]:
        return [finding for finding in findings if rulings.same(_issue(label), _claim(finding))]

    matches, wrong = (list(map(reporting, labels)) for labels in (case.expected, case.rejected))
    repeats = [f for f in findings if any(f in some for some in wrong) and not any(f in m for m in matches)]
    return Grade(case, bool(record.result.failure), findings, matches, repeats)


def pairs(case: Case, record: Record) -> list[Pair]:
    return list(product(map(_issue, [*case.expected, *case.rejected]), map(_claim, _reported(record))))


def _reported(record: Record) -> list[Json]:
    found = [] if record.result.failure else record.result.value["findings"]
    return [finding for finding in found if finding["status"] in ("open", "deferred")]


def _issue(label: Json) -> Claim:
    places = ((place["path"], min(place["lines"]), max(place["lines"])) for place in label["places"])
    return Claim(label["what"].strip(), tuple(places))


def _claim(finding: Json) -> Claim:
    words = [finding["concern"], finding.get("impact"), finding["proposed_change"]]
    words += [duplicate["concern"] for duplicate in finding.get("also", ())]
    places = (
        (item["path"], item["line"], item["line"] + item.get("quote", "").count("\n"))
        for item in finding["evidence"]
    )
    return Claim(" ".join(filter(None, words)), tuple(places))
