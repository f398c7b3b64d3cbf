"""Moving a chain's branches all at once, and moving them back."""

import os
from pathlib import Path

from mergewright import commits, files, worktrees
from mergewright.errors import Blocked, Usage
from mergewright.git import Repo
from mergewright_carve.chain.chains import Chain
from mergewright_carve.plan import plans

Moves = dict[str, tuple[str | None, str | None]]  # a branch's old and new tips; None where it is absent
TAKEN = "refs/mergewright/taken/"  # the remote tip whose commits a branch last took in
_REMEMBERED = 20


def move(repo: Repo, source: str, operation: str, moves: Moves, undoable: bool = True) -> None:
    """One transaction, which fails if any branch is not at its old tip."""
    moves = {branch: (old, new) for branch, (old, new) in moves.items() if old != new}
    if not moves:
        return
    _spare_checkouts(repo, moves)
    path = _journal(repo, source)
    with files.locked(path.with_suffix(".lock")):
        # Written first. If we die before the refs move, `undo` sees that they never did.
        earlier = (files.load(path) or {}).get("operations", [])[-_REMEMBERED:]
        operations = [*earlier, {"name": operation, "moves": moves}] if undoable else []
        files.save(path, {"source": source, "operations": operations})
        rows = ["start", *(_command(branch, *tips) for branch, tips in moves.items()), "commit", ""]
        note = f"mergewright carve: {operation}"
        # Without its last line, the transaction is dropped: a kill moves all or none.
        repo.git("update-ref", "--create-reflog", "-m", note, "--stdin", stdin=os.fsencode("\n".join(rows)))


def adopt(chain: Chain) -> Chain:
    """Give each changeset that only the remote has a local branch, as a fresh clone needs."""
    moves: Moves = {layer.branch: (None, layer.tip.oid) for layer in chain.layers if not layer.local}
    move(chain.repo, chain.source, "adopt", moves, undoable=False)
    return chain.again() if moves else chain


def undo(repo: Repo, source: str) -> tuple[str, Moves]:
    """Reverse the last operation. That is an operation too, so a second `undo` brings it back."""
    for operation in reversed((files.load(_journal(repo, source)) or {}).get("operations", [])):
        moves = operation["moves"]
        now = {branch: repo.tip(branch) for branch in moves}
        if all(now[branch] == old for branch, (old, _) in moves.items()):
            continue
        if moved := [branch for branch, (_, new) in moves.items() if now[branch] != new]:
            raise Blocked(
                f"{', '.join(moved)} moved after the last {operation['name']}; undo would lose that."
            )
        back = {branch: (new, old) for branch, (old, new) in moves.items()}
        move(repo, source, "undo", back)
        return operation["name"], back
    raise Usage(f"There is nothing to undo for {source}.")


def last_source(repo: Repo) -> str:
    journals = sorted(repo.state.glob("carve/*/operations.json"), key=lambda path: path.stat().st_mtime_ns)
    if not journals:
        raise Usage("There is nothing to undo.")
    return str((files.load(journals[-1]) or {})["source"])


def ever_held(repo: Repo, branch: str, commit: str) -> bool:
    """Has our branch contained this commit? A fetch does not count: only what we built on does."""
    if not repo.resolve(commit) or not (tip := repo.tip(branch)):
        return False
    held = [tip, *(repo.maybe("rev-list", "--walk-reflogs", f"refs/heads/{branch}", "--") or "").split()]
    held += filter(None, [repo.resolve(TAKEN + branch)])
    query = "\n".join([commit, *(f"^{oid}" for oid in held)])
    return not repo.text("rev-list", "--max-count=1", "--ignore-missing", "--stdin", stdin=query.encode())


def _spare_checkouts(repo: Repo, moves: Moves) -> None:
    for branch, folder in worktrees.checkouts(repo).items():
        old, new = moves.get(branch, (None, None))
        same_files = old and new and commits.read(repo, old).tree == commits.read(repo, new).tree
        # A rebase ends by moving the branch from its old tip, whatever the files.
        if old and not (same_files and repo.branch(folder)):
            raise Blocked(
                f"{branch} must move, but is checked out in {folder}. Finish any rebase there, "
                "and switch to another branch."
            )


def _command(branch: str, old: str | None, new: str | None) -> str:
    verb = "update" if old and new else "delete" if old else "create"
    return " ".join(filter(None, [verb, f"refs/heads/{branch}", new, old]))


def _journal(repo: Repo, source: str) -> Path:
    return plans.folder(repo, source) / "operations.json"
