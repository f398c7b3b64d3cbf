"""Rebuilding the changesets above a fix or a merge, and proving the new end."""

from dataclasses import dataclass, field, replace

from mergewright import commits, diffs, merges
from mergewright.commits import Commit
from mergewright.errors import Blocked
from mergewright.git import Repo
from mergewright.merges import Merge
from mergewright.text import one_line
from mergewright_carve.chain import refs, verify
from mergewright_carve.chain.chains import Chain, Layer, identities
from mergewright_carve.chain.refs import Move
from mergewright_carve.chain.stamps import Stamp
from mergewright_carve.plan import trees
from mergewright_carve.plan.inventory import File
from mergewright_carve.review import conflicts
from mergewright_carve.review.conflicts import Conflict, Resolver


def restack(chain: Chain, resolve: Resolver, onto: str | None = None, landed: int = 0) -> Chain:
    """`onto` is a commit of the base that holds the first `landed` changesets. Refs move at the end."""
    landed = max(landed, chain.landed)
    verify.refuse(chain, verify.faults(chain, landed))
    layers = [layer for layer in refs.adopt(chain).layers if layer.number > landed]
    for layer in layers:
        _require_nothing_inserted(chain, layer, onto)
    work = _Restack(chain.repo, chain, resolve, commits.Writer(chain.repo))
    below = start = commits.read(chain.repo, onto or layers[0].parent)
    tips = []
    for layer in layers:
        below = work.rebuild(layer, below, landed)
        tips.append(below.oid)
    if tips == [layer.tip.oid for layer in layers]:
        return chain.reloaded()
    tips[-1] = work.prove(layers, start, below)
    moves = {layer.branch: Move(layer.tip.oid, tip) for layer, tip in zip(layers, tips, strict=True)}
    refs.move(chain.repo, chain.source, "restack", moves)
    conflicts.sweep(chain)
    return chain.reloaded()


def landed_in(chain: Chain, base: str) -> int:
    """How many changesets a commit of the base holds, judged by content."""
    bottom = chain.layers[0]
    ends = {layer.number: layer.tip.oid for layer in chain.layers}
    # Below the lowest branch lie the missing changesets, unless a rebase has dropped them.
    if commits.read(chain.repo, bottom.parent).tree == bottom.stamp.before:
        ends[bottom.number - 1] = bottom.parent
    for number in sorted(ends, reverse=True):
        if merges.contains(chain.repo, base, ends[number]):
            return max(number, chain.landed)
    return chain.landed


def _require_nothing_inserted(chain: Chain, layer: Layer, onto: str | None) -> None:
    """A rebuild begins at the changeset's own commit, so it would drop one that was put before that."""
    repo = chain.repo
    if commits.read(repo, layer.parent).tree == layer.stamp.before:
        return
    bases = chain.base_tips()
    if onto:
        bases.append(onto)
    lower = chain.branch(layer.number - 1)
    lower_fixes = identities(fix for other in chain.layers if other.branch == lower for fix in other.fixes)
    for oid in repo.text("rev-list", "--first-parent", layer.parent, "--not", *bases, "--").split():
        commit = commits.read(repo, oid)
        if Stamp.read(commit.message) or refs.ever_held(repo, lower, oid):
            return
        if not identities([commit]) <= lower_fixes:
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
        """The layer's new tip."""
        edited = self._amended(layer)
        own_tree, resolved = self._pick(layer, layer.own, below)
        fixes, resolved_in_fixes = self._pick_fixes(layer, replace(below, tree=own_tree))
        edited |= resolved | resolved_in_fixes
        self.by_hand |= edited
        noted = tuple(sorted({*layer.stamp.edited, *map(one_line, edited)}))
        stamp = replace(layer.stamp, before=below.tree, after=own_tree, landed=landed, edited=noted)
        if stamp == layer.stamp and below.oid == layer.parent:
            return layer.tip
        oid = self.writer.commit(own_tree, below.oid, stamp.on(layer.own.message.rstrip()), layer.own.author)
        for fix in fixes:
            oid = self.writer.commit(fix.tree, oid, fix.message, fix.author)
        return commits.read(self.repo, oid)

    def prove(self, layers: list[Layer], start: Commit, end: Commit) -> str:
        """Apply what is new straight to the last proven end, and expect what the rebuild gave.

        What is new is the change of the base below the chain, and then each layer's fixes.
        """
        expected = layers[-1].stamp.after
        sealed = [*(layer.stamp.before for layer in layers), expected]
        now = [start.tree, *(layer.tip.tree for layer in layers)]
        doubtful = set[str]()
        for before, after in zip(sealed, now, strict=True):
            merge = merges.apply(self.repo, before, after, expected)
            expected = merge.tree
            doubtful.update(merge.conflicts)
        differing = sorted((diffs.paths(self.repo, end.tree, expected) | doubtful) - self.by_hand)
        if not differing:
            return end.oid
        what = "After restacking, the chain's end (HEAD^) is not the source plus its fixes (these files)."
        offered = Merge(self._with_paths(end, expected, differing), tuple(differing))
        tree = self.resolve(Conflict(self.chain, what, offered, end.oid))
        if tree == end.tree:
            return end.oid
        return self.writer.commit(tree, end.oid, "Keep the fixes made lower in the stack\n", None)

    def _with_paths(self, end: Commit, tree: str, paths: list[str]) -> str:
        """The end's tree, with these paths as they are in `tree`."""
        changed = diffs.between(self.repo, end.tree, tree, None)
        pieces = [File(self.repo, diff).whole for diff in changed if diff.path in paths]
        return trees.write(self.repo, end.oid, [pieces])[0]

    def _pick_fixes(self, layer: Layer, below: Commit) -> tuple[list[Commit], set[str]]:
        """The fixes that are still needed, each with its new tree, and the paths resolved by hand."""
        kept = []
        by_hand = set[str]()
        for fix in layer.fixes:
            if len(fix.parents) > 1 and self.repo.is_ancestor(fix.parents[1], below.oid):
                continue  # It only merged in what is now below.
            tree, resolved = self._pick(layer, fix, below)
            was_empty = fix.tree == self._tree_below(fix)
            if tree != below.tree or was_empty:
                kept.append(replace(fix, tree=tree))
            by_hand |= resolved
            below = replace(below, tree=tree)
        return kept, by_hand

    def _pick(self, layer: Layer, commit: Commit, below: Commit) -> tuple[str, set[str]]:
        """The commit's change made on `below`, and the paths that were resolved by hand."""
        merge = merges.apply(self.repo, self._tree_below(commit), commit.tree, below.tree)
        if not merge.conflicts:
            return merge.tree, set()
        what = f"Commit {commit.oid} of changeset {layer.number} conflicts with what is now below it (HEAD^)."
        onto = commits.scratch(self.repo, below.tree, below.oid)
        tree = self.resolve(Conflict(self.chain, what, merge, onto))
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
