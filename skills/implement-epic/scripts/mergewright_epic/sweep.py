"""Late feedback: what was said on an epic's tickets and pull requests, which no merge gate has seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from mergewright import codec, shapes
from mergewright.errors import Blocked, Invalid
from mergewright.files import Json
from mergewright.github import project
from mergewright.proof import trees
from mergewright.redact import redact
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import clip, digest, fence, one_line
from mergewright_epic import children
from mergewright_epic.pinned_tip import PinnedTip
from mergewright_pr import settings
from mergewright_pr.gate.view import View
from mergewright_ticket.order import Order
from mergewright_ticket.trackers import Ticket, Tracker

_BATCH = 25
_ROUNDS = 5


@dataclass(frozen=True)
class _Item:
    """A comment on a ticket, or open feedback on one of its pull requests."""

    ticket: str
    by: str
    url: str
    body: str

    @property
    def key(self) -> str:
        return digest([self.ticket, self.by, self.url, self.body], 8)


class _Verdict(StrEnum):
    NEEDS_WORK = "needs_work"
    ADDRESSED = "addressed"
    NO_ACTION = "no_action"


@dataclass(frozen=True)
class _Ruling:
    id: str  # an item's key
    verdict: _Verdict
    note: str


def require_quiet(run: Run, order: Order, tracker: Tracker, tickets: list[Ticket]) -> int:
    """Returns how many items were judged. `tickets` begins with the epic."""
    base = PinnedTip(run, "sweep-base", order)
    judged: set[str] = set()
    # Judging takes time, so only a read that finds nothing new ends the sweep.
    for _ in range(_ROUNDS):
        items = {item.key: item for ticket in tickets for item in _items(run, tracker, ticket)}
        new = [item for item in items.values() if item.key not in judged]
        if not new:
            return len(items)
        rulings = _judge(run, tickets[0], new, base.commit())
        judged |= {ruling.id for ruling in rulings}
        if unsettled := [ruling for ruling in rulings if ruling.verdict is _Verdict.NEEDS_WORK]:
            base.release()
            lines = [f"{items[ruling.id].url}: {clip(one_line(ruling.note), 200)}" for ruling in unsettled]
            raise Blocked(shapes.problem_list("Feedback needs work, or an answer that settles it", lines))
    raise Blocked("Feedback keeps arriving. Try again when it is quiet.")


def _items(run: Run, tracker: Tracker, ticket: Ticket) -> Iterator[_Item]:
    for comment in tracker.comments(ticket):
        if not comment.ours:
            yield _Item(ticket.id, comment.author, comment.url, comment.body)
    for url in dict.fromkeys([*children.result_of(run.repo, ticket).urls, *ticket.pull_requests]):
        yield from _open_on(run, ticket, url)


def _open_on(run: Run, ticket: Ticket, url: str) -> Iterator[_Item]:
    home = project.locate(run.repo)
    # A link is a ticket's text, so it may not choose the host that gets the user's token.
    if not home or urlsplit(url).hostname != home.host:
        return
    where, number = project.numbered(url, run.repo)
    for item in View.read(run.repo, where, number, settings.load(run.config)).items:
        if item.open and not item.resolved:
            yield _Item(ticket.id, item.author.login, item.url, f"{item.where}\n{item.body}".strip())


def _judge(run: Run, epic: Ticket, items: list[_Item], tip: str) -> list[_Ruling]:
    """A new base or a new word is judged anew, so a fix or an answer lifts a refusal."""
    folder = run.folder / f"base-{tip[:12]}"
    run = run.scope(f"sweep-{digest([tip, [item.key for item in items]])}")
    run.do("tree", lambda: trees.export(run.repo, tip, folder))

    def judge_batch(start: int) -> list[_Ruling]:
        step = partial(_step, epic, items[start : start + _BATCH], folder)
        return run.ask(f"sweep-{start // _BATCH}", list[_Ruling], step).value

    batches = run.together([partial(judge_batch, start) for start in range(0, len(items), _BATCH)])
    trees.remove(folder)
    return [ruling for batch in batches for ruling in batch]


def _step(epic: Ticket, items: list[_Item], folder: Path) -> Step[list[_Ruling]]:
    keys = [item.key for item in items]

    def check(answer: Json) -> list[_Ruling]:
        rulings = codec.decode(list[_Ruling], answer["items"])
        if sorted(ruling.id for ruling in rulings) != sorted(keys):
            raise Invalid(f"`items` must judge each of these once: {', '.join(keys)}")
        return rulings

    verdict = shapes.choice(*(verdict.value for verdict in _Verdict))
    row = shapes.obj({"id": shapes.choice(*keys), "verdict": verdict, "note": shapes.TEXT})
    schema = shapes.obj({"items": shapes.listing(row)})
    fields = {"epic": fence(f"{epic.title}\n\n{epic.body}"), "items": "\n\n".join(map(_for_brief, items))}
    title, brief = f"Sweep feedback on {epic.id}", children.BRIEFS / "sweep.md"
    return Step("sweep", title, brief, fields, schema, folder, "reviewer", fresh=True, check=check)


def _for_brief(item: _Item) -> str:
    return f"Item {item.key}:\n" + fence(redact(f"On ticket {item.ticket}, by {item.by}:\n{item.body}"))
