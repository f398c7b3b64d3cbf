"""What a ticket's branch shares with others, so that what they take back is never put in again.

A commit that was removed from the base or the pull request looks like one that we have yet to deliver.
Refs tell them apart, and outlive `--fresh` and the loss of our state.
"""

from urllib.parse import unquote

from mergewright.git import NO_HOOKS, Repo

_FORK, _PUBLISHED = "refs/mergewright/fork", "refs/mergewright/published"
_COPIED = "refs/mergewright/copied"


def note_fork(repo: Repo, branch: str, commit: str) -> None:
    repo.git(*NO_HOOKS, "update-ref", f"{_FORK}/{branch}", commit)


def fork(repo: Repo, branch: str) -> str | None:
    """The latest commit that the branch took from the base."""
    return repo.resolve(f"{_FORK}/{branch}")


def note_copied(repo: Repo, branch: str, commit: str) -> None:
    repo.git(*NO_HOOKS, "update-ref", f"{_COPIED}/{branch}", commit)


def copied(repo: Repo, branch: str) -> str | None:
    """The user's own work that the branch began with, as it was then."""
    return repo.resolve(f"{_COPIED}/{branch}")


def forget_copied(repo: Repo, branch: str) -> None:
    repo.git(*NO_HOOKS, "update-ref", "-d", f"{_COPIED}/{branch}")


def note_published(repo: Repo, branch: str, remote_branch: str, commit: str) -> None:
    ref = f"{_PUBLISHED}/{branch}/{remote_branch.replace('%', '%25').replace('/', '%2F')}"
    orders = "".join(f"delete {old}\n" for old in _published_refs(repo, branch) if old != ref)
    repo.git(*NO_HOOKS, "update-ref", "--stdin", stdin=f"{orders}update {ref} {commit}\n".encode())


def published(repo: Repo, branch: str) -> tuple[str, str] | None:
    """The remote's branch on which this one was last seen, and its tip there."""
    refs = _published_refs(repo, branch)
    return next(((unquote(ref.rpartition("/")[2]), commit) for ref, commit in refs.items()), None)


def forget(repo: Repo, branch: str) -> None:
    refs = (f"{_FORK}/{branch}", f"{_COPIED}/{branch}", *_published_refs(repo, branch))
    orders = "".join(f"delete {ref}\n" for ref in refs)
    repo.call(*NO_HOOKS, "update-ref", "--stdin", stdin=orders.encode())


def withdrawn(repo: Repo, last: str | None, head: str, *now: str) -> str | None:
    """The newest commit of `last` that `head` still has, and none of `now` does."""
    if not last or last in now:
        return None
    gone = repo.text("rev-list", "--topo-order", last, "--not", *now, "--").split()
    ours = set(repo.text("rev-list", head, "--not", *now, "--").split()) if gone else set()
    return next((commit for commit in gone if commit in ours), None)


def _published_refs(repo: Repo, branch: str) -> dict[str, str]:
    listed = repo.text("for-each-ref", "--format=%(refname) %(objectname)", f"{_PUBLISHED}/{branch}/")
    return dict(line.split(" ") for line in listed.split("\n") if line)
