"""Fixes that a force-push or a revert took off the branch. Their feedback is open again."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from mergewright import merges, remotes
from mergewright.git import GitError
from mergewright.github import project as projects
from mergewright_pr import feedback, ledger, reverts
from mergewright_pr.case import Case
from mergewright_pr.report import View

_CLAIM = re.compile(r"(?:On (\S+)\s+)?Fixed in ([0-9a-f]{40,64})\.")


class Fix(NamedTuple):
    node: str
    since: str
    commit: str
    judged: str  # the head at which its item was called fixed


def find(case: Case, view: View) -> dict[str, str]:
    """The node of each newly dropped fix, by the id that it was recorded under. Fetch the head first."""
    repo, pull, fixes = case.run.repo, view.snapshot.pull, _fixes(view)
    has, order = cache(partial(_has, case)), list(fixes.values())

    @cache
    def undone(since: str, commit: str, head: str) -> set[reverts.Part]:
        parts = reverts.parts(repo, since, commit, head, str(pull.base_tip))
        return {part for part in parts if parts[part]}

    def judged_with(fix: Fix) -> Iterator[str]:
        """The heads, with this fix in their past, at which its item was called fixed."""
        for number, other in enumerate(order):
            if other.node != fix.node or not (repo.resolve(other.judged) and repo.resolve(fix.commit)):
                continue
            # After a rewrite only content can tell, and an earlier head may have had the same change.
            heads = (other.judged, other.since) if number > order.index(fix) else ()
            copied = (has(head, fix.since, fix.commit) for head in heads if repo.resolve(head))
            if repo.is_ancestor(fix.commit, other.judged) or any(copied):
                yield other.judged

    def kept(fix: Fix) -> bool:
        built_on = (repo.is_ancestor(judged, pull.head) for judged in judged_with(fix))
        if not (has(pull.head, fix.since, fix.commit) or any(built_on)):
            return False
        gone = undone(fix.since, fix.commit, pull.head)
        # What was gone already when the item was called fixed, as its reviewer may have asked, is no loss.
        for judged in judged_with(fix) if gone else ():
            gone = gone - undone(fix.since, fix.commit, judged)
        return not gone

    due = {name: fix for name, fix in fixes.items() if (pull.head, name) not in case.intact}
    lost = {name: fix.node for name, fix in due.items() if not kept(fix)}
    case.intact.update((pull.head, name) for name in due if name not in lost)
    return lost


def reopen(case: Case, lost: dict[str, str]) -> None:
    with ledger.editing(case.home) as book:
        book.dropped |= lost


def _fixes(view: View) -> dict[str, Fix]:
    """Those of one item come oldest first."""
    found, nodes = dict(_claimed(view)), {item.node for item in view.items}
    for name, ruling in view.ledger.dispositions.items():
        if ruling["action"] == "fixed" and "commit" in ruling:
            commit = ruling["commit"]
            since, judged = ruling.get("since", f"{commit}^"), ruling.get("judged") or commit
            found[name] = Fix(ruling["node"], since, commit, judged)
    return {name: fix for name, fix in found.items() if fix.node in nodes and name not in view.ledger.dropped}


def _claimed(view: View) -> Iterator[tuple[str, Fix]]:
    """Our replies are all that is known of a fix made from another clone."""
    by_url = {item.url: item.node for item in view.items}
    writings = [(thread["id"], reply) for thread in view.snapshot.threads for reply in thread["replies"]]
    for node, writing in [*writings, *(("", comment) for comment in view.snapshot.comments)]:
        if (key := feedback.reply_key(writing)) and (claim := _CLAIM.match(writing["body"])):
            url, commit = claim.groups()
            yield key.partition(".")[0], Fix(by_url.get(url, node), f"{commit}^", commit, commit)


def _has(case: Case, head: str, since: str, commit: str) -> bool:
    """Whether the head has `since..commit`: as it was, rebased or squashed. In doubt, it does not."""
    repo = case.run.repo
    if not repo.resolve(commit):
        with suppress(GitError):
            remotes.fetch(repo, projects.remote(repo, case.project), commit)
    if not (repo.resolve(commit) and repo.resolve(since)):
        return False
    if repo.is_ancestor(commit, head):
        return True
    if {line[0] for line in repo.text("cherry", head, commit, since).splitlines()} == {"-"}:
        return True
    try:
        return merges.contains(repo, head, commit, since)
    except GitError:
        return False
