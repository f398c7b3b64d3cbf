"""The loop on a user's branch, and what each policy does with the result."""

import shlex
from dataclasses import dataclass, replace

from mergewright import codec, remotes, worktrees
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.review.change import Change
from mergewright.steps.model import Outcome
from mergewright.steps.run import Run
from mergewright.text import count
from mergewright_fix.ending import Ending
from mergewright_fix.loop import Rounds
from mergewright_fix.request import FixRequest, PushTarget
from mergewright_fix.result import Loop, LoopStatus
from mergewright_fix.workspace import tidy

_EXIT_CODES = {LoopStatus.CONVERGED: 0, LoopStatus.CHANGES_REMAINING: 1, LoopStatus.BLOCKED: 2}


@dataclass(frozen=True)
class _Pushed:
    head: str | None = None


def body(run: Run, data: Json) -> Outcome:
    asked = codec.decode(FixRequest, data)
    change = _on_latest_base(run.repo, asked)
    unchanged = f"{asked.watched} is unchanged."
    rounds = Rounds(run, change, asked.budget)
    try:
        loop = rounds.converge()
    except Blocked as error:
        if not rounds.loop.rounds:
            raise
        loop = replace(rounds.loop, status=LoopStatus.BLOCKED, reason=str(error))
        return _outcome(run, asked, loop, unchanged, error)
    if loop.status is LoopStatus.CONVERGED:
        return _deliver(run, asked, change, loop)
    advice = f"{unchanged} Settle what is open yourself, then run the same command again."
    if loop.head != change.head:
        advice += f" To keep the fixes so far: {_merge_command(loop)}"
    return _outcome(run, asked, loop, advice)


def _on_latest_base(repo: Repo, asked: FixRequest) -> Change:
    """A base that has been mended counts on `next` too. One that moves the fork point needs a new start."""
    change = asked.change
    tip = repo.resolve(asked.base_name or change.base)
    if not tip or not repo.is_ancestor(change.base, tip):
        return change
    same_fork = repo.merge_base(tip, change.head) == repo.merge_base(change.base, change.head)
    return replace(change, base=tip) if same_fork else change


def _deliver(run: Run, asked: FixRequest, change: Change, loop: Loop) -> Outcome:
    branch = asked.watched
    said = []
    try:
        if run.repo.tip(branch) not in (change.head, loop.head):
            raise Blocked(f"{branch} moved while the loop ran, so this result is not about it. Start again.")
        if asked.target:
            said.append(_push(run, asked.target, loop.head))
        said.append(_move_branch(run, branch, loop))
        if not asked.target and run.repo.tip(branch) == loop.head:
            said.append(_next_command(run, branch, change))
    except Blocked as error:
        stopped = replace(loop, status=LoopStatus.BLOCKED)
        return _outcome(run, asked, stopped, " ".join([*said, str(error)]), error)
    return _outcome(run, asked, loop, " ".join(said))


def _push(run: Run, target: PushTarget, head: str) -> str:
    where = f"{target.branch} on {target.remote}"
    if head != target.expected:
        run.grants.require("push", f"push {head[:8]} to {where}")
    # With nothing to push, this still refuses a remote branch that has moved.
    remotes.push(run.repo, target.remote, [remotes.Update(target.branch, head, target.expected)])
    run.stored("pushed", _Pushed).write(_Pushed(head))
    return f"{where} is up to date." if head == target.expected else f"Pushed {head[:8]} to {where}."


def _move_branch(run: Run, branch: str, loop: Loop) -> str:
    if run.repo.tip(branch) != loop.head:
        if branch in worktrees.checkouts(run.repo) and not run.grants.has("fast-forward"):
            return f"{branch} is checked out, so it was left alone. To take the fixes: {_merge_command(loop)}"
        worktrees.fast_forward(run.repo, branch, loop.head)
    tidy(run, loop.head)
    return f"{branch} is at {loop.head[:8]}."


def _next_command(run: Run, branch: str, change: Change) -> str:
    fork = run.repo.merge_base(change.base, change.head)
    return f"To read it before you push or merge: {shlex.join(['git', 'diff', fork[:12], branch])}"


def _merge_command(loop: Loop) -> str:
    return shlex.join(["git", "merge", "--ff-only", loop.head[:12]])


def _outcome(run: Run, asked: FixRequest, loop: Loop, advice: str, stop: Blocked | None = None) -> Outcome:
    unpushed = _unpushed(run, asked, loop.head)
    ending = Ending(run.repo, asked.change, loop)
    lines = ending.lines()
    if unpushed:
        latest = " ".join(commit[:8] for commit in unpushed[-10:])
        lines.append(f"{count(len(unpushed), 'unpushed commit')}: {latest}")
    lines.append(advice)
    facts = {**loop.json(), **ending.json(), "unpushed": unpushed, "advice": advice}
    if stop and (grant := stop.data.get("needs_grant")):
        facts["needs_grant"] = grant
    return Outcome(loop.status.value, "\n".join(lines), facts, _EXIT_CODES[loop.status])


def _unpushed(run: Run, asked: FixRequest, head: str) -> list[str]:
    # A push to a URL leaves no remote-tracking branch to tell of it.
    if run.stored("pushed", _Pushed).read().head == head:
        return []
    published = [asked.change.base]
    if asked.target:
        published.append(asked.target.expected)
    return run.repo.text("rev-list", "--reverse", head, "--not", "--remotes", *published).split()
