"""The stage in a run: each changeset through the fix loop, from the bottom, restacking as it goes."""

from pathlib import Path

from mergewright import shapes
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.review.change import Change
from mergewright.review.result import Review
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import digest, fence
from mergewright_carve import settings
from mergewright_carve.chain import prefixes, refs, verify
from mergewright_carve.chain.chains import Chain, Layer
from mergewright_carve.chain.refs import Move
from mergewright_carve.request.order import Order
from mergewright_carve.review import conflicts, reviews
from mergewright_carve.review.conflicts import Conflict, Resolver
from mergewright_carve.review.restack import restack
from mergewright_fix.loop import converge, tidy

_BRIEF = Path(__file__).parents[3] / "references/conflict.md"


def reviewed(run: Run, order: Order, chain: Chain) -> Chain:
    """The chain with its fixes, once the tip of every changeset has a clean review."""
    chain = proven(run, chain)
    for index in range(len(chain.layers)):  # by index, since each fix rebuilds the layers above
        layer = chain.layers[index]
        if layer.empty:
            continue
        review = _clean_review(run, order, chain, layer)
        with reviews.of(run).editing() as kept:
            kept.update(layer.number, review)
        if review.head != layer.tip.oid:
            refs.move(run.repo, chain.source, "fix", {layer.branch: Move(layer.tip.oid, review.head)})
            chain = proven(run, chain.reloaded())
        if chain.layers[index].fixes:
            tidy(run, review.head)
    conflicts.sweep(chain)
    return chain


def proven(run: Run, chain: Chain) -> Chain:
    """Restacked, if anything has moved."""
    chain = restack(chain, resolver(run)) if verify.problems(chain) else refs.adopt(chain)
    verify.refuse(chain, verify.problems(chain))
    return chain


def require_same_output(run: Run, order: Order, chain: Chain) -> None:
    """Until part of it lands, the chain's end must print what the source does."""
    command = order.compare
    if command is None:
        command = settings.compare(run.config, run.state.trusted)
    if not command or chain.landed:
        return
    run.grants.require("run-code", "compare a command's output at the source and the chain's end")
    if difference := prefixes.difference(chain, order.checks, command):
        raise Blocked(f"{difference}\nIf the fixes were meant to change it, start again with --no-compare.")


def resolver(run: Run) -> Resolver:
    """Has an agent resolve each conflict."""

    def resolve(conflict: Conflict) -> str:
        return run.ask(conflict.name, str, lambda: _conflict_step(conflict)).value

    return resolve


def change_of(order: Order, chain: Chain, layer: Layer) -> Change:
    """A changeset is judged as one step: not for what the steps after it will bring."""
    goal = [f"Changeset {layer.number} of {layer.stamp.total} in a stack: {layer.own.subject}"]
    if layer.description:
        goal.append(layer.description)
    if order.goal:
        goal.append(f"The stack is for: {order.goal}")
    later = [above.own.subject for above in chain.layers if above.number > layer.number]
    non_goals = [f"Callers, tests or docs that later changesets bring: {'; '.join(later)}"] if later else []
    return Change(_review_base(chain, layer), layer.tip.oid, "\n".join(goal), [], non_goals, order.checks)


def _review_base(chain: Chain, layer: Layer) -> str:
    """The commit below a changeset or, if the base was merged into the lowest, the latest one merged."""
    if layer is chain.layers[0]:
        for fix in reversed(layer.fixes):
            if len(fix.parents) > 1 and chain.in_base(fix.parents[1]):
                return fix.parents[1]
    return layer.parent


def _clean_review(run: Run, order: Order, chain: Chain, layer: Layer) -> Review:
    """Of the layer's tip, or of that with fixes on top."""
    checks = digest([order.checks.setup, order.checks.commands])
    if earlier := reviews.of(run).read().clean.get(f"{layer.tip.oid}-{checks}"):
        return earlier
    loop = converge(run.scope(f"changeset-{layer.number}", ["run-code"]), change_of(order, chain, layer))
    if not loop.clean_review:
        raise Blocked(
            f"{layer.branch} still needs changes; the last attempt is {loop.head[:12]}. Commit a fix on "
            f"{layer.branch}, and go on.\n{loop.describe()}",
            loop=loop.json(),
        )
    with reviews.of(run).editing() as kept:
        return kept.clean.setdefault(f"{loop.head}-{checks}", loop.clean_review)


def _conflict_step(conflict: Conflict) -> Step[str]:
    def check(_: Json) -> str:
        return conflict.resolution()

    fields = {"what": conflict.what, "paths": fence("\n".join(conflict.merge.conflicts))}
    schema = shapes.obj({"summary": shapes.TEXT})
    folder = conflict.open()
    return Step("conflict", "Resolve a conflict", _BRIEF, fields, schema, folder, writes=True, check=check)
