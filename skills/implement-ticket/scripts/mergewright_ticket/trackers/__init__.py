"""Where tickets live: local files, GitHub issues or Linear, behind one interface."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from mergewright import shapes
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright_ticket.trackers import names
from mergewright_ticket.trackers.local import LocalTracker
from mergewright_ticket.trackers.model import Blocker, Comment, Standing, Ticket, Tracker
from mergewright_ticket.trackers.task import TaskTracker

__all__ = [
    "KINDS",
    "SECTION",
    "Blocker",
    "Comment",
    "Standing",
    "Ticket",
    "Tracker",
    "connect",
    "tracker_for",
]


class Kind(NamedTuple):
    title: str
    connect: Callable[[Repo, Config], Tracker]  # imports its module late, for speed
    claims: Callable[[Repo, Config, str], bool]  # a bare name, when the config names no tracker
    links: tuple[re.Pattern[str], ...] = ()  # names that are its own, whatever the config says
    key: str | None = None  # the variable that holds its credential, which `environment.is_forge` must know
    moved_by_branch: bool = False  # merging a branch that bears an id moves that ticket, grant or no grant


def local_folder(config: Config) -> str:
    return str(config.section("tickets", SECTION).get("folder", "tickets"))


def _local(repo: Repo, config: Config) -> LocalTracker:
    return LocalTracker(repo.here, local_folder(config))


def _github(repo: Repo, config: Config) -> Tracker:
    from mergewright_ticket.trackers.github import GitHubTracker

    return GitHubTracker(repo)


def _on_github(repo: Repo, config: Config, name: str) -> bool:
    if not names.NUMBER.fullmatch(name):
        return False
    from mergewright.github import project

    return bool(project.locate(repo))


def _linear(repo: Repo, config: Config) -> Tracker:
    from mergewright_ticket.trackers.linear import LinearTracker

    return LinearTracker()


def _on_linear(repo: Repo, config: Config, name: str) -> bool:
    likely = os.environ.get(names.LINEAR_KEY) or (name.isupper() and not _local(repo, config).folder.exists())
    return bool(likely and names.IDENTIFIER.fullmatch(name))


# By `Tracker.name`, in the order in which they may claim a name.
KINDS = {
    "local": Kind("local files", _local, lambda repo, config, name: _local(repo, config).has(name)),
    "github": Kind("GitHub", _github, _on_github, (names.GITHUB_URL, names.IN_REPOSITORY)),
    "linear": Kind(
        "Linear", _linear, _on_linear, (names.LINEAR_URL,), names.LINEAR_KEY, moved_by_branch=True
    ),
}
SECTION = shapes.obj(
    tracker=shapes.choice(*KINDS),
    folder=shapes.TEXT,
    max_lines={"type": "integer", "minimum": 1},
    mainline=shapes.listing(shapes.TEXT),
    deployed=shapes.ARGV,
    approve_terms=shapes.FLAG,
)


def tracker_for(repo: Repo, config: Config, name: str) -> Tracker:
    """The tracker that holds the ticket which a user named."""
    return connect(repo, config, _kind(repo, config, name.strip()))


def connect(repo: Repo, config: Config, kind: str) -> Tracker:
    """The tracker of that name, as in `Ticket.tracker`."""
    return KINDS[kind].connect(repo, config)


def holding(repo: Repo, config: Config, ticket: Ticket) -> Tracker:
    """Where this ticket can be read again."""
    return TaskTracker(repo.here, ticket) if ticket.is_task else connect(repo, config, ticket.tracker)


def _kind(repo: Repo, config: Config, name: str) -> str:
    for kind, known in KINDS.items():
        if any(link.fullmatch(name) for link in known.links):
            return kind
    if "://" in name:
        hosted = " or ".join(known.title for known in KINDS.values() if known.links)
        raise Usage(f"{name} is not the URL of an issue on {hosted}.")
    if configured := config.section("tickets", SECTION).get("tracker"):
        return str(configured)
    return next((kind for kind, known in KINDS.items() if known.claims(repo, config, name)), "local")
