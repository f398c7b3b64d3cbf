"""What other people pushed to a chain's branches: never overwritten, and taken in on request."""

from mergewright import commits, merges, remotes
from mergewright.commits import Commit
from mergewright.errors import Blocked
from mergewright.remotes import Update
from mergewright.text import one_line
from mergewright_carve.chain import refs
from mergewright_carve.chain.chains import Chain, Layer, identities, layer_at
from mergewright_carve.review import conflicts
from mergewright_carve.review.conflicts import Conflict, Resolver


def _remote_tips(chain: Chain) -> dict[str, str]:
    """The remote's tips of our branches, with their objects fetched."""
    live = remotes.tips(chain.repo, chain.remote, *(layer.branch for layer in chain.layers))
    ours = {layer.tip.oid for layer in chain.layers}
    if missing := [tip for tip in live.values() if tip not in ours and not chain.repo.resolve(tip)]:
        remotes.fetch(chain.repo, chain.remote, *missing)
    return live


def updates(chain: Chain) -> list[Update]:
    """The pushes that are due, each pinned to a remote tip that holds nothing new to us."""
    live = _remote_tips(chain)
    due = []
    for layer in chain.layers:
        tip = live.get(layer.branch)
        if tip and not _holds_nothing_new(chain, layer, live):
            commit = commits.read(chain.repo, tip)
            raise Blocked(
                f"{layer.branch} on {chain.remote} has a commit that we never built on: {tip} by "
                f"{one_line(commit.author.partition(' <')[0])} ({one_line(commit.subject)}). "
                "Nothing was pushed. Take it in with `restack --pull`.",
                commit=tip,
            )
        if tip != layer.tip.oid:
            due.append(Update(layer.branch, layer.tip.oid, tip))
    return due


def take(chain: Chain, resolve: Resolver, only: int | None = None) -> Chain:
    """Bring the remote's new commits onto our branches. A restack must follow."""
    chain = refs.adopt(chain)
    live = _remote_tips(chain)
    for layer in chain.layers:
        if only not in (None, layer.number):
            continue
        if layer.branch in live and not _holds_nothing_new(chain, layer, live):
            tip = _joined(chain, layer, live[layer.branch], resolve)
            # Undoing this would let the next push overwrite their work.
            moves = {layer.branch: refs.Move(layer.tip.oid, tip)}
            refs.move(chain.repo, chain.source, "pull", moves, undoable=False)
            chain.repo.git("update-ref", refs.TAKEN + layer.branch, live[layer.branch])
            conflicts.sweep(chain)
    return chain.reloaded()


def _holds_nothing_new(chain: Chain, layer: Layer, live: dict[str, str]) -> bool:
    repo, tip = chain.repo, live[layer.branch]
    if tip == layer.tip.oid or refs.ever_held(repo, layer.branch, tip):
        return True
    # GitHub rebases a native stack by itself, which adds nothing to it.
    other = layer_at(repo, chain.source, layer.branch, tip)
    if not other or identities(other.fixes) != identities(layer.fixes):
        return False
    if layer is chain.layers[0]:
        if not repo.is_ancestor(other.parent, layer.parent):
            return False  # Theirs is on a newer base, which our push would undo.
    elif other.parent != live.get(chain.branch(layer.number - 1)):
        return False
    return _rebased(chain, layer, other).cleanly_gives(other.tip.tree)


def _joined(chain: Chain, layer: Layer, tip: str, resolve: Resolver) -> str:
    """A tip with both our work and that of the remote's `tip`."""
    repo = chain.repo
    if repo.is_ancestor(layer.tip.oid, tip):
        return tip
    other = layer_at(repo, chain.source, layer.branch, tip)
    if not other or not other.stamp.same_changeset(layer.stamp):
        raise Blocked(
            f"{layer.branch} on {chain.remote} is not this changeset. Rename or delete one of the two."
        )
    new = [fix for fix in other.fixes if not refs.ever_held(repo, layer.branch, fix.oid)]
    rewritten = not refs.ever_held(repo, layer.branch, other.own.oid) or identities(new) & identities(
        layer.fixes
    )
    if not rewritten:
        return _with_fixes(chain, layer, new, resolve)
    if not _can_replace_ours(chain, layer, other):
        raise Blocked(
            f"{layer.branch} was rewritten on {chain.remote} and changed here. Rebase ours onto {tip}."
        )
    return tip


def _with_fixes(chain: Chain, layer: Layer, fixes: list[Commit], resolve: Resolver) -> str:
    """Our tip, with these commits of theirs made on it."""
    repo = chain.repo
    writer = commits.Writer(repo)
    top = layer.tip
    for fix in fixes:
        merge = merges.apply(repo, commits.read(repo, fix.parents[0]).tree, fix.tree, top.tree)
        tree = merge.tree
        if merge.conflicts:
            what = (
                f"Commit {fix.oid}, pushed to {layer.branch}, conflicts with our copy of that branch (HEAD^)."
            )
            tree = resolve(Conflict(chain, what, merge, top.oid))
        if tree != top.tree:
            top = commits.read(repo, writer.commit(tree, top.oid, fix.message, fix.author))
    return top.oid


def _can_replace_ours(chain: Chain, layer: Layer, other: Layer) -> bool:
    """Can their rewrite replace our branch, and lose nothing?"""
    amended = layer.amended or set(layer.stamp.edited) - set(other.stamp.edited)
    if amended or identities(layer.fixes) - identities(other.fixes):
        return False
    # An amended fix keeps its identity. So they must have had our very tip, or else its content.
    tracking = f"refs/remotes/{chain.remote}/{layer.branch}"
    if layer.tip.oid in refs.earlier_tips(chain.repo, tracking):
        return True
    ours = _rebased(chain, layer, other)
    return any(ours.cleanly_gives(commit.tree) for commit in (other.own, *other.fixes))


def _rebased(chain: Chain, layer: Layer, other: Layer) -> merges.Merge:
    """Our changeset and its fixes, made on what theirs starts from."""
    before = commits.read(chain.repo, layer.parent).tree
    onto = commits.read(chain.repo, other.parent).tree
    return merges.apply(chain.repo, before, layer.tip.tree, onto)
