"""The ticket's branch and worktree: naming them, making them, and copying begun work into them."""

import os
from pathlib import Path

from mergewright import files, worktrees
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.steps.run import Run
from mergewright.text import digest, say, slug
from mergewright_ticket import history, trackers
from mergewright_ticket.job import Job
from mergewright_ticket.order import Order
from mergewright_ticket.request.begun import Begun
from mergewright_ticket.state import TicketState
from mergewright_ticket.trackers import Ticket


def branch_for(ticket: Ticket) -> str:
    hide_id = ticket.is_hosted and trackers.KINDS[ticket.tracker].moved_by_branch
    return f"mergewright/ticket-{digest(ticket.key, 8) if hide_id else slug(ticket.id)}"


def plan(run: Run, order: Order, state: TicketState) -> Job:
    """New terms get a scope of their own, as a fresh run would, and keep the worktree."""
    assert state.agreed
    number = state.agreed.number
    branch = branch_for(state.agreed.request.ticket)
    name = branch.removeprefix("mergewright/").replace("/", "-")

    def place() -> str:
        """From the root where possible, since a repository can be moved or copied."""
        folder, root = worktrees.place(run.repo, run.config, name), run.repo.root
        return str(folder.relative_to(root) if folder.is_relative_to(root) else folder)

    scope = run if number == 1 else run.scope(f"terms-{number}")
    return Job(scope, order, state, branch, run.repo.root / run.once("worktree", UNTYPED, place))


def open_worktree(job: Job, published: str | None = None) -> None:
    """Make it, on the base or on published work, and set it up. An earlier run's is taken up as it is."""
    run, begun = job.run.whole, job.state.begun
    run.grants.require("run-code", "run the project's set-up in the ticket's worktree")
    if (job.folder / ".git").exists():
        _require_our_own(job)
        if run.recall("set-up") is not None:
            worktrees.provide(job.repo, job.folder)
            return
    else:
        run.forget("found")
        run.forget("set-up")
    tip = job.order.base_tip(job.repo)
    start = published or (begun.commit if begun else tip)
    if not job.repo.tip(job.branch):
        if begun:
            history.forget_copied(job.repo, job.branch)
        history.note_fork(job.repo, job.branch, job.repo.merge_base(tip, start))
    worktrees.add(run.repo, job.folder, job.branch, start)
    if begun:
        _copy(job, begun, tip)
    run.once("set-up", UNTYPED, lambda: _set_up(job))


def _copy(job: Job, begun: Begun, base_tip: str) -> None:
    """Edits stay uncommitted, so that the author can drop a scratch file before it is in any commit."""
    repo, head = job.repo, job.head()
    copied = history.copied(repo, job.branch)
    if copied and repo.tree(copied) == repo.tree(begun.tip):
        return
    if not begun.edits and head != begun.commit and repo.is_ancestor(begun.commit, head):
        return
    half_copied = repo.text("write-tree", cwd=job.folder) == repo.tree(begun.tip) and begun.edits
    has_commits = not (repo.is_ancestor(head, begun.commit) or repo.is_ancestor(head, base_tip))
    if has_commits or (job.uncommitted() and not half_copied):
        raise Blocked(
            f"{job.branch} already holds other work than {begun.name}. Ask the user. To drop it, run "
            f"`git worktree remove --force {job.folder}` and `git branch -D {job.branch}`."
        )
    repo.git("reset", "--quiet", "--hard", begun.commit, cwd=job.folder)
    history.note_fork(repo, job.branch, repo.merge_base(base_tip, begun.commit))
    repo.git("read-tree", "-u", "--reset", begun.tip, cwd=job.folder)
    history.note_copied(repo, job.branch, begun.tip)
    repo.git("reset", "--quiet", cwd=job.folder)


def _git_folder(job: Job) -> Path:
    """Git's own folder for the worktree, which lasts as long as that does."""
    link = os.fsdecode((job.folder / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
    return (job.folder / link).resolve()


def _require_our_own(job: Job) -> None:
    if not (found := _git_folder(job)).is_relative_to(job.repo.git_dir.resolve()):
        raise Blocked(
            f"{job.folder} belongs to {found.parents[1]}. If this repository was moved from there, run "
            "`git worktree repair` on that folder. If it is a copy, move the folder away, "
            f"and {job.repo.git_dir / 'worktrees' / found.name} too."
        )


def _set_up(job: Job) -> list[str]:
    """What an earlier run's set-up wrote is no more the author's work than what this one writes."""
    record = _git_folder(job) / "mergewright-set-up.json"
    found = job.run.whole.once("found", UNTYPED, lambda: worktrees.changes(job.repo, job.folder))
    try:
        written = worktrees.set_up(job.repo, job.folder, job.order.checks, found)
    except Blocked as error:
        if not job.state.mends_base:
            raise
        say(str(error))
        written = sorted(set(worktrees.changes(job.repo, job.folder)) - set(found))
    if left := sorted({*written, *(files.load(record) or {}).get("paths", ())}):
        files.save(record, {"paths": left})
    return left
