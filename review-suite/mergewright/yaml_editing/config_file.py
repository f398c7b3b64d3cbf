"""Setting keys of a config file, or adding a section to it."""

import codecs
import io
import json
import re
from collections.abc import Mapping
from typing import Any

from mergewright import config, reading
from mergewright.errors import Usage
from mergewright.yaml_editing import comments

Keys = tuple[str, ...]  # from the outermost in: ("roles", "reviewer")
Edits = Mapping[Keys, Any]  # None removes a key


def set_keys(data: bytes, edits: Edits, what: str) -> bytes:
    """The edited file. An edit that would change any other value is refused."""
    text = reading.decode(data, what)
    mask = comments.unused_character(text)
    lines = _lines(comments.mask_quoted_hashes(text, mask))

    # ruamel.yaml would move or drop a comment with the value that it hangs it on, and it refuses tabs.
    bare = comments.strip(lines).replace("\t", " ")
    edited = _rewrite(bare, edits, what)

    newline = _newline(text)
    merged = "".join(line + newline for line in comments.restore(lines, edited))
    result = merged.replace(mask, "#").encode()
    if data.startswith(codecs.BOM_UTF8):
        result = codecs.BOM_UTF8 + result
    _require_only(edits, data, result, what)
    return result


def append_section(text: str, section: str, what: str) -> str:
    """`section` at the end, after a blank line. Refused if the whole is then not a valid config."""
    addition = f"\n\n{section}".replace("\n", _newline(text))
    result = (text.rstrip() + addition).lstrip("\r\n")
    try:
        config.parse(result.encode(), what)
    except Usage:
        raise Usage(f"Cannot add to {what} as it is written. Add this yourself:\n{section}") from None
    return result


def _lines(text: str) -> list[str]:
    # As bytes, since `str.splitlines` also splits at characters such as U+2028.
    return [line.decode() for line in text.encode().splitlines()]


def _newline(text: str) -> str:
    for ending in ("\r\n", "\r"):
        if ending in text:
            return ending
    return "\n"


def _require_only(edits: Edits, before: bytes, after: bytes, what: str) -> None:
    # Through JSON, so that an alias no longer shares its value with its anchor.
    expected = json.loads(json.dumps(config.parse(before, what)))
    for keys, value in edits.items():
        _set(expected, keys, value)
    if _meaning(config.parse(after, what)) != _meaning(expected):
        raise Usage(f"This edit would change more of {what}, as a YAML anchor can. Make it by hand.")


def _meaning(value: Any) -> str:
    return json.dumps(value, sort_keys=True).lower()  # `True` is written back as `true`


def _set(mapping: Any, keys: Keys, value: Any) -> None:
    *parents, last = keys
    for key in parents:
        if mapping.get(key) is None:
            if value is None:
                return
            mapping[key] = {}
        mapping = mapping[key]
    if value is None:
        mapping.pop(last, None)
    else:
        mapping[last] = value


def _rewrite(bare: str, edits: Edits, what: str) -> list[str]:
    """The lines of YAML that has no comments, once edited."""
    from ruamel.yaml.comments import CommentedMap
    from ruamel.yaml.error import YAMLError

    yaml = _indenting_like(bare)
    try:
        root = yaml.load(bare + "\n") or CommentedMap()
    except (YAMLError, ValueError) as error:
        raise Usage(f"{what} cannot be edited safely, so make the change by hand: {error}") from None
    for keys, value in edits.items():
        if isinstance(value, list):
            value = _styled_list(value, root, keys)
        _set(root, keys, value)
    if not root:
        return []
    out = io.StringIO()
    yaml.dump(root, out)
    return out.getvalue().split("\n")[:-1]


def _indenting_like(bare: str) -> Any:
    from ruamel.yaml import YAML

    nested_key = re.search(r"(?m)^( +)[^-\s]", bare)
    key_indent = len(nested_key[1]) if nested_key else 2
    list_item = re.search(r"(?m)^( *)\S.*: *\n\1( *)- ", bare)
    dash_indent = len(list_item[2]) if list_item else 2

    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.indent(mapping=key_indent, sequence=dash_indent + 2, offset=dash_indent)
    return yaml


def _styled_list(items: list[Any], root: Any, keys: Keys) -> Any:
    """`[a, b]`, unless it replaces a list that has a line for each item."""
    from ruamel.yaml.comments import CommentedSeq

    old = root
    for key in keys:
        old = (old or {}).get(key)
    was_block = isinstance(old, CommentedSeq) and not old.fa.flow_style()
    styled = CommentedSeq(items)
    if not was_block:
        styled.fa.set_flow_style()
    return styled
