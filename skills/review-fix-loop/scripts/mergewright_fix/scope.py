"""Keeping a fix to the change and its findings."""

from mergewright import diffs
from mergewright.config import NAME, Config
from mergewright.diffs import FileDiff
from mergewright.git import Repo
from mergewright.review.change import Change
from mergewright.review.finding import Finding
from mergewright.review.kinds import is_test, summary_kind
from mergewright_fix import settings

_NEAR = 25  # lines around a changed or quoted one
_GATEKEEPERS = (NAME, ".github/workflows/", ".github/CODEOWNERS", "CODEOWNERS")


def breach(repo: Repo, config: Config, change: Change, findings: list[Finding], fixed: str) -> str | None:
    """Why the commits from the change's head to `fixed` are out of scope, if they are."""
    base = repo.merge_base(change.base, change.head)
    if repo.tree(fixed) == repo.tree(base):
        return "it undoes the whole change"
    allowed = _allowed_lines(diffs.between(repo, base, change.head, 0), findings)
    fix = diffs.between(repo, change.head, fixed, 0)
    for file in fix:
        if file.old_path not in allowed and (verb := _needs_a_reason(file)):
            return f"it {verb} {file.old_path}, which neither the change nor a finding touches"

    removed, added = {}, {}
    for file in fix:
        if not summary_kind(file.path):
            lines = allowed.get(file.old_path, set())
            removed[file.path] = _removed_elsewhere(file, lines)
            added[file.path] = _added_elsewhere(file, lines)
    limits = settings.load(config)
    removes_too_much = _over_limit("removes", removed, limits.max_unrelated_removed)
    return removes_too_much or _over_limit("adds", added, limits.max_unrelated_added)


def _needs_a_reason(file: FileDiff) -> str | None:
    """The verb for what a fix may do only to a file that the change or a finding touches."""
    if file.status == "D":
        return "deletes"
    if file.path.startswith(_GATEKEEPERS) or file.old_path.startswith(_GATEKEEPERS):
        return "edits"
    return None


def _allowed_lines(changed: list[FileDiff], findings: list[Finding]) -> dict[str, set[int]]:
    allowed: dict[str, set[int]] = {file.path: set() for file in changed}

    def allow(path: str, start: int, length: int) -> None:
        allowed.setdefault(path, set()).update(range(start - _NEAR, start + length + _NEAR))

    for file in changed:
        for hunk in file.hunks:
            allow(file.path, hunk.new_start, hunk.new_count)
    for finding in findings:
        for quote in finding.evidence:
            allow(quote.path, quote.line, quote.quote.count("\n") + 1)
    return allowed


def _removed_elsewhere(file: FileDiff, allowed: set[int]) -> int:
    removed = (line for hunk in file.hunks for line in range(hunk.old_start, hunk.old_start + hunk.old_count))
    return sum(line not in allowed for line in removed)


def _added_elsewhere(file: FileDiff, allowed: set[int]) -> int:
    if is_test(file.path):  # Adding tests is always in scope.
        return 0
    return sum(hunk.new_count for hunk in file.hunks if hunk.old_start not in allowed)


def _over_limit(verb: str, lines_by_path: dict[str, int], limit: int) -> str | None:
    total = sum(lines_by_path.values())
    if total <= limit:
        return None
    worst = max(lines_by_path, key=lambda path: lines_by_path[path])
    return f"it {verb} {total} unrelated lines, most in {worst}; the limit is {limit}"
