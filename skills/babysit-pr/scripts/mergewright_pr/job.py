"""The pull request in hand: what was asked for it, and what a run has established so far."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from mergewright import remotes
from mergewright.checks import Checks
from mergewright.github import clock
from mergewright.github import project as projects
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright.proof.report import CheckReport
from mergewright.review.change import Change
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright_pr import decisions
from mergewright_pr.gate.view import View
from mergewright_pr.settings import MergeMethod, Policy, Settings

REFERENCES = Path(__file__).parents[2] / "references"
_FRESH_SECONDS = 30
_READS = 3


@dataclass(frozen=True)
class Hooks:
    """Where a parent workflow has its say."""

    # After each push of ours, with the old head and the new. It may ask steps.
    after_push: Callable[[Run, str, str], object] | None = None
    # Once for each reviewed head, before it is called ready. It may ask steps, or push.
    on_head: Callable[[Run, Pull], object] | None = None
    # Live, under the base's lock, when all gates pass. True has the base merged into the branch first.
    before_merge: Callable[[Pull], object] | None = None


@dataclass(frozen=True)
class TurnResult:
    """What one turn established."""

    review: Review | None = None
    is_round: bool = False  # it counts towards `max_rounds`
    offered: str | None = None  # the head that `on_head` saw
    replaced: str | None = None  # the head that we pushed over
    unpushed: Path | None = None  # the worktree, if its work was overtaken

    def as_round(self) -> "TurnResult":
        return replace(self, is_round=True)


@dataclass(kw_only=True)
class Job:
    run: Run
    project: Project
    number: int
    policy: Policy
    settings: Settings
    checks: Checks
    change: Change | None  # what a parent workflow asked for; else the pull request's own words are the goal
    method: MergeMethod | None
    base: str | None  # the branch that it must target
    hooks: Hooks
    # The rest is rebuilt from the turns' results at each replay.
    review: Review | None = None  # the latest
    rounds: int = 0
    offered: set[str] = field(default_factory=set)
    replaced: set[str] = field(default_factory=set)
    unpushed: list[Path] = field(default_factory=list)
    # Spares each poll the same git commands: a head, and the id of an item whose fix it has.
    intact_fixes: set[tuple[str, str]] = field(default_factory=set)

    def remember(self, result: TurnResult) -> None:
        self.review = result.review or self.review
        if result.is_round:
            self.rounds += 1
        if result.offered:
            self.offered.add(result.offered)
        if result.replaced:
            self.replaced.add(result.replaced)
        if result.unpushed:
            self.unpushed.append(result.unpushed)

    @property
    def folder(self) -> Path:
        return decisions.folder(self.run.repo.state, self.project, self.number)

    @property
    def review_scope(self) -> Run:
        """One for all turns, so that no head is reviewed twice."""
        return self.run.scope("review")

    def look(self) -> View:
        """A read that had to wait for a rate limit half-way is partly old, so it is made again."""
        for _ in range(_READS):
            began = clock.now()
            view = View.read(self.run.repo, self.project, self.number, self.settings)
            if clock.now() - began < _FRESH_SECONDS:
                break
        return view

    def head_remote(self, pull: Pull) -> str:
        return projects.remote(self.run.repo, self.project.sibling(pull.head_repository or str(self.project)))

    def branch_tip(self, pull: Pull) -> str | None:
        return remotes.tips(self.run.repo, self.head_remote(pull), pull.branch).get(pull.branch)

    def branch_moved(self, pull: Pull) -> bool:
        """Just after a push, GitHub may still show the head before it. Git does not."""
        return self.branch_tip(pull) != pull.head

    def contains_base(self, pull: Pull) -> bool:
        return self.run.repo.is_ancestor(str(pull.base_tip), pull.head)

    @property
    def local_checks(self) -> Checks:
        """Where we may not or cannot run checks, CI's stand in: the gate waits for those."""
        if self.checks.commands and self.run.grants.has("run-code"):
            return self.checks
        return replace(self.checks, commands=[], waived=True)

    def is_of_our_checks(self, report: CheckReport) -> bool:
        """A result counts only for the commands that gave it."""
        asked = self.local_checks
        if not asked.commands:
            return report.acceptable
        ran = [result.command for result in report.results]
        due = [command for command in (asked.setup, *asked.commands) if command]
        if report.failed:  # A report ends at its first failure.
            due = due[: len(ran)]
        return ran == due

    def review_of(self, pull: Pull) -> Review | None:
        """Our review of this diff with these checks, whatever its verdict. Fetch the commits first."""
        review = self.review
        if not (review and review.head == pull.head and pull.base_tip):
            return None
        if not self.is_of_our_checks(review.checks):
            return None
        return review if review.base == self.run.repo.merge_base(pull.base_tip, pull.head) else None
