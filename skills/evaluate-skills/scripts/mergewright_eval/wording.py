"""What the summary and the page both say, as plain text."""

from mergewright.text import count
from mergewright_eval.model import Improvement, Iteration, Report, Status
from mergewright_eval.participants import BY_FILE
from mergewright_eval.scoring import Bill, PairResult, Passes

PAIR_COLUMNS = ["scenario", "tester", "with", "without", "verdict", "result"]
_UNFINISHED = {Status.SKIPPED: "had skips", Status.INCOMPLETE: "is incomplete", Status.WAITING: "is waiting"}
_LAST_SWEEPS: dict[int | str, str] = {"final": "Final pass", "holdout": "Held-out scenarios"}


def headline(report: Report) -> str:
    """A finished run leads with its verdict, since "passed" would read as "helps"."""
    state = _UNFINISHED.get(report.status)
    opening = f"Evaluation {state}" if state else f"Verdict: {report.verdict}"
    noun = "scenario" if len(report.facts.plan.testers) == 1 else "scenario-tester pair"
    passed = sum(result.passed for result in report.pairs)
    return f"{opening}. {passed} of {count(len(report.pairs), noun)} passed"


def notes(report: Report) -> list[str]:
    facts = report.facts
    found = [f"Skipped {skip.id}: {skip.reason}" for skip in facts.skipped]
    shard, shards = facts.shard
    if shards > 1:
        found.append(f"This is shard {shard} of {shards}; merge the shards for the whole.")
    if facts.stopped:
        found.append(f"{facts.stopped} Run it again to go on.")
    if any(attempt.result.failure for attempt in report.attempts):
        found.append("An agent failed in some attempts; --retry-failed repeats only those.")
    baseline = [result.without_skill for result in report.pairs if result.without_skill.trials]
    if baseline and all(arm.passed == arm.trials for arm in baseline):
        found.append("Every attempt passed without the skill, so these scenarios cannot show that it helps.")
    if BY_FILE in facts.plan.testers:
        found.append("Requests were handed over as files: cost, and whether the skill was read, are unknown.")
    return found


def passed_or_failed(passed: bool) -> str:
    return "passed" if passed else "failed"


def pair_row(result: PairResult) -> list[str]:
    return [
        result.pair.scenario,
        result.pair.tester,
        _fraction(result.with_skill),
        _fraction(result.without_skill),
        result.verdict,
        passed_or_failed(result.passed),
    ]


def _fraction(arm: Passes) -> str:
    return f"{arm.passed}/{arm.trials}" if arm.trials else "-"


def iterations(improvement: Improvement) -> list[str]:
    lines = [_iteration(iteration) for iteration in improvement.iterations]
    if improvement.holdout:
        lines.append(f"Held out: {', '.join(improvement.holdout)}.")
    return lines


def _iteration(iteration: Iteration) -> str:
    name = _LAST_SWEEPS.get(iteration.label, f"Iteration {iteration.label}")
    passed = sum(result.with_skill.passed for result in iteration.pairs)
    trials = sum(result.with_skill.trials for result in iteration.pairs)
    line = f"{name}: {passed} of {count(trials, 'attempt')} passed."
    return line if iteration.edit is None else f"{line} Edit: {iteration.edit}"


def bill(usage: Bill) -> str:
    if not usage.calls:
        return ""
    parts = [count(usage.calls, "agent call"), f"{usage.seconds:,.0f} s of agent time"]
    if usage.tokens:
        parts.append(f"{usage.tokens:,} tokens")
    if usage.unpriced_calls < usage.calls:
        parts.append(f"${usage.cost_usd:.2f}")
    line = f"In all: {', '.join(parts)}."
    if usage.unpriced_calls:
        line += f" {count(usage.unpriced_calls, 'call')} gave no cost."
    return line
