"""Delivery through GitHub: the work, then one pull request or a stack of them."""

from dataclasses import replace
from functools import partial

from mergewright import remotes
from mergewright.github import project, pulls
from mergewright.github.project import Project
from mergewright_ticket.author import steps as author
from mergewright_ticket.deliver import description, publishing, pull, resumption, stack
from mergewright_ticket.deliver.landing import Landing, Reached
from mergewright_ticket.deliver.publishing import Form
from mergewright_ticket.deliver.resumption import Earlier
from mergewright_ticket.job import Job
from mergewright_ticket.review.candidate import Candidate
from mergewright_ticket.review.qualify import qualify


def land(job: Job) -> Landing:
    where = project.require(job.repo)
    if merging := job.state.delivery.merging_stack:
        return stack.merge(job, where, merging)
    if by_hand := job.run.once("merged-by-hand", Landing | None, partial(_merged_by_hand, job, where)):
        return by_hand
    earlier = resumption.resume(job, where)
    work = author.implement(job, _notes(job, earlier), earlier.start)
    candidate = qualify(job.run, job, work)
    candidate = pull.with_edits(job.run, job, candidate, partial(_head_to_publish, job, where, earlier))
    oversized = None if earlier.start else stack.oversized(job, candidate)
    if oversized and stack.chosen(job):
        return stack.land(job, where, candidate)
    landed = pull.land(job, where, earlier, candidate)
    return replace(landed, notes=[*landed.notes, oversized]) if oversized else landed


def _merged_by_hand(job: Job, where: Project) -> Landing | None:
    """A run that is judged again under new rules may find that someone has merged its pull request."""
    delivery = job.state.delivery
    if not (delivery.pull_request and delivery.qualified):
        return None
    found = pulls.read(where, delivery.pull_request)
    if not found.is_merged:
        return None
    pulls.fetch(job.repo, where, found)
    return Landing(Reached.MERGED, delivery.qualified, found.merge_commit, [found.number], [found.url])


def _notes(job: Job, earlier: Earlier) -> list[str]:
    notes = []
    if not earlier.start:
        notes += description.request_for(job.run.once("template", str, partial(description.template, job)))
    if earlier.merged:
        notes.append(
            f"{earlier.merged} was merged for this ticket. Do what remains, or decline if none does."
        )
    return notes


def _head_to_publish(job: Job, where: Project, earlier: Earlier, candidate: Candidate) -> str:
    """The branch as the user has left it, unless the candidate is published already."""
    opened = publishing.stored(job).read().number
    if opened or job.head() == candidate.head or _is_pushed(job, where, earlier):
        return candidate.head
    return resumption.catch_up(job, earlier.branch, earlier.start)


def _is_pushed(job: Job, where: Project, earlier: Earlier) -> bool:
    """A push that we began may have been refused, so the remote has the last word."""
    form = publishing.stored(job).read().form
    if form is Form.STACK:
        return stack.is_pushed(job, where)
    if form is Form.PULL_REQUEST:
        return remotes.tips(job.repo, job.remote, earlier.branch).get(earlier.branch) != earlier.tip
    return False
