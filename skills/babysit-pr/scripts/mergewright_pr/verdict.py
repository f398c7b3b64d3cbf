"""How a watch ended, and what the user is told."""

import shlex
from dataclasses import asdict, dataclass, field

from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.github.pulls import Pull
from mergewright.proof import wording
from mergewright.proof.report import CheckReport
from mergewright.review import report as findings
from mergewright.review.finding import Finding
from mergewright.text import clip, count, one_line
from mergewright_pr import merging, replies, report
from mergewright_pr.case import REFERENCES, Case
from mergewright_pr.gate import Blocker
from mergewright_pr.report import View


@dataclass(frozen=True)
class Watched:
    status: str  # ready_to_merge, merged or closed
    pull: Pull
    review: Json | None  # None if someone else ended it at a head that we had not passed
    checks: str
    dispositions: list[Json] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def json(self) -> Json:
        return asdict(self)

    def describe(self) -> str:
        pull = self.pull
        ending = {
            "ready_to_merge": "is ready to merge",
            "merged": f"is merged as {str(pull.merge_commit)[:8]}, which {pull.base} contains",
            "closed": "was closed without a merge",
        }[self.status]
        lines = [f"{pull.url} {ending}. Head {pull.head[:8]}; {self.checks}.", *self.notes]
        lines += [f"{d['action']}: {d['title']}: {clip(one_line(d['note']), 200)}" for d in self.dispositions]
        return report.fitted(lines, 4000)


def end(case: Case, view: View) -> Json:
    """The last task, which records what `watched` needs."""
    if view.snapshot.pull.state == "MERGED":
        merging.verify(case, view.snapshot.pull)
    return {
        "do": "end",
        "checks": view.checks,
        "dispositions": [
            d for name, d in view.ledger.dispositions.items() if name not in view.ledger.dropped
        ],
        "replied": sum(item.replied for item in view.items),
        "unanswered": sum(item.action in replies.OPENINGS and not item.replied for item in view.items),
        "open": [item.url for item in view.items if item.open],
        "changed": [item.url for item in view.items if item.changed],
    }


def watched(case: Case, end: Json) -> Watched:
    pull, last = Pull(**end["pull"]), case.review
    review = last if last and last["head"] == pull.head and last["verdict"] == "clean" else None
    notes = []
    if pull.state == "MERGED" and not review:
        notes.append("Someone else merged it, at a head that our review had not passed.")
    if review:
        passed = review["checks"]["status"] == "passed" and case.speaks_for_checks(review["checks"])
        local = "passed" if passed else "not run"
        if passed and review["checks"].get("failing_on_base"):
            local = "no new failure"
        attested = " (attested)" if review["attested"] else ""
        notes.append(f"Our review is clean{attested}; local checks: {local}.")
        if passed:
            notes += wording.details(CheckReport.read(review["checks"]))
        deferred = review.get("deferred") or [f for f in review["findings"] if f["status"] == "deferred"]
        notes += findings.fixed(list(map(Finding.read, review.get("fixed", [])[:5])))
        notes += findings.listing(list(map(Finding.read, deferred[:5])))
    if end["replied"]:
        notes.append(f"Replied to {count(end['replied'], 'item')}.")
    if end["unanswered"]:
        notes.append(f"Not replied to: {count(end['unanswered'], 'item')} (grant: reply).")
    notes += [f"Still open: {url}" for url in end["open"][:5]]
    notes += [f"Changed since it was dealt with: {url}" for url in end["changed"][:5]]
    notes += [f"Work that a push overtook is kept in {folder}" for folder in case.unpushed]
    status = "ready_to_merge" if pull.state == "OPEN" else pull.state.lower()
    return Watched(status, pull, review, end["checks"], end["dispositions"], notes)


def blocked(view: View, blockers: list[Blocker], why: str) -> Blocked:
    pull = view.snapshot.pull
    current = {item.id for item in view.items} | {check.id(pull.head) for check in view.snapshot.checks}
    asked = [
        d for d in view.ledger.dispositions.values() if d["action"] == "needs_user" and d["id"] in current
    ]
    lines = [f"{pull.url} is not ready at {pull.head[:8]}. {why}", *map(str, blockers)]
    if asked or "ejected" in view.kinds:
        script = ["python3", str(REFERENCES.parent / "scripts/run.py"), "answer", "--pr", pull.url]
        lines.append(f"Give the user's decision with: {shlex.join(script)} ID 'THEIR WORDS'")
    lines += [f"{d['id']} ({d['title']}): {clip(one_line(d['note']), 300)}" for d in asked]
    facts = {
        "blockers": [asdict(blocker) for blocker in blockers],
        "needs_user": [d["id"] for d in asked[:40]],
    }
    return Blocked(report.fitted(lines, 3000), **facts, head=pull.head, url=pull.url)
