"""Running the project's code on a chain: the checks at every branch, and the comparison at its end."""

import difflib
import shlex

from mergewright import commits, files, merges, process, rules
from mergewright.checks import Checks
from mergewright.errors import Blocked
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
    expected = _remembered_output(repo, wanted, command, "source", _source_on_base(chain))
    actual = _remembered_output(repo, wanted, command, "end", end)
    if actual == expected:
        return None
    rows = difflib.unified_diff(
        expected.split("\n"), actual.split("\n"), chain.source, "the chain's end", lineterm=""
    )
    shown = fence(clip(plain("\n".join(rows)), 3000), "diff")
    return f"The output of `{shlex.join(command)}` differs:\n{shown}"


def _source_on_base(chain: Chain) -> str:
    """The source with as much of the base as the chain has taken in, so that only our fixes differ."""
    repo, source = chain.repo, chain.stamp.source_commit
    for tip in chain.base_tips():
        taken = repo.merge_base(tip, chain.layers[-1].tip.oid)
        fork = repo.merge_base(taken, source)
        if fork == taken:
            continue
        merge = merges.apply(repo, repo.tree(fork), repo.tree(taken), repo.tree(source))
        if not merge.conflicts:
            source = commits.scratch(repo, merge.tree, source, taken)
    return source


def _remembered_output(repo: Repo, wanted: Checks, command: list[str], side: str, commit: str) -> str:
    # Kept for each side, so that the command really runs twice even where the trees are equal.
    key = digest([rules.CHECKS, side, repo.tree(commit), command, wanted.setup], 24)
    path = repo.state / "carve" / "outputs" / f"{key}.json"
    if kept := files.load(path):
        return str(kept["output"])
    output = _output(repo, wanted, command, side, commit)
    files.save(path, {"output": output})
    return output


def _output(repo: Repo, wanted: Checks, command: list[str], side: str, commit: str) -> str:
    with trees.temporary(repo, commit) as tree:
        tree_commands.set_up(wanted, tree)
        environment = tree_commands.tree_environment(tree, wanted.env)
        done = process.run(command, cwd=tree, env=environment, timeout=wanted.timeout)
    if not done.ok:
        cause = fence(tail(plain(done.err or done.out), 3000))
        raise Blocked(f"`{shlex.join(command)}` failed at the {side}:\n{cause}")
    return done.out.replace(str(tree), ".")
