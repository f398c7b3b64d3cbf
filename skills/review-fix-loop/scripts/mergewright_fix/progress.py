"""Telling that more rounds would not help."""

from dataclasses import dataclass

from mergewright.review import report
from mergewright.review.finding import Finding
from mergewright.review.findings import same_cause


@dataclass(frozen=True)
class Round:
    tree: str
    open: list[Finding]

    def has(self, finding: Finding) -> bool:
        return any(same_cause(finding, other) for other in self.open)


def stalled(history: list[Round]) -> str | None:
    """Why the loop should stop before its budget is spent, if it should."""
    if len(history) < 3:
        return None
    *earlier, last, now = history
    if any(now.tree == past.tree for past in earlier):
        return "Oscillation: the fixes have brought back an earlier version of the code."
    for finding in now.open:
        if earlier[-1].has(finding) and last.has(finding):
            return f"Repeated finding: two fixes have not removed {report.summary(finding)}"
        if any(past.has(finding) for past in earlier) and not last.has(finding):
            return f"Oscillation: a later fix brought back {report.summary(finding)}"
    counts = [len(past.open) for past in history[-3:]]
    if 0 < counts[0] < counts[1] < counts[2]:
        return f"Growing findings: {counts[0]}, then {counts[1]}, then {counts[2]}."
    return None
