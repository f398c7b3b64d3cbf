"""What GitHub already holds for a ticket, so that work on it is resumed and never doubled."""

from dataclasses import dataclass

from mergewright import remotes, worktrees
from mergewright.errors import Blocked, Usage
from mergewright.github import project, pulls
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright.steps.pause import pause
from mergewright_ticket import branch_marks
from mergewright_ticket.author.workplace import open_worktree
from mergewright_ticket.job import Job
from mergewright_ticket.order import live_tip


@dataclass(frozen=True)
class Earlier:
    branch: str  # on the remote
    tip: str | None  # what our first push replaces
    start: str | None = None  # published work to build on
    merged: str | None = None  # the URL of a pull request that was merged and left the ticket open
    rejected: str | None = None  # the URL of one that was closed


def resume(job: Job, where: Project) -> Earlier:
    """Open the worktree on whatever is published."""
    earlier = job.run.once("published", Earlier, lambda: _look(job, where))
    if earlier.rejected:
        stop = (
            f"{earlier.rejected} was closed without merging. Ask the user: going on opens a new one, "
            f"with all the commits that {job.branch} has."
        )
        pause(job.run, "rejected", Blocked(stop))
    open_worktree(job, earlier.start)
    job.run.do("caught-up", lambda: catch_up(job, earlier.branch, earlier.start))
    return earlier


def catch_up(job: Job, branch: str, published: str | None) -> str:
    """The head of our branch, once it has what is published on `branch`, and nothing that was taken off."""
    repo, head = job.repo, job.head()
    seen_on, last = branch_marks.published(repo, job.branch) or (branch, None)
    if branch_marks.withdrawn(repo, last, head, *filter(None, [published])):
        # `published` may only be old news: GitHub can lag behind a push.
        _require_still_published(job, seen_on, last, head, published if seen_on != branch else None)
    elif published and (branch, published) != (seen_on, last):
        branch_marks.note_published(repo, job.branch, branch, published)
    if not published or repo.is_ancestor(published, head):
        return head
    if not repo.is_ancestor(head, published):
        raise Blocked(
            f"{job.branch} and the published {published[:12]} have diverged. "
            f"In {job.folder}, merge that, or reset to it if it was rewritten on purpose."
        )
    worktrees.fast_forward(job.repo, job.branch, published)
    return published


def _require_still_published(
    job: Job, branch: str, last: str | None, head: str, successor: str | None
) -> None:
    """`successor` is the tip of a branch that has taken this one's place, as after a renaming."""
    repo, remote = job.repo, job.remote
    base, where = job.order.base_tip(repo), project.require(repo)
    if remotes.tips(repo, remote, branch):
        now = live_tip(repo, remote, branch)
    elif ended := pulls.find(where, branch):  # Its commits are still to be seen there.
        pulls.fetch(repo, where, ended)
        now = ended.head
    else:
        now = successor or base
    if gone := branch_marks.withdrawn(repo, last, head, now, base):
        raise Blocked(
            f"Someone took {gone[:12]} off {branch} on {remote}, and {job.branch} still has it. Nothing was "
            f"pushed. Ask the user: in {job.folder}, drop it with `git rebase --onto {now} {gone}`, "
            "or they push it again themselves."
        )


def _look(job: Job, where: Project) -> Earlier:
    own = pulls.find(where, job.branch)
    found = {pull.number: pull for pull in (*_linked(job, where), own) if pull}
    opened = [pull for pull in found.values() if pull.is_open]
    if len(opened) > 1:
        raise Blocked(
            f"Ticket {job.ticket.id} has several open pull requests: {' '.join(p.url for p in opened)}"
        )
    if opened:
        return _adopt(job, where, opened[0])
    merged = next((pull.url for pull in found.values() if pull.is_merged), None)
    tip = remotes.tips(job.repo, job.remote, job.branch).get(job.branch)
    # The branch of a merged pull request holds nothing to build on.
    merged_as_it_is = own is not None and own.is_merged and own.head == tip
    start = live_tip(job.repo, job.remote, job.branch) if tip and not merged_as_it_is else None
    rejected = own.url if own and own.is_closed else None
    return Earlier(job.branch, start or tip, start, merged, rejected)


def _linked(job: Job, where: Project) -> list[Pull]:
    found = []
    for url in job.ticket.pull_requests:
        try:
            other, number = project.numbered(url, job.repo)
        except Usage:
            continue  # Linear can attach any link.
        if other.key == where.key:
            found.append(pulls.read(where, number))
    return found


def _adopt(job: Job, where: Project, pull: Pull) -> Earlier:
    has = f"Ticket {job.ticket.id} already has {pull.url}"
    # The default `run-code` grant covers the user's own work, never another's.
    if not pull.mine or pull.fork:
        whose = "is from a fork" if pull.mine else "is someone else's"
        raise Blocked(
            f"{has}, which {whose}. Use babysit-pr on it, or close or unlink it.", prs=[pull.number]
        )
    if pull.base != job.order.base:
        raise Blocked(f"{has}, which targets {pull.base}, not {job.order.base}.", prs=[pull.number])
    pulls.fetch(job.repo, where, pull)
    return Earlier(pull.branch, pull.head, pull.head)
