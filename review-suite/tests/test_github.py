"""The transport and the pull request helpers, against the fake GitHub."""

import pytest

from fakes.github.fixtures import *  # noqa: F403
from mergewright.config import Config
from mergewright.errors import Blocked, Usage
from mergewright.git import Repo
from mergewright.github import comments, marks, project, pulls
from mergewright.github.api import PAGE, GitHub
from mergewright.github.errors import GitHubError, NotFound, Unavailable
from mergewright.github.project import Project
from mergewright.grants import Grants, NotGranted

SHOP = Project("github.com", "acme", "shop")
MAY = Grants(frozenset(["open-pr"]), Config(None))
MAY_NOT = Grants(frozenset(), Config(None))
VIEWER = "{ viewer { login } }"


def create(origin, grants=MAY, branch="1234567", body="Why"):
    if not origin.tip(branch):
        origin.push(branch, {"a.txt": "a\n"})
    return pulls.create(SHOP, grants, branch=branch, base="main", title="Add a", body=body)


@pytest.mark.parametrize("fault", ["lost", 502, "rate_limit", "secondary_limit", 429])
def test_a_pull_request_is_opened_once_whatever_fails(hub, origin, fault):
    hub.fail(fault, "createPullRequest")
    assert create(origin) == create(origin, MAY_NOT)
    assert hub.writes == ["createPullRequest"]


def test_nothing_is_written_without_the_grant(hub, origin):
    with pytest.raises(NotGranted, match="Would open a pull request from 1234567"):
        create(origin, MAY_NOT)
    assert hub.writes == []


def test_a_write_that_is_accepted_and_does_nothing_is_not_repeated(hub, origin):
    hub.fail("ignored", "createPullRequest")
    with pytest.raises(GitHubError, match="shows no change"):
        create(origin)
    assert not origin.pulls


@pytest.mark.parametrize(
    ("fault", "seconds"), [("rate_limit", 601), ("secondary_limit", 45), (429, 60), (502, 1)]
)
def test_a_read_waits_as_long_as_github_asks(hub, fault, seconds):
    hub.fail(fault)
    assert GitHub().query(VIEWER) == {"viewer": {"login": "me"}}
    assert hub.time - hub.began == seconds


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [(502, Unavailable, "502"), (401, GitHubError, "gh auth login"), (429, GitHubError, "rate limit")],
)
def test_a_lasting_failure_is_named(hub, fault, error, words):
    hub.fail(fault, times=99)
    with pytest.raises(error, match=words):
        GitHub().query(VIEWER)
    assert len(hub.requests) <= 6


def test_partial_data_is_an_error_unless_asked_for(hub, origin):
    hub.forbidden.add("Repository.defaultBranchRef")
    document = '{ repository(owner: "acme", name: "shop") { name defaultBranchRef { name } } }'
    with pytest.raises(GitHubError, match="not accessible"):
        GitHub().query(document)
    assert GitHub().partial(document)[1][0]["path"] == ["repository", "defaultBranchRef"]
    with pytest.raises(NotFound):
        pulls.read(SHOP, 9)


def test_lists_are_read_to_their_end(hub, origin):
    pull = origin.pulls[create(origin).number]
    for number in range(205):
        pull.comment(str(number))
        origin.ci.run("abc", f"workflow {number}")
    document = f"""query($id: ID!, $after: String) {{ node(id: $id) {{ ... on PullRequest {{
        comments(first: 100, after: $after) {{ {PAGE} nodes {{ body }} }} }} }} }}"""
    assert [int(c["body"]) for c in GitHub().pages(document, "node.comments", id=pull.id)] == list(range(205))
    assert len(list(GitHub().get_all("repos/acme/shop/actions/runs", "workflow_runs"))) == 205
    with pytest.raises(GitHubError, match="1 to 100"):
        GitHub().query(document.replace("100", "101"), id=pull.id)


def test_an_edit_writes_only_what_differs(hub, origin):
    number = create(origin).number
    origin.push("next", {"b.txt": "b\n"})
    hub.fail("lost", "updatePullRequest")
    for grants in (MAY, MAY_NOT):
        assert pulls.edit(SHOP, grants, number, base="next", body="New\r\n\x1b[1mtext\n").base == "next"
    assert hub.writes.count("updatePullRequest") == 1
    assert [pull.number for pull in pulls.search(SHOP, base="next")] == [number]


def test_a_forks_branch_of_the_same_name_is_not_ours(repo, origin):
    fork = origin.fork("eve")
    head = fork.push("topic", {"a.txt": "a\n"})
    theirs = origin.open("topic", source=fork, by="eve")
    assert pulls.find(SHOP, "topic") is None
    pulls.fetch(Repo.find(repo.path), SHOP, pulls.read(SHOP, theirs.number))
    assert repo.git("show", f"{head}:a.txt") == "a"


def test_a_comment_is_posted_once_and_known_only_by_an_intact_mark(hub, origin):
    pull = origin.pulls[create(origin).number]
    hub.fail("lost", "addComment")
    for _ in range(2):
        comments.note(SHOP, pull.id, "a key", "Done")
    (ours,) = pull.all_comments
    seen = {"body": ours.body, "viewerDidAuthor": True, "authorAssociation": "NONE"}
    assert marks.read(seen | {"body": ours.body.replace("\n", "\r\n")})
    assert not marks.read(seen | {"viewerDidAuthor": False})
    assert not marks.read(seen | {"body": ours.body.replace("Done", "Stop")})
    assert not marks.read(seen | {"body": "Stop\n> " + ours.body.replace("\n", "\n> ")})


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/shop",
        "https://user:secret@github.com/acme/shop.git/",
        "git@github.com:acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop.git",
    ],
)
def test_the_repository_is_found_from_its_remote(repo, url):
    repo.git("remote", "add", "backup", "/somewhere/acme/shop.git")
    repo.git("remote", "add", "hub", url)
    found = Repo.find(repo.path)
    assert (project.locate(found), project.remote(found, SHOP)) == (SHOP, "hub")


def test_another_forge_is_not_taken_for_github(hub, repo, monkeypatch):
    repo.git("remote", "add", "origin", "https://git.example.com/acme/shop.git")
    assert project.locate(Repo.find(repo.path)) is None
    with pytest.raises(Usage, match="not logged in"):
        project.numbered("https://git.example.com/acme/shop/pull/7", None)
    monkeypatch.setenv("GH_HOST", "git.example.com")
    assert project.locate(Repo.find(repo.path)).host == "git.example.com"


def test_a_pull_request_is_named_as_people_type_it():
    for text in ("7", " #7 ", "acme/shop#7", "https://github.com/acme/shop/pull/7/files#diff-1"):
        assert project.numbered(text, None, "acme/shop") == (SHOP, 7)
    for text, named in (("seven", "acme/shop"), ("7", None), ("7", "acme/.."), ("acme/other#7", "acme/shop")):
        with pytest.raises(Usage):
            project.numbered(text, None, named)


def test_through_the_real_gh(hub, origin, real_gh, monkeypatch):
    monkeypatch.setenv("GH_FORCE_TTY", "1")
    hub.fail("secondary_limit")
    hub.fail("lost", "createPullRequest")
    pull = create(origin, body="Naïve ✓\n\n`$HOME` @file")
    assert (pull.branch, pull.body) == ("1234567", "Naïve ✓\n\n`$HOME` @file")
    assert hub.writes == ["createPullRequest"]
    job = origin.ci.report(pull.head, "test", "FAILURE", "\x1b[31mred\x1b[0m\n\nend").databaseId
    assert "red" in GitHub().get_text(f"repos/acme/shop/actions/jobs/{job}/logs")
    monkeypatch.delenv("GH_TOKEN")
    with pytest.raises(Blocked, match="gh auth login"):
        GitHub().query(VIEWER)
