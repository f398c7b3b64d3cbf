"""Reading what the base branch requires out of its rulesets and its classic protection."""

from typing import Any

from mergewright.files import Json
from mergewright.github.api import dig
from mergewright_pr.github.model import BranchRules, RequiredCheck
from mergewright_pr.settings import MergeMethod

# Those that we check ourselves, or that cannot hold up a merge.
_ACCOUNTED_FOR = {"REQUIRED_STATUS_CHECKS", "DELETION", "CREATION", "NON_FAST_FORWARD", "MERGE_QUEUE"}


def of(pull: Json, rulesets: list[Json]) -> BranchRules:
    classic = [dig(pull["baseRef"], view) or {} for view in ("refUpdateRule", "branchProtectionRule")]
    rules = [*classic, *(rule["parameters"] or {} for rule in rulesets)]
    kinds = {rule["type"] for rule in rulesets}
    resolved = _values(rules, "requiresConversationResolution", "requiredReviewThreadResolution")
    return BranchRules(
        checks=_required_checks(rules),
        up_to_date=bool(_values(rules, "requiresStrictStatusChecks", "strictRequiredStatusChecksPolicy")),
        approvals=max(_values(rules, "requiredApprovingReviewCount"), default=0),
        resolved_threads=bool(resolved) or "REQUIRED_REVIEW_THREAD_RESOLUTION" in kinds,
        has_queue=pull["isMergeQueueEnabled"] or "MERGE_QUEUE" in kinds,
        banned_methods=_banned_methods(rules, kinds),
        others=sorted(kinds - _ACCOUNTED_FOR),
    )


def _values(rules: list[Json], *keys: str) -> list[Any]:
    """What any rule sets under one of these names."""
    return [rule[key] for rule in rules for key in keys if rule.get(key)]


def _required_checks(rules: list[Json]) -> list[RequiredCheck]:
    found = []
    for names in _values(rules, "requiredStatusCheckContexts"):
        found += [RequiredCheck(name) for name in names if name]
    for checks in _values(rules, "requiredStatusChecks"):
        found += [RequiredCheck(check["context"], check["integrationId"]) for check in checks]
    return list(dict.fromkeys(found))


def _banned_methods(rules: list[Json], kinds: set[str]) -> set[MergeMethod]:
    banned = set()
    for allowed in _values(rules, "allowedMergeMethods"):
        banned |= {method for method in MergeMethod if method.upper() not in allowed}
    if _values(rules, "requiresLinearHistory") or "REQUIRED_LINEAR_HISTORY" in kinds:
        banned.add(MergeMethod.MERGE)
    return banned
