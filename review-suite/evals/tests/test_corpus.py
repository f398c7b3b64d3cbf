import json
from collections import Counter

import pytest

from evals import CORPUS, audit, cases, closure, matching, stage
from evals.matching import Claim


def test_the_corpus_covers_each_lens_and_a_third_is_clean():
    loaded = cases.load([CORPUS]).values()
    total = Counter(case.subject.skill for case in loaded)
    clean = Counter(case.subject.skill for case in loaded if not case.expected)
    assert len(total) == 3 and total.total() >= 24
    assert all(3 * clean[skill] >= total[skill] for skill in total)


def test_the_audit_passes_a_sound_case_and_names_each_planted_leak(evaluator):
    evaluator.clean.unlink()
    assert evaluator("audit", "--cases", evaluator.cases).code == 0

    comment = "# RETRIES=0 is falsy and falls back to the default of 3, so a job that\n"
    comment += "    # must run at most once is retried."
    text = evaluator.faulty.read_text().replace(
        "    import unittest\n", f"    {comment}\n    import unittest\n"
    )
    text = text.replace("goal: ", "provenance: [ticket 4711]\ngoal: For ticket 4711. ")
    evaluator.faulty.write_text(text.replace("lines: [7, 7]", "lines: [70, 70]").replace("== 0", "== 3"))
    (case,) = cases.load([evaluator.cases]).values()
    frozen = evaluator.folder / closure.freeze(case.subject.skill, evaluator.folder)

    found = "\n".join(audit.problems(case, None, frozen))

    for sign in ("a label", "test_jobs.py", "its provenance", "the history", "no line 70", "does not fail"):
        assert sign in found


def test_the_audit_finds_a_later_object(tmp_path):
    repo = stage.build(cases.Subject(before={"a": "1"}, after={"a": "2"}), None, tmp_path / "project")
    assert not audit.later_history(repo)
    repo.git("hash-object", "-w", "--stdin", stdin=b"the fix")
    assert audit.later_history(repo)


def test_a_case_cannot_write_outside_its_tree(evaluator):
    evaluator.clean.write_text(evaluator.clean.read_text().replace("  rooms.py:", "  ../rooms.py:"))
    done = evaluator("audit", "--cases", evaluator.cases)
    assert done.code == 2 and "../rooms.py" in done.err


ISSUE = Claim("The cache key omits the account, so totals leak between accounts.", (("a.py", 10, 12),))


@pytest.mark.parametrize(
    ("text", "place", "verdict"),
    [
        ("Totals leak between accounts: the cacheKey omits the account.", ("a.py", 14, 14), True),
        ("Totals leak between accounts: the cacheKey omits the account.", ("b.py", 10, 10), None),
        ("One customer sees another's invoice.", ("a.py", 11, 11), None),
        ("The import is unused.", ("a.py", 90, 90), False),
    ],
)
def test_only_place_and_words_together_make_a_match_without_a_judge(text, place, verdict):
    assert matching.settled(ISSUE, Claim(text, (place,))) is verdict


def test_agreement_keeps_each_pull_request_in_one_split(evaluator):
    same = {"expected": "The lock is never released.", "finding": "The lock is never released on errors."}
    row = {"matched": [same], "missed": ["Wrong currency symbol."], "unmatched_findings": []}
    data = evaluator.folder / "matches.jsonl"
    data.write_text("".join(json.dumps({"pr": f"pull/{n // 2}", **row}) + "\n" for n in range(20)))

    halves = [
        evaluator("agreement", data, "--split", split, "--out", evaluator.out, "--json").json[
            "agreement on those"
        ]
        for split in ("tuning", "held-out")
    ]

    assert sum(half["chances"] for half in halves) == sum(half["hits"] for half in halves) == 20
