"""A finding that a fresh reviewer has ruled out stays so at later commits of the same fix loop."""

from collections.abc import Sequence
from dataclasses import replace

from mergewright import diffs
from mergewright.git import Repo
from mergewright.review.finding import Finding, FindingStatus, Side
from mergewright.review.findings import same_cause, same_code
from mergewright.review.result import Review


def noted(dismissed: Finding, review: Review) -> Finding:
    """The finding, with what is needed to know it again.

    Two findings can share their quote and words, as when one line is written twice in a file.
    Then only its line tells the dismissed one from its twin.
    """
    others = [other for other in review.findings if other.id != dismissed.id]
    has_twin = any(same_code(dismissed, other) and same_cause(dismissed, other) for other in others)
    return replace(dismissed, seen_at=review.head, has_twin=has_twin)


def applied(repo: Repo, head: str, found: list[Finding], dismissed: Sequence[Finding]) -> list[Finding]:
    """`found`, with those dismissed again that were dismissed before."""
    renumbered = [_renumbered(repo, head, earlier) for earlier in dismissed]
    return [_judged(finding, renumbered) for finding in found]


def _judged(finding: Finding, dismissed: list[Finding]) -> Finding:
    earlier = next((other for other in dismissed if _covers(other, finding)), None)
    if not (finding.gates and earlier):
        return finding
    if finding.proven and not earlier.proven:  # The ruling was made without this proof.
        return finding
    return replace(finding, status=FindingStatus.DISMISSED, ruling=earlier.ruling)


def _covers(earlier: Finding, finding: Finding) -> bool:
    """A ruling is about one place: the same words about another may well be true."""
    if earlier.has_twin:
        same_place = all(quote in earlier.evidence for quote in finding.evidence)
    else:
        same_place = same_code(earlier, finding)
    return same_place and same_cause(earlier, finding)


def _renumbered(repo: Repo, head: str, earlier: Finding) -> Finding:
    """A finding that has a twin, with its lines as `head` numbers them. A rewritten line is left out."""
    if not (earlier.has_twin and earlier.seen_at):
        return earlier
    hunks = {file.old_path: file.hunks for file in diffs.between(repo, earlier.seen_at, head, 0)}
    evidence = []
    for quote in earlier.evidence:
        edits = hunks.get(quote.path, []) if quote.side is Side.HEAD else []
        if any(hunk.old_start <= quote.line < hunk.old_start + hunk.old_count for hunk in edits):
            continue
        shift = sum(hunk.new_count - hunk.old_count for hunk in edits if hunk.old_start < quote.line)
        evidence.append(replace(quote, line=quote.line + shift))
    return replace(earlier, evidence=evidence)
