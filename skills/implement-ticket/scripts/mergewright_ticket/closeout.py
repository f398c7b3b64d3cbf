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
from mergewright_ticket import evidence, history, landing, local, order, proof, trackers
from mergewright_ticket.job import Job
from mergewright_ticket.landing import Landing
from mergewright_ticket.ledger import Entry, Ledger
from mergewright_ticket.request import reading


def clean_up(job: Job, landed: Landing) -> list[str]:
    head = landed.candidate.head
    loop.tidy(job.run, head)
    try:
        if worktrees.remove(job.repo, job.folder, job.branch, head, job.leave):
            history.forget(job.repo, job.branch)
            return []
    except GitError as error:
        return [f"Could not remove {job.folder}: {error}"]
    return [f"Kept {job.branch} and {job.folder}: they hold work that was not merged."]


def accept(job: Job, landed: Landing) -> Ledger:
    """The ledger on the mainline as it is now. Nothing is recorded, so a later revert is noticed."""
    assert landed.merged
    ledger = landing.current_ledger(job, landed.candidate)
    tip = _mainline_tip(job, landed.merged)
    again = () if job.repo.tree(tip) == job.repo.tree(ledger.commit) else evidence.BEFORE
    ledger = _hold(job, ledger, (*again, "after_merge"), tip)
    ledger = at_deployment(job, ledger, landed.merged)
    return landing.confirmed(job, ledger, "person_after_merge", landed.merged)


def at_deployment(job: Job, ledger: Ledger, merged: str) -> Ledger:
    due = _open(ledger, ("deployed",))
    if not due:
        return ledger
    try:
        return _hold(job, ledger, ("deployed",), _deployed(job, merged))
    except Blocked as error:
        waiting = [replace(e, seen=one_line(str(error))) if e in due else e for e in ledger.entries]
        return replace(ledger, entries=waiting)


def not_accepted(job: Job, ledger: Ledger) -> str:
    failed = [proof.failures(ledger)] if ledger.having("failed") else []
    if job.tracker.read(job.ticket.id).state == "done":
        failed.append("The tracker shows the ticket as done all the same. Tell the user.")
    return "\n".join([ledger.describe(), *failed, *landing.for_a_person(job, ledger, evidence.PERSONAL)])


def is_mainline(job: Job) -> bool:
    """Does a merge into the base deliver? One into another pull request's branch does not."""
    wanted = job.order
    listed = job.run.config.section("tickets", trackers.SECTION).get("mainline", ())
    return not wanted.remote or wanted.base in listed or wanted.base == job.default_branch


def _mainline_tip(job: Job, merged: str) -> str:
    remote, branch = job.order.remote, job.order.base
    if remote and not is_mainline(job):
        branch = job.default_branch
    tip = order.live_tip(job.repo, remote, branch)
    if not job.repo.is_ancestor(merged, tip):
        hint = f" If {job.order.base} counts as delivered, list it in `tickets.mainline`."
        raise Blocked(
            f"Not delivered: {branch} lacks {merged[:12]}.{'' if branch == job.order.base else hint}"
        )
    return tip


def _open(ledger: Ledger, kinds: tuple[str, ...]) -> list[Entry]:
    """Running evidence again does not answer the audit that failed it."""
    return [entry for entry in ledger.entries if entry.kind in kinds and entry.status != "failed"]


def _hold(job: Job, ledger: Ledger, kinds: tuple[str, ...], commit: str) -> Ledger:
    due = _open(ledger, kinds)
    if not due:
        return ledger
    held = iter(proof.hold(job.repo, job.order.checks, due, commit))
    return replace(ledger, entries=[_later(e, next(held)) if e in due else e for e in ledger.entries])


def _later(before: Entry, now: Entry) -> Entry:
    """The proof from before the merge says more than a second pass does."""
    both = before.status == now.status == "proven"
    return replace(before, seen=f"{before.seen}; holds at {(now.commit or '')[:10]}") if both else now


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
    if now.tracker == "local" and not job.order.remote and local.commit_done(job.repo, job.order, job.ticket):
        return []
    tracker.mark_done(now)
    uncommitted = f"{now.url} is marked done in your working tree; that edit is not committed."
    return [uncommitted] if now.tracker == "local" else []
