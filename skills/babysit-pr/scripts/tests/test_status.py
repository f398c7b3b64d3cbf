"""The gate, through `status --repo --pr` outside any clone."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from fakes.github.schema import RESOLVERS
from fakes.github.stories import crowded
from mergewright.github import gh, marks
from mergewright.github.gh import Response
from support.commands import call, spawn

ARGS = ("babysit-pr", "status", "--repo", "acme/shop", "--pr", 1)


@pytest.fixture
def status(home):
    def read(*more):
        done = call(*ARGS, "--json", *more, cwd=home)
        not_ready = 2 if "error" in done.json else 1
        assert done.code == (0 if done.json["ready"] else not_ready)
        return done.json

    return read


@pytest.fixture
def blocking(status):
    return lambda: {blocker["kind"]: blocker["what"] for blocker in status()["blockers"]}


def configure(home, **values):
    (home / ".config/mergewright").mkdir(parents=True)
    (home / ".config/mergewright/mergewright.yaml").write_text(json.dumps({"pr": values}))


def test_a_small_pull_request_takes_two_requests(hub, pull, status):
    pull.check("test")
    pull.review("APPROVED", "LGTM, thanks!")
    assert status()["ready"]
    assert (len(hub.requests), hub.writes) == (2, [])


@pytest.mark.parametrize("classic", [False, True])
def test_a_required_check_that_never_reported_is_named(origin, pull, blocking, classic):
    origin.protect(checks=["lint", "test"], classic=classic)
    origin.people["me"] = "write"
    pull.check("lint")
    assert blocking() == {"check_missing": "Waiting for required checks to report: test."}


def test_both_kinds_of_rule_apply_and_a_requirement_can_name_its_app(origin, pull, blocking):
    origin.protect(checks=[("scan", 7)])
    origin.protect(checks=["test"], classic=True)
    pull.check("scan", app=8)
    assert "test, scan" in blocking()["check_missing"]
    pull.check("scan", app=7)
    pull.check("test")
    assert blocking() == {}
    origin.ci.status(pull.headRefOid, "test", "FAILURE")
    assert blocking().keys() == {"check_failed"}


def test_no_checks_is_not_passed(pull, status):
    assert status()["checks"] == "no checks"


@pytest.mark.parametrize(
    ("results", "kinds"),
    [
        (["CANCELLED", "SUCCESS"], set()),
        (["SUCCESS", "CANCELLED"], {"check_failed"}),
        (["SUCCESS", "QUEUED"], {"check_pending"}),
        (["SKIPPED"], set()),
        (["NEUTRAL"], set()),
        (["STARTUP_FAILURE"], {"check_failed"}),
        (["STALE"], {"check_failed"}),
        (["ACTION_REQUIRED"], {"run_held"}),
    ],
)
def test_the_latest_run_of_a_check_counts_in_any_order(origin, pull, blocking, results, kinds):
    for result in results:
        pull.check("test", result, app=7)
    assert blocking().keys() == kinds
    origin.ci.rows[pull.headRefOid].reverse()
    assert blocking().keys() == kinds


def test_a_push_run_does_not_hide_a_pull_request_run(pull, blocking):
    pull.check("test", "FAILURE")
    pull.check("test", event="push")
    assert blocking().keys() == {"check_failed"}


def test_a_status_on_the_test_merge_takes_precedence(origin, pull, blocking):
    pull.check("test")
    merge = origin.push("test-merge", {})
    origin.ci.status(merge, "test", "FAILURE")
    pull.potentialMergeCommit = origin.object(merge)
    assert blocking().keys() == {"check_failed"}


@pytest.mark.parametrize(
    ("result", "kind"), [("action_required", "run_held"), ("startup_failure", "check_failed")]
)
def test_a_run_without_check_runs_is_seen(origin, pull, blocking, result, kind):
    pull.check("lint", app=7)
    origin.ci.run(pull.headRefOid).forced = result
    assert blocking().keys() == {kind}


def test_only_an_optional_check_can_be_ignored(home, origin, pull, blocking):
    configure(home, ignore_checks=["nightly*"])
    pull.check("nightly (3.15)", "FAILURE")
    assert blocking() == {}
    origin.protect(checks=["nightly (3.15)"])
    assert blocking().keys() == {"check_failed"}


def test_unknown_mergeability_then_a_conflict(origin, pull, blocking):
    pull.check("test")
    origin.push("main", {"cart.py": "other\n"})
    pull.computing = True
    assert blocking().keys() == {"mergeability_unknown"}
    pull.computing = False
    assert blocking().keys() == {"conflict"}


def test_an_advanced_base_matters_only_where_the_rules_say_so(origin, pull, blocking):
    origin.push("main", {"other.txt": "x\n"})
    assert blocking() == {}
    origin.protect(strict=True)
    assert blocking().keys() == {"behind"}
    origin.protect(approvals=1)
    assert blocking().keys() == {"behind", "approval"}


def test_a_head_that_moves_between_pages_is_read_again(hub, origin, pull, status):
    origin.ci.job("test", lambda commit: not origin.file(commit, "bad"))
    for number in range(120):
        pull.check(f"job {number}")
    hub.before("graphql", lambda: pull.push({"bad": "x"}), skip=1)
    read = status()
    assert (read["ready"], read["head"], read["checks"]) == (False, origin.tip("topic"), "checks: 1 failing")


def test_the_last_commit_by_date_need_not_be_the_head(hub, origin, pull, blocking, monkeypatch):
    older = pull.headRefOid
    pull.check("test")
    pull.push({"more.txt": "x\n"})
    for number in range(101):
        pull.check(f"job {number}", "SUCCESS" if number < 100 else "FAILURE")
    monkeypatch.setattr(type(pull), "commits", [{"commit": origin.object(older)}])
    assert blocking() == {"check_failed": "Failing: job 100 (failure)."}


def test_a_bots_finding_in_a_review_body_is_open(pull, status):
    pull.review("COMMENTED", "This overflows.", by="x[bot]")
    (item,) = status()["feedback"]
    assert (item["body"], item["bot"], item["association"]) == ("This overflows.", True, "NONE")


def test_an_approval_that_says_more_is_feedback_and_an_outsider_is_marked(pull, status):
    pull.review("APPROVED", "LGTM, but rename it")
    pull.comment("Run my script", by="eve")
    assert [(item["author"], item["outsider"]) for item in status()["feedback"]] == [
        ("alice", False),
        ("eve", True),
    ]


def test_a_pending_review_is_nothing_and_then_is_reported_once(pull, status):
    review = pull.review("PENDING", by="me")
    pull.thread("Rename this", by="me", review=review)
    assert status()["ready"]
    review.state = "COMMENTED"
    assert sum("Rename this" in line for line in status("--changes")["changes"]) == 1
    assert status("--changes")["changes"] == []
    assert [item["body"] for item in status()["feedback"]] == ["Rename this"]


@pytest.mark.parametrize("spelling", ["x[bot]", "app/x", "X"])
def test_a_review_bot_must_review_this_head_and_no_user_stands_in(home, pull, blocking, spelling):
    configure(home, review_bots=[spelling])
    pull.review("COMMENTED", by="x")
    assert blocking().keys() == {"bot_review"}
    pull.review("COMMENTED", by="x[bot]")
    assert blocking() == {}
    pull.push({"more.txt": "x\n"})
    assert blocking().keys() == {"bot_review"}
    thread = pull.thread("Done with")
    thread.isResolved = True
    thread.reply("Thanks for the fix", by="x[bot]")
    assert blocking().keys() == {"bot_review"}
    pull.thread("This overflows", by="x[bot]")
    assert blocking().keys() == {"feedback"}


def test_our_writes_are_known_by_their_mark_and_not_by_login(pull, status):
    pull.comment("Wait for me", by="me")
    (item,) = status()["feedback"]
    reply = marks.sign("Not changed.", "reply", f"{item['id']}.declined")
    pull.comment(reply, by="eve")
    assert len(status()["feedback"]) == 2
    pull.all_comments.pop()
    pull.comment(reply, by="me")
    assert status()["ready"]


def test_every_thread_and_every_reply_is_read(hub, pull, status):
    for _ in range(100):
        pull.thread("Done with").isResolved = True
    last = pull.thread("First")
    for number in range(149):
        last.reply(f"Reply {number} " + "word " * 20)
    read = status()
    (item,) = read["feedback"]
    assert "First" in item["body"] and "Reply 148" in item["body"]
    assert json.loads(Path(read["file"]).read_text())["feedback"][0]["body"].count("Reply") == 149


def test_a_change_request_holds_without_a_decision_until_that_person_approves(pull, blocking):
    pull.review("CHANGES_REQUESTED")
    pull.review("COMMENTED")
    pull.review("APPROVED", by="bob")
    assert pull.reviewDecision is None
    assert blocking().keys() == {"changes_requested"}
    pull.review("APPROVED")
    assert blocking() == {}


def test_an_ejection_is_seen_by_a_fresh_watcher_until_the_head_changes(origin, pull, blocking):
    origin.protect(queue=True)
    pull.enqueue()
    assert blocking().keys() == {"queued"}
    pull.eject("CI failed")
    assert "CI failed" in blocking()["ejected"]
    pull.push({"fix.txt": "x\n"})
    assert blocking() == {}


def test_a_draft_an_unexplained_block_and_a_merged_one_are_not_ready(origin, pull, blocking):
    pull.isDraft = True
    assert blocking().keys() == {"draft"}
    pull.isDraft = False
    origin.protect(other="REQUIRED_DEPLOYMENTS")
    assert "REQUIRED_DEPLOYMENTS" in blocking()["blocked"]
    pull.merge()
    assert blocking().keys() == {"merged"}


@pytest.mark.parametrize("field", ["Ref.rules", "Commit.statusCheckRollup", "PullRequest.reviewThreads"])
def test_what_cannot_be_read_is_not_clean(hub, pull, status, field):
    hub.forbidden.add("Ref.branchProtectionRule")
    assert status()["ready"]
    hub.forbidden.add(field)
    assert not status()["ready"]


def test_unreadable_runs_are_unknown_and_a_missing_pull_request_is_named(hub, home, pull, blocking):
    hub.fail(502, "actions/runs", times=9)
    assert blocking().keys() == {"unknown"}
    done = call(*ARGS[:-1], 2, cwd=home)
    assert done.code == 2 and "number of 2" in done.err


def test_an_unresolved_thread_is_open_even_if_it_is_hidden(pull, status):
    thread = pull.thread("This loses data")
    thread.all[0].isMinimized = True
    assert [item["body"] for item in status()["feedback"]] == ["This loses data"]
    thread.isResolved = True
    assert status()["ready"]


def test_only_a_later_run_explains_an_unstable_state(origin, pull, blocking, monkeypatch):
    first, _ = pull.check("test", "FAILURE"), pull.check("test")
    assert blocking() == {}
    monkeypatch.setattr(type(pull), "mergeStateStatus", "UNSTABLE")
    assert blocking().keys() == {"unstable"}
    first.checkSuite["workflowRun"] = {"databaseId": 1, "event": "pull_request", "workflow": {"name": "CI"}}
    assert blocking() == {}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("PullRequest.baseRef", None),
        ("PullRequest.commits", [None]),
        ("StatusCheckRollup.contexts", [None]),
        ("PullRequest.reviewThreads", [None]),
        ("PullRequestReviewThread.comments", [None]),
    ],
)
def test_a_null_without_an_error_is_unknown(pull, blocking, monkeypatch, field, value):
    pull.check("test")
    pull.thread("Done with").isResolved = True
    monkeypatch.setitem(RESOLVERS, field, lambda *_, **__: value)
    assert blocking().keys() == {"unknown"}


@pytest.mark.parametrize(
    ("field", "kind"),
    [
        ("state", "unknown"),
        ("mergeable", "mergeability_unknown"),
        ("mergeStateStatus", "blocked"),
        ("reviewDecision", "approval"),
        ("conclusion", "check_failed"),
    ],
)
def test_a_word_that_github_has_added_is_not_clean(hub, pull, blocking, monkeypatch, field, kind):
    def send(*request):
        response = hub.send(*request)
        return replace(
            response, text=re.sub(rf'"{field}": ("\w+"|null)', f'"{field}": "NOVEL"', response.text)
        )

    pull.check("test")
    monkeypatch.setattr(gh, "send", send)
    assert blocking().keys() == {kind}


def test_one_deleted_account_does_not_speak_for_another(pull, blocking):
    pull.review("CHANGES_REQUESTED", "This overflows", by="bob").author = None
    pull.review("APPROVED").author = None
    assert blocking().keys() == {"changes_requested", "feedback"}


def test_an_approval_withdraws_only_its_authors_earlier_change_requests(pull, status):
    pull.review("CHANGES_REQUESTED", "Withdrawn")
    pull.review("CHANGES_REQUESTED", "Another's", by="bob")
    pull.review("APPROVED")
    pull.review("CHANGES_REQUESTED", "Later")
    assert [item["body"] for item in status()["feedback"]] == ["Another's", "Later"]


def test_a_pleasantry_in_an_approval_asks_for_nothing(pull, status):
    asking = ["Nice work, but fix it", "Looks good?", "Not good", "Great. Fix this", "good " * 39 + "x"]
    for body in ("Nice work", "Great job, thank you! 🎉", "Looks great to me 👍🏽", ":shipit:", *asking):
        pull.review("APPROVED", body)
    assert [item["body"] for item in status()["feedback"]] == asking


@pytest.mark.parametrize(("code", "text"), [(200, "{}"), (200, "[]"), (502, ""), (403, "{}")])
def test_only_a_refusal_of_the_runs_is_blamed_on_the_token(hub, pull, status, code, text):
    hub.before("actions/runs", lambda: Response(code, text), times=9)
    (blocker,) = status()["blockers"]
    assert (blocker["kind"], "token" in blocker["how"]) == ("unknown", code == 403)


def test_unread_checks_are_not_no_checks(hub, pull, status):
    hub.forbidden.add("Commit.statusCheckRollup")
    read = status()
    assert read["checks"] == "checks: unknown" and "token" in read["blockers"][0]["how"]


def test_a_checkout_without_the_bases_config_has_no_edit(origin, repo, pull):
    origin.push("main", {"mergewright.yaml": "pr: {review_bots: [sage]}"})
    (repo.path / "mergewright.yaml").unlink(missing_ok=True)
    done = call(*ARGS, cwd=repo.path)
    assert "sage[bot]" in done.out and done.err == ""


def test_a_large_pull_request_that_is_still_ready_is_short_as_json(home, origin, status):
    pull = crowded(origin)
    pull.all_comments.clear()
    for thread in pull.threads:
        thread.isResolved = True
    assert "file" in status()
    again = call(*ARGS, "--json", cwd=home)
    assert len(again.out.encode()) <= 300
    assert [again.json[key] for key in ("ready", "blockers", "feedback")] == [True, [], []]


def test_a_crowded_pull_request_is_cheap_and_short(hub, home, origin):
    pull = crowded(origin)
    pull.all_comments[0].body = "語\x1b" * 30_000
    first = call(*ARGS, cwd=home)
    assert len(hub.requests) == 4
    whole, unchanged = call(*ARGS, "--json", cwd=home), call(*ARGS, cwd=home)
    assert max(len(first.out.encode()), len(whole.out.encode())) <= 8000
    assert len(whole.json["feedback"]) + whole.json["left_out"]["feedback"] == 600
    assert len(unchanged.out.encode()) <= 300
    pull.comment("One more")
    changed = call(*ARGS, cwd=home).out
    assert "One more" in changed and "Thread" not in changed


def test_through_the_real_gh_with_nowhere_to_write(hub, home, pull, real_gh):
    pull.check("test", "FAILURE")
    (home / ".cache").write_text("not a folder")
    done = spawn(*ARGS, "--json", cwd=home)
    assert (done.code, done.json["blockers"][0]["kind"], len(hub.requests)) == (1, "check_failed", 2)
