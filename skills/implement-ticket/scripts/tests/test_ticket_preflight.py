"""What the base's own state does to a ticket, before any agent is asked and after."""

from pathlib import Path

import pytest

from support.commands import call
from support.tickets import (
    AFTER,
    CHANGE,
    CRITERION,
    MERGE,
    OLD_TEST,
    PYTHON,
    SKILL,
    TEST,
    branches,
    brief,
    command,
    deliver,
    ticket,
    writing,
)

UNITTEST = {"checks": {"full": [*PYTHON, "-m", "unittest", "test_shop"]}}
BROKEN = {"tests/test_total.py": "raise SystemExit('no database')\n"}


def suite(second):
    return (
        "import os, unittest, shop\n\nclass T(unittest.TestCase):\n"
        "    def test_total(self):\n        self.assertEqual(shop.total([2]), 2)\n"
        f"    def test_tax(self):\n        {second}\n"
    )


def test_an_unrelated_red_test_sends_no_fixer_and_is_named(shop):
    shop.commit({"mergewright.yaml": UNITTEST, "test_shop.py": suite("self.assertEqual(19, 20)")})

    done = deliver(shop, *MERGE)

    assert (done.json["status"], shop.read("shop.py")) == ("merged", AFTER)
    assert ["test_tax" in test["test"] for test in done.json["failing_on_base"]] == [True]
    assert "test_tax" in call(SKILL, "next", cwd=shop.path).out


def test_a_base_that_cannot_be_read_stops_before_any_agent_and_goes_on_once_mended(shop):
    shop.commit({**BROKEN, "tickets/7.md": "Totals go negative."})

    done = command(shop, "start", "7")
    assert ("no database" in done.json["reason"], branches(shop)) == (True, ["main"])

    shop.commit({"tests/test_total.py": OLD_TEST, "tickets/7.md": ticket()})
    assert deliver(shop, *MERGE).json["status"] == "merged"


def test_a_base_that_breaks_during_the_work_sends_no_fixer_and_goes_on_once_mended(shop):
    deliver(shop)
    shop.commit(BROKEN)
    assert "no database" in deliver(shop, *MERGE).json["reason"]

    shop.commit({"tests/test_total.py": OLD_TEST})
    assert deliver(shop, *MERGE).json["status"] == "merged"


@pytest.mark.parametrize(
    ("criterion", "options"),
    [(CRITERION, ["--mend-base"]), ("tests/test_total.py passes.", []), ("`-m tests.test_total` passes", [])],
)
def test_work_that_is_to_mend_the_base_must_do_so(shop, criterion, options):
    shop.commit({**BROKEN, "tickets/7.md": ticket(criterion)})

    assert "no database" in brief(deliver(shop, *MERGE, *options), "revise")

    mended = writing({**CHANGE, "tests/test_total.py": OLD_TEST}, TEST)
    assert deliver(shop, *MERGE, revise=mended).json["status"] == "merged"


@pytest.mark.parametrize(
    ("needs", "remedy"),
    [("os.environ['SECRET_KEY']", "checks.env"), ("open('.env').close()", ".worktreeinclude")],
)
def test_what_a_fresh_tree_lacks_is_named_before_any_agent(shop, monkeypatch, needs, remedy):
    shop.commit({"mergewright.yaml": UNITTEST, "test_shop.py": suite(needs), ".gitignore": ".env\n"})
    shop.write({".env": "A=1\n"})
    monkeypatch.setenv("SECRET_KEY", "dummy")

    assert remedy in command(shop, "start", "7").json["reason"]

    letting = {"checks": {**UNITTEST["checks"], "env": ["SECRET_KEY"]}}
    shop.commit({"mergewright.yaml": letting, ".worktreeinclude": ".env\n"})
    done = deliver(shop, *MERGE)
    assert (done.json["status"], done.json["failing_on_base"]) == ("merged", [])


def test_a_second_failure_is_not_excused_by_the_first(shop):
    shop.commit({"mergewright.yaml": UNITTEST, "test_shop.py": suite("self.assertEqual(19, 20)")})
    off_by_one = writing({**CHANGE, "shop.py": AFTER.replace("- discount", "- discount - 1")})

    assert "test_total" in brief(deliver(shop, *MERGE, implement=off_by_one), "fix")


def test_a_file_that_is_included_after_a_stop_reaches_the_authors_worktree(shop):
    shop.commit({".gitignore": ".env\n"})
    (step,) = command(shop, "start", "7").json["steps"]
    shop.write({".env": "A=1\n", ".worktreeinclude": ".env\n"})

    command(shop, "start", "7")

    assert Path(step["cwd"], ".env").read_text() == "A=1\n"
