"""Runs that the first release began, and this code goes on with."""

import json
from pathlib import Path

from mergewright.review.result import Review
from support.commands import play
from support.fix_loop import FINDS, HONEST, OWN, SKILL, is_fixed
from support.repos import GitRepo
from support.reviewing import CHECKS, FIXED, PYTHON, faulty_branch, fixing


def test_the_fixers_commits_and_uncommitted_edits_are_kept(repo, released):
    setup = [*PYTHON, "-c", "open('installed', 'w')"]
    head = faulty_branch(repo, {"checks": {**CHECKS["checks"], "setup": setup}})
    (step,) = play(SKILL, "start", *OWN, cwd=repo.path, via=released, lens=FINDS).json["steps"]
    worktree = GitRepo(step["cwd"])
    worktree.write({"committed.py": ""})
    worktree.git("add", "committed.py")
    worktree.git("commit", "--message=Begin the fix")
    begun = worktree.sha()
    worktree.write({"stats.py": FIXED, "new.py": ""})

    done = play(SKILL, "next", cwd=repo.path, lens=FINDS, fix=fixing({}))

    assert done.json["status"] == "converged" and is_fixed(repo, "feature")
    assert repo.sha("feature~") == begun
    assert repo.git("diff", "--name-only", head, "feature").split() == ["committed.py", "new.py", "stats.py"]
    assert not Path(step["cwd"]).exists()


def test_a_fix_that_awaits_its_review_is_kept_and_checked_again(repo, released, tmp_path):
    log = tmp_path / "runs"
    faulty_branch(repo, {"checks": {"full": [*PYTHON, "-c", f"open({str(log)!r}, 'a').write('.')"]}})
    (step,) = play(SKILL, "start", *OWN, cwd=repo.path, via=released, lens=FINDS).json["steps"]
    Path(step["answer"]).write_text(json.dumps(HONEST["fix"](step)))
    lens_step = released(SKILL, "submit", "feature", step["id"], "--json", cwd=repo.path).json["steps"][0]
    fix, runs = GitRepo(lens_step["cwd"]).sha(), len(log.read_text())

    done = play(SKILL, "next", cwd=repo.path, lens=FINDS, fix=fixing({}))

    assert (done.json["status"], repo.sha("feature")) == ("converged", fix)
    assert len(log.read_text()) == 2 * runs


def test_a_review_that_the_release_published_is_read_and_published_as_it_was(repo, released):
    faulty_branch(repo)
    published = play(SKILL, "start", *OWN, cwd=repo.path, via=released, **HONEST).json["review"]

    assert published["fixed"]
    assert Review.read(published).json() == published
