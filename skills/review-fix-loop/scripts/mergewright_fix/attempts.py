"""One attempt at a fix: its own worktree and branch, then scope, reproducers and checks."""

from dataclasses import dataclass
from pathlib import Path

from mergewright import checks, files, records, shapes, worktrees
from mergewright.codec import UNTYPED
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.proof import comparison
from mergewright.review import answers, proof, report
from mergewright.review.change import Change, purpose
from mergewright.review.evidence import Quotes
from mergewright.steps import side_branches
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import closing_nothing, count, fence, plain, tail
from mergewright_fix import scope
from mergewright_review.verifier import require_each

_BRIEF = Path(__file__).parents[2] / "references/fix.md"
_STILL_FAILS = "We ran the checks again on both sides, and the base does not account for this failure.\n"


@dataclass(frozen=True)
class Task:
    change: Change  # its head is where the attempt begins
    reviewed: str  # the commit that the findings cite
    findings: list[Json]
    checks: Json
    failures: list[Json]  # earlier attempts of this round
    deferred: list[Json]
    fixed: list[Json]  # by earlier attempts, and to stay so


def make(run: Run, task: Task) -> Json:
    """The attempt's `branch` and `head`, with either `failure` and `log`, or `fixed` and `contested`."""
    name = side_branches.name(run, "mergewright/fixes/", f"{run.id}/", task.change.head)
    branch = f"mergewright/fixes/{name}"
    folder = worktrees.place(run.repo, run.config, name.replace("/", "-"))
    leave = tuple(run.once("worktree", UNTYPED, lambda: _prepare(run, task, folder, branch)))
    answer = run.ask("fix", Json, lambda: _step(run, task, folder, branch, leave)).value
    run.once("closed", UNTYPED, lambda: worktrees.close(run.repo, folder, leave))
    judged: Json = run.once("judged", UNTYPED, lambda: {"branch": branch, **_judge(run, task, answer)})
    records.publish_findings(run.store.folder, judged.get("fixed", []))
    return judged


def doubt(run: Run) -> None:
    """Have an attempt that failed its checks judged again: what failed may have been the machine."""
    if (run.recall("judged") or {}).get("failed_checks"):
        run.forget("judged")


def tidy(run: Run, head: str) -> None:
    """Delete this run's attempt branches that `head` contains. Failed attempts stay."""
    listing = ("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", f"--merged={head}")
    in_use = worktrees.checkouts(run.repo)
    for row in run.repo.text(*listing, f"refs/heads/mergewright/fixes/{run.id}").splitlines():
        branch, tip = row.split()
        if branch not in in_use:
            run.repo.call("update-ref", "-d", f"refs/heads/{branch}", tip)


def _prepare(run: Run, task: Task, folder: Path, branch: str) -> list[str]:
    worktrees.add(run.repo, folder, branch, task.change.head)
    return worktrees.set_up(run.repo, folder, task.change.checks) if run.grants.has("run-code") else []


def _step(run: Run, task: Task, folder: Path, branch: str, leave: tuple[str, ...]) -> Step[Json]:
    if not folder.exists():
        _prepare(run, task, folder, branch)
    elif run.grants.has("run-code"):
        worktrees.provide(run.repo, folder)
    work = [report.for_brief(task.findings)] if task.findings else []
    if task.deferred:
        work.append(
            f"Optional, and needing no entry in your answer:\n{report.fenced_headlines(task.deferred[:10])}"
        )
    if task.checks["status"] == "failed":
        work.append(f"The checks fail:\n{checks.describe(task.checks)}")
    work += [_earlier(task, failed) for failed in task.failures]
    change = task.change
    asked = purpose(change.goal, change.criteria, change.non_goals, change.request)
    fields = {"purpose": asked, "work": "\n\n".join(work)}
    entry = shapes.obj(
        {"id": shapes.TEXT, "action": shapes.choice("fixed", "contested")},
        note=shapes.TEXT,
        evidence=answers.finding_part("evidence"),
    )
    schema = shapes.obj({"summary": shapes.TEXT, "findings": shapes.listing(entry)}, not_mine=shapes.TEXT)
    title = f"Fix {count(len(task.findings), 'finding')}" if task.findings else "Fix the failing checks"

    def check(answer: Json) -> Json:
        return _accept(run, task, folder, branch, leave, answer)

    return Step("fix", title, _BRIEF, fields, schema, folder, writes=True, check=check)


def _earlier(task: Task, failed: Json) -> str:
    if failed["head"] == task.change.head:
        return f"An earlier attempt changed nothing.\n{failed['failure']}"
    return f"An earlier attempt failed. To build on it: git merge {failed['head'][:12]}\n{failed['failure']}"


def _accept(run: Run, task: Task, folder: Path, branch: str, leave: tuple[str, ...], answer: Json) -> Json:
    optional = {finding["id"] for finding in task.deferred}
    required = [entry for entry in answer["findings"] if entry["id"] not in optional]
    require_each(required, [finding["id"] for finding in task.findings])
    base = run.repo.merge_base(task.change.base, task.reviewed)
    entries = Quotes(run.repo, base, task.reviewed).anchored(required)
    upheld = {f["id"] for f in task.findings if f.get("ruling", {}).get("ruling") == "upheld"}
    contested = [entry for entry in entries if entry["action"] == "contested"]
    for entry in contested:
        if entry["id"] in upheld:
            raise Invalid(f"{entry['id']} was contested before, and upheld. Fix it.")
        if not (entry.get("note") and entry["evidence"]):
            raise Invalid(f"{entry['id']}: to contest a finding, give a `note` and quote code in `evidence`.")
    message = closing_nothing(plain(answer["summary"]))
    head = worktrees.commit_all(
        run.repo, folder, branch, message, hooks=run.grants.has("run-code"), leave=leave
    )
    if not run.repo.is_ancestor(task.change.head, head):
        raise Invalid(
            f"The fix must be new commits on top of {task.change.head[:12]}, which it has rewritten."
        )
    all_contested = contested and len(contested) == len(entries)
    if run.repo.tree(head) != run.repo.tree(task.change.head) or all_contested:
        return {"head": head, "findings": entries, "disputed": "not_mine" in answer}
    if disputed := _disputed_head(task, answer):
        return {"head": disputed, "findings": entries, "disputed": True}
    raise Invalid(f"Nothing has changed in {folder}. Make the fix there.")


def _disputed_head(task: Task, answer: Json) -> str | None:
    """The commit whose failing checks a fixer disowns by changing nothing."""
    if not task.findings:
        return task.change.head
    failed = [attempt["head"] for attempt in task.failures if attempt.get("failed_checks")]
    return failed[-1] if failed and "not_mine" in answer else None


def _judge(run: Run, task: Task, answer: Json) -> Json:
    head, entries = answer["head"], {entry["id"]: entry for entry in answer["findings"]}
    fixed = [finding for finding in task.findings if entries[finding["id"]]["action"] == "fixed"]

    def failed(why: str) -> Json:
        return {"head": head, "failure": why, "log": str(files.write(run.folder / "failure.log", why + "\n"))}

    if breach := scope.breach(run.repo, run.config, task.change, task.findings, head):
        return failed(f"It was refused as out of scope:\n{fence(breach)}")
    earlier = [{**f, "id": "A fault that was fixed earlier"} for f in task.fixed if f["fix_proven"]]
    outcomes = _reproduce(run, task, [*fixed, *earlier], head)
    if still := [(name, output) for name, outcome, output in outcomes if outcome == "same"]:
        return failed("\n".join(f"{name} still reproduces:\n{fence(tail(out, 1500))}" for name, out in still))
    disputed = answer.get("disputed", False)
    checked = _checked(run, task, head, disputed)
    if checked["status"] == "failed":
        preface = _STILL_FAILS if disputed else ""
        return {**failed(preface + checks.describe(checked)), "failed_checks": True}
    passing = {name for name, outcome, _ in outcomes if outcome == "passes"}
    return {
        "head": head,
        "checks": checked,
        "fixed": [{**f, "fixed_in": head, "fix_proven": f["id"] in passing} for f in fixed],
        "contested": [{**f, "objection": entries[f["id"]]} for f in task.findings if f not in fixed],
    }


def _checked(run: Run, task: Task, head: str, disputed: bool) -> Json:
    report = comparison.compare(run.repo, task.change.checks, task.change.base, head, again=disputed)
    if task.checks["status"] == "passed" and not disputed:
        # The change had mended its broken base, so the attempt has broken it again.
        report.pop("base_broken", None)
    return checks.known(report)


def _reproduce(run: Run, task: Task, fixed: list[Json], head: str) -> list[tuple[str, str, str]]:
    """The id, outcome and output of each finding's reproducer."""
    if not run.grants.has("run-code"):
        return []
    shown = [finding for finding in fixed if finding.get("proof", {}).get("status") == "reproduced"]
    with proof.Prover(run, task.change.checks) as prover:
        return [(finding["id"], *prover.after_fix(finding["reproducer"], head)) for finding in shown]
