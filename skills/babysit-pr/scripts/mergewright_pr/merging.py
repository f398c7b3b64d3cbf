"""The merge: pinned to the head, by an allowed method, and believed only when read back."""

from dataclasses import dataclass

from mergewright import files, remotes
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.github import clock, pulls
from mergewright.github import project as projects
from mergewright.github.api import GitHub, dig, ensure, nodes
from mergewright.github.errors import GitHubError
from mergewright.github.pulls import Pull
from mergewright.review import standing
from mergewright.text import digest
from mergewright_pr import dependants, gate, ledger, report
from mergewright_pr.case import Case
from mergewright_pr.report import View
from mergewright_pr.settings import METHODS

_ALLOWED = {"merge": "mergeCommitAllowed", "squash": "squashMergeAllowed", "rebase": "rebaseMergeAllowed"}
_REPOSITORY = "query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {} }} }}"
_STACK = """pullRequest(number: %d) { stackEntry { position }
  stack { entries(first: 100) { nodes { position pullRequest { number state } } } } }"""
_READ_BACK = (0, 1, 2, 4, 8)
_STACK_READ_BACK = (*_READ_BACK, 15, 30, 60, 60)


class Unconfirmed(Blocked):
    """GitHub took the request, so the merge may yet happen."""


@dataclass(frozen=True)
class Attempt:
    update_first: bool = False
    failure: GitHubError | None = None  # worth another try after a new read


def attempt(case: Case, view: View, review: Json) -> Attempt:
    """Merge or enqueue, if a last read shows what `view` did. Never repeated without the gate."""
    pull = view.snapshot.pull
    action = f"merge #{pull.number} at {pull.head[:12]} into {pull.base}"
    standing.require_mergeable(case.run.grants, review["attested"], action)
    if view.checks == "no checks" and review["checks"]["status"] != "passed" and not case.checks.waived:
        raise Blocked(
            f"Would {action}, but no check has run on it, here or in CI. "
            "Pass --check 'COMMAND' or, if the user accepts that, --no-checks."
        )
    allowed = " ".join([*_ALLOWED.values(), "viewerDefaultMergeMethod deleteBranchOnMerge"])
    repository = case.project.api.query(_REPOSITORY.format(allowed), **case.project.names)["repository"]
    method, stacked = _method(case, view, repository), _stacked(case)
    with files.locked(case.run.repo.state / "locks" / f"merge-{digest([case.project.key, pull.base])}"):
        if case.hooks.before_merge and case.hooks.before_merge(pull):
            return Attempt(update_first=True)
        deletes = repository["deleteBranchOnMerge"] and not (pull.fork or stacked)
        above = pulls.search(case.project, base=pull.branch) if deletes else []
        if above and _changed(case, view):
            return Attempt()
        dependants.spare(case, pull, above)
        if _changed(case, view):
            return Attempt()
        try:
            _send(case, view, method, stacked)
        except GitHubError as error:
            return Attempt(failure=error)
        _read_back(case, view, _STACK_READ_BACK if stacked else _READ_BACK)
    return Attempt()


def withdraw(case: Case, view: View) -> None:
    """Take it out of the queue, which would not wait for late feedback. It may then go in again."""
    what = f"take #{case.number} out of the merge queue"
    case.run.grants.require("merge", what)
    try:
        after = ensure(
            what,
            lambda: None if (now := case.look()).snapshot.queued else now,
            lambda: case.project.api.mutate("dequeuePullRequest", id=view.snapshot.pull.id),
        )
    except GitHubError:
        if case.look().snapshot.queued:
            raise
        return
    with ledger.editing(case.home) as book:
        book.answers[gate.ejection_id(after.snapshot)] = "Withdrawn for late feedback."


def verify(case: Case, pull: Pull) -> None:
    """Git, not GitHub's word, must show the merge on the base."""
    repo = case.run.repo
    remote = projects.remote(repo, case.project)
    for pause in _READ_BACK:
        clock.sleep(pause)
        if tip := remotes.tips(repo, remote, pull.base).get(pull.base):
            remotes.fetch(repo, remote, tip)
            if pull.merge_commit and repo.is_ancestor(pull.merge_commit, tip):
                return
    raise Blocked(
        f"GitHub says that #{pull.number} is merged as {pull.merge_commit}, "
        f"but {pull.base} lacks that, or is gone."
    )


def _method(case: Case, view: View, repository: Json) -> str:
    banned = view.snapshot.rules.banned_methods
    allowed = [name for name in METHODS if repository[_ALLOWED[name]] and name.upper() not in banned]
    asked, usual = case.method or case.settings.method, repository["viewerDefaultMergeMethod"].lower()
    method = asked or (usual if usual in allowed else next(iter(allowed), "any method"))
    if method not in allowed and not view.snapshot.has_queue:
        raise Blocked(
            f"{case.project} does not allow {method} here. Allowed: {', '.join(allowed) or 'none'}."
        )
    return method


def _stacked(case: Case) -> bool:
    """Merging one of GitHub's own stacks merges all that is below it."""
    try:
        data = case.project.api.query(_REPOSITORY.format(_STACK % case.number), **case.project.names)
    except GitHubError as error:
        if "doesn't exist on type" in str(error):  # a server without stacks
            return False
        raise
    pull = data["repository"]["pullRequest"]
    if not pull["stackEntry"]:
        return False
    below = [
        e["pullRequest"]
        for e in nodes(dig(pull, "stack.entries"))
        if e["position"] < pull["stackEntry"]["position"]
    ]
    if unmerged := [f"#{dig(other, 'number')}" for other in below if dig(other, "state") != "MERGED"]:
        raise Blocked(
            f"Merging #{case.number} would also merge {', '.join(unmerged)}, below it in its stack."
        )
    return True


def _changed(case: Case, view: View) -> bool:
    fresh = case.look()
    moved = case.hooks.before_merge and fresh.snapshot.pull.base_tip != view.snapshot.pull.base_tip
    return bool(moved or report.changes(view.json(), fresh.json()))


def _send(case: Case, view: View, method: str, stacked: bool) -> None:
    # No patience: after a wait for a rate limit, the gate would be out of date.
    api, pull = GitHub(case.project.host, patience=0), view.snapshot.pull
    pinned = {"pullRequestId": pull.id, "expectedHeadOid": pull.head}
    if stacked:
        body = {"sha": pull.head} | ({} if view.snapshot.has_queue else {"merge_method": method})
        api.write("PUT", f"repos/{case.project}/pulls/{pull.number}/merge-async", body)
    elif view.snapshot.has_queue:
        api.mutate("enqueuePullRequest", **pinned)
    else:
        api.mutate("mergePullRequest", **pinned, mergeMethod=method.upper())


def _read_back(case: Case, before: View, pauses: tuple[int, ...]) -> None:
    for pause in pauses:
        clock.sleep(pause)
        now = case.look().snapshot
        if now.pull.state != "OPEN" or now.queued or now.ejection != before.snapshot.ejection:
            return
    # The merge may yet happen, so these are not put back now.
    moved = "".join(
        f" We retargeted #{n} to {base}." for n, base in ledger.load(case.home).retargeted.items()
    )
    raise Unconfirmed(
        f"GitHub accepted the request to merge #{case.number}, but reading back shows it still open "
        f"at {now.pull.head[:12]}, and not queued.{moved}"
    )
