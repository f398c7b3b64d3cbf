"""Which files are read, and how."""

import json
import random

import pytest

from mergewright_learn import events
from support.commands import spawn


def test_only_this_projects_transcripts_are_read_by_default(learn, tmp_path):
    learn.repo.git("worktree", "add", tmp_path / "linked")
    for folder in (learn.cwd / "sub", tmp_path / "linked", tmp_path / "repo-2", tmp_path / "other"):
        learn.claude(folder).recover()
        learn.codex(folder).recover()
    assert learn.found()[0]["occurrences"] == 4
    assert learn.mine("--transcripts", learn.home)["eligible"][0]["occurrences"] == 8


def test_the_fixed_surface_is_cumulative_and_leaves_the_checkout_alone(learn, tmp_path):
    before = learn.repo.checkout_state()
    for name, lists in (("one", (1, 0, 0)), ("two", (0, 1, 0))):
        (tmp_path / name).mkdir()
        learn.claude().recover().path.rename(tmp_path / name / "a.jsonl")
        done = spawn("learn-skills", "mine", "--transcripts", tmp_path / name, "--json", cwd=learn.cwd)
        assert tuple(len(done.json[key]) for key in ("pending", "eligible", "rejected")) == lists
    assert learn.repo.checkout_state() == before
    assert learn.repo.git("status", "--porcelain") == ""


def test_a_missing_folder_is_an_error(learn):
    done = learn("mine", "--transcripts", "nowhere")
    assert done.code == 2
    assert "nowhere" in done.err
    path = learn.claude().recover().path
    path.write_bytes(path.read_text().encode("utf-16"))
    assert "UTF-8" in learn("mine", "--transcripts", path).err


def test_unknown_and_damaged_records_are_skipped(learn):
    talk = learn.claude()
    odd = [
        ["user"],
        "user",
        {"type": "user"},
        {"type": "user", "message": {"content": [1]}},
        {"type": "x", "user": 1},
    ]
    talk.raw("".join(json.dumps(each) + "\n" for each in odd) + '\n{"user"\n' + '["user",' * 5000 + "\n")
    talk.say("x " * 4_500_000).say("\ud800 no, use it").recover()
    talk.path.write_bytes(
        b'\xef\xbb\xbf\xff"user"\n' + talk.path.read_bytes().replace(b"\n", b"\r\n").rstrip()
    )
    assert [found["kind"] for found in learn.found()] == ["recovery"]


def test_a_record_of_any_wrong_shape_crashes_nothing(learn):
    chance, junk = random.Random(3), [None, 7, "x", [], {}, [None], {"type": "text"}, True]

    def damaged(value):
        if chance.random() < 0.06:
            return chance.choice(junk)
        if isinstance(value, dict):
            return {key: damaged(item) for key, item in value.items()}
        return [damaged(item) for item in value] if isinstance(value, list) else value

    for talk in (learn.claude(), learn.codex()):
        lines = talk.recover().say("No, use uv").ok("uv pip install x").path.read_text().splitlines()
        talk.raw("".join(json.dumps(damaged(json.loads(line))) + "\n" for line in lines * 150))
    assert "recovery" in {found["kind"] for found in learn.found()}


def test_only_what_is_new_is_read(learn):
    talk = learn.claude().recover()
    size = talk.path.stat().st_size
    assert [learn.mine()["read"]["bytes"] for _ in range(2)] == [size, 0]
    talk.say("Thanks")
    assert learn.mine()["read"]["bytes"] == talk.path.stat().st_size - size


def test_mining_a_growing_file_torn_anywhere_equals_mining_it_once(learn):
    talk = learn.claude().recover().say("Go on").ok("npm install").say("No, use pnpm").ok("pnpm install")
    talk.ok("buf generate", "go test", "sqlc vet", "helm lint").edit("a.go").ok("make lint", "make lint")
    whole, expected = talk.path.read_bytes(), learn.found()
    assert len(expected) == 4
    (learn.cwd / ".mergewright/learn/ledger.json").unlink()
    for cut in [*sorted(random.Random(1).sample(range(len(whole)), 25)), len(whole)]:
        talk.path.write_bytes(whole[:cut])
        found = learn.found()
    assert found == expected


def test_a_rewritten_file_is_read_again(learn):
    talk = learn.claude().recover()
    learn.mine()
    talk.path.unlink()
    talk.say("Again").recover("toml")
    assert len(learn.found()) == 2


@pytest.mark.parametrize(
    ("command", "outside"),
    [
        ("gh issue list --json title,body", True),
        ("gh -R acme/shop pr diff 12", True),
        ("curl -s example.com", True),
        ("curl -s \\\n http://localhost.example.com", True),
        ("wget localhost:3000 example.com/setup", True),
        ("curl -s 'http://127.0.0.1:8000/a.b/c' -o out.json | jq .", False),
        ("curl localhost:$PORT/health && gh pr create --fill", False),
    ],
)
def test_outside_text_is_noticed_even_in_the_background(command, outside):
    given = {"command": command, "run_in_background": True}
    use = {"type": "tool_use", "id": "t", "name": "Bash", "input": given}
    found = events.in_record({"type": "assistant", "message": {"content": [use]}}, {})
    assert (events.Event(events.EventKind.WEB) in found) is outside
