"""Rebuilding the changesets above a fix or a merge, and proving the new end."""

from dataclasses import dataclass, field, replace

from mergewright import commits, diffs, merges
from mergewright.commits import Commit
from mergewright.errors import Blocked
from mergewright.git import Repo
from mergewright.merges import Merge
from mergewright.text import one_line
from mergewright_carve.chain import refs, verify
from mergewright_carve.chain.chains import Chain, Layer, Stamp, identities
from mergewright_carve.plan import trees as build
from mergewright_carve.plan.inventory import File
from mergewright_carve.review import conflicts
from mergewright_carve.review.conflicts import Conflict, Resolver


def restack(chain: Chain, resolve: Resolver, onto: str | None = None, landed: int = 0) -> Chain:
    """`onto` is a commit of the base that holds the first `landed` changesets. Refs move at the end."""
    landed = max(landed, chain.landed)
    verify.refuse(chain, verify.faults(chain, landed))
    layers = [layer for layer in refs.adopt(chain).layers if layer.number > landed]
    for layer in layers:
        _spare_inserted(chain, layer, onto)
    work = _Restack(chain.repo, chain, resolve, commits.Writer(chain.repo))
    below = start = commits.read(chain.repo, onto or layers[0].parent)
    tips = []
    for layer in layers:
        below = work.rebuild(layer, below, landed)
        tips.append(below.oid)
    if tips == [layer.tip.oid for layer in layers]:
        return chain.again()
    tips[-1] = work.prove(layers, start, below)
    moves: refs.Moves = {layer.branch: (layer.tip.oid, tip) for layer, tip in zip(layers, tips, strict=True)}
    refs.move(chain.repo, chain.source, "restack", moves)
    conflicts.sweep(chain)
    return chain.again()


def landed_in(chain: Chain, base: str) -> int:
    """How many changesets a commit of the base holds, judged by content."""
    bottom = chain.layers[0]
    # Below the lowest branch lie the missing changesets, unless a rebase has dropped them.
    intact = commits.read(chain.repo, bottom.parent).tree == bottom.stamp.before
    ends = [(bottom.number - 1, bottom.parent)] * intact
    ends += [(layer.number, layer.tip.oid) for layer in chain.layers]
    held = (number for number, commit in reversed(ends) if merges.contains(chain.repo, base, commit))
    return max(next(held, 0), chain.landed)


def _spare_inserted(chain: Chain, layer: Layer, onto: str | None) -> None:
    """A rebuild begins at the changeset's own commit, so it would drop one that was put before that."""
    repo, lower = chain.repo, f"{chain.source}-{layer.number - 1}"
    if commits.read(repo, layer.parent).tree == layer.stamp.before:
        return
    bases = (*chain.base_tips(), *filter(None, [onto]))
    known = identities(
        fix for other in chain.layers if other.number == layer.number - 1 for fix in other.fixes
    )
    for oid in repo.text("rev-list", "--first-parent", layer.parent, "--not", *bases, "--").split():
        commit = commits.read(repo, oid)
        if Stamp.read(commit.message) or refs.ever_held(repo, lower, oid):
            return
        if not identities([commit]) <= known:
            raise Blocked(
                f"{layer.branch} has {oid[:12]} ({one_line(commit.subject)}) before the changeset's own "
                "commit, where a restack would drop it. Move it after that commit or, if it is the base's, "
                "fetch the base."
            )


@dataclass
class _Restack:
    repo: Repo
    chain: Chain
    resolve: Resolver
    writer: commits.Writer
    by_hand: set[str] = field(default_factory=set)  # paths whose content no merge can predict

    def rebuild(self, layer: Layer, below: Commit, landed: int) -> Commit:
        edited = self._amended(layer)
        tree, touched = self._pick(layer, layer.own, below)
        fixes, tip = [], tree
        for fix in layer.fixes:
            if fix.parents[1:] and self.repo.is_ancestor(fix.parents[1], below.oid):
                continue  # It only merged in what is now below.
            result, more = self._pick(layer, fix, replace(below, tree=tip))
            fixes += [(fix, result)] if result != tip or fix.tree == self._tree_below(fix) else []
            tip, touched = result, touched | more
        self.by_hand |= edited | touched
        noted = tuple(sorted({*layer.stamp.edited, *map(one_line, edited | touched)}))
        stamp = replace(layer.stamp, before=below.tree, after=tree, landed=landed, edited=noted)
        if stamp == layer.stamp and below.oid == layer.parent:
            return layer.tip
        oid = self.writer.commit(tree, below.oid, stamp.on(layer.own.message.rstrip()), layer.own.author)
        for fix, tree in fixes:
            oid = self.writer.commit(tree, oid, fix.message, fix.author)
        return commits.read(self.repo, oid)

    def prove(self, layers: list[Layer], start: Commit, end: Commit) -> str:
        """Apply what is new straight to the last proven end, and expect what the rebuild gave."""
        expected, doubtful = layers[-1].stamp.after, set[str]()
        sealed = [*(layer.stamp.before for layer in layers), expected]
        now = [start.tree, *(layer.tip.tree for layer in layers)]
        for before, after in zip(sealed, now, strict=True):
            merge = merges.apply(self.repo, before, after, expected)
            expected = merge.tree
            doubtful.update(merge.conflicts)
        differing = sorted((diffs.paths(self.repo, end.tree, expected) | doubtful) - self.by_hand)
        if not differing:
            return end.oid
        what = "After restacking, the chain's end (HEAD^) is not the source plus its fixes (these files)."
        tree = self.resolve(
            Conflict(self.chain, what, Merge(self._take(end, expected, differing), tuple(differing)), end.oid)
        )
        if tree == end.tree:
            return end.oid
        return self.writer.commit(tree, end.oid, "Keep the fixes made lower in the stack\n", None)

    def _take(self, end: Commit, tree: str, paths: list[str]) -> str:
        """The end's tree, with these paths as they are in `tree`."""
        changed = (diff for diff in diffs.between(self.repo, end.tree, tree, None) if diff.path in paths)
        return build.trees(self.repo, end.oid, [[File(self.repo, diff).whole for diff in changed]])[0]

    def _pick(self, layer: Layer, commit: Commit, below: Commit) -> tuple[str, set[str]]:
        """The commit's change made on `below`, and the paths that were resolved by hand."""
        merge = merges.apply(self.repo, self._tree_below(commit), commit.tree, below.tree)
        if not merge.conflicts:
            return merge.tree, set()
        what = f"Commit {commit.oid} of changeset {layer.number} conflicts with what is now below it (HEAD^)."
        tree = self.resolve(
            Conflict(self.chain, what, merge, commits.scratch(self.repo, below.tree, below.oid))
        )
        return tree, {*merge.conflicts, *diffs.paths(self.repo, merge.tree, tree)}

    def _amended(self, layer: Layer) -> set[str]:
        """Paths where someone else's rewrite of the commit is more than a clean rebase."""
        stamp, below = layer.stamp, self._tree_below(layer.own)
        if (stamp.before, stamp.after) == (below, layer.own.tree):
            return set()
        if any(self.repo.maybe("cat-file", "-e", tree) is None for tree in (stamp.before, stamp.after)):
            raise Blocked(
                f"{layer.branch} was rewritten elsewhere, and this clone lacks the trees that it was proven "
                "with. Restack in the clone that last published it."
            )
        merge = merges.apply(self.repo, stamp.before, stamp.after, below)
        return {*merge.conflicts, *diffs.paths(self.repo, merge.tree, layer.own.tree)}

    def _tree_below(self, commit: Commit) -> str:
        return commits.read(self.repo, commit.parents[0]).tree
