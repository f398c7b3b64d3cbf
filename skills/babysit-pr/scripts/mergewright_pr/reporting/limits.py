"""Keeping output to a size that a host shows whole, and saying what was left out."""

import json
from collections.abc import Iterable

from mergewright.files import Json
from mergewright.text import clip, count, tail

LIMIT = 7800  # bytes
LEAST_BODY = 300
_LISTS = ("blockers", "feedback", "changed", "changes")  # the most needed first
_ITEM_WITHOUT_BODY = 400


def fitted(lines: Iterable[str], limit: int) -> str:
    """As many whole lines as fit in `limit` bytes, and a count of the rest."""
    lines, size = list(lines), 0
    for index, line in enumerate(lines):
        size += len(line.encode(errors="backslashreplace")) + 1
        if size > limit - 30:
            return "\n".join([*lines[:index], f"… and {count(len(lines) - index, 'more line')}"])
    return "\n".join(lines)


def both_ends(body: str, size: int) -> str:
    """At most `size` bytes as JSON. The middle goes: a thread's last word is its newest."""
    shortened, half = body, size // 2
    while _size(shortened) > size:
        shortened = clip(body, half) + tail(body, half)
        half = half * 3 // 4
    return shortened


def bounded(output: Json) -> Json:
    """What `--json` prints, in at most `LIMIT` bytes. `left_out` counts what only the file has."""
    found = {key: value for key, value in output.items() if key != "all_checks"}
    if _size(found) <= LIMIT:
        return found
    lists = {key: found[key] for key in _LISTS if key in found}
    found |= {key: [] for key in lists} | {"left_out": {}}
    room = LIMIT - _size(found) - 100
    for key, entries in lists.items():
        for entry in entries:
            if key in ("feedback", "changed"):
                share = room // len(entries) - _ITEM_WITHOUT_BODY
                entry = _with_short_body(entry, max(share, LEAST_BODY))
            size = _size(entry) + 2
            if size > room:
                found["left_out"][key] = len(entries) - len(found[key])
                break
            room -= size
            found[key].append(entry)
    return found


def _with_short_body(item: Json, size: int) -> Json:
    body = both_ends(item["body"], size)
    return item if body == item["body"] else item | {"body": body, "clipped": True}


def _size(value: object) -> int:
    return len(json.dumps(value))
