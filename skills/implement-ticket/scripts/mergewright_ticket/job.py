"""One ticket in hand: its run, its order, its terms and its worktree."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mergewright import files, worktrees
from mergewright.errors import Blocked
from mergewright.git import Repo
from mergewright.proof import comparison
from mergewright.proof.report import CheckReport
from mergewright.steps.run import Run
from mergewright.text import clip
from mergewright_ticket import branch_marks, trackers
from mergewright_ticket.order import Order, remote_default
from mergewright_ticket.request import quoting
from mergewright_ticket.request.model import Request
from mergewright_ticket.state import Agreement, TicketState
from mergewright_ticket.terms import written
from mergewright_ticket.terms.model import Terms
from mergewright_ticket.trackers import Ticket, Tracker

SET_UP_RECORD = "mergewright-set-up.json"


@dataclass(frozen=True)
class Job:
    run: Run
    order: Order
    state: TicketState
    branch: str
    folder: Path

    @property
    def agreed(self) -> Agreement:
        assert self.state.agreed
        return self.state.agreed

    @property
    def request(self) -> Request:
        return self.agreed.request

    @property
    def terms(self) -> Terms:
        return self.agreed.terms

    @property
    def ticket(self) -> Ticket:
        return self.request.ticket

    def background(self) -> str:
        """For a brief: the whole request, unless the terms say all that it does."""
        request = self.request
        alone = not (request.parents or request.comments or request.follow_ups or request.uploads)
        if alone and written.read(request.ticket) == self.terms:
            return ""
        return quoting.for_brief(self.run, request)

    def quoted(self) -> str:
        """For a brief: the title, the terms with their criteria numbered, and the request behind them."""
        terms = replace(self.terms, goal=self.goal).fenced(sources=True)
        return "\n\n".join(filter(None, [terms, self.background()]))

    @property
    def goal(self) -> str:
        if self.ticket.is_task or self.terms.goal == self.ticket.title:
            return self.terms.goal
        return f"{self.ticket.title}\n\n{self.terms.goal}"

    @property
    def git_folder(self) -> Path:
        """Git's own folder for the worktree, which lasts as long as that does."""
        link = os.fsdecode((self.folder / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
        return (self.folder / link).resolve()

    @property
    def left_by_set_up(self) -> tuple[str, ...]:
        """The files that set-up wrote in the worktree, in this run or an earlier one. None is committed."""
        record = files.load(self.git_folder / SET_UP_RECORD) if (self.folder / ".git").is_file() else None
        return tuple(record["paths"]) if record else ()

    @property
    def remote(self) -> str:
        """For a delivery through pull requests."""
        assert self.order.remote
        return self.order.remote

    @property
    def base_is_mainline(self) -> bool:
        """Does a merge into the base deliver? One into another pull request's branch does not."""
        listed = self.run.config.section("tickets", trackers.SECTION).get("mainline", ())
        return not self.order.remote or self.order.base in listed or self.order.base == self.default_branch

    def save(self) -> None:
        self.state.save(self.run.store)

    @property
    def repo(self) -> Repo:
        return self.run.repo

    @cached_property
    def default_branch(self) -> str:
        """Of the remote. Like the job, it lasts for one replay."""
        return remote_default(self.repo, self.remote)

    @cached_property
    def tracker(self) -> Tracker:
        return trackers.holding(self.repo, self.run.config, self.ticket)

    def head(self) -> str:
        return self.repo.commit(f"refs/heads/{self.branch}")

    def fork(self, head: str) -> str:
        """Where the ticket's own commits begin: on the base as it is now, or else as it was."""
        tip = self.order.base_tip(self.repo)
        return self.dropped_by_base(head, tip) or self.repo.merge_base(tip, head)

    def checked(self, head: str) -> CheckReport:
        """The checks' report at `head`, in which the base's own failures are excused."""
        return comparison.judged(self.repo, self.order.checks, self.order.base_tip(self.repo), head)

    def dropped_by_base(self, head: str, tip: str) -> str | None:
        """The newest commit that `head` took from the base, if the base was rewritten and lacks it now."""
        return branch_marks.withdrawn(self.repo, branch_marks.fork(self.repo, self.branch), head, tip)

    def require_on_the_base(self, head: str) -> None:
        tip = self.order.base_tip(self.repo)
        if old := self.dropped_by_base(head, tip):
            raise Blocked(
                f"{self.order.base} does not have {old[:12]}, which {self.branch} was built on, and delivery "
                f"would put it there. In {self.folder}, run `git rebase --onto {tip} {old}`. "
                "If the branch is published, ask the user to force-push it."
            )

    def uncommitted(self) -> list[str]:
        return worktrees.unsaved(self.repo, self.folder, self.left_by_set_up) if self.folder.exists() else []

    def require_clean(self) -> None:
        # A rebase of ours would strand the commits of a detached HEAD, or abort someone's own rebase.
        if (self.folder / ".git").exists() and self.repo.branch(self.folder) != self.branch:
            raise Blocked(f"{self.folder} is not on {self.branch}. Finish any rebase, or switch back to it.")
        if paths := self.uncommitted():
            listed = clip(", ".join(paths), 300)
            raise Blocked(f"{self.folder} has changes that nobody reviewed: {listed}. Commit or undo them.")
