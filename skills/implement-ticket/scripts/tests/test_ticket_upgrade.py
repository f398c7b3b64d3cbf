"""Runs that the first release began, and this code goes on with."""

from pathlib import Path

from support.commands import play, submit
from support.repos import GitRepo
from support.tickets import (
    AFTER,
    CHANGE,
    CRITERION,
    MERGE,
    SKILL,
    TEST,
    brief,
    command,
    deliver,
    ticket,
    writing,
)


def test_an_open_step_keeps_its_edits_its_id_and_the_grants(shop, released):
    (step,) = released(SKILL, "start", "7", *MERGE, "--json", cwd=shop.path).json["steps"]

    submit(SKILL, "7", step, writing()(step), cwd=shop.path)

    assert (play(SKILL, "next", cwd=shop.path).json["status"], shop.read("shop.py")) == ("merged", AFTER)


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
