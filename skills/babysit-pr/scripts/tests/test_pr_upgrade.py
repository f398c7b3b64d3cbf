"""Runs and files that the first release left, and this code goes on with."""

import json
from pathlib import Path

import pytest

from fakes.github.fixtures import QUICK
from fakes.github.stories import FINE, triage
from support.commands import call, play
from support.repos import GitRepo

SKILL = "babysit-pr"
START = ("start", "--pr", 1, "--grant", "push,reply,resolve,undraft")


@pytest.fixture
def old(home, repo, pull, released, real_gh, hub, monkeypatch):
    """Plays the release, which needs the real gh. This process calls the fake directly."""
    monkeypatch.setattr("mergewright.github.gh.send", hub.send)
    GitRepo(home).write({".config/mergewright/mergewright.yaml": json.dumps(QUICK)})
    return lambda *args, **answers: play(SKILL, *args, cwd=repo.path, via=released, **answers)


def test_a_triage_keeps_its_edits_and_no_reply_is_repeated(hub, origin, repo, pull, old):
    declined = pull.thread("Use a loop")
    hub.after("ThreadReply", lambda: pull.comment("Add a note"))
    (first,) = old(*START, "--setup", "touch made-by-setup").json["steps"]
    Path(first["answer"]).write_text(json.dumps(triage("declined")(first)))
    (second,) = old("submit", "pr-1", first["id"]).json["steps"]
    GitRepo(second["cwd"]).write({"cart.py": FINE + "# A note\n", "NOTE": "x\n"})

    done = play(SKILL, "next", cwd=repo.path, triage=triage("fixed"))

    assert done.json["status"] == "ready_to_merge"
    assert origin.git("diff", "--name-only", "topic^", "topic").split() == ["NOTE", "cart.py"]
    assert (len(declined.all), len(pull.all_comments), Path(second["cwd"]).exists()) == (2, 2, False)


def test_a_conflict_keeps_its_resolution_and_a_new_draft_stays_one(hub, origin, repo, pull, old):
    origin.push("main", {"cart.py": "other\n"})
    (step,) = old(*START).json["steps"]
    GitRepo(step["cwd"]).write({"cart.py": FINE + "# Both\n"})
    pull.isDraft = True

    done = play(SKILL, "next", cwd=repo.path, conflict=lambda step: {"summary": "Both"})

    assert "# Both" in origin.file("topic", "cart.py")
    assert ("it stays one" in done.json["reason"], hub.writes) == (True, [])


def test_edits_that_a_push_overtook_meanwhile_are_named(repo, pull, old):
    pull.thread("Add a note")
    (step,) = old(*START).json["steps"]
    GitRepo(step["cwd"]).write({"NOTE": "x\n"})
    pull.push({"theirs.txt": "x\n"})

    done = play(SKILL, "next", cwd=repo.path, triage=triage("declined"))

    assert step["cwd"] in done.json["report"] and Path(step["cwd"], "NOTE").exists()


def test_its_decisions_and_last_read_count_but_its_review_does_not(repo, pull, old):
    pull.thread("Use a loop")
    pull.comment("Thanks")
    assert old("start", "--pr", 1, triage=triage("declined")).json["status"] == "ready_to_merge"
    old("status", "--pr", 1)

    status = call(SKILL, "status", "--pr", 1, "--changes", "--json", cwd=repo.path).json
    steps = call(SKILL, "start", "--pr", 1, "--json", cwd=repo.path).json["steps"]

    assert (status["ready"], status["changes"]) == (True, [])
    assert {step["kind"] for step in steps} == {"lens"}
