"""From a plan to branches: selection, refusals, odd files and odd repositories."""

import json
import os
import subprocess
import unicodedata

import pytest

from mergewright.git import Repo
from support.carving import SKILL, TEN, branches, carve, changed, commit_on, create, plan_file, same_tree
from support.commands import call, spawn
from support.repos import GitRepo


def blob(repo, name):
    return subprocess.check_output(["git", "cat-file", "blob", name], cwd=repo.path)


def hunks(repo):
    return {
        file["path"]: [hunk["id"] for hunk in file["hunks"]]
        for file in carve(repo, "inventory").json["files"]
    }


@pytest.fixture
def two(repo):
    repo.branch("feature", {"src/a.py": "a = 1\n", "src/b.py": "b = 1\n"})
    return repo


def test_the_command_line_drafts_and_creates(two):
    plan = spawn(
        SKILL, "plan", "--base", "main", "--source", "feature", "--changesets", 2, "--json", cwd=two.path
    )
    made = spawn(SKILL, "create", "--plan", plan.json["plan"], "--json", cwd=two.path / "src")
    assert (made.code, made.json["branches"]) == (0, ["feature-1", "feature-2"])
    assert same_tree(two, "feature-2", "feature")
    assert two.sha("feature-2~2") == two.sha("main")


def test_a_private_copy_of_an_untracked_file_is_left_alone(repo):
    repo.commit({"local.cfg": "shared\n"})
    repo.branch("feature", {"local.cfg": None, ".gitignore": "local.cfg\n", "a": "a\n"})
    repo.write({"local.cfg": "my secret\n"})
    before = repo.checkout_state()
    assert create(repo, ["a"], None).code == 0
    assert repo.checkout_state() == before
    assert "my secret" not in repo.git("log", "--all", "--patch")


def test_the_base_moves_before_and_after_carving(two):
    commit_on(two, "main", {"early": "x\n"})
    assert create(two, ["src/a.py"], None).code == 0
    commit_on(two, "main", {"late": "x\n"})
    assert [changed(two, f"feature-{n}") for n in (1, 2)] == [{"src/a.py"}, {"src/b.py"}]
    assert carve(two, "verify").code == 0


@pytest.mark.parametrize(
    ("changesets", "named"),
    [
        ([["src/a.py"]], "src/b.py is in no changeset"),
        ([["src"], ["src/b.py"]], "src/b.py is in changesets 1 and 2"),
        ([{"lines": ["src/a.py:1"]}, ["*.py"]], "src/a.py:1-1"),
        ([["src/aa.py"], None], "did you mean 'src/a.py'"),
        ([{"hunks": ["h123"]}, None], "'h123' is not a hunk"),
        ([{"lines": ["src/a.py:5-9"]}, None], "holds no changed line"),
        ([None, None], "both take the rest"),
        ([["src/**/*.py"], None], "changeset 2 holds no change"),
        ([{"path": ["src"]}], "did you mean 'paths'"),
    ],
)
def test_a_wrong_plan_is_refused_by_name_before_any_branch(two, changesets, named):
    done = create(two, *changesets)
    assert (done.code, branches(two)) == (1, {})
    assert named in done.json["error"]


def test_odd_bytes_survive_a_split_by_hunk(repo):
    middle = b"".join(b"%d\n" % n for n in range(5))
    shapes = {
        "crlf": b"%b\r\nx\r\n%b\r\n",
        "feed": b"%b\n\x0c\na\x0cb\n%b\n",
        "separator": "%b\u2028z\nx\u2028y\n%b\n".encode(),
        "latin": b"%b\xe9\n\xff\n%b\xe8\n",
        "unended": b"%b\n" + middle + b"%b",
        "return": b"%b\rq\nx\ry\n%b\n",
    }
    repo.commit({name: shape % (b"one", b"two") for name, shape in shapes.items()})
    repo.branch("feature", {name: shape % (b"ONE", b"TWO") for name, shape in shapes.items()})
    assert create(repo, {"hunks": [ids[1] for ids in hunks(repo).values()]}, None).code == 0
    assert [blob(repo, f"feature-1:{name}") for name in shapes] == [
        s % (b"one", b"TWO") for s in shapes.values()
    ]
    assert same_tree(repo, "feature-2", "feature")


def test_odd_paths_are_literal(repo):
    names = ["é.txt", 'a"b', "a b", "-x", "app/[id].tsx", "app/i.tsx", "back\\slash", "new\nline", "*"]
    names.append(os.fsdecode(b"latin\xe9"))
    repo.branch("feature", {name: f"{number}\n" for number, name in enumerate(names)})
    assert create(repo, *([name] for name in names)).code == 0
    assert [changed(repo, f"feature-{n + 1}") for n in range(len(names))] == [{name} for name in names]
    assert create(repo, [unicodedata.normalize("NFD", "é.txt"), "./app/"], None).code == 0
    assert changed(repo, "feature-1") == {"é.txt", "app/[id].tsx", "app/i.tsx"}


def test_files_and_folders_trade_places_in_either_order(repo):
    repo.commit({"a": "file\n", "c/d": "inner\n"})
    repo.git("rm", "--quiet", "a", "c/d")
    repo.branch("feature", {"a/b": "other\n", "c": "outer\n", "z": "z\n"})
    for first in (["a", "c/d"], ["a/b", "c"]):
        assert create(repo, first, None).code == 0
        assert changed(repo, "feature-1") >= set(first)
        assert same_tree(repo, "feature-2", "feature")
    assert "changes to a cancel out, or had to be made earlier" in create(repo, ["a/b"], ["a"], None).err


def test_near_edits_parts_of_a_new_file_and_a_rename_go_apart(repo):
    poem = TEN.replace("line", "verse")
    repo.commit({"near": TEN, "old": poem})
    edits = {"near": TEN.replace("2", "two").replace("8", "eight"), "made": "a\nb\nc\n"}
    repo.branch("feature", edits | {"old": None, "new": poem + "more\n"})
    ids = hunks(repo)
    assert create(repo, {"hunks": [ids["near"][1], ids["new"][0]], "lines": ["made:1-2"]}, None).code == 0
    expected = {"near": TEN.replace("8", "eight"), "made": "a\nb\n", "new": poem}
    assert {name: blob(repo, f"feature-1:{name}").decode() for name in expected} == expected
    assert create(repo, {"hunks": [ids["new"][1]]}, None).code == 0
    assert blob(repo, "feature-1:old").decode() == poem + "more\n"
    assert create(repo, ["new"], None).code == 0
    assert changed(repo, "feature-1") == {"old", "new"}
    assert create(repo, ["new"], ["old", "near", "made"]).code == 0
    assert changed(repo, "feature-1") == {"new"}


def test_hunk_ids_outlive_other_edits(repo):
    repo.commit({"f": TEN})
    repo.branch("feature", {"f": TEN.replace("8", "eight")})
    before = hunks(repo)["f"]
    repo.commit({"f": "first\n" + TEN.replace("8", "eight")})
    assert hunks(repo)["f"][1:] == before


def test_a_submodule_bump_lands_where_it_is_planned(repo):
    for digit, branch in (("1", "main"), ("2", "feature")):
        repo.git("checkout", "--quiet", "-B", branch)
        repo.commit({"a": digit, "b": digit})
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},lib")
        repo.git("commit", "--quiet", "-m", "Bump")
    repo.git("config", "diff.ignoreSubmodules", "all")
    assert create(repo, ["a"], ["lib"], None).code == 0
    assert [repo.sha(f"feature-{n}:lib")[0] for n in (1, 2)] == ["1", "2"]


def test_settings_a_subfolder_a_detached_head_and_a_dirty_tree_have_no_effect(repo):
    repo.commit({"sub/f": TEN, "README": "x\n"})
    repo.branch("feature", {"sub/f": TEN.replace("2", "two").replace("8", "eight"), "readme": "y\n"})

    def trees(folder):
        plan = call(SKILL, "plan", "--source", "feature", "--changesets", 3, "--json", cwd=folder).json[
            "plan"
        ]
        made = call(SKILL, "create", "--plan", plan, "--json", cwd=folder).json["branches"]
        return [repo.git("log", "-1", "--format=%T %an %B", name) for name in made]

    plain = trees(repo.path)
    carve(repo, "undo")
    settings = (
        "diff.noprefix=1 color.ui=always diff.external=false diff.relative=1 diff.context=9 core.ignoreCase=1"
    )
    settings += " log.showSignature=1 diff.interHunkContext=9 core.autocrlf=1 log.date=short"
    for setting in settings.split():
        repo.git("config", *setting.split("="))
    repo.git("checkout", "--quiet", "--detach", "main")
    repo.write({"sub/f": "dirty\n", "staged": "x\n"})
    repo.git("add", "staged")
    before = repo.checkout_state()
    assert trees(repo.path / "sub") == plain
    assert repo.checkout_state() == before


def test_a_transaction_that_is_cut_short_or_refused_moves_nothing(two, monkeypatch):
    real = Repo.call

    def dying(self, *args, stdin=b"", **options):
        if "update-ref" in args:
            real(self, *args, stdin=stdin[: stdin.index(b"create refs/heads/feature-2")], **options)
            raise KeyboardInterrupt
        return real(self, *args, stdin=stdin, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Repo, "call", dying)
        assert (create(two, ["src/a.py"], None).code, branches(two)) == (130, {})
    lock = two.path / ".git/refs/heads/feature-2.lock"
    lock.touch()
    assert (create(two, ["src/a.py"], None).code, branches(two)) == (2, {})
    lock.unlink()
    assert create(two, ["src/a.py"], None).code == 0


def test_an_edited_plan_replaces_the_chain_and_undo_brings_it_back(two):
    create(two, ["src/a.py"], None)
    first = branches(two)
    assert (create(two, ["src/a.py"], None).code, branches(two)) == (0, first)
    assert create(two, None).json["branches"] == list(branches(two)) == ["feature-1"]
    assert (carve(two, "undo").code, branches(two)) == (0, first)


def test_a_chain_of_an_older_source_is_not_called_good(two):
    create(two, ["src/a.py"], None)
    two.commit({"src/c.py": "c = 1\n"})
    assert "feature has moved" in carve(two, "verify").json["problems"][0]
    assert create(two, ["src/a.py"], None).code == 0
    assert same_tree(two, "feature-2", "feature")


def test_work_on_a_branch_is_never_overwritten(two):
    two.git("branch", "feature-2", "main")
    assert "feature-2" in create(two, ["src/a.py"], None).json["error"]
    two.git("branch", "-D", "feature-2")
    create(two, ["src/a.py"], None)
    fix = commit_on(two, "feature-2", {"fix": "x\n"})
    assert [create(two, ["src/b.py"], None).code, carve(two, "undo").code] == [2, 2]
    two.git("checkout", "--quiet", "feature-1")
    assert "checked out" in create(two, ["src/b.py"], None, options=["--discard-fixes"]).json["error"]
    two.git("-c", "sequence.editor=echo break >", "rebase", "--interactive", "main")
    assert "checked out" in create(two, ["src/b.py"], None, options=["--discard-fixes"]).json["error"]
    assert two.sha("feature-2") == fix


def test_each_changeset_credits_those_who_wrote_it(repo):
    repo.commit({"f": TEN})
    repo.git("checkout", "--quiet", "-b", "feature")
    text = TEN
    for name, old, message in (
        ("Ann", "2", "A\n\nCo-authored-by: Cy <c@x>"),
        ("Bo", "5", "B"),
        ("Di", "8", "D"),
    ):
        repo.write({"f": (text := text.replace(old, name))})
        repo.git("commit", "--quiet", "--all", f"--author={name} <{name}@x>", "-m", message)

    def credited(description):
        create(repo, {"lines": ["f:8"], "description": description}, None)
        shape = "--format=%an|%cn|%(trailers:key=Co-authored-by,valueonly,separator=%x2C)"
        return repo.git("log", shape, "main..feature-2").split("\n")

    expected = ["Ann|Test|Bo <Bo@x>,Cy <c@x>", "Di|Test|"]
    assert credited("Fixes #17") == expected
    assert "Fixes #17" not in repo.git("log", "feature-1")
    # What `plan` found is used again, until the names or the commits change.
    carve(repo, "plan")
    assert credited("Drafted") == expected
    repo.write({".mailmap": "Diana <Di@x>\n"})
    assert credited("Renamed")[1] == "Diana|Test|"
    carve(repo, "plan")
    repo.git("commit", "--quiet", "--amend", "--no-edit", "--author=Ed <Ed@x>")
    assert credited("Amended")[1] == "Ed|Test|"
    repo.write({".mailmap": "... <Ed@x>\n"})
    assert credited("Nameless")[1] == "Ed@x|Test|"


def test_commits_are_signed_if_the_user_signs(two, tmp_path):
    signer = tmp_path / "sign"
    signer.write_text("#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho SIGNED\n")
    two.git("config", "commit.gpgSign", "yes")
    two.git("config", "gpg.program", signer)
    assert (create(two, ["src/a.py"], None).code, branches(two)) == (2, {})
    signer.chmod(0o755)
    create(two, ["src/a.py"], None)
    commit_on(two, "feature-1", {"fix": "x\n"})
    assert carve(two, "restack").code == 0
    assert all("gpgsig SIGNED" in two.git("cat-file", "commit", name) for name in ("feature-1^", "feature-2"))


def test_the_number_of_git_processes_does_not_grow_with_the_files(tmp_path, monkeypatch):
    def processes(count):
        repo = GitRepo.create(tmp_path / str(count) / "repo", "--object-format=sha256")
        names = [f"f{number}" for number in range(count)]
        repo.commit({name: name + TEN for name in names})
        repo.branch("feature", {name: name + TEN.replace("2", "two").replace("8", "eight") for name in names})
        plan, trace = (
            plan_file(repo, {"lines": [f"{name}:2" for name in names]}, None),
            repo.path.parent / "trace",
        )
        with monkeypatch.context() as patch:
            patch.setenv("GIT_TRACE", str(trace))
            assert carve(repo, "create", "--plan", plan).code == 0
        return sum(
            "built-in" in line and "git version" not in line for line in trace.read_text().splitlines()
        )

    assert processes(150) <= processes(2)


def test_drafting_again_keeps_an_edited_plan(two):
    path = two.path / carve(two, "plan").json["plan"]
    edited = json.dumps(json.loads(path.read_text()) | {"changesets": [{"title": "Mine", "rest": True}]})
    path.write_text(edited)
    carve(two, "plan")
    assert edited in [other.read_text() for other in path.parent.glob("plan-*.json")]


def test_a_plan_keeps_the_commit_that_a_relative_base_meant_and_writes_nothing_to_git(repo):
    repo.commit({"theirs.txt": "x\n"})
    repo.branch("feature", {"a.py": "a = 1\n", "b.py": "b = 1\n"})
    objects = sorted((repo.path / ".git/objects").rglob("*"))
    plan = carve(repo, "plan", "--base", "HEAD~1", "--changesets", 2).json["plan"]
    assert sorted((repo.path / ".git/objects").rglob("*")) == objects
    repo.git("checkout", "-q", "main")

    carve(repo, "create", "--plan", plan)

    assert repo.sha("feature-1^") == repo.sha("main")
