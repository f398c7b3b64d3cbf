"""Waiting, at no cost to the agent: poll until there is something to judge, or an end."""

from contextlib import suppress

from mergewright.errors import Blocked
from mergewright.github import clock, pulls
from mergewright.github.errors import GitHubError, Unavailable
from mergewright.review import report as findings
from mergewright_pr import decisions, state
from mergewright_pr.acting import dependants, merging, replies
from mergewright_pr.decisions import Action
from mergewright_pr.gate import blockers as gate
from mergewright_pr.gate.blockers import Blocker, Kind, Who
from mergewright_pr.gate.view import View
from mergewright_pr.github.model import Check, CheckState
from mergewright_pr.job import Job
from mergewright_pr.pacing import Pace
from mergewright_pr.reading import dropped
from mergewright_pr.reading.feedback import Item, Standing
from mergewright_pr.reporting import ending
from mergewright_pr.reporting.ending import End
from mergewright_pr.reporting.report import Report
from mergewright_pr.settings import Policy
from mergewright_pr.turns import entries, triage
from mergewright_pr.turns.tasks import OfferTask, ReviewTask, Task, TriageTask, UpdateTask
from mergewright_pr.turns.worktree import Worktree

_UNKNOWN_SECONDS = 300  # for which we bear with GitHub not answering, or not knowing
_MERGE_ATTEMPTS = 3


class Watch:
    """Finds the task of one turn. Where a method returns None, the pull request is read again."""

    def __init__(self, job: Job) -> None:
        self.job, self.settings, self.grants = job, job.settings, job.run.grants
        self.has_run = False
        self._pace = Pace(job.number, job.settings)
        self._merge_failures: list[GitHubError] = []
        self._is_endless = job.policy is Policy.WATCH_UNTIL_CLOSED
        self._merges = job.policy is Policy.MERGE_WHEN_READY
        self._scope = "/".join(job.run.path)

    def until_due(self) -> Task | End:
        """What needs no judgment is done on the way."""
        self.has_run = True
        answered_at = clock.now()
        while True:
            try:
                if due := self._poll():
                    return due
                answered_at = clock.now()
            except Unavailable:
                too_long = clock.now() - answered_at > _UNKNOWN_SECONDS and not self._is_endless
                if too_long or not self._pace.last:
                    raise
                self._pace.sleep()
            except merging.Unconfirmed:
                raise
            except Blocked:
                with suppress(GitHubError):  # The first cause is the one to report.
                    if decisions.load(self.job.folder).retargeted:
                        dependants.put_back(self.job, self.job.look())
                raise

    def _poll(self) -> Task | End | None:
        view = self.job.look()
        if self._pace.is_new_head(view.pull.head):
            self._merge_failures = []
        self._pace.notice(Report.of(view))
        due = self._consider(view)
        if due:
            dependants.put_back(self.job, view)
        return due

    def _consider(self, view: View) -> Task | End | None:
        job, pull = self.job, view.pull
        if pull.is_merged or pull.is_closed:
            return self._end(view)
        if job.base not in (None, pull.base):
            raise Blocked(f"#{job.number} now targets {pull.base}, not {job.base}.")
        if not pull.draft and self.grants.has("undraft"):
            self._note_out_of_draft()
        if self._must_leave_queue(view):  # Comes first: the queue would not wait for what is unsure either.
            merging.withdraw(job, view)
            clock.sleep(1)
        elif self._is_unsure(view):
            self._wait(view, view.blockers, _UNKNOWN_SECONDS)
        elif self._reopen_dropped_fixes(view) or replies.catch_up(job, view):
            clock.sleep(1)
        else:
            return self._work(view) or self._without_work(view)
        return None

    def _must_leave_queue(self, view: View) -> bool:
        if not (view.snapshot.queued and self._merges and self.grants.has("merge")):
            return False
        member_spoke = any(Standing.MEMBER in item.standings for item in view.items if item.open)
        return member_spoke or bool(view.kinds & gate.LEAVES_QUEUE)

    def _is_unsure(self, view: View) -> bool:
        """GitHub does not know, or git shows that it trails a push. If not, the commits are now here."""
        job, pull = self.job, view.pull
        if view.kinds & gate.UNSURE:
            return True
        if pull.head in job.replaced and job.branch_moved(pull):
            return True
        pulls.fetch(job.run.repo, job.project, pull)
        return Kind.CONFLICT in view.kinds and job.contains_base(pull)

    def _reopen_dropped_fixes(self, view: View) -> bool:
        """Look for our fixes before a reply can tell of one that is gone. True if any is."""
        job, pull = self.job, view.pull
        fixes = dropped.fixes(view.snapshot, view.items, view.decisions)
        search = dropped.Search(job.run.repo, job.project, pull, list(fixes.values()))
        lost = {}
        for item, fix in fixes.items():
            if (pull.head, item) in job.intact_fixes or search.finds(fix):
                job.intact_fixes.add((pull.head, item))
            else:
                lost[item] = fix.node
        if not lost:
            return False
        if job.branch_moved(pull):  # This may be the head from before the fix.
            self._wait(view, view.blockers, _UNKNOWN_SECONDS)
        else:
            with decisions.editing(job.folder) as decided:
                decided.dropped |= lost
        return True

    def _work(self, view: View) -> Task | None:
        job, pull, may_push = self.job, view.pull, self.grants.has("push")
        if Kind.CONFLICT in view.kinds and may_push:
            return self._update(view)
        # A run's logs and reruns are there only once all its jobs have ended.
        failed = [check for check in _failed_checks(view) if not check.running]
        unjudged = [item for item in view.items if item.action is None]
        if failed or unjudged:
            return self._triage(view, failed, unjudged)
        if Kind.BEHIND in view.kinds and may_push and not job.contains_base(pull):
            return self._update(view)
        if view.kinds & gate.BEFORE_REVIEW:
            return None
        review = job.review_of(pull)
        if not review:
            return ReviewTask(pull)
        if not review.clean:
            return ReviewTask(pull) if may_push else None
        if job.hooks.on_head and pull.head not in job.offered:
            return OfferTask(pull)
        return None

    def _update(self, view: View) -> UpdateTask:
        self._require_round_left(view)
        return UpdateTask(view.pull)

    def _triage(self, view: View, failed: list[Check], items: list[Item]) -> TriageTask:
        self._require_round_left(view)
        checks = entries.for_checks(self.job, view, failed[: triage.BATCH])
        feedback = entries.for_feedback(self.job, view, items[: triage.BATCH - len(checks)])
        return TriageTask(view.pull, checks, feedback)

    def _require_round_left(self, view: View) -> None:
        """Some tasks could come back for ever: a bot answers each reply, or the base outruns CI."""
        used = self.job.rounds
        if used >= self.settings.max_rounds:
            raise ending.blocked(view, view.blockers, f"{used} rounds are used (`pr.max_rounds`).")

    def _without_work(self, view: View) -> Task | End | None:
        blockers = [*self._own_blockers(view), *view.blockers]
        quiet = self._pace.idle >= self.settings.quiet_seconds
        if not blockers and not self._is_endless:
            return self._ready(view)
        dependants.put_back(self.job, view)
        awaits_log = any(check.running for check in _failed_checks(view))
        if Kind.DRAFT in view.kinds and {blocker.kind for blocker in blockers} <= gate.AFTER_DRAFT:
            self._undraft(view, blockers)
        elif (
            self._is_endless or awaits_log or gate.worth_waiting(blockers, quiet=quiet, merging=self._merges)
        ):
            self._wait(view, blockers)
        else:
            raise ending.blocked(view, blockers, "It needs a person.")
        return None

    def _own_blockers(self, view: View) -> list[Blocker]:
        review = self.job.review_of(view.pull)
        if not review or review.clean:
            return []
        what = "\n".join([f"Our review: {review.reason}", *findings.listing(review.findings[:5])])
        return [Blocker(Kind.REVIEW, what, Who.AUTHOR, "Fix it (grant: push).")]

    def _undraft(self, view: View, blockers: list[Blocker]) -> None:
        drafted_again = self._was_out_of_draft()  # That is how a person says "not yet".
        if self._is_endless and (drafted_again or not self.grants.has("undraft")):
            self._wait(view, blockers)
            return
        if drafted_again:
            raise ending.blocked(view, blockers, "Someone made it a draft during this run, so it stays one.")
        pulls.undraft(self.job.project, self.grants, view.pull)
        self._note_out_of_draft()
        self._pace.start_over()  # CI may only now begin, so its grace does too.

    def _was_out_of_draft(self) -> bool:
        return self._scope in state.of_run(self.job.run).read().out_of_draft

    def _note_out_of_draft(self) -> None:
        if not self._was_out_of_draft():
            with state.of_run(self.job.run).editing() as kept:
                kept.out_of_draft.append(self._scope)

    def _ready(self, view: View) -> UpdateTask | End | None:
        unsettled = self._pace.seconds_to_settle(has_checks=bool(view.snapshot.checks))
        if unsettled > 0:
            clock.sleep(min(unsettled, self.settings.poll_seconds * 3))
            return None
        review = self.job.review_of(view.pull)
        assert review and review.clean
        if not self._merges:
            return self._end(view)
        # Only after a new read, which shows whether the last try went through after all.
        if len(self._merge_failures) > _MERGE_ATTEMPTS:
            raise Blocked(f"#{self.job.number} was not merged. {self._merge_failures[-1]}")
        match merging.attempt(self.job, view, review):
            case merging.UpdateFirst():
                return self._update(view)
            case merging.Failed(error):
                self._merge_failures.append(error)
                clock.sleep(self._pace.pause if error.retry_after is None else error.retry_after)
        return None

    def _end(self, view: View) -> End:
        job = self.job
        if view.pull.is_merged:
            merging.verify(job, view.pull)
        # Besides those of dropped turns, any that no turn took up after a change of rules.
        remaining = Worktree.remaining(job)
        kept = [worktree.folder for worktree in remaining if not worktree.close(worktree.prepared.start)]
        return End.of(view, list(dict.fromkeys([*job.unpushed, *kept])))

    def _wait(self, view: View, blockers: list[Blocker], most: float | None = None) -> None:
        most = most or self.settings.wait_minutes * 60
        if self._pace.idle >= most and not self._is_endless:
            raise ending.blocked(view, blockers, f"Nothing has changed for {most / 60:.0f} minutes.")
        self._pace.sleep()


def _failed_checks(view: View) -> list[Check]:
    """But for those that wait for the user."""
    failing = [check for check in view.checks if check.state is CheckState.FAILING]
    head = view.pull.head
    return [check for check in failing if view.decisions.action(check.id(head)) is not Action.NEEDS_USER]
