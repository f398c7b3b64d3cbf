"""A case as a repository of its own: `main` at the base, `change` checked out, and nothing later."""

import shlex
from pathlib import Path

from evals.cases import Subject
from mergewright import diffs, files
from mergewright.agents.model import Task
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.git import NO_HOOKS, Repo
from mergewright.proof import trees
from mergewright.text import clip

BASE, HEAD = "main", "change"
_HISTORY = 200  # generations before the base, since the packet ranks files by how they changed together
_AUTHOR = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "Author", "EMAIL": "", "DATE": "2000-01-01T00:00:00Z"}.items()
}


def build(subject: Subject, clones: Path | None, folder: Path) -> Repo:
    """A folder that is there is left as it is, since a reviewer may be at work in it."""
    if not folder.exists():
        draft = folder.with_name("draft")
        trees.remove(draft)
        draft.mkdir(parents=True)
        repo = _repo(draft)
        repo.git("init", "--quiet", "--template=", f"--initial-branch={HEAD}")
        if subject.repository:
            _copy(subject, clone_of(subject, clones), repo)
        else:
            _write(subject, repo)
        draft.rename(folder)
    return _repo(folder)


def clone_of(subject: Subject, clones: Path | None) -> Repo:
    folder = (clones or Path()) / subject.repository
    if not clones or not folder.is_dir():
        raise Usage(f"Clone {subject.repository} to DIR/{subject.repository}, and pass --clones DIR.")
    return _repo(folder.resolve())


def goal(subject: Subject, repo: Repo) -> str:
    messages = subject.goal or repo.text("log", "--reverse", "--format=%B", f"{BASE}..{HEAD}")
    return clip(messages.strip(), 3000)


def commands(subject: Subject) -> dict[str, str]:
    named = {"setup": subject.setup, "check": subject.check}
    return {name: shlex.join(argv) for name, argv in named.items() if argv}


def task(kind: str, prompt: str, repo: Repo, schema: Json, started: bool) -> Task:
    """A question about the change. A started agent may have no shell, so it gets the diff as a file."""
    if not started:
        return Task(kind, prompt, repo.root, schema)
    patch = b"".join(diff.patch for diff in diffs.between(repo, BASE, HEAD))
    path = files.write(repo.state / "change.diff", patch)
    return Task(kind, f"{prompt}\n\nThe diff is also in {path}.", repo.root, schema)


def _repo(folder: Path) -> Repo:
    return Repo(folder, folder, folder / ".git", _AUTHOR)


def _write(subject: Subject, repo: Repo) -> None:
    for message, content in (("Begin", subject.before), (subject.goal or "Change", subject.after)):
        for name, text in content.items():
            (repo.root / name).parent.mkdir(parents=True, exist_ok=True)
            (repo.root / name).write_bytes(text.encode())
        repo.git("add", "--all", "--force")
        repo.git(*NO_HOOKS, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", f"--message={message}")
    repo.git("branch", BASE, "HEAD~")


def _copy(subject: Subject, source: Repo, repo: Repo) -> None:
    """Objects are copied, never borrowed: the clone's store holds the later fix."""
    head = source.commit(subject.head)
    base = source.merge_base(source.commit(subject.base), head)
    depth = int(source.text("rev-list", "--count", f"{base}..{head}")) + _HISTORY
    # FETCH_HEAD would say where the clone is.
    quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
    repo.git("-c", "protocol.version=2", "fetch", *quietly, f"--depth={depth}", source.root.as_uri(), head)
    repo.git("update-ref", f"refs/heads/{BASE}", base)
    repo.git("update-ref", f"refs/heads/{HEAD}", head)
    repo.git("read-tree", "-u", "--reset", "HEAD")
