"""The stage in a run: a draft, the agent's edits, and repairs until every prefix passes."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mergewright import files, shapes
from mergewright.errors import Invalid, Usage
from mergewright.files import Json
from mergewright.review.change import purpose
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import digest, fence
from mergewright_carve import settings
from mergewright_carve.plan import changesets, claims, listing, plans, progress, trees
from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.draft.cutting import draft
from mergewright_carve.plan.plans import Plan
from mergewright_carve.plan.repair import Repair
from mergewright_carve.request.order import Order

_BRIEF = Path(__file__).parents[3] / "references/plan.md"
_OFFERS = 2  # repairs that the agent is shown; a later one is simply taken
_DRAFTED = "This is a draft, made by code. No check has run on it."
_REPAIRED = "Some prefixes failed the checks, so changes were moved earlier. All pass now; mend any titles."


@dataclass(frozen=True)
class Repaired:
    plan: Plan
    moves: list[str]  # empty if the plan passed as it was


def planned(run: Run, order: Order) -> Plan:
    """A plan whose every prefix has passed the checks."""
    branch = Branch.find(run.repo, order.base, order.source)
    planner = _Planner(run.scope(progress.scope_name(branch, order.wishes)), order, branch)
    plan = order.plan or planner.drafted()
    for offer in range(1, _OFFERS + 1):
        repaired = planner.repaired(plan)
        if not (repaired.moves and order.edit):
            return repaired.plan
        moves = fence("\n".join(repaired.moves))
        plan = planner.edited(repaired.plan, f"repair-{offer}", f"{_REPAIRED}\n{moves}")
    return planner.repaired(plan).plan


@dataclass(frozen=True)
class _Planner:
    run: Run
    order: Order
    branch: Branch

    @property
    def _max_lines(self) -> int:
        return self.order.max_lines or settings.max_lines(self.run.config)

    def drafted(self) -> Plan:
        def make() -> Plan:
            drafted = draft(self.branch, self.branch.files(), self._max_lines, self.order.changesets)
            return changesets.as_plan(self.branch, drafted)

        plan = self.run.once("draft", Plan, make)
        return self.edited(plan, "draft", _DRAFTED) if self.order.edit else plan

    def repaired(self, plan: Plan) -> Repaired:
        checks = self.order.checks

        def make() -> Repaired:
            if checks.commands:
                self.run.grants.require("run-code", "run the project's checks on each changeset")
            repair = Repair(self.branch, self.branch.files(), checks)
            green = repair.green(claims.resolve(plan, repair.files))
            return Repaired(changesets.as_plan(self.branch, green) if repair.notes else plan, repair.notes)

        return self.run.once(f"repair-{digest([plan.json(), checks.setup, checks.commands])}", Repaired, make)

    def edited(self, plan: Plan, name: str, note: str) -> Plan:
        """The plan as the agent leaves it. That is kept, so that new rules do not ask again."""
        stored = progress.of(self.run)
        key = f"{self.run.path[-1]}/plan-{name}"
        if accepted := stored.read().accepted.get(key):
            return accepted
        answer = self.run.ask(f"plan-{name}", Plan, lambda: self._step(plan, name, note))
        with stored.editing() as kept:
            kept.accepted[key] = answer.value
        return answer.value

    def _step(self, plan: Plan, name: str, note: str) -> Step[Plan]:
        folder = self.run.folder / name
        path = folder / "plan.json"

        def check(_: Json) -> Plan:
            try:
                edited = plans.read(path)
            except Usage as error:
                raise Invalid(str(error)) from None
            if (edited.base, edited.source) != (plan.base, plan.source):
                raise Invalid(f"Leave `base` and `source` in {path} as they were.")
            trees.proven(self.branch, claims.resolve(edited, self.branch.files()))
            return edited

        table = self.run.once(f"lay-out-{name}", str, lambda: self._lay_out(plan, path))
        fields = {
            "purpose": purpose(self.order.goal or f"Split {self.order.source}", self.order.criteria, []),
            "note": note,
            "table": fence(table),
            "range": f"{self.branch.fork[:12]}..{self.branch.head[:12]}",
            "budget": str(self._max_lines),
        }
        schema = shapes.obj({"summary": shapes.TEXT})
        return Step("plan", "Improve the plan", _BRIEF, fields, schema, folder, writes=True, check=check)

    def _lay_out(self, plan: Plan, path: Path) -> str:
        """Write the files that the agent works on, and give the plan's table."""
        changed = self.branch.files()
        files.write(path.with_name("inventory.txt"), listing.text(changed) + "\n")
        shown = claims.resolve(plan, changed)
        if path.exists():
            # The step was open when the journal was set aside. The edits stay, even half-made ones.
            with suppress(Invalid, Usage):
                shown = claims.resolve(plans.read(path), changed)
        else:
            files.save(path, plan.json())
        return changesets.table(changesets.summaries(shown))
