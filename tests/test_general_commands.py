"""init, doctor, status and clean."""

import contextlib
import io
import json
import shlex
import shutil
from pathlib import Path

import pytest

from mergewright_cli.main import route
from support.commands import Done, call, play
from support.reviewing import FIXED, REPRODUCER, faulty_branch, finding, fixing, only


def mergewright(repo, *args):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.chdir(repo.path), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        app, rest = route(["mergewright"], [*args, "--json"])
        code = app.main(rest)
    return Done(code, out.getvalue(), err.getvalue())


NODE = {"package.json": {"scripts": {"test": "node --test"}}, "package-lock.json": "{}"}


@pytest.mark.parametrize(
    ("project", "checks"),
    [
        ({"uv.lock": "", "tests/test_a.py": ""}, {"setup": "uv sync", "full": "uv run python -m pytest"}),
        ({"test_a.py": "class A(unittest.TestCase): ..."}, {"full": "python3 -m unittest discover -s ."}),
        ({"test_a.py": "class A(TestCase): ...\ndef test_b(): ..."}, {"full": "python3 -m pytest"}),
        ({"tests/unit/test_a.py": "class A(TestCase): ..."}, {"full": "python3 -m pytest"}),
        (NODE, {"setup": "npm ci", "full": "npm run test"}),
        ({"go.mod": "", "Makefile": "test:\n"}, {"full": "go test ./..."}),
        ({"Makefile": "test-all:\ncheck: build\n"}, {"full": "make check"}),
    ],
)
def test_init_proposes_from_the_projects_files(repo, project, checks):
    repo.write(project)

    proposed = mergewright(repo, "init", "--dry-run").json["checks"]

    assert {key: " ".join(words) for key, words in proposed.items()} == checks
    assert not (repo.path / "mergewright.yaml").exists()


def npm(**scripts):
    return {"scripts": scripts}


@pytest.mark.parametrize(
    ("project", "commands"),
    [
        (
            {
                "services/api/pyproject.toml": "",
                "services/api/tests/test_a.py": "",
                "apps/web/package.json": npm(test="vitest"),
                "apps/web/tests/fixtures/app/package.json": npm(test="x"),
                "examples/one/Cargo.toml": "",
                "deps/two/Cargo.toml": "#[test]",
                ".gitattributes": "deps/** linguist-vendored\n",
            },
            ["sh -c cd services/api && python3 -m pytest", "sh -c cd apps/web && npm run test"],
        ),
        (
            {"package.json": "{}", "pnpm-workspace.yaml": "", "a/package.json": npm(test="x")},
            ["pnpm --recursive --no-bail run test"],
        ),
        (
            {"Cargo.toml": "[workspace]", "a/Cargo.toml": "", "a/src/lib.rs": "#[test]"},
            ["cargo test --workspace"],
        ),
        (
            {"go.work": "use (\n./a // one\n./b\n)", "a/go.mod": "", "a/a_test.go": "", "b/go.mod": ""},
            ["go test ./a/... ./b/..."],
        ),
        (
            {
                "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]',
                "libs/a/pyproject.toml": "",
                "libs/a/tests/test_a.py": "",
            },
            ["uv run python -m pytest"],
        ),
    ],
)
def test_init_finds_each_project_and_takes_a_workspace_as_one(repo, project, commands):
    repo.write(project)

    proposed = mergewright(repo, "init", "--dry-run").json["checks"]

    assert [" ".join(words) for words in (proposed["full"], *proposed.get("extra", ()))] == commands


def suite(**tests):
    """A unittest module, with a test for each expression."""
    methods = (f"    def test_{name}(self):\n        assert {code}\n" for name, code in tests.items())
    return "import os, unittest\nclass A(unittest.TestCase):\n" + "".join(methods)


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_init_tries_its_proposals_and_adds_the_build_that_the_tests_need(repo):
    web = npm(test="test -f built", build="touch built")
    api = {"api/requirements.txt": "", "api/test_a.py": suite(here="os.path.exists('test_a.py')")}
    repo.commit({"my web/package.json": web, **api})

    done = mergewright(repo, "init")

    assert done.json["written"] and done.json["checks"]["setup"] == [
        "sh",
        "-c",
        "cd 'my web' && npm run build",
    ]
    assert len(done.json["checks"]["extra"]) == 1
    assert not (repo.path / "my web/built").exists()


def test_init_and_doctor_accept_a_red_test_and_name_it(repo):
    repo.commit({"test_a.py": suite(sound="True", broken="False")})

    done = mergewright(repo, "init")
    examined = mergewright(repo, "doctor")

    assert done.json["written"] and "test_broken" in str(done.json["tried"])
    assert examined.code == 0 and "test_broken" in examined.out


def test_init_writes_nothing_that_it_saw_fail_unless_the_user_gave_it(repo):
    repo.commit({"Makefile": "test:\n\t@echo no database; false\n"})

    done = mergewright(repo, "init")

    assert done.code == 1 and not (repo.path / "mergewright.yaml").exists()
    again = mergewright(repo, *shlex.split(done.json["tried"][-1].splitlines()[-1])[1:])
    assert again.json["written"] and again.json["checks"] == {"full": ["make", "test"]}
    assert mergewright(repo, "doctor").code == 1


def test_doctor_names_what_the_tests_lack_until_they_have_it(repo, monkeypatch):
    tests = suite(sound="True", key="os.environ['SECRET_KEY']", env="open('.env').read() == 'A=1'")
    repo.commit({"test_a.py": tests, ".gitignore": ".env\n"})
    repo.write({".env": "A=1"})
    monkeypatch.setenv("SECRET_KEY", "hunter2")
    checks = mergewright(repo, "init").json["checks"]

    done = mergewright(repo, "doctor")

    assert done.code == 1 and "hunter2" not in done.out
    for remedy in ("`SECRET_KEY` to the list `checks.env`", "`/.env` to .worktreeinclude"):
        assert remedy in str(done.json["problems"])

    repo.commit(
        {".worktreeinclude": ".env\n", "mergewright.yaml": {"checks": checks | {"env": ["SECRET_KEY"]}}}
    )
    done = mergewright(repo, "doctor")
    assert done.code == 0 and "3 passed" in done.out


def test_editing_an_included_file_runs_the_checks_again(repo):
    config = {"checks": {"full": ["grep", "-q", "good", ".env"]}}
    repo.commit({".gitignore": ".env\n", ".worktreeinclude": ".env\n", "mergewright.yaml": config})
    repo.branch("feature", {"a.py": "a = 1\n"})

    for content, status in (("good", "passed"), ("bad", "failed")):
        repo.write({".env": content})
        done = call("review-code-change", "packet", "--base", "main", "--json", cwd=repo.path)
        assert done.json["checks"]["status"] == status


def checks_in_effect(repo):
    done = call("review-code-change", "packet", "--base", "main", "--json", cwd=repo.path)
    return [result["command"] for result in done.json["checks"]["results"]]


def test_init_approves_what_it_writes_and_no_more(repo):
    repo.branch("feature", {"a.py": "a = 1\n"})
    theirs = "# Ours\r\nagents: {x: {provider: command, command: [absent]}}\r\n"
    repo.write({"mergewright.yaml": theirs})

    assert mergewright(repo, "init", "--check", "true 'a: b'").code == 0

    written = (repo.path / "mergewright.yaml").read_bytes().decode()
    assert written.startswith(theirs) and written.count("\n") == written.count("\r\n")
    assert checks_in_effect(repo) == [["true", "a: b"]]
    assert not mergewright(repo, "doctor").json["problems"], "the agent was not approved"

    repo.write({"mergewright.yaml": theirs + "checks: {full: echo edited}\n"})
    assert checks_in_effect(repo) == []
    mergewright(repo, "init", "--approve")
    assert checks_in_effect(repo) == [["echo", "edited"]]


def test_init_without_tests_says_what_to_pass(repo):
    done = mergewright(repo, "init")

    assert done.code == 2 and "--check" in done.err
    (repo.path / "mergewright.yaml").symlink_to("shared.yaml")
    assert "is a link" in mergewright(repo, "init", "--check", "true").err


def test_doctor_names_every_problem(repo):
    config = {"checks": {"full": ["absent-tool"]}, "fix": {"budgt": 2}, "roles": {"reviewer": "claude"}}
    repo.commit({"mergewright.yaml": config})

    done = mergewright(repo, "doctor")

    assert done.code == 1
    for cause in ("absent-tool is not on PATH", "did you mean 'budget'", "agent claude"):
        assert any(cause in problem for problem in done.json["problems"]), cause


def test_status_shows_every_run_even_beside_a_damaged_one(repo):
    faulty_branch(repo)
    play("review-code-change", "start", cwd=repo.path)
    mergewright(repo, "-C", str(repo.path), "fix", "start")
    repo.write({".mergewright/runs/ticket-x/state.json": '{"format": 1, "work'})

    runs = mergewright(repo, "status").json["runs"]

    assert sorted(run["status"] for run in runs) == ["clean", "damaged", "waiting"]


def test_clean_removes_only_what_is_safely_finished(repo):
    faulty_branch(repo)
    lens = only("correctness", finding(reproducer=REPRODUCER))
    (step,) = play("review-fix-loop", "start", cwd=repo.path, lens=lens).json["steps"]
    play("review-code-change", "start", cwd=repo.path)
    assert [item.split("-")[0] for item in mergewright(repo, "clean").json["removed"]] == ["run review"]
    assert Path(step["cwd"]).exists()

    head = play("review-fix-loop", "next", cwd=repo.path, lens=lens, fix=fixing({"stats.py": FIXED})).json[
        "head"
    ]
    assert mergewright(repo, "clean").json["removed"] == ["run fix-feature"]
    assert repo.git("branch", "--contains", head), "the only copy of the fix stays"

    repo.git("merge", "-q", "--ff-only", head)
    branch = repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/mergewright")
    for mark in (f"fork/{branch}", f"published/{branch}/theirs"):
        repo.git("update-ref", f"refs/mergewright/{mark}", head)
    mergewright(repo, "clean")
    assert not repo.git("for-each-ref", "refs/heads/mergewright", "refs/mergewright")


def test_a_run_that_is_given_up_keeps_its_uncommitted_work(repo):
    faulty_branch(repo)
    lens = only("correctness", finding(reproducer=REPRODUCER))
    (step,) = play("review-fix-loop", "start", cwd=repo.path, lens=lens).json["steps"]
    Path(step["cwd"], "draft.py").write_text("mine")

    done = mergewright(repo, "clean", "fix-feature")

    assert Path(step["cwd"], "draft.py").exists() and "uncommitted" in json.dumps(done.json["kept"])
    assert mergewright(repo, "status").json["runs"] == []
