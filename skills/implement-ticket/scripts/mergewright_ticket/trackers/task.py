"""A task that the user typed. It acts as a ticket that never changes, and that there is no need to close."""

import re
from pathlib import Path

from mergewright.errors import Usage
from mergewright.text import clip, digest, one_line
from mergewright_ticket.trackers.local import LocalTracker
from mergewright_ticket.trackers.model import Ticket

_TITLE_LENGTH = 72


def from_text(text: str) -> Ticket:
    """The same words give the same id, so giving a task again resumes its run."""
    text = text.strip()
    if not text:
        raise Usage("--task is empty. Say what is to be done.")
    title = clip(one_line(text.splitlines()[0].lstrip("# ")), _TITLE_LENGTH)
    opening = "-".join(re.findall("[a-z0-9]+", title.lower())[:4])[:40]
    name = f"task-{opening}".rstrip("-") + f"-{digest(text.split(), 6)}"
    return Ticket("task", name, name, title, text, "open", url="")


class TaskTracker(LocalTracker):
    """Its pictures are found from the repository's root."""

    name = "task"

    def __init__(self, root: Path, task: Ticket) -> None:
        super().__init__(root, ".")
        self.task = task

    def read(self, name: str) -> Ticket:
        return self.task

    def reference(self, ticket: Ticket, closing: bool) -> str:
        return ""
