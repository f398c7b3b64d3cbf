"""A chain as its branches and commit trailers describe it. Nothing else is stored."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from mergewright import commits
from mergewright.commits import Commit
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright_carve.chain.stamps import Stamp

_MOST_FIXES = 200  # on one changeset


@dataclass(frozen=True)
class Layer:
    """One changeset's branch."""

    branch: str
    local: bool  # or only the remote's copy
    stamp: Stamp
    own: Commit  # the one that carries the stamp
    fixes: tuple[Commit, ...]  # the commits after its own, oldest first

    @property
    def number(self) -> int:
        return self.stamp.number

    @property
    def tip(self) -> Commit:
        return (self.own, *self.fixes)[-1]

    @property
    def parent(self) -> str:
        return self.own.parents[0]

    @property
    def empty(self) -> bool:
        """In a proven chain: a fix below has left it nothing to change."""
        return self.tip.tree == self.stamp.before

    @property
    def amended(self) -> bool:
        return self.own.tree != self.stamp.after

    @property
    def description(self) -> str:
        without_trailers = self.own.message.rstrip().rpartition("\n\n")[0]
        return without_trailers.partition("\n\n")[2]


@dataclass(frozen=True)
class Chain:
    repo: Repo
    source: str
    remote: str
    layers: list[Layer]  # those not yet landed, from the bottom
    others: dict[str, str]  # local branches with such a name that are no layer, and their tips

    @property
    def stamp(self) -> Stamp:
        return self.layers[0].stamp

    @property
    def landed(self) -> int:
        return max(layer.stamp.landed for layer in self.layers)

    @property
    def trunk(self) -> str:
        return trunk_of(self.stamp.base, self.remote)

    def branch(self, number: int) -> str:
        return f"{self.source}-{number}"

    def base_tips(self) -> list[str]:
        names = (self.stamp.base, f"refs/remotes/{self.remote}/{self.trunk}")
        found = (self.repo.tip(self.trunk), *map(self.repo.resolve, names))
        return list(dict.fromkeys(filter(None, found)))

    def in_base(self, commit: str) -> bool:
        """Is it in the base, here or on the remote as last fetched?"""
        names = (f"refs/heads/{self.trunk}", f"refs/remotes/{self.remote}/{self.trunk}")
        # One process answers for the usual bases.
        containing = self.repo.text("for-each-ref", "--format=%(refname)", f"--contains={commit}", *names)
        if set(names).intersection(containing.split()):
            return True
        return any(self.repo.is_ancestor(commit, tip) for tip in self.base_tips())

    def reloaded(self) -> "Chain":
        return load(self.repo, self.source, self.remote)


def trunk_of(base: str, remote: str) -> str:
    """The base as a branch of the remote."""
    return re.sub(rf"^(refs/heads/|(refs/remotes/)?{re.escape(remote)}/)", "", base)


def identities(found: Iterable[Commit]) -> set[tuple[str, str]]:
    """Each commit's author and subject, which a rebase leaves the same."""
    return {(commit.author, commit.subject) for commit in found}


def source_tip(repo: Repo, source: str, remote: str) -> str | None:
    """Ours or, in a fresh clone, the remote's. None if the source is gone."""
    return repo.tip(source) or repo.resolve(source) or repo.resolve(f"refs/remotes/{remote}/{source}")


def layer_at(repo: Repo, source: str, branch: str, tip: str) -> Layer | None:
    """The nearest changeset of this source below `tip`, with the commits after it."""
    walked: list[Commit] = []
    found = None
    for commit in islice(_first_parents(repo, tip), _MOST_FIXES + 1):
        # A stamp that is off its seal may be on a fix, copied by `git commit -C`: look for the original.
        if found and found.own is walked[-1] and commit.tree == found.stamp.before:
            break
        if stamp := Stamp.read(commit.message):
            if stamp.source != source or (found and not stamp.same_changeset(found.stamp)):
                break
            found = Layer(branch, True, stamp, commit, tuple(reversed(walked)))
        walked.append(commit)
    return found


def _first_parents(repo: Repo, tip: str) -> Iterator[Commit]:
    """A commit and its first parents, short of the root and of what a shallow clone lacks."""
    shallow = (repo.git_dir / "shallow").exists()
    while (commit := commits.read(repo, tip)).parents:
        yield commit
        tip = commit.parents[0]
        if shallow and not repo.resolve(tip):
            return


def read(repo: Repo, source: str, remote: str = "origin") -> Chain:
    """The chain of a source, which may have no layers."""
    local = _branches(repo, source, "refs/heads/")
    layers = _layers(repo, source, local)
    if not layers or len(layers) < layers[0].stamp.total:
        carvings = {layer.stamp.carving for layer in layers}
        pushed = _branches(repo, source, f"refs/remotes/{remote}/")
        only_pushed = {name: tip for name, tip in pushed.items() if name not in local}
        for layer in _layers(repo, source, only_pushed):
            if not carvings or layer.stamp.carving in carvings:
                layers.append(replace(layer, local=False))
    landed = max((layer.stamp.landed for layer in layers), default=0)
    layers = sorted((layer for layer in layers if layer.number > landed), key=lambda layer: layer.number)
    used = {layer.branch for layer in layers}
    others = {name: tip for name, tip in local.items() if name not in used}
    return Chain(repo, source, remote, layers, others)


def load(repo: Repo, source: str, remote: str = "origin") -> Chain:
    chain = read(repo, source, remote)
    if not chain.layers:
        raise Usage(f"There is no chain for {source}: no branch {source}-1, -2 … holds a changeset of it.")
    return chain


def current_source(repo: Repo, remote: str) -> str:
    """The branch that the user is on or, if that is a changeset, its source."""
    here = repo.branch()
    if not here:
        raise Usage("HEAD is detached. Name the branch with --source.")
    stem = here.rpartition("-")[0]
    if stem and any(layer.branch == here for layer in read(repo, stem, remote).layers):
        return stem
    return here


def only_source(repo: Repo, remote: str) -> str:
    """The source of the chain that the user is on, or else of the only one."""
    listed = repo.text(
        "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", f"refs/remotes/{remote}"
    )
    numbered = rf"(?m)^(\w+) refs/(?:heads|remotes/{re.escape(remote)})/((.+)-\d{{1,3}})$"
    everywhere: list[tuple[str, str, str]] = re.findall(numbered, listed)
    here = repo.branch()
    nearby = [(tip, name, source) for tip, name, source in everywhere if here in (name, source)]
    for branches in (nearby, everywhere):
        sources = sorted({source for tip, name, source in branches if _layers(repo, source, {name: tip})})
        if len(sources) > 1:
            raise Usage(f"Name the chain with --source: {', '.join(sources)}")
        if sources:
            return sources[0]
    return current_source(repo, remote)


def _layers(repo: Repo, source: str, tips: dict[str, str]) -> list[Layer]:
    """Those of the branches that hold the changeset that they are named for."""
    found = (layer_at(repo, source, branch, tip) for branch, tip in tips.items())
    return [layer for layer in found if layer and layer.branch == f"{source}-{layer.number}"]


def _branches(repo: Repo, source: str, prefix: str) -> dict[str, str]:
    listed = repo.text("for-each-ref", "--format=%(objectname) %(refname)", f"{prefix}{source}-[1-9]*")
    rows = re.findall(rf"(?m)^(\w+) {re.escape(prefix)}({re.escape(source)}-\d{{1,3}})$", listed)
    return {name: tip for tip, name in rows}
