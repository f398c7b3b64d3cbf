"""Telling people what became of their feedback. Whatever is still due is done, so any retry is safe."""

import re

from mergewright import redact
from mergewright.github import comments
from mergewright.text import clip, markdown, one_line
from mergewright_pr import decisions
from mergewright_pr.decisions import Action, Disposition
from mergewright_pr.gate.view import View
from mergewright_pr.github import discussion
from mergewright_pr.job import Job
from mergewright_pr.reading.feedback import Item, ItemKind, Reply, Standing

# `noted` gets no reply: two bots would thank each other for ever.
_OPENINGS = {
    Action.FIXED: "Fixed in {commit}.",
    Action.DECLINED: "Not changed.",
    Action.DEFERRED: "Left for later.",
}


def catch_up(job: Job, view: View) -> bool:
    """True if anything was due."""
    grants, was_due = job.run.grants, False
    for item in view.items:
        disposition = view.decisions.dispositions.get(item.id)
        if not disposition:
            continue
        if awaits_reply(item) and grants.has("reply"):
            _reply(job, view, item, disposition)
            was_due = True
        if _awaits_resolving(item) and grants.has("resolve"):
            _resolve(job, item)
            was_due = True
    _note_resolved(job, view)
    return was_due


def awaits_reply(item: Item) -> bool:
    return item.action in _OPENINGS and not item.replied


def _awaits_resolving(item: Item) -> bool:
    """A person whose request was not met closes their own thread."""
    if item.kind is not ItemKind.THREAD or item.resolved or item.open:
        return False
    return item.action is Action.FIXED or item.standings == {Standing.BOT}


def _reply(job: Job, view: View, item: Item, disposition: Disposition) -> None:
    what = f"reply to {item.url}"
    job.run.grants.require("reply", what)
    mark = Reply(item.id, disposition.action).mark
    opening = _OPENINGS[disposition.action].format(commit=disposition.commit)
    body = f"{opening} {_as_text(disposition.note)}"
    # A reply in a thread would vanish into the user's unsent review.
    drafting = any(review.comment.unsent for review in view.snapshot.reviews)
    if item.kind is ItemKind.THREAD and not drafting:
        discussion.reply(job.project, item.node, mark, body, what)
    else:
        comments.post(job.project, view.pull.id, mark, f"On {item.url}\n\n{body}")
    with decisions.editing(job.folder) as decided:
        decided.mark_replied(item.id)  # Someone may reword or delete the reply.


def _as_text(note: str) -> str:
    """Code spans are kept: nothing in one is a link, an image or a mention."""
    parts = re.split(r"(?<!\S)(`[^`]+`)", one_line(clip(redact.redact(note), 2000)))
    parts[::2] = map(markdown, parts[::2])  # what lies between the spans
    text = " ".join(filter(None, parts))
    return re.sub(r"` (?=[.,;:)])", "`", text)


def _resolve(job: Job, item: Item) -> None:
    what = f"resolve {item.url}"
    job.run.grants.require("resolve", what)
    discussion.resolve(job.project, item.node, what)
    with decisions.editing(job.folder) as decided:
        decided.mark_resolved(item.id)


def _note_resolved(job: Job, view: View) -> None:
    """Whoever resolved a thread, unresolving it opens it again. So we note that it was resolved."""
    resolved = {item.node for item in view.items if item.resolved}
    unnoted = [d.id for d in view.decisions.dispositions.values() if d.node in resolved and not d.resolved]
    if unnoted:
        with decisions.editing(job.folder) as decided:
            for item in unnoted:
                decided.mark_resolved(item)
