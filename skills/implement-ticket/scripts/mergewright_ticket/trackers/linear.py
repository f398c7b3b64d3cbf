"""Linear issues, with their sub-issues and `blocks` relations."""

import uuid
from collections.abc import Iterator

from mergewright.errors import Blocked, Usage
from mergewright.files import Json
from mergewright.text import digest
from mergewright_ticket.trackers import linear_api, names
from mergewright_ticket.trackers.linear_api import NotFound, call
from mergewright_ticket.trackers.model import (
    Blocker,
    Comment,
    Download,
    Standing,
    State,
    Ticket,
    needs_closing,
)

# Closed issues archive by themselves, and every connection hides archived rows unless asked.
_MORE = "pageInfo { hasNextPage endCursor }"
_STANDING = "identifier archivedAt trashed state { type }"
_RELATIONS = f"nodes {{ type issue {{ {_STANDING} }} }} {_MORE}"
_ATTACHMENTS = f"nodes {{ url }} {_MORE}"
# 100 issues with 20 relations each stay under the 10,000 points that one query may cost.
_FIELDS = f"""id {_STANDING} title description url subIssueSortOrder parent {{ identifier }}
  children(first: 1, includeArchived: true) {{ nodes {{ id }} }}
  attachments(first: 10, includeArchived: true) {{ {_ATTACHMENTS} }}
  inverseRelations(first: 20, includeArchived: true) {{ {_RELATIONS} }}"""
_ISSUE = f"query($id: String!) {{ issue(id: $id) {{ {_FIELDS} }} }}"
_CHILDREN = f"""query($ids: [ID!], $after: String) {{
  issues(filter: {{parent: {{id: {{in: $ids}}}}}}, first: 100, after: $after, includeArchived: true) {{
    nodes {{ {_FIELDS} }} {_MORE} }} }}"""
_STATES = (
    "query($id: String!) { issue(id: $id) { team { states(first: 250) { nodes { id type position } } } } }"
)
_MOVE = """mutation($id: String!, $state: String!) {
  issueUpdate(id: $id, input: {stateId: $state}) { success } }"""
_COMMENT = "mutation($input: CommentCreateInput!) { commentCreate(input: $input) { success } }"
_COMMENTS = f"nodes {{ id body url createdAt user {{ displayName }} botActor {{ name }} }} {_MORE}"
_OPEN = ("triage", "backlog", "unstarted", "started")


class LinearTracker:
    name = "linear"

    def read(self, name: str) -> Ticket:
        link = names.LINEAR_URL.fullmatch(name.strip())
        identifier = link["id"] if link else name.strip()
        if not names.IDENTIFIER.fullmatch(identifier):
            raise Usage(f"{name!r} is not a Linear issue. Name one as ENG-12, or by its URL.")
        ticket = _read(identifier.upper())
        # An identifier is unique only in its workspace, and the key chooses the workspace.
        ours = names.LINEAR_URL.fullmatch(ticket.url)
        if link and ours and link["workspace"].lower() != ours["workspace"]:
            raise Usage(f"{name} is not in {ours['workspace']}, the workspace of your Linear key.")
        return ticket

    def family(self, name: str) -> list[Ticket]:
        level = [self.read(name)]
        found = {level[0].key: level[0]}
        while parents := [ticket.key for ticket in level if ticket.is_epic]:
            nodes = sorted(_nodes(_CHILDREN, ids=parents), key=lambda node: node["subIssueSortOrder"] or 0)
            level = [_ticket(node) for node in nodes if node["id"] not in found]
            found |= {ticket.key: ticket for ticket in level}
        return list(found.values())

    def parent(self, ticket: Ticket) -> Ticket | None:
        return self.read(ticket.parent) if ticket.parent else None

    def comments(self, ticket: Ticket) -> list[Comment]:
        nodes = _nodes(_connection("comments", _COMMENTS), id=ticket.key)
        return [_comment(node) for node in sorted(nodes, key=lambda node: node["createdAt"])]

    def hosts(self, link: str) -> bool:
        return bool(linear_api.UPLOAD.fullmatch(link))

    def download(self, link: str) -> Download:
        return linear_api.download(link)

    def comment_once(self, ticket: Ticket, key: str, text: str) -> None:
        # Linear rewrites a body, so a marker would not survive; but it lets us choose the id.
        comment_id = _signed(digest([ticket.key, key], 32))
        if all(comment.id != comment_id for comment in self.comments(ticket)):
            reply = call(_COMMENT, input={"id": comment_id, "issueId": ticket.key, "body": text})
            if not reply["commentCreate"]["success"]:
                raise Blocked(f"Linear did not accept the comment on {ticket.id}.")

    def mark_done(self, ticket: Ticket) -> None:
        if not needs_closing(_read(ticket.key)):
            return
        states = call(_STATES, id=ticket.key)["issue"]["team"]["states"]["nodes"]
        completed = [state for state in states if state["type"] == "completed"]
        if not completed:
            raise Blocked(f"The team of {ticket.id} has no completed state to move it to.")
        call(_MOVE, id=ticket.key, state=min(completed, key=lambda state: state["position"])["id"])
        if needs_closing(_read(ticket.key)):
            raise Blocked(f"Linear was asked to complete {ticket.id}, and it is still open.")

    def reference(self, ticket: Ticket, closing: bool) -> str:
        return f"{'Closes' if closing else 'Part of'} {ticket.id}"


def _read(identifier: str) -> Ticket:
    try:
        return _ticket(call(_ISSUE, id=identifier)["issue"])
    except NotFound:
        raise Usage(f"Linear has no issue {identifier}, or your key cannot see it.") from None


def _connection(field: str, selection: str) -> str:
    return f"""query($id: String!, $after: String) {{ issue(id: $id) {{
      {field}(first: 250, after: $after, includeArchived: true) {{ {selection} }} }} }}"""


def _nodes(query: str, after: str | None = None, **variables: object) -> Iterator[Json]:
    """Every row of the one connection that a query selects."""
    while True:
        page = call(query, after=after, **variables)
        while "nodes" not in page:
            (page,) = page.values()
        yield from page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return
        after = page["pageInfo"]["endCursor"]


def _rows(node: Json, field: str, selection: str) -> Iterator[Json]:
    yield from node[field]["nodes"]
    if (more := node[field]["pageInfo"])["hasNextPage"]:
        yield from _nodes(_connection(field, selection), more["endCursor"], id=node["id"])


def _ticket(node: Json) -> Ticket:
    links = (row["url"] for row in _rows(node, "attachments", _ATTACHMENTS))
    # For type `blocks`, `issue` blocks `relatedIssue`: an issue's blockers are its inverse relations.
    relations = _rows(node, "inverseRelations", _RELATIONS)
    blockers = (relation["issue"] for relation in relations if relation["type"] == "blocks")
    return Ticket(
        tracker="linear",
        id=node["identifier"],
        key=node["id"],
        title=node["title"],
        body=node["description"] or "",
        state=_state(node),
        url=node["url"],
        blockers=tuple(Blocker(issue["identifier"], _state(issue)) for issue in blockers),
        parent=node["parent"] and node["parent"]["identifier"],
        is_epic=bool(node["children"]["nodes"]),
        pull_requests=[url for url in links if "/pull/" in url and names.GITHUB_URL.fullmatch(url)],
    )


def _state(node: Json) -> State:
    kind = node["state"]["type"]
    if kind == "completed":
        return "done"
    if kind in ("canceled", "duplicate") or node["trashed"] or node["archivedAt"]:
        return "cancelled"
    return "open" if kind in _OPEN else "unknown"


def _comment(node: Json) -> Comment:
    author = (node["user"] or {}).get("displayName") or (node["botActor"] or {}).get("name") or "unknown"
    ours = node["id"] == _signed(node["id"].replace("-", ""))
    return Comment(node["id"], author, node["body"], node["url"], ours, _standing(node))


def _standing(comment: Json) -> Standing:
    """Only the workspace's people have a user. What is synced from Slack, mail or GitHub may have none."""
    if comment["user"]:
        return Standing.TEAM
    return Standing.BOT if comment["botActor"] else Standing.OUTSIDER


def _signed(digits: str) -> str:
    """A version 4 UUID whose last group is a hash of the others, by which we know our own."""
    start = str(uuid.UUID(digits, version=4))[:24]
    return start + digest(["mergewright", start], 12)
