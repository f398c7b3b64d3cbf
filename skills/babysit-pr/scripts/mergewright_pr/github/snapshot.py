"""Reading a pull request into a `Snapshot`."""

from mergewright.files import Json
from mergewright.github.api import GitHub, dig, nodes
from mergewright.github.errors import GitHubError, NotFound
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright.text import digest
from mergewright_pr.github import checks, discussion, query, rules
from mergewright_pr.github.model import Approval, Check, ConfigFile, Ejection, Mergeable, MergeState, Snapshot

_MERGEABLE = {"MERGEABLE": Mergeable.YES, "CONFLICTING": Mergeable.CONFLICTING}
_MERGE_STATES = {
    "CLEAN": MergeState.CLEAN,
    "HAS_HOOKS": MergeState.CLEAN,
    "UNSTABLE": MergeState.UNSTABLE,
    "BEHIND": MergeState.BEHIND,
    "BLOCKED": MergeState.BLOCKED,
    "DIRTY": MergeState.CONFLICTING,
    "DRAFT": MergeState.DRAFT,
    "UNKNOWN": MergeState.COMPUTING,
}
_APPROVALS = {
    None: Approval.NOT_COUNTED,
    "APPROVED": Approval.GIVEN,
    "CHANGES_REQUESTED": Approval.CHANGES_REQUESTED,
}


def read(project: Project, number: int, patience: float = GitHub.patience) -> Snapshot:
    """`patience` is the longest wait for a rate limit, in seconds."""
    api = GitHub(project.host, patience)
    raw = query.read(api, project, number)
    facts, lists = raw.facts, raw.lists
    pull = Pull.of(facts)
    runs = _workflow_runs(api, project, pull, raw) if pull.is_open else []
    queued = _queued(facts)
    return Snapshot(
        pull=pull,
        mergeable=_MERGEABLE.get(facts["mergeable"], Mergeable.UNKNOWN),
        merge_state=_MERGE_STATES.get(facts["mergeStateStatus"], MergeState.UNKNOWN),
        merge_state_word=facts["mergeStateStatus"],
        approval=_APPROVALS.get(facts["reviewDecision"], Approval.MISSING),
        base_moved=pull.base_tip != facts["baseRefOid"],
        queued=queued,
        ejection=None if queued else _ejection(facts),
        rules=rules.of(facts, lists["rules"]),
        base_config=_base_config(facts),
        checks=checks.with_runs(_checks(raw), runs),
        superseded=checks.superseded(lists["checks"]),
        reviews=[discussion.review_of(node) for node in lists["reviews"]],
        comments=[discussion.comment_of(node) for node in lists["comments"]],
        threads=[discussion.thread_of(node, raw.replies[node["id"]]) for node in lists["threads"]],
        unread=list(dict.fromkeys(raw.unread)),
        refused=raw.refused,
    )


def _checks(raw: query.Raw) -> list[Check]:
    """A status on the test merge takes precedence over the head's."""
    on_merge = checks.latest(raw.lists["merge_checks"])
    overridden = {check.name for check in on_merge}
    return on_merge + [check for check in checks.latest(raw.lists["checks"]) if check.name not in overridden]


def _workflow_runs(api: GitHub, project: Project, pull: Pull, raw: query.Raw) -> list[Json]:
    """Held runs make no check runs, so only this shows them."""
    try:
        runs = list(api.get_all(f"repos/{project}/actions/runs?head_sha={pull.head}", "workflow_runs"))
    except GitHubError as error:
        # Without Actions there is no such list, which is certain enough where no fork is involved.
        if pull.fork or not isinstance(error, NotFound):
            raw.unread.append(f"workflow runs: {error}")
            raw.refused |= error.http_status in (403, 404)
        return []
    return [run for run in runs if run.get("head_sha", pull.head) == pull.head]


def _queued(facts: Json) -> str | None:
    if state := dig(facts, "mergeQueueEntry.state"):
        return str(state).lower()
    return "queued" if facts["isInMergeQueue"] else None


def _ejection(facts: Json) -> Ejection | None:
    """The query asks only for queue events and pushes, so any later one ends an ejection."""
    events = nodes(facts["timelineItems"])
    if not events or events[-1]["__typename"] != "RemovedFromMergeQueueEvent":
        return None
    # Stored answers are under this id, so it must not change with the fields that we ask for.
    event = {key: events[-1][key] for key in ("__typename", "id", "reason")}
    return Ejection(f"queue-{digest(event, 6)}", event["reason"])


def _base_config(facts: Json) -> ConfigFile | None:
    blob = dig(facts, "baseRef.target.file.object")
    if not blob:
        return None
    return ConfigFile(None if blob["isTruncated"] else blob["text"])
