"""Telling whether a test fails in the same way in two runs, in two trees."""

import re
import tempfile
from datetime import date, timedelta
from pathlib import Path

from mergewright.text import clip, digest, one_line

_LONGEST = 4000
_WORDS = re.compile(r"(\w+)")
_INCIDENTAL = (
    re.compile(r"\b0x[0-9a-f]{7,}\b"),  # an address
    re.compile(r"(?<=\.)([a-z]{1,6}):\d+(?::\d+)?\b"),  # the line in `shop.go:12:5`
    re.compile(r"(?<=, line )\d+"),
    re.compile(r"\(\d+(?:\.\d+)? ?m?s\)"),  # how long it took
)


def signature(message: str, trace: str, file: Path | None, tree: Path) -> str:
    """The message without what differs from run to run, and the test's lines that the trace names.

    Those lines tell two `assert 1 == 2` of one test apart, which line numbers cannot once they shift.
    """
    if not message.strip():
        return ""
    text = _without_temp_paths(one_line(message).replace(str(tree), ""))
    for pattern in (*_INCIDENTAL, _recent_times()):
        text = pattern.sub("_", text)
    text = " | ".join([text, *_statements(trace, file)])
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} {digest(text)}"


def headline(message: str, tree: Path) -> str:
    return clip(one_line(message).replace(f"{tree}/", ""), 200)


def matches(seen: str, first: str, second: str) -> bool:
    """Is `seen` like both of the base's signatures, apart from the words in which those two differ?

    After "port 5012 refused" and "port 5877 refused", any port will do.
    """
    if seen in (first, second):
        return bool(seen)
    words, ones, others = (_WORDS.split(text) for text in (seen, first, second))
    if not len(words) == len(ones) == len(others):
        return False
    return all(word == one or one != other for word, one, other in zip(words, ones, others, strict=True))


def _without_temp_paths(text: str) -> str:
    folder = tempfile.gettempdir()
    roots = "|".join(map(re.escape, {folder, str(Path(folder).resolve()), "/tmp"}))
    return re.sub(rf"(?:{roots})/[^\s'\":,)]*", "_", text)


def _recent_times() -> re.Pattern[str]:
    """A time of today comes from the clock. Any other is the test's own data."""
    days = (date.today() + timedelta(days=offset) for offset in (-1, 0, 1))
    either = "|".join(day.strftime("%Y[-/]%m[-/]%d") for day in days)
    return re.compile(rf"(?:{either})[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?")


def _statements(trace: str, file: Path | None) -> list[str]:
    if not file or not file.is_file():
        return []
    lines = file.read_text(errors="replace").split("\n")
    numbers = map(int, re.findall(rf'(?<![\w.-]){re.escape(file.name)}(?::|", line )(\d{{1,9}})', trace))
    return [one_line(lines[number - 1]) for number in dict.fromkeys(numbers) if 0 < number <= len(lines)]
