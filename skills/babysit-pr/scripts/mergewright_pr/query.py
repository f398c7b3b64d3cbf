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

_WRITING = f"id url isMinimized author {{ __typename login }} {marks.FIELDS}"
_REPLIES = f"{PAGE} nodes {{ {_WRITING} state pullRequestReview {{ id }} }}"
CONTEXTS = f"""{PAGE} nodes {{ __typename
  ... on CheckRun {{ name status conclusion startedAt databaseId detailsUrl
    checkSuite {{ app {{ databaseId }} workflowRun {{ databaseId event workflow {{ name }} }} }} }}
  ... on StatusContext {{ context state createdAt description targetUrl }} }}"""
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
    facts: Json = field(default_factory=dict)
    lists: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))
    unknown: list[str] = field(default_factory=list)  # what could not be read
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
    def __init__(self, api: GitHub, project: Project, number: int, head: str) -> None:
        self.api, self.project, self.number = api, project, number
        self.head = head  # as last seen
        self.commit, asking = _NAMED_COMMIT if head else _LAST_COMMIT
        checks = (f"{self.commit}.statusCheckRollup.contexts", asking.replace("HEAD", head))
        self.lists = _LISTS | {"checks": checks}
        self.raw = Raw()
        self.cursors: dict[str, str | None] = dict.fromkeys(self.lists)
        self.long_threads: list[Json] = []

    def whole(self) -> Raw | None:
        """None if the head moved on the way, or the checks were another commit's."""
        while self.cursors or self.long_threads:
            threads = self.long_threads[:_THREADS_AT_ONCE]
            del self.long_threads[:_THREADS_AT_ONCE]
            data, pull = self._page(threads)
            self.raw.facts, self.head = self.raw.facts or pull, pull["headRefOid"]
            if pull["state"] == "OPEN" and dig(pull, f"{self.commit}.oid") not in (None, self.head):
                return None
            if any(pull[key] != self.raw.facts[key] for key in _IDENTITY):
                return None
            self._take_lists(pull)
            for index, thread in enumerate(threads):
                self._take_replies(thread, dig(data, f"t{index}.comments"))
        for name, path in (("baseRef", "baseRef.target"), ("commits", self.commit)):
            if self.raw.facts["state"] == "OPEN" and not dig(self.raw.facts, path):
                self._missing(name)
        return self.raw

    def _page(self, threads: list[Json]) -> tuple[Json, Json]:
        lists = (self.lists[name][1].replace("ARGS", _paging(at)) for name, at in self.cursors.items())
        replies = (
            f"""t{index}: node(id: {json.dumps(thread["id"])}) {{ ... on PullRequestReviewThread {{
              comments({_paging(thread["after"])}) {{ {_REPLIES} }} }} }}"""
            for index, thread in enumerate(threads)
        )
        facts = " ".join(_IDENTITY) if self.raw.facts else _FACTS
        document = f"""query($owner: String!, $name: String!, $number: Int!) {{
          repository(owner: $owner, name: $name) {{
            pullRequest(number: $number) {{ {facts} {" ".join(lists)} }} }} {" ".join(replies)} }}"""
        data, errors = self.api.partial(document, **self.project.names, number=self.number)
        pull = dig(data, "repository.pullRequest")
        if not pull:
            raise error_for(errors) if errors else NotFound(f"{self.project} has no #{self.number}.")
        errors = [error for error in errors if not _harmless(error)]
        self.raw.unknown += map(_describe, errors)
        self.raw.refused |= any(error.get("type") in _REFUSALS for error in errors)
        return data, pull

    def _take_lists(self, pull: Json) -> None:
        for name, previous in list(self.cursors.items()):
            connection = dig(pull, self.lists[name][0])
            if connection or name not in _MAY_BE_NULL:
                self.raw.lists[name] += self._nodes(name, connection)
            self.cursors[name] = cursor(connection, previous)
            if not self.cursors[name]:
                del self.cursors[name]
            for thread in nodes(connection) if name == "threads" else ():
                self._take_replies(thread, thread["comments"])

    def _take_replies(self, thread: Json, connection: Json | None) -> None:
        thread.setdefault("replies", []).extend(self._nodes("replies", connection))
        thread["after"] = cursor(connection, thread.get("after"))
        if thread["after"]:
            self.long_threads.append(thread)

    def _nodes(self, name: str, connection: Json | None) -> list[Json]:
        listed = dig(connection, "nodes")
        if listed is None or None in listed:
            self._missing(name)
        return nodes(connection)

    def _missing(self, name: str) -> None:
        """A null is unknown even if no error comes with it. An error says more, so it stands alone."""
        if not self.raw.unknown:
            self.raw.unknown.append(f"{name}: GitHub gave null, and no reason")


def _paging(after: str | None) -> str:
    return "first: 100" + (f", after: {json.dumps(after)}" if after else "")


def _harmless(error: Json) -> bool:
    """The admin's view only adds to `refUpdateRule`; a plan may have no rulesets, and a base no config."""
    path = error.get("path") or ()
    no_config = "file" in path and error.get("type") == "NOT_FOUND"
    return no_config or "branchProtectionRule" in path or "Upgrade to GitHub" in error["message"]


def _describe(error: Json) -> str:
    names = [part for part in error.get("path") or () if isinstance(part, str)]
    return f"{names[-1] if names else 'part of the reply'}: {error['message']}"
