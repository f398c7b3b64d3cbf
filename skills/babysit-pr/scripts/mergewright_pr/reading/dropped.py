"""Fixes that a force-push or a revert took off the branch. Their feedback is open again."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from mergewright import merges, remotes
from mergewright.git import GitError, Repo
from mergewright.github import project as projects
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright_pr.decisions import Action, Decisions
from mergewright_pr.github.model import Snapshot
from mergewright_pr.reading import reverts
from mergewright_pr.reading.feedback import Item, Reply

_CLAIM = re.compile(r"(?:On (\S+)\s+)?Fixed in ([0-9a-f]{40,64})\.")


class Fix(NamedTuple):
    """The commits `since..commit`, made for the feedback at `node`."""

    node: str
    since: str
    commit: str
    judged: str  # the head at which its item was called fixed


def fixes(snapshot: Snapshot, items: list[Item], decisions: Decisions) -> dict[str, Fix]:
    """Those not yet known to be dropped, by their item's id. Those of one node come oldest first."""
    found = dict(_claimed_in_replies(snapshot, items))
    for item, disposition in decisions.dispositions.items():
        commit = disposition.commit
        if disposition.action is Action.FIXED and commit and disposition.node:
            since = disposition.since or f"{commit}^"
            found[item] = Fix(disposition.node, since, commit, disposition.judged or commit)
    nodes = {item.node for item in items}
    return {item: fix for item, fix in found.items() if fix.node in nodes and item not in decisions.dropped}


class Search:
    """Looks for fixes in the head of a pull request, which must have been fetched."""

    def __init__(self, repo: Repo, project: Project, pull: Pull, known: list[Fix]) -> None:
        self._repo, self._head, self._known = repo, pull.head, known
        self._has = cache(partial(_has, repo, project))
        self._undone = cache(partial(_undone, repo, str(pull.base_tip)))

    def finds(self, fix: Fix) -> bool:
        built_on = (self._repo.is_ancestor(judged, self._head) for judged in self._judged_with(fix))
        if not (self._has(fix, self._head) or any(built_on)):
            return False
        gone = self._undone(fix, self._head)
        if not gone:
            return True
        # What was gone already when the item was called fixed, as its reviewer may have asked, is no loss.
        for judged in self._judged_with(fix):
            gone = gone - self._undone(fix, judged)
        return not gone

    def _judged_with(self, fix: Fix) -> Iterator[str]:
        """The heads, with this fix in their past, at which its feedback was called fixed."""
        repo = self._repo
        for index, other in enumerate(self._known):
            if other.node != fix.node or not (repo.resolve(other.judged) and repo.resolve(fix.commit)):
                continue
            is_later = index > self._known.index(fix)
            if repo.is_ancestor(fix.commit, other.judged) or (is_later and self._follows_copy(other, fix)):
                yield other.judged

    def _follows_copy(self, later: Fix, fix: Fix) -> bool:
        """After a rebase only content can tell that the `later` fix was made on top of this one."""
        heads = (later.judged, later.since)
        return any(self._has(fix, head) for head in heads if self._repo.resolve(head))


def _claimed_in_replies(snapshot: Snapshot, items: list[Item]) -> Iterator[tuple[str, Fix]]:
    """Our replies are all that is known of a fix made from another clone."""
    node_at = {item.url: item.node for item in items}
    in_threads = [(thread.id, comment) for thread in snapshot.threads for comment in thread.comments]
    on_the_pull = [("", comment) for comment in snapshot.comments]
    for thread, comment in [*in_threads, *on_the_pull]:
        reply, claim = Reply.of(comment), _CLAIM.match(comment.body)
        if reply and claim:
            url, commit = claim.groups()
            yield reply.item, Fix(node_at.get(url, thread), f"{commit}^", commit, commit)


def _undone(repo: Repo, base: str, fix: Fix, head: str) -> set[reverts.Part]:
    parts = reverts.parts(repo, fix.since, fix.commit, head, base)
    return {part for part, is_undone in parts.items() if is_undone}


def _has(repo: Repo, project: Project, fix: Fix, head: str) -> bool:
    """Whether the head has the fix: as it was, rebased or squashed. In doubt, it does not."""
    since, commit = fix.since, fix.commit
    if not repo.resolve(commit):
        with suppress(GitError):
            remotes.fetch(repo, projects.remote(repo, project), commit)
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
