"""Posting our review on a pull request, once for each head."""

from collections.abc import Callable
from dataclasses import dataclass

from mergewright.files import Json
from mergewright.github import comments
from mergewright.github.api import GitHub, ensure
from mergewright.github.errors import GitHubError, Unavailable
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright.grants import Grants


@dataclass(frozen=True)
class LineComment:
    path: str
    line: int
    on_base: bool  # the line is of the file as it was before the change
    body: str


@dataclass(frozen=True)
class Draft:
    body: str  # signed, with the head as its mark's key
    line_comments: list[LineComment]


def post(project: Project, grants: Grants, pull: Pull, draft: Callable[[bool], Draft]) -> str:
    """Returns the review's URL. `draft` is told whether it may put comments on lines."""
    what = f"post a review on {pull.url}"

    def send(review: Draft) -> None:
        GitHub(project.host).mutate(
            "addPullRequestReview",
            pullRequestId=pull.id,
            commitOID=pull.head,
            event="COMMENT",
            body=review.body,
            threads=[_thread(comment) for comment in review.line_comments],
        )

    def write() -> None:
        grants.require("post-review", what)
        try:
            send(draft(True))
        except Unavailable:
            raise
        except GitHubError:  # GitHub's diff can differ from ours, and one stray line refuses them all.
            send(draft(False))

    return ensure(
        what, lambda: comments.find_marked(project, pull.id, comments.Place.REVIEWS, pull.head), write
    )


def _thread(comment: LineComment) -> Json:
    side = "LEFT" if comment.on_base else "RIGHT"
    return {"path": comment.path, "line": comment.line, "side": side, "body": comment.body}
