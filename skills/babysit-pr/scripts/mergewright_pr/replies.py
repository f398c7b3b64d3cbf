"""Telling people what became of their feedback. Whatever is still due is done, so any retry is safe."""

import re

from mergewright import redact
from mergewright.files import Json
from mergewright.github import comments, marks
from mergewright.github.api import dig, ensure
from mergewright.text import clip, markdown, one_line
from mergewright_pr import ledger
from mergewright_pr.case import Case
from mergewright_pr.feedback import Item
from mergewright_pr.report import View

# `noted` gets no reply: two bots would thank each other for ever.
OPENINGS = {"fixed": "Fixed in {commit}.", "declined": "Not changed.", "deferred": "Left for later."}
_RESOLVED = "query($id: ID!) { node(id: $id) { ... on PullRequestReviewThread { isResolved } } }"


def catch_up(case: Case, view: View) -> bool:
    """True if anything was due."""
    grants, due = case.run.grants, False
    for item in view.items:
        disposition = view.ledger.dispositions.get(item.id)
        if disposition and item.action in OPENINGS and not item.replied and grants.has("reply"):
            _reply(case, view, item, disposition)
            _note(case, "replied", [item.id])  # Someone may reword or delete the reply.
            due = True
        if disposition and _to_resolve(item) and grants.has("resolve"):
            _resolve(case, item)
            _note(case, "resolved", [item.id])
            due = True
    # Whoever resolved a thread, unresolving it opens it again.
    resolved, known = {item.node for item in view.items if item.resolved}, view.ledger.dispositions
    if unnoted := [name for name, d in known.items() if d["node"] in resolved and not d.get("resolved")]:
        _note(case, "resolved", unnoted)
    return due


def _note(case: Case, fact: str, names: list[str]) -> None:
    with ledger.editing(case.home) as book:
        for name in book.dispositions.keys() & names:
            book.dispositions[name][fact] = True


def _to_resolve(item: Item) -> bool:
    """A person whose request was not met closes their own thread."""
    settled = item.action == "fixed" or (not item.open and all(voice.bot for voice in item.voices))
    return item.kind == "thread" and not item.resolved and settled


def _reply(case: Case, view: View, item: Item, disposition: Json) -> None:
    case.run.grants.require("reply", f"reply to {item.url}")
    mark = marks.Mark("reply", f"{item.id}.{item.action}")
    opening = OPENINGS[disposition["action"]].format(commit=disposition.get("commit"))
    body = f"{opening} {_as_text(disposition['note'])}"
    # A reply in a thread would vanish into the user's unsent review.
    drafting = any(review["state"] == "PENDING" for review in view.snapshot.reviews)
    if item.kind != "thread" or drafting:
        comments.post(case.project, view.snapshot.pull.id, mark, f"On {item.url}\n\n{body}")
        return
    fields = {"pullRequestReviewThreadId": item.node, "body": marks.sign(body, *mark)}
    ensure(
        f"reply to {item.url}",
        lambda: comments.find_marked(case.project, item.node, comments.Place.THREAD, mark.key),
        lambda: case.project.api.mutate("addPullRequestReviewThreadReply", **fields),
    )


def _as_text(note: str) -> str:
    """Code spans are kept: nothing in one is a link, an image or a mention."""
    parts = re.split(r"(?<!\S)(`[^`]+`)", one_line(clip(redact.redact(note), 2000)))
    text = " ".join(filter(None, (part if index % 2 else markdown(part) for index, part in enumerate(parts))))
    return re.sub(r"` (?=[.,;:)])", "`", text)


def _resolve(case: Case, item: Item) -> None:
    case.run.grants.require("resolve", f"resolve {item.url}")
    api = case.project.api
    ensure(
        f"resolve {item.url}",
        lambda: dig(api.query(_RESOLVED, id=item.node), "node.isResolved"),
        lambda: api.mutate("resolveReviewThread", threadId=item.node),
    )
