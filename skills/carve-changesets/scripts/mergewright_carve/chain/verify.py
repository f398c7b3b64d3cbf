"""Is a chain still the one that was proven? Reads only."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from mergewright import commits, shapes
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.text import count, one_line
from mergewright_carve.chain.chains import Chain, source_tip


@dataclass(frozen=True)
class Fix:
    branch: str
    commit: str
    subject: str


@dataclass(frozen=True)
class Verified:
    """How a chain's end relates to its source."""

    source: str
    base: str
    branches: list[str]
    head: str
    equals_source: bool
    landed: int
    fixes: list[Fix]
    edited: list[str]  # paths that were amended or had conflicts
    source_commit: str
    start: str  # the commit below the lowest branch

    @classmethod
    def of(cls, chain: Chain) -> "Verified":
        end = chain.layers[-1].tip
        fixes = [
            Fix(layer.branch, fix.oid, one_line(fix.subject)) for layer in chain.layers for fix in layer.fixes
        ]
        return cls(
            source=chain.source,
            base=chain.stamp.base,
            branches=[layer.branch for layer in chain.layers],
            head=end.oid,
            equals_source=end.tree == chain.stamp.source_tree,
            landed=chain.landed,
            fixes=fixes,
            edited=sorted({path for layer in chain.layers for path in layer.stamp.edited}),
            source_commit=chain.stamp.source_commit,
            start=chain.layers[0].parent,
        )

    def json(self) -> Json:
        data = asdict(self)
        del data["source_commit"], data["start"]  # only `claim` names these
        return data

    def claim(self) -> str:
        """What is proven, provided that the chain has no problems."""
        source = f"{self.source} ({self.source_commit[:8]})"
        if self.equals_source:
            return f"The chain ends in exactly the tree of {source}."
        added = []
        if self.fixes:
            added.append(count(len(self.fixes), "fix commit"))
        if self.edited:
            added.append(f"edits by hand to {', '.join(self.edited)}")
        plus = f" plus {' and '.join(added)}" if added else ""
        return f"The chain ends in {source}{plus}, on the base as it was at {self.start[:8]}."


def problems(chain: Chain) -> list[str]:
    return faults(chain, chain.landed) + drift(chain)


def refuse(chain: Chain, found: list[str]) -> None:
    """Raise `Blocked` if any problems were found."""
    if found:
        heading = f"The chain of {chain.source} is not proven"
        raise Blocked(shapes.problem_list(heading, found), problems=found)


def faults(chain: Chain, landed: int) -> list[str]:
    """The problems that a restack cannot mend."""
    if len({layer.stamp.carving for layer in chain.layers}) > 1:
        return ["its branches come from different plans; run `create` again"]
    found = list(_missing_changesets(chain, landed))
    if source_moved(chain):
        found.append(f"{chain.source} has moved on from {chain.stamp.source_commit[:12]}; carve it again")
    return found


def drift(chain: Chain) -> list[str]:
    """What has moved since the last proof. A restack proves it again."""
    found = list(_moved_layers(chain))
    bottom = chain.layers[0]
    if bottom.number == chain.landed + 1 and not chain.in_base(bottom.parent):
        advice = "fetch it, or run `restack --onto-base`"
        found.append(f"{bottom.branch} starts outside {chain.stamp.base}; {advice}")
    return found


def source_moved(chain: Chain) -> bool:
    repo = chain.repo
    source = source_tip(repo, chain.source, chain.remote)
    if not source or commits.read(repo, source).tree == chain.stamp.source_tree:
        return False
    # A remote copy that is merely behind what was carved says nothing.
    return bool(repo.tip(chain.source)) or repo.is_ancestor(chain.stamp.source_commit, source)


def _missing_changesets(chain: Chain, landed: int) -> Iterator[str]:
    present = {layer.number for layer in chain.layers}
    for number in range(landed + 1, chain.stamp.total + 1):
        name = chain.branch(number)
        if name in chain.others:
            yield f"{name} does not hold changeset {number}; to reorder, edit the plan and run `create`"
        elif number not in present:
            yield f"{name} is missing; if it was merged, run `restack`"


def _moved_layers(chain: Chain) -> Iterator[str]:
    below = None
    for layer in chain.layers:
        sealed = (layer.stamp.before, layer.stamp.after)
        if below and below.number + 1 == layer.number and layer.parent != below.tip.oid:
            yield f"{layer.branch} is not on the tip of {below.branch}; run `restack`"
        elif (commits.read(chain.repo, layer.parent).tree, layer.own.tree) != sealed:
            yield f"{layer.branch} was amended or rebased; run `restack`"
        below = layer
