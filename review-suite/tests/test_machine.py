"""The step machine as a host meets it: real processes, deadlines, kills and races."""

import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support.commands import call, lens_answer, script, spawn
from support.reviewing import faulty_branch

SKILL = "review-code-change"


@pytest.fixture
def slow(repo, tmp_path):
    """A branch whose check records its process id, then waits for the file `go`."""
    wait = f"echo $$ >> {tmp_path}/pids; while [ ! -e {tmp_path}/go ]; do sleep 0.02; done"
    faulty_branch(repo, {"checks": {"full": ["sh", "-c", wait]}})
    yield tmp_path
    call(SKILL, "stop", cwd=repo.path)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def pids(folder):
    eventually(lambda: (folder / "pids").exists() and (folder / "pids").read_text())
    return [int(line) for line in (folder / "pids").read_text().split()]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_long_work_outlives_its_command_and_two_starts_share_it(repo, slow):
    first, second = (spawn(SKILL, "start", "--wait", 0.1, "--json", cwd=repo.path).json for _ in range(2))
    (slow / "go").touch()

    picked_up = spawn(SKILL, "next", "--wait", 60, "--json", cwd=repo.path).json

    assert (first["status"], second["status"], len(picked_up["steps"])) == ("working", "working", 3)
    assert len(pids(slow)) == 1


def test_other_options_for_a_working_run_are_refused_not_dropped(repo, slow):
    spawn(SKILL, "start", "--wait", 0, cwd=repo.path)

    done = spawn(SKILL, "start", "--check", "false", "--wait", 0, cwd=repo.path)

    assert done.code == 2 and "other options" in done.err


def test_a_killed_worker_takes_its_children_along_and_next_resumes(repo, slow):
    run = spawn(SKILL, "start", "--wait", 0, "--json", cwd=repo.path).json["run"]
    (child,) = pids(slow)

    os.kill(int(repo.read(f".mergewright/runs/{run}/worker.pid")), signal.SIGKILL)

    eventually(lambda: gone(child))
    assert call(SKILL, "status", "--json", cwd=repo.path).json["status"] == "interrupted"
    (slow / "go").touch()
    assert call(SKILL, "next", "--json", cwd=repo.path).json["status"] == "waiting"


def test_stop_ends_the_background_work(repo, slow):
    spawn(SKILL, "start", "--wait", 0, cwd=repo.path)
    (child,) = pids(slow)

    assert call(SKILL, "stop", "--json", cwd=repo.path).json["stopped"]
    eventually(lambda: gone(child))


def test_ctrl_c_stops_a_headless_run_cleanly(repo, slow):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    command = [*script(SKILL), "run"]
    job = subprocess.Popen(command, cwd=repo.path, stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal)
    (child,) = pids(slow)

    job.send_signal(signal.SIGINT)

    assert b"Traceback" not in job.communicate()[1] and job.returncode == 130
    eventually(lambda: gone(child))


def test_answers_handed_in_at_once_are_all_taken_and_a_repeat_is_harmless(repo):
    faulty_branch(repo)
    started = call(SKILL, "start", "--json", cwd=repo.path).json

    def hand_in(step):
        args = ("submit", started["run"], step["id"], "--and-stop", "-", "--wait", 60)
        return spawn(SKILL, *args, cwd=repo.path, stdin=json.dumps(lens_answer(step))).code

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(hand_in, started["steps"])) == [0, 0, 0]

    again = call(SKILL, "submit", started["run"], started["steps"][0]["id"], "--json", cwd=repo.path)
    assert again.json["status"] == "clean"


@pytest.mark.parametrize("damage", ["", "[]", '{"format": 1}', '{"format": 2}', "\0\0\0"])
def test_a_damaged_state_is_named_and_fresh_starts_again(repo, damage):
    faulty_branch(repo)
    run = call(SKILL, "start", "--json", cwd=repo.path).json["run"]
    repo.write({f".mergewright/runs/{run}/state.json": damage})

    refused = call(SKILL, "next", cwd=repo.path)

    assert refused.code == 2 and "state.json" in refused.err
    assert call(SKILL, "start", "--fresh", "--json", cwd=repo.path).json["status"] == "waiting"


def test_a_linked_worktree_shares_the_main_ones_state_whatever_git_dir_says(repo, tmp_path, monkeypatch):
    faulty_branch(repo)
    repo.git("checkout", "-q", "main")
    repo.git("worktree", "add", "-q", tmp_path / "linked", "feature")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "nowhere"))

    started = spawn(SKILL, "start", "--json", cwd=tmp_path / "linked").json

    assert spawn(SKILL, "next", "--json", cwd=repo.path).json["steps"] == started["steps"] != []
    assert not (tmp_path / "linked/.mergewright").exists()


def test_text_is_utf_8_in_an_ascii_locale(repo):
    repo.branch("feature", {"é.txt": "x\n"})
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    assert spawn(SKILL, "packet", "--json", cwd=repo.path, env=env).json["files"] == ["é.txt"]


def test_a_branch_that_a_sandbox_refuses_says_to_ask_for_approval(repo, monkeypatch):
    faulty_branch(repo, {"checks": {"full": ["grep", "-q", "if not values", "stats.py"]}})
    # Git says the same of this as of a read-only .git.
    (repo.path / ".git/refs/heads/mergewright").symlink_to("nowhere/at/all")
    monkeypatch.setenv("CODEX_SANDBOX_NETWORK_DISABLED", "1")

    done = call("review-fix-loop", "start", cwd=repo.path)

    assert done.code == 2 and "ask for approval" in done.out


def test_a_shallow_clone_without_the_merge_base_says_how_to_deepen_it(repo, tmp_path):
    faulty_branch(repo)
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{repo.path}", tmp_path / "shallow")

    done = call(SKILL, "start", "--base", "origin/main", cwd=tmp_path / "shallow")

    assert done.code == 2 and "--unshallow" in done.out


def test_the_users_config_caps_the_grants(repo, home):
    faulty_branch(repo)
    (home / ".config/mergewright").mkdir(parents=True)
    (home / ".config/mergewright/mergewright.yaml").write_text("grants: {deny: run-code}")
    repo.write({"mergewright.yaml": {"grants": {"allow": ["run-code"], "deny": []}}})

    done = call("review-fix-loop", "start", "--grant", "run-code", "--json", cwd=repo.path)

    assert (done.code, done.json["needs_grant"]) == (2, "run-code")
