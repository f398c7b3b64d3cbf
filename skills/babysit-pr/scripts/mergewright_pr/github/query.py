"""Reading all of a pull request at one head. Lists that go on are continued together."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from mergewright import config
from mergewright.files import Json
from mergewright.github import marks, pulls
from mergewright.github.api import PAGE, GitHub, cursor, dig, error_for, nodes
from mergewright.github.errors import NotFound, Unavailable
from mergewright.github.project import Project
from mergewright_pr.github.checks import CONTEXTS

_WRITING = f"id url isMinimized author {{ __typename login }} {marks.FIELDS}"
_REPLIES = f"{PAGE} nodes {{ {_WRITING} state pullRequestReview {{ id }} }}"
_ROLLUP = f"statusCheckRollup {{ contexts(ARGS) {{ {CONTEXTS} }} }}"
_RULE = """type parameters {
  ... on RequiredStatusChecksParameters {
    strictRequiredStatusChecksPolicy requiredStatusChecks { context integrationId } }
  ... on PullRequestParameters {
    requiredApprovingReviewCount requiredReviewThreadResolution allowedMergeMethods } }"""

# Where each list is in a pull request, and how to ask for it.
_LISTS = {
    "comments": ("comments", f"comments(ARGS) {{ {PAGE} nodes {{ {_WRITING} }} }}"),
    "reviews": ("reviews", f"reviews(ARGS) {{ {PAGE} nodes {{ {_WRITING} state commit {{ oid }} }} }}"),
    "threads": (
        "reviewThreads",
        f"""reviewThreads(ARGS) {{ {PAGE}
          nodes {{ id isResolved isOutdated path line comments(first: 100) {{ {_REPLIES} }} }} }}""",
    ),
    "merge_checks": (
        "potentialMergeCommit.statusCheckRollup.contexts",
        f"potentialMergeCommit {{ {_ROLLUP} }}",
    ),
    "rules": ("baseRef.rules", f"baseRef {{ rules(ARGS) {{ {PAGE} nodes {{ {_RULE} }} }} }}"),
}
# Where the head and its checks are. Commits are listed by date, so the last is not always the head.
_LAST_COMMIT = ("commits.nodes.-1.commit", f"commits(last: 1) {{ nodes {{ commit {{ oid {_ROLLUP} }} }} }}")
_NAMED_COMMIT = (
    "repository.object",
    f'repository {{ object(oid: "HEAD") {{ ... on Commit {{ oid {_ROLLUP} }} }} }}',
)
_FACTS = f"""{pulls.FIELDS} baseRefOid mergeable mergeStateStatus reviewDecision
isMergeQueueEnabled isInMergeQueue mergeQueueEntry {{ state }}
baseRef {{ target {{ oid
    ... on Commit {{ file(path: "{config.NAME}") {{ object {{ ... on Blob {{ text isTruncated }} }} }} }} }}
  branchProtectionRule {{ requiredStatusCheckContexts requiresStrictStatusChecks }}
  refUpdateRule {{ requiredStatusCheckContexts requiredApprovingReviewCount
    requiresConversationResolution requiresLinearHistory }} }}
timelineItems(last: 20, itemTypes: [ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT,
    PULL_REQUEST_COMMIT, HEAD_REF_FORCE_PUSHED_EVENT]) {{
  nodes {{ __typename ... on RemovedFromMergeQueueEvent {{ id reason }} }} }}"""
_IDENTITY = ("headRefOid", "baseRefName", "state")
_MAY_BE_NULL = ("checks", "merge_checks", "rules")  # where there are none
_REFUSALS = ("FORBIDDEN", "INSUFFICIENT_SCOPES")
_THREADS_AT_ONCE = 50
_ATTEMPTS = 3


@dataclass
class Raw:
    """GitHub's nodes, with the pages of each list joined."""

    facts: Json = field(default_factory=dict)
    lists: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))
    replies: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))  # by their thread's id
    unread: list[str] = field(default_factory=list)  # what could not be read
    refused: bool = False  # some of that, for lack of access


def read(api: GitHub, project: Project, number: int) -> Raw:
    head = ""
    for _ in range(_ATTEMPTS):
        reading = _Reading(api, project, number, head)
        if raw := reading.whole():
            return raw
        head = reading.head
    raise Unavailable(f"The head of {project}#{number} moved during each of {_ATTEMPTS} reads.")


class _Reading:
    """One attempt at reading it all."""

    def __init__(self, api: GitHub, project: Project, number: int, head: str) -> None:
        self.api, self.project, self.number = api, project, number
        self.head = head  # as last seen
        self.commit_path, asking = _NAMED_COMMIT if head else _LAST_COMMIT
        checks = (f"{self.commit_path}.statusCheckRollup.contexts", asking.replace("HEAD", head))
        self.lists = _LISTS | {"checks": checks}
        self.raw = Raw()
        # Where each unfinished list goes on, and each thread with more replies than one page holds.
        self.cursors: dict[str, str | None] = dict.fromkeys(self.lists)
        self.thread_cursors: dict[str, str] = {}

    def whole(self) -> Raw | None:
        """None if the head moved on the way, or the checks were another commit's."""
        while self.cursors or self.thread_cursors:
            threads = list(self.thread_cursors)[:_THREADS_AT_ONCE]
            data, pull = self._page(threads)
            self.raw.facts = self.raw.facts or pull
            self.head = pull["headRefOid"]
            if not self._is_consistent(pull):
                return None
            self._take_lists(pull)
            for index, thread in enumerate(threads):
                self._take_replies(thread, dig(data, f"t{index}.comments"))
        for name, path in (("baseRef", "baseRef.target"), ("commits", self.commit_path)):
            if self.raw.facts["state"] == "OPEN" and not dig(self.raw.facts, path):
                self._missing(name)
        return self.raw

    def _is_consistent(self, pull: Json) -> bool:
        checked_commit = dig(pull, f"{self.commit_path}.oid")
        if pull["state"] == "OPEN" and checked_commit not in (None, self.head):
            return False
        return all(pull[key] == self.raw.facts[key] for key in _IDENTITY)

    def _page(self, threads: list[str]) -> tuple[Json, Json]:
        """The whole reply, and the pull request in it."""
        data, errors = self.api.partial(self._document(threads), **self.project.names, number=self.number)
        pull = dig(data, "repository.pullRequest")
        if not pull:
            raise error_for(errors) if errors else NotFound(f"{self.project} has no #{self.number}.")
        errors = [error for error in errors if not _harmless(error)]
        self.raw.unread += map(_describe, errors)
        self.raw.refused |= any(error.get("type") in _REFUSALS for error in errors)
        return data, pull

    def _document(self, threads: list[str]) -> str:
        facts = " ".join(_IDENTITY) if self.raw.facts else _FACTS
        lists = []
        for name, after in self.cursors.items():
            _, asking = self.lists[name]
            lists.append(asking.replace("ARGS", _paging(after)))
        replies = [
            f"""t{index}: node(id: {json.dumps(thread)}) {{ ... on PullRequestReviewThread {{
              comments({_paging(self.thread_cursors[thread])}) {{ {_REPLIES} }} }} }}"""
            for index, thread in enumerate(threads)
        ]
        return f"""query($owner: String!, $name: String!, $number: Int!) {{
          repository(owner: $owner, name: $name) {{
            pullRequest(number: $number) {{ {facts} {" ".join(lists)} }} }} {" ".join(replies)} }}"""

    def _take_lists(self, pull: Json) -> None:
        for name, previous in list(self.cursors.items()):
            path, _ = self.lists[name]
            connection = dig(pull, path)
            if connection or name not in _MAY_BE_NULL:
                self.raw.lists[name] += self._nodes(name, connection)
            self.cursors[name] = cursor(connection, previous)
            if not self.cursors[name]:
                del self.cursors[name]
            if name == "threads":
                for thread in nodes(connection):
                    self._take_replies(thread["id"], thread["comments"])

    def _take_replies(self, thread: str, connection: Json | None) -> None:
        self.raw.replies[thread] += self._nodes("replies", connection)
        previous = self.thread_cursors.pop(thread, None)
        if after := cursor(connection, previous):
            self.thread_cursors[thread] = after

    def _nodes(self, name: str, connection: Json | None) -> list[Json]:
        listed = dig(connection, "nodes")
        if listed is None or None in listed:
            self._missing(name)
        return nodes(connection)

    def _missing(self, name: str) -> None:
        """A null is unknown even if no error comes with it. An error says more, so it stands alone."""
        if not self.raw.unread:
            self.raw.unread.append(f"{name}: GitHub gave null, and no reason")


def _paging(after: str | None) -> str:
    return f"first: 100, after: {json.dumps(after)}" if after else "first: 100"


def _harmless(error: Json) -> bool:
    """The admin's view only adds to `refUpdateRule`; a plan may have no rulesets, and a base no config."""
    path = error.get("path") or ()
    no_config = "file" in path and error.get("type") == "NOT_FOUND"
    return no_config or "branchProtectionRule" in path or "Upgrade to GitHub" in error["message"]


def _describe(error: Json) -> str:
    names = [part for part in error.get("path") or () if isinstance(part, str)]
    return f"{names[-1] if names else 'part of the reply'}: {error['message']}"
