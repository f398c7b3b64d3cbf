"""One local ticket's file: reading its front matter as people type it, and marking it done."""

import difflib
import functools
import re
from dataclasses import dataclass, replace
from typing import Any

from mergewright import reading
from mergewright.errors import Invalid
from mergewright.text import clip, one_line
from mergewright.yaml_editing import front_matter
from mergewright_ticket.trackers.model import State

MAX_BYTES = 1_000_000
_KEYS = {"title": "title", "status": "status", "parent": "parent", "blocks": "blocks"}
_KEYS |= dict.fromkeys(
    ("blockedby", "blockedon", "waitingon", "dependson", "blockers", "dependencies"), "blocked_by"
)
_STATES: dict[State, tuple[str, ...]] = {
    "open": ("", "open", "todo", "new", "backlog", "ready", "inprogress", "doing", "inreview"),
    "done": ("done", "complete", "completed"),
    "cancelled": ("cancelled", "canceled", "wontfix", "wontdo", "notplanned", "duplicate"),
}
_HEADING = re.compile(r"\s*+(?:#[ \t]++(.+)|(.++)\n=++[ \t]*$)", re.MULTILINE)
# YAML reads `parent: #12` as a comment, which would silently drop the link.
_LOST_LINK = re.compile(r"(?im)^(?:parent|block|depend)[\w -]*+:(?:(?:.*+\n[ \t]*+-)+?|.*,)?[ \t]++#\w")


@dataclass(frozen=True)
class TicketFile:
    title: str
    state: State
    parent: str | None
    blocked_by: list[str]
    blocks: list[str]
    body: str


def parse(data: bytes, what: str) -> TicketFile:
    text = reading.decode(data, what, MAX_BYTES)
    if "\0" in text:
        raise Invalid(f"{what} holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    matter, body = reading.front_matter(text, what)
    if not isinstance(matter, dict):
        raise Invalid(f"{what}: the front matter must be `key: value` lines, with a space after each colon.")
    fields = _fields(matter, what)
    if matter and _LOST_LINK.search(re.split(r"\n(?:---|\.\.\.)", text.lstrip().replace("\r", ""))[0]):
        raise Invalid(f"{what}: YAML reads an id that begins with # as a comment. Quote it, or drop the #.")
    parents = _names(fields.get("parent"), f"{what}: `parent`")
    if len(parents) > 1:
        raise Invalid(f"{what}: `parent` names {len(parents)} tickets; a ticket has one parent.")
    return TicketFile(
        title=_title(fields.get("title"), body, what),
        state=_state(fields.get("status"), what),
        parent=parents[0] if parents else None,
        blocked_by=_names(fields.get("blocked_by"), f"{what}: `blocked_by`"),
        blocks=_names(fields.get("blocks"), f"{what}: `blocks`"),
        body=body,
    )


def marked_done(data: bytes, what: str) -> bytes:
    """The file with `status: done`, and every other byte as it was."""
    before = parse(data, what)
    if before.state == "done":
        return data
    edited = front_matter.set_key(data.decode(), "status", "done", normalise=_letters).encode()
    if parse(edited, what) != replace(before, state="done"):
        raise Invalid(f"Cannot set `status: done` in {what} without changing more. Set it by hand.")
    return edited


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _fields(matter: dict[str, Any], what: str) -> dict[str, Any]:
    """Our keys in any spelling. Other keys are the user's own, unless they look like a slip."""
    fields: dict[str, Any] = {}
    for key, value in matter.items():
        if name := _KEYS.get(_letters(key)):
            if name in fields:
                raise Invalid(f"{what}: `{name}` is given twice, once as {key!r}.")
            fields[name] = value
        elif meant := _slip(_letters(key[:100])):
            raise Invalid(f"{what}: unknown key {key!r}; did you mean {meant!r}?")
    return fields


@functools.cache
def _slip(key: str) -> str | None:
    close = difflib.get_close_matches("status" if key == "state" else key, _KEYS, n=1, cutoff=0.8)
    return _KEYS[close[0]] if close else None


def _title(given: Any, body: str, what: str) -> str:
    if not isinstance(given, str | None):
        raise Invalid(f"{what}: `title` must be text. Put it in quotes.")
    heading = _HEADING.match(body)
    return one_line(given or (heading[1] or heading[2] if heading else ""))


def _state(given: Any, what: str) -> State:
    for state, words in _STATES.items():
        if _letters(str(given or "")) in words:
            return state
    raise Invalid(f"{what}: `status` is {clip(repr(given), 80)}; write open, done or cancelled.")


def _names(value: Any, what: str) -> list[str]:
    """`a`, `a, b`, a list, or wiki links, which YAML reads as lists in lists."""
    if isinstance(value, list):
        return [name for item in value for name in _names(item, what)]
    if not isinstance(value, str | None):
        raise Invalid(f"{what} must be ticket ids, not {clip(repr(value), 80)}.")
    names = (name.strip() for name in (value or "").split(","))
    return [name for name in names if name.lower() not in ("", "none")]
