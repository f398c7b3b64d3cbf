"""Changing the pull request's branch: in a worktree of ours, then by one pinned push."""

import re
from dataclasses import dataclass
from pathlib import Path

from mergewright import remotes, shapes, worktrees
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked, Invalid
from mergewright.files import Json
from mergewright.git import NO_HOOKS, failure, fields
from mergewright.github import pulls
from mergewright.github.pulls import Pull
from mergewright.review import standing
from mergewright.steps import side_branches
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import closing_nothing, fence, plain
from mergewright_pr.case import REFERENCES, Case

_MARKERS = re.compile(rb"(?m)^(<{7}|>{7}) ")


@dataclass(frozen=True)
class Worktree:
    run: Run
    folder: Path
    branch: str
    start: str
    leave: tuple[str, ...]  # what set-up made

    @classmethod
    def open(cls, case: Case, turn: Run, start: str) -> "Worktree":
        name = side_branches.name(turn, "mergewright/pr/", f"{case.number}-", start)
        folder, branch = worktrees.place(turn.repo, turn.config, f"pr-{name}"), f"mergewright/pr/{name}"

        def prepare() -> Json:
            worktrees.add(turn.repo, folder, branch, start)
            leave = worktrees.set_up(turn.repo, folder, case.checks) if turn.grants.has("run-code") else []
            return {"folder": str(folder), "branch": branch, "leave": leave}

        turn.once("worktree", UNTYPED, prepare)
        worktree = cls.recall(turn, start)
        assert worktree
        return worktree

    @classmethod
    def recall(cls, turn: Run, start: str) -> "Worktree | None":
        made = turn.recall("worktree")
        return cls(turn, Path(made["folder"]), made["branch"], start, tuple(made["leave"])) if made else None

    def edited(self) -> bool:
        repo = self.run.repo
        dirty = bool(worktrees.unsaved(repo, self.folder, self.leave))
        return dirty or repo.tree(worktrees.head(repo, self.folder)) != repo.tree(self.start)

    def commit(self, message: str) -> str:
        repo, hooks = self.run.repo, self.run.grants.has("run-code")
        message = closing_nothing(plain(message))
        head = worktrees.commit_all(repo, self.folder, self.branch, message, hooks=hooks, leave=self.leave)
        if not repo.is_ancestor(self.start, head):
            raise Invalid(f"The fix must be new commits on top of {self.start[:12]}, which it has rewritten.")
        if repo.tree(head) == repo.tree(self.start):
            raise Invalid(f"Nothing has changed in {self.folder}. Make the fix there.")
        return head

    def close(self, kept_in: str) -> bool:
        """False, and it stays, if it holds anything that `kept_in` lacks."""
        return worktrees.remove(self.run.repo, self.folder, self.branch, kept_in, self.leave)


def merge_base_in(case: Case, turn: Run, pull: Pull) -> str:
    """The head with its base merged in, which needs no forced push. A conflict is the agent's."""
    worktree = Worktree.open(case, turn, pull.head)
    conflicts = turn.once("merge", UNTYPED, lambda: _begin_merge(worktree, pull))
    if not conflicts:
        return str(turn.once("merged", UNTYPED, lambda: _end_merge(worktree, pull, []))["head"])
    step = Step(
        "conflict",
        f"Resolve the conflict of #{pull.number} with its base",
        REFERENCES / "conflict.md",
        {"url": pull.url, "files": fence("\n".join(conflicts[:100]))},
        shapes.obj({"summary": shapes.TEXT}),
        worktree.folder,
        writes=True,
        check=lambda answer: _end_merge(worktree, pull, conflicts),
    )
    return str(turn.ask("conflict", Json, lambda: step).value["head"])


def push(case: Case, pull: Pull, head: str, attested: bool) -> None:
    live = pulls.read(case.project, case.number)
    if live.head == head:
        return
    if live.state != "OPEN":
        raise Blocked(f"#{case.number} is {live.state.lower()}; nothing was pushed.")
    if not pull.head_repository:
        raise Blocked(f"The fork that #{case.number} came from is gone, so nothing can be pushed to it.")
    action = f"push {head[:12]} to {pull.branch}"
    case.run.grants.require("push", action)
    if live.auto_merge:
        standing.require_mergeable(case.run.grants, attested, f"{action}, which auto-merge would then merge")
    remotes.push(case.run.repo, case.head_remote(pull), [remotes.Update(pull.branch, head, pull.head)])


def _merging(worktree: Worktree) -> bool:
    return bool(worktree.run.repo.maybe("rev-parse", "-q", "--verify", "MERGE_HEAD", cwd=worktree.folder))


def _begin_merge(worktree: Worktree, pull: Pull) -> list[str]:
    repo = worktree.run.repo
    worktrees.require(worktree.folder)
    if not _merging(worktree):
        plainly = ("--no-ff", "--no-commit", "--no-autostash", "--no-verify-signatures")
        done = repo.call(*NO_HOOKS, "merge", *plainly, str(pull.base_tip), cwd=worktree.folder)
        if done.returncode and not _merging(worktree):
            raise failure(done)
    return fields(repo.git("diff", "--name-only", "-z", "--diff-filter=U", cwd=worktree.folder))


def _end_merge(worktree: Worktree, pull: Pull, conflicts: list[str]) -> Json:
    repo, folder = worktree.run.repo, worktree.folder
    present = [path for path in conflicts if (folder / path).is_file()]
    if marked := [path for path in present if _MARKERS.search((folder / path).read_bytes())]:
        raise Invalid(f"These files still have conflict markers: {', '.join(marked)}")
    message = f"Merge {pull.base} into {pull.branch}"
    head = worktrees.commit_all(
        repo, folder, worktree.branch, message, hooks=False, leave=worktree.leave, resolved=conflicts
    )
    if _merging(worktree):  # the result is the head's own tree
        repo.git(*NO_HOOKS, "commit", "--quiet", "--message", message, cwd=folder)
        head = worktrees.head(repo, folder)
    if not all(repo.is_ancestor(parent, head) for parent in (pull.head, str(pull.base_tip))):
        raise Invalid(f"The merge was abandoned. In {folder}, run: git merge {pull.base_tip}")
    return {"head": head}
