"""An epic's tickets as a graph: what is ready, and why the rest is not."""

import graphlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from mergewright.text import clip
from mergewright_ticket.trackers import Blocker, Ticket

_SHOWN = 6


class Status(StrEnum):
    # What the graph tells
    DONE = "done"
    CANCELLED = "cancelled"
    READY = "ready"
    WAITING = "waiting"  # for an open ticket
    STUCK = "stuck"  # no waiting will help
    ELSEWHERE = "elsewhere"  # filed in another repository
    EPIC = "epic"
    # What runs add
    CLAIMED = "claimed"  # by another clone
    WORKING = "working"
    VERIFIED = "verified"  # an epic that passed its closeout, and that we may not close
    # The endings of a ticket's run
    BLOCKED = "blocked"
    MERGED = "merged"
    READY_BRANCH = "ready_branch"
    READY_PR = "ready_pr"
    READY_PRS = "ready_prs"
    REQUIRES_EPIC = "requires_epic"


class Standing(NamedTuple):
    status: Status
    reason: str = ""


class Graph:
    def __init__(self, family: Sequence[Ticket]) -> None:
        """`family` is the epic, then its descendants, each after its parent."""
        self.epic = family[0]
        self.tickets = {ticket.id: ticket for ticket in family}
        self.children: defaultdict[str, list[Ticket]] = defaultdict(list)
        for ticket in family[1:]:
            self.children[str(ticket.parent)].append(ticket)
        # What holds an epic back, or cancels it, does the same to all that is under it.
        self.waits = {self.epic.id: self._own_waits(self.epic)}
        self.cancelled = {self.epic.id} if self.epic.state == "cancelled" else set()
        for ticket in family[1:]:
            parent = str(ticket.parent)
            self.waits[ticket.id] = list(dict.fromkeys(self._own_waits(ticket) + self.waits[parent]))
            if ticket.state == "cancelled" or (parent in self.cancelled and ticket.state != "done"):
                self.cancelled.add(ticket.id)

    def _own_waits(self, ticket: Ticket) -> list[Blocker]:
        """People mark an epic as blocked by its children. It waits for them anyway, and they not for it."""
        below = {one.id for one in self.under(ticket) if one is not ticket} if ticket.blockers else set()
        return [blocker for blocker in ticket.waiting_for if blocker.id not in below]

    def under(self, top: Ticket) -> Iterator[Ticket]:
        """A ticket and all below it, in the order of an outline."""
        stack = [top]
        while stack:
            yield (ticket := stack.pop())
            stack += reversed(self.children[ticket.id])

    def live_children(self, epic: Ticket) -> list[Ticket]:
        return [child for child in self.children[epic.id] if child.id not in self.cancelled]

    def standing(self, ticket: Ticket) -> Standing:
        if ticket.state == "done":
            return Standing(Status.DONE)
        if ticket.id in self.cancelled:
            return Standing(Status.CANCELLED)
        if cycle := self.cycles.get(ticket.id):
            return Standing(Status.STUCK, f"in a cycle: {cycle}")
        if waits := self.waits[ticket.id]:
            return self._held_by(waits)
        if ticket.state != "open":
            return Standing(Status.STUCK, "its state is not one that we know")
        if ticket.is_epic and not self.live_children(ticket):
            return Standing(Status.STUCK, "all its children are cancelled")
        if ticket.is_epic or ticket is self.epic:
            return Standing(Status.EPIC)
        if ticket.repository:
            return Standing(Status.ELSEWHERE, f"run the epic in a clone of {ticket.repository} to do it")
        return Standing(Status.READY)

    def _held_by(self, waits: list[Blocker]) -> Standing:
        hopeless = any(self._state(blocker) != "open" for blocker in waits)
        named = sorted(waits, key=lambda blocker: self._state(blocker) == "open")[:_SHOWN]
        reason = f"needs {', '.join(map(self._describe, named))}"
        if len(waits) > _SHOWN:
            reason += f" and {len(waits) - _SHOWN} more"
        return Standing(Status.STUCK if hopeless else Status.WAITING, reason)

    def _state(self, blocker: Blocker) -> str:
        return "cancelled" if blocker.id in self.cancelled else blocker.state

    def _describe(self, blocker: Blocker) -> str:
        notes = {"cancelled": " (cancelled, so not delivered)", "unknown": " (unknown)"}
        outside = "" if blocker.id in self.tickets else " (outside the epic)"
        return blocker.id + notes.get(self._state(blocker), outside)

    @cached_property
    def cycles(self) -> dict[str, str]:
        """Tickets that wait for themselves, each with its cycle. Of overlapping cycles, one is named."""
        needs = self._unreachable()
        found: dict[str, str] = {}
        while needs:
            path: dict[str, None] = {}
            at = next(iter(needs))
            while at in needs:
                path[at] = None
                at = needs.pop(at)
            if at in path:
                ring = list(path)[list(path).index(at) :]
                found |= dict.fromkeys(ring, clip(" → ".join([*ring, at]), 300))
        return found

    def _needs(self, name: str) -> list[str]:
        return [blocker.id for blocker in self.waits[name]] + [child.id for child in self.children[name]]

    def _unreachable(self) -> dict[str, str]:
        """Tickets that no order of work reaches, each with one such ticket that it needs."""
        live = {name for name, one in self.tickets.items() if one.state != "done"} - self.cancelled
        needs = {
            name: [other for other in self._needs(name) if other in live]
            for name in self.tickets
            if name in live
        }
        order = graphlib.TopologicalSorter(needs)
        try:
            order.prepare()
        except graphlib.CycleError:
            while reached := order.get_ready():
                order.done(*reached)
                live.difference_update(reached)
            return {name: next(n for n in needs[name] if n in live) for name in needs if name in live}
        return {}
