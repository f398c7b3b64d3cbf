"""Evidence from the real workflows' runs."""

from pathlib import Path

from fakes.github.fixtures import *  # noqa: F403
from mergewright.git import Repo
from mergewright.steps.store import Store
from support import reviewing
from support.commands import call, play


def fix(learn, branch, via=call, **wording):
    learn.repo.git("checkout", "--quiet", "main")
    learn.repo.branch(branch, {"stats.py": reviewing.FAULTY}, f"Work on {branch}")
    finding = reviewing.finding(reproducer=reviewing.REPRODUCER, **wording)
    answers = {
        "lens": reviewing.only("correctness", finding),
        "fix": reviewing.fixing({"stats.py": reviewing.FIXED}),
    }
    done = play(
        "review-fix-loop", "start", "--base", "main", "--goal", "Tidy", cwd=learn.cwd, via=via, **answers
    )
    assert done.json["status"] == "converged", done.out
    return done.json["run"]


def test_an_accepted_finding_recurs_across_runs_however_it_is_worded(learn):
    learn.repo.commit({"stats.py": reviewing.SAFE, "mergewright.yaml": reviewing.CHECKS})
    learn.claude().recover()
    first = fix(learn, "one")
    second = fix(learn, "two", concern="It divides by zero when the list of values is empty.")
    for _ in range(2):
        mined = learn.mine("--run", first)
        assert ([each["kind"] for each in mined["pending"]], mined["notice"]) == (["finding"], "")
    mined = learn.mine("--run", second)
    [found] = mined["eligible"]
    assert (found["scope"], found["sources"], bool(mined["notice"])) == ("project", ["run"], True)
    assert learn("save", found["id"], "--scope", "global").json["scope"] == "project"


def test_a_journal_of_the_release_is_mined_once_wherever_it_is_moved(learn, released):
    learn.repo.commit({"stats.py": reviewing.SAFE, "mergewright.yaml": reviewing.CHECKS})
    store = Store(Repo.find(learn.cwd), fix(learn, "one", via=released))
    store.journal.set_aside()
    [found] = learn.mine()["pending"]
    before = learn("show", found["id"]).json

    store.archive()

    assert (found["kind"], learn.mine()["pending"]) == ("finding", [found])
    assert learn("show", found["id"]).json == before


def test_fixed_checks_and_answered_feedback_recur_across_pull_requests(learn, origin):
    def triage(step):
        Path(step["cwd"], "VERSION").write_text("2")
        ids = step["schema"]["properties"]["items"]["items"]["properties"]["id"]["enum"]
        fixed, declined = ("fixed", "Bumped VERSION."), ("declined", "We keep one module.")
        rulings = {id: fixed if id.startswith("ci-") else declined for id in ids}
        return {
            "items": [{"id": id, "action": action, "note": note} for id, (action, note) in rulings.items()]
        }

    log = "##[error]VERSION was not bumped\n##[error]Process completed with exit code 1."
    origin.ci.job("release", lambda sha: "VERSION" in origin.git("ls-tree", sha) or log)
    for branch, author in (("one", "alice"), ("two", "mallory")):
        origin.push(branch, {f"{branch}.py": "x = 1\n"})
        pull = origin.open(branch, "main", f"Add {branch}", "A module.")
        pull.comment(f"Please split module {branch} into smaller separate files.", by=author)
        start = ("start", "--pr", pull.number, "--grant", "push,reply", "--no-checks")
        done = play("babysit-pr", *start, cwd=learn.cwd, triage=triage)
        assert done.json["status"] == "ready_to_merge", done.out
    found = {each["kind"]: each for each in learn.mine()["eligible"]}
    assert found["ci"]["title"] == "When the check release fails: VERSION was not bumped"
    assert (found["ci"]["sources"], found["feedback"]["sources"]) == (["run"], ["outsider", "run"])
    assert "We keep one module." in str(learn("show", found["feedback"]["id"]).json["examples"])


def test_an_unknown_run_is_an_error(learn):
    assert learn("mine", "--run", "ticket-9").code == 2
