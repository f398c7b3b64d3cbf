"""Taking the comments out of YAML, and putting them back once it is edited."""

import contextlib
import difflib
import itertools
import re
from collections.abc import Iterator

# A blank line, a comment, a document marker or a directive.
_NO_DATA = re.compile(r"\s*(?:#.*)?|(?:---|\.\.\.|%YAML [\d.]+)\s*(?:#.*)?")
# A quoted value, which is passed over, or else a comment, which is group 1.
_QUOTE_OR_COMMENT = re.compile(r"""(?<![^\s\[{,])(?:(?:'[^']*')+|"(?:[^"\\]|\\.)*")|((?<!\s)\s+#.*)""")
_PRIVATE_USE = 0xE000


def unused_character(text: str) -> str:
    return next(char for char in map(chr, itertools.count(_PRIVATE_USE)) if char not in text)


def mask_quoted_hashes(text: str, mask: str) -> str:
    """Hide each `#` in a quoted value of several lines, where one line alone does not show the quotes."""
    import yaml

    chars = list(text)
    with contextlib.suppress(yaml.YAMLError):  # reported when the file is loaded
        for token in yaml.scan(text.replace("\t", " ")):
            start, end = token.start_mark, token.end_mark
            is_quoted = getattr(token, "style", None) in ("'", '"')
            if is_quoted and start and end and start.line != end.line:
                chars[start.index : end.index] = text[start.index : end.index].replace("#", mask)
    return "".join(chars)


def strip(lines: list[str]) -> str:
    return "\n".join(_data(line) for line in lines if not _NO_DATA.fullmatch(line))


def restore(old: list[str], new: list[str]) -> Iterator[str]:
    """The new lines, with each unchanged line as it was typed and each comment where it stood."""
    places = [number for number, line in enumerate(old) if not _NO_DATA.fullmatch(line)]
    if not places:
        yield from old + new
        return

    # Lines are paired by key, so a changed one keeps its place among the comments.
    old_keys = [_key(old[place]) for place in places]
    new_keys = [_key(line) for line in new]
    matcher = difflib.SequenceMatcher(None, old_keys, new_keys, autojunk=False)
    done = 0  # old lines
    for change, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        for offset, place in enumerate(places[old_start:old_stop]):
            yield from old[done:place]
            done = place + 1
            line = old[place]
            if change == "equal":
                yield _updated(line, new[new_start + offset])
            elif comment := _comment(line):
                yield _indent(line) + comment.lstrip()
        if change != "equal":
            yield from new[new_start:new_stop]
    yield from old[done:]


def _updated(old: str, new: str) -> str:
    if _without_spaces(_data(old)) == _without_spaces(new):
        return old
    return new + _comment(old)


def _data(line: str) -> str:
    return line.removesuffix(_comment(line))


def _comment(line: str) -> str:
    """The comment that ends a line, with the space before it."""
    for found in _QUOTE_OR_COMMENT.finditer(line):
        if found[1]:
            return found[1]
    return ""


def _key(line: str) -> tuple[int, str]:
    name = re.split(r":(?:\s|$)", _data(line))[0]
    return len(_indent(line)), _without_spaces(name)


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())


def _without_spaces(text: str) -> str:
    return "".join(text.split())
