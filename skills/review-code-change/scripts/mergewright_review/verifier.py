"""One fresh verifier for the gating findings that no reproducer has proven."""

from collections.abc import Sequence
from pathlib import Path

from mergewright import diffs, shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.review import answers, findings, proof, report
from mergewright.review.desk import Desk
from mergewright.review.evidence import Quotes
from mergewright.steps.model import Step
from mergewright.text import count

_BRIEF = Path(__file__).parents[2] / "references/verify.md"
_RULINGS = ("confirmed", "refuted", "unsafe", "deferred", "duplicate")


def keep_dismissed(repo: Repo, head: str, found: list[Json], dismissed: Sequence[Json]) -> None:
    """A finding that was ruled out stays so, unless it now comes with a proof that it lacked."""
    dismissed = [_moved(repo, head, other) if other.get("has_twin") else other for other in dismissed]
    for finding in filter(findings.gates, found):
        earlier = next((other for other in dismissed if _covers(other, finding)), None)
        if earlier and (proof.proven(earlier) or not proof.proven(finding)):
            finding.update(status="dismissed", ruling=earlier["ruling"])


def _moved(repo: Repo, head: str, earlier: Json) -> Json:
    """The finding with its lines as `head` numbers them. A line that was rewritten is left out."""
    hunks = {file.old_path: file.hunks for file in diffs.between(repo, earlier["seen_at"], head, 0)}
    evidence = []
    for item in earlier["evidence"]:
        line, edits = item["line"], hunks.get(item["path"], []) if item["side"] == "head" else []
        if not any(hunk.old_start <= line < hunk.old_start + hunk.old_count for hunk in edits):
            shift = sum(hunk.new_count - hunk.old_count for hunk in edits if hunk.old_start < line)
            evidence.append({**item, "line": line + shift})
    return {**earlier, "evidence": evidence}


def _covers(earlier: Json, finding: Json) -> bool:
    """A ruling is about one place: the same words about another may well be true."""
    if earlier.get("has_twin"):
        here = all(item in earlier["evidence"] for item in finding["evidence"])
    else:
        here = findings.same_code(earlier, finding)
    return here and findings.same_cause(earlier, finding)


def settle(desk: Desk, found: list[Json]) -> bool:
    """Apply the verifier's rulings to the findings. True if it was the host's subagent."""
    doubted = {f["id"]: f for f in found if findings.gates(f) and not proof.proven(f)}
    if not doubted:
        return False
    by_id = {finding["id"]: finding for finding in found}
    answer = desk.run.ask("verify", Json, lambda: _step(desk, doubted, by_id))
    rulings = [ruling for ruling in answer.value["findings"] if ruling["id"] in doubted]
    for ruling in sorted(rulings, key=lambda ruling: ruling["ruling"] == "duplicate"):
        _apply(doubted[ruling["id"]], ruling, by_id)
    return answer.attested


def require_each(answered: list[Json], wanted: Sequence[str]) -> None:
    """An answer must speak of every finding that it was asked about, once."""
    ids = sorted(item["id"] for item in answered)
    if ids != sorted(wanted):
        raise Invalid(
            f"findings: give one entry for each of {', '.join(wanted)}; got {', '.join(ids) or 'none'}."
        )


def _step(desk: Desk, doubted: dict[str, Json], by_id: dict[str, Json]) -> Step[Json]:
    def check(answer: Json) -> Json:
        require_each(answer["findings"], list(doubted))
        rulings = Quotes.of(desk.run.repo, desk.packet).anchored(answer["findings"])
        for ruling in rulings:
            _check_ruling(ruling, by_id, rulings)
        proof.check_paths(desk.run.repo, desk.change.head, rulings)
        return desk.with_proofs({"findings": rulings})

    proven = [f for f in by_id.values() if findings.gates(f) and f["id"] not in doubted]
    fields = {
        "pages": desk.pages(list(doubted.values())),
        "findings": report.for_brief(list(doubted.values())),
        "proven": report.fenced_headlines(proven) if proven else "None.",
    }
    ruling = shapes.obj(
        {"id": shapes.TEXT, "ruling": shapes.choice(*_RULINGS), "reason": shapes.TEXT},
        evidence=answers.finding_part("evidence"),
        reproducer=answers.finding_part("reproducer"),
        duplicate_of=shapes.TEXT,
    )
    schema = shapes.obj({"findings": shapes.listing(ruling)})
    return desk.step(
        "verify", "verify", f"Verify {count(len(doubted), 'finding')}", _BRIEF, fields, schema, check
    )


def _check_ruling(ruling: Json, by_id: dict[str, Json], rulings: list[Json]) -> None:
    name, kind = ruling["id"], ruling["ruling"]
    findings.require_grounds(by_id[name], ruling)
    if kind != "confirmed" and "reproducer" in ruling:
        raise Invalid(f"{name}: a reproducer goes only with `confirmed`.")
    if kind == "duplicate":
        standing = {id for id, finding in by_id.items() if findings.gates(finding)}
        standing -= {other["id"] for other in rulings if other["ruling"] != "confirmed"}
        if ruling.get("duplicate_of") not in standing:
            raise Invalid(f"{name}: `duplicate_of` must name a finding that is proven or confirmed.")


def _apply(finding: Json, ruling: Json, by_id: dict[str, Json]) -> None:
    finding["ruling"] = {key: ruling[key] for key in ("ruling", "reason", "evidence")}
    if proof.proven(ruling) or ("proof" in ruling and "proof" not in finding):
        finding.update(reproducer=ruling["reproducer"], proof=ruling["proof"])
    if ruling["ruling"] == "duplicate":
        findings.absorb(by_id[ruling["duplicate_of"]], finding)
    if ruling["ruling"] != "confirmed":
        finding["status"] = ruling["ruling"]
