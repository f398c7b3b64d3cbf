"""Delivery with no forge: a ready branch, or a fast-forward of the base."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from mergewright import commits, files, worktrees
from mergewright.errors import Blocked
from mergewright.git import NO_HOOKS, Repo
from mergewright.steps.run import Run
from mergewright.text import closing_nothing, one_line, say
from mergewright_ticket import branch_marks
from mergewright_ticket.author import steps as author
from mergewright_ticket.author import workplace
from mergewright_ticket.author.work import Work
from mergewright_ticket.deliver import gate
from mergewright_ticket.deliver.landing import Landing, Reached
from mergewright_ticket.job import Job
from mergewright_ticket.order import Order
from mergewright_ticket.request import begun
from mergewright_ticket.review.candidate import Candidate
from mergewright_ticket.review.qualify import qualify
from mergewright_ticket.terms import reopening
from mergewright_ticket.trackers import Ticket, ticket_file

_PLAIN_REBASE = ("rebase.updateRefs=false", "rebase.autoSquash=false", "rerere.enabled=false", "gc.auto=0")
_LINK = "120000"


@dataclass(frozen=True)
class _Merged:
    commit: str


@dataclass(frozen=True)
class _BaseMoved:
    head: str
    onto: str  # the base's tip
    dropped: str | None  # the last of the commits that the base once had, which are not ours to bring back


@dataclass(frozen=True)
class _QualifyAgain:
    """Someone has committed on the branch, or its checks fail by now."""

    head: str


_Event = _Merged | _BaseMoved | _QualifyAgain


def land(job: Job) -> Landing:
    if by_hand := job.run.once("merged-by-hand", Landing | None, partial(_merged_by_hand, job)):
        return by_hand
    workplace.open_worktree(job)
    candidate = qualify(job.run, job, author.implement(job))
    merging = "merge" in job.run.grants.names
    turns = (job.run.scope(f"land-{number}") for number in count(1))
    # Held from the update to the merge, so that parallel tickets cannot keep overtaking each other.
    with files.locked(job.order.merge_lock(job.repo)) if merging else nullcontext():
        while True:
            turn = next(turns)
            event = turn.once_found("event", _Event, partial(_try, job, candidate, merging))
            if event is None:
                return Landing(Reached.READY_BRANCH, candidate)
            if isinstance(event, _Merged):
                return Landing(Reached.MERGED, candidate, event.commit)
            work = replace(candidate.work, head=event.head)
            if isinstance(event, _BaseMoved):
                work = _update(turn, job, work, event)
            candidate = qualify(turn, job, work, candidate)


def _merged_by_hand(job: Job) -> Landing | None:
    """A run that is judged again under new rules may find that the user has merged its ready branch."""
    candidate = job.state.delivery.qualified
    if candidate and job.repo.is_ancestor(candidate.head, job.order.base_tip(job.repo)):
        return Landing(Reached.MERGED, candidate, candidate.head)
    return None


def _try(job: Job, candidate: Candidate, merging: bool) -> _Event | None:
    """Merge, or say what has moved since the candidate qualified. None if it is ready and is to stay so."""
    repo, head, tip = job.repo, job.head(), job.order.base_tip(job.repo)
    if repo.is_ancestor(candidate.head, tip):
        return _Merged(candidate.head)
    job.require_clean()
    dropped = job.dropped_by_base(head, tip)
    if dropped or not repo.is_ancestor(tip, head):
        return _BaseMoved(head, tip, dropped)
    if head != candidate.head or job.checked(head).failed:
        return _QualifyAgain(head)
    if not merging:
        reopening.require_unchanged(job)
        return None
    gate.require_mergeable(job, candidate, f"fast-forward {job.order.base} to {job.branch}")
    try:
        worktrees.fast_forward(repo, job.order.base, head)
    except Blocked as error:
        raise Blocked(f"{error}{begun.how_to_set_aside(repo, job.state.begun)}") from None
    return _Merged(head)


def _update(run: Run, job: Job, work: Work, moved: _BaseMoved) -> Work:
    where = ["--onto", moved.onto, moved.dropped] if moved.dropped else [moved.onto]
    # Before as well as after: the base may drop `onto`, and the run be given up, while the author works.
    run.do("fork-before", partial(_note_fork, job, moved.onto))
    if head := run.once("rebase", str | None, partial(_rebase, job, where)):
        work = replace(work, head=head)
    else:
        text = (
            f"{job.order.base} has moved, and your branch conflicts with it. Run "
            f"`git rebase {' '.join(where)}`, and resolve the conflicts so that both sides' intent is kept."
        )
        work = author.revise(run, job, work, author.Task(text, onto=moved.onto))
    run.do("fork-after", partial(_note_fork, job, moved.onto))
    return work


def _note_fork(job: Job, onto: str) -> None:
    """Move the mark of where our commits begin, unless the branch still has some that the base dropped.

    Say main had A-B, we built C on B, and main was reset to A. Only the mark at B tells that B is not ours,
    so it must stay until B is off the branch.
    """
    if not job.dropped_by_base(job.head(), onto):
        branch_marks.note_fork(job.repo, job.branch, onto)


def _rebase(job: Job, where: list[str]) -> str | None:
    """The new head, or None on a conflict."""
    say(f"{job.order.base} has moved: rebasing {job.branch}")
    settings = [word for setting in _PLAIN_REBASE for word in ("-c", setting)]
    rebase = partial(job.repo.call, *NO_HOOKS, *settings, "rebase", cwd=job.folder)
    rebase("--abort")  # one of ours that was killed
    if rebase("--quiet", "--no-autostash", *where, job.branch).returncode:
        rebase("--abort")
        return None
    return job.head()


def commit_done(repo: Repo, order: Order, ticket: Ticket) -> bool:
    """Mark a tracked ticket done by a commit, if the user has it unedited on the base. Else False."""
    path = ticket.url
    with files.locked(order.merge_lock(repo)):
        tip = order.base_tip(repo)
        entry = repo.entries(tip).get(path)
        if not entry or entry.mode == _LINK or repo.branch() != order.base:
            return False
        if repo.git("status", "--porcelain", "--", path):
            return False
        before = repo.read(entry.oid)
        after = ticket_file.marked_done(before, path)
        if after != before:
            blob = repo.text("hash-object", "-w", "--stdin", stdin=after)
            tree = commits.tree_with(repo, tip, {path: entry._replace(oid=blob)})
            message = closing_nothing(f"Mark ticket {one_line(ticket.id)} done") + "\n"
            worktrees.fast_forward(repo, order.base, commits.Writer(repo).commit(tree, tip, message))
    return True
