"""Running scenarios and reporting. The agents are simulations."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from mergewright import checks
from mergewright.agents.skill_folders import InstalledSkills
from mergewright.proof import tree_commands
from mergewright_eval import scenarios
from mergewright_eval.workspaces import Workspace
from support import ROOT
from support.commands import spawn
from support.skills import write_skill


def test_by_default_three_trials_with_and_without_show_that_a_skill_helps(project):
    project.scenario("ann", rubrics=["It is warm"])
    done = spawn("evaluate-skills", "run", "--out", "results", cwd=project.path)
    report = json.loads(project.read("results/report.json"))
    assert (done.code, report["verdict"], report["skipped"]) == (0, "helps", [])
    assert [report["pairs"][0][arm] for arm in ("with", "without")] == [
        {"passed": 3, "trials": 3},
        {"passed": 0, "trials": 3},
    ]
    arm = report["skills"]["manners"]["arms"]["with"]
    assert (arm["tokens"]["value"], arm["cost_usd"]["value"]) == (100, pytest.approx(0.05))
    assert (arm["metrics"]["rubrics"]["value"], arm["metrics"]["skill loaded"]["value"]) == (0.75, 1)
    assert arm["seconds"]["value"] > 0
    assert (report["usage"]["tokens"], report["usage"]["cost_usd"]) == (660, 0.6)
    assert project.read("results/summary.md").strip() in done.out
    assert len({call["cwd"] for call in project.calls(kind="test")}) == 6


def test_a_scenario_can_start_from_the_project_less_its_answers_and_the_skill(project):
    project.scenario("ann", commit="HEAD", files={"notes.txt": "Ann"})
    write_skill(project.path / ".claude/skills", "other", "polite")
    project.git("init", "--quiet")
    for name, target in {"cases": "eval/scenarios", "guide": "skills/manners", "own": "../log"}.items():
        (project.path / name).symlink_to(target)
    (project.path / "outside").symlink_to(__file__)
    (project.path / "loop").symlink_to(".")
    project.commit({"src/app.py": ""})
    project.write({"private.txt": "Not committed"})

    assert f"commit {project.sha()[:10]} and 1 file" in project.call("check").out
    assert project.run().code == 0

    (baseline,) = project.calls(kind="test", skills=[])
    assert sorted(baseline["files"]) == ["mergewright.yaml", "notes.txt", "src", "src/app.py"]

    project.write({"SKILL.md": (project.skill / "SKILL.md").read_text()})
    project.scenario("ann", commit="HEAD", skills=["project"])
    assert "repository's root" in project.run("--skill", ".").err


@pytest.mark.parametrize(
    ("teaches", "code", "verdict"), [("rude", 1, "hurts"), ("polite", 0, "inconclusive")]
)
def test_a_skill_can_hurt_or_make_no_difference(project, teaches, code, verdict):
    project.scenario("ann", prompt="Greet Ann, by nature.")
    write_skill(project.path / "skills", "manners", teaches)
    done = project.run(trials=3)
    assert (done.code, done.json["verdict"]) == (code, verdict)
    assert verdict in (project.out / "summary.md").read_text().splitlines()[0]


def test_an_outage_in_the_baseline_is_neither_a_pass_nor_proof_and_can_be_retried(project, monkeypatch):
    project.scenario("ann")
    monkeypatch.setenv("CRASH", "test 0")
    done = project.run(trials=3)
    assert (done.code, done.json["verdict"]) == (1, "inconclusive")
    monkeypatch.delenv("CRASH")
    assert project.run("--retry-failed", trials=3).json["verdict"] == "helps"
    assert len(project.calls(kind="test")) == 9


def test_a_judge_that_fails_passes_nothing(project, monkeypatch):
    project.scenario("ann")
    monkeypatch.setenv("CRASH", "judge")
    assert project.run("--no-baseline").code == 1
    assert project.report["attempts"][0]["result"]["failure"] == "judge runtime"


def test_the_workspace_has_the_starting_files_and_the_skill_but_not_the_answers(project):
    project.scenario("ann", files={"notes/inline.txt": "x"}, setup=["sh", "setup.sh"])
    project.write({"eval/scenarios/ann/files/app.py": "", "eval/scenarios/ann/setup.sh": "touch built"})
    project.write({"skills/manners/evals/evals.json": "answers"})
    project.run("--no-baseline")
    (seen,) = project.calls(kind="test")
    found = {name for name in seen["files"] if "." in Path(name).name[1:] or name == "built"}
    assert found == {"app.py", "notes/inline.txt", "built", ".agents/skills/manners/SKILL.md"}
    assert not Path(seen["cwd"]).is_relative_to(project.path)
    assert "polite" not in seen["prompt"]
    assert "manners" not in seen["prompt"]
    assert not Path(seen["cwd"]).exists()


def test_the_judge_is_read_only_and_cannot_tell_the_arms_apart(project):
    project.scenario("ann", prompt="Greet Ann, by nature.")
    project.run()
    one, other = project.calls(kind="judge")
    assert one["writes"] is False
    for call in (one, other):
        call["prompt"] = re.sub(r"(?m)^[0-9a-f]{7} ", "", call["prompt"])
        assert not re.search("with|manners", str(Path(*Path(call.pop("cwd")).parts[-3:])))
    assert one == other


def test_checks_run_before_the_judge_and_a_failing_one_fails_the_pair(project, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "forge-secret")
    project.scenario("ann", checks=["sh check.sh"], files={"check.sh": "exit 0"})
    project.write({"eval/scenarios/ann/check.sh": "echo saw $(cat out.txt)$GH_TOKEN.; exit 1"})
    done = project.run("--no-baseline")
    assert (done.code, done.json["pairs"][0]["reasons"]) == (1, ["check failed: sh check.sh"])
    assert "saw polite." in project.calls(kind="judge")[0]["prompt"]


def test_a_testers_own_binding_is_the_same_in_both_arms(project):
    write_skill(project.path / "skills", "style")
    project.configure(
        agents={"two": {"skills": ["style", "manners"], "model": "big"}}, roles={"testers": "two"}
    )
    project.scenario("ann")
    project.run("--jobs", "1")
    offered = [
        ([skill["name"] for skill in call["skills"]], call["model"]) for call in project.calls(who="two")
    ]
    assert offered == [(["style", "manners"], "big"), (["style"], "big")]


def test_a_draft_stands_in_for_the_skill_of_its_name(project, tmp_path):
    project.scenario("ann", "brief")
    project.scenario("other", skills=["absent"])
    done = project.run("--no-baseline", "--skill", write_skill(tmp_path / "drafts", "manners", "brief"))
    assert (done.code, [pair["scenario"] for pair in done.json["pairs"]]) == (0, ["ann"])


def test_the_ceiling_stops_a_run_which_resumes_and_once_finished_is_never_reused(project):
    project.scenario("ann")
    project.scenario("bob")
    stopped = project.run("--max-cost", "0.25")
    assert (stopped.code, stopped.json["status"], stopped.json["usage"]["cost_usd"]) == (2, "incomplete", 0.2)
    assert (project.run().code, len(project.calls(kind="test"))) == (0, 4)
    assert (project.run("ann").code, len(project.calls(kind="test"))) == (0, 6)
    assert (project.out / "previous-evaluation/report.json").exists()


def test_the_ceiling_is_not_kept_on_the_judges_half_of_the_bill(project):
    project.scenario("ann")
    done = project.run("--max-cost", "5", "--tester", "unpriced")
    assert (done.code, len(project.calls(kind="test"))) == (2, 1)


def test_merged_shards_are_the_whole_and_a_missing_or_foreign_shard_is_refused(project):
    project.configure(roles={"testers": ["keyless", "one"]})
    project.scenario("ann")
    for shard in (1, 2):
        project.run("--shard", f"{shard}/2", "--out", f"shard{shard}", trials=3)
    assert len(project.calls(kind="test")) == 6
    merged = project.call("merge", "shard1", "shard2/report.json", "--json")
    assert (merged.code, merged.json["verdict"], merged.json["usage"]["calls"]) == (2, "helps", 12)
    assert [skip["id"] for skip in merged.json["skipped"]] == ["keyless"]
    assert "Each of 2 shards" in project.call("merge", "shard1", "shard1").err
    write_skill(project.path / "skills", "manners", "edited")
    project.run("--shard", "2/2", "--out", "shard2", trials=3)
    assert "differ in: skills" in project.call("merge", "shard1", "shard2").err


def test_the_page_loads_nothing_and_model_text_stays_text(project, monkeypatch):
    reply = '</pre><script>alert(1)</script><img src="x"> &amp;'
    monkeypatch.setenv("REPLY", reply)
    project.scenario('a"<b>', "<iframe>")
    project.run("--no-baseline")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed((project.out / "report.html").read_text())
    assert reply in texts
    assert not {name for name, _ in tags} & {"script", "img", "iframe", "link"}
    assert [value for _, pairs in tags for key, value in pairs if key in ("href", "src")] == ["#pair-0"]


def test_requests_can_be_handed_over_as_files(project, tmp_path):
    project.scenario("ann", checks=[["sh", "-c", f"echo >> {tmp_path}/checked"]])
    for kind in ("test", "judge"):
        waiting = project.run("--by-file", tmp_path / "handed")
        assert (waiting.code, waiting.json["status"], len(waiting.json["requests"])) == (2, "waiting", 2)
        for path in (tmp_path / "handed/requests").glob("*/request.json"):
            request = json.loads(path.read_text())
            if request["kind"] == kind == "test":
                answer = {"answer": "skilled" if "manners/SKILL.md" in request["prompt"] else "plain"}
            elif request["kind"] == kind:
                answer = {"point_1": {"evidence": "Seen.", "met": "skilled" in request["prompt"]}}
            else:
                continue
            path.with_name("answer.json").write_text(json.dumps(answer))
    done = project.run("--by-file", tmp_path / "handed")
    assert (done.code, done.json["pairs"][0]["without"]["passed"], project.calls()) == (0, 0, [])
    assert (tmp_path / "checked").read_text() == "\n\n"
    for anew in ([], ["--fresh"], ["--out", tmp_path / "other"]):
        assert "earlier run" in project.run("--by-file", tmp_path / "handed", *anew).err
    assert project.run("--by-file", tmp_path / "new").json["status"] == "waiting"


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ({"acceptance": []}, "acceptance"),
        ({"acceptance": [{"Starts with": "feat"}]}, "put it in quotes"),
        ({"skills": ["maners"]}, "did you mean 'manners'"),
        ({"check": ["true"]}, "did you mean 'checks'"),
        ({"files": {"../escape": "x"}}, "relative path"),
        ({"rubrics": ["tone.md"]}, "no file"),
    ],
)
def test_a_bad_scenario_is_named_before_anything_runs(project, scenario, cause):
    project.configure(hooks=True)
    project.scenario("ann", **scenario)
    done = project.run()
    assert (done.code, project.calls()) == (2, [])
    assert cause in done.err


def test_skill_creators_evals_are_imported_and_run(project):
    cases = [
        {"id": 1, "prompt": "Greet: all", "files": ["evals/files/who.txt"], "expectations": ["It is polite"]},
        {"id": 2, "prompt": "Greet", "expected_output": "It is polite", "assertions": []},
    ]
    evals = {"skill_name": "manners", "evals": cases}
    project.write({"skills/manners/evals/evals.json": evals, "skills/manners/evals/files/who.txt": "Ann"})
    assert [project.call("import", "skills/manners").code for _ in range(2)] == [0, 0]
    assert project.run("--no-baseline", "--jobs", "1").code == 0
    assert ["evals/files/who.txt" in call["files"] for call in project.calls(kind="test")] == [True, False]
    project.scenario("manners-2", "edited")
    assert project.call("import", "skills/manners/evals/evals.json").code == 2
    assert "edited" in project.read("eval/scenarios/manners-2/scenario.yaml")


def test_a_skill_that_the_tester_writes_is_its_work(project):
    writes = "mkdir -p .agents/skills/new; echo mine > .agents/skills/new/SKILL.md; echo > out.txt"
    author = {"provider": "command", "command": ["sh", "-c", f"""{writes}; echo '{{"answer": ""}}'"""]}
    project.configure(agents={"author": author}, roles={"testers": "author"})
    project.scenario("ann")
    project.run("--no-baseline")
    (judged,) = project.calls(kind="judge")
    assert "+mine" in judged["prompt"]
    assert "manners" not in json.dumps(judged)


def test_our_own_scenarios_load_and_set_up(tmp_path):
    ours = scenarios.load_all(ROOT / "eval/scenarios", [])
    for scenario in ours:
        assert all(map(InstalledSkills(ROOT).find, scenario.skills))
        if scenario.setup:
            space = Workspace(tmp_path / scenario.name)
            space.create(scenario.files, repository=True)
            tree_commands.set_up(checks.Checks(scenario.command(scenario.setup)), space.tree)
            assert "feature" in space.history()


def test_a_run_by_file_that_the_release_began_goes_on_and_repeats_nothing(project, tmp_path, released):
    project.scenario("ann", checks=[["sh", "-c", f"echo >> {tmp_path}/checked"]])
    options = ("--no-baseline", "--by-file", tmp_path / "handed")

    def answer_open_request(value):
        (folder,) = (
            path for path in tmp_path.glob("handed/requests/*") if not (path / "answer.json").exists()
        )
        (folder / "answer.json").write_text(json.dumps(value))

    for answer in ({"answer": "polite"}, {"point_1": {"evidence": "Seen.", "met": True}}):
        released("evaluate-skills", "run", "--trials", 1, *options, cwd=project.path)
        answer_open_request(answer)
    assert project.run(*options).json["status"] == "passed"
    assert (tmp_path / "checked").read_text() == "\n"
