# ruff: noqa: F811
import time

import pytest

from fakes.linear import KEY, FakeLinear, linear  # noqa: F401
from mergewright.errors import Blocked, Usage
from mergewright_ticket.terms import written
from mergewright_ticket.trackers import Blocker
from mergewright_ticket.trackers.linear import LinearTracker

tracker = LinearTracker()


@pytest.fixture
def slept(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    return waits


@pytest.mark.parametrize("name", ["ENG-1", "eng-1", "https://linear.app/acme/issue/ENG-1/a-title#comment-1"])
def test_an_issue_is_read_by_identifier_or_url(linear, name):
    issue = linear.add("Greet", "Say hello.\n\n## Acceptance criteria\n\n* it greets")
    issue.links += [f"https://example.com/{n}" for n in range(12)] + ["https://github.com/o/r/pull/3"]
    ticket = tracker.read(name)
    assert (ticket.id, ticket.title, ticket.state) == ("ENG-1", "Greet", "open")
    assert written.read(ticket).texts == ["it greets"]
    assert ticket.pull_requests == ["https://github.com/o/r/pull/3"]


def test_an_unknown_issue_and_another_workspaces_are_refused(linear):
    linear.add("Ours")
    with pytest.raises(Usage, match="no issue ENG-9"):
        tracker.read("ENG-9")
    with pytest.raises(Usage, match="not in acme"):
        tracker.read("https://linear.app/other/issue/ENG-1")


def test_a_blocks_relation_blocks_the_related_issue_until_the_first_is_completed(linear):
    one, two = linear.add("One"), linear.add("Two")
    one.relate("blocks", two)
    two.relate("related", one)
    assert tracker.read("ENG-1").waiting_for == []
    assert tracker.read("ENG-2").waiting_for == [Blocker("ENG-1", "open")]
    one.move("Done")
    assert tracker.read("ENG-2").waiting_for == []


@pytest.mark.parametrize("state", ["Canceled", "Duplicate", "Todo"])
def test_an_archived_blocker_that_was_not_completed_still_blocks(linear, state):
    blocker = linear.add("One")
    linear.add("Two", blocked_by=[blocker])
    blocker.move(state, archive=True)
    assert tracker.read("ENG-2").waiting_for == [Blocker("ENG-1", "cancelled")]


def test_a_family_is_read_whole_across_pages_levels_teams_and_the_archive(linear):
    epic = linear.add("Epic")
    children = [linear.add(f"Child {n}", parent=epic) for n in range(101)]
    children[0].move("Done", archive=True)
    linear.add("Deep", parent=children[1], blocked_by=children[2:32], team="OPS")
    family = tracker.family("ENG-1")
    assert [ticket.id for ticket in family] == [f"ENG-{n}" for n in range(1, 103)] + ["OPS-1"]
    assert (family[1].state, family[2].is_epic) == ("done", True)
    assert (family[-1].parent, len(family[-1].blockers)) == ("ENG-3", 30)
    assert len(linear.requests) == 5


def test_marking_done_uses_the_first_completed_state_of_the_issues_own_team_once(linear):
    linear.add("Other team's")
    issue = linear.add("Ours", team="OPS")
    ticket = tracker.read("OPS-1")
    issue.identifier = "OPS-77"
    tracker.mark_done(ticket)
    tracker.mark_done(ticket)
    assert issue.state.name == "Done"
    assert linear.changes == [("issueUpdate", "OPS-77")]


def test_marking_done_believes_only_the_read_back_and_leaves_a_cancelled_issue(linear):
    issue = linear.add("One")
    ticket = tracker.read("ENG-1")
    linear.after_change = lambda: issue.move("Todo")
    with pytest.raises(Blocked, match="still open"):
        tracker.mark_done(ticket)
    issue.move("Canceled")
    with pytest.raises(Blocked, match="cancelled"):
        tracker.mark_done(ticket)
    assert issue.state.name == "Canceled"


def test_a_comment_whose_reply_was_lost_is_not_posted_again(linear):
    def hang_up():
        raise ConnectionError

    issue = linear.add("One")
    issue.comment("A person's words")
    ticket = tracker.read("ENG-1")
    linear.after_change = hang_up
    with pytest.raises(Blocked, match="Cannot reach Linear"):
        tracker.comment_once(ticket, "delivered", "Merged.")
    tracker.comment_once(ticket, "delivered", "Merged.")
    seen = sorted((comment.body, comment.ours) for comment in tracker.comments(ticket))
    assert seen == [("A person's words", False), ("Merged.", True)]


def test_a_rate_limit_and_a_bad_gateway_are_waited_out(linear, slept):
    linear.add("One")
    limited = {"errors": [{"message": "Slow down", "extensions": {"code": "RATELIMITED"}}]}
    reset = str(int(time.time() + 30) * 1000)
    headers = {"X-RateLimit-Requests-Remaining": "0", "X-RateLimit-Requests-Reset": reset}
    linear.replies += [(400, headers, limited), (429, {"Retry-After": "7"}, ""), (502, {}, "<html>")]
    assert tracker.read("ENG-1").title == "One"
    assert slept == [pytest.approx(30, abs=5), 7, 4]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((429, {"Retry-After": "3000"}, ""), "3000 s"),
        ((200, {}, {"data": {"issue": {}}, "errors": [{"message": "Partial"}]}), "Partial"),
        ((200, {}, "<html>"), "no usable reply"),
    ],
)
def test_a_long_limit_or_a_partial_answer_blocks(linear, slept, reply, cause):
    linear.replies.append(reply)
    with pytest.raises(Blocked, match=cause):
        tracker.read("ENG-1")
    assert slept == []


@pytest.mark.parametrize(("key", "cause"), [("", "Set LINEAR"), ("a\nb", "line break"), ("old", "rejected")])
def test_a_bad_key_is_named(linear, monkeypatch, key, cause):
    monkeypatch.setenv("LINEAR_API_KEY", key)
    with pytest.raises(Usage, match=cause):
        tracker.read("ENG-1")
    assert [sent for sent, _ in linear.requests] == (["Bearer old"] if key == "old" else [])


def test_the_key_follows_no_redirect_and_no_other_host_name(linear, monkeypatch):
    with FakeLinear() as other:
        address = other.env["MERGEWRIGHT_LINEAR_URL"]
        linear.replies.append((302, {"Location": address}, ""))
        with pytest.raises(Usage):
            tracker.read("ENG-1")
        monkeypatch.setenv("MERGEWRIGHT_LINEAR_URL", address.replace("127.0.0.1", "localhost"))
        with pytest.raises(Usage, match="may only name"):
            tracker.read("ENG-1")
    assert [sent for sent, _ in other.requests] == [None]
    assert [sent for sent, _ in linear.requests] == [KEY]
