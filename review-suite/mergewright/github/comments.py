"""Our comments on pull requests, issues and review threads. Each is posted once, however often it is asked.

The caller checks the grant, which depends on what the comment is for.
"""

from enum import Enum

from mergewright.github import marks
from mergewright.github.api import PAGE, GitHub, ensure
from mergewright.github.marks import Mark, MarkKind
from mergewright.github.project import Project
from mergewright.text import digest


class Place(Enum):
    """A list that can hold a write of ours: the type of the node that has it, and its field."""

    PULL = ("PullRequest", "comments")
    ISSUE = ("Issue", "comments")
    THREAD = ("PullRequestReviewThread", "comments")
    REVIEWS = ("PullRequest", "reviews")


def find_marked(project: Project, node: str, place: Place, key: str) -> str | None:
    """The URL of our write with this key, if others can see it."""
    node_type, connection = place.value
    # What belongs to a review is unseen until that review is submitted.
    state = "state" if place in (Place.THREAD, Place.REVIEWS) else ""
    document = f"""query($id: ID!, $after: String) {{ node(id: $id) {{ ... on {node_type} {{
      {connection}(first: 100, after: $after) {{
        {PAGE} nodes {{ id url {state} {marks.FIELDS} }} }} }} }} }}"""
    for written in GitHub(project.host).pages(document, f"node.{connection}", id=node):
        mark = marks.read(written)
        if mark and mark.key == key and written.get("state") != "PENDING":
            return str(written["url"])
    return None


def note(project: Project, node: str, key: str, body: str, place: Place = Place.PULL) -> None:
    """Comment on a pull request or an issue, once for each `key`, which may be any text."""
    post(project, node, Mark(MarkKind.NOTE, digest(key)), body, place)


def post(project: Project, node: str, mark: Mark, body: str, place: Place = Place.PULL) -> None:
    signed = marks.sign(marks.fitted(body), *mark)
    ensure(
        "add a comment",
        lambda: find_marked(project, node, place, mark.key),
        lambda: GitHub(project.host).mutate("addComment", subjectId=node, body=signed),
    )
