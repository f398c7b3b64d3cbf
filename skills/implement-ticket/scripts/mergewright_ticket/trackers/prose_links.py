"""Blockers that a local ticket names in its body, rather than in its front matter."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise

_BLOCKED_BY = re.compile(
    r"(?i)[-*_># ]{0,9}(?:blocked[ _-](?:by|on)|depends[ _-]on|(?:blockers|dependencies)(?=[*_ ]*+(?::|$)))"
    r"(?![^\W_])[:*_\s]*+"
)
_BULLET = re.compile(r"\s*+(?:[-*+]|\d++[.)])\s++(?:\[[ xX]\]\s)?")
_NEW_BLOCK = re.compile(r"#++\s|[*_<>=-]|.*:[*_\s]*+$")  # a heading, a label or a rule
# In "Blocked by a; see b", only what comes before "see" blocks.
_OTHER_LINK = re.compile(
    r"(?i)(?<![\w/-])(?:(?:un)?block(?:s|ing)|(?:required|needed) by|related|parent|see)[:*\s]"
)
# [[name]], [text](name), `name` or #name
_MARKED_NAME = re.compile(r"\[\[([^][|]++)|\]\(([^()\s]++)\)|`([^`]++)`|(?<!\w)(#[\w-]++)")
_SEPARATOR = re.compile(r"[,;&]|\band\b")
_REMARK = re.compile(r" \(|: | [-\u2013\u2014] ")


class _Line(Enum):
    ITEM = auto()  # of a list
    WRAPPED = auto()  # the rest of the item above
    PROSE = auto()


def said_to_block(body: str) -> Iterator[str]:
    """What may be names, on a line such as `Blocked by: a, b` or in a list under such a heading."""
    in_list = False
    after_other_link = False
    for text, line in _lines(body):
        list_goes_on = in_list and line is not _Line.PROSE
        if label := _BLOCKED_BY.match(text):
            text = text[label.end() :]
            in_list = list_goes_on or not text
        elif not list_goes_on:
            in_list = False
            continue
        elif line is _Line.WRAPPED and after_other_link:
            continue
        blockers, *other_links = _OTHER_LINK.split(f"{text[:500]} ")
        after_other_link = bool(other_links)
        yield from _names(blockers)


def _names(text: str) -> Iterator[str]:
    for groups in _MARKED_NAME.findall(text):
        yield "".join(groups)
    for part in _SEPARATOR.split(text):
        without_remark = _REMARK.split(part)[0]
        if name := without_remark.strip(" \t.`*"):
            yield name


def _lines(body: str) -> Iterator[tuple[str, _Line]]:
    """Each line that is not blank, without its bullet."""
    margin = None  # of the list that we are in
    for above, line in pairwise(["", *body.replace("\u00a0", " ").splitlines()]):
        text = line.lstrip()
        if not text:
            continue
        indent = len(line[: -len(text)].expandtabs(4))
        runs_on = above.strip() and not _NEW_BLOCK.match(text)
        if bullet := _BULLET.match(line):
            margin = indent if margin is None else min(margin, indent)
            yield line[bullet.end() :], _Line.ITEM
        elif margin is not None and (indent > margin + 1 or runs_on):
            yield text, _Line.WRAPPED
        else:
            margin = None
            yield line, _Line.PROSE
