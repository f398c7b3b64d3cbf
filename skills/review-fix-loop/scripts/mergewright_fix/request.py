"""What a run of review-fix-loop was started with."""

import argparse
from dataclasses import dataclass, replace

from mergewright import remotes
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.git import Repo
from mergewright.review import request
from mergewright.review.request import ReviewRequest
from mergewright.steps.model import Start
from mergewright_fix import settings


@dataclass(frozen=True)
class PushTarget:
    """Where the pull request's branch lives, which for a fork is not the base's remote."""

    remote: str
    branch: str
    expected: str  # its tip at the start


@dataclass(frozen=True, kw_only=True)
class FixRequest(ReviewRequest):
    """`watched` is the branch to fix."""

    budget: int
    target: PushTarget | None = None  # for the policy update_pr
    base_name: str = ""  # as the user gave it, so that a base that moves on can be followed


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    reviewed, grants = request.from_arguments(args, repo)
    branch, head = reviewed.watched, reviewed.change.head
    if repo.tip(branch) != head:
        raise Usage("Fixes need a local branch to go on. Check one out, or name it with --head.")
    base_name, _ = request.revisions(args, repo)
    asked = FixRequest(
        change=reviewed.change,
        watched=branch,
        budget=args.budget or settings.load(Config(repo)).budget,
        target=_target(args, repo, branch, head) if args.policy == "update_pr" else None,
        base_name=base_name,
    )
    # The run is named after the branch, so its lock admits one owner.
    return replace(asked.start(grants), subject=branch, reuse=False)


def _target(args: argparse.Namespace, repo: Repo, branch: str, head: str) -> PushTarget:
    remote = args.remote or _push_remote(repo, branch)
    # Never the tracked branch of another name: a branch that was made from the base tracks the base.
    name = args.remote_branch or branch
    expected = remotes.tips(repo, remote, name).get(name)
    if not expected:
        raise Usage(
            f"{remote} has no branch {name}. Name the pull request's with --remote and --remote-branch."
        )
    if not repo.is_ancestor(expected, head):
        raise Blocked(f"{name} on {remote} is at {expected[:12]}, which {branch} lacks. Pull it first.")
    # A fork's pull request may come from its default branch, but only the user can say so.
    if not args.remote_branch and name == remotes.default_branch(repo, remote):
        raise Usage(
            f"{name} is the default branch of {remote}. If you do mean it, pass --remote-branch {name}."
        )
    return PushTarget(remote, name, expected)


def _push_remote(repo: Repo, branch: str) -> str:
    for key in (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"):
        if remote := repo.maybe("config", key):
            return remote
    return "origin"
