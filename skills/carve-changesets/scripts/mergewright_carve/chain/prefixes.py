"""Running the project's code on a chain: the checks at every branch, and the comparison at its end."""

import difflib
import shlex

from mergewright import commits, files, merges, process
from mergewright.checks import Checks
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.proof import running, tree_commands, trees, wording
from mergewright.text import clip, digest, fence, plain, tail
from mergewright_carve.chain.chains import Chain


def failure(chain: Chain, wanted: Checks) -> str | None:
    """What the lowest failing changeset prints, if one fails."""
    for layer in chain.layers:
        report = running.settled(chain.repo, wanted, layer.tip.oid)
        if report.failed:
            return f"{layer.branch} fails its checks.\n{wording.describe(report)}"
    return None


def difference(chain: Chain, wanted: Checks, command: list[str]) -> str | None:
    """How a command's output at the chain's end differs from that at the source, if it does."""
    if not command:
        return None
    repo, end = chain.repo, chain.layers[-1].tip.oid
    if not repo.resolve(chain.stamp.source_commit):
        raise Blocked(
            f"Comparing needs the source, {chain.stamp.source_commit}, which this clone lacks. Fetch it."
        )
    sides = {"source": _source_on_base(chain), "end": end}
    outputs = [_output(repo, wanted, command, *side).split("\n") for side in sides.items()]
    diff = "\n".join(
        difflib.unified_diff(outputs[0], outputs[1], chain.source, "the chain's end", lineterm="")
    )
    shown = fence(clip(plain(diff), 3000), "diff")
    return f"The output of `{shlex.join(command)}` differs:\n{shown}" if diff else None


def _source_on_base(chain: Chain) -> str:
    """The source with as much of the base as the chain has taken in, so that only our fixes differ."""
    repo, source = chain.repo, chain.stamp.source_commit
    for tip in chain.base_tips():
        taken = repo.merge_base(tip, chain.layers[-1].tip.oid)
        if (fork := repo.merge_base(taken, source)) != taken:
            merge = merges.apply(repo, repo.tree(fork), repo.tree(taken), repo.tree(source))
            source = source if merge.conflicts else commits.scratch(repo, merge.tree, source, taken)
    return source


def _output(repo: Repo, wanted: Checks, command: list[str], side: str, commit: str) -> str:
    # Kept for each side, so that the command really runs twice even where the trees are equal.
    path = (
        repo.state
        / "carve"
        / "outputs"
        / f"{digest([side, repo.tree(commit), command, wanted.setup], 24)}.json"
    )
    kept: Json | None = files.load(path)
    if not kept:
        with trees.temporary(repo, commit) as tree:
            tree_commands.set_up(wanted, tree)
            done = process.run(
                command,
                cwd=tree,
                env=tree_commands.tree_environment(tree, wanted.env),
                timeout=wanted.timeout,
            )
        if not done.ok:
            cause = fence(tail(plain(done.err or done.out), 3000))
            raise Blocked(f"`{shlex.join(command)}` failed at the {side}:\n{cause}")
        kept = {"output": done.out.replace(str(tree), ".")}
        files.save(path, kept)
    return str(kept["output"])
