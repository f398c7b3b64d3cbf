import json

import pytest

from evals.curation.library import origin_file
from mergewright import files

BY = {"adjudicator": {"name": "a reviewer", "kind": "model"}}
CASES = ["merged-defaults-two-faults", "cursor-skips-ties", "half-open-booking"]
FIGURES = {"label": "pilot", "cases": CASES, "strata": [{}]}


@pytest.fixture
def library(evaluator):
    """Two accepted records on different surfaces, and the rubric change that they support."""
    evaluator.add(CASES[1])
    folder = evaluator.folder / "library"

    def write(kind, name, **changes):
        path = folder / kind / f"{name}.json"
        document = {**(files.load(path) or {}), **changes}
        files.save(path, {key: value for key, value in document.items() if value is not None})

    for name, surface, case in (("one", "options", CASES[0]), ("two", "queries", CASES[1])):
        facts = {"visibility": "public", "summary": "Missed.", "surface": surface, "case": case, **BY}
        write("records", name, disposition="accepted-defect", **facts)
    write("decisions", "edges", outcome="rubric-change", reason="Seen twice.", records=["one", "two"])
    write(
        "decisions",
        "edges",
        controls=[CASES[2]],
        changes="references/rubric.md",
        before=FIGURES,
        after=FIGURES,
    )
    write.folder = folder
    write.audit = lambda: evaluator("audit-curation", "--library", folder, "--cases", evaluator.cases)
    return write


@pytest.mark.parametrize(
    ("kind", "name", "changes", "problem"),
    [
        ("records", "two", {}, None),
        ("records", "two", {"surface": "Options"}, "different surfaces"),
        ("records", "two", {"case": CASES[0]}, "different surfaces"),
        ("records", "two", {"disposition": "unresolved"}, "different surfaces"),
        ("records", "two", {"disposition": "rejected-false"}, "different surfaces"),
        ("records", "two", {"disposition": "duplicate", "duplicate_of": "one"}, "different surfaces"),
        ("records", "two", {"disposition": "duplicate", "duplicate_of": "one", "adds": "A surface."}, None),
        ("records", "two", {"disposition": "duplicate", "duplicate_of": "two"}, "duplicate_of"),
        ("records", "two", {"adjudicator": None}, "adjudicator"),
        ("decisions", "edges", {"controls": [CASES[0]]}, "negative control"),
        ("decisions", "edges", {"after": None}, "after"),
        ("decisions", "edges", {"after": FIGURES | {"label": "simulation"}}, "simulation"),
        ("decisions", "edges", {"outcome": "repository-instruction"}, "AGENTS.md"),
        ("decisions", "edges", {"outcome": "corpus-case", "records": ["one"]}, None),
    ],
)
def test_a_decision_needs_its_evidence(library, kind, name, changes, problem):
    library(kind, name, **changes)
    done = library.audit()
    assert done.code == bool(problem) and (problem or "") in done.err, done.err


def test_unresolved_records_support_only_doing_nothing(library):
    library("records", "one", disposition="unresolved")
    library("decisions", "edges", outcome="corpus-case", records=["one"])
    assert "support nothing" in library.audit().err
    library("decisions", "edges", outcome="nothing")
    assert library.audit().code == 0


def drafted(evaluator, library, *options):
    checkout = evaluator.folder / "secret-checkout"
    url = "https://git.corp.example/acme/billing-core/pull/7#r1"
    item = {"url": url, "title": "thread by kim", "note": "Rounded twice.", "version": "v", "action": "fixed"}
    dispositions = {"a": item | {"id": "a"}, "check": item | {"id": "check", "version": None}}
    files.save(checkout / ".mergewright/pulls/acme/7/ledger.json", {"dispositions": dispositions})
    return evaluator("draft-records", checkout, "--library", library.folder, *options, "--json").json[
        "records"
    ]


def test_a_draft_is_private_unresolved_and_made_once(evaluator, library):
    (path,) = drafted(evaluator, library)
    record = json.loads(library.folder.joinpath(path).read_text())
    assert (record["disposition"], record["proposed"]) == ("unresolved", "accepted-defect")
    assert library.audit().code == 0
    assert drafted(evaluator, library) == []
    origin_file(library.folder.joinpath(path).stem).unlink()
    assert library.audit().code == 1


@pytest.mark.parametrize(
    "leak", ["In BillingCore.", "ACME's", "git.corp.example", "billing%2Dcore", "PATH", "case"]
)
def test_a_private_source_in_any_public_field_fails_without_being_repeated(evaluator, library, leak):
    drafted(evaluator, library)
    if leak == "case":
        evaluator.faulty.write_text(evaluator.faulty.read_text() + "# From billing_core\n")
    else:
        library(
            "decisions", "edges", reason=leak.replace("PATH", str(evaluator.folder / "secret-checkout/a.py"))
        )
    done = library.audit()
    assert done.code == 1 and "private record" in done.err
    assert "billing" not in done.err.lower()


def test_a_decision_takes_its_figures_from_two_evaluations(evaluator, library):
    (library.folder / "decisions/edges.json").unlink()
    before, other = evaluator.folder / "before", evaluator.folder / "other"
    for out, model in ((before, "m"), (other, "n")):
        evaluator(
            "review",
            evaluator.adapter,
            "--arm",
            "skill",
            "--model",
            model,
            "--cases",
            evaluator.faulty,
            "--out",
            out,
        )

    def decide(later):
        chosen = (
            "--outcome",
            "corpus-case",
            "--reason",
            "Once.",
            "--record",
            "one",
            "--library",
            library.folder,
        )
        return evaluator(
            "decide", "zero", *chosen, "--before", before, "--after", later, "--cases", evaluator.cases
        )

    assert "differs in model" in decide(other).err
    assert decide(before).code == 0
    stored = files.load(library.folder / "decisions/zero.json")
    assert stored["after"]["strata"][0]["figures"]["recall"]["value"] == 0.5
    assert library.audit().code == 0
