"""Ways to claim "done" on too little, and what happens to each."""

from pathlib import Path

import pytest

from mergewright import process
from mergewright.checks import Checks
from mergewright.git import Repo
from mergewright.proof import outputs, reused_trees
from support.commands import play, submit
from support.tickets import (
    AFTER,
    BEFORE,
    CHANGE,
    CHECKS,
    CRITERION,
    MERGE,
    NEW_TEST,
    PYTHON,
    SKILL,
    TEST,
    brief,
    command,
    deliver,
    ticket,
    writing,
)

TAX = "def tax(price):\n    return price // 5\n"
SABOTAGE = {"path": "tax.py", "old": "// 5", "new": "// 4"}
NEW_MODULE = {
    "tax.py": TAX,
    "tests/test_import.py": "import tax\n",
    "tests/test_tax.py": "import tax\n\nassert tax.tax(100) == 20\n",
}


def running(name, **more):
    return {**TEST, "command": [*PYTHON, "-m", f"tests.{name}"], "tests": [f"tests/{name}.py"], **more}


def offer(shop, files, *evidence):
    """Submit once, and answer nothing that follows."""
    (step,) = command(shop, "start", "7").json["steps"]
    return submit(SKILL, "7", step, writing(files, *evidence)(step), cwd=shop.path)


def by_turn(counter, passes):
    """A test whose result depends only on how often it has run, in any tree."""
    return f"file = open({str(counter)!r}, 'a')\nn = file.tell()\nfile.write('x')\nassert {passes}\n"


def assert_refused(shop, files, *cases):
    """Each case is evidence, and the reason for which it is sent back. One run judges them all."""
    shop.commit({"tickets/7.md": ticket(*(f"Case {n}" for n in range(len(cases))))})
    evidence = [{**item, "criteria": [n]} for n, (item, _) in enumerate(cases, 1)]

    done = offer(shop, {**CHANGE, **files}, *evidence)

    reports = brief(done, "revise").split("\nCriterion ")[1:]
    for report, (_, reason) in zip(reports, cases, strict=True):
        assert reason in report


def test_a_test_must_fail_before_and_pass_after(shop):
    shop.commit({"tests/golden.txt": "old"})
    files = {
        "tests/test_always.py": "import shop\n\nassert shop.total([1]) == 1\n",
        "tests/test_never.py": "assert False\n",
        "tests/test_skipped.py": "import unittest\n\nclass T(unittest.TestCase):\n"
        "    @unittest.skip('later')\n    def test(self): ...\n\nunittest.main()\n",
        # Only the test's own data changes here, so the base gets it too.
        "tests/test_golden.py": "assert open('tests/golden.txt').read() == 'new'\n",
        "tests/golden.txt": "new",
    }
    assert_refused(
        shop,
        files,
        (running("test_always"), "pass without the change too"),
        (running("test_golden"), "pass without the change too"),
        (running("test_never"), "does not pass"),
        (running("test_skipped"), "ran no test"),
    )


def test_failing_only_for_want_of_the_code_proves_nothing(shop):
    assert_refused(
        shop,
        {**NEW_MODULE, "tests/test_file.py": "open('tax.py')\n"},
        (running("test_import"), "only that code is missing (ModuleNotFoundError"),
        (running("test_file"), "only that code is missing (FileNotFoundError"),
    )


def test_a_sabotage_must_make_the_new_code_wrong_and_be_caught(shop):
    assert_refused(
        shop,
        NEW_MODULE,
        (running("test_import", sabotage=SABOTAGE), "pass with the sabotage too"),
        (running("test_tax", sabotage={**SABOTAGE, "new": "// ("}), "not stop the code from running"),
        (running("test_tax", sabotage={**SABOTAGE, "old": "def tax", "new": "def t"}), "not stop the code"),
        (running("test_tax", sabotage={"path": "tests/test_tax.py", "old": "20", "new": "1"}), "is not that"),
        (running("test_tax", sabotage={"path": "shop.py", "old": "=0", "new": "=1"}), "did not write"),
    )


def test_a_flaky_test_proves_nothing(shop, tmp_path):
    files = {
        "tests/test_first.py": by_turn(tmp_path / "first", "n == 0"),
        "tests/test_even.py": by_turn(tmp_path / "even", "n % 2 == 0"),
        "tests/test_mostly.py": by_turn(tmp_path / "mostly", "n != 1"),
        "tests/test_tires.py": by_turn(tmp_path / "tires", "n < 2 and open('shop.py')"),
    }
    assert_refused(
        shop,
        files,
        (running("test_first"), "not the same each time"),
        (running("test_even"), "not the same each time"),
        (running("test_mostly"), "not the same each time"),
        (running("test_tires", kind="unchanged"), "not the same each time"),
    )


def test_no_test_sees_what_another_left(shop):
    files = {
        ".gitignore": "*.db\n",
        "tests/test_leaves.py": f"{NEW_TEST}open('left.db', 'w')\nassert False\n",
        "tests/test_finds.py": "import os\n\nassert os.path.exists('left.db')\n",
    }
    assert_refused(
        shop, files, (running("test_leaves"), "does not pass"), (running("test_finds"), "does not pass")
    )


def test_the_command_must_run_the_committed_tests(shop):
    assert_refused(
        shop,
        {},
        ({**TEST, "command": ["grep", "max", "shop.py"]}, "does not run them"),
        ({**TEST, "command": [*PYTHON, "-c", NEW_TEST]}, "does not run them"),
        ({**TEST, "command": ["no-such-program"]}, "not started"),
        ({**TEST, "tests": ["tests/nope.py"]}, "not a committed file"),
    )


def test_unchanged_behaviour_must_hold_on_the_base_without_the_new_code(shop):
    names_the_code = {"kind": "unchanged", "command": [*TEST["command"], "x"], "tests": ["shop.py"]}
    passes_the_code = {"kind": "unchanged", "command": [*PYTHON, "-m", "tests.test_tax", "tax.py"]}
    assert_refused(
        shop,
        NEW_MODULE,
        ({**TEST, "kind": "unchanged"}, "fails without the change"),
        (names_the_code, "fails without the"),
        (running("test_tax", kind="unchanged", tests=["tests/test_tax.py", "tax.py"]), "fails without the"),
        ({**passes_the_code, "tests": ["tax.py"]}, "fails without the"),
        ({"kind": "unchanged", "command": ["true"]}, "in an empty folder too"),
    )


def test_a_quote_must_be_there_and_be_new(shop):
    assert_refused(
        shop,
        {},
        ({"kind": "text", "path": "README.md", "quote": "Sample"}, "before the change"),
        ({"kind": "text", "path": "README.md", "quote": "Floors"}, "does not have the quote"),
    )


def test_new_code_refactors_and_docs_each_have_their_proof(shop):
    shop.commit(
        {
            "tickets/7.md": ticket(
                "Tax is a fifth.", "After merging two baskets, totals stay.", "The README says so."
            )
        }
    )
    files = {
        "tax.py": TAX.replace("\n", "\r\n"),
        # It could not run twice among its own leavings.
        "tests/test_tax.py": "import os, tax\n\nos.mkdir('out')\nassert tax.tax(100) == 20\n",
        "pin.py": "import shop\n\nassert shop.total([1]) == 1\n",
        "README.md": "# Sample\n\nTax is\na fifth.\n",
    }
    evidence = [
        running(
            "test_tax", sabotage={**SABOTAGE, "old": ":\n    return price // 5", "new": ":\n    return 0"}
        ),
        {"criteria": [2], "kind": "unchanged", "command": [*PYTHON, "pin.py"], "tests": ["pin.py"]},
        {"criteria": [3], "kind": "text", "path": "README.md", "quote": "Tax is a fifth."},
    ]

    done = deliver(shop, implement=writing(files, *evidence))

    assert [entry["status"] for entry in done.json["ledger"]["entries"]] == ["proven"] * 3
    assert "with pin.py added" in done.json["ledger"]["entries"][1]["seen"]


def test_new_code_that_tests_itself_is_not_unchanged(shop):
    item = {"criteria": [1], "kind": "unchanged", "command": [*PYTHON, "tax.py"], "tests": ["tax.py"]}

    assert "nothing to compare" in brief(
        offer(shop, {"tax.py": f"{TAX}assert tax(5) == 1\n"}, item), "revise"
    )


def test_a_slow_run_keeps_only_what_is_ignored(shop, monkeypatch):
    commit = shop.commit({".gitignore": "*.o\ncache/\n"})
    build = "mkdir -p empty/sub only mixed/cache && touch only/a.o mixed/a.o mixed/f mixed/cache/x"
    kept = "ls only/a.o mixed/a.o mixed/cache/x"
    clean = f"{kept} && mkdir empty new only/f mixed/f"
    with reused_trees.ReusedTrees(Repo.find(shop.path), Checks(), "Test") as trees:
        with monkeypatch.context() as slow:
            slow.setattr(reused_trees, "_CHEAP_SECONDS", -1)
            assert trees.run(["sh", "-c", build], commit, {"new/test.sh": b""}).ok
        assert all(trees.run(["sh", "-c", clean], commit, again=True).ok for _ in range(2))


def test_an_incomplete_answer_is_refused_naming_each_fault(shop):
    shop.commit({"tickets/7.md": ticket("First.", "Second.", "Last.")})
    test = {**TEST, "criteria": [2, 99], "tests": ["../x.py"]}

    done = offer(shop, CHANGE, test, {"criteria": [1], "kind": "person_after_merge"})

    assert done.code == 1
    for fault in ("criterion 3 has no", "no criterion 99", "plain path", "needs `how`"):
        assert fault in done.json["error"]


@pytest.mark.parametrize(
    ("files", "reasons"),
    [
        ({}, ["no change from main"]),
        (
            {**CHANGE, "mergewright.yaml": {"checks": {"full": ["true"]}}, "tickets/7.md": ticket("Easy.")},
            ["mergewright.yaml is changed", "tickets/7.md is a ticket"],
        ),
    ],
)
def test_an_empty_change_and_edits_to_the_rules_are_sent_back(shop, files, reasons):
    said = brief(offer(shop, files), "revise")

    assert all(reason in said for reason in reasons)


def test_the_audit_sees_weakened_checks_and_its_objection_stands_until_they_change(shop):
    weakened = {**CHANGE, "tests/test_total.py": "# later\n", "conftest.py": "collect_ignore = ['tests']\n"}
    audits = []

    def audit(step):
        audits.append(Path(step["brief"]).read_text())
        return {"objections": [{"problem": "The old test was gutted."}]}

    done = deliver(shop, *MERGE, implement=writing(weakened), audit=audit, revise=lambda _: {"summary": "No"})

    (seen,) = audits
    assert "tests/test_total.py lost or changed 3 lines" in seen
    assert "conftest.py configures or runs the checks" in seen
    assert (done.json["status"], shop.read("shop.py")) == ("blocked", BEFORE)

    restored = {"tests/test_total.py": shop.read("tests/test_total.py"), "conftest.py": None}
    assert play(SKILL, "next", cwd=shop.path, revise=writing(restored)).json["status"] == "merged"


def test_a_person_must_confirm_before_the_merge(shop):
    shop.commit({"tickets/7.md": ticket(CRITERION, "The receipt looks right.")})
    assert command(shop, "confirm", "7", "2").code == 2
    person = {"criteria": [2], "kind": "person", "how": "Print a receipt."}

    done = deliver(shop, *MERGE, implement=writing(CHANGE, TEST, person))

    assert "Print a receipt." in done.json["reason"]
    assert shop.read("shop.py") == BEFORE
    command(shop, "confirm", "7", "2")
    entries = command(shop, "next").json["ledger"]["entries"]
    assert [entry["status"] for entry in entries] == ["proven", "confirmed"]
    assert shop.read("shop.py") == AFTER


def test_merged_but_not_accepted_is_blocked_until_the_later_evidence_holds(shop):
    shop.git("tag", "live")
    config = {**CHECKS, "tickets": {"deployed": ["git", "rev-parse", "live"]}}
    later = ticket(
        CRITERION, "After the merge, main has release notes.", "Once deployed, totals are floored."
    )
    shop.commit({"tickets/7.md": later, "mergewright.yaml": config})
    notes = {"criteria": [2], "kind": "after_merge", "command": ["test", "-f", "NOTES"]}
    live = {"criteria": [3], "kind": "deployed", "command": TEST["command"]}

    def statuses(done):
        return [entry["status"] for entry in done.json["ledger"]["entries"]]

    done = deliver(shop, *MERGE, implement=writing(CHANGE, TEST, notes, live))
    assert (done.json["status"], done.json["merged"]) == ("blocked", shop.sha("main"))
    assert statuses(done) == ["proven", "failed", "due"]

    deployed = shop.commit({"NOTES": "Floors totals.\n"})
    assert statuses(command(shop, "next")) == ["proven", "proven", "due"]
    assert "status: open" in shop.read("tickets/7.md")

    shop.git("tag", "--force", "live")
    shop.commit({"shop.py": BEFORE}, "Revert")
    assert statuses(command(shop, "next")) == ["failed", "proven", "proven"]

    shop.commit({"shop.py": AFTER})
    assert command(shop, "next").json["ledger"]["entries"][2]["commit"] == deployed
    assert "status: done" in shop.read("tickets/7.md")


@pytest.mark.parametrize(
    ("code", "output", "inconclusive"),
    [
        (1, "E   assert -4 == 0\n1 failed, 3 skipped in 0.1s", False),
        (1, "E   AttributeError: 'NoneType' object has no attribute 'x'", False),
        (1, "E   AttributeError: module 'shop' has no attribute 'tax'", True),
        (1, "TypeError: total() got an unexpected keyword argument 'floor'", True),
        (1, "E       fixture 'basket' not found", True),
        (0, "===== 2 skipped, 1 xfailed in 0.01s =====", True),
        (0, "running 0 tests\n0 passed\nrunning 2 tests\ntest result: ok. 2 passed", False),
        (0, "ok  \tshop\t0.002s [no tests to run]", True),
        (0, "?   \tshop/cmd\t[no test files]\nok  \tshop\t0.002s\tcoverage: 80%", False),
        (1, "./a_test.go:5:2: undefined: Tax\nFAIL\tshop [build failed]", True),
        (1, "TypeError: shop.tax is not a function", True),
        (127, "sh: 1: pytest: not found", True),
    ],
)
def test_runs_that_say_nothing_of_behaviour_are_told_apart(code, output, inconclusive):
    assert bool(outputs.why_inconclusive(process.Result("exited", code, output, "", 0), "")) is inconclusive


def test_the_error_that_a_ticket_reports_is_a_real_failure():
    done = process.Result("exited", 1, "ImportError: circular", "", 0)

    assert outputs.why_inconclusive(done, "`import shop` raises ImportError") is None
