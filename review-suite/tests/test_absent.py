"""What a fresh tree gets from the user's checkout, and what it is said to lack."""

import pytest

from mergewright import included
from mergewright.errors import Blocked
from mergewright.git import Repo
from mergewright.proof import absent, trees


def in_a_tree(repo, commit="HEAD"):
    """The untracked files of a fresh tree, with their contents."""
    ours = Repo.find(repo.path)
    with trees.temporary(ours, repo.sha(commit)) as tree:
        return {name: (tree / name).read_text() for name in ours.text("ls-files", "-o", cwd=tree).split()}


def test_only_files_that_are_both_listed_and_ignored_are_copied(repo, tmp_path):
    wanted = "# Ours\r\n.env*\r\n!.env.live\r\ncerts/*.pem\r\nlocal/\r\nnotes.txt\r\n"
    repo.commit({".gitignore": ".env*\nnode_modules/\ncerts/\nlocal/\n*.log\n", ".worktreeinclude": wanted})
    copied = dict.fromkeys([".env", "api/.env", "certs/a.pem", "local/deep/b"], "x")
    others = [".env.live", "node_modules/a/.env", "certs/a.key", "notes.txt", "a.log", ".mergewright/.env"]
    repo.write(copied | dict.fromkeys(others, "y"))
    (repo.path / ".env.near").symlink_to(".env")
    (tmp_path / "outside").write_text("z")
    (repo.path / ".env.far").symlink_to(tmp_path / "outside")

    assert in_a_tree(repo) == copied | {".env.near": "x"}


def test_a_branch_cannot_widen_the_list_until_the_user_approves(repo):
    repo.commit({".gitignore": "*.env\n", ".worktreeinclude": "*.env\n!live.env\n"})
    repo.write({"test.env": "t", "live.env": "l"})
    repo.branch("theirs", {".worktreeinclude": "*\n"})
    ours = Repo.find(repo.path)

    assert list(in_a_tree(repo)) == ["test.env"]
    assert absent.find(ours, "HEAD", []).overruled == ("*",)

    included.approve(ours)
    assert list(in_a_tree(repo)) == ["live.env", "test.env"]


def test_a_commits_own_files_and_links_are_never_written_over_or_through(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.path / "api").symlink_to(tmp_path / "outside")
    repo.branch("theirs", {".env": "theirs"})
    repo.git("checkout", "-q", "main")
    repo.write({".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "mine", "api/.env": "mine"})

    with trees.temporary(Repo.find(repo.path), repo.sha("theirs")) as tree:
        assert (tree / ".env").read_text() == "theirs"
    assert not list((tmp_path / "outside").iterdir())


def test_too_much_is_refused(repo):
    repo.write({".gitignore": "*.db\n", ".worktreeinclude": "*.db\n"})
    with (repo.path / "dump.db").open("wb") as file:
        file.truncate(included.MOST_BYTES + 1)

    with pytest.raises(Blocked, match=r"dump\.db"):
        in_a_tree(repo)


@pytest.fixture
def lacking(repo, monkeypatch):
    source = "os.environ['SECRET_KEY'], os.environ['GH_TOKEN'], open('local.ini'), process.env.X"
    repo.commit({".gitignore": ".env\n*.ini\ndata/\n", "app.py": source})
    repo.write({".env": "export DATABASE_URL=hunter2\nDEBUG=1\n", "local.ini": "", "other.ini": ""})
    repo.write({"data/rows.csv": ""})
    for name in ("SECRET_KEY", "GH_TOKEN", "UNUSED_SECRET"):
        monkeypatch.setenv(name, "hunter2")
    return lambda output="", keep=(): absent.find(Repo.find(repo.path), repo.sha(), keep, output)


def test_only_what_the_project_mentions_is_named(repo, lacking):
    found = lacking()

    assert [(one.name, one.passable) for one in found.variables] == [
        ("GH_TOKEN", False),
        ("SECRET_KEY", True),
    ]
    assert [file.path for file in found.files] == ["local.ini"]
    assert not found.explains_failure

    repo.write({".worktreeinclude": "local.ini\n"})
    found = lacking(keep=["*"])
    assert [one.name for one in found.variables] == ["GH_TOKEN"] and not found.files


@pytest.mark.parametrize(
    ("output", "remedy"),
    [
        ("KeyError: 'SECRET_KEY'", "`SECRET_KEY` to the list `checks.env`"),
        ("database_url\n  Field required", "`/.env` to .worktreeinclude"),
        ("No such file or directory: '/tmp/x/repo/data/rows.csv'", "`/data/rows.csv` to .worktreeinclude"),
        ("KeyError: 'GH_TOKEN'", None),
        ("DEBUG read data/rows.csv\nassert 1 == 2", None),
    ],
)
def test_a_failure_is_explained_only_by_what_it_points_at(lacking, output, remedy):
    found = lacking(output)

    assert found.explains_failure == bool(remedy)
    assert not remedy or remedy in found.describe()[0]
    assert "hunter2" not in str(found.describe())
