"""Code sees a test fail and pass. A fresh reviewer judges whether it is about its criterion,
and whether the criteria are what the request asks."""

import json
from dataclasses import dataclass
from functools import partial

from mergewright import diffs, files, shapes
from mergewright.review.kinds import is_test
from mergewright.steps.model import Step
from mergewright.text import digest, fence
from mergewright_ticket import screen
from mergewright_ticket.briefs import BRIEFS
from mergewright_ticket.job import Job
from mergewright_ticket.proof.ledger import Ledger


@dataclass(frozen=True)
class Objection:
    problem: str
    criterion: int | None = None  # None concerns them all
    of_terms: bool = False  # the terms are not what the request asks, which no author can mend


@dataclass(frozen=True)
class _Answer:
    objections: list[Objection]


@dataclass(frozen=True)
class Audit:
    objections: list[Objection]
    attested: bool

    @property
    def against_terms(self) -> list[str]:
        return [objection.problem for objection in self.objections if objection.of_terms]

    @property
    def against_evidence(self) -> list[Objection]:
        return [objection for objection in self.objections if not objection.of_terms]

    def describe(self) -> str:
        lines = [f"criterion {one.criterion or 'any'}: {one.problem}" for one in self.against_evidence]
        return "A reviewer objects to the evidence. Mend it, or explain in its `note`.\n" + fence(
            "\n".join(lines)
        )


def audit(job: Job, ledger: Ledger, base: str) -> Audit:
    asked = digest([base, ledger.commit, [entry.evidence.json() for entry in ledger.entries]])
    subject = job.run.once(f"subject-{asked}", str, lambda: _subject(job, ledger, base))
    answer = job.run.ask(f"audit-{subject}", _Answer, partial(_step, job, ledger, base, asked))
    return Audit(answer.value.objections, answer.attested)


def _subject(job: Job, ledger: Ledger, base: str) -> str:
    """A digest of what the audit judges: the evidence, and the edits to tests and to the checks.

    A fix to other code leaves it as it is, so that the audit is not paid for again.
    """
    evidence = [entry.evidence for entry in ledger.entries]
    named = {path for item in evidence for path in (*item.tests, item.path)}
    edits = []
    for file in diffs.between(job.repo, base, ledger.commit, 0):
        if is_test(file.path) or file.path in named or screen.watched(job, [file]):
            edits.append((file.path, [hunk.body.hex() for hunk in file.hunks] or file.new_oid))
    return digest([[item.json() for item in evidence], edits], 8)


def _step(job: Job, ledger: Ledger, base: str, asked: str) -> Step[_Answer]:
    diff = job.run.folder / f"audit-{asked}.diff"
    if base != ledger.commit and not diff.exists():
        files.write(diff, b"".join(file.patch for file in diffs.between(job.repo, base, ledger.commit)))
    rows = [json.dumps(entry.evidence.json() | {"result": entry.result}) for entry in ledger.entries]
    fields = {
        "ticket": job.quoted(),
        "ledger": fence("\n".join(rows)),
        "watched": fence("\n".join(ledger.watched) or "none"),
        "diff": f"The diff is in {diff}." if diff.exists() else "",
    }
    number = {"type": "integer", "minimum": 1, "maximum": len(job.terms.criteria)}
    objection = shapes.obj({"problem": shapes.TEXT}, criterion=number, of_terms=shapes.FLAG)
    schema = shapes.obj({"objections": shapes.listing(objection, maxItems=50)})
    title = f"Audit the evidence of ticket {job.ticket.id}"
    return Step("audit", title, BRIEFS / "audit.md", fields, schema, job.folder, "reviewer", fresh=True)
