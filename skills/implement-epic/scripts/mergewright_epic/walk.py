"""The walk: begin what is ready, read the graph again after each result, and close what is complete."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from mergewright.errors import Failure
from mergewright.files import Json
from mergewright.steps.model import OpenStep, Outcome, Waiting
from mergewright.steps.run import Run
from mergewright.text import progress, say
from mergewright_epic import children, closeout, drawing, report
from mergewright_epic.attempt import Attempt
from mergewright_epic.claims import Claimed, Claims
from mergewright_epic.graph import Graph, Standing, Status
from mergewright_epic.plan import Plan
from mergewright_ticket import trackers
from mergewright_ticket.trackers import Ticket


def body(run: Run, request: Json) -> Outcome:
    children.pass_on_answers(run)
    attempt = Attempt(run)
    try:
        outcome = Walk(run, attempt, Plan.load(request)).finish()
    except Failure:
        attempt.close()
        raise
    attempt.close()
    return outcome


class Walk:
    def __init__(self, run: Run, attempt: Attempt, plan: Plan) -> None:
        self.run, self.attempt, self.plan = run, attempt, plan
        self.tracker = trackers.connect(run.repo, run.config, plan.tracker)
        remote = plan.order.remote
        self.claims = Claims(run.repo, remote, run.grants, plan.claim_minutes) if remote else None
        self.renewal = self._next_renewal()
        self.running: dict[str, Ticket] = {}
        self.parked: dict[str, list[OpenStep]] = {}  # the open steps of those that wait for the host's agent
        self.results: queue.Queue[tuple[Ticket, BaseException | None]] = queue.Queue()

    def finish(self) -> Outcome:
        try:
            graph = self._walk()
        except Exception:
            while self.running:  # Children at work are not cut off because the tracker failed.
                with suppress(Exception):
                    self._collect()
            raise
        if self.parked:
            *steps, last = (step for one in graph.tickets.values() for step in self.parked.get(one.key, ()))
            # In a title, since a notice would go to whichever subagent's `submit` advanced the run.
            raise Waiting([*steps, replace(last, title=f"{last.title} (children: {self._tally(graph)})")])
        if self.claims:  # on children that ended, or were cancelled, in a subagent's hands
            self.claims.release(*self.plan.chosen(graph))
        children.add_costs(self.run, self.plan.chosen(graph))
        standings = {name: self._standing(graph, ticket) for name, ticket in graph.tickets.items()}
        return report.outcome(self.run.repo, graph, self.plan, standings)

    def _tally(self, graph: Graph) -> str:
        def status(child: Ticket) -> str:
            if child.key in self.parked:
                return "in hand"
            now = self._standing(graph, child).status
            return Status.WAITING if now is Status.READY else now

        return drawing.tally(sorted(status(one) for one in self.plan.chosen(graph) if not one.is_epic))

    def _walk(self) -> Graph:
        graph = self._read()
        while True:
            due = self._due(graph)
            while len(self.running) + len(self.parked) < self.plan.jobs and (ticket := next(due, None)):
                self.running[ticket.key] = ticket
                threading.Thread(target=self._follow, args=(graph, ticket), daemon=True).start()
            if not self.running:
                return graph
            if self._collect():
                graph = self._read()

    def _read(self) -> Graph:
        return Graph(self.tracker.family(self.plan.epic))

    def _due(self, graph: Graph) -> Iterator[Ticket]:
        """What can be worked on now. Those that are begun come first, so that --jobs bounds them too."""
        chosen = self.plan.chosen(graph)
        for ticket in sorted(chosen, key=lambda ticket: not self.attempt.has_begun(ticket)):
            taken = ticket.key in self.running or ticket.key in self.parked or self.attempt.has_ended(ticket)
            if not taken and self._workable(graph, ticket):
                yield ticket

    def _workable(self, graph: Graph, ticket: Ticket) -> bool:
        status = graph.standing(ticket).status
        if not ticket.is_epic:
            if status is Status.DONE:
                return children.has_loose_ends(self.run.repo, ticket)
            return status is Status.READY
        live = graph.live_children(ticket)
        child_at_work = any(one.parent == ticket.id for one in self.running.values())
        if status not in (Status.EPIC, Status.DONE) or child_at_work:
            return False
        return bool(live) and all(self._complete(graph, child) for child in live)

    def _complete(self, graph: Graph, child: Ticket) -> bool:
        """Being closed in the tracker is not enough while a closeout or a run of ours is still due."""
        due = graph.live_children(child) or children.has_loose_ends(self.run.repo, child)
        if due and not self.attempt.has_ended(child):
            return False
        return self._standing(graph, child).status in report.COMPLETE

    def _standing(self, graph: Graph, ticket: Ticket) -> Standing:
        return self.attempt.standing(ticket) or children.standing(self.run.repo, graph, ticket)

    def _collect(self) -> bool:
        """Wait for one ticket, keeping our claims alive. True if it ended, so that the graph may differ."""
        while True:
            if time.monotonic() >= self.renewal:
                self._renew()
            with suppress(queue.Empty):
                ticket, stop = self.results.get(timeout=max(self.renewal - time.monotonic(), 0))
                break
        del self.running[ticket.key]
        if isinstance(stop, Waiting):
            self.parked[ticket.key] = stop.steps
        elif stop:
            raise stop
        return stop is None

    def _next_renewal(self) -> float:
        return time.monotonic() + self.plan.claim_minutes * 60 / 4

    def _renew(self) -> None:
        self.renewal = self._next_renewal()
        for ticket in self.running.values():
            try:
                if self.claims and not ticket.is_epic:
                    self.claims.take(ticket)
            except Failure as error:
                say(f"Could not extend the claim on {ticket.id}: {error}")

    def _follow(self, graph: Graph, ticket: Ticket) -> None:
        try:
            self.attempt.note_ended(ticket, self._work(graph, ticket))
        except BaseException as stop:
            self.results.put((ticket, stop))
        else:
            self.results.put((ticket, None))

    def _work(self, graph: Graph, ticket: Ticket) -> Standing | None:
        """The ticket's standing, if the tracker and its own run will not tell it."""
        try:
            if ticket.is_epic:
                return closeout.close(self.run, self.plan.order, self.tracker, graph, ticket)
            self._deliver(ticket)
        except Claimed as error:
            return Standing(Status.CLAIMED, str(error))
        except Failure as error:
            return Standing(Status.BLOCKED, str(error))
        return None

    def _deliver(self, child: Ticket) -> None:
        first = not self.attempt.has_begun(child)
        if self.claims:
            self.claims.take(child, by_force=first and child.key in self.plan.take_over)
        if first:
            progress(f"Ticket {child.id} …")
            children.begin(self.run, self.plan.order, child)
            self.attempt.note_begun(child)
        children.advance(self.run, child)
        if self.claims:
            self.claims.release(child)
