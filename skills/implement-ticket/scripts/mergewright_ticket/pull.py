"""Delivery through one pull request, which babysit-pr takes through CI, feedback and the merge."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from mergewright import files, remotes
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.git import GitError
from mergewright.github import project, pulls
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright.text import closing_nothing
from mergewright_pr.workflow import Hooks, Policy, Watched, WatchStatus, babysit
from mergewright_ticket import author, description, history, landing, resumption, stack
from mergewright_ticket.job import Job
from mergewright_ticket.landing import Landing
from mergewright_ticket.qualify import Candidate, change, qualify
from mergewright_ticket.terms import reopening


def land(job: Job) -> Landing:
    assert job.order.remote
    where = project.require(job.repo)
    earlier = resumption.resume(job, where)
    notes = description.request_for(
        "" if earlier.start else job.run.once("template", UNTYPED, partial(description.template, job))
    )
    if earlier.merged:
        notes.append(
            f"{earlier.merged} was merged for this ticket. Do what remains, or decline if none does."
        )
    candidate = qualify(job.run, job, author.implement(job, notes, earlier.start))

    def wanted(last: Candidate) -> str:
        settled = job.run.recall("pull-request") or job.run.recall("merging") or job.head() == last.head
        if settled or _is_published(job, where, earlier):
            return last.head
        return resumption.catch_up(job, earlier.branch, earlier.start)

    candidate = _with_edits(job.run, job, candidate, wanted)
    oversized = None if earlier.start else stack.oversized(job, candidate)
    if oversized and stack.chosen(job):
        return stack.land(job, where, candidate)
    delivery = _Delivery(job, where, job.order.remote, earlier.branch, candidate)
    landed = delivery.follow(job.run.once("pull-request", UNTYPED, lambda: delivery.publish(earlier.tip)))
    return replace(landed, notes=[*landed.notes, oversized]) if oversized else landed


def _is_published(job: Job, where: Project, earlier: resumption.Earlier) -> bool:
    """A push that we began may have been refused, so the remote has the last word."""
    assert job.order.remote
    if not job.run.recall("publishing"):
        return stack.is_published(job, where)
    return remotes.tips(job.repo, job.order.remote, earlier.branch).get(earlier.branch) != earlier.tip


def _with_edits(
    run: Run, job: Job, candidate: Candidate, wanted: Callable[[Candidate], str], reviewed: str = ""
) -> Candidate:
    """Until it is pushed a commit may be amended, and what was taken out must never be pushed."""
    turns = (run.scope(f"edit-{number}") for number in count(1))
    while True:
        turn = next(turns)
        head = turn.recall("head") or wanted(candidate)
        if head == candidate.head:
            return candidate
        turn.once("head", UNTYPED, partial(str, head))
        work = replace(candidate.work, head=head, published=reviewed or candidate.work.published)
        candidate = qualify(turn, job, work, candidate, reviewed)


@dataclass(frozen=True)
class _Delivery:
    job: Job
    where: Project
    remote: str
    branch: str  # on the remote
    first: Candidate

    @property
    def candidate(self) -> Candidate:
        """The latest. babysit-pr does not call a hook again on replay, so it is kept in a file."""
        saved = files.load(self.job.run.folder / "candidate.json")
        return Candidate.load(saved) if saved else self.first

    def publish(self, published: str | None) -> int:
        job, base = self.job, self.job.order.base
        reopening.require_unchanged(job)
        job.run.grants.require("open-pr", f"publish {job.branch}, proven and reviewed, in a pull request")
        if self.first.head != published:
            job.run.grants.require("push", f"push {job.branch} for a pull request")
        stack.require_none_open(job, self.where)
        job.require_on_the_base(self.first.head)
        job.run.once("publishing", UNTYPED, lambda: True)
        try:
            self._push(self.first.head, published)
        except GitError:
            raise
        except Blocked as moved:
            raise Blocked(f"{moved} To take that in, start with --fresh; no commit is lost.") from None
        body = description.words(job, self.first.work)
        body = description.with_section(body, description.section(job, self.first))
        title = closing_nothing(
            self.first.work.summary.splitlines()[0] if job.ticket.is_task else job.ticket.title
        )
        return pulls.create(
            self.where, job.run.grants, branch=self.branch, base=base, title=title, body=body
        ).number

    def follow(self, number: int) -> Landing:
        # Ready is a live fact: a later start, such as one with a wider grant, watches again.
        scopes = (self.job.run.scope(f"watch-{turn}") for turn in count(1))
        run = next(scope for scope in scopes if not scope.recall("ready"))
        try:
            watched = self._watch(run, number)
        except Blocked as error:
            error.data |= {"prs": [number], "branch": self.job.branch, "ledger": self.candidate.ledger.json()}
            raise
        pull, candidate = watched.pull, self.candidate
        if watched.review:
            attested = candidate.attested or watched.review.attested
            candidate = self._keep(replace(candidate, review=watched.review.json(), attested=attested))
        if watched.status is WatchStatus.MERGED:
            candidate = replace(candidate, work=replace(candidate.work, head=pull.head))
            notes = [watched.describe(), *self._delete_branch(pull)]
            return Landing("merged", candidate, pull.merge_commit, [number], [pull.url], notes)
        run.once("ready", UNTYPED, lambda: True)
        if watched.status is WatchStatus.CLOSED:
            raise Blocked(
                f"{pull.url} was closed without merging. Reopen it, or start with --fresh.", prs=[number]
            )
        if pull.head != candidate.head:
            raise Blocked(f"The evidence is not of {pull.url} as it now is. Start again.", prs=[number])
        reopening.require_unchanged(self.job)
        self.job.require_on_the_base(pull.head)
        return Landing("ready_pr", candidate, None, [number], [pull.url], [watched.describe()])

    def _watch(self, run: Run, number: int) -> Watched:
        self._describe(number)
        job, candidate = self.job, self.candidate
        return babysit(
            run,
            self.where,
            number,
            policy=Policy.MERGE_WHEN_READY if "merge" in run.grants.names else Policy.READY_TO_MERGE,
            checks=job.order.checks,
            change=change(job, candidate.base, candidate.head),
            review=run.once("review", Review, lambda: Review.read(candidate.review)),
            base=job.order.base,
            hooks=Hooks(on_head=self._qualify, before_merge=self._gate),
        )

    def _qualify(self, run: Run, pull: Pull) -> None:
        """A fix, an update or someone's push voids the evidence, so each new head is proven again."""
        job = self.job
        candidate = Candidate.load(run.once("earlier", UNTYPED, self.candidate.json))
        candidate = _with_edits(
            run, job, candidate, lambda _: resumption.catch_up(job, self.branch, pull.head), pull.head
        )
        self._keep(candidate)
        self._push(candidate.head, pull.head)
        self._describe(pull.number)

    def _gate(self, pull: Pull) -> bool:
        """Just before the merge. True asks for the base to be merged into the branch first."""
        job, candidate = self.job, self.candidate
        if pull.head != candidate.head:
            raise Blocked(
                f"The evidence is of {candidate.head[:12]}, not {pull.head[:12]}. Start with --fresh."
            )
        landing.require_mergeable(job, candidate, f"merge {pull.url}")
        if not landing.passes_on_the_base(job, pull.head, candidate.ledger):
            return True
        description.require_no_early_close(job, candidate, self._describe(pull.number))
        return False

    def _keep(self, candidate: Candidate) -> Candidate:
        files.save(self.job.run.folder / "candidate.json", candidate.json())
        return candidate

    def _push(self, head: str, published: str | None) -> None:
        if head != published:
            self.job.run.grants.require("push", f"push {head[:12]} to {self.branch}")
            remotes.push(self.job.repo, self.remote, [remotes.Update(self.branch, head, published)])
            history.note_published(self.job.repo, self.job.branch, self.branch, head)

    def _describe(self, number: int) -> Pull:
        """Live, since the grants and a person's word decide the closing keyword."""
        pull = pulls.read(self.where, number)
        body = description.with_section(pull.body, description.section(self.job, self.candidate))
        if not pull.is_open or body == pull.body:
            return pull
        return pulls.edit(self.where, self.job.run.grants, number, body=body)

    def _delete_branch(self, pull: Pull) -> list[str]:
        job = self.job
        tip = remotes.tips(job.repo, self.remote, self.branch).get(self.branch)
        if not tip:
            return []
        ours = self.branch == job.branch and tip == pull.head and job.run.grants.has("push")
        # Deleting a branch closes the pull requests that are based on it.
        if ours and not pulls.search(self.where, base=self.branch):
            with suppress(Blocked):
                remotes.push(job.repo, self.remote, [remotes.Update(self.branch, None, tip)])
                return []
        return [f"Kept {self.branch} on {self.remote}."]
