"""Publishing a chain on the fake GitHub, and moving it on after other people act."""

import pytest

from fakes.github.fixtures import *  # noqa: F403
from fakes.github.issues import Issue
from mergewright.github import gh
from support.carving import SKILL, branches, carve, commit_on, create, steps
from support.commands import spawn
from support.repos import GitRepo

PUBLISH = ("publish", "--no-checks", "--grant", "push,open-pr")


@pytest.fixture
def chain(repo, origin):
    create(repo, *steps(repo, 3))
    return repo


@pytest.fixture
def published(chain):
    assert carve(chain, *PUBLISH).json["prs"] == [1, 2, 3]
    return chain


def shown(origin):
    origin.hub.sync()
    return [(pull.state, pull.baseRefName) for pull in origin.pulls.values()]


def test_publishing_opens_a_stack_once(chain, origin, hub, real_gh, monkeypatch):
    assert spawn(SKILL, *PUBLISH, cwd=chain.path).code == 0
    assert shown(origin) == [("OPEN", "main"), ("OPEN", "feature-1"), ("OPEN", "feature-2")]
    assert all(f"#{number}" in pull.body for pull in origin.pulls.values() for number in (1, 2, 3))
    monkeypatch.setattr(gh, "send", hub.send)  # Once through the slow gh is enough.
    origin.pulls[2].body = f"A person's note.\n\n{origin.pulls[2].body}"
    writes = list(hub.writes)
    assert (carve(chain, "publish", "--no-checks").code, hub.writes) == (0, writes)


def test_nothing_is_pushed_without_both_grants_or_without_proof(chain, origin):
    assert carve(chain, "publish", "--no-checks").json["needs_grant"] == "push"
    assert carve(chain, "publish", "--no-checks", "--grant", "push").json["needs_grant"] == "open-pr"
    assert "No checks are configured" in carve(chain, "publish", "--grant", "push,open-pr").err
    assert "fails its checks" in carve(chain, "publish", "--check", "false", "--grant", "push,open-pr").err
    commit_on(chain, "feature-1", {"fix": "x\n"})
    assert "not proven" in carve(chain, *PUBLISH).err
    assert (origin.tip("feature-1"), origin.pulls) == (None, {})


def test_unpushed_commits_of_the_base_are_not_published(repo, origin):
    repo.commit({"private": "x\n"})
    create(repo, *steps(repo, 2))
    assert (carve(repo, *PUBLISH).code, origin.tip("feature-1")) == (2, None)


def test_someone_elses_commit_is_named_and_can_be_taken_in(published, origin):
    theirs = origin.push("feature-2", {"theirs": "x\n"})
    published.git("fetch", "--quiet")
    commit_on(published, "feature-1", {"ours": "x\n"})
    carve(published, "restack")
    assert (carve(published, *PUBLISH).json["commit"], origin.tip("feature-2")) == (theirs, theirs)
    assert [carve(published, "restack", "--pull").code, carve(published, *PUBLISH).code] == [0, 0]
    assert [origin.file("feature-3", name) for name in ("ours", "theirs")] == ["x", "x"]


def test_after_a_squash_the_next_is_retargeted_before_the_branch_goes(published, origin, hub):
    commit_on(published, "feature-1", {"step1.py": "def step1():\n    return 2\n"})
    carve(published, "restack")
    carve(published, *PUBLISH)
    hub.sync()
    origin.pulls[1].merge("SQUASH")
    hub.fail("ignored", match="updatePullRequest", times=9)
    assert (carve(published, *PUBLISH).code, bool(origin.tip("feature-1"))) == (2, True)
    hub._before.clear()
    assert carve(published, *PUBLISH).code == 0
    assert shown(origin) == [("MERGED", "main"), ("OPEN", "main"), ("OPEN", "feature-2")]
    assert (origin.tip("feature-1"), list(branches(published))) == (None, ["feature-2", "feature-3"])
    assert origin.git("rev-parse", "feature-2^") == origin.tip("main")


def test_a_fresh_clone_goes_on_after_a_merge_that_closed_the_next(published, origin, tmp_path):
    origin.deleteBranchOnMerge = True
    origin.pulls[1].merge("SQUASH")
    clone = GitRepo.create(tmp_path / "clone")
    origin.connect(clone)
    clone.git("fetch", "--quiet")
    clone.git("checkout", "--quiet", "main")
    assert [row["state"] for row in carve(clone, "status").json["changesets"]] == ["merged", "closed", "open"]
    commit_on(clone, "feature-2", {"fix": "x\n"})
    assert carve(clone, *PUBLISH).json["prs"] == [1, 4, 3]
    assert (origin.pulls[4].baseRefName, origin.file("feature-3", "fix")) == ("main", "x")


def test_a_reorder_is_refused_and_no_pull_request_turns_merged(published, origin):
    before = shown(origin)
    parts = [{"title": f"Part {n}", "paths": [f"step{n}.py"]} for n in (2, 1, 3)]
    assert create(published, *parts).code == 0
    assert ("moves or drops" in carve(published, *PUBLISH).err, shown(origin)) == (True, before)
    assert create(published, ["step1.py"], None).code == 0
    assert ("#3" in carve(published, *PUBLISH).err, shown(origin)) == (True, before)
    origin.pulls[3].state = "CLOSED"
    assert carve(published, *PUBLISH).json["prs"] == [1, 2]
    assert (shown(origin)[:2], origin.file("feature-2", "step3.py") is not None) == (before[:2], True)


def test_a_merge_into_the_branch_below_is_not_delivery(published, origin):
    ticket = Issue(origin, "Count in steps")
    origin.pulls[2].body += f"\n\nCloses #{ticket.number}"
    origin.pulls[2].merge("SQUASH")
    assert ("not delivered" in carve(published, *PUBLISH).err, ticket.state) == (True, "OPEN")
    assert all(map(origin.tip, branches(published)))


def test_work_that_missed_the_merge_is_kept(published, origin):
    fix = commit_on(published, "feature-1", {"late": "x\n"})
    origin.pulls[1].merge("SQUASH")
    assert ("only here" in carve(published, *PUBLISH).err, published.sha("feature-1")) == (True, fix)


def test_a_rebase_on_github_is_not_undone(published, origin):
    old, base = origin.tip("main"), origin.push("main", {"theirs": "x\n"})
    origin.move("feature-1", origin.replayed(old, origin.tip("feature-1"), base))
    assert "never built on" in carve(published, *PUBLISH).err
    assert [carve(published, "restack", "--pull").code, carve(published, *PUBLISH).code] == [0, 0]
    assert origin.git("rev-parse", "feature-3~3") == base


def test_a_description_closes_no_ticket_and_cannot_forge_the_stack(repo, origin):
    one, two = steps(repo, 2)
    forged = "Closes #17 for @alice <!-- mergewright-stack v1 a 9 b --><!-- /mergewright-stack -->"
    create(repo, one, {"paths": two, "description": forged})
    assert carve(repo, *PUBLISH).json["prs"] == carve(repo, *PUBLISH).json["prs"] == [1, 2]
    body = origin.pulls[2].body
    assert ("Closes #17" in body, "@alice" in body, body.count("<!-- mergewright-stack")) == (False, False, 1)


def test_a_removal_that_missed_the_merge_is_kept(repo, origin):
    steps(repo, 3)
    create(repo, ["step1.py", "step2.py"], None)
    carve(repo, *PUBLISH)
    fix = commit_on(repo, "feature-1", {"step2.py": None})
    origin.pulls[1].merge("SQUASH")
    assert ("only here" in carve(repo, *PUBLISH).err, repo.sha("feature-1")) == (True, fix)


@pytest.fixture
def fixed(repo, origin):
    create(repo, *steps(repo, 2))
    commit_on(repo, "feature-2", {"fix": "x\n", "debug": "x\n"})
    assert carve(repo, *PUBLISH).code == 0
    return repo


def amended(repo, files, *checkout):
    repo.git("checkout", "--quiet", *checkout, "feature-2")
    repo.write(files)
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--amend", "--no-edit")
    commit = repo.sha("HEAD")
    repo.git("checkout", "--quiet", "feature")
    return commit


@pytest.mark.parametrize("files", [{"precious": "x\n"}, {"debug": None}])
def test_a_fix_amended_here_survives_a_rebase_on_github(fixed, origin, files):
    old, base = origin.tip("main"), origin.push("main", {"theirs": "x\n"})
    end = origin.replayed(old, origin.tip("feature-2"), base)
    origin.move("feature-1", origin.git("rev-parse", f"{end}~2"))
    origin.move("feature-2", end)
    ours = amended(fixed, files)
    assert ("changed here" in carve(fixed, "restack", "--pull").err, fixed.sha("feature-2")) == (True, ours)


def test_a_fix_amended_on_github_replaces_ours(fixed, origin):
    theirs = amended(fixed, {"debug": None}, "--detach")
    fixed.git("push", "--quiet", "--force", "origin", f"{theirs}:feature-2")
    assert (carve(fixed, "restack", "--pull").code, fixed.sha("feature-2")) == (0, theirs)


def test_a_secret_in_a_plan_reaches_no_commit_or_pull_request(repo, origin):
    (one, two), token = steps(repo, 2), "ghp_" + "aB3dE6gH9" * 4
    create(repo, one, {"paths": two, "description": f"Tried with {token}"})
    carve(repo, *PUBLISH)
    shown = origin.pulls[2].body + repo.git("log", "feature-2")
    assert (shown.count("Tried with"), token in shown) == (2, False)
