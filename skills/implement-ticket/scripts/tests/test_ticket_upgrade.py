"""Runs that the first release began, and this code goes on with."""

import json
from pathlib import Path

import pytest

from fakes.github.fixtures import *  # noqa: F403
from fakes.github.fixtures import QUICK
from fakes.github.issues import Issue
from mergewright import rules
from support.commands import play, submit
from support.repos import GitRepo
from support.tickets import (
    AFTER,
    BEFORE,
    BRANCH,
    CHANGE,
    CHECKS,
    CRITERION,
    MERGE,
    SKILL,
    TEST,
    body,
    branches,
    brief,
    command,
    deliver,
    ticket,
    writing,
)

MERGE_PULL = ("--policy", "merge", "--grant", "merge-attested")


def test_an_open_step_keeps_its_edits_its_id_and_the_grants(shop, released):
    (step,) = released(SKILL, "start", "7", *MERGE, "--setup", "touch built", "--json", cwd=shop.path).json[
        "steps"
    ]

    submit(SKILL, "7", step, writing()(step), cwd=shop.path)

    assert (play(SKILL, "next", cwd=shop.path).json["status"], shop.read("shop.py")) == ("merged", AFTER)
    assert shop.git("diff", "--name-only", "main~2", "main~1").split() == list(CHANGE)


def test_a_ready_run_keeps_its_work_and_confirmations_and_is_judged_again(shop, released):
    shop.commit({"tickets/7.md": ticket(CRITERION, "It looks right.") + "\n## Notes\n\nAsk Sales.\n"})
    author = writing(CHANGE, TEST, {"criteria": [2], "kind": "person", "how": "Look."})
    head = deliver(shop, implement=author, via=released).json["head"]
    released(SKILL, "confirm", "7", "2", cwd=shop.path)

    assert "Ask Sales." in brief(command(shop, "start", "7", *MERGE), "audit")

    done = play(SKILL, "next", cwd=shop.path)
    assert done.json["merged"] == head
    assert [entry["status"] for entry in done.json["ledger"]["entries"]] == ["proven", "confirmed"]


def test_a_revision_that_was_under_way_goes_back_to_its_author(shop, released):
    (step,) = deliver(shop, implement=writing({**CHANGE, "shop.py": "total = None\n"}), via=released).json[
        "steps"
    ]
    GitRepo(step["cwd"]).write({"shop.py": AFTER})

    (step,) = command(shop, "start", "7", *MERGE).json["steps"]

    assert (step["kind"], Path(step["cwd"], "shop.py").read_text()) == ("revise", AFTER)
    assert (
        play(SKILL, "next", cwd=shop.path, revise=lambda step: {"summary": "Mend"}).json["status"] == "merged"
    )


def test_a_proof_that_only_the_release_accepts_is_not_merged(shop, released):
    test = "import shop\n\nassert shop.total([5], discount=9) == 0, 'sh: floor: not found'\n"
    author = writing({**CHANGE, "tests/test_floor.py": test})
    assert deliver(shop, implement=author, via=released).json["status"] == "ready_branch"

    done = command(shop, "start", "7", *MERGE)

    assert "only that code is missing" in brief(done, "revise")
    assert shop.read("shop.py") == BEFORE


def test_under_a_newer_rule_the_work_stays_and_is_judged_again(shop, monkeypatch):
    head = deliver(shop).json["head"]
    monkeypatch.setitem(rules.CURRENT, "proof", rules.PROOF + 1)

    assert "audit" in [step["kind"] for step in command(shop, "start", "7", *MERGE).json["steps"]]
    assert play(SKILL, "next", cwd=shop.path).json["merged"] == head


def test_a_ready_branch_that_the_user_has_merged_is_only_closed(shop, released):
    head = deliver(shop, via=released).json["head"]
    shop.git("merge", "--ff-only", BRANCH)

    assert command(shop, "start", "7", *MERGE).json["merged"] == head
    assert branches(shop) == ["main"]


def test_a_merged_ticket_that_waits_for_a_person_is_not_done_again(shop, released):
    shop.commit({"tickets/7.md": ticket(CRITERION, "After the merge, support has been told.")})
    person = {"criteria": [2], "kind": "person_after_merge", "how": "Ask support."}
    deliver(shop, *MERGE, implement=writing(CHANGE, TEST, person), via=released)
    merged = shop.sha()

    assert command(shop, "next").json["status"] == "blocked"
    command(shop, "confirm", "7", "2")

    assert (command(shop, "next").json["merged"], shop.read("shop.py")) == (merged, AFTER)


@pytest.fixture
def origin(shop, home, hub, real_gh, monkeypatch):
    """The release needs the real gh. This process calls the fake directly."""
    monkeypatch.setattr("mergewright.github.gh.send", hub.send)
    GitRepo(home).write({".config/mergewright/mergewright.yaml": json.dumps(QUICK)})
    hosted = hub.host(shop)
    Issue(hosted, "Never charge less than nothing", body())
    return hosted


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_ready_pull_request_is_taken_to_its_merge(shop, origin, released, by_hand):
    head = deliver(shop, "--policy", "ready", name="#1", via=released).json["head"]
    (pull,) = origin.pulls.values()
    if by_hand:
        pull.merge()

    done = play(SKILL, "start", "#1", *MERGE_PULL, cwd=shop.path)

    assert (done.json["status"], done.json["prs"]) == ("merged", [pull.number])
    assert (pull.state, pull.headRefOid) == ("MERGED", head)


def test_a_ready_stack_is_merged_and_not_planned_or_published_again(shop, origin, released):
    shop.write({"mergewright.yaml": {**CHECKS, "carve": {"max_lines": 6}}})
    author = writing({**CHANGE, "notes.py": "a = 1\nb = 2\nc = 3\nd = 4\n"})
    answers = {"implement": author, "plan": lambda step: {"summary": "As drafted."}}
    ready = deliver(shop, "--policy", "ready", "--grant", "carve", name="#1", via=released, **answers)
    assert ready.json["status"] == "ready_prs"

    done = play(SKILL, "start", "#1", *MERGE_PULL, "--grant", "carve", cwd=shop.path)

    assert done.json["status"] == "merged", done.out
    assert [pull.state for pull in origin.pulls.values()] == ["MERGED"] * 2
