"""What a run keeps of its planning when new rules set its journal aside. None of it is a verdict."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field

from mergewright import codec
from mergewright.errors import Failure
from mergewright.files import Json
from mergewright.steps.run import Run
from mergewright.steps.stored import Stored
from mergewright.text import digest
from mergewright_carve.chain import chains
from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.plans import Plan
from mergewright_carve.request.order import Order


@dataclass
class Progress:
    accepted: dict[str, Plan] = field(default_factory=dict)  # the agent's plans, by scope and step
    built_for: str | None = None  # the `request_id` of the chain that this run last built


def of(run: Run) -> Stored[Progress]:
    return run.store.lasting("carve", Progress)


def scope_name(branch: Branch, wishes: list[object]) -> str:
    """Planning begins again for another source, base, or wish of the user's."""
    return f"plan-{digest([branch.fork, branch.head, *wishes], 6)}"


def request_id(source_commit: str | None, wishes: list[object]) -> str:
    return digest([source_commit, wishes])


def from_format_1(run: Run, journal: Json) -> None:
    """Take both out of a journal of format 1, in whichever scope the carve ran."""
    with of(run).editing() as progress:
        for key, value in journal.items():
            scope, name = ["", *key.split("/")][-2:]
            if name == "created":
                progress.built_for = value
            elif scope.startswith("plan-") and name.startswith("plan-"):
                progress.accepted[f"{scope}/{name}"] = codec.decode(Plan, value["value"])


def rename_for_given_plan(run: Run, order: Order, as_written: Json) -> None:
    """Format 1 derived names from the user's plan as it was written; we do from the tidied one."""
    old_wishes: list[object] = [as_written, order.changesets, order.max_lines]
    source = chains.source_tip(run.repo, order.source, order.remote)
    with of(run).editing() as progress, suppress(Failure):  # With no source, nothing is left to plan.
        if progress.built_for == request_id(source, old_wishes):
            progress.built_for = request_id(source, order.wishes)
        branch = Branch.find(run.repo, order.base, order.source)
        old, new = scope_name(branch, old_wishes), scope_name(branch, order.wishes)
        progress.accepted = {key.replace(old, new): plan for key, plan in progress.accepted.items()}
        if old != new and (run.folder / old).exists():
            shutil.copytree(run.folder / old, run.folder / new, dirs_exist_ok=True)
