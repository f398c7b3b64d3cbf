"""Waiting, at no cost to the agent: poll until there is something to judge, or an end."""

from contextlib import suppress
from dataclasses import asdict

from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.github import clock, pulls
from mergewright.github.api import ensure
from mergewright.github.errors import GitHubError, Unavailable
from mergewright.review import report as findings
from mergewright.review.result import Review
from mergewright.text import say
from mergewright_pr import dependants, dropped, gate, ledger, merging, replies, report, triage, verdict
from mergewright_pr.case import Case
from mergewright_pr.ci import Check
from mergewright_pr.gate import Blocker
from mergewright_pr.report import View

_SLOWEST = 12  # times `poll_seconds`
_UNKNOWN_SECONDS = 300
_MERGE_ATTEMPTS = 3
_OUT_OF_DRAFT = "out-of-draft"


class Watch:
    def __init__(self, case: Case) -> None:
        self.case, self.settings, self.grants = case, case.settings, case.run.grants
        self.seen: Json | None = None
        self.read_at = self.changed = self.head_seen = clock.now()
        self.pause = float(self.settings.poll_seconds)
        self.merge_failures: list[GitHubError] = []

    def until_due(self) -> Json:
        """The next task. What needs no judgment is done on the way."""
        answered = clock.now()
        while True:
            try:
                view = self.case.look()
                self._notice(view)
                if task := self._consider(view):
                    dependants.put_back(self.case, view)
                    return {**task, "pull": asdict(view.snapshot.pull)}
                answered = clock.now()
            except Unavailable:
                if self.seen is None or (clock.now() - answered > _UNKNOWN_SECONDS and not self._endless):
                    raise
                self._sleep()
            except merging.Unconfirmed:
                raise
            except Blocked:
                with suppress(GitHubError):  # The first cause is the one to report.
                    if ledger.load(self.case.home).retargeted:
                        dependants.put_back(self.case, self.case.look())
                raise

    @property
    def _idle(self) -> float:
        return clock.now() - self.changed

    @property
    def _endless(self) -> bool:
        return self.case.policy == "watch_until_closed"

    @property
    def _merges(self) -> bool:
        return self.case.policy == "merge_when_ready"

    def _notice(self, view: View) -> None:
        now, self.read_at = view.json(), clock.now()
        if not self.seen or report.changes(self.seen, now):
            self.changed, self.pause = self.read_at, self.settings.poll_seconds
            self._tell(now)
        if not self.seen or self.seen["head"] != now["head"]:
            self.head_seen, self.merge_failures = self.read_at, []
        self.seen = now

    def _tell(self, now: Json) -> None:
        """Never "ready", which our review and the quiet period have yet to bear out."""
        unsaid: Json = {"feedback": [], "all_checks": []}  # A step shows these, fenced.
        first = [f"is at {now['head'][:8]}; {now['checks']}"]
        told = report.changes(self.seen | unsaid, now | unsaid) if self.seen else first
        if told and now["state"] == "open":
            say(report.fitted((f"#{self.case.number} {line}" for line in told), 800))

    def _consider(self, view: View) -> Json | None:
        case, pull = self.case, view.snapshot.pull
        if pull.state != "OPEN":
            return verdict.end(self.case, view)
        if case.base not in (None, pull.base):
            raise Blocked(f"#{case.number} now targets {pull.base}, not {case.base}.")
        if not pull.draft and self.grants.has("undraft"):
            case.run.once(_OUT_OF_DRAFT, UNTYPED, lambda: True)
        if self._withdrawn(view):  # The queue would not wait for what is unsure either.
            clock.sleep(1)
        elif self._unsure(view):
            self._wait(view, view.blockers, _UNKNOWN_SECONDS)
        elif self._reopened(view) or replies.catch_up(case, view):
            clock.sleep(1)
        else:
            return self._work(view) or self._without_work(view)
        return None

    def _unsure(self, view: View) -> bool:
        """GitHub does not know, or git shows that it trails a push. If not, the commits are now here."""
        case, pull = self.case, view.snapshot.pull
        if view.kinds & gate.UNSURE or (pull.head in case.replaced and case.branch_moved(pull)):
            return True
        pulls.fetch(case.run.repo, case.project, pull)
        return "conflict" in view.kinds and self._has_base(pull)

    def _has_base(self, pull: pulls.Pull) -> bool:
        return self.case.run.repo.is_ancestor(str(pull.base_tip), pull.head)

    def _reopened(self, view: View) -> bool:
        """Look for our fixes before a reply can tell of one that is gone."""
        case, pull = self.case, view.snapshot.pull
        if not (lost := dropped.find(case, view)):
            return False
        if case.branch_moved(pull):  # This may be the head from before the fix.
            self._wait(view, view.blockers, _UNKNOWN_SECONDS)
        else:
            dropped.reopen(case, lost)
        return True

    def _without_work(self, view: View) -> Json | None:
        blockers = [*self._own_blockers(view), *view.blockers]
        quiet = self._idle >= self.settings.quiet_seconds
        if not blockers and not self._endless:
            return self._ready(view)
        dependants.put_back(self.case, view)
        awaits_log = any(check.running for check in self._failed(view))
        if "draft" in view.kinds and {blocker.kind for blocker in blockers} <= gate.AFTER_DRAFT:
            self._undraft(view, blockers)
        elif self._endless or awaits_log or gate.worth_waiting(blockers, quiet=quiet, merging=self._merges):
            self._wait(view, blockers)
        else:
            raise verdict.blocked(view, blockers, "It needs a person.")
        return None

    def _withdrawn(self, view: View) -> bool:
        voices = (voice for item in view.items if item.open for voice in item.voices)
        late = view.kinds & gate.LEAVES_QUEUE or any(voice.standing == "member" for voice in voices)
        if late and view.snapshot.queued and self._merges and self.grants.has("merge"):
            merging.withdraw(self.case, view)
            return True
        return False

    def _work(self, view: View) -> Json | None:
        case, pull, may_push = self.case, view.snapshot.pull, self.grants.has("push")
        if "conflict" in view.kinds and may_push:
            return self._round(view, "update")
        # A run's logs and reruns are there only once all its jobs have ended.
        failed = [check for check in self._failed(view) if not check.running]
        items = [item for item in view.items if item.action is None]
        if failed or items:
            return self._round(view, "triage") | {"entries": triage.gather(case, view, failed, items)}
        if "behind" in view.kinds and may_push and not self._has_base(pull):
            return self._round(view, "update")
        if view.kinds & gate.BEFORE_REVIEW:
            return None
        review = case.reviewed(pull)
        if not review or (review["verdict"] != "clean" and may_push):
            return {"do": "review"}
        if case.hooks.on_head and review["verdict"] == "clean" and pull.head not in case.offered:
            return {"do": "offer"}
        return None

    def _failed(self, view: View) -> list[Check]:
        head, counted = view.snapshot.pull.head, gate.counted(view.snapshot, self.settings)
        return [c for c in counted if c.state == "failing" and view.ledger.action(c.id(head)) != "needs_user"]

    def _round(self, view: View, do: str) -> Json:
        """A task that could come back for ever: a bot answers each reply, or the base outruns CI."""
        if (used := self.case.rounds) >= self.settings.max_rounds:
            raise verdict.blocked(view, view.blockers, f"{used} rounds are used (`pr.max_rounds`).")
        return {"do": do}

    def _own_blockers(self, view: View) -> list[Blocker]:
        review = self.case.reviewed(view.snapshot.pull)
        if not review or review["verdict"] == "clean":
            return []
        what = "\n".join(
            [f"Our review: {review['reason']}", *findings.listing(Review.read(review).findings[:5])]
        )
        return [Blocker("review", what, "author", "Fix it (grant: push).")]

    def _undraft(self, view: View, blockers: list[Blocker]) -> None:
        case, what = self.case, f"take #{self.case.number} out of draft"
        again = case.run.recall(_OUT_OF_DRAFT)  # That is how a person says "not yet".
        if self._endless and (again or not self.grants.has("undraft")):
            self._wait(view, blockers)
            return
        if again:
            raise verdict.blocked(view, blockers, "Someone made it a draft during this run, so it stays one.")
        self.grants.require("undraft", what)
        ensure(
            what,
            lambda: not pulls.read(case.project, case.number).draft,
            lambda: case.project.api.mutate(
                "markPullRequestReadyForReview", pullRequestId=view.snapshot.pull.id
            ),
        )
        case.run.record(_OUT_OF_DRAFT, True)
        self.seen = None  # CI may only now begin, so its grace does too.

    def _ready(self, view: View) -> Json | None:
        """Bots write after CI turns green, and nothing says that a first check is about to appear."""
        grace = 0 if view.snapshot.checks else self.head_seen + self.settings.grace_seconds
        # It is the read that must come after the quiet period: a slow fetch since then shows nothing.
        if (left := max(self.changed + self.settings.quiet_seconds, grace) - self.read_at) > 0:
            clock.sleep(min(left, self.settings.poll_seconds * 3))
            return None
        review = self.case.reviewed(view.snapshot.pull)
        assert review and review["verdict"] == "clean"
        if self.case.policy == "ready_to_merge":
            return verdict.end(self.case, view)
        # Only after a new read, which shows whether the last try went through after all.
        if len(self.merge_failures) > _MERGE_ATTEMPTS:
            raise Blocked(f"#{self.case.number} was not merged. {self.merge_failures[-1]}")
        attempt = merging.attempt(self.case, view, review)
        if attempt.failure:
            self.merge_failures.append(attempt.failure)
            clock.sleep(attempt.failure.data.get("retry_after", self.pause))
        return self._round(view, "update") if attempt.update_first else None

    def _wait(self, view: View, blockers: list[Blocker], most: float | None = None) -> None:
        most = most or self.settings.wait_minutes * 60
        if self._idle >= most and not self._endless:
            raise verdict.blocked(view, blockers, f"Nothing has changed for {most / 60:.0f} minutes.")
        self._sleep()

    def _sleep(self) -> None:
        clock.sleep(self.pause)
        self.pause = min(self.pause * 1.5, self.settings.poll_seconds * _SLOWEST)
