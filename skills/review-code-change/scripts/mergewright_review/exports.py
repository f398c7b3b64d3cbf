"""A review's result for other readers: JSON, markdown and SARIF."""

import json
import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from mergewright import files
from mergewright.files import Json
from mergewright.review import report
from mergewright.review.finding import Finding, FindingStatus, Quote, Severity, Side
from mergewright.review.result import Review
from mergewright.text import digest, markdown

_LEVELS = {Severity.BLOCKING: "error", Severity.STRONG_RECOMMENDATION: "warning", Severity.DEFER: "note"}
# In SARIF, brackets make a link and braces a placeholder.
_SARIF_ESCAPES = str.maketrans({"[": r"\[", "]": r"\]", "{": "{{", "}": "}}"})


@dataclass(frozen=True)
class Exports:
    result: Path
    markdown: Path
    sarif: Path


def write(review: Review, folder: Path) -> Exports:
    return Exports(
        files.save(folder / "result.json", review.json()),
        files.write(folder / "review.md", as_markdown(review)),
        files.write(folder / "review.sarif", json.dumps(as_sarif(review), indent=1) + "\n"),
    )


def as_markdown(review: Review) -> str:
    lines = [f"# Review of {review.head[:12]}: {review.verdict}", markdown(review.reason)]
    lines += [f"- {ran.status}: {markdown(shlex.join(ran.command))}" for ran in review.checks.results]
    lines += map(report.in_markdown, report.gating_first(review.findings))
    if symbols := _symbols(review):
        lines += ["## Changed shared symbols", "\n".join(symbols)]
    if review.attested:
        lines.append("The reviewers were the host's subagents, so their independence is attested, not known.")
    return "\n\n".join(lines) + "\n"


def as_sarif(review: Review) -> Json:
    rules = [{"id": lens} for lens in dict.fromkeys(finding.lens for finding in review.findings)]
    run = {
        "tool": {"driver": {"name": "mergewright", "rules": rules}},
        "results": [_sarif_result(finding) for finding in review.findings],
        "properties": {
            "verdict": review.verdict,
            "base": review.base,
            "head": review.head,
            "attested": review.attested,
        },
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _symbols(review: Review) -> list[str]:
    said = {}
    for symbol in review.symbols:
        said[symbol.name] = "its users agree" if symbol.users_agree else "a user disagrees"
    said |= dict.fromkeys(review.unstated_symbols, "the reviewer did not say")
    return [f"- {markdown(name)}: {state}" for name, state in said.items()]


def _sarif_result(finding: Finding) -> Json:
    first, *others = finding.evidence
    text = f"{finding.concern}\nFix: {finding.proposed_change}\n({report.support(finding)})"
    found: Json = {
        "ruleId": finding.lens,
        "level": _LEVELS[finding.severity] if finding.gates else "note",
        "message": {"text": text.translate(_SARIF_ESCAPES)},
        "locations": [_location(first)],
        "relatedLocations": [{"id": number, **_location(other)} for number, other in enumerate(others)],
        "partialFingerprints": {"mergewright/v1": digest([finding.lens, first.path, first.quote])},
        "properties": {
            "id": finding.id,
            "status": finding.status,
            "confidence": finding.confidence,
            "rule": finding.rule,
        },
    }
    if finding.ruling and finding.status not in (FindingStatus.OPEN, FindingStatus.DEFERRED):
        found["suppressions"] = [{"kind": "external", "justification": finding.ruling.reason}]
    return found


def _location(cited: Quote) -> Json:
    place: Json = {"artifactLocation": {"uri": quote(os.fsencode(cited.path))}}
    if cited.side is Side.HEAD:  # A removed line has no place in the analysed commit.
        place["region"] = {"startLine": cited.line, "snippet": {"text": cited.quote}}
    return {"physicalLocation": place}
