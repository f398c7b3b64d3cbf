"""Each reader on its real runner, behind a wrapper: a red test is excused, and hides nothing."""

import os
import sys
from dataclasses import dataclass, field

import pytest

from mergewright.checks import Checks
from mergewright.git import Repo
from mergewright.proof import baseline, comparison, running
from mergewright.proof.results import Outcome
from support.tools import GO_CACHE, NODE_MODULES, RUSTUP_HOME, need


@dataclass
class Project:
    """Its tests: `old` wants OLD to be 1, `sound` wants SOUND to be 1, and one is skipped."""

    tool: str
    command: str  # stops at the first failure, where the runner can
    path: str
    source: str
    old: str
    sound: str
    files: dict = field(default_factory=dict)

    def tests(self, old, sound=1, shift=0):
        source = self.source.replace("OLD", str(old)).replace("SOUND", str(sound))
        return {self.path: "\n" * shift + source}


PYTEST = """\
import pytest
def test_old(tmp_path): assert (OLD, str(tmp_path), object()) == 1
def test_sound(): assert SOUND == 1
def test_other(): pass
@pytest.mark.skip
def test_later(): pass
"""
UNITTEST = """\
import unittest
class T(unittest.TestCase):
    def test_old(self): self.assertEqual(OLD, 1)
    def test_sound(self): self.assertEqual(SOUND, 1)
    def test_other(self): pass
    @unittest.skip("later")
    def test_later(self): pass
"""
EXPECT = """\
describe("sums", () => {
  test("old", () => { expect(OLD).toBe(1) });
  test("sound", () => { expect(SOUND).toBe(1) });
  test("other", () => {});
  test.skip("later", () => {});
});
"""
NODE = """\
const { describe, test } = require("node:test");
const expect = (seen) => ({ toBe: (wanted) => require("assert").strictEqual(seen, wanted) });
"""
GO = """\
package shop
import "testing"
func TestOld(t *testing.T) { if n := OLD; n != 1 { t.Errorf("got %d", n) } }
func TestSound(t *testing.T) { if n := SOUND; n != 1 { t.Errorf("got %d", n) } }
func TestOther(t *testing.T) {}
func TestLater(t *testing.T) { t.Skip() }
"""
RUST = """\
#[test] fn old() { assert_eq!(OLD, 1); }
#[test] fn sound() { assert_eq!(SOUND, 1); }
#[test] fn other() {}
#[test] #[ignore] fn later() {}
"""
PROJECTS = {
    "pytest": Project(
        "pytest", "pytest -x", "test_a.py", PYTEST, "api/test_a.py::test_old", "api/test_a.py::test_sound"
    ),
    "unittest": Project(
        "python", "python -m unittest -f", "test_a.py", UNITTEST, "test_a.T.test_old", "test_a.T.test_sound"
    ),
    "jest": Project(
        "jest",
        "jest --env node --transform {} --no-cache --no-watchman",
        "a.test.js",
        EXPECT,
        "api/a.test.js > sums > old",
        "api/a.test.js > sums > sound",
        {"package.json": "{}"},
    ),
    "vitest": Project(
        "vitest",
        "vitest run --globals --bail 1",
        "a.test.js",
        EXPECT,
        "api/a.test.js > sums > old",
        "api/a.test.js > sums > sound",
    ),
    "node": Project(
        "node",
        "node --test",
        "a.test.js",
        NODE + EXPECT,
        "api/a.test.js > sums > old",
        "api/a.test.js > sums > sound",
    ),
    "go": Project(
        "go",
        "go test -failfast -vet=off ./...",
        "a_test.go",
        GO,
        "shop.TestOld",
        "shop.TestSound",
        {"go.mod": "module shop\n"},
    ),
    "cargo": Project(
        "cargo",
        "cargo test -q --lib",
        "src/lib.rs",
        RUST,
        "shop::old",
        "shop::sound",
        {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'},
    ),
}


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    monkeypatch.setenv("PATH", f"{NODE_MODULES / '.bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    monkeypatch.setenv("GOCACHE", GO_CACHE)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def shell(*scripts):
    return Checks(commands=[["sh", "-c", script] for script in scripts])


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def names(tests):
    return [test["test"] for test in tests]


def compare(repo, wanted, base, files):
    repo.git("checkout", "--quiet", "--detach", base)
    return comparison.compare(Repo.find(repo.path), wanted, base, repo.commit(files)).json()


@pytest.mark.parametrize("name", PROJECTS)
def test_a_red_test_is_excused_and_hides_no_other(repo, name):
    project = PROJECTS[name]
    need(project.tool)
    wanted = shell(f"cd api && {project.command} && echo went on")
    base = repo.commit(under("api", project.files | project.tests(old=2)))

    found = baseline.measure(Repo.find(repo.path), wanted, base)
    head = repo.commit(under("api", project.tests(old=2, sound=3, shift=2)))
    run = running.run_once(Repo.find(repo.path), wanted, head, wanted.commands)
    report = comparison.Comparison.of(run, found).report().json()

    assert (found.broken, found.passed, found.skipped) == (None, 2, 1)
    assert [(test.test, test.path) for test in found.failing] == [(project.old, f"api/{project.path}")]
    assert (names(report["failing_on_base"]), names(report["failing"])) == ([project.old], [project.sound])
    assert report["status"] == "failed"
    log = run.commands[0].output
    assert "went on" in log and "3" in log and '"Action"' not in log


@pytest.mark.parametrize("joint", ["&&", ";"])
def test_an_excuse_hides_no_later_step_of_its_command(repo, joint):
    wanted = shell(f"python -m unittest {joint} test ! -e lint-error")
    base = repo.commit({"test_a.py": UNITTEST.replace("OLD", "2").replace("SOUND", "1")})

    assert compare(repo, wanted, base, {"lint-error": ""})["status"] == "failed"


def test_an_excuse_hides_no_later_command_and_no_other_reason(repo):
    project = PROJECTS["unittest"]
    wanted = shell("python -m unittest", "test ! -e lint-error")
    base = repo.commit(project.tests(old=2))

    sound = compare(repo, wanted, base, project.tests(old=2, shift=3))
    linted = compare(repo, wanted, base, {"lint-error": ""})
    otherwise = compare(repo, wanted, base, project.tests(old=5))

    assert [result["status"] for result in sound["results"]] == ["excused", "passed"]
    assert [result["status"] for result in linted["results"]] == ["excused", "failed"]
    assert (sound["status"], linted["status"], otherwise["status"]) == ("passed", "failed", "failed")


def test_the_same_message_from_another_line_is_another_failure(repo):
    source = "def test_a():\n    a, b = {}\n    assert a == 1\n    assert b == 1\ndef test_b(): pass\n"
    base = repo.commit({"test_a.py": source.format("1, 2")})

    assert compare(repo, shell("pytest"), base, {"test_a.py": source.format("2, 2")})["status"] == "failed"


def test_a_file_that_does_not_load_is_named_if_old_and_blamed_if_new(repo):
    base = repo.commit({"test_a.py": "import absent\n", "test_b.py": "def test_b(): pass\n"})

    old = compare(repo, shell("pytest"), base, {"notes": ""})
    new = compare(repo, shell("pytest"), base, {"test_c.py": "import absent\n"})

    assert old["status"] == "passed" and old["not_checked"][0].startswith("test_a.py fails as a whole")
    assert new["status"] == "failed" and names(new["failing"]) == ["test_c.py"]


@pytest.mark.parametrize(
    ("name", "crash"),
    [
        ("unittest", "class Z(unittest.TestCase):\n    def test_z(self): __import__('os')._exit(1)\n"),
        ("go", 'func TestZ(t *testing.T) { panic("no") }\n'),
        ("cargo", "#[test] fn z() { std::process::abort(); }\n"),
        ("node", 'test("z", () => process.exit(1));\n'),
    ],
    ids=lambda value: value.split()[0],
)
def test_a_crashed_runner_excuses_nothing(repo, name, crash):
    project = PROJECTS[name]
    need(project.tool)
    source = project.tests(old=2)[project.path] + crash
    base = repo.commit({**project.files, project.path: source})
    wanted = shell(project.command)

    run = running.run_once(Repo.find(repo.path), wanted, base, wanted.commands)

    assert run.commands[0].unexplained


def test_hooks_change_neither_what_passes_nor_what_the_tests_start(repo):
    inner = "import unittest\nclass T(unittest.TestCase):\n    def test_inner(self): self.fail()\n"
    outer = (
        "import os, subprocess, sys\n"
        "def test_outer():\n"
        "    assert subprocess.run([sys.executable, '-m', 'unittest', 'inner']).returncode == 1\n"
        "    assert sys.own_start_up and not {'NODE_OPTIONS', 'PYTEST_ADDOPTS'} & set(os.environ)\n"
    )
    own = "import sys\nsys.own_start_up = True\n"
    head = repo.commit({"inner.py": inner, "test_outer.py": outer, "sitecustomize.py": own})
    wanted = shell("pytest -W error", "python -m unittest inner || true")

    run = running.run_once(Repo.find(repo.path), wanted, head, wanted.commands[:1])

    assert run.status == "passed", run.commands[-1].output
    assert [test.id for test in run.commands[0].tests] == ["test_outer.py::test_outer"]
    assert "succeeds although it reports 1 failing test" in run.report().not_checked[0]


def test_a_pytest_that_the_hook_cannot_reach_is_read_from_junit(repo):
    project = PROJECTS["pytest"]
    base = repo.commit(project.tests(old=2))

    report = compare(repo, shell("PYTHONPATH=. pytest"), base, project.tests(old=2, shift=1))

    assert (report["status"], names(report["failing_on_base"])) == ("passed", ["test_a.test_old"])
    assert "could not be made to go on" in report["not_checked"][-1]


def test_only_junit_files_that_the_command_wrote_count(repo):
    xml = (
        '<testsuite><testcase classname="shop.T" name="a"/><testcase classname="shop.T" name="{}">'
        '<failure message="expected 1">at shop.T(T.java:4)</failure></testcase></testsuite>'
    )
    files = {"stale.xml": xml.format("stale"), "fresh.txt": xml.format("b"), "cut.txt": "<testsuite><"}
    script = "import shutil; shutil.copy('fresh.txt', 'TEST-a.xml'); shutil.copy('cut.txt', 'b.xml'); exit(1)"

    run = running.run_once(
        Repo.find(repo.path), Checks([], [[sys.executable, "-c", script]]), repo.commit(files)
    )

    assert {test.id: test.outcome for test in run.commands[0].tests} == {
        "shop.T.a": Outcome.PASSED,
        "shop.T.b": Outcome.FAILED,
    }


def test_the_workers_of_xdist_go_on_too(repo, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    wanted, head = shell("pytest -n1 -x"), repo.commit(PROJECTS["pytest"].tests(old=2))

    run = running.run_once(Repo.find(repo.path), wanted, head, wanted.commands)

    assert (run.commands[0].went_on, run.count(Outcome.PASSED)) == (True, 2)
