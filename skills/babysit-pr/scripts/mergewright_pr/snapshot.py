"""One consistent view of a pull request. The gate sees nothing else."""

from dataclasses import dataclass

from mergewright.files import Json
from mergewright.github.api import GitHub, dig, nodes
from mergewright.github.errors import GitHubError, NotFound
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright_pr import ci, query, rules


@dataclass(frozen=True)
class Snapshot:
    pull: Pull
    mergeable: str
    merge_state: str
    decision: str | None
    base_moved: bool  # since the head was last pushed
    has_queue: bool
    queued: str | None  # the entry's state
    ejection: Json | None  # the removal from the queue, if nothing has happened since
    rules: rules.Rules
    base_config: Json | None  # the blob of mergewright.yaml at the base's tip
    checks: list[ci.Check]
    superseded: bool  # by `ci.superseded`: GitHub may call it unstable for that alone
    reviews: list[Json]
    comments: list[Json]
    threads: list[Json]
    unknown: list[str]
    refused: bool  # some of `unknown` is for lack of access


def read(project: Project, number: int, api: GitHub | None = None) -> Snapshot:
    api = api or project.api
    raw = query.read(api, project, number)
    facts, lists = raw.facts, raw.lists
    pull = Pull.of(facts)
    runs = _runs(api, project, pull, raw) if pull.state == "OPEN" else []
    # A status on the test merge takes precedence over the head's.
    on_merge = ci.latest(lists["merge_checks"])
    overridden = {check.name for check in on_merge}
    checks = on_merge + [check for check in ci.latest(lists["checks"]) if check.name not in overridden]
    queued = dig(facts, "mergeQueueEntry.state") or ("QUEUED" if facts["isInMergeQueue"] else None)
    return Snapshot(
        pull=pull,
        mergeable=facts["mergeable"],
        merge_state=facts["mergeStateStatus"],
        decision=facts["reviewDecision"],
        base_moved=pull.base_tip != facts["baseRefOid"],
        has_queue=facts["isMergeQueueEnabled"] or any(r["type"] == "MERGE_QUEUE" for r in lists["rules"]),
        queued=queued,
        ejection=None if queued else _ejection(nodes(facts["timelineItems"])),
        rules=rules.of(facts["baseRef"], lists["rules"]),
        base_config=dig(facts, "baseRef.target.file.object"),
        checks=ci.with_runs(checks, runs),
        superseded=ci.superseded(lists["checks"]),
        reviews=lists["reviews"],
        comments=lists["comments"],
        threads=lists["threads"],
        unknown=list(dict.fromkeys(raw.unknown)),
        refused=raw.refused,
    )


def _runs(api: GitHub, project: Project, pull: Pull, raw: query.Raw) -> list[Json]:
    """Held runs make no check runs, so only this shows them."""
    try:
        runs = list(api.get_all(f"repos/{project}/actions/runs?head_sha={pull.head}", "workflow_runs"))
    except GitHubError as error:
        # Without Actions there is no such list, which is certain enough where no fork is involved.
        if pull.fork or not isinstance(error, NotFound):
            raw.unknown.append(f"workflow runs: {error}")
            raw.refused |= error.data.get("http") in (403, 404)
        return []
    return [run for run in runs if run.get("head_sha", pull.head) == pull.head]


def _ejection(events: list[Json]) -> Json | None:
    """The query asks only for queue events and pushes, so any later one ends an ejection."""
    return events[-1] if events and events[-1]["__typename"] == "RemovedFromMergeQueueEvent" else None
