"""What one file's diff does to its lines and its definitions."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from enum import IntEnum

from mergewright import syntax
from mergewright.diffs import FileDiff

_SAME, _ADDED, _REMOVED = b" +-"


class Impact(IntEnum):
    """What happened to a definition, from the least to the most likely to break a user."""

    ADDED = 0
    MEMBER = 1  # a definition inside it changed
    BODY = 2
    DECLARATION = 3
    REMOVED = 4


class Edit:
    """One changed file."""

    def __init__(self, diff: FileDiff, text: bytes) -> None:
        """`text` is the file at the head."""
        self.path = diff.path
        self.old_path = diff.old_path
        self.added = _lines_with(diff, b"+")
        self.removed = _lines_with(diff, b"-")
        self.changed = self.added + b"\n" + self.removed
        self.changed_words = syntax.words(self.changed)
        self.hunk_words = self.changed_words | syntax.words(_lines_with(diff, b" "))
        self.words = syntax.words(text)
        self.defined: set[bytes] = set()  # at the head
        self.outermost: set[bytes] = set()  # defined at the top level, before or after
        self.impacts: dict[bytes, Impact] = {}  # on each definition that the diff touches
        if syntax.is_code(diff.path):
            self._read_definitions(list(_signed_lines(diff, text)))

    def _read_definitions(self, rows: list[tuple[int, bytes]]) -> None:
        signs = [sign for sign, _ in rows]
        both_sides = syntax.uncommented(b"\n".join(line for _, line in rows))
        lines = both_sides.split(b"\n")
        names = dict(syntax.definitions(both_sides))
        self.outermost = {name for number, name in names.items() if not lines[number][:1].isspace()}
        self.defined = {name for number, name in names.items() if signs[number] != _REMOVED}
        defined_before = {name for number, name in names.items() if signs[number] != _ADDED}
        # Sorted, so that a name keeps its greatest impact.
        for name, impact in sorted(set(_touched(signs, lines, names))):
            if name not in self.defined:
                self.impacts[name] = Impact.REMOVED
            elif name not in defined_before:
                self.impacts[name] = Impact.ADDED
            else:
                self.impacts[name] = impact


def _lines_with(diff: FileDiff, sign: bytes) -> bytes:
    return b"\n".join(line for hunk in diff.hunks for line in hunk.lines(sign))


def _signed_lines(diff: FileDiff, text: bytes) -> Iterator[tuple[int, bytes]]:
    """The whole file, with the removed lines in their places."""
    lines = text.split(b"\n")
    done = 0
    for hunk in diff.hunks:
        # A hunk counts from 1, but one with no new lines names the line before it.
        start = hunk.new_start - 1 if hunk.new_count else hunk.new_start
        yield from ((_SAME, line) for line in lines[done:start])
        for line in hunk.body.split(b"\n"):
            if line.startswith((b" ", b"+", b"-")):
                yield line[0], line[1:].removeprefix(BOM_UTF8)
        done = start + hunk.new_count
    yield from ((_SAME, line) for line in lines[done:])


def _touched(signs: list[int], lines: list[bytes], names: dict[int, bytes]) -> Iterator[tuple[bytes, Impact]]:
    """The definitions on and around each changed line, going by indentation."""
    around: list[tuple[int, bytes]] = []  # the depth and name of each open definition
    in_parameters = False
    for number, (sign, line) in enumerate(zip(signs, lines, strict=False)):
        code = line.strip()
        if not code:
            continue
        depth = syntax.indent(line)
        if code.startswith((b")", b"{")):
            depth += 1  # The end of a long signature and a brace on its own line belong to the line above.
        while around and around[-1][0] >= depth:
            around.pop()
            in_parameters = False
        if number in names:
            around.append((depth, names[number]))
            in_parameters = code.count(b"(") > code.count(b")")
        if sign != _SAME and around:
            *outer, innermost = (name for _, name in around)
            declares = in_parameters or number in names
            yield innermost, Impact.DECLARATION if declares else Impact.BODY
            yield from ((name, Impact.MEMBER) for name in outer)
        in_parameters = in_parameters and code.count(b")") <= code.count(b"(")
