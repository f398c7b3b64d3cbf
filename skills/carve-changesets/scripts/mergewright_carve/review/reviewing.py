"""The workflow's second part: each changeset through the fix loop, from the bottom, restacking as it goes."""

from functools import partial
from pathlib import Path

from mergewright import shapes
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.review.change import Change
from mergewright.review.finding import Finding
from mergewright.review.findings import same_cause
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import digest, fence
from mergewright_carve import settings
from mergewright_carve.chain import prefixes, refs, verify
from mergewright_carve.chain.chains import Chain, Layer
from mergewright_carve.request.order import Order
from mergewright_carve.review import conflicts
from mergewright_carve.review.conflicts import Conflict, Resolver
from mergewright_carve.review.restack import restack
from mergewright_fix.loop import converge, tidy

_BRIEF = Path(__file__).parents[3] / "references/conflict.md"


def reviewed(run: Run, order: Order, chain: Chain) -> Chain:
    """The chain with its fixes, once the tip of every changeset has a clean review."""
    chain = proven(run, chain)
    for index in range(len(chain.layers)):
        if (layer := chain.layers[index]).empty:
            continue
        review = run.recall(_name(order, layer.tip.oid)) or _converged(run, order, chain, layer)
        keep(run, layer.number, review)
        if review["head"] != layer.tip.oid:
            refs.move(run.repo, chain.source, "fix", {layer.branch: (layer.tip.oid, review["head"])})
            chain = proven(run, chain.again())
        if chain.layers[index].fixes:
            tidy(run, review["head"])
    conflicts.sweep(chain)
    return chain


def latest(run: Run, number: int) -> Json | None:
    """A changeset's last review, which may be of an earlier head."""
    review: Json | None = run.recall(f"review-{number}")
    return review


def keep(run: Run, number: int, review: Json) -> None:
    """A later reviewer may not mention what an earlier one deferred, so that is carried over."""
    earlier = latest(run, number) or {}
    deferred = review.get("deferred", [])
    carried = [
        old
        for old in earlier.get("deferred", [])
        if not any(same_cause(Finding.read(old), Finding.read(new)) for new in deferred)
    ]
    if (review := review | {"deferred": carried + deferred}) != earlier:
        run.record(f"review-{number}", review)


def proven(run: Run, chain: Chain) -> Chain:
    """Restacked, if anything has moved."""
    chain = restack(chain, resolver(run)) if verify.problems(chain) else refs.adopt(chain)
    verify.refuse(chain, verify.problems(chain))
    return chain


def compared(run: Run, order: Order, chain: Chain) -> Chain:
    """Until part of it lands, the chain's end must print what the source does."""
    command = order.compare
    if command is None:
        command = settings.compare(run.config, run.state.request["trusted"])
    if command and not chain.landed:
        run.grants.require("run-code", "compare a command's output at the source and the chain's end")
        if difference := prefixes.difference(chain, order.checks, command):
            raise Blocked(
                f"{difference}\nIf the fixes were meant to change it, start again with --no-compare."
            )
    return chain


def resolver(run: Run) -> Resolver:
    return lambda conflict: str(run.ask(conflict.name, Json, partial(_conflict_step, conflict)).value["tree"])


def change_of(order: Order, chain: Chain, layer: Layer) -> Change:
    """A changeset is judged as one step: not for what the steps after it will bring."""
    goal = f"Changeset {layer.number} of {layer.stamp.total} in a stack: {layer.own.subject}"
    goal = "\n".join(
        filter(None, [goal, layer.description, order.goal and f"The stack is for: {order.goal}"])
    )
    later = [above.own.subject for above in chain.layers if above.number > layer.number]
    non_goals = [f"Callers, tests or docs that later changesets bring: {'; '.join(later)}"] if later else []
    # The base may have been merged into the lowest branch.
    merged_in = [fix.parents[1] for fix in layer.fixes if fix.parents[1:] and layer is chain.layers[0]]
    in_base = filter(chain.in_base, merged_in)
    return Change([layer.parent, *in_base][-1], layer.tip.oid, goal, [], non_goals, order.checks)


def _converged(run: Run, order: Order, chain: Chain, layer: Layer) -> Json:
    child = run.scope(f"changeset-{layer.number}", ["run-code"])
    loop = converge(child, change_of(order, chain, layer))
    if not loop.clean_review:
        raise Blocked(
            f"{layer.branch} still needs changes; the last attempt is {loop.head[:12]}. Commit a fix on "
            f"{layer.branch}, and go on.\n{loop.describe()}",
            loop=loop.json(),
        )
    return run.once(_name(order, loop.head), Json, loop.clean_review.json)


def _name(order: Order, head: str) -> str:
    return f"converged-{head}-{digest([order.checks.setup, order.checks.commands])}"


def _conflict_step(conflict: Conflict) -> Step[Json]:
    fields = {"what": conflict.what, "paths": fence("\n".join(conflict.merge.conflicts))}
    schema, folder = shapes.obj({"summary": shapes.TEXT}), conflict.open()

    def check(_: Json) -> Json:
        return {"tree": conflict.resolution()}

    return Step("conflict", "Resolve a conflict", _BRIEF, fields, schema, folder, writes=True, check=check)
