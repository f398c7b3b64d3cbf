"""The verdict, computed from findings, lenses and checks. No agent states one."""

from pathlib import Path

from mergewright import checks
from mergewright.proof import wording
from mergewright.proof.report import CheckStatus
from mergewright.review.answers import LensResult
from mergewright.review.finding import Finding
from mergewright.review.lenses import ALL
from mergewright.review.packet import Packet
from mergewright.review.result import LensRun, Review, Verdict
from mergewright.text import count

EXIT_CODES = {Verdict.CLEAN: 0, Verdict.CHANGES_REQUIRED: 1, Verdict.BLOCKED: 2}
_NO_VERDICT = {
    CheckStatus.NONE: checks.NONE_CONFIGURED,
    CheckStatus.UNKNOWN: "The checks did not run to their end.",
    CheckStatus.NOT_GRANTED: "The checks were not run, since this is not your own branch. "
    "If the user trusts its code, pass --grant run-code; if they accept going without, --no-checks.",
}


def decide(packet: Packet, lenses: list[LensRun], findings: list[Finding]) -> tuple[Verdict, str]:
    """The verdict and its reason."""
    faults = []
    if gating := [finding for finding in findings if finding.gates]:
        faults.append(count(len(gating), "gating finding"))
    if packet.checks.failed:
        faults.append("failing checks")
    if faults:
        return Verdict.CHANGES_REQUIRED, " and ".join(faults).capitalize() + "."
    if missing := _missing_lenses(packet, lenses):
        return Verdict.BLOCKED, f"These lenses did not review all of this head: {', '.join(missing)}."
    if not packet.checks.acceptable:
        return Verdict.BLOCKED, _NO_VERDICT[packet.checks.status]
    return Verdict.CLEAN, f"No gating finding; {wording.clause(packet.checks)}."


def conclude(packet: Packet, path: Path, results: list[LensResult], findings: list[Finding]) -> Review:
    """`path` is the packet's."""
    lenses = [result.run for result in results]
    verdict, reason = decide(packet, lenses, findings)
    symbols = [symbol for result in results for symbol in result.answer.symbols]
    stated = {symbol.name for symbol in symbols}
    return Review(
        verdict,
        reason,
        packet.base,
        packet.head,
        packet.checks,
        related=packet.related,
        lenses=lenses,
        attested=any(result.attested for result in results),
        findings=findings,
        symbols=symbols,
        unstated_symbols=[symbol.name for symbol in packet.shared if symbol.name not in stated],
        packet=str(path),
    )


def _missing_lenses(packet: Packet, lenses: list[LensRun]) -> list[str]:
    answered = {(run.lens, run.part) for run in lenses}
    parts = range(1, len(packet.parts) + 1)
    return [lens for lens in ALL if any((lens, part) not in answered for part in parts)]
