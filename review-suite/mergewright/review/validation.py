"""Holding a packet and a result, both from files that anyone may have written, to git and each other."""

from dataclasses import replace
from pathlib import Path

from mergewright import codec, diffs, reading, shapes
from mergewright.errors import Blocked, Invalid
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.review import answers, kinds, packing, verdict
from mergewright.review.evidence import Quotes
from mergewright.review.finding import (
    Confidence,
    Duplicate,
    Finding,
    FindingStatus,
    Quote,
    Ruling,
    RulingKind,
    Severity,
)
from mergewright.review.findings import require_grounds
from mergewright.review.packet import Packet
from mergewright.review.result import LensRun


def pair(packet_path: Path, result_path: Path) -> Json:
    """The result with its evidence re-anchored, or `Invalid`. It is one lens's answer, or a whole review."""
    packet, repo = checked_packet(packet_path)
    result = reading.parse_json(reading.read_text(result_path), "The result")
    if isinstance(result, dict) and "verdict" in result:
        return _whole_review(repo, packet, shapes.conform(result, shapes.contract("result"), "The result"))
    return _one_lens(repo, packet, shapes.conform(result, shapes.contract("lens"), "The result"))


def checked_packet(path: Path) -> tuple[Packet, Repo]:
    packet = _read_packet(path)
    folder = Path(packet.repository)
    repo = Repo.find(folder if folder.is_dir() else None)
    if not repo.resolve(packet.head) and (repo.root / ".mergewright/objects").is_dir():
        repo = repo.scratch()
    for side, commit in (("base", packet.base), ("head", packet.head)):
        if repo.resolve(commit) != commit:
            raise Invalid(f"The packet's {side}, {commit}, is not a commit in {repo.root}.")
    if not repo.is_ancestor(packet.base, packet.head):
        raise Invalid("The packet's base is not an ancestor of its head.")
    changed = diffs.between(repo, packet.base, packet.head)
    summarised = kinds.summarised(repo, packet.base, changed)
    same_files = packet.files == packing.listed_files(changed, summarised)
    if not same_files or packet.diff != packing.shown_diff(changed, summarised):
        raise Invalid("The packet's diff is not the diff between its base and its head.")
    if {path for part in packet.parts for path in part.files} != {diff.path for diff in changed}:
        raise Invalid("The packet's parts do not account for every changed file.")
    if packet.checks.commit != packet.head:
        raise Invalid("The packet's checks ran at another commit than its head.")
    return packet, repo


def _read_packet(path: Path) -> Packet:
    data = reading.parse_json(reading.read_text(path, 8 * packing.MAX_DIFF), "The packet")
    data = shapes.conform(data, shapes.contract("packet"), "The packet")
    try:
        return codec.decode(Packet, data)
    except Blocked:  # The contract leaves the entries of `checks` open.
        raise Invalid("The packet's checks are not a report of ours.") from None


def _one_lens(repo: Repo, packet: Packet, answer: Json) -> Json:
    answers.checked(repo, packet, answer)
    return {**answer, "head": packet.head, "findings": Quotes.of(repo, packet).anchored(answer["findings"])}


def _whole_review(repo: Repo, packet: Packet, result: Json) -> Json:
    answers.require_head(packet, result["head"])
    if result["base"] != packet.base:
        raise Invalid(f"base: {result['base']} is not the packet's, {packet.base}.")
    quotes = Quotes.of(repo, packet)
    entries = quotes.anchored(result["findings"])
    rulings = quotes.anchored([entry.get("ruling", {}) for entry in entries])
    findings = [_finding(entry, ruling) for entry, ruling in zip(entries, rulings, strict=True)]
    for finding in findings:
        _require_ruling(finding)
    if "checks" in result and result["checks"]["status"] != packet.checks.status:
        raise Invalid(f"checks: their status in the packet is {packet.checks.status}.")
    true, reason = verdict.decide(packet, codec.decode(list[LensRun], result["lenses"]), findings)
    if result["verdict"] != true:
        raise Invalid(f"verdict: it is {true}, not {result['verdict']}. {reason}")
    return {**result, "findings": entries}


def _finding(entry: Json, ruling: Json) -> Finding:
    """From just the keys that the contract requires. No verdict depends on the others."""
    finding = Finding(
        id=entry["id"],
        status=FindingStatus(entry["status"]),
        lens=entry["lens"],
        severity=Severity(entry["severity"]),
        concern=entry["concern"],
        evidence=codec.decode(list[Quote], entry["evidence"]),
        also=[Duplicate(also["lens"], "", "") for also in entry.get("also", ())],
        confidence=Confidence.LOW,
        rule="",
        impact="",
        proposed_change="",
    )
    if ruling.get("ruling") not in list(RulingKind):
        return finding
    grounds = codec.decode(list[Quote], ruling["evidence"])
    return replace(finding, ruling=Ruling(RulingKind(ruling["ruling"]), ruling["reason"], grounds))


def _require_ruling(finding: Finding) -> None:
    """Only a ruling sets aside a finding that would gate."""
    if finding.ruling:
        require_grounds(finding, finding.ruling)
        if finding.ruling.ruling.value == finding.status.value:
            return
    if not finding.gates and finding.severity is not Severity.DEFER:
        raise Invalid(f"{finding.id} is {finding.severity}, and no ruling makes it {finding.status}.")
