"""Code sees a test fail and pass; a fresh reviewer judges whether that test is about the criterion."""

import json

from mergewright import diffs, files, shapes
from mergewright.codec import UNTYPED
from mergewright.files import Json
from mergewright.review.kinds import is_test
from mergewright.steps.model import Answer, Step
from mergewright.text import digest, fence
from mergewright_ticket import guards
from mergewright_ticket.briefs import BRIEFS
from mergewright_ticket.job import Job
from mergewright_ticket.ledger import Ledger


def subject(job: Job, ledger: Ledger, base: str) -> str:
    """An audit stands while this does: the evidence, and the edits to the tests and the checks."""
    items = [entry.evidence for entry in ledger.entries]
    named = {path for item in items for path in (*item.get("tests", ()), item.get("path"))}
    changed = diffs.between(job.repo, base, ledger.commit, 0)
    judged = [
        (file.path, [hunk.body.hex() for hunk in file.hunks] or file.new_oid)
        for file in changed
        if is_test(file.path) or file.path in named or guards.watched(job, [file])
    ]
    return digest([items, judged], 8)


def audit(job: Job, ledger: Ledger, base: str) -> Answer[Json]:
    asked = digest([base, ledger.commit, [entry.evidence for entry in ledger.entries]])
    name = "audit-" + job.run.once(f"subject-{asked}", UNTYPED, lambda: subject(job, ledger, base))

    def step() -> Step[Json]:
        diff = job.run.folder / f"audit-{asked}.diff"
        if base != ledger.commit and not diff.exists():
            files.write(diff, b"".join(file.patch for file in diffs.between(job.repo, base, ledger.commit)))
        rows = (json.dumps({**entry.evidence, "result": entry.result}) for entry in ledger.entries)
        fields = {
            "ticket": job.quoted(),
            "ledger": fence("\n".join(rows)),
            "watched": fence("\n".join(ledger.watched) or "none"),
            "diff": f"The diff is in {diff}." if diff.exists() else "",
        }
        title = f"Audit the evidence of ticket {job.ticket.id}"
        number = {"type": "integer", "minimum": 1, "maximum": len(job.terms.criteria)}
        objection = shapes.obj({"problem": shapes.TEXT}, criterion=number, of_terms=shapes.FLAG)
        schema = shapes.obj({"objections": shapes.listing(objection, maxItems=50)})
        return Step("audit", title, BRIEFS / "audit.md", fields, schema, job.folder, "reviewer", fresh=True)

    return job.run.ask(name, Json, step)


def of_terms(objections: list[Json]) -> list[str]:
    """Those that say that the terms are not what the request asks. No author can mend that."""
    return [item["problem"] for item in objections if item.get("of_terms")]


def of_evidence(objections: list[Json]) -> list[Json]:
    return [item for item in objections if not item.get("of_terms")]


def describe(objections: list[Json]) -> str:
    lines = (f"criterion {item.get('criterion', 'any')}: {item['problem']}" for item in objections)
    return "A reviewer objects to the evidence. Mend it, or explain in its `note`.\n" + fence(
        "\n".join(lines)
    )
