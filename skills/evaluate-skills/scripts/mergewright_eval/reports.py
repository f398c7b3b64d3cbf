"""Writing report.json, its summary and its page, and merging the reports of shards."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from mergewright import codec, files
from mergewright.errors import Usage
from mergewright.text import clip, count, markdown
from mergewright.trials import report as tables
from mergewright.trials.records import Record
from mergewright_eval import page, scoring, wording
from mergewright_eval.model import Design, Facts, Improvement, Report, Status
from mergewright_eval.outcomes import Outcome
from mergewright_eval.scoring import PairResult

FILES = (SUMMARY, PAGE, JSON) = ("summary.md", "report.html", "report.json")
EXIT = {Status.PASSED: 0, Status.FAILED: 1, Status.SKIPPED: 2, Status.INCOMPLETE: 2, Status.WAITING: 2}


@dataclass(frozen=True)
class _Shard(Facts):
    attempts: list[Record]


def write(
    facts: Facts, records: Sequence[Record], out: Path, improvement: Improvement | None = None
) -> Report:
    pairs = scoring.pairs(records, facts.vetoes)
    report = Report(
        status=_status(facts, pairs),
        verdict=scoring.verdict(records),
        facts=facts,
        improvement=improvement,
        skills={name: scoring.comparison(_about(name, facts.plan, records)) for name in facts.plan.skills},
        pairs=pairs,
        path=out / JSON,
        page=out / PAGE,
        attempts=sorted(records, key=lambda record: record.trial),
    )
    files.write(out / SUMMARY, summary(report) + "\n")
    files.write(report.page, page.render(report))
    files.save(report.path, report.json())
    return report


def _about(skill: str, plan: Design, records: Sequence[Record]) -> list[Record]:
    names = {scenario.name for scenario in plan.scenarios if skill in scenario.skills}
    return [record for record in records if Outcome.of(record).pair.scenario in names]


def _status(facts: Facts, pairs: list[PairResult]) -> Status:
    if not facts.complete:
        return Status.WAITING if facts.requests else Status.INCOMPLETE
    if facts.skipped:
        return Status.SKIPPED
    return Status.PASSED if all(pair.passed for pair in pairs) else Status.FAILED


def summary(report: Report) -> str:
    """Markdown that also reads well in a terminal."""
    parts = [f"# {wording.headline(report)}", *map(markdown, wording.notes(report))]
    for name, figures in report.skills.items():
        if figures.arms:
            parts += [f"## {markdown(name)}: {figures.verdict}", tables.text(figures)]
    if report.pairs:
        rows = [list(map(markdown, wording.pair_row(result))) for result in report.pairs]
        parts += ["## Scenarios", tables.table([wording.PAIR_COLUMNS, *rows]), _reasons(report.pairs)]
    if improvement := report.improvement:
        steps = (f"- {markdown(line)}" for line in wording.iterations(improvement))
        parts += ["## Improvement", "\n".join(steps), markdown(improvement.reason)]
        parts += [f"Read it, then apply it with:\n\n    {diff.apply}" for diff in improvement.diffs]
    parts.append(wording.bill(report.facts.usage))
    return "\n\n".join(filter(None, parts))


def _reasons(results: list[PairResult]) -> str:
    lines = []
    for result in results:
        who = f"{markdown(result.pair.scenario)}, {markdown(result.pair.tester)}"
        lines += [f"- {who}: {markdown(clip(reason, 200))}" for reason in result.reasons[:3]]
    return "\n".join(lines)


def merge(sources: list[Path], out: Path) -> Report:
    shards = [_load(source) for source in sources]
    _require_one_evaluation(sources, shards)
    records = [record for shard in shards for record in shard.attempts]
    skipped = {skip.id: skip for shard in shards for skip in shard.skipped}
    facts = Facts(
        plan=shards[0].plan,
        shard=(1, 1),
        skipped=list(skipped.values()),
        vetoes=[veto for shard in shards for veto in shard.vetoes],
        complete=all(shard.complete for shard in shards),
        stopped=next((shard.stopped for shard in shards if shard.stopped), None),
        requests=[],
        usage=scoring.bill(records),
    )
    return write(facts, records, out)


def _require_one_evaluation(sources: list[Path], shards: list[_Shard]) -> None:
    first = shards[0]
    _, total = first.shard
    parts = [part.name for part in fields(Design)]
    for source, shard in zip(sources, shards, strict=True):
        differing = [part for part in parts if getattr(shard.plan, part) != getattr(first.plan, part)]
        if differing or shard.shard[1] != total:
            cause = ", ".join(differing) or "number of shards"
            raise Usage(
                f"{source} and {sources[0]} are not shards of one evaluation; they differ in: {cause}."
            )
    found = sorted(shard.shard[0] for shard in shards)
    if found != list(range(1, total + 1)):
        raise Usage(
            f"Each of {count(total, 'shard')} is needed once; these are {', '.join(map(str, found))}."
        )


def _load(source: Path) -> _Shard:
    path = source / JSON if source.is_dir() else source
    stored = files.load(path)
    if not stored or not {"plan", "shard", "attempts"} <= stored.keys():
        raise Usage(f"There is no evaluation report at {path}.")
    return codec.decode(_Shard, stored)
