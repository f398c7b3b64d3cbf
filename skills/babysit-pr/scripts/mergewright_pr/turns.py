"""The work that one head can need: a review, a triage or an update. No head is pushed unreviewed."""

from dataclasses import replace

from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.github import pulls
from mergewright.github.pulls import Pull
from mergewright.proof import comparison
from mergewright.review import standing
from mergewright.review.change import Change
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright.text import digest
from mergewright_fix.loop import converge, tidy
from mergewright_pr import branch, failures, triage
from mergewright_pr.branch import Worktree
from mergewright_pr.case import Case
from mergewright_review import checking
from mergewright_review.workflow import review


def take(case: Case, turn: Run, task: Json, resumed: bool) -> Json:
    """What the turn established. It is dropped, with its work kept, if its head is no longer the head."""
    pull = Pull(**task["pull"])
    if resumed and _overtaken(case, turn, pull):
        return _drop(turn, pull)
    try:
        return _TASKS[task["do"]](case, turn, pull, task)
    except Blocked:
        if _overtaken(case, turn, pull):
            return _drop(turn, pull)
        raise


def _overtaken(case: Case, turn: Run, pull: Pull) -> bool:
    live = pulls.read(case.project, case.number)
    ours = live.head == turn.recall("candidate")
    return not ours and (live.state, live.head, live.base) != ("OPEN", pull.head, pull.base)


def _drop(turn: Run, pull: Pull) -> Json:
    worktree = Worktree.recall(turn, pull.head)
    return {"unpushed": [str(worktree.folder)]} if worktree and not worktree.close(pull.head) else {}


def _review(case: Case, turn: Run, pull: Pull, task: Json) -> Json:
    if turn.grants.has("push"):
        return _publish(case, turn, pull, pull.head)
    change = _change(case, pull, pull.head)
    result = _kept(case, turn, change) or review(_desk(case), change).json()
    if result["verdict"] == "blocked":
        checking.discard(_desk(case), change)
        raise Blocked(result["reason"])
    return {"review": result}


def _update(case: Case, turn: Run, pull: Pull, task: Json) -> Json:
    if turn.repo.is_ancestor(str(pull.base_tip), pull.head):
        raise Blocked(f"#{case.number} is said to need an update, but it contains all of {pull.base}.")
    turn.grants.require("push", f"merge {pull.base} into {pull.branch}")
    return _publish(case, turn, pull, branch.merge_base_in(case, turn, pull)) | {"rounds": 1}


def _triage(case: Case, turn: Run, pull: Pull, task: Json) -> Json:
    entries, worktree = task["entries"], Worktree.open(case, turn, pull.head)
    answer = turn.ask("triage", Json, lambda: triage.step(case, turn, pull, entries, worktree)).value
    fixes = [ruling for ruling in answer["items"] if ruling["action"] == "fixed" and "commit" not in ruling]
    turn.once(
        "recorded",
        UNTYPED,
        lambda: triage.record(case, entries, [r for r in answer["items"] if r not in fixes]),
    )
    if fixes:
        result = _publish(case, turn, pull, answer["head"])
        # Only now is "fixed" true for anyone else.
        change = {"since": pull.head, "commit": answer["head"]}
        triage.record(case, entries, [ruling | change for ruling in fixes])
        triage.publish(turn, pull, entries, answer["items"])
        return result | {"rounds": 1}
    flaky = {ruling["id"] for ruling in answer["items"] if ruling["action"] == "flake"}
    failures.rerun(case, pull.head, [e for e in entries if e["id"] in flaky], worktree.branch)
    worktree.close(pull.head)
    triage.publish(turn, pull, entries, answer["items"])
    return {"rounds": 1}


def _offer(case: Case, turn: Run, pull: Pull, task: Json) -> Json:
    assert case.hooks.on_head
    case.hooks.on_head(turn.scope("parent"), pull)
    return {"offered": [pull.head], "replaced": [pull.head] * case.branch_moved(pull)}


def _publish(case: Case, turn: Run, pull: Pull, candidate: str) -> Json:
    """Take a candidate through the fix loop, unless a review of it stands, and push what comes out."""
    change = _change(case, pull, candidate)
    result = _kept(case, turn, change) or _converged(case, change)
    head = result["head"]
    if head == pull.head:
        return {"review": result}
    turn.record("candidate", head)  # New checks or grants can lead the loop to another head.
    turn.once(f"pushed-{head}", UNTYPED, lambda: branch.push(case, pull, head, result["attested"]))
    if case.hooks.after_push:
        case.hooks.after_push(turn.scope("parent"), pull.head, head)
    if worktree := Worktree.recall(turn, pull.head):
        worktree.close(head)
    tidy(turn, head)
    return {"review": result, "replaced": [pull.head]}


def _kept(case: Case, turn: Run, change: Change) -> Json | None:
    """A turn can be resumed with other checks, and then asks anew."""
    name = f"standing-{digest(change.json()['checks'])}"
    kept: Json | None = turn.once(name, UNTYPED, lambda: _standing(case, change))
    return kept


def _standing(case: Case, change: Change) -> Json | None:
    """The last review, if the patch is the same over unrelated changes and the checks still pass."""
    last, repo = case.review, case.run.repo
    if not last or last["verdict"] != "clean" or not repo.resolve(last["head"]):
        return None
    if not standing.still_stands(repo, Review.read(last), change.base, change.head):
        return None
    checked = comparison.compare(repo, change.checks, change.base, change.head)
    if not checked.acceptable:
        return None
    return last | {
        "head": change.head,
        "base": repo.merge_base(change.base, change.head),
        "checks": checked.json(),
    }


def _converged(case: Case, change: Change) -> Json:
    loop = converge(_desk(case), change)
    if not loop.clean_review:
        raise Blocked(
            f"Nothing was pushed: the review of {loop.head[:12]} did not come out clean. {loop.describe()}",
            loop=loop.json(),
        )
    return loop.clean_review.json()


def _desk(case: Case) -> Run:
    """One scope for all turns, so that no head is reviewed twice."""
    return case.run.scope("review")


def _change(case: Case, pull: Pull, head: str) -> Change:
    asked = case.change or Change("", "", pulls.goal(pull))
    return replace(asked, base=str(pull.base_tip), head=head, checks=case.local_checks)


_TASKS = {"review": _review, "update": _update, "triage": _triage, "offer": _offer}
