"""Drawing a chain, the top changeset first."""

from dataclasses import asdict, dataclass

from mergewright import diffs
from mergewright.files import Json
from mergewright.github.pulls import Pull
from mergewright.text import count, one_line
from mergewright_carve.chain.chains import Chain, Layer


@dataclass(frozen=True)
class Content:
    """What a changeset's branch holds."""

    title: str
    head: str
    fixes: int
    files: int
    added: int
    removed: int


@dataclass(frozen=True)
class Row:
    """A changeset that has a branch, a pull request, or both."""

    number: int
    branch: str
    content: Content | None
    pull: Pull | None

    @property
    def merged(self) -> bool:
        return self.pull is not None and self.pull.is_merged

    def json(self) -> Json:
        data: Json = {"number": self.number, "branch": self.branch}
        if pull := self.pull:
            data |= {"title": pull.title, "pr": pull.number, "url": pull.url, "state": pull.state.lower()}
            data |= {"pr_base": pull.base, "pr_head": pull.head}
        if self.content:
            data |= asdict(self.content)
        return data

    def lines(self) -> list[str]:
        content, pull = self.content, self.pull
        title = ""
        facts = []
        if content:
            title = content.title
            facts += [content.head[:8], count(content.files, "file"), f"+{content.added} -{content.removed}"]
            if content.fixes:
                facts.append(count(content.fixes, "fix commit"))
        if pull:
            title = title or pull.title
            facts.append(f"#{pull.number} {pull.state.lower()} into {pull.base}")
            if pull.is_open and not (content and content.head == pull.head):
                facts.append("differs from GitHub")
        bullet = "✓" if self.merged else "○"
        return [f"{bullet} {self.branch}  {one_line(title)}", f"│   {', '.join(facts)}"]


def rows(chain: Chain, pulls: dict[int, Pull]) -> list[Row]:
    """From the bottom."""
    contents = {layer.number: _content(chain, layer) for layer in chain.layers}
    return [
        Row(number, chain.branch(number), contents.get(number), pulls.get(number))
        for number in sorted({*contents, *pulls})
    ]


def drawing(changesets: list[Row], base: str) -> str:
    lines = [line for row in reversed(changesets) for line in row.lines()]
    return "\n".join([*lines, f"● {base}"])


def _content(chain: Chain, layer: Layer) -> Content:
    changed = diffs.between(chain.repo, layer.parent, layer.tip.oid, 0)
    return Content(
        title=layer.own.subject,
        head=layer.tip.oid,
        fixes=len(layer.fixes),
        files=len(changed),
        added=sum(file.count(b"+") for file in changed),
        removed=sum(file.count(b"-") for file in changed),
    )
