"""The ticket's branch and worktree: naming them, making them, and copying begun work into them."""

from dataclasses import dataclass

from mergewright import files, worktrees
from mergewright.errors import Blocked
from mergewright.steps.run import Run
from mergewright.text import digest, say, slug
from mergewright_ticket import branch_marks, trackers
from mergewright_ticket.job import SET_UP_RECORD, Job
from mergewright_ticket.order import Order
from mergewright_ticket.request.begun import Begun
from mergewright_ticket.state import TicketState
from mergewright_ticket.trackers import Ticket


@dataclass
class _SetUp:
    # Kept from before set-up runs, so that after a kill its files are not taken for someone's edits.
    changed_before: list[str] | None = None
    done: bool = False


def branch_for(ticket: Ticket) -> str:
    hide_id = ticket.is_hosted and trackers.KINDS[ticket.tracker].moved_by_branch
    return f"mergewright/ticket-{digest(ticket.key, 8) if hide_id else slug(ticket.id)}"


def plan(run: Run, order: Order, state: TicketState) -> Job:
    """New terms get a scope of their own, as a fresh run would, and keep the worktree."""
    assert state.agreed
    number = state.agreed.number
    branch = branch_for(state.agreed.request.ticket)
    if not state.worktree:
        name = branch.removeprefix("mergewright/").replace("/", "-")
        folder, root = worktrees.place(run.repo, run.config, name), run.repo.root
        # From the root where possible, since a repository can be moved or copied.
        state.worktree = folder.relative_to(root) if folder.is_relative_to(root) else folder
        state.save(run.store)
    scope = run if number == 1 else run.scope(f"terms-{number}")
    return Job(scope, order, state, branch, run.repo.root / state.worktree)


def open_worktree(job: Job, published: str | None = None) -> None:
    """Make it, on the base or on published work, and set it up. An earlier run's is taken up as it is."""
    job.run.grants.require("run-code", "run the project's set-up in the ticket's worktree")
    stored = job.run.whole.stored("set-up", _SetUp)
    progress = _SetUp()
    if (job.folder / ".git").exists():
        _require_our_own(job)
        progress = stored.read()
    if progress.done:
        worktrees.provide(job.repo, job.folder)
        return
    stored.write(progress)
    _add(job, published)
    if progress.changed_before is None:
        progress.changed_before = worktrees.changes(job.repo, job.folder)
        stored.write(progress)
    _set_up(job, progress.changed_before)
    stored.write(_SetUp(done=True))


def _add(job: Job, published: str | None) -> None:
    repo, begun = job.repo, job.state.begun
    tip = job.order.base_tip(repo)
    start = published or (begun.commit if begun else tip)
    if not repo.tip(job.branch):
        if begun:
            branch_marks.forget_copied(repo, job.branch)
        branch_marks.note_fork(repo, job.branch, repo.merge_base(tip, start))
    worktrees.add(repo, job.folder, job.branch, start)
    if begun:
        _copy(job, begun, tip)


def _copy(job: Job, begun: Begun, base_tip: str) -> None:
    """Edits stay uncommitted, so that the author can drop a scratch file before it is in any commit."""
    repo, head = job.repo, job.head()
    copied = branch_marks.copied(repo, job.branch)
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
    branch_marks.note_fork(repo, job.branch, repo.merge_base(base_tip, begun.commit))
    repo.git("read-tree", "-u", "--reset", begun.tip, cwd=job.folder)
    branch_marks.note_copied(repo, job.branch, begun.tip)
    repo.git("reset", "--quiet", cwd=job.folder)


def _require_our_own(job: Job) -> None:
    if not (found := job.git_folder).is_relative_to(job.repo.git_dir.resolve()):
        raise Blocked(
            f"{job.folder} belongs to {found.parents[1]}. If this repository was moved from there, run "
            "`git worktree repair` on that folder. If it is a copy, move the folder away, "
            f"and {job.repo.git_dir / 'worktrees' / found.name} too."
        )


def _set_up(job: Job, changed_before: list[str]) -> None:
    try:
        written = worktrees.set_up(job.repo, job.folder, job.order.checks, changed_before)
    except Blocked as error:
        if not job.state.mends_base:
            raise
        say(str(error))
        written = sorted(set(worktrees.changes(job.repo, job.folder)) - set(changed_before))
    if written:
        files.save(job.git_folder / SET_UP_RECORD, {"paths": sorted({*written, *job.left_by_set_up})})
