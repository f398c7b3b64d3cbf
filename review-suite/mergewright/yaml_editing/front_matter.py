"""Setting one key of a markdown file's front matter, with every other byte left as it was."""

import re
from collections.abc import Callable

_BOM = "\ufeff"
_NEWLINE = re.compile(r"\r\n?|\n")
_OPENING = re.compile(r"\ufeff?(?:\s*[\r\n])?---[ \t]*(?:\r\n?|\n)")
_CLOSING = re.compile(r"(?<![^\r\n])(?:---|\.\.\.)[ \t]*(?![^\r\n])")


def set_key(text: str, key: str, word: str, normalise: Callable[[str], str]) -> str:
    """`word` must need no quotes. `normalise` tells which of the file's keys is `key`, such as `Status`."""
    first_newline = _NEWLINE.search(text)
    newline = first_newline[0] if first_newline else "\n"
    opening = _OPENING.match(text)
    if not opening:
        start = len(_BOM) if text.startswith(_BOM) else 0
        matter = newline.join(("---", f"{key}: {word}", "---", ""))
        return text[:start] + matter + text[start:]

    rest = text[opening.end() :]
    matter = _CLOSING.split(rest)[0]
    return opening[0] + _set(matter, key, word, normalise, newline) + rest[len(matter) :]


def _set(matter: str, key: str, word: str, normalise: Callable[[str], str], newline: str) -> str:
    import yaml

    entry = f"{key}: {word}"
    mapping = yaml.compose(matter, yaml.SafeLoader)
    if not isinstance(mapping, yaml.MappingNode):
        return matter + entry + newline

    for name, value in mapping.value:
        if normalise(name.value) == key:
            start, end = value.start_mark.index, value.end_mark.index
            gap = " " if start == end else ""  # An empty value begins right after the colon.
            return f"{matter[:start]}{gap}{word}{matter[end:]}"

    if mapping.flow_style:
        after_brace = mapping.start_mark.index + 1
        return f"{matter[:after_brace]}{entry}, {matter[after_brace:]}"
    indent = " " * int(mapping.start_mark.column)
    return matter + indent + entry + newline
