"""The entries of a ledger that only a person can check."""

from dataclasses import replace

from mergewright.text import one_line
from mergewright_ticket.job import Job
from mergewright_ticket.proof import confirmations
from mergewright_ticket.proof.kinds import Moment
from mergewright_ticket.proof.ledger import Entry, EntryStatus, Ledger


def confirmed(job: Job, ledger: Ledger, moment: Moment, commit: str) -> Ledger:
    """The ledger with what a person has confirmed at `commit`."""
    given = [
        entry
        for entry in _waiting(ledger, moment)
        if confirmations.given(job.repo, job.ticket.id, entry.number, entry.criterion, commit)
    ]
    now = [replace(entry, status=EntryStatus.CONFIRMED, seen="by a person", commit=commit) for entry in given]
    return ledger.replacing(given, now)


def asks(job: Job, ledger: Ledger, *moments: Moment) -> list[str]:
    """For the user: what to check, and the command that confirms it."""
    return [
        f"A person must check criterion {entry.number} ({one_line(entry.offered)}), and then run:\n"
        f"  {confirmations.command(job.run, job.ticket.id, entry.number)}"
        for entry in _waiting(ledger, *moments)
    ]


def _waiting(ledger: Ledger, *moments: Moment) -> list[Entry]:
    due = ledger.having(EntryStatus.DUE)
    return [entry for entry in due if entry.kind.by_person and entry.kind.moment in moments]
