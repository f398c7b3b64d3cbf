"""Failures that are not the change's: a red base, a machine at fault, and suites that collide."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.commands import call, play, spawn
from support.fix_loop import FINDS, OWN, SKILL
from support.reviewing import FIXED, REPRODUCER, SAFE, asked_about, faulty_branch, fixing

UNITTEST = {"checks": {"full": [sys.executable, "-m", "unittest"]}}
TESTS = """\
import os, unittest, stats
with open({log!r}, "a") as log: log.write("run\\n")
class T(unittest.TestCase):
    def test_mean(self): self.assertEqual(stats.mean([1, 3]), 2)
    def test_tax(self): self.assertEqual(open("rate").read(), "20")
    def test_database(self): self.assertFalse(os.path.exists({down!r}), "no database")
"""
TAX = "test_all.T.test_tax"
WRONG = SAFE.replace("/ len", "* len")
NOTHING = {"summary": "This is not from the change", "findings": []}


class Shop:
    """A project with three tests. `down` is a file outside it, which stands for a stopped database."""

    def __init__(self, repo):
        self.repo = repo
        self.log, self.down = repo.path.parent / "runs", repo.path.parent / "down"

    def branch(self, rate="20", change=FIXED, config=UNITTEST):
        tests = TESTS.format(log=str(self.log), down=str(self.down))
        faulty_branch(self.repo, config, **{"test_all.py": tests, "rate": rate})
        return self.repo.commit({"stats.py": change})

    def mend_main(self):
        self.repo.git("checkout", "--quiet", "main")
        self.repo.commit({"rate": "20"})
        self.repo.git("checkout", "--quiet", "feature")

    def start(self, *args, **answers):
        return play(SKILL, "start", *OWN, *args, cwd=self.repo.path, **answers)

    def text(self):
        return call(SKILL, "next", cwd=self.repo.path).out

    @property
    def runs(self):
        return len(self.log.read_text().split())


@pytest.fixture
def shop(repo):
    return Shop(repo)


def kinds(done):
    return {step["kind"] for step in done.json["steps"]}


def test_a_passing_head_runs_once_and_its_base_never(shop):
    shop.branch()

    done = shop.start()

    assert (done.code, shop.runs, done.json["failing_on_base"]) == (0, 1, [])


def test_a_test_that_fails_on_main_sends_no_fixer_and_is_named(shop):
    head = shop.branch(rate="19")

    done = shop.start("--criterion", "mean([]) is 0")

    assert (done.json["status"], done.json["head"], done.json["changed"]) == ("converged", head, [])
    assert [(test["test"], test["path"]) for test in done.json["failing_on_base"]] == [(TAX, "test_all.py")]
    assert TAX in done.json["reason"] and "mean([]) is 0" in shop.text()
    assert done.json["checks"]["tests"] == {"passed": 2, "failed": 1, "skipped": 0}


def test_a_regression_beside_a_red_test_goes_to_the_fixer(shop):
    shop.branch(rate="19", change=WRONG)

    done = shop.start(fix=fixing({"stats.py": FIXED}))

    assert (done.json["status"], shop.repo.read("rate")) == ("converged", "19")
    assert [file["path"] for file in done.json["changed"]] == ["stats.py"]
    assert [test["test"] for test in done.json["failing_on_base"]] == [TAX]


def test_a_base_that_cannot_be_told_apart_blocks_until_it_is_mended(shop):
    head = shop.branch(rate="19", config={"checks": {"full": ["grep", "-q", "20", "rate"]}})

    blocked = shop.start()
    shop.mend_main()
    done = play(SKILL, "next", cwd=shop.repo.path)

    assert (blocked.code, blocked.json["steps"]) == (2, []) and "reports no test results" in blocked.out
    assert (done.json["status"], done.json["head"]) == ("converged", head)
    assert done.json["checks"]["merged_with"] == shop.repo.sha("main")


def test_a_test_that_main_has_mended_is_no_longer_excused(shop):
    shop.branch(rate="19")
    shop.mend_main()

    done = shop.start()

    assert (done.code, done.json["failing_on_base"], done.json["checks"]["tests"]["passed"]) == (0, [], 3)


def test_a_check_that_fails_once_passes_and_is_named(shop):
    script = f"test -e {shop.down} || ! touch {shop.down}"
    shop.branch(config={"checks": {"full": ["sh", "-c", script]}})

    done = shop.start()

    assert (done.json["status"], done.json["rounds"]) == ("converged", 0)
    assert done.json["checks"]["flaky"] == [f"sh -c '{script}'"]


def test_an_outage_is_not_remembered(shop):
    shop.branch(config={"checks": {"full": ["test", "!", "-e", str(shop.down)]}})
    shop.down.touch()
    assert shop.start().code == 2

    shop.down.unlink()

    assert shop.start().code == 0


def outage_after_a_green_base(shop):
    """The base is known to pass, so the failure looks like the change's."""
    head = shop.branch()
    shop.repo.git("checkout", "--quiet", "-b", "earlier", "main")
    shop.repo.commit({"stats.py": WRONG})
    call("review-code-change", "packet", "--base", "main", cwd=shop.repo.path)
    shop.repo.git("checkout", "--quiet", "feature")
    shop.down.touch()
    return head


@pytest.mark.parametrize("answer", [NOTHING, NOTHING | {"not_mine": "The database is down."}])
def test_a_fixer_that_changes_nothing_is_right_if_it_now_passes(shop, answer):
    head = outage_after_a_green_base(shop)

    def fix(step):
        shop.down.unlink()
        return answer

    done = shop.start(fix=fix)

    assert (done.json["status"], done.json["head"], done.json["rounds"]) == ("converged", head, 0)
    assert not shop.down.exists() and done.json["failing_on_base"] == []


def test_a_fixer_that_changes_nothing_is_right_if_the_base_now_fails_too(shop):
    outage_after_a_green_base(shop)

    done = shop.start(fix=lambda step: NOTHING)

    assert done.code == 0
    assert [test["test"] for test in done.json["failing_on_base"]] == ["test_all.T.test_database"]


def test_a_fixer_that_disowns_a_regression_has_failed_an_attempt(shop):
    shop.branch(change=WRONG)
    answers = [lambda step: NOTHING | {"not_mine": "It is flaky."}, fixing({"stats.py": FIXED})]

    done = shop.start(fix=lambda step: answers.pop(0)(step))

    assert (done.json["status"], len(done.json["failed_attempts"])) == ("converged", 1)
    assert shop.repo.read("stats.py") == FIXED


def test_a_sound_fix_that_met_an_outage_can_be_defended(shop):
    outage_after_a_green_base(shop)
    shop.down.unlink()
    shop.repo.git("reset", "--quiet", "--hard", "HEAD~")

    def fix_as_it_goes_down(step):
        shop.down.touch()
        return fixing({"stats.py": FIXED})(step)

    def disown(step):
        shop.down.unlink()
        findings = [{"id": name, "action": "fixed"} for name in asked_about(step)]
        return {"summary": "None needed", "findings": findings, "not_mine": "The database was down."}

    answers = [fix_as_it_goes_down, disown]
    done = shop.start(lens=FINDS, fix=lambda step: answers.pop(0)(step))

    assert (done.json["status"], answers, shop.repo.read("stats.py")) == ("converged", [], FIXED)
    assert done.json["fixed"][0]["reproducer"]["command"] == REPRODUCER["command"]


def test_a_failure_is_kept_while_its_step_is_open_and_run_again_on_a_start(shop):
    outage_after_a_green_base(shop)
    assert kinds(shop.start()) == {"fix"}
    shop.down.unlink()
    runs = shop.runs

    assert (kinds(call(SKILL, "next", "--json", cwd=shop.repo.path)), shop.runs) == ({"fix"}, runs)
    assert shop.start().json["status"] == "converged"


def three_at_once(repo, script):
    """Each branch's checks, through the command line, in processes of their own."""
    repo.commit({"mergewright.yaml": {"checks": {"full": [sys.executable, "-S", "-c", script]}}})
    for name in "abc":
        repo.git("checkout", "--quiet", "main")
        repo.branch(name, {name: name})

    def packet(name):
        done = spawn(
            "review-code-change", "packet", "--base", "main", "--head", name, "--json", cwd=repo.path
        )
        return done.json["checks"]

    with ThreadPoolExecutor() as pool:
        return list(pool.map(packet, "abc"))


def meeting(folder):
    """Code that waits until three runs have begun."""
    return (
        f"import os, time; os.makedirs({str(folder)!r} + f'/{{os.getpid()}}')\n"
        "deadline = time.time() + 60\n"
        f"while len(os.listdir({str(folder)!r})) < 3: assert time.time() < deadline; time.sleep(0.01)\n"
    )


def test_suites_on_a_fixed_port_take_turns(repo, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = (
        "import socket\n"
        f"try: server = socket.create_server(('127.0.0.1', {port}))\n"
        "except OSError: server = None\n"
        f"{meeting(tmp_path / 'begun')}assert server\n"
    )

    reports = three_at_once(repo, script)

    assert [(report["status"], report.get("flaky")) for report in reports] == [("passed", None)] * 3
    assert len(list(Path(repo.path).glob(".mergewright/checks/take-turns-*"))) == 1


def test_suites_that_can_run_side_by_side_do(repo, tmp_path):
    reports = three_at_once(repo, meeting(tmp_path / "begun"))

    assert {report["status"] for report in reports} == {"passed"}
    assert len(list((tmp_path / "begun").iterdir())) == 3
