"""How the user wants tickets delivered: where to, with which checks, and on what authority."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from mergewright import checks, remotes, shapes
from mergewright.checks import Checks
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.git import Repo
from mergewright.text import slug
from mergewright_pr.settings import GRANTS as PULL_GRANTS
from mergewright_ticket.preflight import base_branch

_PUBLISH = ("push", "open-pr", "rerun", "reply")
_POLICIES = {"ready": (), "merge": ("merge",), "merge-and-move": ("merge", "move-ticket")}
GRANTS = (*PULL_GRANTS, "move-ticket", "carve")


@dataclass(frozen=True)
class Order:
    base: str  # a branch
    remote: str | None  # None delivers to the local base, with no pull request
    trusted: str  # the commit that commands were read from
    checks: Checks
    deployed: list[str]  # prints the commit that is deployed
    mend_base: bool = False  # the user says that this work is to mend checks which are broken on the base

    def merge_lock(self, repo: Repo) -> Path:
        return repo.state / "locks" / f"merge-{slug(self.base)}"

    def base_tip(self, repo: Repo) -> str:
        return live_tip(repo, self.remote, self.base)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="BRANCH", help="default: the repository's default branch")
    parser.add_argument("--policy", choices=_POLICIES, help="how far to go; stands for the grants needed")
    parser.add_argument("--via", choices=("local", "pr"), help="default: local for a local ticket, else pr")
    parser.add_argument(
        "--mend-base", action="store_true", help="the work is to mend the base's broken checks"
    )
    checks.add_arguments(parser)


def prepare(
    args: argparse.Namespace,
    repo: Repo,
    config: Config,
    tracker: str,
    is_new: bool,
    source: str | None = None,
) -> tuple[Order, tuple[str, ...]]:
    """The order, and the grants that it implies. A run that is not new has had its base settled."""
    local = args.via == "local" if args.via else tracker in ("local", "task") and "open-pr" not in args.grant
    remote = None if local else _github_remote(repo)
    base = args.base or (remote_default(repo, remote) if remote else repo.default_branch())
    tip = live_tip(repo, remote, base)
    if is_new and local and not args.base:
        base_branch.require_no_rival(repo, base, source)
    deployed = config.trusted(tip, ("tickets", "deployed"), shapes.ARGV) or []
    grants = ["run-code", *_POLICIES.get(args.policy, ()), *(_PUBLISH if args.policy and remote else ())]
    # A local ticket's status is part of the repository, so a local merge includes it.
    if local and tracker == "local" and "merge" in (*grants, *args.grant):
        grants.append("move-ticket")
    configured = checks.configured(config, tip, args)
    return Order(base, remote, tip, configured, deployed, args.mend_base), tuple(grants)


def _github_remote(repo: Repo) -> str:
    from mergewright.github import project

    if found := project.locate(repo):
        return project.remote(repo, found)
    raise Usage("No git remote here leads to GitHub. To deliver with no pull request, add --via local.")


def live_tip(repo: Repo, remote: str | None, branch: str) -> str:
    tip = remotes.tips(repo, remote, branch).get(branch) if remote else repo.tip(branch)
    if not tip:
        raise Usage(
            f"There is no branch {branch!r} {f'on {remote}' if remote else 'here'}. Name it with --base."
        )
    if remote and not repo.resolve(tip):
        remotes.fetch(repo, remote, f"refs/heads/{branch}")
    return tip


def remote_default(repo: Repo, remote: str) -> str:
    if found := remotes.default_branch(repo, remote):
        return found
    raise Blocked(f"{remote} has no default branch. Name the base with --base.")
