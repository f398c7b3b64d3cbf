"""Which local branch the user means, where neither they nor a remote has said."""

from mergewright import diffs, included
from mergewright.config import NAME, Config
from mergewright.errors import Blocked
from mergewright.git import Repo
from mergewright_ticket import trackers


def require_no_rival(repo: Repo, base: str, source: str | None) -> None:
    """`base` was guessed from its name. On `develop`, with `master` far behind, that guess is wrong.

    `source` is a branch that the user named as the work itself, and so is no candidate.
    """
    if repo.maybe("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return
    listing = ["for-each-ref", "--format=%(refname:lstrip=2)", f"--no-merged=refs/heads/{base}"]
    listing += [f"--merged={repo.commit(name)}" for name in ("HEAD", source) if name]
    for branch in repo.text(*listing, "--sort=-committerdate", "refs/heads").splitlines():
        if branch != source and not branch.startswith("mergewright/") and _has_code(repo, base, branch):
            raise Blocked(
                f"Which branch is this work for? You are working from {branch}, which has code that {base} "
                f"lacks, and no remote names a default. Ask the user, and add --base {branch} "
                f"or --base {base}.",
                question="base",
                branches=[branch, base],
            )


def _has_code(repo: Repo, base: str, branch: str) -> bool:
    """A branch that only plans work is not where it is meant to go."""
    tip = repo.commit(f"refs/heads/{branch}")
    fork = repo.maybe("merge-base", f"refs/heads/{base}", tip)
    if not fork:
        return True
    return not all(is_planning(Config(repo), path) for path in diffs.paths(repo, fork, tip))


def is_planning(config: Config, path: str) -> bool:
    """Is this a ticket, or our config?"""
    return path in (NAME, included.NAME) or path.startswith(trackers.local_folder(config).strip("/") + "/")
