"""Each child is an ordinary run of implement-ticket, which the epic begins, watches and hands over."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mergewright import files, shapes
from mergewright.git import Repo
from mergewright.steps import briefs, machine, worker
from mergewright.steps.model import OpenStep, OtherRun, Step, Waiting
from mergewright.steps.run import Run
from mergewright.steps.state import Phase, State
from mergewright.steps.store import Store
from mergewright.text import slug
from mergewright_epic.graph import Graph, Standing, Status
from mergewright_ticket import cli as ticket_cli
from mergewright_ticket.order import GRANTS, Order
from mergewright_ticket.trackers import Ticket

if TYPE_CHECKING:  # Imported where it is used, since `next` does without it.
    from mergewright_ticket.close.result import Result

BRIEFS = Path(__file__).parents[2] / "references"
_TICKET_SKILL = Path(ticket_cli.__file__).parents[2]
OUTSIDE = "completed outside this clone's runs; closeout checks its criteria"


def store_of(repo: Repo, child: Ticket) -> Store:
    return machine.store_for(repo, ticket_cli.WORKFLOW, child.id)


def state_of(repo: Repo, child: Ticket) -> State | None:
    store = store_of(repo, child)
    return store.load() if store.exists() else None


def result_of(repo: Repo, child: Ticket) -> "Result":
    """What the child's run last ended with."""
    from mergewright_ticket.close.result import Result

    state = state_of(repo, child)
    return Result.of(state.result) if state else Result()


def has_loose_ends(repo: Repo, child: Ticket) -> bool:
    """A merge can close the ticket before its run has verified the delivery and cleaned up."""
    state = state_of(repo, child)
    if not state or state.status == Status.MERGED:
        return False
    result = result_of(repo, child)
    return state.phase is Phase.WORKING or bool(result.merged or result.prs or result.crash)


def begin(run: Run, order: Order, child: Ticket) -> None:
    """As `ticket start` would, with no grant that the epic lacks. An earlier run is resumed."""
    request = replace(ticket_cli.request(child, order, ()), reuse=not _reopened(run.repo, child))
    grants = [name for name in GRANTS if run.grants.has(name)]
    *launcher, last = run.state.command
    command = [*launcher, "ticket" if last == "epic" else str(_TICKET_SKILL / "scripts/run.py")]
    machine.begin(
        run.repo, ticket_cli.WORKFLOW, request, grants=grants, agents=run.state.agents, command=command
    )


def advance(run: Run, child: Ticket) -> None:
    """Take the child's run to its end, or raise `Waiting` with what the host's agent must hand out."""
    store = store_of(run.repo, child)
    worker.settle(store, ticket_cli.WORKFLOW, headless=run.headless)
    state = store.load()
    if state.phase is Phase.ENDED:
        return
    # Reviews that the child's subagent could not hand out itself come to the host as they are.
    fresh = [step for step in state.steps if step.fresh]
    steps = fresh or [_hand_over(run, store, state, child)]
    raise Waiting([replace(step, watch=OtherRun(store.id, state.updated)) for step in steps])


def _hand_over(run: Run, store: Store, state: State, child: Ticket) -> OpenStep:
    fields = {"skill": str(_TICKET_SKILL / "SKILL.md"), "next": briefs.command(store, state, "next")}
    folder = Path(state.steps[0].cwd) if state.steps else run.repo.here
    step: Step[None] = Step(
        "child",
        f"Ticket {child.id}",
        BRIEFS / "child.md",
        fields,
        shapes.obj(),
        folder,
        writes=True,
        fresh=True,
    )
    return briefs.issue(run.store, run.state, slug(child.id), step, "")


def pass_on_answers(run: Run) -> None:
    """An answer to a child's step is that run's to check. A hand-over has none: the run is the truth."""
    for step in run.state.steps:
        submitted = run.store.submitted(step.id)
        if step.watch and submitted.exists():
            theirs = Store(run.repo, step.watch.run).submitted(step.id)
            if step.kind != "child" and theirs.parent.exists():
                submitted.replace(theirs)
            submitted.unlink(missing_ok=True)


def add_costs(run: Run, tickets: list[Ticket]) -> None:
    """The epic's cost includes its children's. A call keeps its name, so it counts once."""
    for ticket in tickets:
        for call in store_of(run.repo, ticket).folder.glob("usage/*.json"):
            if not (copy := run.store.folder / "usage" / call.name).exists():
                files.write(copy, call.read_bytes())


def status_command(repo: Repo, child: Ticket) -> str | None:
    state = state_of(repo, child)
    return briefs.command(store_of(repo, child), state, "status") if state and state.blocked else None


def standing(repo: Repo, graph: Graph, ticket: Ticket) -> Standing:
    """The tracker's word, with what this clone's run of the ticket adds to it."""
    tracked = graph.standing(ticket)
    if ticket.is_epic or tracked.status not in (Status.READY, Status.DONE):
        return tracked
    state = state_of(repo, ticket)
    if tracked.status is Status.DONE and not (state and result_of(repo, ticket).merged):
        return Standing(Status.DONE, OUTSIDE)
    if not state or _reopened(repo, ticket):
        return tracked
    if state.phase is not Phase.ENDED or not state.outcome:
        return Standing(Status.WORKING)
    if state.status != Status.MERGED:
        return Standing(Status(state.status), state.outcome.text)
    if ticket.state == "done":
        return tracked
    return Standing(Status.MERGED, "still open: close it, or grant move-ticket")


def _reopened(repo: Repo, child: Ticket) -> bool:
    return child.state == "open" and result_of(repo, child).ticket_state == "done"
