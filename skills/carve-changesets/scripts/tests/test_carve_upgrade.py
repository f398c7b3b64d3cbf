"""Plans, chains and runs that the first release wrote, and this code goes on with."""

import json
from pathlib import Path

import pytest

from fakes.github.fixtures import *  # noqa: F403
from fakes.github.fixtures import QUICK
from mergewright import files
from mergewright.github import gh
from support.carving import CHECKS, SKILL, branches, carve, changed, commit_on, plan_file, steps
from support.commands import lens_answer, play, submit
from support.repos import GitRepo

DONE = {"summary": "Done."}


def retitle(step, title):
    path = Path(step["cwd"], "plan.json")
    plan = json.loads(path.read_text())
    plan["changesets"][0]["title"] = title
    path.write_text(json.dumps(plan))
    return DONE


def first_title(repo):
    return repo.git("log", "-1", "--format=%s", "feature-1")


def test_a_plan_keeps_its_hunk_ids_where_the_seams_have_moved(repo, released):
    one, two, three = (f"{name}() {{\n  true\n}}\n" for name in ("one", "two", "function three"))
    repo.branch("feature", {"a.sh": f"{one}\n{two}\n{three}"})
    old, _ = released(SKILL, "inventory", "--json", cwd=repo.path).json["files"][0]["hunks"]
    assert len(carve(repo, "inventory").json["files"][0]["hunks"]) == 3

    plan = plan_file(repo, {"hunks": [old["id"]]}, None)
    released(SKILL, "create", "--plan", plan, cwd=repo.path)
    made = branches(repo)

    assert (carve(repo, "create", "--plan", plan).code, branches(repo)) == (0, made)
    assert (carve(repo, "undo").json["undone"], branches(repo)) == ("create", {})


def test_edits_to_an_open_plan_stay(repo, released):
    steps(repo, 2)
    started = released(SKILL, "start", "--no-checks", "--changesets", 2, "--json", cwd=repo.path).json
    (step,) = started["steps"]

    submit(SKILL, started["run"], step, retitle(step, "Mine"), cwd=repo.path)

    assert first_title(repo) == "Mine"


def test_an_accepted_plan_is_not_asked_for_again(repo, released):
    steps(repo, 2)
    start = ("start", "--no-checks", "--changesets", 2)
    play(SKILL, *start, "--plan-only", cwd=repo.path, via=released, plan=lambda step: retitle(step, "Mine"))

    assert play(SKILL, *start, cwd=repo.path).json["status"] == "chain_ready"
    assert first_title(repo) == "Mine"


def test_edits_to_the_repair_of_a_given_plan_stay(repo, released):
    repo.commit({"mergewright.yaml": CHECKS})
    one, two, three = steps(repo, 3)
    plan = plan_file(repo, {"paths": two, "description": ""}, one, three)
    (step,) = released(SKILL, "start", "--plan", plan, "--json", cwd=repo.path).json["steps"]
    retitle(step, "Mine")

    play(SKILL, "next", cwd=repo.path, plan=lambda step: DONE, lens=lens_answer)

    assert (first_title(repo), changed(repo, "feature-1")) == ("Mine", {*one, *two})


def test_a_chain_keeps_its_fix_and_the_edits_to_its_conflict(repo, released):
    repo.branch("feature", {"a.txt": "one\ntwo\n"})
    start = ("start", "--no-checks", "--plan", plan_file(repo, {"lines": ["a.txt:1"], "hunks": []}, None))
    released(SKILL, *start, cwd=repo.path)
    fix = commit_on(repo, "feature-1", {"a.txt": "ONE\n"})
    (step,) = released(SKILL, *start, "--json", cwd=repo.path).json["steps"]
    GitRepo(step["cwd"]).write({"a.txt": "ONE\ntwo\n"})

    done = play(SKILL, "next", cwd=repo.path, conflict=lambda step: DONE).json

    assert (done["status"], repo.sha("feature-1")) == ("chain_ready", fix)
    assert repo.git("show", "feature-2:a.txt") == "ONE\ntwo"


@pytest.mark.usefixtures("real_gh")
def test_a_published_stack_is_reviewed_again_and_not_published_twice(
    repo, origin, hub, released, monkeypatch
):
    origin.ci.job("test", lambda sha: True)
    files.write(files.user_folder() / "mergewright.yaml", json.dumps(QUICK))
    steps(repo, 2)
    start = ("start", "--no-checks", "--changesets", 1, "--no-edit", "--authority", "publish")
    assert play(SKILL, *start, cwd=repo.path, via=released).json["status"] == "prs_open"
    made, writes = branches(repo), list(hub.writes)
    monkeypatch.setattr(gh, "send", hub.send)  # Only the release needs the slow way, through gh.
    reviewed = set()

    def lens(step):
        reviewed.add(lens_answer(step)["head"])
        return lens_answer(step)

    assert play(SKILL, *start, cwd=repo.path, lens=lens).json["prs"] == [1]
    assert (branches(repo), hub.writes, reviewed) == (made, writes, set(made.values()))
