"""Is a chain still the one that was proven? Reads only."""

from collections.abc import Iterator

from mergewright import commits, shapes
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.text import count, one_line
from mergewright_carve.chain.chains import Chain, source_tip


def faults(chain: Chain, landed: int) -> Iterator[str]:
    """What a restack cannot mend."""
    stamp = chain.stamp
    if len({layer.stamp.carving for layer in chain.layers}) > 1:
        yield "its branches come from different plans; run `create` again"
        return
    present = {layer.number for layer in chain.layers}
    for number in range(landed + 1, stamp.total + 1):
        name = f"{chain.source}-{number}"
        if name in chain.others:
            yield f"{name} does not hold changeset {number}; to reorder, edit the plan and run `create`"
        elif number not in present:
            yield f"{name} is missing; if it was merged, run `restack`"
    if source_moved(chain):
        yield f"{chain.source} has moved on from {stamp.source_commit[:12]}; carve it again"


def source_moved(chain: Chain) -> bool:
    repo, source = chain.repo, source_tip(chain.repo, chain.source, chain.remote)
    if not source or commits.read(repo, source).tree == chain.stamp.source_tree:
        return False
    # A remote copy that is merely behind what was carved says nothing.
    return bool(repo.tip(chain.source)) or repo.is_ancestor(chain.stamp.source_commit, source)


def drift(chain: Chain) -> Iterator[str]:
    """What has moved since the last proof. A restack proves it again."""
    below = None
    for layer in chain.layers:
        sealed = (layer.stamp.before, layer.stamp.after)
        if below and below.number + 1 == layer.number and layer.parent != below.tip.oid:
            yield f"{layer.branch} is not on the tip of {below.branch}; run `restack`"
        elif (commits.read(chain.repo, layer.parent).tree, layer.own.tree) != sealed:
            yield f"{layer.branch} was amended or rebased; run `restack`"
        below = layer
    bottom = chain.layers[0]
    if bottom.number == chain.landed + 1 and not chain.in_base(bottom.parent):
        yield f"{bottom.branch} starts outside {chain.stamp.base}; fetch it, or run `restack --onto-base`"


def problems(chain: Chain) -> list[str]:
    return [*faults(chain, chain.landed), *drift(chain)]


def refuse(chain: Chain, found: list[str]) -> None:
    if found:
        raise Blocked(
            shapes.problem_list(f"The chain of {chain.source} is not proven", found), problems=found
        )


def facts(chain: Chain) -> Json:
    end = chain.layers[-1].tip
    return {
        "source": chain.source,
        "base": chain.stamp.base,
        "branches": [layer.branch for layer in chain.layers],
        "head": end.oid,
        "equals_source": end.tree == chain.stamp.source_tree,
        "landed": chain.landed,
        "fixes": [
            {"branch": layer.branch, "commit": fix.oid, "subject": one_line(fix.subject)}
            for layer in chain.layers
            for fix in layer.fixes
        ],
        "edited": sorted({path for layer in chain.layers for path in layer.stamp.edited}),
    }


def claim(chain: Chain) -> str:
    """What is proven of a chain that has no problems."""
    found, source = facts(chain), f"{chain.source} ({chain.stamp.source_commit[:8]})"
    if found["equals_source"]:
        return f"The chain ends in exactly the tree of {source}."
    added = [count(len(found["fixes"]), "fix commit")] if found["fixes"] else []
    added += [f"edits by hand to {', '.join(found['edited'])}"] if found["edited"] else []
    plus = f" plus {' and '.join(added)}" if added else ""
    return f"The chain ends in {source}{plus}, on the base as it was at {chain.layers[0].parent[:8]}."
