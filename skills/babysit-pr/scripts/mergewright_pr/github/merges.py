"""Asking GitHub to merge, and what must be known first."""

from collections.abc import Callable
from typing import TypeVar

from mergewright.github.api import GitHub, dig, ensure, nodes
from mergewright.github.errors import GitHubError
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright_pr.github.model import MergeOptions
from mergewright_pr.settings import MergeMethod

T = TypeVar("T")
_ALLOWED = {
    MergeMethod.MERGE: "mergeCommitAllowed",
    MergeMethod.SQUASH: "squashMergeAllowed",
    MergeMethod.REBASE: "rebaseMergeAllowed",
}
_OPTIONS = f"""query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{
  {" ".join(_ALLOWED.values())} viewerDefaultMergeMethod deleteBranchOnMerge }} }}"""
_STACK = """query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {
  pullRequest(number: $number) { stackEntry { position }
    stack { entries(first: 100) { nodes { position pullRequest { number state } } } } } } }"""


def options(project: Project) -> MergeOptions:
    repository = GitHub(project.host).query(_OPTIONS, **project.names)["repository"]
    by_word = {method.upper(): method for method in MergeMethod}
    return MergeOptions(
        allowed={method for method, field in _ALLOWED.items() if repository[field]},
        usual=by_word.get(repository["viewerDefaultMergeMethod"]),
        deletes_branch=repository["deleteBranchOnMerge"],
    )


def unmerged_below(project: Project, number: int) -> list[int] | None:
    """The numbers of those below it in one of GitHub's own stacks. None if it is in no stack."""
    try:
        data = GitHub(project.host).query(_STACK, **project.names, number=number)
    except GitHubError as error:
        if "doesn't exist on type" in str(error):  # a server without stacks
            return None
        raise
    pull = data["repository"]["pullRequest"]
    if not pull["stackEntry"]:
        return None
    position = pull["stackEntry"]["position"]
    entries = nodes(dig(pull, "stack.entries"))
    below = [entry["pullRequest"] for entry in entries if entry["position"] < position]
    return [dig(other, "number") for other in below if dig(other, "state") != "MERGED"]


def request(project: Project, pull: Pull, method: MergeMethod | None, stacked: bool) -> None:
    """Merge it at this head; with no `method`, through the queue. One request, which is not read back."""
    # No patience: after a wait for a rate limit, the gate would be out of date.
    api = GitHub(project.host, patience=0)
    pinned = {"pullRequestId": pull.id, "expectedHeadOid": pull.head}
    if stacked:
        body = {"sha": pull.head}
        if method:
            body["merge_method"] = method
        api.write("PUT", f"repos/{project}/pulls/{pull.number}/merge-async", body)
    elif method:
        api.mutate("mergePullRequest", **pinned, mergeMethod=method.upper())
    else:
        api.mutate("enqueuePullRequest", **pinned)


def dequeue(project: Project, pull: Pull, what: str, has_left: Callable[[], T | None]) -> T:
    """Returns what `has_left` reads once it is out of the queue. `what` completes "Could not …"."""
    return ensure(what, has_left, lambda: GitHub(project.host).mutate("dequeuePullRequest", id=pull.id))
