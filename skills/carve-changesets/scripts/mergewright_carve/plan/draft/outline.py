"""The names and the scopes of a file's lines."""

import re
from collections.abc import Iterable

from mergewright import syntax

_CLOSERS = (b")", b"]", b"}", b"end\n")
_CONTAINER = re.compile(rb"\b(?:class|impl|module|object|interface|trait|describe)\b")


def names(lines: Iterable[bytes]) -> set[bytes]:
    """The identifiers that these lines mention."""
    return syntax.names(syntax.words(b"".join(lines)), shortest=2)


def defined(lines: list[bytes]) -> dict[bytes, bool]:
    """The names that these lines define, and whether each is at the top level."""
    text = b"".join(lines)
    found: dict[bytes, bool] = {}
    for number, name in syntax.definitions(text):
        found[name] = found.get(name, False) or not syntax.indent(lines[number])
    for name in sorted(syntax.attributes(text)):
        found.setdefault(name, False)
    return found


def scopes(lines: list[bytes]) -> list[int]:
    """For each line, the line that begins its top-level statement or, in a class, its method."""
    found: list[int] = []
    current = 0
    in_container = False
    member_depth = 0  # of the container's methods, once one was seen
    preamble = None  # the first of the comments and decorators just above
    for number, line in enumerate(lines):
        text = line.lstrip()
        if not text or text.startswith(_CLOSERS):
            found.append(current)
            continue
        if syntax.is_preamble(text):
            preamble = number if preamble is None else preamble
            found.append(current)
            continue
        depth = syntax.indent(line)
        if not depth:
            in_container = bool(_CONTAINER.search(line[:300]))
        if not depth or (in_container and depth <= (member_depth or depth) and syntax.opens(line)):
            current, member_depth = number, depth
            if preamble is not None:
                found[preamble:] = [number for _ in range(preamble, number)]
        preamble = None
        found.append(current)
    return found
