"""Findings from several answers as one list: a root cause once, the gravest first."""

import re
from dataclasses import replace
from itertools import product

from mergewright.errors import Invalid
from mergewright.review import lenses
from mergewright.review.answers import LensResult
from mergewright.review.finding import Duplicate, Finding, FindingStatus, Ruling, RulingKind, Severity

_FILLER = frozenset(
    "the and that this with for when from its are not now was has have but which into than then".split()  # noqa: SIM905
)
_ALIKE_HERE = 0.5  # the share of words in common that makes two findings on one line the same
_ALIKE_NEARBY = 0.75


def merged(results: list[LensResult]) -> list[Finding]:
    """Each finding gets an id and a status. A duplicate's words are kept under `also`."""
    raised = [
        Finding(id="", status=FindingStatus.OPEN, lens=result.run.lens, **vars(claim))
        for result in results
        for claim in result.answer.findings
    ]
    raised.sort(key=lambda finding: (finding.severity.rank, not finding.proven))
    found: list[Finding] = []
    for finding in raised:
        for index, kept in enumerate(found):
            if _is_duplicate(kept, finding):
                found[index] = combined(kept, finding)
                break
        else:
            status = FindingStatus.DEFERRED if finding.severity is Severity.DEFER else FindingStatus.OPEN
            found.append(replace(finding, id=f"F{len(found) + 1}", status=status))
    return found


def combined(kept: Finding, duplicate: Finding) -> Finding:
    """`kept` with the duplicate's words and quotes, the graver severity, and the better proof."""
    words = Duplicate(duplicate.lens, duplicate.concern, duplicate.proposed_change)
    further_quotes = [quote for quote in duplicate.evidence if quote not in kept.evidence]
    better = duplicate if duplicate.proven and not kept.proven else kept
    return replace(
        kept,
        also=[*kept.also, words, *duplicate.also],
        evidence=kept.evidence + further_quotes,
        severity=min(kept.severity, duplicate.severity, key=lambda severity: severity.rank),
        reproducer=better.reproducer,
        proof=better.proof,
    )


def same_cause(one: Finding, other: Finding) -> bool:
    """Goes by quotes and words, not line numbers, so it also holds from one commit to the next."""
    if not _paths(one) & _paths(other):
        return False
    needed = _ALIKE_HERE if same_code(one, other) else _ALIKE_NEARBY
    ours, theirs = _words(one), _words(other)
    return len(ours & theirs) >= needed * max(len(ours), len(theirs), 1)


def same_code(one: Finding, other: Finding) -> bool:
    """Does a quote of one overlap a quote of the other?"""
    for ours, theirs in product(one.evidence, other.evidence):
        if ours.path != theirs.path:
            continue
        first, second = "".join(ours.quote.split()), "".join(theirs.quote.split())
        if first in second or second in first:
            return True
    return False


def require_grounds(finding: Finding, ruling: Ruling) -> None:
    """What a verifier needs to set a finding aside."""
    if ruling.ruling is RulingKind.REFUTED and not ruling.evidence:
        raise Invalid(
            f"{finding.id}: to refute a finding, quote the code that shows it wrong, in `evidence`."
        )
    raised_by = {finding.lens, *(also.lens for also in finding.also)}
    if ruling.ruling is RulingKind.UNSAFE and not raised_by <= set(lenses.SIMPLIFYING):
        raise Invalid(
            f"{finding.id}: `unsafe` is only for simplifications. A fault with a poor fix is `confirmed`."
        )


def _is_duplicate(one: Finding, other: Finding) -> bool:
    """One reviewer who lists two places means two faults; so do two proofs that differ."""
    if one.lens == other.lens and one.evidence != other.evidence:
        return False
    if one.proven and other.proven and one.reproducer != other.reproducer:
        return False
    return same_cause(one, other)


def _paths(finding: Finding) -> set[str]:
    return {quote.path for quote in finding.evidence}


def _words(finding: Finding) -> set[str]:
    words = re.findall(r"\w{3,}|\d+", f"{finding.rule} {finding.concern}".lower())
    return {word[:6] for word in words if word not in _FILLER}
