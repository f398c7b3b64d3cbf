"""Finding, opening and editing pull requests. Each write checks its grant, and is safe to repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from mergewright import remotes
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.github import marks
from mergewright.github.api import PAGE, GitHub, dig, ensure, nodes
from mergewright.github.errors import NotFound
from mergewright.github.project import Project, is_elsewhere, node_id, numbered, remote, require
from mergewright.grants import Grants
from mergewright.text import clip, one_line, plain

MAX_BODY = marks.MAX_BODY
# What `Pull.of` reads, but for the base's tip.
FIELDS = """id number url title body state isDraft viewerDidAuthor isCrossRepository
headRefName headRefOid headRepository { nameWithOwner } baseRefName mergeCommit { oid }
autoMergeRequest { enabledAt }"""
_WITH_BASE = f"{FIELDS} baseRef {{ target {{ oid }} }}"
_REPOSITORY = "repository(owner: $owner, name: $name)"


class PullState(StrEnum):
    OPEN = "OPEN"
    MERGED = "MERGED"
    CLOSED = "CLOSED"  # without a merge
    UNKNOWN = "UNKNOWN"  # any other word of GitHub's

    @classmethod
    def _missing_(cls, value: object) -> "PullState":
        return cls.UNKNOWN


@dataclass(frozen=True)
class Pull:
    id: str
    number: int
    url: str
    title: str
    body: str
    state: PullState
    draft: bool
    auto_merge: bool  # GitHub will merge it by itself
    mine: bool  # opened by gh's login
    fork: bool
    branch: str
    head: str
    head_repository: str | None  # OWNER/NAME; None once a fork is deleted
    base: str  # the branch's name
    base_tip: str | None  # its live tip; None once it is deleted
    merge_commit: str | None

    @property
    def is_open(self) -> bool:
        return self.state == PullState.OPEN

    @property
    def is_merged(self) -> bool:
        return self.state == PullState.MERGED

    @property
    def is_closed(self) -> bool:
        """Without a merge."""
        return self.state == PullState.CLOSED

    @classmethod
    def of(cls, node: Json) -> "Pull":
        state = PullState(node["state"])
        return cls(
            id=node["id"],
            number=node["number"],
            url=node["url"],
            title=node["title"],
            body=node["body"],
            state=state,
            draft=node["isDraft"],
            auto_merge=bool(node["autoMergeRequest"]),
            mine=node["viewerDidAuthor"],
            fork=node["isCrossRepository"],
            branch=node["headRefName"],
            head=node["headRefOid"],
            head_repository=dig(node, "headRepository.nameWithOwner"),
            base=node["baseRefName"],
            base_tip=dig(node, "baseRef.target.oid"),
            merge_commit=dig(node, "mergeCommit.oid") if state is PullState.MERGED else None,
        )


def read(project: Project, number: int) -> Pull:
    document = f"""query($owner: String!, $name: String!, $number: Int!) {{
      {_REPOSITORY} {{ pullRequest(number: $number) {{ {_WITH_BASE} }} }} }}"""
    data = GitHub(project.host).query(document, **project.names, number=number)
    node = dig(data, "repository.pullRequest")
    if not node:
        raise NotFound(f"{project} has no pull request {number}.")
    return Pull.of(node)


def search(project: Project, *, branch: str | None = None, base: str | None = None) -> list[Pull]:
    """Those from our own `branch` in any state, or the open ones into `base`. Oldest first."""
    where = "headRefName: $ref" if branch else "baseRefName: $ref, states: [OPEN]"
    document = f"""query($owner: String!, $name: String!, $ref: String!, $after: String) {{ {_REPOSITORY} {{
      pullRequests({where}, first: 100, after: $after) {{ {PAGE} nodes {{ {_WITH_BASE} }} }} }} }}"""
    ref = branch or base
    found = GitHub(project.host).pages(document, "repository.pullRequests", **project.names, ref=ref)
    return [pull for pull in map(Pull.of, found) if not (branch and pull.fork)]


def recent(project: Project, branches: Sequence[str]) -> dict[str, list[Pull]]:
    """The latest few from each of our own branches, in one request."""
    aliases = {f"b{number}": branch for number, branch in enumerate(branches, 1)}
    declared = "".join(f", ${alias}: String!" for alias in aliases)
    asked = " ".join(
        f"{alias}: pullRequests(headRefName: ${alias}, last: 30) {{ nodes {{ ...pull }} }}"
        for alias in aliases
    )
    document = f"""query($owner: String!, $name: String!{declared}) {{ {_REPOSITORY} {{ {asked} }} }}
      fragment pull on PullRequest {{ {_WITH_BASE} }}"""
    answer = GitHub(project.host).query(document, **project.names, **aliases)["repository"]
    return {
        branch: [pull for pull in map(Pull.of, nodes(answer[alias])) if not pull.fork]
        for alias, branch in aliases.items()
    }


def find(project: Project, branch: str) -> Pull | None:
    """The open pull request of a branch; else its latest, merged or closed."""
    return max(search(project, branch=branch), key=lambda pull: (pull.is_open, pull.number), default=None)


def named(repo: Repo, text: str | None, repository: str | None = None) -> tuple[Project, Pull]:
    """What `--pr` and `--repo` mean in a clone. Without `text`, the current branch's."""
    if text is not None:
        project, number = numbered(text, repo, repository)
        _require_clone(repo, project)
        return project, read(project, number)
    project = require(repo, repository)
    _require_clone(repo, project)
    branch = repo.branch()
    if branch and (pull := find(project, branch)):
        return project, pull
    raise Usage(f"{project} has no pull request from {branch or 'this detached HEAD'}. Name one with --pr N.")


def goal(pull: Pull) -> str:
    return clip(plain(f"{pull.title}\n\n{pull.body}").strip(), 4000)


def create(
    project: Project, grants: Grants, *, branch: str, base: str, title: str, body: str, draft: bool = False
) -> Pull:
    """The open pull request of a pushed branch: the one that is there, or a new one."""
    what = f"open a pull request from {branch} into {base}"

    def opened() -> Pull | None:
        pull = find(project, branch)
        return pull if pull and pull.is_open else None

    def write() -> None:
        grants.require("open-pr", what)
        GitHub(project.host).mutate(
            "createPullRequest",
            repositoryId=node_id(project),
            headRefName=branch,
            baseRefName=base,
            title=_title(title),
            body=marks.fitted(body),
            draft=draft,
        )

    return ensure(what, opened, write)


def edit(
    project: Project,
    grants: Grants,
    number: int,
    *,
    base: str | None = None,
    title: str | None = None,
    body: str | None = None,
) -> Pull:
    """Retarget or reword it, and return it as read back. Writes nothing if it is so already."""
    wanted = {"baseRefName": base, "title": title and _title(title), "body": body and marks.fitted(body)}
    what = f"retarget #{number} to {base}" if base else f"edit #{number}"
    due: Json = {}

    def edited() -> Pull | None:
        pull = read(project, number)
        live = {"baseRefName": pull.base, "title": pull.title, "body": marks.fitted(pull.body)}
        changes = {key: value for key, value in wanted.items() if value not in (None, live[key])}
        due.update(changes, pullRequestId=pull.id)
        return None if changes else pull

    def write() -> None:
        grants.require("open-pr", what)
        GitHub(project.host).mutate("updatePullRequest", **due)

    return ensure(what, edited, write)


def undraft(project: Project, grants: Grants, pull: Pull) -> None:
    what = f"take #{pull.number} out of draft"
    grants.require("undraft", what)
    ensure(
        what,
        lambda: not read(project, pull.number).draft,
        lambda: GitHub(project.host).mutate("markPullRequestReadyForReview", pullRequestId=pull.id),
    )


def fetch(repo: Repo, project: Project, pull: Pull) -> None:
    """Bring its head, its base's tip and its merge commit, and move no ref."""
    wanted = filter(None, (pull.head, pull.base_tip, pull.merge_commit))
    if missing := [commit for commit in dict.fromkeys(wanted) if not repo.resolve(commit)]:
        remotes.fetch(repo, remote(repo, project), *missing)


def _require_clone(repo: Repo, project: Project) -> None:
    if is_elsewhere(repo, project):
        raise Usage(f"{repo.root} is not a clone of {project}. Run this in one.")


def _title(text: str) -> str:
    return clip(marks.readable(one_line(text)), 256)
