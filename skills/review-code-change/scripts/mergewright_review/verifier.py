"""One fresh verifier for the gating findings that no reproducer has proven."""

from dataclasses import dataclass, replace
from pathlib import Path

from mergewright import codec, shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.review import answers, findings, report, reproducers
from mergewright.review.evidence import Quotes
from mergewright.review.finding import Finding, FindingStatus, Quote, Reproducible, Ruling, RulingKind
from mergewright.review.session import ReviewSession
from mergewright.steps.model import Step
from mergewright.text import count

_BRIEF = Path(__file__).parents[2] / "references/verify.md"
_SETS_ASIDE = {
    RulingKind.REFUTED: FindingStatus.REFUTED,
    RulingKind.UNSAFE: FindingStatus.UNSAFE,
    RulingKind.DEFERRED: FindingStatus.DEFERRED,
}
_RULINGS = (RulingKind.CONFIRMED, *_SETS_ASIDE, RulingKind.DUPLICATE)


@dataclass(frozen=True, kw_only=True)
class Verification(Reproducible):
    """The verifier's answer on one finding."""

    id: str
    ruling: RulingKind
    reason: str
    evidence: list[Quote]
    duplicate_of: str = ""

    def as_ruling(self) -> Ruling:
        return Ruling(self.ruling, self.reason, self.evidence)


def settle(session: ReviewSession, found: list[Finding]) -> tuple[list[Finding], bool]:
    """The findings as the verifier leaves them, and whether it was the host's subagent."""
    doubted = {finding.id: finding for finding in found if finding.gates and not finding.proven}
    if not doubted:
        return found, False
    by_id = {finding.id: finding for finding in found}
    answer = session.run.ask("verify", list[Verification], lambda: _step(session, doubted, by_id))
    verifications = [verification for verification in answer.value if verification.id in doubted]
    for verification in verifications:
        by_id[verification.id] = _ruled(by_id[verification.id], verification)
    for verification in verifications:
        if verification.ruling is RulingKind.DUPLICATE:
            original = verification.duplicate_of
            by_id[original] = findings.combined(by_id[original], by_id.pop(verification.id))
    return list(by_id.values()), answer.attested


def _ruled(finding: Finding, verification: Verification) -> Finding:
    status = _SETS_ASIDE.get(verification.ruling, finding.status)
    finding = replace(finding, status=status, ruling=verification.as_ruling())
    if verification.proven or (verification.proof and not finding.proof):
        return replace(finding, reproducer=verification.reproducer, proof=verification.proof)
    return finding


def _step(
    session: ReviewSession, doubted: dict[str, Finding], by_id: dict[str, Finding]
) -> Step[list[Verification]]:
    def check(raw: Json) -> list[Verification]:
        answers.require_each(raw["findings"], list(doubted))
        anchored = Quotes.of(session.run.repo, session.packet).anchored(raw["findings"])
        verifications = codec.decode(list[Verification], anchored)
        _require_sound(verifications, by_id)
        answers.require_new_files(session.run.repo, session.change.head, verifications)
        verifications = session.with_proofs(verifications)
        reproducers.offer_repair(verifications, verifications)
        return verifications

    proven = [finding for finding in by_id.values() if finding.gates and finding.proven]
    fields = {
        "pages": session.pages(list(doubted.values())),
        "findings": report.for_brief(list(doubted.values())),
        "proven": report.fenced_headlines(proven) if proven else "None.",
    }
    title = f"Verify {count(len(doubted), 'finding')}"
    return session.step("verify", "verify", title, _BRIEF, fields, _schema(), check)


def _schema() -> Json:
    entry = shapes.obj(
        {"id": shapes.TEXT, "ruling": shapes.choice(*map(str, _RULINGS)), "reason": shapes.TEXT},
        evidence=answers.finding_part("evidence"),
        reproducer=answers.finding_part("reproducer"),
        duplicate_of=shapes.TEXT,
    )
    return shapes.obj({"findings": shapes.listing(entry)})


def _require_sound(verifications: list[Verification], by_id: dict[str, Finding]) -> None:
    standing = {finding.id for finding in by_id.values() if finding.gates}
    standing -= {other.id for other in verifications if other.ruling is not RulingKind.CONFIRMED}
    for verification in verifications:
        name = verification.id
        findings.require_grounds(by_id[name], verification.as_ruling())
        if verification.reproducer and verification.ruling is not RulingKind.CONFIRMED:
            raise Invalid(f"{name}: a reproducer goes only with `confirmed`.")
        if verification.ruling is RulingKind.DUPLICATE and verification.duplicate_of not in standing:
            raise Invalid(f"{name}: `duplicate_of` must name a finding that is proven or confirmed.")
