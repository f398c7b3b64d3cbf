"""The workflow's first part: a draft, the agent's edits, and repairs until every prefix passes."""

from pathlib import Path

from mergewright import files, shapes
from mergewright.codec import UNTYPED
from mergewright.errors import Invalid, Usage
from mergewright.files import Json
from mergewright.review.change import purpose
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import digest, fence
from mergewright_carve import settings
from mergewright_carve.chain.create import proven_trees
from mergewright_carve.plan import claims, listing, plans
from mergewright_carve.plan.draft.cutting import draft
from mergewright_carve.plan.inventory import Branch
from mergewright_carve.plan.repair import Repair
from mergewright_carve.request.order import Order

_BRIEF = Path(__file__).parents[3] / "references/plan.md"
_OFFERS = 2  # repairs that the agent is shown; a later one is simply taken


def planned(run: Run, order: Order) -> Json:
    """A plan whose every prefix has passed the checks."""
    branch = Branch.find(run.repo, order.base, order.source)
    asked = [branch.fork, branch.head, order.plan, order.changesets, order.max_lines]
    run = run.scope(f"plan-{digest(asked, 6)}")
    plan = order.plan or run.once("draft", UNTYPED, lambda: _draft(run, order, branch))
    if order.edit and not order.plan:
        plan = _edited(
            run, order, branch, plan, "draft", "This is a draft, made by code. No check has run on it."
        )
    for offer in range(1, _OFFERS + 1):
        plan, notes = _repaired(run, order, branch, plan)
        if not (notes and order.edit):
            return plan
        why = "Some prefixes failed the checks, so changes were moved earlier. All pass now; mend any titles."
        plan = _edited(run, order, branch, plan, f"repair-{offer}", f"{why}\n{fence(chr(10).join(notes))}")
    return _repaired(run, order, branch, plan)[0]


def _draft(run: Run, order: Order, branch: Branch) -> Json:
    budget = order.max_lines or settings.max_lines(run.config)
    return plans.of(branch, draft(branch, branch.files(), budget, order.changesets))


def _repaired(run: Run, order: Order, branch: Branch, plan: Json) -> tuple[Json, list[str]]:
    def work() -> tuple[Json, list[str]]:
        if order.checks.commands:
            run.grants.require("run-code", "run the project's checks on each changeset")
        repair = Repair(branch, branch.files(), order.checks)
        green = repair.green(claims.resolve(plan, repair.files))
        return plans.of(branch, green) if repair.notes else plan, repair.notes

    repaired, notes = run.once(
        f"repair-{digest([plan, order.checks.setup, order.checks.commands])}", UNTYPED, work
    )
    return repaired, notes


def _edited(run: Run, order: Order, branch: Branch, plan: Json, name: str, note: str) -> Json:
    folder = run.folder / name
    path = folder / "plan.json"

    def lay_out() -> str:
        found = branch.files()
        files.write(folder / "inventory.txt", listing.text(listing.rows(found)) + "\n")
        files.save(path, {key: value for key, value in plan.items() if key != "format"})
        return plans.table(plans.summaries(claims.resolve(plan, found)))

    def check(_: Json) -> Json:
        try:
            edited = plans.read(path)
        except Usage as error:
            raise Invalid(str(error)) from None
        if (edited["base"], edited["source"]) != (plan["base"], plan["source"]):
            raise Invalid(f"Leave `base` and `source` in {path} as they were.")
        proven_trees(branch, claims.resolve(edited, branch.files()))
        return edited

    def step() -> Step[Json]:
        fields = {
            "purpose": purpose(order.goal or f"Split {order.source}", order.criteria, []),
            "note": note,
            "table": fence(run.once(f"lay-out-{name}", UNTYPED, lay_out)),
            "range": f"{branch.fork[:12]}..{branch.head[:12]}",
            "budget": str(order.max_lines or settings.max_lines(run.config)),
        }
        schema = shapes.obj({"summary": shapes.TEXT})
        return Step("plan", "Improve the plan", _BRIEF, fields, schema, folder, writes=True, check=check)

    return run.ask(f"plan-{name}", Json, step).value
