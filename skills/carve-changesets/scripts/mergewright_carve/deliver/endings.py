"""How a carve ends, short of `Blocked`, and what each ending prints."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mergewright.files import Json
from mergewright.review import report
from mergewright.review.finding import Finding, published
from mergewright.review.result import Review
from mergewright.steps.model import Outcome
from mergewright.text import one_line
from mergewright_carve.chain.verify import Verified
from mergewright_carve.plan.changesets import Summary, table


@dataclass(frozen=True)
class Reviews:
    """What the changesets' reviews leave for the user to know."""

    attested: bool  # some reviewer was a subagent of the host's
    deferred: list[Finding]

    @classmethod
    def of(cls, reviews: list[Review]) -> "Reviews":
        # Each review numbers its findings from the start, so the head tells them apart.
        deferred = [
            replace(finding, id=f"{review.head[:8]} {finding.id}")
            for review in reviews
            for finding in review.deferred
        ]
        return cls(any(review.attested for review in reviews), deferred)

    def json(self) -> Json:
        return {"attested": self.attested, "deferred": published(self.deferred)}

    def notes(self) -> list[str]:
        notes = []
        if self.attested:
            notes.append("The reviewers were the host's subagents, so their independence is only attested.")
        return [*notes, *report.listing(self.deferred)]


@dataclass(frozen=True)
class PlanReady:
    plan: Path
    changesets: list[Summary]
    checked: bool  # False if the user waived the checks

    def outcome(self) -> Outcome:
        lines = [
            table(self.changesets),
            _checks_note(self.checked),
            f"To build it, start again with --plan {self.plan}",
        ]
        data = {"plan": str(self.plan), "changesets": list(map(asdict, self.changesets))}
        return Outcome("plan_ready", "\n".join(lines), data)


@dataclass(frozen=True)
class ChainReady:
    chain: Verified
    drawing: str
    checked: bool
    reviews: Reviews

    def outcome(self) -> Outcome:
        lines = [self.drawing, self.chain.claim(), _checks_note(self.checked), *self.reviews.notes()]
        unpublished: Json = {"prs": [], "urls": [], "merged": None}
        data = self.chain.json() | self.reviews.json() | unpublished
        return Outcome("chain_ready", "\n".join(lines), data)


@dataclass(frozen=True)
class DeliveredPull:
    changeset: int
    number: int
    url: str
    title: str
    merged: bool  # or else ready to merge

    def describe(self) -> str:
        state = "merged" if self.merged else "ready"
        return f"{self.changeset}. {state}: {self.url} {one_line(self.title)}"


@dataclass(frozen=True)
class Delivered:
    """Each changeset's pull request is ready or merged."""

    pulls: list[DeliveredPull]  # from the bottom
    head: str  # of the last changeset
    merged: str | None  # the last pull request's merge commit
    remaining: Verified | None  # the branches that have yet to land
    reviews: Reviews

    @property
    def prs(self) -> list[int]:
        return [pull.number for pull in self.pulls]

    @property
    def urls(self) -> list[str]:
        return [pull.url for pull in self.pulls]

    def outcome(self) -> Outcome:
        lines = [pull.describe() for pull in self.pulls]
        data = self.reviews.json()
        if self.remaining:
            status = "prs_open"
            lines.append(self.remaining.claim())
            data |= self.remaining.json()
        else:
            status = "all_merged"
            data |= {"branches": [], "head": self.head}
        data |= {"prs": self.prs, "urls": self.urls, "merged": self.merged}
        return Outcome(status, "\n".join([*lines, *self.reviews.notes()]), data)


Ending = PlanReady | ChainReady | Delivered


def _checks_note(checked: bool) -> str:
    return "Every prefix passes the checks." if checked else "No checks were run, as you asked."
