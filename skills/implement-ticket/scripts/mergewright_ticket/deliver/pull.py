"""Delivery through one pull request, which babysit-pr takes through CI, feedback and the merge."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from mergewright import remotes
from mergewright.errors import Blocked
from mergewright.git import GitError
from mergewright.github import pulls
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright.text import closing_nothing
from mergewright_pr.workflow import Hooks, Policy, Watched, babysit
from mergewright_ticket import branch_marks
from mergewright_ticket.deliver import description, gate, publishing, resumption, stack
from mergewright_ticket.deliver.landing import Landing, Reached
from mergewright_ticket.deliver.publishing import Form
from mergewright_ticket.job import Job
from mergewright_ticket.review import code_review
from mergewright_ticket.review.candidate import Candidate
from mergewright_ticket.review.qualify import qualify
from mergewright_ticket.terms import reopening


def land(job: Job, where: Project, earlier: resumption.Earlier, candidate: Candidate) -> Landing:
    pull = _PullRequest(job, where, earlier.branch, candidate)
    number = publishing.stored(job).read().number or pull.publish(earlier.tip)
    return pull.follow(number)


def with_edits(
    run: Run, job: Job, candidate: Candidate, wanted_head: Callable[[Candidate], str], passed: str = ""
) -> Candidate:
    """Qualify again for as long as `wanted_head` gives another commit than the candidate's.

    Until it is pushed a commit may be amended, and what was taken out of it must never be pushed.
    """

    def other_head(last: Candidate) -> str | None:
        head = wanted_head(last)
        return None if head == last.head else head

    turns = (run.scope(f"edit-{number}") for number in count(1))
    while True:
        turn = next(turns)
        head = turn.once_found("head", str, partial(other_head, candidate))
        if not head:
            return candidate
        work = replace(candidate.work, head=head, published=passed or candidate.work.published)
        candidate = qualify(turn, job, work, candidate, passed)


@dataclass(frozen=True)
class _PullRequest:
    job: Job
    where: Project
    branch: str  # on the remote
    first: Candidate

    @property
    def candidate(self) -> Candidate:
        return publishing.stored(self.job).read().latest or self.first

    def publish(self, published: str | None) -> int:
        """`published` is the remote branch's tip, which our push replaces."""
        job = self.job
        reopening.require_unchanged(job)
        job.run.grants.require("open-pr", f"publish {job.branch}, proven and reviewed, in a pull request")
        if self.first.head != published:
            job.run.grants.require("push", f"push {job.branch} for a pull request")
        stack.require_none_open(job, self.where)
        job.require_on_the_base(self.first.head)
        with publishing.stored(job).editing() as progress:
            progress.form = Form.PULL_REQUEST
        try:
            self._push(self.first.head, published)
        except GitError:
            raise
        except Blocked as moved:
            raise Blocked(f"{moved} To take that in, start with --fresh; no commit is lost.") from None
        number = self._open().number
        job.state.delivery.pull_request = number
        job.save()
        with publishing.stored(job).editing() as progress:
            progress.number = number
        return number

    def follow(self, number: int) -> Landing:
        job, stored = self.job, publishing.stored(self.job)
        try:
            watched = self._watch(job.run.scope(f"watch-{stored.read().times_ready + 1}"), number)
        except Blocked as error:
            error.data |= {"prs": [number], "branch": job.branch, "ledger": self.candidate.ledger.json()}
            raise
        pull, candidate = watched.pull, self.candidate
        if review := watched.review:
            candidate = replace(candidate, review=review, attested=candidate.attested or review.attested)
            self._keep(candidate)
        if pull.is_merged:
            candidate = replace(candidate, work=replace(candidate.work, head=pull.head))
            notes = [watched.describe(), *self._delete_branch(pull)]
            return Landing(Reached.MERGED, candidate, pull.merge_commit, [number], [pull.url], notes)
        with stored.editing() as progress:
            progress.times_ready += 1
        self._require_ready(pull, candidate)
        return Landing(Reached.READY_PR, candidate, None, [number], [pull.url], [watched.describe()])

    def _open(self) -> Pull:
        job, work = self.job, self.first.work
        title = work.summary.splitlines()[0] if job.ticket.is_task else job.ticket.title
        body = description.with_section(description.words(job, work), description.section(job, self.first))
        title, base = closing_nothing(title), job.order.base
        return pulls.create(self.where, job.run.grants, branch=self.branch, base=base, title=title, body=body)

    def _require_ready(self, pull: Pull, candidate: Candidate) -> None:
        if not pull.is_open:
            stop = f"{pull.url} was closed without merging. Reopen it, or start with --fresh."
            raise Blocked(stop, prs=[pull.number])
        if pull.head != candidate.head:
            raise Blocked(f"The evidence is not of {pull.url} as it now is. Start again.", prs=[pull.number])
        reopening.require_unchanged(self.job)
        self.job.require_on_the_base(pull.head)

    def _watch(self, run: Run, number: int) -> Watched:
        self._describe(number)
        job, candidate = self.job, self.candidate
        return babysit(
            run,
            self.where,
            number,
            policy=Policy.MERGE_WHEN_READY if "merge" in run.grants.names else Policy.READY_TO_MERGE,
            checks=job.order.checks,
            change=code_review.change(job, candidate.base, candidate.head),
            review=run.once("review", Review, lambda: candidate.review),
            base=job.order.base,
            hooks=Hooks(on_head=self._qualify, before_merge=self._must_update_first),
        )

    def _qualify(self, run: Run, pull: Pull) -> None:
        """A fix, an update or someone's push voids the evidence, so each new head is proven again."""

        def caught_up(last: Candidate) -> str:
            return resumption.catch_up(self.job, self.branch, pull.head)

        earlier = run.once("earlier", Candidate, lambda: self.candidate)
        candidate = with_edits(run, self.job, earlier, caught_up, passed=pull.head)
        self._keep(candidate)
        self._push(candidate.head, pull.head)
        self._describe(pull.number)

    def _must_update_first(self, pull: Pull) -> bool:
        """The last gate. It raises to refuse the merge; True has the base merged into the branch first."""
        job, candidate = self.job, self.candidate
        if pull.head != candidate.head:
            raise Blocked(
                f"The evidence is of {candidate.head[:12]}, not {pull.head[:12]}. Start with --fresh."
            )
        gate.require_mergeable(job, candidate, f"merge {pull.url}")
        if not gate.passes_on_the_base(job, pull.head, candidate.ledger):
            return True
        description.require_no_early_close(job, candidate, self._describe(pull.number))
        return False

    def _keep(self, candidate: Candidate) -> None:
        with publishing.stored(self.job).editing() as progress:
            progress.latest = candidate

    def _push(self, head: str, published: str | None) -> None:
        job = self.job
        if head != published:
            job.run.grants.require("push", f"push {head[:12]} to {self.branch}")
            remotes.push(job.repo, job.remote, [remotes.Update(self.branch, head, published)])
            branch_marks.note_published(job.repo, job.branch, self.branch, head)

    def _describe(self, number: int) -> Pull:
        """Update our section of its body: the grants and a person's word decide the closing keyword."""
        pull = pulls.read(self.where, number)
        body = description.with_section(pull.body, description.section(self.job, self.candidate))
        if not pull.is_open or body == pull.body:
            return pull
        return pulls.edit(self.where, self.job.run.grants, number, body=body)

    def _delete_branch(self, pull: Pull) -> list[str]:
        """Returns a note, if the branch is kept."""
        job = self.job
        tip = remotes.tips(job.repo, job.remote, self.branch).get(self.branch)
        if not tip:
            return []
        ours = self.branch == job.branch and tip == pull.head and job.run.grants.has("push")
        # Deleting a branch closes the pull requests that are based on it.
        if ours and not pulls.search(self.where, base=self.branch):
            with suppress(Blocked):
                remotes.push(job.repo, job.remote, [remotes.Update(self.branch, None, tip)])
                return []
        return [f"Kept {self.branch} on {job.remote}."]
