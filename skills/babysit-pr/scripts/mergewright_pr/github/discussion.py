"""Comments, reviews and threads: reading them out of a reply, and writing in a thread."""

from mergewright.files import Json
from mergewright.github import comments, marks
from mergewright.github.api import GitHub, dig, ensure
from mergewright.github.marks import Mark
from mergewright.github.project import Project
from mergewright_pr.github.model import Author, Comment, Opinion, PullReview, Thread

_OPINIONS = {
    "APPROVED": Opinion.APPROVED,
    "CHANGES_REQUESTED": Opinion.CHANGES_REQUESTED,
    "DISMISSED": Opinion.DISMISSED,
    "COMMENTED": Opinion.COMMENTED,
    "PENDING": Opinion.UNSENT,
}
_RESOLVED = "query($id: ID!) { node(id: $id) { ... on PullRequestReviewThread { isResolved } } }"


def login_of(node: Json) -> str:
    """GitHub spells a bot with or without `[bot]`. We always add it."""
    login: str = dig(node, "author.login") or "ghost"
    if dig(node, "author.__typename") == "Bot":
        return login.removesuffix("[bot]") + "[bot]"
    return login


def comment_of(node: Json) -> Comment:
    association = node["authorAssociation"]
    author = Author(
        login=login_of(node),
        association=association,
        is_member=association in marks.INSIDERS,
        is_owner=association == "OWNER",
        is_user=node["viewerDidAuthor"],
        is_deleted=not node["author"],
    )
    return Comment(
        id=node["id"],
        url=node["url"],
        author=author,
        body=node["body"],
        mark=marks.read(node),
        hidden=node["isMinimized"],
        unsent=node.get("state") == "PENDING",
        review=dig(node, "pullRequestReview.id"),
    )


def review_of(node: Json) -> PullReview:
    opinion = _OPINIONS.get(node["state"], Opinion.UNKNOWN)
    return PullReview(comment_of(node), opinion, dig(node, "commit.oid"))


def thread_of(node: Json, replies: list[Json]) -> Thread:
    return Thread(
        id=node["id"],
        path=node["path"],
        line=node["line"],
        resolved=node["isResolved"],
        outdated=node["isOutdated"],
        comments=[comment_of(reply) for reply in replies],
    )


def reply(project: Project, thread: str, mark: Mark, body: str, what: str) -> None:
    """Once for each mark. `what` completes "Could not …"."""
    fields = {"pullRequestReviewThreadId": thread, "body": marks.sign(body, *mark)}
    ensure(
        what,
        lambda: comments.find_marked(project, thread, comments.Place.THREAD, mark.key),
        lambda: GitHub(project.host).mutate("addPullRequestReviewThreadReply", **fields),
    )


def resolve(project: Project, thread: str, what: str) -> None:
    api = GitHub(project.host)
    ensure(
        what,
        lambda: dig(api.query(_RESOLVED, id=thread), "node.isResolved"),
        lambda: api.mutate("resolveReviewThread", threadId=thread),
    )
