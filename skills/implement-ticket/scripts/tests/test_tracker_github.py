# ruff: noqa: F811
import pytest

from fakes.github.fixtures import hub, origin, real_gh  # noqa: F401
from fakes.github.issues import Issue
from fakes.linear import linear  # noqa: F401
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.git import Repo
from mergewright_ticket import trackers
from mergewright_ticket.terms import written
from mergewright_ticket.trackers import Blocker


def tracker_for(repo, name="1"):
    found = Repo.find(repo.path)
    return trackers.tracker_for(found, Config(found), name)


@pytest.fixture
def tracker(repo, origin):
    return tracker_for(repo)


def test_an_issue_has_one_id_however_it_is_named(repo, origin):
    Issue(origin, "Greet", "Say hello.\r\n\r\n### Acceptance criteria\r\n\r\n- [ ] it greets")
    for name in ("1", "#1", "ACME/shop#1", "https://github.com/acme/shop/issues/1#issuecomment-5"):
        ticket = tracker_for(repo, name).read(name)
        assert (ticket.id, ticket.repository, written.read(ticket).texts) == ("1", None, ["it greets"])


def test_the_name_chooses_the_tracker_and_config_settles_a_tie(repo, origin, linear):
    repo.write({"tickets/7.md": "", "tickets/ENG-7.md": ""})
    names = ["7", "ENG-7", "typo", "8", "acme/shop#7", "ENG-8", "https://linear.app/acme/issue/ENG-7/x"]
    kinds = ["local"] * 3 + ["github"] * 2 + ["linear"] * 2
    assert [tracker_for(repo, name).name for name in names] == kinds
    repo.write({"mergewright.yaml": {"tickets": {"tracker": "github"}}})
    assert tracker_for(repo, "7").name == "github"
    repo.write({"mergewright.yaml": {"tickets": {"tracker": "linear", "url": "http://127.0.0.1:1"}}})
    with pytest.raises(Usage, match="unknown key 'url'"):
        tracker_for(repo, "ENG-8")


def test_a_missing_issue_and_another_host_are_refused(tracker, hub):
    with pytest.raises(Usage, match="no issue 9"):
        tracker.read("9")
    with pytest.raises(Usage, match=r"forge\.invalid"):
        tracker.read("https://forge.invalid/acme/shop/issues/1")
    assert len(hub.requests) == 1


def test_only_a_completed_blocker_is_delivered(tracker, hub, origin):
    reasons = ["COMPLETED", "NOT_PLANNED", "DUPLICATE", None, "COMPLETED"]
    blockers = [Issue(origin, "Blocker") for _ in reasons]
    for blocker, reason in zip(blockers, reasons, strict=True):
        blocker.close(reason)
    blockers[-1].hidden = True
    Issue(origin, "Blocked", blocked_by=[*blockers, Issue(hub.create("acme/api"), "Same number")])
    assert tracker.read("6").waiting_for == [
        Blocker("2", "cancelled"),
        Blocker("3", "cancelled"),
        Blocker("4", "unknown"),
        Blocker("acme/api#1", "open"),
        Blocker("an issue that this login cannot see", "unknown"),
    ]


def test_a_family_spans_levels_and_repositories_and_shows_what_is_hidden(tracker, hub, origin):
    epic = Issue(origin, "Epic")
    nested = Issue(hub.create("acme/api"), "Nested", parent=epic)
    Issue(origin, "Deep", parent=nested)
    Issue(origin, "Secret", parent=epic).hidden = True
    assert [(one.id, one.parent, one.repository, one.state) for one in tracker.family("1")] == [
        ("1", None, None, "open"),
        ("acme/api#1", "1", "acme/api", "open"),
        ("1/unseen", "1", None, "unknown"),
        ("2", "acme/api#1", None, "open"),
    ]


def test_lost_replies_give_one_comment_and_one_close(tracker, hub, origin):
    issue = Issue(origin, "One")
    for number in range(101):
        issue.comment(f"Remark {number}", by="me")
    ticket = tracker.read("1")
    hub.fail("lost", "addComment")
    hub.fail("lost", "closeIssue")
    for _ in range(2):
        tracker.comment_once(ticket, "delivered", "Merged.")
        tracker.mark_done(ticket)
    assert hub.writes == ["addComment", "closeIssue"]
    assert [comment.ours for comment in tracker.comments(ticket)] == [False] * 101 + [True]


def test_a_cancelled_issue_is_not_completed(tracker, hub, origin):
    issue = Issue(origin, "One")
    ticket = tracker.read("1")
    issue.close("NOT_PLANNED")
    with pytest.raises(Blocked, match="cancelled"):
        tracker.mark_done(ticket)
    assert hub.writes == []


@pytest.mark.parametrize(
    ("closing", "base", "state"), [(True, "main", "done"), (False, "main", "open"), (True, "stack", "open")]
)
def test_only_a_closing_reference_into_the_default_branch_closes(tracker, origin, closing, base, state):
    Issue(origin, "One")
    origin.push("stack", {"a": "a"})
    origin.push("work", {"b": "b"})
    pull = origin.open("work", base, body=tracker.reference(tracker.read("1"), closing))
    pull.merge("SQUASH")
    ticket = tracker.read("1")
    assert (ticket.state, ticket.pull_requests) == (state, [pull.url] if state == "done" else [])


def test_it_works_through_the_real_gh(tracker, origin, real_gh):
    Issue(origin, "Child é", parent=Issue(origin, "Epic"))
    assert [ticket.title for ticket in tracker.family("1")] == ["Epic", "Child é"]
