"""Delivery of an oversized change as a stack of pull requests, which carve-changesets makes and merges."""

from dataclasses import replace
from itertools import count

from mergewright import diffs, remotes
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.github import pulls
from mergewright.github.project import Project
from mergewright.review import kinds
from mergewright_carve import settings, workflow
from mergewright_carve.deliver.stack import Stack
from mergewright_ticket import audit, description, guards, landing, proof, trackers
from mergewright_ticket.job import Job
from mergewright_ticket.landing import Landing
from mergewright_ticket.ledger import Ledger
from mergewright_ticket.qualify import Candidate
from mergewright_ticket.terms import reopening


def oversized(job: Job, candidate: Candidate) -> str | None:
    """A note that says so, if the change is more than a reviewer should be given at once."""
    limit = _limit(job)
    size = job.run.once(f"size-{candidate.base}-{candidate.head}", UNTYPED, lambda: _size(job, candidate))
    if size <= limit:
        return None
    return f"The change has {size} lines, over the limit of {limit}; the `carve` grant would split it."


def _size(job: Job, candidate: Candidate) -> int:
    changed = diffs.between(job.repo, candidate.base, candidate.head, 0)
    unread = kinds.summarised(job.repo, candidate.base, changed)
    return sum(file.count(b"+") + file.count(b"-") for file in changed if file.path not in unread)


def _limit(job: Job) -> int:
    config = job.run.config
    return int(config.section("tickets", trackers.SECTION).get("max_lines") or settings.max_lines(config))


def chosen(job: Job) -> bool:
    """Once either form is published, a change of grants must not publish the other too."""
    if job.run.recall("publishing"):
        return False
    return bool(job.run.recall("stack") or job.run.grants.has("carve"))


def is_published(job: Job, where: Project) -> bool:
    """Its branches go in one push, so the first speaks for all."""
    assert job.order.remote
    if not job.run.recall("stack"):
        return False
    first = _layer(job, 1)
    if remotes.tips(job.repo, job.order.remote, first):
        return True
    pull = pulls.find(where, first)
    return pull is not None and pull.is_merged


def require_none_open(job: Job, where: Project) -> None:
    """One pull request must not double a stack that an earlier run published."""
    published = Stack(where, job.branch)
    mark = published.first_mark()
    if mark and (urls := [pull.url for pull in published.pulls(mark).values() if pull.is_open]):
        raise Blocked(
            f"Ticket {job.ticket.id} already has a stack: {' '.join(urls)}. "
            "Go on with the `carve` grant or with carve-changesets, or close those."
        )


def _layer(job: Job, number: int) -> str:
    return f"{job.branch}-{number}"


def land(job: Job, where: Project, candidate: Candidate) -> Landing:
    for grant in ("carve", "open-pr", "push"):
        job.run.grants.require(grant, f"publish {job.branch} as a stack of pull requests")
    job.run.once("stack", UNTYPED, lambda: True)
    # Ready is a live fact: a later start watches again.
    turn = next(number for number in count() if not job.run.recall(f"stack-ready-{number}"))
    # Once merging begins the base holds part of the change, so the proof from before is the one to keep.
    if not job.run.recall("merging"):
        reopening.require_unchanged(job)
        job.require_on_the_base(candidate.head)
        carved = _carve(job, where, candidate, "prs", turn)
        candidate = _proven_at(job, candidate, carved.head)
    if job.run.recall("merging") or "merge" in job.run.grants.names:
        candidate = Candidate.load(job.run.once("merging", UNTYPED, candidate.json))
        carved = _carve(job, where, candidate, "merged", turn)
    else:
        job.run.once(f"stack-ready-{turn}", UNTYPED, lambda: True)
    candidate = replace(
        candidate,
        attested=candidate.attested or carved.reviews.attested,
        deferred=candidate.deferred + carved.reviews.deferred,
    )
    return Landing(
        "merged" if carved.merged else "ready_prs", candidate, carved.merged, carved.prs, carved.urls
    )


def _carve(job: Job, where: Project, candidate: Candidate, until: str, turn: int) -> workflow.Delivered:
    assert job.order.remote

    def gate(number: int, total: int, head: str) -> None:
        landing.require_mergeable(job, candidate, f"merge pull request {number} of {total}")
        if not landing.passes_on_the_base(job, head, candidate.ledger if number == total else None):
            raise Blocked(
                f"Pull request {number} of {total} fails the checks or the evidence on {job.order.base} "
                "as that is now. Restack and mend it with carve-changesets."
            )
        pull = pulls.find(where, _layer(job, number))
        if not pull or pull.head != head:
            raise Blocked(f"Pull request {number} of {total} changed while it was checked. Start again.")
        description.require_no_early_close(job, candidate, pull, last=number == total)

    order = workflow.Order(
        base=job.order.base,
        source=job.branch,
        goal=job.goal,
        criteria=job.terms.texts,
        checks=job.order.checks,
        until=until,
        closes=description.section(job, candidate),
        remote=job.order.remote,
        max_lines=min(_limit(job), settings.max_lines(job.run.config)),
    )
    carved = workflow.carve(job.run.scope("carve"), order, before_merge=gate, turn=turn)
    assert isinstance(carved, workflow.Delivered)
    return carved


def _proven_at(job: Job, candidate: Candidate, head: str) -> Candidate:
    """The stack's end is the change plus whatever its own reviews fixed."""
    if job.repo.tree(head) == job.repo.tree(candidate.head):
        return candidate
    base = job.fork(head)

    def prove() -> Json:
        ledger = proof.prove(job, candidate.work.evidence, base, head)
        problems = guards.refusals(job, base, head)
        problems += [proof.failures(ledger)] if ledger.having("failed") else []
        if problems:
            raise Blocked("\n".join([f"The stack's fixes, up to {head[:12]}, must be mended.", *problems]))
        return ledger.json()

    ledger = Ledger.load(job.run.once(f"ledger-{head}", UNTYPED, prove))
    verdict = audit.audit(job, ledger, base)
    if objections := audit.of_evidence(verdict.value["objections"]):
        raise Blocked(audit.describe(objections))
    attested = candidate.attested or verdict.attested
    return replace(candidate, ledger=ledger, anchor=head, attested=attested)
