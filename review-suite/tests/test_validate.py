import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from mergewright.errors import Invalid
from mergewright.git import Repo
from mergewright.review import standing, validation
from mergewright.review.evidence import SLACK, Quotes
from mergewright.review.result import Review
from support import ROOT
from support.commands import call, play
from support.reviewing import confirm, faulty_branch, finding, only

ARGS = ("--base", "main", "--goal", "Name the count")


@pytest.fixture
def packet(repo):
    faulty_branch(repo, {})
    return Path(call("review-code-change", "packet", *ARGS, "--json", cwd=repo.path).json["packet"])


def answer(repo, *findings, **more):
    return json.dumps({"lens": "correctness", "head": repo.sha(), "findings": list(findings), **more})


def pair(packet, text):
    result = packet.with_name("answer.json")
    result.write_text(text)
    return validation.pair(packet, result)


def test_the_script_exits_0_for_a_valid_pair_1_for_an_invalid_one_and_2_without_a_file(
    repo, packet, tmp_path
):
    (tmp_path / "good").write_text(answer(repo, finding()))
    (tmp_path / "bad").write_text(answer(repo, finding("nope.py", 9999)))
    script = [sys.executable, ROOT / "review-suite/scripts/validate.py", "pair", packet]

    done = [
        subprocess.run([*script, name], cwd=tmp_path, capture_output=True) for name in ("good", "bad", "x")
    ]

    assert [run.returncode for run in done] == [0, 1, 2]
    assert b"nope.py" in done[1].stderr


def test_invented_evidence_is_named(repo, packet):
    good = answer(repo, finding())
    cases = {
        "not the commit under review": good.replace(repo.sha(), "a" * 40),
        "no file nope.py": answer(repo, finding("nope.py", 9999)),
        "is not in stats.py": answer(repo, finding(quote="return total")),
        "is at line 3": answer(repo, finding(line=9999)),
        "the quote ' '": answer(repo, finding(quote=" ")),
        "no file ../stats.py": answer(repo, finding("../stats.py")),
        "half a character": answer(repo, finding("\ud800")),
        "Extra data": f"{good}\n```json\n{answer(repo)}\n```",
        "the quote 'stats.py'": answer(repo, finding(quote="stats.py")),
        "duplicate key": good[:-1] + ', "findings": []}',
        "did you mean 'severity'": good.replace("severity", "severty"),
        "no finding says how": answer(repo, symbols=[{"name": "mean", "users_agree": False}]),
        "invalid": answer(repo, verdict="clean"),
    }
    for cause, text in cases.items():
        with pytest.raises(Invalid, match=cause):
            pair(packet, text)


def test_answers_as_models_write_them_are_read_normally(repo, packet):
    good = answer(repo, finding())
    loose = answer(repo, finding(line="5", quote="  return  sum(values)\n/ count", severity="Blocking"))
    variants = [
        "\ufeff" + good,
        f"```json\n{good}\n```",
        f"Here it is:\r\n```\r\n{good}\r\n```\r\nDone.",
        loose,
        loose.replace("\\n", "\n\t"),
        answer(repo, finding(f"{repo.path}/.mergewright/runs/r/work/w/trees/correctness/stats.py")),
    ]

    for text in variants:
        (found,) = pair(packet, text)["findings"]
        assert (found["severity"], found["evidence"][0]["line"]) == ("blocking", 3)


def test_removed_code_is_quoted_from_the_base(repo, packet):
    (found,) = pair(packet, answer(repo, finding(line=2, quote="if not values:")))["findings"]

    assert found["evidence"][0]["side"] == "base"


def test_a_change_with_no_text_can_be_cited(repo):
    base = repo.sha()
    repo.commit({"key.p12": b"\0\1", "empty": ""})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{base},lib")
    repo.git("commit", "-m", "Add a submodule")
    quotes = Quotes(Repo.find(repo.path), base, repo.sha())

    cited = {"key.p12": "key.p12", "empty": "empty", "lib": f"Subproject commit {base}"}
    assert quotes.anchored([finding(path, 1, quote) for path, quote in cited.items()])
    with pytest.raises(Invalid, match="quote its path"):
        quotes.anchored([finding("key.p12", 1, "PRIVATE KEY")])


def test_a_packet_that_git_does_not_bear_out_is_invalid(repo, packet):
    true = packet.read_text()
    cases = {
        "not a commit": true.replace(repo.sha("main"), "b" * 40),
        "not the diff": true.replace("count = len", "total = len"),
    }
    for cause, text in cases.items():
        packet.write_text(text)
        with pytest.raises(Invalid, match=cause):
            pair(packet, answer(repo))


def test_a_whole_result_must_have_earned_its_verdict(repo):
    faulty_branch(repo)
    lens = only("correctness", finding())
    done = play("review-code-change", "start", *ARGS, cwd=repo.path, lens=lens, verify=confirm).json
    packet, result = Path(done["packet"]), json.loads(Path(done["result"]).read_text())
    assert pair(packet, json.dumps(result))["verdict"] == "changes_required"

    hidden = [{**result["findings"][0], "status": "refuted"}]

    def set_aside(status, *evidence):
        ruled = {"ruling": status, "reason": "So.", "evidence": list(evidence)}
        return {"findings": [{**hidden[0], "status": status, "ruling": ruled}]}

    cases = {
        "it is changes_required": {},
        "quote the code that shows it wrong": set_aside("refuted"),
        "no file nope.py": set_aside("refuted", *finding("nope.py")["evidence"]),
        "only for simplifications": set_aside("unsafe"),
        "status in the packet is passed": {"checks": {**result["checks"], "status": "waived"}},
        "no ruling makes it refuted": {"findings": hidden},
        "did not review all of this head: correctness": {"findings": [], "lenses": result["lenses"][1:]},
    }
    for cause, edit in cases.items():
        with pytest.raises(Invalid, match=cause):
            pair(packet, json.dumps({**result, "verdict": "clean", **edit}))


def test_any_true_quote_near_its_line_is_moved_to_it(repo):
    dice = random.Random(1)
    lines = [dice.choice(["", f"\tv{n}_ = {n};", f"  call(v{n}_)\r", f"é\f{n}_;"]) for n in range(200)]
    head = repo.commit({"a.txt": "\n".join(lines)})
    quotes = Quotes(Repo.find(repo.path), head, head)

    for true in (n for n, line in enumerate(lines, 1) if line):
        quote = "\n".join(lines[true - 1 : true + dice.randrange(3)])
        cited = finding("a.txt", max(1, true + dice.randint(-SLACK, SLACK)), quote)
        assert quotes.anchored([cited])[0]["evidence"][0]["line"] == true


@pytest.mark.parametrize(
    ("moved", "stands"),
    [
        ({"docs/far.txt": "unrelated\n"}, True),
        ({"lib/total.py": "# A note\n\n\n\n\n\ndef grand_total(rows):\n    return 0\n"}, False),
        ({"app/new.py": "from lib.total import grand_total\n\ngrand_total([])\n"}, False),
    ],
    ids=["elsewhere", "its own file", "a new user"],
)
def test_a_review_outlives_only_a_rebase_that_cannot_matter(repo, moved, stands):
    repo.commit({"lib/total.py": "\n\n\n\n\n\ndef grand_total(rows):\n    return 0\n"})
    repo.branch("feature", {"lib/total.py": "\n\n\n\n\n\ndef grand_total(rows, tax):\n    return 0\n"})
    review = play("review-code-change", "start", *ARGS, "--no-checks", cwd=repo.path).json
    repo.git("checkout", "-q", "main")
    repo.commit(moved)
    repo.git("rebase", "-q", "main", "feature")

    assert (
        standing.still_stands(Repo.find(repo.path), Review.read(review), repo.sha("main"), repo.sha())
        is stands
    )
