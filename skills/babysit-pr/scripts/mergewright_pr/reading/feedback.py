"""Threads, review bodies and comments as one list of items, and which of them are open."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from mergewright.github.marks import Mark, MarkKind
from mergewright.text import digest
from mergewright_pr.decisions import Action, Decisions
from mergewright_pr.github.model import Author, Comment, Opinion, PullReview, Snapshot, Thread
from mergewright_pr.settings import Settings

_LONGEST_ASSENT = 200
_ASSENT = re.compile(
    r"""(?: \b(?: lgtm | sgtm | approved? | ship\ it | well\ done | love\ (?:it|this) | ok(?:ay)? | cheers
      | (?:thanks|thank\ you|thx) (?:\ (?:a\ lot|so\ much))? (?:\ for\ (?:this|the\ (?:fix|change|pr)))?
      | (?:(?:this\ |it\ )?looks\ |all\ )? (?:(?:very|really)\ )?
        (?:good|great|nice|fine|neat|awesome|excellent|perfect)
        (?:\ (?:work|job|catch|fix|one|stuff|to\ me|to\ go|now))? )\b
    | :(?:\+1|shipit|tada|rocket): | :-?\) | \+1 | [👍✅🚀🎉🙏👏👌💯🙂❤🏻-🏿\ufe0f\s.,!] )*+""",
    re.I | re.X,
)


class Standing(StrEnum):
    """As far as one read shows: a member may still lack write access."""

    BOT = "bot"
    MEMBER = "member"
    OUTSIDER = "outsider"

    @classmethod
    def of(cls, author: Author) -> "Standing":
        if author.is_bot:
            return cls.BOT
        return cls.MEMBER if author.is_member else cls.OUTSIDER


class ItemKind(StrEnum):
    THREAD = "thread"
    REVIEW = "review"
    COMMENT = "comment"


@dataclass(frozen=True)
class Item:
    id: str  # changes with its text, so that an edit or a new reply needs a new disposition
    kind: ItemKind
    node: str
    comments: list[Comment]  # all but our own
    where: str = ""
    resolved: bool = False
    action: Action | None = None  # its disposition
    replied: bool = False
    changed: bool = False  # a bot's status comment, rewritten since it was dealt with

    @property
    def open(self) -> bool:
        return self.action in (None, Action.NEEDS_USER)

    @property
    def url(self) -> str:
        return self.comments[0].url

    @property
    def author(self) -> Author:
        return self.comments[0].author

    @property
    def standings(self) -> set[Standing]:
        return {Standing.of(comment.author) for comment in self.comments}

    @property
    def version(self) -> str:
        return digest([comment.body for comment in self.comments])

    @property
    def body(self) -> str:
        if len(self.comments) == 1:
            return self.comments[0].body
        return "\n\n".join(
            f"{comment.author.login} ({Standing.of(comment.author)}): {comment.body}"
            for comment in self.comments
        )


class Reply(NamedTuple):
    """What the mark of one of our replies says. It is all that another clone knows of a disposition."""

    item: str
    action: Action | None  # None for a word that we do not know

    @property
    def mark(self) -> Mark:
        return Mark(MarkKind.REPLY, f"{self.item}.{self.action}")

    @classmethod
    def of(cls, comment: Comment) -> "Reply | None":
        mark = comment.mark
        if not mark or mark.kind != MarkKind.REPLY or comment.unsent:
            return None
        item, _, word = mark.key.partition(".")
        return cls(item, next((action for action in Action if action == word), None))


def items(snapshot: Snapshot, decisions: Decisions, settings: Settings) -> list[Item]:
    """All feedback, oldest first within each kind, with its disposition from our records or our replies."""
    dispositions = decisions.dispositions.values()
    dealt_with = {each.node for each in dispositions if each.action is not Action.NEEDS_USER}
    found = [_thread(thread, decisions, thread.id in dealt_with) for thread in snapshot.threads]
    for review in _still_asking(snapshot.reviews):
        found.append(_single(ItemKind.REVIEW, review.comment, decisions, settings))
    for comment in snapshot.comments:
        found.append(_single(ItemKind.COMMENT, comment, decisions, settings))
    replies = _our_replies(snapshot)
    return [_with_disposition(item, decisions, replies.get(item.id)) for item in found if item]


def _our_replies(snapshot: Snapshot) -> dict[str, Reply]:
    in_threads = [comment for thread in snapshot.threads for comment in thread.comments]
    replies = map(Reply.of, [*snapshot.comments, *in_threads])
    return {reply.item: reply for reply in replies if reply}


def _with_disposition(item: Item, decisions: Decisions, reply: Reply | None) -> Item:
    if disposition := decisions.dispositions.get(item.id):
        return replace(
            item,
            action=disposition.action,
            replied=disposition.replied or reply is not None,
            changed=disposition.version != item.version,
        )
    if reply:
        return replace(item, action=reply.action, replied=True)
    return item


def _is_feedback(comment: Comment) -> bool:
    """Not a draft, not hidden, and not ours. A review that we posted is feedback if it has findings."""
    if comment.mark and comment.mark.kind != MarkKind.FINDINGS:
        return False
    return bool(comment.body.strip()) and not (comment.hidden or comment.unsent)


def _still_asking(reviews: list[PullReview]) -> list[PullReview]:
    """An approval withdraws its author's earlier change requests."""
    last_approval = {
        review.reviewer: index for index, review in enumerate(reviews) if review.opinion is Opinion.APPROVED
    }
    found = []
    for index, review in enumerate(reviews):
        approved_later = index < last_approval.get(review.reviewer, 0)
        withdrawn = review.opinion is Opinion.CHANGES_REQUESTED and approved_later
        if not (withdrawn or review.opinion is Opinion.DISMISSED or _is_bare_approval(review)):
            found.append(review)
    return found


def _is_bare_approval(review: PullReview) -> bool:
    body = review.comment.body
    return (
        review.opinion is Opinion.APPROVED and len(body) <= _LONGEST_ASSENT and bool(_ASSENT.fullmatch(body))
    )


def _item_id(node: str, text: list[object], decisions: Decisions) -> str:
    """Each dropped fix makes it a new item, which no earlier disposition or reply speaks for."""
    dropped = sorted(item for item, its_node in decisions.dropped.items() if its_node == node)
    return digest([*text, *dropped], 8)


def _single(kind: ItemKind, comment: Comment, decisions: Decisions, settings: Settings) -> Item | None:
    if not _is_feedback(comment):
        return None
    # Status bots rewrite their comment on every push. A review bot's rewrite may hold a finding.
    author = comment.author
    by_status_bot = author.is_bot and author.login.lower() not in settings.review_bot_logins
    text = "" if kind is ItemKind.COMMENT and by_status_bot else comment.body
    return Item(_item_id(comment.id, [comment.id, text], decisions), kind, comment.id, [comment])


def _thread(thread: Thread, decisions: Decisions, dealt_with: bool) -> Item | None:
    comments = [comment for comment in thread.comments if _is_feedback(comment)]
    if not comments and not thread.resolved:  # Hiding its comments does not resolve it.
        comments = [comment for comment in thread.comments if not comment.unsent][:1]
    # Once we have had a hand in a thread, its being resolved says nothing about what was added since.
    ours = dealt_with or any(map(Reply.of, thread.comments))
    if not comments or (thread.resolved and not ours):
        return None
    item_id = _item_id(thread.id, [[comment.id, comment.body] for comment in comments], decisions)
    while not thread.resolved and _was_resolved(item_id, decisions):
        item_id = digest([item_id, "reopened"], 8)
    return Item(item_id, ItemKind.THREAD, thread.id, comments, _where(thread), thread.resolved)


def _was_resolved(item_id: str, decisions: Decisions) -> bool:
    disposition = decisions.dispositions.get(item_id)
    return bool(disposition and disposition.resolved)


def _where(thread: Thread) -> str:
    where = thread.path
    if thread.line:
        where += f":{thread.line}"
    if thread.outdated:
        where += " (outdated)"
    return where
