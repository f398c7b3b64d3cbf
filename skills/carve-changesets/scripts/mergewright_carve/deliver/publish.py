"""Making GitHub show a proven chain. Every write is read first, so running it again changes nothing."""

from collections.abc import Callable

from mergewright import remotes
from mergewright.errors import Blocked
from mergewright.github import pulls
from mergewright.github.pulls import Pull
from mergewright.grants import Grants
from mergewright_carve.chain import refs
from mergewright_carve.chain.chains import Chain, Layer
from mergewright_carve.deliver import landing, theirs
from mergewright_carve.deliver import stack as stacks
from mergewright_carve.deliver.stack import Mark, Stack
from mergewright_carve.review.conflicts import Resolver


def publish(
    chain: Chain,
    stack: Stack,
    grants: Grants,
    resolve: Resolver,
    prove: Callable[[Chain], Chain],
    closes: str = "",
) -> dict[int, Pull]:
    """The pull request of each changeset. `prove` gives a chain that verifies, or raises."""
    found = stack.pulls(Mark.of(chain))
    total = chain.stamp.total
    chain = landing.catch_up(chain, stack, found, resolve)
    if landing.landed(chain, found) < total:
        _require_base(chain)
        chain = refs.adopt(prove(chain))
        _require_same_order(chain, found)
        _push(chain, stack, found, grants)
        _open(chain, stack, found, grants, closes)
    landing.remove_landed(chain, stack, found, grants)
    return {number: pull for number, pull in found.items() if number <= total}


def _require_base(chain: Chain) -> None:
    """The first pull request must show its own changeset, and nothing else."""
    repo = chain.repo
    base = landing.trunk_tip(repo, chain.remote, chain.trunk)
    bottom = chain.layers[0]
    if bottom.number == chain.landed + 1 and not repo.is_ancestor(bottom.parent, base):
        raise Blocked(
            f"The chain starts at {bottom.parent[:12]}, which {chain.remote}/{chain.trunk} lacks. Push it."
        )
    source = chain.stamp.source_commit
    if chain.landed or not repo.resolve(source):
        return
    if not repo.is_ancestor(repo.merge_base(base, source), bottom.parent):
        raise Blocked(
            f"The chain repeats commits that {chain.trunk} on {chain.remote} already has. "
            f"Carve it again with the base {chain.remote}/{chain.trunk}."
        )


def _require_same_order(chain: Chain, found: dict[int, Pull]) -> None:
    """A pull request keeps its branch, so a reorder would put its reviews on other code."""
    subjects = {layer.number: layer.own.subject for layer in chain.layers}
    for number, pull in found.items():
        moved = pull.title in subjects.values() and pull.title != subjects.get(number)
        if Mark.of(chain).replaces(pull) and (moved or number > chain.stamp.total):
            raise Blocked(
                f"The new plan moves or drops the changeset of #{pull.number}. Close that, and publish again."
            )
        # GitHub closes a pull request whose base is deleted, for good. Any other closing was meant.
        if pull.is_closed and pull.base_tip and number > chain.landed:
            raise Blocked(f"#{pull.number}, changeset {number}, was closed. Reopen it, or change the plan.")


def _push(chain: Chain, stack: Stack, found: dict[int, Pull], grants: Grants) -> None:
    due = theirs.updates(chain)
    opened = {number: pull for number, pull in found.items() if pull.is_open}
    new = [
        f"{layer.branch} into {_base_branch(chain, layer)}"
        for layer in chain.layers
        if layer.number not in opened
    ]
    opening = f"open pull requests from {', '.join(new)}"
    if due:
        pushing = f"push {', '.join(update.branch for update in due)}"
        grants.require("push", f"{pushing} and {opening}" if new else pushing)
    if new:
        grants.require("open-pr", opening)
    # Bases move first: a push that puts a head inside its old base would mark it merged.
    for layer in chain.layers:
        pull = opened.get(layer.number)
        if pull and pull.base != _base_branch(chain, layer):
            found[layer.number] = pulls.edit(
                stack.project, grants, pull.number, base=_base_branch(chain, layer)
            )
    if due:
        remotes.push(chain.repo, chain.remote, due)


def _open(chain: Chain, stack: Stack, found: dict[int, Pull], grants: Grants, closes: str) -> None:
    for layer in chain.layers:
        if layer.number not in found or not found[layer.number].is_open:
            body = stacks.body(layer, found, closes)
            base = _base_branch(chain, layer)
            found[layer.number] = pulls.create(
                stack.project, grants, branch=layer.branch, base=base, title=layer.own.subject, body=body
            )
    # Only now are all the numbers known that each body lists.
    for layer in chain.layers:
        pull = found[layer.number]
        body = stacks.body(layer, found, closes)
        if body != pull.body:
            title = layer.own.subject if Mark.of(layer).replaces(pull) else None
            found[layer.number] = pulls.edit(stack.project, grants, pull.number, title=title, body=body)


def _base_branch(chain: Chain, layer: Layer) -> str:
    return chain.trunk if layer is chain.layers[0] else chain.branch(layer.number - 1)
