"""A rough reading of source lines in any language. It only guides the draft; the checks decide."""

import re
from collections.abc import Iterable

_CODE = re.compile(
    r"\.(c|cc|cjs|cpp|cs|cxx|dart|exs?|go|h|hpp|java|jsx?|kt|lua|m|mjs|php|pl|proto|pyi?|rb|rs|scala|sh|sql"
    r"|svelte|swift|tsx?|vue|zig)$"
)
_LONGEST = 300  # of a line, so that minified code cannot make the patterns slow
_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async"
    r"|declare|unsafe|extern|inline|open|data|sealed|override|local)\s+)*"
)
_BLOCK = re.compile(
    rf"\s*{_MODIFIERS}(?:defp?|class|func|function\*?|fn|fun|type|interface|struct|enum|trait|module|object"
    r"|record|message|#define)\s+(?:\([^)]*\)\s*)?(?:self\.)?(\w+)(?!\w)(?!\s+[a-z]+\s+[a-z]+\s)".encode()
)
# A function in the C family: a type, a name, and a brace.
_TYPED = re.compile(
    rb"\s*(?!(?:return|else|new|await|if|for|while|switch|catch|go|defer)\b)"
    rb"(?:[\w:<>\[\],*&]++\s++)+\*?(\w+)\s*\(.*\{\s*$"
)
_VALUE = re.compile(rf"{_MODIFIERS}(?:(?:const|let|var|val)\s+)?(\w+)\s*(?::[^=]+)?=[^=]".encode())
# An attribute, or a constant inside an `if`, a class or a group of them.
_ATTRIBUTE = re.compile(rb"\s+(?:(?:self|this)\.|(?=_?[A-Z]))(\w+)\s*(?::[^=]+)?=[^=]")
_IMPORT = re.compile(
    rb"""\s*(?:import\b|from\s+\S+\s+import\b|(?:pub\s+)?(?:use|mod)\s+\S+.*;|using\s+\S+;|\#\s*include\b"""
    rb"""|require(?:_relative)?\s|.*=\s*require\(|(?:export|\}).*\bfrom\s+['"]|(?:\w+ )?"[\w./-]+"\s*$)"""
)
_WORD = re.compile(rb"[A-Za-z_]\w+")
_TOKEN = re.compile(rb"\w+|\S")
_CLOSERS = (b")", b"]", b"}", b"end\n")
_PREAMBLE = (b"@", b"#", b"//", b"/*", b"*")
_CONTAINERS = re.compile(rb"\b(?:class|impl|module|object|interface|trait|describe)\b")


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def words(lines: Iterable[bytes]) -> set[bytes]:
    return set(_WORD.findall(b"".join(lines)))


def tokens(lines: Iterable[bytes]) -> list[bytes]:
    return _TOKEN.findall(b"".join(lines))


def indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def is_import(line: bytes) -> bool:
    return bool(_IMPORT.match(line[:_LONGEST]))


def opens(line: bytes) -> bytes | None:
    """The name of the function or type that begins on this line."""
    found = _BLOCK.match(line[:_LONGEST]) or (b"{" in line and _TYPED.match(line[:_LONGEST]))
    return found[1] if found else None


def definitions(lines: Iterable[bytes]) -> dict[bytes, bool]:
    """The names that these lines define, and whether each is at the top level."""
    found: dict[bytes, bool] = {}
    for line in lines:
        value = b"=" in line and (_VALUE.match(line[:_LONGEST]) or _ATTRIBUTE.match(line[:_LONGEST]))
        name = opens(line) or (value[1] if value else None)
        if name and not name.startswith(b"__"):
            found[name] = found.get(name, False) or not indent(line)
    return found


def seams(lines: list[bytes]) -> list[int]:
    """Where a run of added lines divides: between imports, and before each top-level definition."""
    if all(is_import(line) and not line.rstrip().endswith((b"(", b"{")) for line in lines):
        return list(range(1, len(lines)))
    found, gap, begun = [], None, False
    for number, line in enumerate(lines):
        if not line.strip():
            gap = number if gap is None or lines[number - 1].strip() else gap
            continue
        if gap is not None and begun and not indent(line) and (line[:1] == b"@" or opens(line)):
            # The blank lines go with what follows, as they do when code is appended.
            found.append(gap)
        if indent(line) or line[:1] == b"@" or not line.startswith(_PREAMBLE):
            gap, begun = None, True
    return found


def scopes(lines: list[bytes]) -> list[int]:
    """For each line, the line that begins its top-level statement or, in a class, its method."""
    found: list[int] = []
    current, container, member, preamble = 0, False, 0, None
    for number, line in enumerate(lines):
        text, depth = line.lstrip(), indent(line)
        if text and not text.startswith(_CLOSERS):
            begins = not depth or (container and depth <= (member or depth) and bool(opens(line)))
            if text.startswith(_PREAMBLE):
                preamble = number if preamble is None else preamble
            else:
                if begins:
                    current, member = number, depth
                    container = container if depth else bool(_CONTAINERS.search(line[:_LONGEST]))
                    start = number if preamble is None else preamble
                    found[start:] = [number] * (number - start)
                preamble = None
        found.append(current)
    return found
