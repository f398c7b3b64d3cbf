"""An attempt's findings held against a case's labels."""

from dataclasses import dataclass, field
from itertools import product

from evals.cases import Case, Label
from evals.judge import Pair, Rulings
from evals.matching import Claim
from mergewright import codec
from mergewright.review.finding import Duplicate, FindingStatus, Reproducible
from mergewright.trials.records import Record


@dataclass(frozen=True)
class Citation:
    path: str
    line: int
    quote: str = ""  # The arm without a skill quotes nothing.


@dataclass(frozen=True, kw_only=True)
class Reported(Reproducible):
    """A finding, as much of it as every arm gives."""

    id: str = ""
    status: FindingStatus
    concern: str
    impact: str = ""
    proposed_change: str
    evidence: list[Citation]
    also: list[Duplicate] = field(default_factory=list)

    @property
    def gates(self) -> bool:
        return self.status is FindingStatus.OPEN


@dataclass(frozen=True)
class Grade:
    case: Case
    failed: bool  # then it has no findings, and yet is not clean
    findings: list[Reported]  # those that the user is given as true
    matches: list[list[Reported]]  # for each expected issue, the findings that report it
    repeats: list[Reported]  # findings that make a rejected claim and no accepted one

    @property
    def clean(self) -> bool:
        return not self.failed and not self.gating

    @property
    def gating(self) -> list[Reported]:
        return [finding for finding in self.findings if finding.gates]

    @property
    def found(self) -> list[bool]:
        """For each expected issue, whether a finding reports it."""
        return list(map(bool, self.matches))

    @property
    def gated(self) -> int:
        """How many of the expected issues would have held the merge."""
        return sum(any(finding.gates for finding in findings) for findings in self.matches)

    @property
    def reproduced(self) -> int:
        return sum(any(finding.proven for finding in findings) for findings in self.matches)

    def expected(self, finding: Reported) -> bool:
        return any(finding in findings for findings in self.matches)


def grade(case: Case, record: Record, rulings: Rulings) -> Grade:
    """A match that is still in doubt counts as none."""
    findings = _reported(record)

    def reports(finding: Reported, labels: list[Label]) -> bool:
        return any(rulings.same(_issue(label), _claim(finding)) for label in labels)

    matches = [[finding for finding in findings if reports(finding, [label])] for label in case.expected]
    wrong = [finding for finding in findings if reports(finding, case.rejected)]
    repeats = [finding for finding in wrong if not reports(finding, case.expected)]
    return Grade(case, bool(record.result.failure), findings, matches, repeats)


def pairs(case: Case, record: Record) -> list[Pair]:
    issues = map(_issue, [*case.expected, *case.rejected])
    return list(product(issues, map(_claim, _reported(record))))


def _reported(record: Record) -> list[Reported]:
    if record.result.failure:
        return []
    found = codec.decode(list[Reported], record.result.value["findings"])
    return [finding for finding in found if finding.status in (FindingStatus.OPEN, FindingStatus.DEFERRED)]


def _issue(label: Label) -> Claim:
    places = ((place.path, min(place.lines), max(place.lines)) for place in label.places)
    return Claim(label.what.strip(), tuple(places))


def _claim(finding: Reported) -> Claim:
    words = [finding.concern, finding.impact, finding.proposed_change]
    words += [duplicate.concern for duplicate in finding.also]
    places = ((cited.path, cited.line, cited.line + cited.quote.count("\n")) for cited in finding.evidence)
    return Claim(" ".join(filter(None, words)), tuple(places))
