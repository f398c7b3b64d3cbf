"""After a merge: moving the rest of the chain onto the base, and only then removing what has landed."""

import os

from mergewright import merges, remotes, worktrees
from mergewright.errors import Blocked
from mergewright.git import Repo
from mergewright.github import pulls
from mergewright.github.pulls import Pull
from mergewright.grants import Grants
from mergewright.remotes import Update
from mergewright.text import say
from mergewright_carve.chain import refs
from mergewright_carve.chain.chains import Chain
from mergewright_carve.deliver.stack import Stack
from mergewright_carve.review.conflicts import Resolver
from mergewright_carve.review.restack import restack


def trunk_tip(repo: Repo, remote: str, trunk: str) -> str:
    """Fetch the base. Its remote-tracking branch moves, so that the chain verifies offline."""
    live = remotes.tips(repo, remote, trunk).get(trunk)
    tracking = f"refs/remotes/{remote}/{trunk}"
    if not live:
        raise Blocked(f"The base, {trunk}, is not a branch of {remote}. Carve against one that is.")
    if live == repo.resolve(tracking):
        return live
    remotes.fetch(repo, remote, f"+refs/heads/{trunk}:{tracking}")
    return repo.commit(tracking)


def landed(chain: Chain, found: dict[int, Pull]) -> int:
    """How many changesets GitHub has merged into the base."""
    merged = {number: pull for number, pull in found.items() if pull.is_merged}
    for number, pull in merged.items():
        if pull.base != chain.trunk and number > chain.landed:
            raise Blocked(
                f"#{pull.number} was merged into {pull.base}, not {chain.trunk}, so it is not delivered. "
                f"Carve {chain.layers[-1].branch} again as a new source, or land the rest by hand."
            )
    return max([chain.landed, *merged])


def catch_up(chain: Chain, stack: Stack, found: dict[int, Pull], resolve: Resolver) -> Chain:
    """Restack what is left onto the base, if more has landed. Changes nothing remote."""
    count = landed(chain, found)
    if count == chain.landed:
        return chain
    repo = chain.repo
    base = trunk_tip(repo, chain.remote, chain.trunk)
    last = found[count]
    pulls.fetch(repo, stack.project, last)
    _require_merge_in(repo, last, base)
    merged_layers = [layer for layer in chain.layers if layer.number <= count]
    for layer in merged_layers:
        tip = layer.tip.oid
        pull = found.get(layer.number, last)
        if not (repo.is_ancestor(tip, last.head) or _delivered_all(chain, stack, pull, layer.branch, tip)):
            raise Blocked(
                f"{layer.branch} was merged without work that is only here ({tip[:12]}). Rename the branch "
                "to go on, and then cherry-pick that work onto the next changeset."
            )
    return restack(chain, resolve, base, count) if count < chain.stamp.total else chain


def require_delivered(chain: Chain, stack: Stack, trunk: str, found: dict[int, Pull]) -> None:
    """With no branch left, "merged" is only GitHub's word: the base must bear it out."""
    repo = chain.repo
    base = trunk_tip(repo, chain.remote, trunk)
    merged = [pull for pull in found.values() if pull.is_merged]
    merge_commits = [_require_merge_in(repo, pull, base) for pull in merged if pull.base == trunk]
    elsewhere = [pull for pull in merged if pull.base != trunk]
    for pull in elsewhere:
        pulls.fetch(repo, stack.project, pull)
        # It may have ridden in with the pull request below it.
        if not any(merges.contains(repo, commit, pull.head) for commit in merge_commits):
            raise Blocked(
                f"#{pull.number} was merged into {pull.base}, not {trunk}, so it is not delivered. If that "
                f"is the base, name it with --base. Otherwise carve {pull.head[:12]} under a new branch name."
            )


def _require_merge_in(repo: Repo, pull: Pull, base: str) -> str:
    if not (pull.merge_commit and repo.is_ancestor(pull.merge_commit, base)):
        raise Blocked(f"#{pull.number} is merged, but {pull.base} does not hold its merge commit.")
    return pull.merge_commit


def remove_landed(chain: Chain, stack: Stack, found: dict[int, Pull], grants: Grants) -> None:
    """Deleting a branch closes the pull requests that target it, so one that has any stays."""
    repo = chain.repo
    merged = {pull.branch: pull for pull in found.values() if pull.is_merged}
    if not merged:
        return
    live = remotes.tips(repo, chain.remote, *merged)
    for branch, tip in live.items():
        if tip != merged[branch].head or pulls.search(stack.project, base=branch):
            say(f"Keeping {branch} on {chain.remote}: it has new commits, or a pull request targets it.")
        elif grants.has("push"):
            remotes.push(repo, chain.remote, [Update(branch, None, tip)])
    removed = _remove_local_branches(chain, stack, merged)
    stale = [f"refs/remotes/{chain.remote}/{branch}" for branch in merged if branch not in live]
    stale += [refs.TAKEN + branch for branch in removed]
    repo.git("update-ref", "--stdin", stdin=os.fsencode("".join(f"delete {ref}\n" for ref in stale)))


def _remove_local_branches(chain: Chain, stack: Stack, merged: dict[str, Pull]) -> list[str]:
    """One that is checked out, or that holds more than was merged, stays."""
    in_use = worktrees.checkouts(chain.repo)
    moves = {}
    for branch, pull in merged.items():
        tip = chain.repo.tip(branch)
        if tip and branch not in in_use and _delivered_all(chain, stack, pull, branch, tip):
            moves[branch] = refs.Move(tip, None)
    refs.move(chain.repo, chain.source, "land", moves, undoable=False)
    return list(moves)


def _delivered_all(chain: Chain, stack: Stack, pull: Pull, branch: str, tip: str) -> bool:
    """Did this merged pull request deliver all that a local branch holds?"""
    repo = chain.repo
    merged = pull.merge_commit or pull.head
    pulls.fetch(repo, stack.project, pull)
    if repo.is_ancestor(tip, pull.head):
        return True
    # A fix that takes something out again shows only against what was published.
    shared = pull.head if refs.ever_held(repo, branch, pull.head) else repo.merge_base(pull.head, tip)
    return merges.contains(repo, merged, tip) and merges.contains(repo, merged, tip, shared)
