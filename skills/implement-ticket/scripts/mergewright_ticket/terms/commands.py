"""The user's commands about a run's terms: `revise` and `approve`."""

import argparse
from functools import partial

from mergewright.cli import App, Output
from mergewright.errors import Usage
from mergewright.steps import verbs
from mergewright.steps.store import Store
from mergewright.steps.workflow import Workflow


def add(app: App, workflow: Workflow) -> None:
    revise = app.command(
        "revise", "add the user's follow-up or answer, and go on", partial(_revise, workflow)
    )
    revise.add_argument("run")
    revise.add_argument("text")
    approve = app.command("approve", "for a person: approve drafted terms", partial(_approve, workflow))
    approve.add_argument("run", nargs="?")
    verbs.add_wait(revise)
    verbs.add_wait(approve)


def _revise(workflow: Workflow, args: argparse.Namespace) -> Output:
    from mergewright_ticket.request import follow_ups
    from mergewright_ticket.state import TicketState

    text = args.text.strip()
    if not text:
        raise Usage("The follow-up is empty. Say what is to change.")

    def add_text(store: Store) -> None:
        if TicketState.load(store).delivery.landed:
            raise Usage(f"Run {store.id} is merged. Give the follow-up to a new run, with `start --task`.")
        follow_ups.add(store, text)

    return verbs.restart(workflow, args, add_text)


def _approve(workflow: Workflow, args: argparse.Namespace) -> Output:
    from mergewright_ticket.state import TicketState

    def approve(store: Store) -> None:
        state = TicketState.load(store)
        if not state.proposed:
            raise Usage(f"Run {store.id} has no terms that wait for approval.")
        state.approved = state.proposed
        state.save(store)

    return verbs.restart(workflow, args, approve)
