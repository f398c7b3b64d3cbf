import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from evals import HERE, closure
from fakes.model.hosts import hosts  # noqa: F401
from fakes.model.wire import Answer
from support.repos import GitRepo

UNAIDED = ("--arm", "no-skill")


def shares(done, arm):
    (stratum,) = done.json["strata"]
    return {name: (m["hits"], m["chances"]) for name, m in stratum["arms"][arm]["metrics"].items() if m}


def test_both_arms_are_run_graded_resumed_and_regraded(evaluator):
    done = evaluator.review(evaluator.adapter)

    assert (done.code, done.json["label"], done.json["doubtful"]) == (0, "pilot", 0), done.err
    assert shares(done, "skill") == {
        "recall": (1, 2),
        "recall, gating": (1, 2),
        "false cleans": (0, 1),
        "controls passed": (1, 1),
        "false positives": (0, 1),
        "reproduced": (1, 1),
    }
    unaided = shares(done, "no-skill")
    assert [unaided[name] for name in ("false cleans", "controls passed")] == [(1, 1), (0, 1)]
    assert done.json["strata"][0]["arms"]["skill"]["cost_usd"]["total"] == 0.5
    asked = evaluator.requests()
    to_reviewers = json.dumps([request for request in asked if request["kind"] != "judge"])
    assert not any(word in to_reviewers for word in ("two-faults", "half-open", "falsy", "no-skill"))

    assert evaluator("resume", evaluator.out, "--json").json["strata"] == done.json["strata"]
    text = evaluator.faulty.read_text()
    evaluator.faulty.write_text(text[: text.index("  - what: The shallow copy")])
    assert shares(evaluator("report", evaluator.out, "--json"), "skill")["recall"] == (1, 1)
    assert evaluator.requests() == asked


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("#!/no/such/program\n", "spawn"),
        ("#!/bin/sh\nsleep 30\n", "timeout"),
        ("#!/bin/sh\nexit 3\n", "runtime"),
        ("#!/bin/sh\nhead -c 6000000 /dev/zero\n", "oversized"),
        ("#!/bin/sh\necho Looks good to me\n", "malformed"),
    ],
)
def test_a_failure_is_counted_apart_and_is_never_clean(evaluator, script, fault):
    adapter = evaluator.folder / "broken"
    adapter.write_text(script)
    adapter.chmod(0o755)
    arms = ("--arm", "skill") if fault == "runtime" else UNAIDED

    done = evaluator.review(adapter, *arms, "--timeout", "1" if fault == "timeout" else "60")

    assert done.code == 1
    assert done.json["strata"][0]["arms"][arms[1]]["failures"] == {fault: 2}
    assert shares(done, arms[1]) == {"recall": (0, 2), "recall, gating": (0, 2), "controls passed": (0, 1)}


def test_the_ceiling_outlives_the_option_and_stability_needs_repeats(evaluator):
    stopped = evaluator.review(evaluator.adapter, *UNAIDED, "--runs", "2", "--max-cost", "0.6")
    assert (stopped.code, stopped.json["missing"]) == (2, 2)
    assert "stability" not in shares(stopped, "no-skill")
    assert evaluator("resume", evaluator.out, "--json").json["missing"] == 2
    assert shares(evaluator("resume", evaluator.out, "--max-cost", "5", "--json"), "no-skill")[
        "stability"
    ] == (2, 2)


def test_requests_are_exported_and_answers_imported(evaluator):
    evaluator.faulty.unlink()
    handed = evaluator.folder / "handed"
    assert len(evaluator.review("--export", handed).json["batches"]) == 2

    (unaided,) = handed.glob("requests/*/brief.md")
    unaided.with_name("answer.json").write_text('{"findings": []}')
    (brief,) = handed.glob("work/*/project/.mergewright/runs/*/steps/*/brief.md")
    head = GitRepo(next(handed.glob("work/*/project"))).sha()
    brief.with_name("answer.json").write_text(
        json.dumps({"lens": "correctness", "head": head, "findings": []})
    )
    subprocess.run(shlex.split(brief.read_text().splitlines()[-1]), check=True, capture_output=True)

    done = evaluator("resume", evaluator.out, "--json")
    assert (done.json["missing"], done.json["batches"]) == (0, [])
    assert shares(done, "skill") == shares(done, "no-skill") == {"controls passed": (1, 1)}
    assert evaluator("judge", evaluator.out, "--export", handed).code == 2


def test_an_ablation_switches_its_part_off(evaluator):
    evaluator.clean.unlink()
    done = evaluator.review(
        evaluator.adapter, "--arm", "no-reproducers", "--arm", "no-rubric", "--arm", "no-related"
    )

    assert shares(done, "no-reproducers")["reproduced"] == (0, 1)
    assert shares(done, "no-rubric")["reproduced"] == shares(done, "no-related")["reproduced"] == (1, 1)
    assert len({len(request["prompt"]) for request in evaluator.requests() if request["kind"] == "lens"}) == 3


@pytest.mark.parametrize("arm", closure.ABLATIONS)
def test_each_ablation_overrides_something_that_exists(arm):
    skill, touched = Path(closure.ROOT, "skills/review-code-change"), 0
    for pattern, override in closure.ABLATIONS[arm].items():
        for path in skill.glob(pattern):
            assert not override or override.partition("(")[0] + "(" in path.read_text()
            touched += 1
    assert touched


def test_a_baseline_needs_a_ceiling_two_adjudications_and_a_model(evaluator):
    evaluator.review("simulated", *UNAIDED, out=evaluator.folder / "simulated")
    refused = evaluator("baseline", evaluator.folder / "simulated")
    assert refused.code == 1
    assert "simulation" in refused.err and "ceiling" in refused.err

    late = evaluator.folder / "late"
    evaluator.review(evaluator.adapter, *UNAIDED, "--model", "m", out=late)
    evaluator.review(evaluator.adapter, *UNAIDED, "--model", "m", "--max-cost", "9", out=late)
    evaluator.review(evaluator.adapter, *UNAIDED, "--model", "m", "--max-cost", "9")
    for _ in range(2):
        evaluator("adjudicate", evaluator.adapter, "--by", "first", "--cases", evaluator.cases)
    assert "1 of 2 adjudications" in evaluator("baseline", evaluator.out).err

    evaluator("adjudicate", "--person", "agrees", "--by", "second", "--cases", evaluator.cases)
    assert "ceiling" in evaluator("baseline", late).err
    assert evaluator("baseline", evaluator.out, "--json").json["label"] == "baseline"
    verdicts = json.loads((evaluator.out / "baseline.json").read_text())["adjudications"][
        evaluator.clean.stem
    ]
    assert [v["kind"] for by in verdicts.values() for v in by.values()] == ["model", "person"]
    assert "frozen" in evaluator.review(evaluator.adapter, "--model", "m").err

    assert "inconclusive" in evaluator("compare", evaluator.out, late).out
    assert "differs in runtime" in evaluator("compare", evaluator.out, evaluator.folder / "simulated").err
    evaluator.clean.write_text(evaluator.clean.read_text().replace("Allow", "Permit"))
    assert "0 of 2" in evaluator("baseline", late).err


def test_an_outside_case_is_graded_against_comments_with_no_later_history(evaluator):
    clone = GitRepo.create(evaluator.folder / "clones/acme/rooms")
    base = clone.commit({"rooms.py": "a = 1\n" * 40})
    head = clone.commit({"rooms.py": "a = 2\n" * 40}, "Count in twos")
    fix = clone.commit({"rooms.py": "a = 3\n"}, "Fix the race")
    labels = [
        {"what": what, "places": [{"path": "rooms.py", "lines": [n, n]}]}
        for what, n in (("Racy.", 8), ("Slow.", 40))
    ]
    case = {"repository": "acme/rooms", "base": base, "head": head, "truth": "comments", "expected": labels}
    source = evaluator.folder / "outside.json"
    source.write_text(json.dumps([case | {"provenance": [fix]}]))
    where = ("--cases", source, "--clones", evaluator.folder / "clones")

    done = evaluator("review", evaluator.adapter, *UNAIDED, *where, "--out", evaluator.out, "--json")

    metrics = done.json["strata"][0]["arms"]["no-skill"]["metrics"]
    assert [metrics[name]["value"] for name in ("recall", "precision", "F1")] == pytest.approx(
        [0.5, 1, 2 / 3]
    )
    assert "Count in twos" in evaluator.requests()[0]["prompt"]
    evaluator(
        "review",
        "--export",
        evaluator.folder / "handed",
        *UNAIDED,
        *where,
        "--out",
        evaluator.folder / "exported",
    )
    tree = GitRepo(next(evaluator.folder.glob("handed/work/*/project")))
    held = tree.git("cat-file", "--batch-all-objects", "--batch-check")
    assert base in held and fix not in held
    assert (
        "--clones"
        in evaluator("review", "simulated", "--cases", source, "--out", evaluator.folder / "none").err
    )


def test_shards_merge_and_an_edited_adapter_is_not_resumed(evaluator):
    other = evaluator.folder / "other"
    assert evaluator.review(evaluator.adapter, *UNAIDED, "--shard", "1/2").json["missing"] == 1
    evaluator.review(evaluator.adapter, *UNAIDED, "--shard", "2/2", out=other)
    assert evaluator("merge", evaluator.out, other, "--json").json["missing"] == 0

    (evaluator.folder / "adapter.py").write_text("print()")
    assert "another executor" in evaluator.review(evaluator.adapter, *UNAIDED).err


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_the_real_hosts_are_executors(evaluator, hosts, host):  # noqa: F811
    evaluator.faulty.unlink()

    def turn(request):
        head = re.search(r"commit (\w{40})\. Read the packet", request.text)
        return Answer({"findings": []} | ({"lens": "correctness", "head": head[1]} if head else {}))

    hosts.model.play(turn)
    done = evaluator.review(host)

    assert shares(done, "skill") == shares(done, "no-skill") == {"controls passed": (1, 1)}
    assert not any(evaluator.clean.stem in request.text for request in hosts.model.requests)


def test_an_executor_that_is_missing_stops_the_run_before_it_begins(evaluator):
    done = evaluator.review("no-such-adapter")
    assert (done.code, done.json["failure"], evaluator.out.exists()) == (2, "spawn", False)


def test_workflow_scenarios_grade_a_given_agent_from_git(evaluator):
    scenarios = ("--only", "a_regression_is_fixed_on_the_branch or a_clean_change_gets_no_commit")
    log = evaluator.folder / "cwd.log"
    blind = f"sh -c 'env >> {log}; tee -a {log} | {sys.executable} -S {HERE}/simulated.py'"

    done = evaluator("workflow", "review-fix-loop", blind, *scenarios, "--out", evaluator.out, "--json")

    # An agent that finds nothing makes the engine say "converged", and leaves the fault in.
    (failed,) = done.json["failed"]
    assert done.code == 1 and "regression_is_fixed" in failed
    assert "test_a_" not in log.read_text()
