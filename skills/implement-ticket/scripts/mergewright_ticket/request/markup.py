"""The markup of a request's texts: what no reader sees, and what they link to."""

import html
import re
from collections.abc import Iterator

_CODE_OR_COMMENT = re.compile(
    r"(?<![`~])(`++|~{3,}+).+?(?<!`)\1(?!`)|(?P<comment><!--.*?(?:(?P<closed>-->)|\Z))", re.DOTALL
)
_HTML_PICTURE = re.compile(r"""(?i)<img\b[^<>]*?\ssrc\s*=\s*["']?([^"'\s<>]+)""")
_URL = re.compile(r"""https://[^\s<>()\[\]"'`]*[^\s<>()\[\]"'`.,;:!?*]""")


def lines(text: str) -> list[str]:
    """Split as markdown splits it, so that a parser's line numbers apply."""
    return re.split(r"\r\n?|\n", text.replace("\u00a0", " "))


def without_comments(text: str) -> str:
    """Less its HTML comments: a template's hints, or orders that are hidden from the people who read it."""
    if "<!--" not in text:
        return text
    from markdown_it import MarkdownIt

    source = lines(text)
    tokens = MarkdownIt().disable(["inline", "reference"]).parse("\n".join(source))
    blocks = [token for token in tokens if token.type in ("inline", "html_block")]
    for block in reversed(blocks):
        assert block.map
        span = slice(*block.map)
        source[span] = [_visible("\n".join(source[span]), is_html=block.type == "html_block")]
    return "\n".join(source)


def _visible(block: str, is_html: bool) -> str:
    def shown(found: re.Match[str]) -> str:
        # Outside an HTML block, a comment that is never closed shows as text.
        hidden = found["closed"] or (found["comment"] and is_html)
        return "" if hidden else found[0]

    return _CODE_OR_COMMENT.sub(shown, block)


def pictures(text: str) -> Iterator[str]:
    """The address of each picture that the text shows."""
    if "![" not in text and "<img" not in text.lower():
        return
    from markdown_it import MarkdownIt

    for block in MarkdownIt().parse(text):
        for token in block.children or [block]:
            if token.type == "image":
                yield str(token.attrs["src"])
            elif token.type in ("html_block", "html_inline"):
                yield from map(html.unescape, _HTML_PICTURE.findall(token.content))


def urls(text: str) -> list[str]:
    return _URL.findall(text)
