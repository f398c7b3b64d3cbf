"""Evidence for another question, a candidate's own config, and merges that do not happen."""

import json

import pytest

from mergewright import rules
from support.commands import call, play

SKILL = "babysit-pr"
MERGE = ("--policy", "merge_when_ready", "--grant", "merge,merge-attested,open-pr")


@pytest.fixture
def go(repo):
    return lambda *args, **answers: play(SKILL, "start", "--pr", 1, *args, cwd=repo.path, **answers)


@pytest.fixture
def above(origin, pull):
    pull.check("test")
    origin.deleteBranchOnMerge = True
    origin.push("above", {"above.txt": "x\n"}, start="topic")
    return origin.open("above", "topic")


def check_out(repo, pull, **values):
    pull.push({"mergewright.yaml": json.dumps({"pr": values})})
    repo.git("fetch", "--quiet", "origin", "topic")
    repo.git("checkout", "--quiet", "--detach", "FETCH_HEAD")


def kinds(done):
    return [blocker["kind"] for blocker in done.json["blockers"]]


def test_a_result_counts_only_for_the_checks_that_gave_it(pull, go):
    assert go("--check", "true").json["status"] == "ready_to_merge"
    assert kinds(go(*MERGE, "--check", "false")) == ["review"] and pull.state == "OPEN"
    assert go(*MERGE, "--check", "true again", lens=None).json["status"] == "merged"


@pytest.mark.parametrize("rule", ["REVIEW", "CHECKS"])
def test_a_stored_review_counts_only_under_the_rules_that_made_it(repo, pull, go, monkeypatch, rule):
    assert go().json["status"] == "ready_to_merge"
    monkeypatch.setattr(rules, rule, getattr(rules, rule) + 1)
    assert "lens" in {
        step["kind"] for step in call(SKILL, "start", "--pr", 1, "--json", cwd=repo.path).json["steps"]
    }


def test_status_takes_its_rules_from_the_base_even_if_that_is_not_here(hub, home, origin, repo, pull):
    check_out(repo, pull, ignore_checks=["*"], review_bots=[])
    pull.check("test", "FAILURE")
    origin.push("main", {"mergewright.yaml": "pr: {review_bots: [sage]}"})
    for cwd in (repo.path, home):
        done = call(SKILL, "status", "--repo", "acme/shop", "--pr", 1, "--json", cwd=cwd)
        assert {"check_failed", "bot_review"} <= set(kinds(done))
    assert len(hub.requests) == 4


def test_a_ledger_that_came_with_the_checkout_is_refused(repo, pull, go):
    repo.write({".mergewright/pulls/github.com/acme/shop/1/ledger.json": "{}"})
    repo.git("add", "--force", ".mergewright/pulls")
    for done in (go(), call(SKILL, "status", "--pr", 1, "--json", cwd=repo.path)):
        assert done.code == 2 and "tracks files" in done.out


def test_a_candidate_cannot_shorten_the_wait_for_its_first_check(hub, repo, pull, go):
    check_out(repo, pull, quiet_seconds=0, grace_seconds=0)
    hub.later(70, lambda: pull.check("test", "FAILURE"))
    assert [step["kind"] for step in go().json["steps"]] == ["triage"]


@pytest.mark.parametrize(
    "late",
    [
        lambda pull: pull.thread("This loses data!").reply("Noted.", by="eve"),
        lambda pull: (pull.review("CHANGES_REQUESTED", ""), setattr(pull, "computing", True)),
    ],
    ids=["answered by an outsider", "wordless, while mergeability is unknown"],
)
def test_a_late_objection_leaves_the_queue(hub, origin, pull, above, go, late):
    origin.protect(queue=True)
    hub.after("enqueuePullRequest", lambda: hub.later(5, lambda: late(pull)))
    go(*MERGE)
    assert "dequeuePullRequest" in hub.writes
    assert (pull.state, pull.isInMergeQueue, above.baseRefName) == ("OPEN", False, "topic")


@pytest.mark.parametrize(("moment", "writes"), [("deleteBranchOnMerge", 0), ("updatePullRequest", 2)])
def test_a_merge_that_is_called_off_leaves_dependants_as_they_were(hub, pull, above, go, moment, writes):
    hub.after(moment, lambda: pull.comment("Wait!"))
    go(*MERGE)
    assert (pull.state, above.baseRefName, len(hub.writes)) == ("OPEN", "topic", writes)


def test_a_merge_that_keeps_failing_puts_dependants_back(hub, above, go):
    hub.fail(502, "mergePullRequest", times=9)
    assert "was not merged" in go(*MERGE).json["reason"] and above.baseRefName == "topic"


@pytest.mark.parametrize(
    ("meanwhile", "base", "retargets"),
    [
        (lambda pull: None, "main", 1),
        (lambda pull: pull.comment("Wait!"), "topic", 2),
        (lambda pull: pull.review("CHANGES_REQUESTED"), "topic", 2),
        (lambda pull: setattr(pull, "computing", True), "topic", 2),
        (lambda pull: setattr(pull, "state", "CLOSED"), "topic", 2),
    ],
    ids=["nothing", "work", "a blocker", "blocked", "closed"],
)
def test_after_a_kill_dependants_go_back_only_if_it_is_off(hub, pull, above, go, meanwhile, base, retargets):
    def kill():
        raise KeyboardInterrupt

    hub.after("updatePullRequest", kill)
    assert go(*MERGE).code == 130
    meanwhile(pull)
    go(*MERGE)
    assert (above.baseRefName, hub.writes.count("updatePullRequest")) == (base, retargets)
