"""Which repository on GitHub is meant, and which git remote leads to it."""

import os
import re
import subprocess
from dataclasses import dataclass

from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright.github.api import GitHub

_NAME = r"(?P<owner>\w[\w.-]*)/(?P<name>(?!\.+(?:/|$))[\w.-]+?)(?:\.git)?"
_HOST = r"(?P<host>\w[\w.-]*)"
_URL = re.compile(rf"(?:(?P<scheme>[a-z+]+)://)?(?:[^/@]+@)?{_HOST}(?::\d+/|:/?|/){_NAME}/?", re.A)
_LINK = re.compile(r"(?P<project>.+?)(?:/(?:pull|issues)/|#)(?P<number>\d{1,9})(?:[/?#].*)?", re.A)


@dataclass(frozen=True)
class Project:
    host: str
    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def key(self) -> str:
        """GitHub's names ignore case."""
        return f"{self.host}/{self}".lower()

    @property
    def names(self) -> dict[str, str]:
        """The variables of `repository(owner: $owner, name: $name)`."""
        return {"owner": self.owner, "name": self.name}

    def sibling(self, full_name: str) -> "Project":
        """Another repository on the same host, such as a fork."""
        return Project(self.host, *full_name.split("/"))


def parse(text: str, host: str = "") -> Project:
    """OWNER/NAME, HOST/OWNER/NAME or a URL."""
    if short := re.fullmatch(rf"{_NAME}/?", text.strip(), re.A):
        return Project(host or os.environ.get("GH_HOST") or "github.com", short["owner"], short["name"])
    if found := _URL.fullmatch(text.strip()):
        return Project(_canonical(found["host"]), found["owner"], found["name"])
    raise Usage(f"{text!r} does not name a repository. Write OWNER/NAME.")


def locate(repo: Repo | None, named: str | None = None) -> Project | None:
    """The named repository; else GH_REPO; else gh's default remote, origin or the first on GitHub."""
    known = list(_remotes(repo).values()) if repo else []
    named = named or os.environ.get("GH_REPO")
    if named:
        project = parse(named)
        if not _is_github(project.host):
            raise Usage(
                f"gh is not logged in to {project.host}. If it is GitHub, log in there or set GH_HOST."
            )
        return next((other for other in known if str(other).lower() == named.lower()), project)
    return known[0] if known else None


def require(repo: Repo | None, named: str | None = None) -> Project:
    if project := locate(repo, named):
        return project
    raise Usage("No git remote here leads to GitHub. Name the repository with --repo OWNER/NAME.")


def numbered(text: str, repo: Repo | None, named: str | None = None) -> tuple[Project, int]:
    """A pull request or an issue, given as 7, #7, OWNER/NAME#7 or its URL."""
    if bare := re.fullmatch(r"#?([0-9]{1,9})", text.strip()):
        return require(repo, named), int(bare[1])
    link = _LINK.fullmatch(text.strip())
    if not link:
        raise Usage(f"{text!r} is not a number, OWNER/NAME#NUMBER or a URL on GitHub.")
    project = require(repo, link["project"])
    if named and parse(named, project.host).key != project.key:
        raise Usage(f"{text} is not in {named}.")
    return project, int(link["number"])


def node_id(project: Project) -> str:
    """GitHub's id for the repository. It fails if this login cannot read it."""
    document = "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }"
    return str(GitHub(project.host).query(document, **project.names)["repository"]["id"])


def remote(repo: Repo, project: Project) -> str:
    """The name of the remote for a repository, or else its URL."""
    known = _remotes(repo)
    for name, other in known.items():
        if other.key == project.key:
            return name
    if not known and repo.maybe("config", "remote.origin.url"):
        return "origin"  # a mirror, or a proxy
    # Spelled like a remote that works, so that the same key or login is used.
    for name, other in known.items():
        start, found, end = repo.text("config", f"remote.{name}.url").rpartition(str(other))
        if found and other.host == project.host:
            return f"{start}{project}{end}"
    return f"https://{project.host}/{project}.git"


def is_elsewhere(repo: Repo, project: Project) -> bool:
    """Is this a clone of something else? A fork's clone usually keeps the name."""
    known = _remotes(repo).values()
    return bool(known) and all(other.name.lower() != project.name.lower() for other in known)


def _remotes(repo: Repo) -> dict[str, Project]:
    """Those on GitHub, the likeliest first."""
    listed = repo.maybe("config", "-z", "--get-regexp", r"^remote\..*\.(url|gh-resolved)$") or ""
    settings = dict(row.partition("\n")[::2] for row in listed.split("\0") if row)
    names = [key[len("remote.") : -len(".url")] for key in settings if key.endswith(".url")]
    names.sort(key=lambda name: (settings.get(f"remote.{name}.gh-resolved") != "base", name != "origin"))
    found = {
        # `insteadOf` may spell out a shorthand, or may lead to a mirror.
        name: _hosted(settings[f"remote.{name}.url"]) or _hosted(repo.maybe("remote", "get-url", name) or "")
        for name in names
    }
    return {name: project for name, project in found.items() if project}


def _hosted(url: str) -> Project | None:
    found = _URL.fullmatch(url)
    if not found or ":" not in url:
        return None
    host = _canonical(found["host"])
    if not _is_github(host) and "ssh" in (found["scheme"] or "ssh"):
        alias = re.search(r"(?m)^hostname (\S+)", _ask("ssh", "-G", found["host"]))
        host = _canonical(alias[1]) if alias else host
    return Project(host, found["owner"], found["name"]) if _is_github(host) else None


def _canonical(host: str) -> str:
    return "github.com" if host.lower().endswith(".github.com") else host.lower()


def _is_github(host: str) -> bool:
    """Another forge must never be sent a GitHub token."""
    if host in ("github.com", os.environ.get("GH_HOST")) or host.endswith(".ghe.com"):
        return True
    return bool(_ask("gh", "config", "get", "--host", host, "user"))


def _ask(*argv: str) -> str:
    try:
        env = {**os.environ, "GH_TELEMETRY": "0"}
        return subprocess.run(argv, capture_output=True, text=True, env=env, check=False).stdout.strip()
    except OSError:
        return ""
