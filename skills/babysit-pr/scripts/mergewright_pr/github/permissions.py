"""Who can write to a repository."""

from urllib.parse import quote

from mergewright.github.api import PAGE, GitHub
from mergewright.github.errors import GitHubError, Unavailable
from mergewright.github.project import Project
from mergewright_pr.github import discussion

_REVIEWERS = f"""query($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{
    reviews(first: 100, after: $after) {{
      {PAGE} nodes {{ author {{ __typename login }} authorCanPushToRepository }} }} }} }} }}"""


def can_write(project: Project, login: str) -> bool | None:
    """None if GitHub will not say: only those who can write may ask."""
    try:
        reply = GitHub(project.host).get(f"repos/{project}/collaborators/{quote(login)}/permission")
    except Unavailable:
        raise
    except GitHubError:
        return None
    return reply["permission"] in ("admin", "maintain", "write")


def reviewers_who_can_write(project: Project, number: int) -> set[str]:
    """Anyone may ask this."""
    path = "repository.pullRequest.reviews"
    reviews = GitHub(project.host).pages(_REVIEWERS, path, **project.names, number=number)
    return {discussion.login_of(review) for review in reviews if review["authorCanPushToRepository"]}
