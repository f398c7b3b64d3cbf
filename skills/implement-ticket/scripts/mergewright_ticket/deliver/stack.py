"""Delivery of an oversized change as a stack of pull requests, which carve-changesets makes and merges."""

from dataclasses import replace
from functools import partial

from mergewright import diffs, remotes
from mergewright.errors import Blocked
from mergewright.github import pulls
from mergewright.github.project import Project
from mergewright.review import kinds
from mergewright_carve import settings, workflow
from mergewright_carve.deliver.stack import Stack
from mergewright_ticket import screen, trackers
from mergewright_ticket.deliver import description, gate, publishing
from mergewright_ticket.deliver.landing import Landing, Reached
from mergewright_ticket.deliver.publishing import Form
from mergewright_ticket.job import Job
from mergewright_ticket.proof import proving
from mergewright_ticket.proof.ledger import EntryStatus, Ledger
from mergewright_ticket.review import audit
from mergewright_ticket.review.candidate import Candidate
from mergewright_ticket.terms import reopening


def oversized(job: Job, candidate: Candidate) -> str | None:
    """A note that says so, if the change is more than a reviewer should be given at once."""
    limit = _limit(job)
    size = job.run.once(f"size-{candidate.base}-{candidate.head}", int, lambda: _size(job, candidate))
    if size <= limit:
        return None
    return f"The change has {size} lines, over the limit of {limit}; the `carve` grant would split it."


def chosen(job: Job) -> bool:
    form = publishing.stored(job).read().form
    return form is Form.STACK if form else job.run.grants.has("carve")


def is_pushed(job: Job, where: Project) -> bool:
    """Its branches go in one push, so the first speaks for all."""
    first = _layer(job, 1)
    if remotes.tips(job.repo, job.remote, first):
        return True
    pull = pulls.find(where, first)
    return pull is not None and pull.is_merged


def require_none_open(job: Job, where: Project) -> None:
    """One pull request must not double a stack that an earlier run published."""
    published = Stack(where, job.branch)
    mark = published.first_mark()
    if not mark:
        return
    urls = [pull.url for pull in published.pulls(mark).values() if pull.is_open]
    if urls:
        raise Blocked(
            f"Ticket {job.ticket.id} already has a stack: {' '.join(urls)}. "
            "Go on with the `carve` grant or with carve-changesets, or close those."
        )


def land(job: Job, where: Project, candidate: Candidate) -> Landing:
    _require_grants(job)
    with publishing.stored(job).editing() as progress:
        progress.form = Form.STACK
    reopening.require_unchanged(job)
    job.require_on_the_base(candidate.head)
    carved = _carve(job, where, candidate, workflow.Until.PRS)
    candidate = _proven_at(job, candidate, carved.head)
    if "merge" in job.run.grants.names:
        # From here on the base may hold part of the change, so it cannot be proven again.
        job.state.delivery.merging_stack = candidate
        job.save()
        return merge(job, where, candidate)
    with publishing.stored(job).editing() as progress:
        progress.times_ready += 1
    return _landing(candidate, carved)


def merge(job: Job, where: Project, candidate: Candidate) -> Landing:
    _require_grants(job)
    return _landing(candidate, _carve(job, where, candidate, workflow.Until.MERGED))


def _require_grants(job: Job) -> None:
    for grant in ("carve", "open-pr", "push"):
        job.run.grants.require(grant, f"publish {job.branch} as a stack of pull requests")


def _landing(candidate: Candidate, carved: workflow.Delivered) -> Landing:
    attested = candidate.attested or carved.reviews.attested
    deferred = candidate.deferred + carved.reviews.deferred
    candidate = replace(candidate, attested=attested, deferred=deferred)
    status = Reached.MERGED if carved.merged else Reached.READY_PRS
    return Landing(status, candidate, carved.merged, carved.prs, carved.urls)


def _size(job: Job, candidate: Candidate) -> int:
    changed = diffs.between(job.repo, candidate.base, candidate.head, 0)
    unread = kinds.summarised(job.repo, candidate.base, changed)
    return sum(file.count(b"+") + file.count(b"-") for file in changed if file.path not in unread)


def _limit(job: Job) -> int:
    config = job.run.config
    return int(config.section("tickets", trackers.SECTION).get("max_lines") or settings.max_lines(config))


def _layer(job: Job, number: int) -> str:
    return f"{job.branch}-{number}"


def _carve(job: Job, where: Project, candidate: Candidate, until: workflow.Until) -> workflow.Delivered:
    order = workflow.Order(
        base=job.order.base,
        source=job.branch,
        goal=job.goal,
        criteria=job.terms.texts,
        checks=job.order.checks,
        until=until,
        closes=description.section(job, candidate),
        remote=job.remote,
        max_lines=min(_limit(job), settings.max_lines(job.run.config)),
    )
    before_merge = partial(_require_mergeable, job, where, candidate)
    turn = publishing.stored(job).read().times_ready
    carved = workflow.carve(job.run.scope("carve"), order, before_merge=before_merge, turn=turn)
    assert isinstance(carved, workflow.Delivered)
    return carved


def _require_mergeable(
    job: Job, where: Project, candidate: Candidate, number: int, total: int, head: str
) -> None:
    which, is_last = f"{number} of {total}", number == total
    gate.require_mergeable(job, candidate, f"merge pull request {which}")
    if not gate.passes_on_the_base(job, head, candidate.ledger if is_last else None):
        raise Blocked(
            f"Pull request {which} fails the checks or the evidence on {job.order.base} "
            "as that is now. Restack and mend it with carve-changesets."
        )
    pull = pulls.find(where, _layer(job, number))
    if not pull or pull.head != head:
        raise Blocked(f"Pull request {which} changed while it was checked. Start again.")
    description.require_no_early_close(job, candidate, pull, last=is_last)


def _proven_at(job: Job, candidate: Candidate, head: str) -> Candidate:
    """The stack's end is the change plus whatever its own reviews fixed."""
    if job.repo.tree(head) == job.repo.tree(candidate.head):
        return candidate
    base = job.fork(head)
    ledger = job.run.once(f"ledger-{head}", Ledger, partial(_prove, job, candidate, base, head))
    audited = audit.audit(job, ledger, base)
    if audited.against_evidence:
        raise Blocked(audited.describe())
    return replace(candidate, ledger=ledger, anchor=head, attested=candidate.attested or audited.attested)


def _prove(job: Job, candidate: Candidate, base: str, head: str) -> Ledger:
    ledger = proving.prove(job, candidate.work.evidence, base, head)
    problems = screen.refusals(job, base, head)
    if ledger.having(EntryStatus.FAILED):
        problems.append(ledger.failures())
    if problems:
        raise Blocked("\n".join([f"The stack's fixes, up to {head[:12]}, must be mended.", *problems]))
    return ledger
