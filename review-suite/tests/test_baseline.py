"""When the base is run, what is remembered of it, and when two failures are the same."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mergewright.checks import Checks
from mergewright.git import Repo
from mergewright.proof import baseline, comparison, memory, signatures
from mergewright.proof.reused_trees import ReusedTrees
from mergewright.proof.turns import Turns

RED = """\
import os, unittest
class T(unittest.TestCase):
    def test_a(self): self.fail(f"process {os.getpid()} got 2")
    def test_b(self): pass
"""


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


def counted(log, script="true"):
    return Checks(commands=[["sh", "-c", f"echo >> {log}; {script}"]])


def runs(log):
    return log.read_text().count("\n")


def test_a_green_base_and_head_cost_one_run_each_in_any_shell(repo, log, monkeypatch):
    base, head, ours = repo.sha(), repo.commit({"a": ""}), Repo.find(repo.path)
    with ThreadPoolExecutor() as pool:
        found = list(pool.map(lambda _: baseline.measure(ours, counted(log), base), range(3)))
    for name in ("SHLVL", "OLDPWD", "TERM_SESSION_ID", "SSH_TTY", "CLAUDECODE"):
        monkeypatch.setenv(name, "2")

    comparison.judged(ours, counted(log), base, head)
    found += [baseline.measure(ours, counted(log), commit) for commit in (base, head)]

    assert all(one.green for one in found) and runs(log) == 2
    monkeypatch.setenv("DATABASE_HOST", "elsewhere")
    assert baseline.measure(ours, counted(log), base).green and runs(log) == 3


def test_a_red_base_is_confirmed_and_kept_for_a_while(repo, log, monkeypatch):
    base, head = repo.commit({"test_a.py": RED}), repo.commit({"a": ""})
    ours, wanted = Repo.find(repo.path), counted(log, "python -m unittest")

    assert baseline.measure(ours, wanted, base) == baseline.measure(ours, wanted, base)
    assert runs(log) == 2
    assert comparison.judged(ours, wanted, base, head) == comparison.judged(ours, wanted, base, head)
    assert runs(log) == 3
    monkeypatch.setattr(memory, "RED_SECONDS", 0)
    assert baseline.remembered(ours, wanted, base) is None


@pytest.mark.parametrize(
    "wanted",
    [
        Checks(["false"], [["true"]]),
        Checks([], [["no-such-program"]]),
        Checks([], [["sh", "-c", "python -m unittest -k test_b && false"]]),
        Checks([], [["sh", "-c", "python -m unittest && false"]]),
        Checks([], [["python", "-m", "unittest", "test_a.T.test_a"]]),
    ],
    ids=["set-up", "cannot start", "no failing test", "more than tests", "none passed"],
)
def test_a_broken_base_is_never_remembered(repo, wanted):
    base, ours = repo.commit({"test_a.py": RED}), Repo.find(repo.path)

    assert baseline.measure(ours, wanted, base).broken.command == (wanted.setup or wanted.commands[0])
    assert baseline.remembered(ours, wanted, base) is None


def test_evidence_that_fails_beside_another_run_is_repeated_alone(repo, log):
    ours, busy, begun = Repo.find(repo.path), log.with_name("busy"), threading.Event()

    def disturb():
        with Turns(ours, []).take():
            busy.touch()
            begun.set()
            while not log.exists():
                time.sleep(0.01)
            busy.unlink()

    threading.Thread(target=disturb, daemon=True).start()
    begun.wait()
    with ReusedTrees(ours, Checks(), "Test") as bench:
        done = bench.run(["sh", "-c", f"test ! -e {busy}; seen=$?; echo >> {log}; exit $seen"], repo.sha())

    assert done.ok and runs(log) == 2


@pytest.mark.parametrize("seed", range(5))
def test_a_signature_follows_the_failure_and_not_the_run(seed):
    chance = random.Random(seed)

    def seen(value):
        tree = Path(f"/trees/{chance.getrandbits(32)}/shop")
        message = (
            f"{tree}/a.go:{chance.randrange(999)}: <Cart at {chance.getrandbits(48) | 1 << 40:#x}> wrote "
            f"/tmp/{chance.getrandbits(32)}/out ({chance.random():.2f}s) as job {chance.getrandbits(64)}: "
            f"got {value}"
        )
        return signatures.signature(message, "", None, tree)

    for _ in range(40):
        one, other = chance.sample(["90s", "80s", "1.5", "2.5", "0x1f", "0x2f", "[1, 2]", "None"], 2)
        assert signatures.matches(seen(one), seen(one), seen(one))
        assert not signatures.matches(seen(other), seen(one), seen(one))
