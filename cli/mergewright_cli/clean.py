"""`mergewright clean`: remove what is safely finished, and never the only copy of anything."""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path

from mergewright import shapes, worktrees
from mergewright.cli import App, Output
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.git import Repo
from mergewright.proof import trees
from mergewright.steps.store import Store, every
from mergewright_cli.status import describe

_OURS = "refs/heads/mergewright/"
_CACHES = ("archive", "checks", "objects", "packets")


def add(app: App) -> None:
    parser = app.command("clean", "remove finished runs, and their merged branches and worktrees", _clean)
    parser.add_argument("runs", nargs="*", metavar="RUN", help="also give up these unfinished runs")
    parser.add_argument("--dry-run", action="store_true", help="only say what would go")


def _clean(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    stores = {store.id: store for store in every(repo)}
    for name in set(args.runs) - stores.keys():
        raise Usage(f"There is no run {name!r}; {shapes.nearest(name, stores)}")
    with ExitStack() as held:
        done = [s for s in stores.values() if _take(s, held, given_up=s.id in args.runs)]
        live = [store for store in stores.values() if store not in done]
        kept = {f"run {store.id}": "not finished" for store in live}
        in_use = "\n".join(map(_records, live))
        # An epic reads its children's runs until it ends.
        done = [store for store in done if store.id in args.runs or f'"{store.id}"' not in in_use]
        removed = _branches(repo, live, in_use, kept, args.dry_run)
        folders = [store.folder for store in done]
        if not live:
            folders += [repo.state / name for name in _CACHES]
        if not args.dry_run:
            for folder in folders:
                trees.remove(folder)
    removed += [f"run {store.id}" for store in done]
    verb = "Would remove" if args.dry_run else "Removed"
    lines = [f"{verb} {item}" for item in removed]
    lines += [f"Kept {item}: {why}" for item, why in kept.items()]
    return Output("\n".join(lines) or "Nothing to clean.", {"removed": removed, "kept": kept})


def _take(store: Store, held: ExitStack, given_up: bool) -> bool:
    """Hold a finished run's lock, so that nobody starts it again while it is being removed."""
    lock = store.lock()
    if lock is None:
        if given_up:
            raise Blocked(f"Run {store.id} is working. End it with `stop` first.")
        return False
    if given_up or describe(store).finished:
        held.callback(os.close, lock)
        return True
    os.close(lock)
    return False


def _records(store: Store) -> str:
    paths = [
        store.folder / "state.json",
        *store.folder.glob("journal/*.json"),
        *store.folder.glob("lasting/*"),
    ]
    return "".join(path.read_text("utf-8", "replace") for path in paths)


def _branches(repo: Repo, live: list[Store], in_use: str, kept: dict[str, str], dry_run: bool) -> list[str]:
    removed, checkouts = [], worktrees.checkouts(repo)
    home = worktrees.place(repo, Config(repo), "x").parent
    for ref in repo.text("for-each-ref", "--format=%(refname)", _OURS).splitlines():
        branch = ref.removeprefix("refs/heads/")
        folder = checkouts.get(branch)
        item = f"branch {branch}" + (f" and worktree {folder}" if folder else "")
        owners = {*branch.split("/"), branch.removeprefix("mergewright/").replace("/", "-")}
        if branch in in_use or any(owner.startswith(store.id) for store in live for owner in owners):
            kept[item] = "an unfinished run uses it"
        elif why := _reason_to_keep(repo, ref, folder, home):
            kept[item] = why
        elif dry_run or _remove(repo, folder or home / branch, branch):
            removed.append(item)
    return removed


def _remove(repo: Repo, folder: Path, branch: str) -> bool:
    if not worktrees.remove(repo, folder, branch, f"refs/heads/{branch}"):
        return False
    marks = (f"refs/mergewright/*/{branch}{below}" for below in ("", "/*"))
    repo.git("update-ref", "--stdin", stdin=repo.git("for-each-ref", "--format=delete %(refname)", *marks))
    return True


def _reason_to_keep(repo: Repo, ref: str, folder: Path | None, home: Path) -> str | None:
    holders = repo.text(
        "for-each-ref", "--format=%(refname)", f"--contains={ref}", "refs/heads", "refs/remotes"
    )
    if all(holder.startswith(_OURS) for holder in holders.splitlines()):
        return "no other branch has its commits"
    if folder and not folder.is_relative_to(home):
        return "you have it checked out"
    return "it has uncommitted changes" if folder and worktrees.changes(repo, folder) else None
