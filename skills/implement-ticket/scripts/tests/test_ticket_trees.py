"""Tickets in repositories whose trees need more than a commit: ignored files, a key, a submodule."""

import pytest

from support.commands import submit
from support.repos import GitRepo
from support.tickets import (
    CHANGE,
    MERGE,
    NEW_TEST,
    OLD_TEST,
    SKILL,
    brief,
    command,
    deliver,
    project,
    writing,
)

ENV = "RATE=hunter2\n"


def needing(path, content):
    """A test of the project that passes only where this file is as given."""
    return {"tests/test_total.py": f"{OLD_TEST}assert open({path!r}).read() == {content!r}\n"}


def started(repo):
    """The author's worktree, at its first step."""
    (step,) = command(repo, "start", "7", *MERGE).json["steps"]
    return GitRepo(step["cwd"])


def refusal(repo):
    """Why the author's answer is not taken, as its worktree now is."""
    (step,) = command(repo, "next", "ticket-7").json["steps"]
    done = submit(SKILL, "ticket-7", step, writing()(step), cwd=repo.path)
    assert done.code == 1, done.out
    return done.json["error"]


def merged(repo, tree, **answers):
    done = deliver(repo, *MERGE, **answers)
    assert done.json["status"] == "merged", done.out
    assert not tree.path.exists()


@pytest.fixture
def with_env(repo):
    project(repo, **needing(".env", ENV), **{".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    repo.write({".env": ENV})
    return repo


def test_an_included_file_reaches_every_tree_and_no_commit(with_env):
    tree = started(with_env)
    assert tree.read(".env") == ENV
    tree.write({".env": "the agent's own\n", ".gitignore": ""})
    tree.git("add", "--force", ".env")

    # The evidence runs several times in one tree, which is swept in between.
    evidence = {"tests/test_floor.py": f"open('.env')\n{NEW_TEST}"}
    merged(with_env, tree, implement=writing(CHANGE | evidence))

    assert not with_env.git("log", "--all", "--", ".env")
    assert with_env.read(".env") == ENV


def test_an_included_file_that_the_agent_commits_or_copies_is_refused(with_env):
    tree = started(with_env)
    tree.git("add", "--force", ".env")
    tree.git("commit", "-qm", "Add it")
    tree.git("rm", "-q", "--cached", ".env")
    tree.git("commit", "-qm", "Take it out again")

    remedy = refusal(with_env).split("`")[1]
    tree.git(*remedy.split()[1:])
    tree.write({"settings.txt": ENV})
    assert "settings.txt" in refusal(with_env)
    tree.write({"settings.txt": None})

    merged(with_env, tree)
    assert "hunter2" not in with_env.git("log", "-p", "main", "--", ":!tests")


def test_a_filter_finds_its_key(repo):
    cipher = 'key=$(cat "$(git rev-parse --git-dir)/vault/key") && tr a-z "$key"'
    repo.write({".git/vault/key": "n-za-m", ".gitattributes": "*.secret filter=vault\n"})
    for setting, value in {"smudge": cipher, "clean": cipher, "required": "true"}.items():
        repo.git("config", f"filter.vault.{setting}", value)
    project(repo, **needing("a.secret", "clear"), **{"a.secret": "clear"})

    tree = started(repo)
    assert tree.read("a.secret") == "clear"
    merged(repo, tree, implement=writing({**CHANGE, "b.secret": "clear"}))

    assert repo.git("show", "main:a.secret") == repo.git("show", "main:b.secret") == "pyrne"
    assert repo.read(".git/vault/key") and repo.read("b.secret") == "clear"


@pytest.fixture
def with_submodule(repo, tmp_path):
    library = GitRepo.create(tmp_path / "library")
    library.commit({"rate": "1"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "lib")
    library.path.rename(tmp_path / "out-of-reach")
    return project(repo, **{"tests/test_total.py": f"{OLD_TEST}open('lib/rate')\n"})


def test_a_submodule_is_populated_and_keeps_the_commit_that_the_base_gives_it(with_submodule):
    repo = with_submodule
    tree = started(repo)
    assert tree.read("lib/rate") == "1"
    newer = GitRepo(repo.path / "lib").commit({"rate": "2"})
    repo.commit({}, "Update the library")
    tree.git("merge", "-q", "main")

    merged(repo, tree)

    assert repo.sha("main:lib") == newer


def test_work_inside_a_submodule_is_never_lost(with_submodule):
    repo = with_submodule
    tree = started(repo)
    inner, recorded = GitRepo(tree.path / "lib"), repo.sha("main:lib")
    tree.git("config", "submodule.lib.ignore", "all")
    inner.write({"rate": "3"})
    assert "lib/rate" in refusal(repo)

    inner.branch("mine", {})
    assert inner.sha()[:12] in refusal(repo)

    inner.git("checkout", "-q", recorded)
    assert deliver(repo, *MERGE).json["status"] == "merged"
    assert repo.sha("main:lib") == recorded
    assert inner.git("show", "mine:rate") == "3"


@pytest.mark.parametrize(("package", "told"), [("src/shelf", True), ("shelf", False)])
def test_the_author_is_told_how_to_import_a_src_layout(shop, package, told):
    shop.commit({f"{package}/__init__.py": ""})

    assert ("PYTHONPATH=src" in brief(command(shop, "start", "7"), "implement")) is told
