"""Which parts of a fix a later commit has put back as they were. An edit of them is no revert."""

from collections.abc import Callable

from mergewright import diffs
from mergewright.diffs import FileDiff, Hunk
from mergewright.git import Repo

Part = tuple[str, int]  # a path, and the number of one of its hunks


def parts(repo: Repo, since: str, commit: str, head: str, base: str) -> dict[Part, bool]:
    """For each part of `since..commit`, whether `head` has it undone."""
    fix = diffs.between(repo, since, commit, 0)
    later = diffs.between(repo, commit, head, 0)
    after = {file.old_path: file for file in later}
    whole, own_paths = {}, set()
    if any(file.path in after for file in fix):
        whole = {file.old_path: file for file in diffs.between(repo, since, head, 0)}
        own_paths = diffs.paths(repo, repo.merge_base(base, head), head)
    # Not what came with the base, which may hold the same line by chance.
    own_hunks = [hunk for file in later if file.path in own_paths for hunk in file.hunks]
    written_later = {line for hunk in own_hunks for line in _words(hunk, b"+")}

    def moved(hunk: Hunk) -> bool:
        """It only added lines, and a later commit wrote them all somewhere else."""
        added = _words(hunk, b"+")
        return bool(added) and not hunk.old_count and added <= written_later

    found: dict[Part, bool] = {}
    for file in fix:
        undone = _undone(file, after.get(file.path), whole.get(file.old_path), moved)
        found |= {(file.path, number): is_undone for number, is_undone in enumerate(undone)}
    return found


def _undone(
    fix: FileDiff, after: FileDiff | None, whole: FileDiff | None, moved: Callable[[Hunk], bool]
) -> list[bool]:
    """One file: the fix, what happened to it after, and both together. With no hunk, the file is one part."""
    hunks = [hunk for hunk in fix.hunks if _words(hunk, b"+") or _words(hunk, b"-")] or fix.hunks
    none_undone = [False for _ in hunks] or [False]
    if not after or (fix.status == "A" and after.status == "R"):
        return none_undone
    renamed_back = fix.status == "R" and after.path == fix.old_path
    if not whole or renamed_back:
        return [fix.status == "R" or not moved(hunk) for hunk in hunks] or [True]
    edited_after, _ = _places(after)
    differing, gaps = _places(whole)
    restored = {line for hunk in after.hunks for line in hunk.lines(b"+")}
    found = []
    for hunk in hunks:
        old = hunk.old_span
        new = hunk.new_span
        touched = not edited_after.isdisjoint(new) if new else restored.issuperset(hunk.lines(b"-"))
        as_before = differing.isdisjoint(old) if old else (old.start not in gaps and not moved(hunk))
        # A rewritten fix may well drop a part of itself, such as an import.
        if touched and not as_before:
            return none_undone
        found.append(touched)
    return found or none_undone


def _places(file: FileDiff) -> tuple[set[int], set[int]]:
    """The old lines that it changes, and the gaps between old lines that it may have written in."""
    lines: set[int] = set()
    gaps: set[int] = set()
    for hunk in file.hunks:
        span = hunk.old_span
        lines.update(span)
        gaps.update(span[1:])
        if hunk.old_count != hunk.new_count:
            gaps.update((span.start, span.stop))
    return lines, gaps


def _words(hunk: Hunk, sign: bytes) -> set[bytes]:
    return {line.strip() for line in hunk.lines(sign)} - {b""}
