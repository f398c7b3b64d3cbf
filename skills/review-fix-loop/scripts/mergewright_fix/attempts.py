"""One attempt at a fix: the fixer's work, judged by its scope, the reproducers and the checks."""

from dataclasses import dataclass, replace

from mergewright import files, records
from mergewright.proof import comparison, running, wording
from mergewright.proof.report import CheckReport
from mergewright.review.finding import Behaviour, Finding, FixAction, published
from mergewright.review.reproducers import Observation, Prover
from mergewright.steps.run import Run
from mergewright.text import fence, tail
from mergewright_fix import fixer, scope
from mergewright_fix.fixer import FixerAnswer
from mergewright_fix.task import Failed, Fixed, Task
from mergewright_fix.workspace import Workspace

_STILL_FAILS = "We ran the checks again on both sides, and the base does not account for this failure.\n"


@dataclass(frozen=True)
class _AttemptState:
    judgement: int = 1  # the number of the one that counts
    failed_checks: bool = False  # in that judgement


def make(run: Run, task: Task) -> Fixed | Failed:
    space = Workspace.open(run, task.change)
    answer = run.ask("fix", FixerAnswer, lambda: fixer.step(task, space)).value
    space.close()

    stored = run.stored("attempt", _AttemptState)
    state = stored.read()
    name = f"judged-{state.judgement}"
    judged = run.once(name, Fixed | Failed, lambda: _judge(run, task, space.branch, answer))
    if isinstance(judged, Fixed):
        records.publish_findings(run.store.folder, published(judged.fixed))
    elif judged.failed_checks and not state.failed_checks:
        stored.write(replace(state, failed_checks=True))
    return judged


def judge_again_if_checks_failed(run: Run) -> None:
    """What failed may have been the machine. The next `make` in this scope runs the checks again."""
    stored = run.stored("attempt", _AttemptState)
    state = stored.read()
    if state.failed_checks:
        stored.write(_AttemptState(state.judgement + 1))


def _judge(run: Run, task: Task, branch: str, answer: FixerAnswer) -> Fixed | Failed:
    head = answer.head
    replies = {reply.id: reply for reply in answer.replies}
    fixed = [finding for finding in task.findings if replies[finding.id].action is FixAction.FIXED]
    contested = [finding for finding in task.findings if finding not in fixed]

    def failed(why: str, failed_checks: bool = False) -> Failed:
        log = files.write(run.folder / "failure.log", why + "\n")
        return Failed(branch, head, why, str(log), failed_checks)

    if breach := scope.breach(run.repo, run.config, task.change, task.findings, head):
        return failed(f"It was refused as out of scope:\n{fence(breach)}")

    earlier = [replace(old, id="A fault that was fixed earlier") for old in task.fixed if old.fix_proven]
    observed = _reproduce(run, task, [*fixed, *earlier], head)
    still_there = [
        f"{name} still reproduces:\n{fence(tail(seen.output, 1500))}"
        for name, seen in observed
        if seen.behaviour is Behaviour.SAME
    ]
    if still_there:
        return failed("\n".join(still_there))

    checked = _check(run, task, answer)
    if checked.failed:
        preface = _STILL_FAILS if answer.disputes_checks else ""
        return failed(preface + wording.describe(checked), failed_checks=True)

    passing = {name for name, seen in observed if seen.behaviour is Behaviour.PASSES}
    return Fixed(
        head,
        checked,
        fixed=[replace(finding, fixed_in=head, fix_proven=finding.id in passing) for finding in fixed],
        contested=[replace(finding, objection=replies[finding.id]) for finding in contested],
    )


def _check(run: Run, task: Task, answer: FixerAnswer) -> CheckReport:
    change, disputed = task.change, answer.disputes_checks
    report = comparison.compare(run.repo, change.checks, change.base, answer.head, again=disputed)
    if task.checks.passed and not disputed:
        # If the base is broken, the change had mended it, so it is the attempt that broke it again.
        report = replace(report, base_broken="")
    return running.known(report)


def _reproduce(run: Run, task: Task, fixed: list[Finding], head: str) -> list[tuple[str, Observation]]:
    """What each finding's reproducer does at `head`, with the finding's id."""
    if not run.grants.has("run-code"):
        return []
    with Prover(run, task.change.checks) as prover:
        return [
            (finding.id, prover.after_fix(finding.reproducer, head))
            for finding in fixed
            if finding.reproducer and finding.reproduced
        ]
