"""The loop on a user's branch, and what each policy does with the result."""

import argparse
import shlex
from dataclasses import replace

from mergewright import remotes, worktrees
from mergewright.codec import UNTYPED
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.review import request
from mergewright.review.change import Change
from mergewright.steps.model import Outcome, Start
from mergewright.steps.run import Run
from mergewright.text import count
from mergewright_fix import scope
from mergewright_fix.ending import Ending
from mergewright_fix.loop import BUDGET, Loop, converge, tidy


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    asked = request.prepare(args, repo)
    branch, head = asked.data["watched"], asked.data["change"]["head"]
    if repo.tip(branch) != head:
        raise Usage("Fixes need a local branch to go on. Check one out, or name it with --head.")
    budget = args.budget or Config(repo).section("fix", scope.SECTION).get("budget", BUDGET)
    target = _target(args, repo, branch, head) if args.policy == "update_pr" else None
    # The run is named after the branch, so its lock admits one owner.
    more = {"budget": budget, "target": target, "base_name": request.revisions(args, repo)[0]}
    return Start(branch, asked.title, asked.data | more, asked.grants)


def body(run: Run, data: Json) -> Outcome:
    change, branch = _on_latest_base(run, data), data["watched"]
    try:
        loop = converge(run, change, data["budget"])
    except Blocked as error:
        if "loop" not in error.data:
            raise
        loop = Loop(**{**error.data["loop"], "status": "blocked", "reason": str(error)})
        return _outcome(run, data, loop, f"{branch} is unchanged.", error.data.get("needs_grant"))
    if loop.status != "converged":
        advice = f"{branch} is unchanged. Settle what is open yourself, then run the same command again."
        if loop.head != change.head:
            advice += f" To keep the fixes so far: {_merge_command(loop)}"
        return _outcome(run, data, loop, advice)
    pushed = ""
    try:
        if run.repo.tip(branch) not in (change.head, loop.head):
            raise Blocked(f"{branch} moved while the loop ran, so this result is not about it. Start again.")
        pushed = _push(run, data["target"], loop.head) if data["target"] else ""
        advice = pushed + _move_branch(run, branch, loop)
        if not pushed and run.repo.tip(branch) == loop.head:
            advice += f" {_next_command(run, branch, change)}"
        return _outcome(run, data, loop, advice)
    except Blocked as error:
        loop.status = "blocked"
        return _outcome(run, data, loop, pushed + str(error), error.data.get("needs_grant"))


def _on_latest_base(run: Run, data: Json) -> Change:
    """A base that has been mended counts on `next` too. One that moves the fork point needs a new start."""
    change = Change.load(data["change"])
    tip = run.repo.resolve(data.get("base_name", change.base))
    if not tip or not run.repo.is_ancestor(change.base, tip):
        return change
    same_fork = run.repo.merge_base(tip, change.head) == run.repo.merge_base(change.base, change.head)
    return replace(change, base=tip) if same_fork else change


def _target(args: argparse.Namespace, repo: Repo, branch: str, head: str) -> Json:
    """Where the pull request's branch lives, which for a fork is not the base's remote."""
    settings = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    remote = args.remote or next(filter(None, (repo.maybe("config", key) for key in settings)), "origin")
    # Never the tracked branch of another name: a branch that was made from the base tracks the base.
    name = args.remote_branch or branch
    expected = remotes.tips(repo, remote, name).get(name)
    if not expected:
        raise Usage(
            f"{remote} has no branch {name}. Name the pull request's with --remote and --remote-branch."
        )
    if not repo.is_ancestor(expected, head):
        raise Blocked(f"{name} on {remote} is at {expected[:12]}, which {branch} lacks. Pull it first.")
    # A fork's pull request may come from its default branch, but only the user can say so.
    if not args.remote_branch and name == remotes.default_branch(repo, remote):
        raise Usage(
            f"{name} is the default branch of {remote}. If you do mean it, pass --remote-branch {name}."
        )
    return {"remote": remote, "branch": name, "expected": expected}


def _push(run: Run, target: Json, head: str) -> str:
    where = f"{target['branch']} on {target['remote']}"
    if head != target["expected"]:
        run.grants.require("push", f"push {head[:8]} to {where}")
    # With nothing to push, this still refuses a remote branch that has moved.
    remotes.push(run.repo, target["remote"], [remotes.Update(target["branch"], head, target["expected"])])
    run.once(f"pushed-{head}", UNTYPED, lambda: True)
    return f"{where} is up to date. " if head == target["expected"] else f"Pushed {head[:8]} to {where}. "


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


def _outcome(run: Run, data: Json, loop: Loop, advice: str, grant: str | None = None) -> Outcome:
    published = [data["change"]["base"], *([data["target"]["expected"]] if data["target"] else [])]
    commits = run.repo.text("rev-list", "--reverse", loop.head, "--not", "--remotes", *published).split()
    unpushed = [] if run.recall(f"pushed-{loop.head}") else commits
    ending = Ending(run.repo, Change.load(data["change"]), loop)
    lines = ending.lines()
    if unpushed:
        lines.append(f"{count(len(unpushed), 'unpushed commit')}: {' '.join(c[:8] for c in unpushed[-10:])}")
    lines.append(advice)
    facts = {**loop.json(), **ending.json(), "unpushed": unpushed, "advice": advice}
    if grant:
        facts["needs_grant"] = grant
    code = {"converged": 0, "changes_remaining": 1, "blocked": 2}[loop.status]
    return Outcome(loop.status, "\n".join(lines), facts, code)
