"""Installing with the real installers, then each host loading a skill and running its script."""

import json
import re
import shutil

import pytest
from scripts.tooling import skills, sync

from fakes.model.wire import Answer, Say, Shell, Tool
from mergewright.agents.skill_folders import InstalledSkills
from support import ROOT
from support.repos import GitRepo
from support.skills import write_skill

SKILL = "review-code-change"
INSTALL = {"claude": "install", "codex": "add"}
both = pytest.mark.parametrize("host", ["claude", "codex"])


@pytest.fixture(scope="session")
def plugin_files(tmp_path_factory):
    """The working tree's plugin, without its environments and test data."""
    copy = tmp_path_factory.mktemp("plugin") / "mergewright"
    ignored = shutil.ignore_patterns("__pycache__", "tests", "evals", "vendor")
    for folder in ("skills", "review-suite"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=ignored)
    shutil.copy(ROOT / "marketplace.json", copy)
    GitRepo(copy).write({path.relative_to(ROOT): content for path, content in sync.wanted().items()})
    return copy


@pytest.fixture
def change(repo):
    repo.branch("feature", {"greet.py": "print('hello')\n"})
    return repo


def from_git(hosts, plugin_files, tmp_path):
    served = GitRepo.create(shutil.copytree(plugin_files, tmp_path / "mergewright.git"))
    served.commit({})
    return hosts.model.git_url(served.path)


def use_skill(hosts, host, name, cwd, *arguments):
    """Play a model that loads the skill and runs its script from where the host says it is."""

    def run_script(request):
        shown = re.findall(rf"(?:Base directory for this skill: |<path>)(\S+/{SKILL})\b", request.text)
        return Shell(f"python3 {shown[-1]}/scripts/run.py {' '.join(arguments)} --json")

    if host == "claude":
        hosts.model.play(Tool("Skill", {"skill": name}), run_script, Say("Done."))
        hosts.run("claude", "-p", "Review this.", "--allowedTools=Bash,Skill", cwd=cwd)
    else:
        hosts.model.play(run_script, Say("Done."))
        hosts.run("codex", "exec", "--sandbox=workspace-write", f"Use ${name}.", cwd=cwd)
    return json.loads(hosts.model.requests[-1].tool_output.strip().splitlines()[-1])


@both
@pytest.mark.parametrize("source", ["folder", "git"])
def test_the_plugin_installs_and_its_skill_runs(hosts, plugin_files, change, tmp_path, host, source):
    origin = from_git(hosts, plugin_files, tmp_path) if source == "git" else plugin_files
    hosts.run(host, "plugin", "marketplace", "add", origin)
    hosts.run(host, "plugin", INSTALL[host], "mergewright@mergewright")
    done = use_skill(hosts, host, f"mergewright:{SKILL}", change.path, "packet --base main --goal Greet")
    assert done["files"] == ["greet.py"]
    offered = set(re.findall(r"- mergewright:([a-z-]+)", hosts.model.requests[0].text))
    assert offered == {folder.name for folder in skills.folders() if (folder / "SKILL.md").exists()}


@both
def test_one_skill_installs_alone_and_runs(hosts, plugin_files, change, host):
    hosts.run(
        "skills", "add", plugin_files, "--skill", SKILL, "-a", "claude-code", "codex", "-y", cwd=change.path
    )
    assert [folder.name for folder in (change.path / ".agents/skills").iterdir()] == [SKILL]
    assert use_skill(hosts, host, SKILL, change.path, "packet --base main --goal Greet")["files"] == [
        "greet.py"
    ]


def test_claude_accepts_the_manifests(hosts, plugin_files):
    for manifest in ("marketplace.json", "plugin.json"):
        hosts.run("claude", "plugin", "validate", "--strict", plugin_files / ".claude-plugin" / manifest)


@both
def test_a_skill_of_an_installed_plugin_can_be_bound(hosts, repo, tmp_path, host):
    plugin = GitRepo(tmp_path / "other")
    listed = {"name": "other", "owner": {"name": "x"}, "plugins": [{"name": "other", "source": "./"}]}
    plugin.write({".claude-plugin/marketplace.json": listed, ".claude-plugin/plugin.json": {"name": "other"}})
    write_skill(plugin.path / "skills", "house-style")
    hosts.run(host, "plugin", "marketplace", "add", plugin.path)
    assert "house-style" not in InstalledSkills(repo.path).installed
    hosts.run(host, "plugin", INSTALL[host], "other@other")
    assert "house-style" in InstalledSkills(repo.path).installed


def test_a_review_begun_inside_claude_starts_fresh_claudes(hosts, plugin_files, change):
    script = f"python3 {plugin_files}/skills/{SKILL}/scripts/run.py"

    def turn(request):
        if "StructuredOutput" in request.tools:
            return Answer(
                {
                    "lens": request.schema["properties"]["lens"]["enum"][0],
                    "head": change.sha(),
                    "findings": [],
                }
            )
        return Say("Done.")

    hosts.model.play(Shell(f"{script} start --base main --goal Greet --check true --json 2>/dev/null"), turn)
    hosts.run("claude", "-p", "The author thinks it is fine.", "--allowedTools=Bash", cwd=change.path)
    done = json.loads(hosts.model.requests[-1].tool_output)
    assert (done["verdict"], done["attested"]) == ("clean", False)
    assert not any("The author thinks" in request.text for request in hosts.model.requests[1:-1])
