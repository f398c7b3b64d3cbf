import json
import random
import threading

import pytest

from mergewright import shapes
from mergewright.errors import Blocked, Usage
from mergewright.trials import intervals, records, report, runner
from mergewright.trials.exchange import Exchange
from mergewright.trials.records import Record, Result, Trial
from mergewright.trials.runner import Limits

PASSED = report.share("passed", lambda record: (bool(record.result.value.get("passed")), 1))


def trials(cases="abc", runs=1, inputs="1"):
    return runner.plan(cases, ["with", "without"], runs, lambda case: inputs)


def priced(trial):
    return Result({"passed": True}, cost_usd=1.0, seconds=1.0)


def test_attempts_run_side_by_side(tmp_path):
    together = threading.Barrier(3, timeout=20)
    sweep = runner.run(trials(), lambda trial: Result({"n": together.wait()}), tmp_path, Limits(jobs=3))
    assert sweep.complete
    assert [record.trial for record in sweep.records] == trials()


def test_a_broken_run_keeps_its_records_and_resumes(tmp_path):
    def breaks(trial):
        if trial.case == "b":
            raise Blocked("no")
        return Result({"round": 1})

    with pytest.raises(Blocked):
        runner.run(trials(), breaks, tmp_path, Limits(jobs=1))
    sweep = runner.run(trials(), lambda trial: Result({"round": 2}), tmp_path, Limits())
    assert [record.result.value["round"] for record in sweep.records] == [1, 1, 2, 2, 2, 2]
    changed = runner.run(trials(inputs="2"), lambda trial: Result({"round": 3}), tmp_path, Limits())
    assert {record.result.value["round"] for record in changed.records} == {3}


def test_the_ceiling_holds_in_parallel_and_over_resumes(tmp_path):
    for _ in range(2):
        sweep = runner.run(trials(), priced, tmp_path, Limits(jobs=6, max_cost=3.5))
        assert (len(sweep.records), len(sweep.unrun)) == (3, 3)
        assert "$3.50" in sweep.stopped
    assert runner.run(trials(), priced, tmp_path, Limits(max_cost=6)).complete


def test_a_ceiling_stops_an_agent_that_reports_no_cost(tmp_path):
    sweep = runner.run(trials(), lambda trial: Result(seconds=1.0), tmp_path, Limits(max_cost=5))
    assert len(sweep.records) == 1
    assert "no cost" in sweep.stopped


def test_failures_are_repeated_only_on_request_and_their_cost_stays(tmp_path):
    runner.run(trials("a"), lambda trial: Result(failure="timeout", cost_usd=2.0), tmp_path, Limits())
    assert runner.run(trials("a"), priced, tmp_path, Limits()).records[0].result.failure == "timeout"
    again = runner.run(trials("a"), priced, tmp_path, Limits(retry_failed=True))
    assert [(record.result.failure, record.spent) for record in again.records] == [(None, 3.0)] * 2


def test_shards_cover_every_trial_once_and_merge(tmp_path):
    shards = [tmp_path / str(index) for index in (1, 2, 3, 4)]
    sweeps = [runner.run(trials(runs=3), priced, s, Limits(shard=(int(s.name), 4))) for s in shards]
    assert sum(len(sweep.records) for sweep in sweeps) == 18
    assert [record.trial for record in records.merge(shards, tmp_path / "all")] == sorted(trials(runs=3))
    runner.run(trials(), lambda trial: Result(), tmp_path / "other", Limits())
    with pytest.raises(Usage, match="different result"):
        records.merge([tmp_path / "other"], tmp_path / "all")


def test_requests_are_exported_blind_and_answers_imported(tmp_path):
    def sweep():
        exchange = Exchange(tmp_path / "seen")
        schema = shapes.obj({"passed": shapes.FLAG})

        def attempt(trial):
            return Result(exchange.ask(trial, "test", "Is it so?", tmp_path, schema))

        cases = ["secret-1", "secret-2", "secret-3"]
        return runner.run(trials(cases), attempt, tmp_path / "out", Limits()), exchange

    first, exchange = sweep()
    assert len(first.waiting) == 6
    for batch in (batches := exchange.batches(2)):
        assert len({one.trial.arm for one in exchange.open if str(one.brief) in batch.read_text()}) == 1
    assert len(batches) == 4
    assert not any("secret" in f"{p}{p.read_text()}" for p in (tmp_path / "seen").rglob("*.*"))

    wrong, *right = (one.brief for one in exchange.open)
    wrong.with_name("answer.json").write_text('{"pased": true}')
    for brief in right:
        brief.with_name("answer.json").write_text(json.dumps({"passed": True}))
    second, exchange = sweep()
    assert (len(second.records), len(second.waiting), len(exchange.batches(2))) == (5, 1, 1)
    assert "pased" in wrong.read_text()


def test_independent_units_give_wilsons_published_interval():
    found = intervals.share([(1, 1)] * 81 + [(0, 1)] * 182)
    assert (round(found.low, 4), round(found.high, 4)) == (0.2553, 0.3662)


def test_repeating_a_case_does_not_narrow_the_interval():
    once, often = (intervals.share([(n, n)] * 4 + [(0, n)] * 2) for n in (1, 50))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_intervals_cover_the_truth_when_cases_differ():
    chance, covered = random.Random(1), 0
    for _ in range(400):
        rates = [chance.betavariate(1.4, 0.6) for _ in range(20)]
        found = intervals.share([(sum(chance.random() < rate for _ in range(3)), 3) for rate in rates])
        covered += found.low <= 0.7 <= found.high
    assert covered >= 0.92 * 400


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"), [(6, 0, "helps"), (0, 6, "hurts"), (4, 3, "inconclusive")]
)
def test_the_verdict_needs_the_whole_interval(ours, theirs, verdict):
    made = [
        Record(Trial("a", arm, n), Result({"passed": n < passes}))
        for arm, passes in (("with", ours), ("without", theirs))
        for n in range(6)
    ]
    built = report.build(made, [PASSED], control="without", unit="attempt")
    assert built.against["with"]["passed"].verdict == verdict
    assert verdict in report.text(built)


def test_failures_are_counted_by_kind_and_a_simulation_is_marked():
    results = [Result(failure="timeout"), Result(failure="spawn"), Result({"passed": True}, simulated=True)]
    built = report.build([Record(Trial(str(n), "with"), one) for n, one in enumerate(results)], [PASSED])
    assert built.simulation
    assert built.arms["with"].failures == {"spawn": 1, "timeout": 1}
    assert built.arms["with"].cost_usd is None
