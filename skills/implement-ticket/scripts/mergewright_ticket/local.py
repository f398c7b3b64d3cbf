"""Delivery with no forge: a ready branch, or a fast-forward of the base."""

from contextlib import nullcontext
from dataclasses import replace
from itertools import count

from mergewright import commits, files, worktrees
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.git import NO_HOOKS, Repo
from mergewright.steps.run import Run
from mergewright.text import closing_nothing, one_line, say
from mergewright_ticket import author, history, landing
from mergewright_ticket.author import Problem
from mergewright_ticket.job import Job
from mergewright_ticket.landing import Landing
from mergewright_ticket.order import Order
from mergewright_ticket.qualify import Candidate, qualify
from mergewright_ticket.request import begun
from mergewright_ticket.terms import reopening
from mergewright_ticket.trackers import Ticket, ticket_file
from mergewright_ticket.work import Work

_PLAIN_REBASE = ("rebase.updateRefs=false", "rebase.autoSquash=false", "rerere.enabled=false", "gc.auto=0")


def land(job: Job, candidate: Candidate) -> Landing:
    merging = "merge" in job.run.grants.names
    turns = (job.run.scope(f"land-{number}") for number in count(1))
    # Held from the update to the merge, so that parallel tickets cannot keep overtaking each other.
    with files.locked(job.order.merge_lock(job.repo)) if merging else nullcontext():
        while found := (turn := next(turns)).recall("found") or _try(job, candidate, merging):
            turn.once("found", UNTYPED, lambda: found)
            if "merged" in found:
                return Landing("merged", candidate, found["merged"])
            work = replace(candidate.work, head=found["head"])
            if "onto" in found:
                work = _update(turn, job, work, found["onto"], found.get("old"))
            candidate = qualify(turn, job, work, candidate)
    return Landing("ready_branch", candidate)


def _try(job: Job, candidate: Candidate, merging: bool) -> Json | None:
    """Merge, or say what has moved since the candidate qualified. None if it is ready and is to stay so."""
    repo, head, base = job.repo, job.head(), job.order.base_tip(job.repo)
    if repo.is_ancestor(candidate.head, base):
        return {"merged": candidate.head}
    job.require_clean()
    if (old := job.left_behind(head, base)) or not repo.is_ancestor(base, head):
        return {"head": head, "onto": base, "old": old}
    if head != candidate.head or job.checked(head).failed:
        return {"head": head}
    if not merging:
        reopening.require_unchanged(job)
        return None
    landing.require_mergeable(job, candidate, f"fast-forward {job.order.base} to {job.branch}")
    try:
        worktrees.fast_forward(repo, job.order.base, head)
    except Blocked as error:
        raise Blocked(f"{error}{begun.how_to_set_aside(repo, job.state.begun)}") from None
    return {"merged": head}


def _update(run: Run, job: Job, work: Work, onto: str, old: str | None) -> Work:
    """`old` ends the commits that the base once had, which are not ours to bring back."""
    where = ["--onto", onto, old] if old else [onto]
    # The base may lose `onto` at any time, and the run may be given up before the author answers.
    run.once("fork-before", UNTYPED, lambda: _note_fork(job, onto))
    if head := run.once("rebase", UNTYPED, lambda: _rebase(job, where)):
        work = replace(work, head=head)
    else:
        text = (
            f"{job.order.base} has moved, and your branch conflicts with it. Run "
            f"`git rebase {' '.join(where)}`, and resolve the conflicts so that both sides' intent is kept."
        )
        work = author.revise(run, job, work, Problem(text, onto=onto))
    run.once("fork-after", UNTYPED, lambda: _note_fork(job, onto))
    return work


def _note_fork(job: Job, onto: str) -> None:
    """The older mark stays while the branch has commits that only it tells from ours."""
    if not job.left_behind(job.head(), onto):
        history.note_fork(job.repo, job.branch, onto)


def _rebase(job: Job, where: list[str]) -> str | None:
    say(f"{job.order.base} has moved: rebasing {job.branch}")
    rebase = (*NO_HOOKS, *(word for setting in _PLAIN_REBASE for word in ("-c", setting)), "rebase")
    job.repo.call(*rebase, "--abort", cwd=job.folder)  # one of ours that was killed
    if job.repo.call(*rebase, "--quiet", "--no-autostash", *where, job.branch, cwd=job.folder).returncode:
        job.repo.call(*rebase, "--abort", cwd=job.folder)
        return None
    return job.head()


def commit_done(repo: Repo, order: Order, ticket: Ticket) -> bool:
    """Mark a tracked ticket done by a commit, if the user has it unedited on the base. Else False."""
    path, branch = ticket.url, order.base
    with files.locked(order.merge_lock(repo)):
        tip = order.base_tip(repo)
        entry = repo.entries(tip).get(path)
        if not entry or entry.mode == "120000" or repo.branch() != branch:
            return False
        if repo.git("status", "--porcelain", "--", path):
            return False
        before = repo.read(entry.oid)
        if (content := ticket_file.marked_done(before, path)) != before:
            blob = repo.text("hash-object", "-w", "--stdin", stdin=content)
            message = closing_nothing(f"Mark ticket {one_line(ticket.id)} done")
            tree = commits.tree_with(repo, tip, {path: entry._replace(oid=blob)})
            worktrees.fast_forward(repo, branch, commits.Writer(repo).commit(tree, tip, message + "\n"))
    return True
