"""Tickets as markdown files in a folder of the working tree."""

import mimetypes
import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from mergewright import files, shapes
from mergewright.errors import Blocked, Invalid, Usage
from mergewright.text import clip, markdown, say
from mergewright_ticket.trackers import prose_links, ticket_file
from mergewright_ticket.trackers.model import (
    MAX_UPLOAD_BYTES,
    Blocker,
    Comment,
    Download,
    Ticket,
    needs_closing,
)
from mergewright_ticket.trackers.ticket_file import TicketFile


class LocalTracker:
    name = "local"

    def __init__(self, root: Path, folder: str = "tickets") -> None:
        self.root, self.folder = root, root / folder

    def has(self, name: str) -> bool:
        return _Index(self.folder).find(name) is not None

    def read(self, name: str) -> Ticket:
        tickets = _AllTickets(self.root, self.folder)
        return tickets.ticket(tickets.require(name))

    def family(self, name: str) -> list[Ticket]:
        tickets = _AllTickets(self.root, self.folder)
        ids = [tickets.require(name)]
        for parent in tickets.children.keys() - tickets.paths.keys():
            say(f"The parent of ticket {tickets.children[parent][0]}, {clip(parent, 80)!r}, is no ticket.")
        for ticket_id in ids:
            if ids[0] in tickets.children[ticket_id]:
                raise Usage(f"Ticket {ids[0]} is its own ancestor, through {ticket_id}. Fix its `parent`.")
            ids += tickets.children[ticket_id]
        return [tickets.ticket(ticket_id) for ticket_id in ids]

    def parent(self, ticket: Ticket) -> Ticket | None:
        """A `parent` that names no file is the user's own label."""
        return self.read(ticket.parent) if ticket.parent and self.has(ticket.parent) else None

    def comments(self, ticket: Ticket) -> list[Comment]:
        return []

    def hosts(self, link: str) -> bool:
        return ":" not in link and not link.startswith("//")

    def download(self, link: str) -> Download:
        """Only a picture, and only from this working tree: `![](../.env)` must not hand out a secret."""
        name = unquote(link).replace("\0", "")
        path = (self.root / name[1:] if name.startswith("/") else self.folder / name).resolve()
        media_type = mimetypes.guess_type(path)[0] or ""
        if not (path.is_relative_to(self.root.resolve()) and media_type.startswith("image/")):
            raise Blocked("it is not a picture in this repository")
        if not path.is_file():
            raise Blocked("there is no such file")
        with path.open("rb") as file:
            return Download(file.read(MAX_UPLOAD_BYTES + 1), media_type)

    def comment_once(self, ticket: Ticket, key: str, text: str) -> None:
        """A file has no comments; the run's outcome holds the same text."""

    def mark_done(self, ticket: Ticket) -> None:
        if needs_closing(self.read(ticket.id)):
            path = (self.root / ticket.url).resolve()
            files.write(path, ticket_file.marked_done(path.read_bytes(), ticket.url))

    def reference(self, ticket: Ticket, closing: bool) -> str:
        return f"Ticket: {markdown(ticket.url)}"


class _Index:
    """The folder's files, and the ways in which people name one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        listed = sorted(folder.iterdir(), key=lambda path: path.name) if folder.is_dir() else []
        self.paths = {
            path.stem: path
            for path in listed
            if path.suffix.lower() == ".md" and not path.name.startswith(".") and path.is_file()
        }
        self._spellings = defaultdict(list)
        for ticket_id in self.paths:
            self._spellings[_loosely(ticket_id)].append(ticket_id)

    def find(self, name: str) -> str | None:
        if name in self.paths:
            return name
        path = Path(name.strip().removeprefix("[[").removesuffix("]]").replace("\\", "/"))
        if path.parent.name not in ("", self.folder.name):
            return None
        stem = path.stem if path.suffix.lower() == ".md" else path.name
        matches = [stem] if stem in self.paths else self._spellings.get(_loosely(stem), [])
        return matches[0] if len(matches) == 1 else None

    def require(self, name: str) -> str:
        if found := self.find(name):
            return found
        raise Usage(f"There is no ticket {name!r} in {self.folder}; {shapes.nearest(name, self.paths)}")


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().removeprefix("#").lstrip("0")


class _AllTickets(_Index):
    """Every ticket, read once: only a child's own file says whose child it is."""

    def __init__(self, root: Path, folder: Path) -> None:
        super().__init__(folder)
        self.prefix = os.path.relpath(folder, root)
        self._numbered = defaultdict(list)
        for ticket_id in self.paths:
            if number := re.match(r"([0-9]+)[-_ ]", ticket_id):
                self._numbered[_loosely(number[1])].append(ticket_id)
        self.files: dict[str, TicketFile] = {}
        self.broken: dict[str, tuple[str, Invalid]] = {}
        self.children: defaultdict[str, list[str]] = defaultdict(list)
        self.blockers: defaultdict[str, list[str]] = defaultdict(list)
        for ticket_id, path in self.paths.items():
            with suppress(FileNotFoundError), path.open("rb") as file:
                self._add(ticket_id, file.read(ticket_file.MAX_BYTES + 1))

    def _add(self, ticket_id: str, data: bytes) -> None:
        try:
            self.files[ticket_id] = file = ticket_file.parse(data, self._url(ticket_id))
        except Invalid as error:
            self.broken[ticket_id] = (data[:4096].replace(b"\0", b"").decode(errors="replace"), error)
            return
        if file.parent:
            self.children[self._id(file.parent)].append(ticket_id)
        self.blockers[ticket_id] += map(self._id, file.blocked_by)
        # The body may be prose, so only what is plainly a ticket's name counts there.
        for name in prose_links.said_to_block(file.body):
            if self._linked(name) or re.fullmatch("#[0-9]+", name):
                self.blockers[ticket_id].append(self._id(name))
        for blocked in file.blocks:
            self.blockers[self._id(blocked)].append(ticket_id)

    def _id(self, name: str) -> str:
        return self._linked(name) or name

    def _linked(self, name: str) -> str | None:
        """In a link, `12` may stand for `012-add-login`."""
        numbered = self._numbered.get(_loosely(name), [])
        return self.find(name) or (numbered[0] if len(numbered) == 1 else None)

    def _url(self, ticket_id: str) -> str:
        return f"{self.prefix}/{self.paths[ticket_id].name}"

    def ticket(self, ticket_id: str) -> Ticket:
        blockers = list(dict.fromkeys(self.blockers[ticket_id]))
        # A file that cannot be read stops only the tickets that it may be linked with.
        for other, (start, error) in self.broken.items():
            if other in (ticket_id, *blockers) or _loosely(ticket_id) in start.casefold():
                raise Usage(str(error))
        file = self.files[ticket_id]
        return Ticket(
            tracker="local",
            id=ticket_id,
            key=ticket_id,
            title=file.title or ticket_id,
            body=file.body,
            state=file.state,
            url=self._url(ticket_id),
            blockers=tuple(
                Blocker(name, self.files[name].state if name in self.files else "unknown")
                for name in blockers
            ),
            parent=self._id(file.parent) if file.parent else None,
            is_epic=bool(self.children[ticket_id]),
        )
