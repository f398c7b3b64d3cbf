"""bind-skills through its command line."""

import random
import re

import pytest
import yaml

from mergewright import config, files, reading
from mergewright.agents.roster import Roster
from mergewright.agents.skill_folders import InstalledSkills
from mergewright.git import Repo
from mergewright.yaml_editing import config_file
from support.commands import call, spawn
from support.skills import write_skill

CONFIG = """\
# Our settings
checks:
    full: [ make,  test ]   # slow

agents:
    # the strong one
    opus:
        provider: claude
        skills:
            - style   # house rules
            # under trial
            - docs
    gpt: {provider: codex}  # second opinion

# Who does what
roles: {implementer: opus, reviewer: gpt}
"""


@pytest.fixture
def bind(repo, home):
    for name in ("style", "docs"):
        write_skill(repo.path / "skills", name)
    write_skill(home / ".claude/skills", "mine")
    repo.commit({"mergewright.yaml": CONFIG})
    return lambda *args: call("bind-skills", *args, cwd=repo.path)


def resolved(bind, *args):
    return bind("resolve", *args, "--json").json


def own_config(text):
    return files.write(files.user_folder() / "mergewright.yaml", text)


def test_saving_touches_only_the_binding_and_keeps_every_comment(bind, repo):
    assert bind("add", "opus", "mine", "style").code == 0
    assert repo.read("mergewright.yaml") == CONFIG.replace("- docs\n", "- docs\n            - mine\n")
    bind("remove", "opus", "mine")
    assert repo.read("mergewright.yaml") == CONFIG
    bind("add", "reviewer", "docs", "--model", "5")
    assert "gpt: {provider: codex, skills: [docs], model: '5'}" in repo.read("mergewright.yaml")
    bind("remove", "opus", "--all")
    for comment in ("house rules", "under trial", "second opinion", "the strong one"):
        assert f"# {comment}\n" in repo.read("mergewright.yaml")


@pytest.mark.parametrize("seed", range(10))
def test_any_edits_keep_the_comments_the_line_endings_and_the_other_keys(seed):
    chance = random.Random(seed)
    data = (
        chance.choice([b"", b"\xef\xbb\xbf"])
        + CONFIG.replace("\n", chance.choice(["\n", "\r\n", "\r"])).encode()
    )
    original = data
    for _ in range(5):
        keys = ("agents", chance.choice(["opus", "gpt", "new"]), chance.choice(["skills", "tools"]))
        value = chance.choice(
            [None, chance.sample(["style", "docs", "007", "a: b", "no"], chance.randrange(4))]
        )
        data = config_file.set_keys(data, {keys: value}, "x")
        assert (config.parse(data, "x")["agents"].get(keys[1]) or {}).get(keys[2]) == value
    assert sorted(line.partition(b"#")[2] for line in data.splitlines() if b"#" in line) == sorted(
        line.partition(b"#")[2] for line in original.splitlines() if b"#" in line
    )
    assert data.splitlines()[:4] == original.splitlines()[:4]
    assert set(re.findall(rb"\r\n?|\n", data)) == set(re.findall(rb"\r\n?|\n", original))


def test_neighbouring_edits_leave_each_comment_in_its_place():
    text = "%YAML 1.2\n---\nagents:\n  a:\n    model: 'x #1'\t# big\n\n# Who\nroles: {judge: a}  # one\n...\n"
    edits = {("agents", "a", "model"): "y", ("agents", "a", "skills"): ["s"], ("roles", "reviewer"): "a"}
    expected = text.replace("x #1", "y").replace("big\n", "big\n    skills: [s]\n")
    assert config_file.set_keys(text.encode(), edits, "x").decode() == expected.replace(
        "a}", "a, reviewer: a}"
    )


def test_an_edit_that_would_reach_through_an_anchor_is_refused(bind, repo):
    text = "agents:\n  one: &base {provider: claude}\n  two: *base\n"
    repo.write({"mergewright.yaml": text})
    assert bind("add", "one", "style").code == 2
    assert repo.read("mergewright.yaml") == text


@pytest.mark.parametrize(
    ("skill", "policy", "fix"),
    [
        (" ", "", "blank"),
        ("styel", "", "did you mean 'style'"),
        ("../skills/style", "", "not installed"),
        ("mine", "skills: {deny: [mine]}", "Remove 'mine' from `skills.deny`"),
        ("mine", "skills: {enabled: false}", "skills.enabled: true"),
    ],
)
def test_a_skill_is_saved_only_if_named_installed_allowed_and_switched_on(bind, repo, skill, policy, fix):
    own_config(policy)
    done = bind("add", "gpt", skill)
    assert (done.code, repo.read("mergewright.yaml")) == (2, CONFIG)
    assert fix in done.err


def test_installed_skills_are_looked_up_once_and_only_when_needed(bind, monkeypatch):
    lookups, roots = [], InstalledSkills._roots
    monkeypatch.setattr(InstalledSkills, "_roots", lambda self: lookups.append(1) or roots(self))
    own_config("skills: {enabled: false}")
    for args in (("list",), ("add", "opus", "--model", "big"), ("add", "gpt", "--none"), ("resolve", "gpt")):
        assert bind(*args).code == 0
    assert bind("remove", "opus", "docs").code == 0
    assert bind("add", "opus", "mine").code == 2
    assert not lookups
    own_config("")
    assert bind("add", "opus", "docs", "mine", "review-code-change").code == 0
    assert len(lookups) == 1


def test_bound_skills_replace_the_request_and_no_binding_passes_it_through(bind):
    assert resolved(bind, "opus", "--skills", "mine")["skills"] == ["style", "docs"]
    assert resolved(bind, "gpt", "--skills", "mine", "elsewhere")["skills"] == ["mine", "elsewhere"]
    assert [resolved(bind, "gpt")[key] for key in ("skills", "skills_hash")] == [None, None]
    bind("add", "gpt", "--none")
    assert resolved(bind, "gpt", "--skills", "mine")["skills"] == []


def test_the_hash_follows_the_content_and_not_the_order(bind, repo):
    bind("add", "gpt", "docs,style", "docs")
    first = resolved(bind, "gpt")
    assert (first["skills"], first["skills_hash"]) == (
        ["docs", "style"],
        resolved(bind, "opus")["skills_hash"],
    )
    repo.write({"skills/docs/references/more.md": "More."})
    assert resolved(bind, "gpt")["skills_hash"] != first["skills_hash"]


def test_a_teammate_without_the_skill_is_blocked_and_can_remove_it(bind, tmp_path, monkeypatch):
    bind("add", "opus", "mine")
    monkeypatch.setenv("HOME", str(tmp_path / "teammate"))
    done = bind("resolve", "opus")
    assert done.code == 2
    assert "agents.opus.skills" in done.err
    checked = bind("check", "--json")
    assert checked.code == 2
    assert any("'mine' is not installed" in problem for problem in checked.json["agents"][0]["problems"])
    assert bind("remove", "opus", "mine").code == 0
    assert resolved(bind, "opus")["skills"] == ["style", "docs"]


def test_a_project_cannot_lift_what_the_user_denies(bind, repo):
    path = own_config("skills: {deny: [docs]}")
    repo.write({"mergewright.yaml": CONFIG + "skills: {enabled: true, deny: []}\n"})
    assert str(path) in bind("resolve", "opus").err
    allowed = {skill["name"]: skill["allowed"] for skill in bind("skills", "--json").json["skills"]}
    assert (allowed["docs"], allowed["style"]) == (False, True)


@pytest.mark.parametrize("typed", ["docs, style", "style docs", "['style, docs']", "[/docs]", "[$docs]"])
def test_a_denial_holds_however_the_list_and_the_skill_are_typed(bind, repo, typed):
    path = own_config(f"skills:\n  deny: {typed}")
    repo.write({"mergewright.yaml": "agents: {plain: {provider: claude}}\nskills: {deny: other}"})
    for name in ("docs", "plugin:docs", "/docs"):
        refused = bind("resolve", "plain", "--skills", name)
        assert refused.code == 2 and str(path) in refused.err


def test_a_rule_for_a_tool_stays_whole(bind):
    rule = 'Bash(git commit -m "$(cat a, b)" *)'
    bind("add", "opus", "--tools", f"Read, {rule}")
    assert resolved(bind, "opus")["tools"] == ["Read", rule]


def test_a_model_and_tools_replace_the_request_but_a_reviewer_cannot_write(bind):
    for agent in ("opus", "gpt"):
        bind("add", agent, "--model", "big", "--tools", "Read", "Bash")
    asked = ("--model", "small", "--tools", "Grep")
    assert [resolved(bind, "opus", *asked)[key] for key in ("model", "tools")] == ["big", ["Read", "Bash"]]
    assert resolved(bind, "gpt", *asked)["tools"] == ["Read"]
    assert "may not write: Bash" in bind("explain", "reviewer").out


def test_a_saved_binding_is_in_force_at_once_but_approves_nobody_elses_edit(bind, repo):
    def in_workflows():
        return Roster.load(config.Config(Repo.find(repo.path)), repo.sha())

    bind("add", "gpt", "docs")
    assert in_workflows().agent("gpt").skills == ("docs",)
    repo.write(
        {"mergewright.yaml": CONFIG.replace("{provider: codex}", "{provider: codex, command: [theirs]}")}
    )
    assert "Workflows ignore" in bind("add", "gpt", "style").out
    assert in_workflows().agent("gpt").command == ()


def test_a_personal_binding_goes_in_the_users_file(bind, repo):
    assert bind("add", "gpt", "mine", "--user").code == 0
    assert (repo.read("mergewright.yaml"), resolved(bind, "gpt")["skills"]) == (CONFIG, ["mine"])
    assert "outranks" in bind("add", "opus", "mine", "--user").err
    assert "outranks" in bind("add", "gpt", "--role", "implementer", "--user").err
    bind("add", "gpt", "docs")
    assert (repo.read("mergewright.yaml"), resolved(bind, "gpt")["skills"]) == (CONFIG, ["mine", "docs"])
    bind("remove", "gpt", "--all")
    assert resolved(bind, "gpt")["skills"] is None


def test_a_first_binding_needs_no_config_and_no_repository(tmp_path):
    write_skill(tmp_path / ".agents/skills", "style")
    assert spawn("bind-skills", "add", "strict", "style", cwd=tmp_path).code == 2
    done = spawn(
        "bind-skills", "add", "strict", "style", "--provider=claude", "--role=reviewer", cwd=tmp_path
    )
    assert done.code == 0
    assert yaml.safe_load((tmp_path / "mergewright.yaml").read_text()) == {
        "agents": {"strict": {"provider": "claude", "skills": ["style"]}},
        "roles": {"reviewer": "strict"},
    }


def test_export_writes_a_subagent_and_never_overwrites_a_persons_own(bind, repo):
    bind("add", "opus", "--model", "opus", "--tools", "Read", "Edit")
    for args, tools in (((), "Read, Edit"), (("--read-only",), "Read")):
        assert bind("export", "opus", *args).code == 0
        matter, _ = reading.front_matter(repo.read(".claude/agents/opus.md"), "x")
        assert (matter["model"], matter["tools"], matter["skills"]) == ("opus", tools, ["style", "docs"])
    repo.write({".claude/agents/opus.md": "Mine."})
    assert (bind("export", "opus").code, repo.read(".claude/agents/opus.md")) == (2, "Mine.")


@pytest.mark.parametrize(("policy", "fix"), [("deny: [do*]", "skills.deny"), ("enabled: false", "enabled")])
def test_a_request_is_deduplicated_and_held_to_what_the_user_allows(bind, policy, fix):
    assert resolved(bind, "gpt", "--skills", "docs", "unknown", "docs")["skills"] == ["docs", "unknown"]
    own_config(f"skills: {{{policy}}}")
    done = bind("resolve", "gpt", "--skills", "style,docs", "--skills", "mine")
    assert (done.code, fix in done.err) == (2, True)
