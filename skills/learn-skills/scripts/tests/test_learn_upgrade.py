"""What the first release stored, opened by this code."""

import json

from support.commands import play, submit

SKILL = "learn-skills"
BODY = "Clear the wheel cache with `pip cache purge` when a rebuilt wheel is ignored."
LESSON = {"keep": True, "name": "wheels", "description": "When stale.", "body": BODY, "scope": "global"}


def test_candidates_half_read_transcripts_skills_and_history_open_whole(learn, released):
    learn.claude().recover().ok("buf generate", "go test", "sqlc vet")
    failing = learn.claude().fail("pytest -q", "E   ModuleNotFoundError: No module named 'yaml'")
    corrected = learn.claude().ok("npm ci").say("No, use pnpm")
    (learn.home / "lesson.md").write_text(f"---\nname: wheels\ndescription: When stale.\n---\n{BODY}")
    for command in (["mine"], ["save", learn.home / "lesson.md", "--scope", "global"], ["promote", "wheels"]):
        assert released(SKILL, *command, cwd=learn.cwd).code == 0
    stored = learn.cwd / ".mergewright/learn/ledger.json"
    before = json.loads(stored.read_text())

    assert learn("list").json == released(SKILL, "list", "--json", cwd=learn.cwd).json
    assert learn.mine()["read"]["bytes"] == 0
    assert json.loads(stored.read_text()) == before

    failing.ok("pip install pyyaml", "pytest -q")
    corrected.ok("pnpm ci")
    seen = {each["kind"]: each["occurrences"] for each in learn.found()}
    assert seen == {"recovery": 2, "correction": 1, "procedure": 1}
    assert (learn("undo").code, learn.installed()) == (0, {})


def test_a_run_goes_on_without_asking_for_a_lesson_that_it_has(learn, released):
    learn.eligible()
    learn.eligible(module="toml", fix="pip install toml")
    started = released(SKILL, "start", "--json", cwd=learn.cwd).json
    first, second = started["steps"]
    waiting = submit(SKILL, started["run"], first, LESSON, cwd=learn.cwd, via=released).json
    assert [step["id"] for step in waiting["steps"]] == [second["id"]]

    submit(SKILL, waiting["run"], second, {"keep": False, "why": "obvious"}, cwd=learn.cwd)

    done = play(SKILL, "next", cwd=learn.cwd).json
    assert (done["status"], [draft["name"] for draft in done["drafts"]]) == ("drafted", ["wheels"])
