"""Late feedback: what was said on an epic's tickets and pull requests, which no merge gate has seen."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from mergewright import shapes
from mergewright.codec import UNTYPED
from mergewright.errors import Blocked, Invalid
from mergewright.files import Json
from mergewright.github import project
from mergewright.proof import trees
from mergewright.redact import redact
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import clip, digest, fence, one_line
from mergewright_epic import children
from mergewright_pr import settings
from mergewright_pr.gate.view import View
from mergewright_ticket.order import Order
from mergewright_ticket.trackers import Ticket, Tracker

_BATCH = 25
_ROUNDS = 5


def require_quiet(run: Run, order: Order, tracker: Tracker, tickets: list[Ticket]) -> int:
    """Returns how many items were judged. `tickets` begins with the epic."""
    judged: dict[str, Json] = {}
    # Judging takes time, so only a read that finds nothing new ends the sweep.
    for _ in range(_ROUNDS):
        items = {digest(item, 8): item for ticket in tickets for item in _items(run, tracker, ticket)}
        new = {key: item for key, item in items.items() if key not in judged}
        if not new:
            return len(items)
        # Recorded, so that a busy base cannot keep voiding the answer.
        tip = run.once("sweep-base", UNTYPED, lambda: order.base_tip(run.repo))
        judged |= _judge(run, tickets[0], new, tip)
        if open_items := [key for key in new if judged[key]["verdict"] == "needs_work"]:
            lines = [f"{items[key]['url']}: {clip(one_line(judged[key]['note']), 200)}" for key in open_items]
            run.forget("sweep-base")
            raise Blocked(shapes.problem_list("Feedback needs work, or an answer that settles it", lines))
    raise Blocked("Feedback keeps arriving. Try again when it is quiet.")


def _items(run: Run, tracker: Tracker, ticket: Ticket) -> Iterator[Json]:
    for comment in tracker.comments(ticket):
        if not comment.ours:
            yield {"ticket": ticket.id, "by": comment.author, "url": comment.url, "body": comment.body}
    for url in dict.fromkeys([*children.result_of(run.repo, ticket).get("urls", ()), *ticket.pull_requests]):
        yield from ({"ticket": ticket.id, **item} for item in _open_on(run, url))


def _open_on(run: Run, url: str) -> Iterator[Json]:
    home = project.locate(run.repo)
    # A link is a ticket's text, so it may not choose the host that gets the user's token.
    if not home or urlsplit(url).hostname != home.host:
        return
    where, number = project.numbered(url, run.repo)
    for item in View.read(run.repo, where, number, settings.load(run.config)).items:
        if item.open and not item.resolved:
            yield {"by": item.author.login, "url": item.url, "body": f"{item.where}\n{item.body}".strip()}


def _judge(run: Run, epic: Ticket, items: dict[str, Json], tip: str) -> dict[str, Json]:
    """A new base or a new word is judged anew, so a fix or an answer lifts a refusal."""
    folder, keys = run.folder / f"base-{tip[:12]}", list(items)
    batches = [{key: items[key] for key in keys[at : at + _BATCH]} for at in range(0, len(keys), _BATCH)]
    run = run.scope(f"sweep-{digest([tip, keys])}")
    run.once("tree", UNTYPED, lambda: str(trees.export(run.repo, tip, folder)))
    asks = [
        partial(run.ask, f"sweep-{n}", Json, partial(_step, epic, batch, folder))
        for n, batch in enumerate(batches)
    ]
    answers = run.together(asks)
    trees.remove(folder)
    return {item["id"]: item for answer in answers for item in answer.value["items"]}


def _step(epic: Ticket, items: dict[str, Json], folder: Path) -> Step[Json]:
    def check(answer: Json) -> Json:
        given = sorted(item["id"] for item in answer["items"])
        if given != sorted(items):
            raise Invalid(f"`items` must judge each of these once: {', '.join(items)}")
        return answer

    verdict = shapes.choice("needs_work", "addressed", "no_action")
    row = shapes.obj({"id": shapes.choice(*items), "verdict": verdict, "note": shapes.TEXT})
    shown = (
        f"Item {key}:\n" + fence(redact(f"On ticket {item['ticket']}, by {item['by']}:\n{item['body']}"))
        for key, item in items.items()
    )
    fields = {"epic": fence(f"{epic.title}\n\n{epic.body}"), "items": "\n\n".join(shown)}
    title, schema = f"Sweep feedback on {epic.id}", shapes.obj({"items": shapes.listing(row)})
    return Step(
        "sweep",
        title,
        children.BRIEFS / "sweep.md",
        fields,
        schema,
        folder,
        "reviewer",
        fresh=True,
        check=check,
    )
