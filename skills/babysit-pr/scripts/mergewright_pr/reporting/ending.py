"""How a watch ended, and what the user is told."""

import shlex
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.github.pulls import Pull
from mergewright.proof import wording
from mergewright.review import report as findings
from mergewright.review.finding import FindingStatus
from mergewright.review.result import Review
from mergewright.text import clip, count, one_line
from mergewright_pr.acting import replies
from mergewright_pr.decisions import Action, Disposition
from mergewright_pr.gate.blockers import Blocker, Kind
from mergewright_pr.gate.view import View
from mergewright_pr.job import REFERENCES, Job
from mergewright_pr.reporting import limits


class WatchStatus(StrEnum):
    READY_TO_MERGE = "ready_to_merge"
    MERGED = "merged"
    CLOSED = "closed"


@dataclass(frozen=True)
class End:
    """What the last read of a watch showed."""

    pull: Pull
    checks: str
    dispositions: list[Disposition]
    replied: int
    unanswered: int
    open_urls: list[str]
    changed_urls: list[str]
    kept_worktrees: list[Path]  # with work that was never pushed

    @classmethod
    def of(cls, view: View, kept_worktrees: list[Path]) -> "End":
        decided = view.decisions
        return cls(
            pull=view.pull,
            checks=view.checks_summary,
            dispositions=[each for each in decided.dispositions.values() if each.id not in decided.dropped],
            replied=sum(item.replied for item in view.items),
            unanswered=sum(map(replies.awaits_reply, view.items)),
            open_urls=[item.url for item in view.items if item.open],
            changed_urls=[item.url for item in view.items if item.changed],
            kept_worktrees=kept_worktrees,
        )


@dataclass(frozen=True)
class Watched:
    """What `babysit` returns."""

    status: WatchStatus
    pull: Pull
    review: Review | None  # None if someone else ended it at a head that we had not passed
    checks: str
    dispositions: list[Disposition]
    notes: list[str]

    def json(self) -> Json:
        return {
            "status": self.status,
            "pull": asdict(self.pull),
            "review": self.review.json() if self.review else None,
            "checks": self.checks,
            "dispositions": [disposition.json() for disposition in self.dispositions],
            "notes": self.notes,
        }

    def describe(self) -> str:
        pull = self.pull
        ending = {
            WatchStatus.READY_TO_MERGE: "is ready to merge",
            WatchStatus.MERGED: f"is merged as {str(pull.merge_commit)[:8]}, which {pull.base} contains",
            WatchStatus.CLOSED: "was closed without a merge",
        }[self.status]
        lines = [f"{pull.url} {ending}. Head {pull.head[:8]}; {self.checks}.", *self.notes]
        lines += [f"{d.action}: {d.title}: {clip(one_line(d.note), 200)}" for d in self.dispositions]
        return limits.fitted(lines, 4000)


def watched(job: Job, end: End) -> Watched:
    pull, last = end.pull, job.review
    review = last if last and last.head == pull.head and last.clean else None
    notes = []
    if review:
        notes += _review_notes(job, review)
    elif pull.is_merged:
        notes.append("Someone else merged it, at a head that our review had not passed.")
    notes += _feedback_notes(end)
    notes += [f"Work that a push overtook is kept in {folder}" for folder in end.kept_worktrees]
    return Watched(_status(pull), pull, review, end.checks, end.dispositions, notes)


def blocked(view: View, blockers: list[Blocker], why: str) -> Blocked:
    pull, asked = view.pull, _awaiting_user(view)
    lines = [f"{pull.url} is not ready at {pull.head[:8]}. {why}", *map(str, blockers)]
    if asked or Kind.EJECTED in view.kinds:
        script = ["python3", str(REFERENCES.parent / "scripts/run.py"), "answer", "--pr", pull.url]
        lines.append(f"Give the user's decision with: {shlex.join(script)} ID 'THEIR WORDS'")
    lines += [f"{each.id} ({each.title}): {clip(one_line(each.note), 300)}" for each in asked]
    return Blocked(
        limits.fitted(lines, 3000),
        blockers=[asdict(blocker) for blocker in blockers],
        needs_user=[each.id for each in asked[:40]],
        head=pull.head,
        url=pull.url,
    )


def _status(pull: Pull) -> WatchStatus:
    if pull.is_merged:
        return WatchStatus.MERGED
    return WatchStatus.READY_TO_MERGE if pull.is_open else WatchStatus.CLOSED


def _review_notes(job: Job, review: Review) -> list[str]:
    checked = review.checks
    local, details = "not run", []
    if checked.passed and job.is_of_our_checks(checked):
        local = "no new failure" if checked.failing_on_base else "passed"
        details = wording.details(checked)
    attested = " (attested)" if review.attested else ""
    deferred = review.deferred or [f for f in review.findings if f.status is FindingStatus.DEFERRED]
    return [
        f"Our review is clean{attested}; local checks: {local}.",
        *details,
        *findings.fixed(review.fixed[:5]),
        *findings.listing(deferred[:5]),
    ]


def _feedback_notes(end: End) -> list[str]:
    notes = []
    if end.replied:
        notes.append(f"Replied to {count(end.replied, 'item')}.")
    if end.unanswered:
        notes.append(f"Not replied to: {count(end.unanswered, 'item')} (grant: reply).")
    notes += [f"Still open: {url}" for url in end.open_urls[:5]]
    notes += [f"Changed since it was dealt with: {url}" for url in end.changed_urls[:5]]
    return notes


def _awaiting_user(view: View) -> list[Disposition]:
    """Not those about a check or a text that has since been replaced."""
    current = {item.id for item in view.items} | {check.id(view.pull.head) for check in view.snapshot.checks}
    dispositions = view.decisions.dispositions.values()
    return [each for each in dispositions if each.action is Action.NEEDS_USER and each.id in current]
