import contextlib
import io
import json
import sys

import pytest

from evals import CORPUS
from evals.__main__ import app
from support.commands import Done

# A scripted reviewer and judge. It finds the fault of FAULTY, proves it, and raises one false alarm.
ADAPTER = """\
import json, pathlib, sys
request = json.load(sys.stdin)
with open(sys.argv[1], "a") as log:
    print(json.dumps(request), file=log)
tree, keys = pathlib.Path(request["cwd"]), request["schema"]["properties"]
concern = "A job that asks for no repeats gets three."
answer = {"findings": []}
if request["kind"] == "adjudicate":
    answer = dict.fromkeys(keys, True)
elif request["kind"] == "judge":
    issues = request["prompt"].split("\\n\\n")
    answer = {key: any(i.startswith(key.split("-")[0]) and "falsy" in i for i in issues) for key in keys}
elif request["kind"] == "review" and (tree / "rooms.py").exists():
    said = {"concern": "Racy.", "proposed_change": "Lock.", "holds_merge": True}
    answer["findings"] = [{"path": "rooms.py", "line": 8, **said}]
elif request["kind"] == "lens":
    answer |= {"lens": keys["lens"]["enum"][0], "head": (tree / ".git/HEAD").read_text().strip()}
    if (tree / "jobs.py").exists():
        code = "import jobs; print('got', jobs.options(0)['retries']); raise SystemExit(1)"
        answer["findings"] = [{
            "severity": "blocking", "confidence": "high", "rule": "Zero", "concern": concern,
            "impact": "Paid twice.", "proposed_change": "Test for None.",
            "evidence": [{"path": "jobs.py", "line": 7, "quote": "retries or chosen"}],
            "reproducer": {"command": [sys.executable, "-S", "-c", code], "expect": "got 3"},
        }]
json.dump(answer | {"_meta": {"cost_usd": 0.25, "tokens": 100}}, sys.stdout)
"""


class Evaluator:
    """Two cases of the corpus, one faulty and one clean, and the evaluator's command line."""

    def __init__(self, folder):
        self.folder, self.cases, self.out = folder, folder / "cases", folder / "out"
        self.cases.mkdir()
        self.faulty, self.clean = (
            self.add(name) for name in ("merged-defaults-two-faults", "half-open-booking")
        )
        (folder / "adapter.py").write_text(ADAPTER)
        self.adapter = f"{sys.executable} -S {folder}/adapter.py {folder}/requests.log"

    def add(self, name):
        path = self.cases / f"{name}.yaml"
        path.write_text((CORPUS / path.name).read_text())
        return path

    def __call__(self, *args):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = app().main(list(map(str, args)))
        return Done(code, out.getvalue(), err.getvalue())

    def review(self, *args, out=None):
        return self("review", *args, "--cases", self.cases, "--out", out or self.out, "--json")

    def requests(self):
        return list(map(json.loads, (self.folder / "requests.log").read_text().splitlines()))


@pytest.fixture
def evaluator(tmp_path_factory):
    return Evaluator(tmp_path_factory.mktemp("evaluator"))
