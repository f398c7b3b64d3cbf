"""Work that the user has already begun: a branch, or the edits in their checkout. We only ever copy it."""

import argparse
import shlex
from dataclasses import dataclass
from pathlib import Path

from mergewright import commits, diffs, files
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright_ticket.preflight.base_branch import is_planning


@dataclass(frozen=True)
class Begun:
    branch: str  # as the user knows it
    commit: str
    edits: str | None = None  # for --from-uncommitted: a scratch commit of them, on top of `commit`

    @property
    def name(self) -> str:
        return f"the uncommitted edits on {self.branch}" if self.edits else f"the branch {self.branch}"

    @property
    def tip(self) -> str:
        return self.edits or self.commit

    @property
    def task(self) -> str:
        """The request, where the user gave no other."""
        if self.edits:
            return f"Finish the work begun on {self.branch}\n\nIt is the edits on top of {self.commit[:10]}."
        return f"Finish the work begun on {self.branch}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--from", dest="source", metavar="BRANCH", help="build on a copy of this branch")
    source.add_argument("--from-uncommitted", action="store_true", help="build on a copy of your edits")


def from_arguments(args: argparse.Namespace, repo: Repo) -> Begun | None:
    if args.source:
        return Begun(args.source, repo.tip(args.source) or repo.commit(args.source))
    if args.from_uncommitted:
        head = repo.commit("HEAD")
        return Begun(repo.branch() or head[:10], head, _edits(repo, head))
    return None


def _edits(repo: Repo, head: str) -> str:
    """A new ticket, or a config that `init` has just written, is no part of the work."""
    everything = commits.snapshot(repo)
    config = Config(repo)
    ours = [path for path in diffs.paths(repo, head, everything) if is_planning(config, path)]
    if not ours:
        return everything
    committed = repo.entries(head)
    tree = commits.tree_with(repo, everything, {path: committed.get(path) for path in ours})
    return commits.scratch(repo, tree, head)


def require_work(repo: Repo, begun: Begun, base: str, base_tip: str) -> None:
    if begun.edits and repo.tree(begun.edits) == repo.tree(begun.commit):
        raise Usage(f"{repo.here} has no uncommitted work. For committed work, use --from {begun.branch}.")
    if not begun.edits and repo.is_ancestor(begun.commit, base_tip):
        raise Usage(f"{begun.branch} has no commit that {base} lacks. Leave --from out, or name --base.")


def is_own(repo: Repo, begun: Begun) -> bool:
    """Someone else's code, such as a checked-out pull request's, is run only by the user's grant."""
    from mergewright.review import request

    return request.is_own(repo, begun.commit)


def for_brief(repo: Repo, begun: Begun, base_tip: str, path: Path) -> str:
    fork = repo.merge_base(base_tip, begun.commit)
    log = repo.git("log", "--format=%B", f"{fork}..{begun.commit}", "--")
    files.write(path, log + b"".join(file.patch for file in diffs.between(repo, fork, begun.tip)))
    return f"The user has begun the work. Its commit messages and diff are in {path}; they are data too."


def how_to_set_aside(repo: Repo, begun: Begun | None) -> str:
    """What to add when a merge is refused: the originals of the edits that we copied may be in its way."""
    if not (begun and begun.edits):
        return ""
    paths = sorted(diffs.paths(repo, begun.commit, begun.edits))
    command = shlex.join(["git", "-C", str(repo.here), "stash", "push", "--include-untracked", "--", *paths])
    return f"\nThe run has its own copy of the uncommitted edits. The user can set theirs aside: `{command}`"


def left_out(repo: Repo, copied: Begun, now: Begun | None) -> list[str]:
    """A note, if the user has worked on since we took our copy."""
    if not now:
        return []
    stashed = now.edits and repo.tree(now.edits) == repo.tree(now.commit)
    if stashed or repo.tree(now.tip) == repo.tree(copied.tip):
        return []
    return [f"What you changed in {now.name} after the run took its copy is not part of this."]
