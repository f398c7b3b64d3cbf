"""Moving a chain's branches all at once, and moving them back."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mergewright import commits, files
from mergewright.errors import Blocked, Usage
from mergewright.git import Repo
from mergewright_carve.chain.chains import Chain
from mergewright_carve.plan import plans

TAKEN = "refs/mergewright/taken/"  # the remote tip whose commits a branch last took in
_REMEMBERED = 20  # operations that can be undone


class Move(NamedTuple):
    """A branch's tips. None where it is absent."""

    old: str | None
    new: str | None


@dataclass(frozen=True)
class Operation:
    name: str
    moves: dict[str, Move]  # by branch


def move(repo: Repo, source: str, name: str, moves: dict[str, Move], undoable: bool = True) -> None:
    """One transaction, which fails if any branch is not at its old tip.

    Nothing before an operation that is not `undoable` can be undone either.
    """
    moves = {branch: tips for branch, tips in moves.items() if tips.old != tips.new}
    if not moves:
        return
    if any(tips.old for tips in moves.values()):
        _require_not_checked_out(repo, moves)
    log = _log_path(repo, source)
    with files.locked(log.with_suffix(".lock")):
        # Written first. If we die before the refs move, `undo` sees that they never did.
        operations = [*_operations(log)[-_REMEMBERED:], Operation(name, moves)] if undoable else []
        files.save(log, {"source": source, "operations": list(map(vars, operations))})
        # Without its last line, the transaction is dropped: a kill moves all or none.
        rows = ["start", *(_command(branch, tips) for branch, tips in moves.items()), "commit", ""]
        note = f"mergewright carve: {name}"
        repo.git("update-ref", "--create-reflog", "-m", note, "--stdin", stdin=os.fsencode("\n".join(rows)))


def adopt(chain: Chain) -> Chain:
    """Give each changeset that only the remote has a local branch, as a fresh clone needs."""
    moves = {layer.branch: Move(None, layer.tip.oid) for layer in chain.layers if not layer.local}
    move(chain.repo, chain.source, "adopt", moves, undoable=False)
    return chain.reloaded() if moves else chain


def undo(repo: Repo, source: str) -> Operation:
    """Reverse the last operation, and give its name with the moves back.

    Undoing is an operation too, so a second `undo` brings the first's back.
    """
    for operation in reversed(_operations(_log_path(repo, source))):
        moves = operation.moves
        now = {branch: repo.tip(branch) for branch in moves}
        if all(now[branch] == tips.old for branch, tips in moves.items()):
            continue  # It never took effect.
        if moved := [branch for branch, tips in moves.items() if now[branch] != tips.new]:
            raise Blocked(f"{', '.join(moved)} moved after the last {operation.name}; undo would lose that.")
        back = {branch: Move(tips.new, tips.old) for branch, tips in moves.items()}
        move(repo, source, "undo", back)
        return Operation(operation.name, back)
    raise Usage(f"There is nothing to undo for {source}.")


def last_source(repo: Repo) -> str:
    """The source of the chain whose branches moved last."""
    logs = sorted(repo.state.glob("carve/*/operations.json"), key=lambda path: path.stat().st_mtime_ns)
    latest = files.load(logs[-1]) if logs else None
    if not latest:
        raise Usage("There is nothing to undo.")
    return str(latest["source"])


def ever_held(repo: Repo, branch: str, commit: str) -> bool:
    """Has our branch contained this commit? A fetch does not count: only what we built on does."""
    tip = repo.tip(branch)
    if not (tip and repo.resolve(commit)):
        return False
    held = [tip, *earlier_tips(repo, f"refs/heads/{branch}")]
    if taken := repo.resolve(TAKEN + branch):
        held.append(taken)
    query = "\n".join([commit, *(f"^{oid}" for oid in held)])
    return not repo.text("rev-list", "--max-count=1", "--ignore-missing", "--stdin", stdin=query.encode())


def earlier_tips(repo: Repo, ref: str) -> list[str]:
    return (repo.maybe("rev-list", "--walk-reflogs", ref, "--") or "").split()


def _require_not_checked_out(repo: Repo, moves: dict[str, Move]) -> None:
    from mergewright import worktrees  # slow to load, and a first `create` has no need of it

    for branch, folder in worktrees.checkouts(repo).items():
        old, new = moves.get(branch, Move(None, None))
        if not old:
            continue
        same_files = new and commits.read(repo, old).tree == commits.read(repo, new).tree
        # A rebase ends by moving the branch from its old tip, whatever the files.
        if not (same_files and repo.branch(folder)):
            raise Blocked(
                f"{branch} must move, but is checked out in {folder}. Finish any rebase there, "
                "and switch to another branch."
            )


def _command(branch: str, tips: Move) -> str:
    if not tips.old:
        return f"create refs/heads/{branch} {tips.new}"
    if not tips.new:
        return f"delete refs/heads/{branch} {tips.old}"
    return f"update refs/heads/{branch} {tips.new} {tips.old}"


def _operations(log: Path) -> list[Operation]:
    """Oldest first. Not through `codec`, whose import would slow `create`."""
    found = files.load(log) or {}
    return [
        Operation(row["name"], {branch: Move(*tips) for branch, tips in row["moves"].items()})
        for row in found.get("operations", [])
    ]


def _log_path(repo: Repo, source: str) -> Path:
    return plans.folder(repo, source) / "operations.json"
