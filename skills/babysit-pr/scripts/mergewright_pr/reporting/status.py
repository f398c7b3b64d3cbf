"""`status --pr`: one read, anywhere, with no change to anything on GitHub."""

import argparse
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mergewright import config, files
from mergewright.cli import Output
from mergewright.errors import Blocked, Failure, Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.github import project as projects
from mergewright.text import clip
from mergewright_pr import decisions, settings
from mergewright_pr.decisions import Decisions
from mergewright_pr.gate.view import View
from mergewright_pr.github import snapshot
from mergewright_pr.github.model import Snapshot
from mergewright_pr.reporting import limits
from mergewright_pr.reporting.report import Report

_PATIENCE = 60  # for a rate limit; a host ends a command that waits longer
_TEXT_LIMIT = limits.LIMIT - 800
_STILL_READY = ("ready", "state", "head", "auto_merge", "checks", "blockers", "feedback")


@dataclass(frozen=True)
class _Read:
    name: str  # OWNER/NAME#N
    now: Report
    before: Report | None
    file: str | None  # which has all of `now`

    def output(self, lines: list[str], data: Json) -> Output:
        return Output("\n".join(filter(None, lines)), data, 0 if self.now.ready else 1)

    @property
    def footer(self) -> str:
        return f"All of it: {self.file}" if self.file else ""


class _BaseConfig(config.Config):
    """The base's file comes with the read, since its tip may not be here and we fetch nothing."""

    def __init__(self, repo: Repo | None, seen: Snapshot) -> None:
        super().__init__(repo)
        self.committed: Json = {}
        if file := seen.base_config:
            what = f"{config.NAME} on {seen.pull.base}"
            if file.text is None:
                raise Blocked(f"GitHub does not give the text of {what}. Save it as UTF-8.")
            self.committed = config.parse(file.text.encode(), what)
        if not self.project:  # No file here is no edit: the checkout may be older than the base's.
            self.project = self.committed

    def _at(self, base: str) -> Json:
        return self.committed


def show(args: argparse.Namespace) -> Output:
    try:
        read = _read(args)
    except Failure as failure:
        failure.data.update(ready=False)
        raise
    if read.before is None or args.all:
        return _whole(read)
    changes = read.now.changes_since(read.before)
    if args.json and not args.changes:
        return _whole(read, still_ready=read.now.ready and not changes)
    return _only_changes(read, changes)


def _whole(read: _Read, still_ready: bool = False) -> Output:
    now, data = read.now, read.now.json()
    lines = [f"{read.name}: {now.headline()}", limits.fitted(now.lines(), _TEXT_LIMIT), read.footer]
    if still_ready:
        return read.output(lines, {key: data[key] for key in _STILL_READY})
    return read.output(lines, limits.bounded(data | {"file": read.file}))


def _only_changes(read: _Read, changes: list[str]) -> Output:
    now = read.now
    if changes:
        heading = f"{read.name}: {now.headline()}. Since the last read:"
        lines = [heading, limits.fitted(changes, _TEXT_LIMIT), read.footer]
    else:
        lines = [f"{read.name}: no change; {now.headline()}"]
        if now.blockers:
            kinds = clip(", ".join(blocker.kind for blocker in now.blockers), 70)
            lines.append(f"Blockers: {kinds} (--all shows them)")
    return read.output(lines, limits.bounded({"ready": now.ready, "changes": changes, "file": read.file}))


def _read(args: argparse.Namespace) -> _Read:
    repo = None
    with suppress(Usage):
        repo = Repo.find()
    project, number = projects.numbered(args.pr, repo, args.repo)
    # Another project's config says nothing about this one.
    if repo and projects.is_elsewhere(repo, project):
        repo = None
    if repo and (repo.root / files.STATE).is_dir():
        folder = decisions.folder(repo.state, project, number)
        decided = decisions.load(folder)
    else:
        folder = decisions.folder(_cache(), project, number)
        decided = Decisions()
    seen = snapshot.read(project, number, _PATIENCE)
    configured = settings.load(_BaseConfig(repo, seen), seen.pull.base_tip or seen.pull.base)
    now = Report.of(View.of(seen, decided, configured))
    before, file = _swap(folder / "status.json", now)
    return _Read(f"{project}#{number}", now, before, file)


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mergewright"


def _swap(path: Path, now: Report) -> tuple[Report | None, str | None]:
    """The previous read, and where this one is. A read-only disk costs only those."""
    before = None
    with suppress(Blocked, OSError):
        if stored := files.load(path):
            before = Report.load(stored)
    with suppress(OSError):
        return before, str(files.save(path, now.json()))
    return None, None
