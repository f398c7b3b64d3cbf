import json
from pathlib import Path

import pytest

from support import clean_reviewer
from support.commands import call, lens_answer, play


def epic(board, *args):
    return call("implement-epic", *args, cwd=board.repo.path)


@pytest.mark.scenario
def test_a_local_epic_is_merged_in_order_and_closed(local, repo, drive):
    local.plan(second="first", first="")
    repo.commit({})
    drive("implement-epic", *local.arguments("close-epic"), cwd=repo.path, **local.answers())
    assert local.done() == ["epic", "first", "second"]
    added = repo.git("log", "--reverse", "--diff-filter=A", "--format=", "--name-only", "--", "words/*.txt")
    assert added.split() == ["words/first.txt", "words/second.txt"]
    assert repo.git("status", "--porcelain") == ""
    assert repo.git("branch", "--format=%(refname:short)") == "main"


def test_a_blocked_child_stops_only_its_dependants_and_is_tried_once_an_attempt(local):
    local.plan(vague="", after="vague", free="")
    local.add("vague", "Make it nicer.", "epic")
    local.add("zed", "Add words/zed.txt\n\nDone when: it is there", "epic")
    drafts = []

    def draft(step):
        drafts.append(step)
        return {"question": "What is to be nicer?"}

    answers = local.answers(draft=draft)
    done = play("implement-epic", "start", *local.arguments("close-epic"), cwd=local.repo.path, **answers)
    assert (done.code, done.json["status"], len(drafts)) == (1, "mixed_ticket_results", 1)
    assert local.statuses(done) == {
        "epic": "epic",
        "after": "waiting",
        "free": "done",
        "vague": "blocked",
        "zed": "done",
    }
    local.add("vague", "Add words/vague.txt\n\nDone when: it is there", "epic")
    assert local.start().json["status"] == "completed"
    assert local.worked == ["free", "zed", "vague", "after"]


def test_the_host_is_told_how_far_it_is_what_was_merged_and_whether_the_epic_closed(local, repo):
    local.plan(a="", b="a", c="b")
    local.start("--only", "a")
    assert "(children: 1 done, 1 in hand, 1 waiting)" in epic(local, "start", *local.arguments()).out
    rows = local.start(grants=()).json["tickets"][1:]
    ended = epic(local, "start", *local.arguments()).out
    assert all(f"merged as {row['merged'][:10]}" in ended for row in rows)
    assert "The epic is still open." in ended
    assert "The epic is closed." in epic(local, "start", *local.arguments("close-epic")).out
    assert epic(local, "ready", "epic").out.strip() == "Ready: none. Every chosen child is done."


def test_ready_says_why_nothing_is(local):
    local.plan(a="gone", b="a")
    assert epic(local, "ready", "epic").out.startswith("Ready: none. Children: 1 stuck, 1 waiting.")


def test_a_subset_does_no_more_and_leaves_the_epic_open(local):
    local.plan(a="", b="")
    done = local.start("--only", "b")
    assert (done.json["status"], local.done()) == ("completed", ["b"])


def test_children_get_no_grant_that_the_epic_lacks_and_a_wider_one_repeats_no_work(local, repo):
    local.plan(a="", b="a")
    before = repo.sha()
    done = play("implement-epic", "start", "epic", cwd=repo.path, **local.answers())
    assert local.statuses(done) == {"epic": "epic", "a": "ready_branch", "b": "waiting"}
    assert (done.json["status"], repo.sha()) == ("mixed_ticket_results", before)
    done = local.start(grants=())
    assert (done.json["status"], local.statuses(done)["epic"]) == ("completed", "verified")
    assert (local.worked, local.done()) == (["a", "b"], ["a", "b"])


def test_jobs_hands_out_that_many_children_in_worktrees_of_their_own(local, repo):
    local.plan(a="", b="", c="")
    steps = epic(local, "start", *local.arguments(), "--jobs", 2, "--json").json["steps"]
    assert [step["fresh"] for step in steps] == [True, True]
    assert len({step["cwd"] for step in steps}) == 2
    # Both are written on the same base, and only together do they fail the check.
    check = ("--check", "sh -c '! test -e words/a.txt -a -e words/b.txt -a ! -e words/glue'")

    def glue(step):
        Path(step["cwd"], "words/glue").write_text("a and b\n")
        return {"summary": "Join them", "findings": []}

    assert local.start("--jobs", 2, *check, fix=glue).json["status"] == "completed"
    assert (repo.path / "words/glue").exists()


def test_reviews_that_a_subagent_cannot_hand_out_come_to_the_host(local, repo):
    local.plan(a="")
    seen = []

    def child(step):
        run = step["watch"]["run"]
        (own,) = call("implement-ticket", "next", run, "--json", cwd=repo.path).json["steps"]
        Path(own["answer"]).write_text(json.dumps(local.implement(own)))
        call("implement-ticket", "submit", run, own["id"], cwd=repo.path)
        return {}

    done = local.start(child=child, lens=lambda step: seen.append(step["title"]) or lens_answer(step))
    assert (done.json["status"], len(set(seen))) == ("completed", 3)


def test_a_child_costs_the_hosts_context_under_a_kilobyte(local, repo):
    local.plan(a="")
    repo.commit({"mergewright.yaml": json.loads(repo.read("mergewright.yaml")) | clean_reviewer.CONFIG})
    handed = epic(local, "start", *local.arguments())
    (step,) = epic(local, "next", "--json").json["steps"]
    local.answers()["child"](step)
    ended = epic(local, "next")
    assert local.done() == ["a"]
    # Paths are the user's, and a test's are long.
    shown = (handed.out + handed.err + ended.out + ended.err).replace(str(repo.path), "/home/me/project")
    assert len(shown.encode()) < 1000


def test_a_child_that_a_person_completed_unblocks_is_flagged_and_is_checked(local, repo):
    local.plan(theirs="", ours="theirs")
    local.set("theirs", "done")
    done = local.start()
    assert (done.code, done.json["status"], done.json["flagged"]) == (2, "blocked", ["theirs"])
    assert local.done() == ["ours", "theirs"]
    repo.commit({"words/theirs.txt": "this is theirs\n"})
    assert local.start().json["status"] == "completed"
    assert (local.worked, local.is_done("epic")) == (["ours"], True)


def test_what_only_a_person_can_check_holds_the_epic_open(local, repo):
    local.plan(a="")
    local.add("a", "No criteria.", "epic")
    local.set("a", "done")
    terms = {"goal": "Be nice.", "criteria": [{"text": "It looks nice"}]}
    offer = {"evidence": [{"criteria": [1], "kind": "person", "how": "Look."}]}
    assert local.start(draft=lambda step: terms, evidence=lambda step: offer).json["status"] == "blocked"
    repo.commit({"unrelated": "The base moves on."})
    assert epic(local, "confirm", "a", 1).code == 0
    assert epic(local, "next", "--json").json["status"] == "completed"


def test_a_nested_epic_is_closed_out_before_what_it_blocks(local, repo):
    local.plan(part="", last="part")
    local.add("part", "Done when: words/deep.txt is there", "epic")
    local.add("deep", "Add words/deep.txt\n\nDone when: it is there", "part")
    done = local.start(grants=())
    assert local.statuses(done) == {"epic": "epic", "part": "verified", "deep": "done", "last": "waiting"}
    assert local.start().json["status"] == "completed"
    assert local.done() == ["deep", "epic", "last", "part"]


@pytest.mark.parametrize("children", [{}, {"a": ""}])
def test_an_epic_with_no_live_children_is_not_complete(local, children):
    local.plan(**children)
    for name in children:
        local.set(name, "cancelled")
    done = local.start()
    assert (done.code, done.json["status"], local.done()) == (2, "blocked", [])


def test_run_starts_its_own_agents_and_counts_the_childrens_calls(local, repo):
    local.plan(a="")
    shown = {"criteria": [1], "kind": "text", "path": "words/a.txt", "quote": "this is a"}
    answer = json.dumps({"summary": "Add a", "evidence": [shown]})
    author = {
        "provider": "command",
        "command": ["sh", "-c", f"echo this is a > words/a.txt; echo '{answer}'"],
    }
    agents = {"agents": {"author": author, "clean": clean_reviewer.AGENT}}
    repo.commit({"mergewright.yaml": json.loads(repo.read("mergewright.yaml")) | agents})
    done = epic(
        local, "run", *local.arguments("close-epic"), "--agent", "author", "--reviewer", "clean", "--json"
    )
    assert (done.json["status"], done.json["usage"]["calls"]) == ("completed", 5)
    assert local.done() == ["a", "epic"]


def test_running_the_evidence_again_does_not_lift_an_objection(local, repo):
    config = json.loads(repo.read("mergewright.yaml")) | {
        "tickets": {"deployed": ["git", "rev-parse", "main"]}
    }
    repo.commit({"mergewright.yaml": config})
    local.plan(a="")
    local.add("a", "Serve words.\n\nDone when: once deployed, they are served", "epic")
    local.set("a", "done")
    offer = {"evidence": [{"criteria": [1], "kind": "deployed", "command": ["true"]}]}
    objection = {"objections": [{"criterion": 1, "problem": "It checks nothing."}]}
    done = local.start(evidence=lambda step: offer, audit=lambda step: objection)
    assert ("It checks nothing." in done.out, local.is_done("epic")) == (True, False)


def test_a_closeout_that_passed_earlier_is_not_taken_for_the_base_as_it_is(local, repo):
    local.plan(a="")
    local.set("a", "done")
    repo.commit({"words/a.txt": "this is a\n"})
    assert local.start(grants=()).json["status"] == "completed"
    repo.commit({"words/a.txt": None})
    assert (local.start().json["status"], local.is_done("epic")) == ("blocked", False)


def test_a_child_that_was_undone_after_its_merge_holds_the_epic_open(local, repo):
    local.plan(a="", b="")
    repo.commit({})
    local.start("--only", "a")
    repo.commit({"words/a.txt": None}, "Revert")

    done = local.start()

    assert (done.json["status"], local.done()) == ("blocked", ["a", "b"])
    assert "a is not shown to be met" in done.json["reason"]


def test_an_epics_own_requirements_are_checked_in_whatever_form_it_has_them(local, repo):
    local.plan(a="")
    local.add("epic", "## Ziel\n\nWörter.\n\n## Anforderungen\n\n- words/index.txt nennt sie", None)
    terms = {"goal": "Wörter.", "criteria": [{"text": "words/index.txt nennt sie", "quote": "nennt sie"}]}

    done = local.start(draft=lambda step: terms)

    assert (done.json["status"], local.done()) == ("blocked", ["a"])
    repo.commit({"words/index.txt": "this is index\n"})
    assert local.start().json["status"] == "completed"
