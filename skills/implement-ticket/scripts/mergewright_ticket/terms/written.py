"""The one form of ticket that code reads by itself. Whatever has more in it goes to an agent.

    One paragraph, the goal. Without it, the title is the goal.

    ## Acceptance criteria
    - A flat list

    ## Non-goals
    - Another, optional

When in doubt this gives up, since an agent costs one call and a requirement that was missed costs trust.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from mergewright_ticket.request import markup
from mergewright_ticket.terms.model import Criterion, Terms
from mergewright_ticket.trackers import Ticket

Section = Literal["goal", "criteria", "non_goals"]

_LABELS: dict[str, Section] = {
    "acceptance criteria": "criteria",
    "success criteria": "criteria",
    "done when": "criteria",
    "non-goals": "non_goals",
    "out of scope": "non_goals",
}
_PLACEHOLDERS = ("", "tbd", "todo", "n/a", "none", "no response")
_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])(?: +|$)(?:\[[ xX]\](?: +|$))?")
# A heading, quote, table, fence, rule or HTML; also a bullet that markdown does not know.
_OTHER_MARKUP = re.compile(r"#+\s|[>|<•◦▪·☐☑\u2013\u2014]|```|~~~|([-=*_])\1\1|\[[ xX]?\]\s")


class _OtherForm(Exception):
    pass


@dataclass
class _Entry:
    """A paragraph or a list item."""

    section: Section
    lines: list[str]
    is_item: bool


def read(ticket: Ticket) -> Terms | None:
    """The ticket's terms, which may have no criteria; or None, if it is not in this form."""
    try:
        entries = list(_entries(ticket))
        goal, criteria, non_goals = (_texts(entries, name) for name in ("goal", "criteria", "non_goals"))
    except _OtherForm:
        return None
    return Terms(goal[0] if goal else ticket.title, [Criterion(text) for text in criteria], non_goals)


def _entries(ticket: Ticket) -> Iterator[_Entry]:
    """An entry is yielded at its first line, and gains those that are wrapped below it."""
    section: Section = "goal"
    seen = {section}
    entry: _Entry | None = None
    for line in _lines_after_title(ticket):
        text = line.strip()
        if label := _label(text):
            section, text = label
            if section in seen:
                raise _OtherForm
            seen.add(section)
            entry = None
        if not text:
            entry = None
        elif _OTHER_MARKUP.match(text) or "~~" in text:
            raise _OtherForm
        elif bullet := _ITEM.match(text):
            if line[0].isspace():  # a list within the list
                raise _OtherForm
            yield (entry := _Entry(section, [text[bullet.end() :]], is_item=True))
        elif entry is None:
            yield (entry := _Entry(section, [text], is_item=False))
        elif entry.is_item and not line[0].isspace():  # such as "Future work:" straight after the list
            raise _OtherForm
        else:
            entry.lines.append(text)


def _lines_after_title(ticket: Ticket) -> list[str]:
    first, *rest = markup.lines(ticket.body.strip())
    repeats_title = first.startswith("#") and first.lstrip("#").split() == ticket.title.split()
    return rest if repeats_title else [first, *rest]


def _label(text: str) -> tuple[Section, str] | None:
    """`## Non-goals`, `**Non-goals**` or `Non-goals: this`, and what follows the colon."""
    name, _, rest = text.partition(":")
    if _ITEM.match(text):
        return None
    section = _LABELS.get(name.strip("#*_ ").lower())
    return (section, re.sub(r"^[*_]+(?=\s|$)", "", rest).strip()) if section else None


def _texts(entries: list[_Entry], section: str) -> list[str]:
    """A section has one paragraph; or, unless it is the goal, one list."""
    own = [entry for entry in entries if entry.section == section]
    items = [entry for entry in own if entry.is_item]
    is_list = section != "goal" and len(items) == len(own)
    is_line = len(own) == 1 and not items and (section == "goal" or len(own[0].lines) == 1)
    texts = ["\n".join(entry.lines) for entry in own]
    if own and not (is_list or is_line):
        raise _OtherForm
    if any(text.strip("_*. ").lower() in _PLACEHOLDERS for text in texts):
        raise _OtherForm
    return list(dict.fromkeys(texts))
