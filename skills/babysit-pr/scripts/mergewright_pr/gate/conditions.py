"""Why a pull request is not ready: a pure function of one snapshot. Unknown is not ready."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from mergewright.text import clip, count, one_line
from mergewright_pr.decisions import Action, Decisions
from mergewright_pr.gate.blockers import Blocker, Kind, Who
from mergewright_pr.github.model import (
    Approval,
    Check,
    CheckState,
    Mergeable,
    MergeState,
    Opinion,
    PullReview,
    RequiredCheck,
    Snapshot,
)
from mergewright_pr.reading.feedback import Item
from mergewright_pr.settings import Settings

_DECISIVE = (Opinion.APPROVED, Opinion.CHANGES_REQUESTED, Opinion.DISMISSED)


def blockers(
    snapshot: Snapshot, items: list[Item], decisions: Decisions, settings: Settings
) -> list[Blocker]:
    pull = snapshot.pull
    if pull.is_merged or pull.is_closed:
        kind = Kind.MERGED if pull.is_merged else Kind.CLOSED
        return [Blocker(kind, f"It is {kind}.", Who.MAINTAINER, "There is nothing to merge.")]
    if not pull.is_open:
        return [Blocker(Kind.UNKNOWN, "It is in a state that we do not know.", Who.GITHUB, "Read again.")]
    found = [
        *_unread(snapshot),
        *_branch(snapshot),
        *_checks(snapshot, settings),
        *_reviews(snapshot),
        *_review_bots(snapshot, settings),
        *_feedback(snapshot, items),
        *_queue(snapshot, decisions),
    ]
    return found or list(_unexplained(snapshot))


def counted_checks(snapshot: Snapshot, settings: Settings) -> list[Check]:
    """The checks that must pass: all, but for optional ones that the config ignores."""
    required = {check.name for check in snapshot.rules.checks}

    def ignored(name: str) -> bool:
        return any(name == pattern or fnmatchcase(name, pattern) for pattern in settings.ignore_checks)

    return [check for check in snapshot.checks if check.name in required or not ignored(check.name)]


def checks_summary(snapshot: Snapshot, counted: list[Check]) -> str:
    if not counted:
        return "checks: unknown" if snapshot.unread else "no checks"
    tally = Counter(check.state for check in counted)
    return "checks: " + ", ".join(f"{number} {state}" for state, number in sorted(tally.items()))


def _unread(snapshot: Snapshot) -> Iterator[Blocker]:
    if snapshot.unread:
        what = f"Not read: {_names(snapshot.unread, width=200, most=3)}"
        how = "Give gh's token read access to that." if snapshot.refused else "Read again."
        yield Blocker(Kind.UNKNOWN, what, Who.GITHUB, how)


def _branch(snapshot: Snapshot) -> Iterator[Blocker]:
    state, base = snapshot.merge_state, snapshot.pull.base
    if snapshot.pull.draft or state is MergeState.DRAFT:
        yield Blocker(Kind.DRAFT, "It is a draft.", Who.AUTHOR, "Mark it ready for review (grant: undraft).")
    update = f"Merge {base} into it (grant: push)."
    if snapshot.mergeable is Mergeable.CONFLICTING or state is MergeState.CONFLICTING:
        yield Blocker(Kind.CONFLICT, f"It conflicts with {base}.", Who.AUTHOR, update)
    elif snapshot.mergeable is Mergeable.UNKNOWN or state is MergeState.COMPUTING:
        what = "GitHub has not worked out if it merges."
        yield Blocker(Kind.MERGEABILITY_UNKNOWN, what, Who.GITHUB, "Wait.")
    elif _is_behind(snapshot):
        yield Blocker(Kind.BEHIND, f"It is behind {base}, which requires it up to date.", Who.AUTHOR, update)


def _is_behind(snapshot: Snapshot) -> bool:
    if snapshot.merge_state is MergeState.BLOCKED:  # which hides BEHIND
        return snapshot.rules.up_to_date and snapshot.base_moved
    return snapshot.merge_state is MergeState.BEHIND


def _checks(snapshot: Snapshot, settings: Settings) -> Iterator[Blocker]:
    checks = counted_checks(snapshot, settings)
    failing = [f"{check.name} ({check.result})" for check in checks if check.state is CheckState.FAILING]
    held = [check.name for check in checks if check.state is CheckState.HELD]
    pending = [check.name for check in checks if check.state is CheckState.PENDING]
    missing = [required.name for required in snapshot.rules.checks if not _has_reported(required, checks)]
    if failing:
        how = "Fix it (grant: push), or rerun a flake (grant: rerun)."
        yield Blocker(Kind.CHECK_FAILED, f"Failing: {_names(failing)}.", Who.AUTHOR, how)
    if held:
        what = f"Held for approval (action_required): {_names(held)}."
        how = "Approve the run, or do what the check asks, on its page."
        yield Blocker(Kind.RUN_HELD, what, Who.MAINTAINER, how)
    if pending:
        yield Blocker(Kind.CHECK_PENDING, f"Running or queued: {_names(pending)}.", Who.CI, "Wait.")
    if missing:
        what = f"Waiting for required checks to report: {_names(missing)}."
        how = "Wait. If it never starts, its workflow skips this branch or these paths."
        yield Blocker(Kind.CHECK_MISSING, what, Who.CI, how)


def _has_reported(required: RequiredCheck, checks: list[Check]) -> bool:
    """A status, unlike a check run, does not say which app sent it."""
    namesakes = [check for check in checks if check.name == required.name]
    return any(required.app is None or check.app in (None, required.app) for check in namesakes)


def _reviews(snapshot: Snapshot) -> Iterator[Blocker]:
    latest = {review.reviewer: review for review in snapshot.reviews if review.opinion in _DECISIVE}
    against = [r.comment.author for r in latest.values() if r.opinion is Opinion.CHANGES_REQUESTED]
    in_favour = [r.comment.author for r in latest.values() if r.opinion is Opinion.APPROVED]
    # GitHub does not count where classic protection asks for no approval, even after a change request.
    if against or snapshot.approval is Approval.CHANGES_REQUESTED:
        what = f"Changes are requested by {_names(author.login for author in against) or 'a reviewer'}."
        yield Blocker(Kind.CHANGES_REQUESTED, what, Who.REVIEWER, "Approve, or have a maintainer dismiss it.")
    approvals, needed = sum(author.is_member for author in in_favour), snapshot.rules.approvals
    too_few = approvals < needed
    if snapshot.approval is Approval.MISSING or (snapshot.approval is Approval.NOT_COUNTED and too_few):
        what = "A required approval is missing."
        if too_few:
            what = f"It has {approvals} of {count(needed, 'approval')}."
        how = "Approve it, as someone with write access or a code owner."
        yield Blocker(Kind.APPROVAL, what, Who.REVIEWER, how)


def _review_bots(snapshot: Snapshot, settings: Settings) -> Iterator[Blocker]:
    silent = [bot for bot in settings.review_bot_logins if not _has_reviewed(snapshot, bot)]
    if silent:
        what = f"No review of this head by {_names(silent)}."
        yield Blocker(Kind.BOT_REVIEW, what, Who.BOT, "Wait, or ask it to review.")


def _has_reviewed(snapshot: Snapshot, bot: str) -> bool:
    """By a review of the head or, for bots that only comment, a comment that names it."""
    head = snapshot.pull.head
    for review in snapshot.reviews:
        if (
            review.comment.author.login.lower() == bot
            and review.commit == head
            and _is_real(snapshot, review)
        ):
            return True
    comments = [comment for comment in snapshot.comments if comment.author.login.lower() == bot]
    return any(head[:7] in comment.body for comment in comments)


def _is_real(snapshot: Snapshot, review: PullReview) -> bool:
    """GitHub wraps each reply in an empty review of the latest head, which the bot may never have read."""
    if review.opinion in (Opinion.UNSENT, Opinion.UNKNOWN):
        return False
    if review.comment.body or review.opinion is not Opinion.COMMENTED:
        return True
    began_thread = {first.review for thread in snapshot.threads for first in thread.comments[:1]}
    replied = {reply.review for thread in snapshot.threads for reply in thread.comments[1:]}
    return review.comment.id not in replied - began_thread


def _feedback(snapshot: Snapshot, items: list[Item]) -> Iterator[Blocker]:
    unjudged = [item for item in items if item.action is None]
    if unjudged:
        how = "Fix, decline, defer or note each (`start` leads through them)."
        yield Blocker(Kind.FEEDBACK, f"Open feedback: {count(len(unjudged), 'item')}.", Who.AUTHOR, how)
    asked = [item.id for item in items if item.action is Action.NEEDS_USER]
    if asked:
        what = f"Feedback needs a decision: {_names(asked)}."
        yield Blocker(Kind.NEEDS_USER, what, Who.USER, "Give it with `answer`.")
    # A thread in the user's pending review is not yet a thread.
    sent = [thread for thread in snapshot.threads if not all(each.unsent for each in thread.comments)]
    unresolved = [thread for thread in sent if not thread.resolved]
    if unresolved and snapshot.rules.resolved_threads:
        what = f"The base requires resolved threads; unresolved: {len(unresolved)}."
        yield Blocker(Kind.UNRESOLVED, what, Who.REVIEWER, "Resolve them (grant, for fixed ones: resolve).")


def _queue(snapshot: Snapshot, decisions: Decisions) -> Iterator[Blocker]:
    ejection = snapshot.ejection
    if snapshot.queued:
        yield Blocker(Kind.QUEUED, f"It is in the merge queue ({snapshot.queued}).", Who.GITHUB, "Wait.")
    elif ejection and ejection.id not in decisions.answers:
        reason = clip(one_line(ejection.reason or "no reason given"), 300)
        how = f"See the queue's run. Push a fix, or allow another try with `answer {ejection.id}`."
        yield Blocker(Kind.EJECTED, f"It was ejected from the merge queue: {reason}.", Who.USER, how)


def _unexplained(snapshot: Snapshot) -> Iterator[Blocker]:
    """GitHub may know of something that we do not."""
    if snapshot.merge_state is MergeState.UNSTABLE:
        all_pass = all(check.state is CheckState.PASSING for check in snapshot.checks)
        if all_pass and not snapshot.superseded:
            what = "GitHub reports a status that is not passing; the latest of each name passes."
            yield Blocker(Kind.UNSTABLE, what, Who.CI, "Wait.")
    elif snapshot.merge_state is not MergeState.CLEAN:
        what = f"GitHub says {snapshot.merge_state_word}; the reason is not identified."
        if snapshot.rules.others:
            what += f" Rules that we cannot check: {_names(snapshot.rules.others)}."
        yield Blocker(Kind.BLOCKED, what, Who.MAINTAINER, "See the merge box on the pull request's page.")


def _names(names: Iterable[str], width: int = 60, most: int = 8) -> str:
    listed = [clip(one_line(name), width) for name in dict.fromkeys(names)]
    text = ", ".join(listed[:most])
    if len(listed) > most:
        text += f" and {len(listed) - most} more"
    return text
