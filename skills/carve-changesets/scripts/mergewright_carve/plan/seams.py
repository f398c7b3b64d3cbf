"""Where a run of added lines divides into pieces that can arrive apart."""

from collections.abc import Iterator

from mergewright import syntax


def find(lines: list[bytes]) -> list[int]:
    """The index of the line after each seam: between imports, and before each top-level definition."""
    if all(map(_is_whole_import, lines)):
        return list(range(1, len(lines)))
    found = []
    gap = None  # the first of the latest blank lines, if only comments have come since
    after_code = False
    for number, line in enumerate(lines):
        if not line.strip():
            if gap is None or lines[number - 1].strip():
                gap = number
            continue
        if gap is not None and after_code and _begins_definition(line):
            # The blank lines go with what follows, as they do when code is appended.
            found.append(gap)
        if not _is_top_level_comment(line):
            gap = None
            after_code = True
    return found


def possible(lines: list[bytes]) -> Iterator[int]:
    """Every blank gap before a top-level line: where `find` could cut, whatever it took for a definition."""
    gap = None
    for number, line in enumerate(lines):
        if line.strip():
            if gap and not syntax.indent(line):
                yield gap
            gap = None
        elif gap is None:
            gap = number


def _is_whole_import(line: bytes) -> bool:
    return syntax.is_import(line) and not line.rstrip().endswith((b"(", b"{"))


def _begins_definition(line: bytes) -> bool:
    return not syntax.indent(line) and (line.startswith(b"@") or bool(syntax.opens(line)))


def _is_top_level_comment(line: bytes) -> bool:
    return not syntax.indent(line) and not line.startswith(b"@") and syntax.is_preamble(line)
