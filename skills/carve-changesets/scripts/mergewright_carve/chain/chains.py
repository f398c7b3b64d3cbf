"""A chain as its branches and commit trailers describe it. Nothing else is stored."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from mergewright import commits
from mergewright.commits import Commit
from mergewright.errors import Usage
from mergewright.git import Repo

_DEEPEST = 200  # fixes on one changeset
_OURS = re.compile(r"^Changeset(?:-\w+)?: .*\n?", re.MULTILINE)
_STAMP = re.compile(
    r"^Changeset: (\d+)/(\d+) v1 (\w+)\nChangeset-Source: (\S+) ([0-9a-f]+) ([0-9a-f]+)\n"
    r"Changeset-Base: (.+)\n"
    r"Changeset-Seal: ([0-9a-f]+) ([0-9a-f]+)\n(?:Changeset-Landed: (\d+)\n)?((?:Changeset-Edited: .*\n)*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Stamp:
    """The trailers of a changeset's own commit."""

    number: int
    total: int
    carving: str  # the same for all changesets of one plan and source
    source: str
    source_commit: str
    source_tree: str
    base: str
    before: str  # the seal: the trees below and after this commit when the chain was last proven
    after: str
    landed: int = 0  # changesets already in the base
    edited: tuple[str, ...] = ()  # paths that were amended or had conflicts

    @classmethod
    def read(cls, message: str) -> "Stamp | None":
        found = _STAMP.search(message.rstrip().rpartition("\n\n")[2] + "\n")
        if not found:
            return None
        edited = tuple(row.partition(" ")[2] for row in found[11].split("\n")[:-1])
        carving, source, commit, tree, base, before, after = found.groups()[2:9]
        numbers = int(found[1]), int(found[2])
        return cls(*numbers, carving, source, commit, tree, base, before, after, int(found[10] or 0), edited)

    def on(self, message: str) -> str:
        """A message that ends in trailers, with these in place of ours."""
        body, _, trailers = message.rpartition("\n\n")
        rows = [
            *_OURS.sub("", trailers).split("\n"),
            f"Changeset: {self.number}/{self.total} v1 {self.carving}",
            f"Changeset-Source: {self.source} {self.source_commit} {self.source_tree}",
            f"Changeset-Base: {self.base}",
            f"Changeset-Seal: {self.before} {self.after}",
            f"Changeset-Landed: {self.landed}" if self.landed else "",
            *(f"Changeset-Edited: {path}" for path in self.edited),
        ]
        return f"{body}\n\n" + "".join(f"{row}\n" for row in rows if row)


@dataclass(frozen=True)
class Layer:
    branch: str
    local: bool  # or only the remote's copy
    stamp: Stamp
    own: Commit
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
    def description(self) -> str:
        return self.own.message.rstrip().rpartition("\n\n")[0].partition("\n\n")[2]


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

    def base_tips(self) -> list[str]:
        names = (self.stamp.base, f"refs/remotes/{self.remote}/{self.trunk}")
        found = (self.repo.tip(self.trunk), *map(self.repo.resolve, names))
        return list(dict.fromkeys(filter(None, found)))

    def in_base(self, commit: str) -> bool:
        """Is it in the base, here or on the remote as last fetched?"""
        names = (f"refs/heads/{self.trunk}", f"refs/remotes/{self.remote}/{self.trunk}")
        # One process answers for the usual bases.
        if set(names) & set(
            self.repo.text("for-each-ref", "--format=%(refname)", f"--contains={commit}", *names).split()
        ):
            return True
        return any(self.repo.is_ancestor(commit, tip) for tip in self.base_tips())

    def again(self) -> "Chain":
        return load(self.repo, self.source, self.remote)


def trunk_of(base: str, remote: str) -> str:
    """The base as a branch of the remote."""
    return re.sub(rf"^(refs/heads/|(refs/remotes/)?{re.escape(remote)}/)", "", base)


def identities(found: Iterable[Commit]) -> set[tuple[str, str]]:
    """What a rebase leaves the same."""
    return {(commit.author, commit.subject) for commit in found}


def source_tip(repo: Repo, source: str, remote: str) -> str | None:
    """Ours or, in a fresh clone, the remote's. None if the source is gone."""
    return repo.tip(source) or repo.resolve(source) or repo.resolve(f"refs/remotes/{remote}/{source}")


def layer_at(repo: Repo, source: str, branch: str, tip: str) -> Layer | None:
    """The nearest changeset of this source below `tip`, with the commits after it."""
    walked: list[Commit] = []
    found = None
    for commit in islice(_line(repo, tip), _DEEPEST + 1):
        # A stamp that is off its seal may be on a fix, copied by `git commit -C`: look for the original.
        if found and found.own is walked[-1] and commit.tree == found.stamp.before:
            break
        if stamp := Stamp.read(commit.message):
            same = not found or (stamp.carving, stamp.number) == (found.stamp.carving, found.number)
            if stamp.source != source or not same:
                break
            found = Layer(branch, True, stamp, commit, tuple(reversed(walked)))
        walked.append(commit)
    return found


def _line(repo: Repo, tip: str) -> Iterator[Commit]:
    """A commit and its first parents, short of the root and of what a shallow clone lacks."""
    shallow = (repo.git_dir / "shallow").exists()
    while (commit := commits.read(repo, tip)).parents:
        yield commit
        tip = commit.parents[0]
        if shallow and not repo.resolve(tip):
            return


def read(repo: Repo, source: str, remote: str = "origin") -> Chain:
    """The chain of a source, which may have no layers."""
    local, theirs = _branches(repo, source, "refs/heads/"), dict[str, str]()
    layers = [layer for name, tip in local.items() if (layer := _numbered(repo, source, name, tip))]
    if not layers or len(layers) < layers[0].stamp.total:
        theirs = _branches(repo, source, f"refs/remotes/{remote}/")
    carvings = {layer.stamp.carving for layer in layers}
    for name in theirs.keys() - local.keys():
        layer = _numbered(repo, source, name, theirs[name])
        if layer and (not carvings or layer.stamp.carving in carvings):
            layers.append(replace(layer, local=False))
    landed = max((layer.stamp.landed for layer in layers), default=0)
    layers = sorted((layer for layer in layers if layer.number > landed), key=lambda layer: layer.number)
    used = {layer.branch for layer in layers}
    return Chain(repo, source, remote, layers, {name: tip for name, tip in local.items() if name not in used})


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
    return stem if stem and here in [layer.branch for layer in read(repo, stem, remote).layers] else here


def only_source(repo: Repo, remote: str) -> str:
    """The source of the chain that the user is on, or else of the only one."""
    listed = repo.text(
        "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", f"refs/remotes/{remote}"
    )
    rows = re.findall(rf"(?m)^(\w+) refs/(?:heads|remotes/{re.escape(remote)})/((.+)-\d{{1,3}})$", listed)
    here = repo.branch() or ""
    near = [row for row in rows if here in row[1:]]
    for these in (near, rows):
        sources = sorted({source for tip, name, source in these if _numbered(repo, source, name, tip)})
        if len(sources) > 1:
            raise Usage(f"Name the chain with --source: {', '.join(sources)}")
        if sources:
            return str(sources[0])
    return current_source(repo, remote)


def _numbered(repo: Repo, source: str, branch: str, tip: str) -> Layer | None:
    layer = layer_at(repo, source, branch, tip)
    return layer if layer and branch == f"{source}-{layer.number}" else None


def _branches(repo: Repo, source: str, prefix: str) -> dict[str, str]:
    listed = repo.text("for-each-ref", "--format=%(objectname) %(refname)", f"{prefix}{source}-[1-9]*")
    rows = re.findall(rf"(?m)^(\w+) {re.escape(prefix)}({re.escape(source)}-\d{{1,3}})$", listed)
    return {name: tip for tip, name in rows}
