"""What a force-push or a revert does to feedback that was fixed."""

import shutil

import pytest

from fakes.github.stories import triage
from mergewright.git import Repo
from mergewright_pr.reading import reverts
from support.commands import call, play

FIX = ("babysit-pr", "start", "--pr", 1, "--grant", "push,reply,resolve")
NOTE = triage("fixed", files={"NOTE": "x\n"})


@pytest.mark.parametrize(("has_ledger", "forced"), [(True, True), (False, True), (False, False)])
def test_a_dropped_fix_reopens_its_feedback(origin, repo, pull, has_ledger, forced):
    thread, before = pull.thread("Add a note"), pull.headRefOid
    pull.comment("Add a note")
    assert play(*FIX, cwd=repo.path, triage=NOTE).code == 0 and thread.isResolved
    origin.move("topic", before) if forced else pull.push({"NOTE": None})
    if not has_ledger:
        shutil.rmtree(repo.path / ".mergewright/pulls")
    assert play(*FIX, cwd=repo.path, triage=NOTE).json["status"] == "ready_to_merge"
    assert origin.file("topic", "NOTE") == "x"
    assert all(origin.tip("topic") in said[2].body for said in (thread.all, pull.all_comments))


@pytest.mark.parametrize("squash", [False, True])
def test_a_rewrite_that_keeps_the_fix_reopens_nothing(hub, origin, repo, pull, squash):
    thread, base = pull.thread("Add a note"), origin.tip("main")
    play(*FIX, cwd=repo.path, triage=NOTE)
    writes = list(hub.writes)
    if squash:
        head = origin.git("commit-tree", "topic^{tree}", "-p", base, "-m", "Squashed")
    else:
        head = pull.push({"NOTE": "x, reworded\n"})
    origin.move("topic", origin.replayed(base, head, origin.push("main", {"other.txt": "y\n"})))
    assert play(*FIX, cwd=repo.path).json["status"] == "ready_to_merge"
    assert hub.writes == writes and len(thread.all) == 2
    thread.reply("On second thoughts, take it out")
    assert play(*FIX, cwd=repo.path, triage=triage("fixed", files={"NOTE": None})).code == 0


def test_a_revert_reopens_and_a_second_one_goes_to_the_user(origin, repo, pull):
    def go(answer):
        return play(*FIX, cwd=repo.path, triage=answer).json

    thread = pull.thread("Add a note")
    go(NOTE)
    fix = origin.tip("topic")
    pull.push({"NOTE": None})
    assert "nothing left" in go(triage("fixed", commit=fix))["error"]
    assert go(NOTE)["status"] == "ready_to_merge" and len(thread.all) == 3
    pull.push({"NOTE": None})
    assert "keeps being taken out" in go(triage("fixed"))["error"]
    (item,) = go(triage("needs_user"))["needs_user"]
    call("babysit-pr", "answer", "--pr", 1, item, "Put it back", cwd=repo.path)
    assert go(NOTE)["status"] == "ready_to_merge" and origin.file("topic", "NOTE") == "x"


def test_a_revert_that_was_judged_or_asked_for_reopens_nothing_more(origin, repo, pull):
    thread = pull.thread("Add two notes")
    play(*FIX, cwd=repo.path, triage=triage("fixed", files={"NOTE": "x\n", "MORE": "y\n"}))
    fix = origin.tip("topic")
    pull.push({"MORE": None})
    assert play(*FIX, cwd=repo.path, triage=triage("fixed", commit=fix)).code == 0
    base = origin.tip("main")
    origin.move("topic", origin.replayed(base, origin.tip("topic"), origin.push("main", {"other": "y\n"})))
    thread.reply("On second thoughts, take it out")
    assert play(*FIX, cwd=repo.path, triage=triage("fixed", files={"NOTE": None})).code == 0
    assert [reply.by for reply in thread.all] == ["alice", "me", "me", "alice", "me"]


@pytest.mark.parametrize(
    ("before", "fixed", "undone", "kept"),
    [
        ("abcde", "abXde", ["abcde", "aBcDe"], ["abYde", "aBXde", "ae"]),
        ("abcde", "abXcde", ["aBcde"], ["abYcde", "abcdXe", "abcde X"]),
        ("abcde", "abde", ["abcdE"], ["abYde", "aBde"]),
        ("abcde", "XabcYe", ["Xabcde"], ["abcZe"]),
        ("abc", "aXYZbc", ["abc Xyz"], ["abcZ XY"]),
        ("fghijk", " fghijk", ["fghijK"], [" fghijK"]),
    ],
    ids=["a changed line", "an added line", "a removed line", "two parts", "moved lines", "a rename"],
)
def test_a_revert_is_told_from_an_edit(origin, before, fixed, undone, kept):
    """A letter is a line. A second word is another file."""

    def commit(branch, text, start):
        files = dict(zip("fg", [*text.split(" "), ""], strict=False))
        contents = {name: "".join(f"{c}\n" for c in word) or None for name, word in files.items()}
        return origin.push(branch, contents, start=start)

    repo, base = Repo(origin.path, origin.path, origin.path), origin.tip("main")
    since, fix = commit("fix", before, "main"), commit("fix", fixed, "main")

    def is_undone(later):
        head = commit(f"later-{later.replace(' ', '-')}", later, "fix")
        return any(reverts.parts(repo, since, fix, head, base).values())

    assert [later for later in [*undone, *kept] if is_undone(later)] == undone
