"""GitHub issues, with their native sub-issues and dependencies, across repositories."""

import re
from collections.abc import Iterator

from mergewright.errors import Blocked, Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.github import comments, gh, marks, project
from mergewright.github.api import PAGE, GitHub, dig, ensure, nodes
from mergewright.github.errors import NotFound
from mergewright.github.project import Project
from mergewright_ticket.trackers import names
from mergewright_ticket.trackers.model import (
    MAX_UPLOAD_BYTES,
    Blocker,
    Comment,
    Download,
    Standing,
    State,
    Ticket,
    needs_closing,
)

# GitHub allows 100 sub-issues and 50 blockers. The totals reveal any that a page or this login misses.
_FRAGMENTS = """
fragment Link on Issue { number state stateReason repository { id nameWithOwner } }
fragment Whole on Issue { ...Link id title body url parent { ...Link }
  subIssuesSummary { total } issueDependenciesSummary { totalBlockedBy }
  blockedBy(first: 50) { nodes { ...Link } }
  closedByPullRequestsReferences(first: 20, includeClosedPrs: true) { nodes { url state } } }"""
_CHILDREN = "subIssues(first: 100) { nodes { ...Whole } }"
_ISSUE = """query($owner: String!, $name: String!, $number: Int!, $homeOwner: String!, $homeName: String!) {
  home: repository(owner: $homeOwner, name: $homeName) { id }
  repository(owner: $owner, name: $name) { issue(number: $number) { ...Whole %s } } }"""
_NESTED = f"query($ids: [ID!]!) {{ nodes(ids: $ids) {{ ... on Issue {{ {_CHILDREN} }} }} }}"
_COMMENTS = f"""query($id: ID!, $after: String) {{ node(id: $id) {{ ... on Issue {{
  comments(first: 100, after: $after) {{
    {PAGE} nodes {{ id url isMinimized author {{ __typename login }} {marks.FIELDS} }} }} }} }} }}"""
_NAMES = r"(?:/\w[\w.%+-]*)+"  # none begins with a dot, so `..` cannot lead elsewhere on the host
_UPLOAD = re.compile(
    rf"https://(?P<host>[\w.-]+)/(?:user-attachments|[\w-]+/\w[\w.-]*)/(?:assets|files){_NAMES}", re.ASCII
)
_OLDER_UPLOAD = re.compile(
    rf"https://(?:private-)?user-images\.githubusercontent\.com{_NAMES}(?:\?jwt=[\w.-]+)?", re.ASCII
)
_EPICS_A_REQUEST = 20
_CLOSED: dict[str, State] = {"COMPLETED": "done", "NOT_PLANNED": "cancelled", "DUPLICATE": "cancelled"}


class GitHubTracker:
    name = "github"

    def __init__(self, repo: Repo) -> None:
        self.repo, self.home = repo, project.locate(repo)
        self.api = GitHub((self.home or project.parse("any/repository")).host)

    def read(self, name: str) -> Ticket:
        node, home = self._issue(name)
        return _ticket(node, home)

    def family(self, name: str) -> list[Ticket]:
        node, home = self._issue(name, _CHILDREN)
        found = {node["id"]: _ticket(node, home)}
        level = [node]
        while level:
            below = []
            for parent in level:
                children = [child for child in nodes(parent["subIssues"]) if child["id"] not in found]
                found |= {child["id"]: _ticket(child, home) for child in children}
                found |= {ticket.key: ticket for ticket in _unseen(found[parent["id"]], parent)}
                below += [child for child in children if found[child["id"]].is_epic]
            level = list(self._with_children(below))
        return list(found.values())

    def parent(self, ticket: Ticket) -> Ticket | None:
        return self.read(ticket.parent) if ticket.parent else None

    def comments(self, ticket: Ticket) -> list[Comment]:
        found = self.api.pages(_COMMENTS, "node.comments", id=ticket.key)
        # The team hides a comment to say that it is outdated, wrong or spam.
        return [_comment(node) for node in found if not node["isMinimized"]]

    def hosts(self, link: str) -> bool:
        found = _UPLOAD.fullmatch(link)
        if found:
            return found["host"] == self.api.host
        return self.api.host == "github.com" and bool(_OLDER_UPLOAD.fullmatch(link))

    def download(self, link: str) -> Download:
        response, content = gh.download(self.api.host, link, MAX_UPLOAD_BYTES)
        if response.status == gh.NO_REPLY:
            raise Blocked(response.text)
        if response.status != 200:
            raise Blocked(f"GitHub answered {response.status}")
        return Download(content, response.headers.get("content-type", ""))

    def comment_once(self, ticket: Ticket, key: str, text: str) -> None:
        comments.note(self._locate(ticket.id)[0], ticket.key, key, text, comments.Place.ISSUE)

    def mark_done(self, ticket: Ticket) -> None:
        ensure(
            f"close issue {ticket.id}",
            lambda: not needs_closing(self.read(ticket.id)),
            lambda: self.api.mutate("closeIssue", issueId=ticket.key, stateReason="COMPLETED"),
        )

    def reference(self, ticket: Ticket, closing: bool) -> str:
        return f"{'Closes' if closing else 'Refs'} {ticket.id if '#' in ticket.id else f'#{ticket.id}'}"

    def _locate(self, name: str) -> tuple[Project, int]:
        if self.home and re.fullmatch("[0-9]{1,9}", name):  # an id, which needs no second look at the remotes
            return self.home, int(name)
        where, number = project.numbered(name, self.repo)
        if names.IN_REPOSITORY.fullmatch(name.strip()):
            return Project(self.api.host, where.owner, where.name), number
        if where.host != self.api.host:
            raise Usage(f"{name} is not on {self.api.host}, where this repository is.")
        return where, number

    def _issue(self, name: str, more: str = "") -> tuple[Json, str | None]:
        """The issue, and this repository's node id: its name may be one that it had before a rename."""
        where, number = self._locate(name)
        home = self.home or where
        variables = {**where.names, "number": number, "homeOwner": home.owner, "homeName": home.name}
        try:
            data = self.api.query(_ISSUE % more + _FRAGMENTS, **variables)
        except NotFound as error:
            raise Usage(f"{where} has no issue {number} that this login can see. {error}") from None
        return data["repository"]["issue"], data["home"]["id"] if self.home else None

    def _with_children(self, epics: list[Json]) -> Iterator[Json]:
        for start in range(0, len(epics), _EPICS_A_REQUEST):
            batch = epics[start : start + _EPICS_A_REQUEST]
            found = self.api.query(_NESTED + _FRAGMENTS, ids=[epic["id"] for epic in batch])["nodes"]
            yield from (epic | children for epic, children in zip(batch, found, strict=True))


def _ticket(node: Json, home: str | None) -> Ticket:
    blockers = [Blocker(_id(link, home), _state(link)) for link in nodes(node["blockedBy"])]
    if node["issueDependenciesSummary"]["totalBlockedBy"] > len(blockers):
        blockers.append(Blocker("an issue that this login cannot see", "unknown"))
    linked = nodes(node["closedByPullRequestsReferences"])
    return Ticket(
        tracker="github",
        id=_id(node, home),
        key=node["id"],
        title=node["title"],
        body=node["body"],
        state=_state(node),
        url=node["url"],
        blockers=tuple(blockers),
        parent=node["parent"] and _id(node["parent"], home),
        is_epic=node["subIssuesSummary"]["total"] > 0,
        repository=None if home in (None, node["repository"]["id"]) else node["repository"]["nameWithOwner"],
        pull_requests=[pull["url"] for pull in linked if pull["state"] != "CLOSED"],
    )


def _comment(node: Json) -> Comment:
    if dig(node, "author.__typename") == "Bot":
        standing = Standing.BOT
    elif node["viewerDidAuthor"] or node["authorAssociation"] in marks.INSIDERS:
        standing = Standing.TEAM
    else:
        standing = Standing.OUTSIDER
    author = dig(node, "author.login") or "ghost"
    return Comment(node["id"], author, node["body"], node["url"], bool(marks.read(node)), standing)


def _unseen(epic: Ticket, node: Json) -> Iterator[Ticket]:
    """A child that we cannot see is not a finished one."""
    if (missing := node["subIssuesSummary"]["total"] - len(nodes(node["subIssues"]))) > 0:
        name, title = f"{epic.id}/unseen", f"{missing} more that this login cannot see"
        yield Ticket("github", name, name, title, "", "unknown", epic.url, parent=epic.id)


def _id(node: Json, home: str | None) -> str:
    where = node["repository"]
    return str(node["number"]) if where["id"] == home else f"{where['nameWithOwner']}#{node['number']}"


def _state(node: Json) -> State:
    return "open" if node["state"] == "OPEN" else _CLOSED.get(node["stateReason"], "unknown")
