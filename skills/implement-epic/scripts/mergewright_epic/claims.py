"""A ref on the remote that says which clone is working on a ticket, and until when."""

import json
import os
import time
from dataclasses import dataclass

from mergewright import files, remotes
from mergewright.errors import Blocked
from mergewright.git import NO_HOOKS, Repo, failure
from mergewright.grants import Grants
from mergewright.text import clip, one_line, slug
from mergewright_ticket.trackers import Ticket

# Not a branch: it starts no CI, and nobody fetches it by accident.
_REFS = "refs/mergewright/claims"
_FORMAT = 1


class Claimed(Blocked):
    pass


@dataclass(frozen=True)
class _Claim:
    commit: str  # empty if there is none
    owner: str | None  # a clone's id
    expires: float
    by: str = ""  # the commit's author


@dataclass(frozen=True)
class Claims:
    repo: Repo
    remote: str
    grants: Grants
    minutes: int

    def take(self, ticket: Ticket, by_force: bool = False) -> None:
        """Claim a ticket, or extend our claim. Raises `Claimed` while another clone's is alive."""
        self.grants.require("push", f"claim {ticket.id} on {self.remote}")
        claim = self._read(ticket)
        left = (claim.expires - time.time()) / 60
        if claim.owner == self._owner:
            if left > self.minutes * 0.9:
                return
        elif left > 0 and not by_force:
            raise Claimed(
                f"claimed by {clip(one_line(claim.by), 60)} for {left:.0f} more minutes; "
                f"if that run is dead, add --take-over {ticket.id}"
            )
        if not self._swap(ticket, claim.commit, self._new(ticket)):
            raise Claimed("claimed by another clone just now")

    def release(self, *tickets: Ticket) -> None:
        """Remove those of their claims that are ours. Without the grant they lapse."""
        if not self.grants.has("push"):
            return
        present = set(self.repo.text("ls-remote", "--", self.remote, f"{_REFS}/*").split())
        for ticket in (ticket for ticket in tickets if _ref(ticket) in present):
            claim = self._read(ticket)
            if claim.owner == self._owner:
                self._swap(ticket, claim.commit, "")

    @property
    def _owner(self) -> str:
        """This clone's name, which says nothing of its machine."""
        path = self.repo.state / "clone.json"
        with files.locked(self.repo.state / "locks/clone"):
            if not path.exists():
                files.save(path, {"id": os.urandom(12).hex()})
        return str((files.load(path) or {})["id"])

    def _tip(self, ticket: Ticket) -> str:
        return self.repo.text("ls-remote", "--", self.remote, _ref(ticket)).partition("\t")[0]

    def _read(self, ticket: Ticket) -> _Claim:
        commit = self._tip(ticket)
        if not commit:
            return _Claim("", None, 0)
        if not self.repo.resolve(commit):
            remotes.fetch(self.repo, self.remote, _ref(ticket))
        shown = self.repo.maybe("show", "--no-patch", "--no-show-signature", "--format=%an%n%B", commit) or ""
        by, _, message = shown.partition("\n")
        try:
            claim = json.loads(message)
            if claim["format"] == _FORMAT:
                return _Claim(commit, claim["owner"], float(claim["expires"]), by)
        except (ValueError, KeyError, TypeError):
            pass
        # Unknown is not free.
        return _Claim(commit, None, time.time() + self.minutes * 60, "an unknown writer")

    def _new(self, ticket: Ticket) -> str:
        expires = int(time.time()) + self.minutes * 60
        claim = {"format": _FORMAT, "ticket": ticket.id, "owner": self._owner, "expires": expires}
        empty = self.repo.text("mktree")
        return self.repo.text("commit-tree", "--no-gpg-sign", empty, stdin=json.dumps(claim).encode())

    def _swap(self, ticket: Ticket, old: str, new: str) -> bool:
        """Compare and swap, so that of two clones exactly one wins. Hooks are for code; this has none."""
        ref = _ref(ticket)
        options = (
            "--quiet",
            "--no-follow-tags",
            "--no-recurse-submodules",
            f"--force-with-lease={ref}:{old}",
        )
        done = self.repo.call(*NO_HOOKS, "push", *options, "--", self.remote, f"{new}:{ref}")
        now = self._tip(ticket) if done.returncode else new
        if done.returncode and now == old:
            raise failure(done)
        return now == new


def _ref(ticket: Ticket) -> str:
    return f"{_REFS}/{ticket.tracker}-{slug(ticket.key)}"
