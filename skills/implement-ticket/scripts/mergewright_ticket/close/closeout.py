"""After the merge: is the change on the mainline and accepted there? Only then does the ticket move."""

import os
import re
import shlex
from dataclasses import replace

from mergewright import process, remotes, worktrees
from mergewright.errors import Blocked
from mergewright.git import GitError
from mergewright.redact import redact
from mergewright.text import clip, one_line
from mergewright_fix import loop
from mergewright_ticket import branch_marks, order
from mergewright_ticket.deliver import gate, local
from mergewright_ticket.deliver.landing import Landing
from mergewright_ticket.job import Job
from mergewright_ticket.proof import by_people, proving
from mergewright_ticket.proof.kinds import Moment
from mergewright_ticket.proof.ledger import Entry, EntryStatus, Ledger
from mergewright_ticket.request import reading


def clean_up(job: Job, landed: Landing) -> list[str]:
    """Returns a note, if something is kept."""
    head = landed.candidate.head
    loop.tidy(job.run, head)
    try:
        removed = worktrees.remove(job.repo, job.folder, job.branch, head, job.left_by_set_up)
    except GitError as error:
        return [f"Could not remove {job.folder}: {error}"]
    if not removed:
        return [f"Kept {job.branch} and {job.folder}: they hold work that was not merged."]
    branch_marks.forget(job.repo, job.branch)
    return []


def accept(job: Job, landed: Landing) -> Ledger:
    """The ledger on the mainline as it is now, or `Blocked`. Nothing is recorded, so a revert is noticed."""
    assert landed.merged
    ledger = gate.current_ledger(job, landed.candidate)
    tip = _mainline_tip(job, landed.merged)
    moments = [Moment.AFTER_MERGE]
    if job.repo.tree(tip) != job.repo.tree(ledger.commit):
        moments.append(Moment.BEFORE_MERGE)
    ledger = _run_at(job, ledger, ledger.to_run(*moments), tip)
    ledger = at_deployment(job, ledger, landed.merged)
    ledger = by_people.confirmed(job, ledger, Moment.AFTER_MERGE, landed.merged)
    if not ledger.accepted:
        raise Blocked(_what_is_missing(job, ledger), ledger=ledger.json())
    return ledger


def at_deployment(job: Job, ledger: Ledger, merged: str) -> Ledger:
    due = ledger.to_run(Moment.DEPLOYED)
    if not due:
        return ledger
    try:
        return _run_at(job, ledger, due, _deployed(job, merged))
    except Blocked as error:
        return ledger.replacing(due, [replace(entry, seen=one_line(str(error))) for entry in due])


def move(job: Job, landed: Landing, ledger: Ledger) -> list[str]:
    """Mark the ticket done. Returns notes for the user."""
    tracker = job.tracker
    now = tracker.read(job.ticket.id)
    if now.is_epic or reading.fingerprint(now) != job.request.own_fingerprint:
        raise Blocked(
            f"Ticket {now.id} changed after the work began, and is left as it is. "
            "If the user means that, start with --fresh to do what remains. Otherwise undo the edit."
        )
    if now.state == "cancelled":
        raise Blocked(f"Ticket {now.id} was cancelled meanwhile, and is left so.")
    job.run.grants.require("move-ticket", f"mark ticket {now.id} done")
    where = " ".join([f"Delivered in {landed.merged}.", *landed.urls])
    tracker.comment_once(now, f"delivered-{landed.merged}", f"{where}\n\n{ledger.markdown()}")
    if now.is_hosted:
        tracker.mark_done(now)
        return []
    if not job.order.remote and local.commit_done(job.repo, job.order, job.ticket):
        return []
    tracker.mark_done(now)
    return [f"{now.url} is marked done in your working tree; that edit is not committed."]


def _what_is_missing(job: Job, ledger: Ledger) -> str:
    lines = [ledger.describe()]
    if ledger.having(EntryStatus.FAILED):
        lines.append(ledger.failures())
    if job.tracker.read(job.ticket.id).state == "done":
        lines.append("The tracker shows the ticket as done all the same. Tell the user.")
    return "\n".join(lines + by_people.asks(job, ledger, *Moment))


def _mainline_tip(job: Job, merged: str) -> str:
    branch = job.order.base if job.base_is_mainline else job.default_branch
    tip = order.live_tip(job.repo, job.order.remote, branch)
    if job.repo.is_ancestor(merged, tip):
        return tip
    stop = f"Not delivered: {branch} lacks {merged[:12]}."
    if branch != job.order.base:
        stop += f" If {job.order.base} counts as delivered, list it in `tickets.mainline`."
    raise Blocked(stop)


def _run_at(job: Job, ledger: Ledger, due: list[Entry], commit: str) -> Ledger:
    if not due:
        return ledger
    again = proving.run_again(job.repo, job.order.checks, due, commit)
    return ledger.replacing(due, list(map(_joined, due, again)))


def _joined(before: Entry, now: Entry) -> Entry:
    """A proof from before the merge says more than a second pass does, so it is kept."""
    if before.status is now.status is EntryStatus.PROVEN:
        return replace(before, seen=f"{before.seen}; holds at {(now.commit or '')[:10]}")
    return now


def _deployed(job: Job, merged: str) -> str:
    argv, repo = job.order.deployed, job.repo
    if not argv:
        raise Blocked("set `tickets.deployed` to a command that prints the deployed commit")
    # The user's own command, so it keeps the credentials that it needs to ask.
    done = process.run(argv, cwd=repo.here, env=os.environ, timeout=120)
    name = done.out.strip()
    if done.ok and job.order.remote and re.fullmatch("[0-9a-f]{40,64}", name) and not repo.resolve(name):
        remotes.fetch(repo, job.order.remote, name)
    commit = repo.resolve(name) if done.ok else None
    if not commit:
        said = clip(redact(name or done.err), 200)
        raise Blocked(f"`{redact(shlex.join(argv))}` printed no commit: {said}")
    if not repo.is_ancestor(merged, commit):
        raise Blocked(f"the deployed commit, {commit[:10]}, does not have the change yet")
    return commit
