"""A small shop with a ticket, and a scripted author for it."""

import sys
from pathlib import Path

from support.commands import call, play
from support.repos import GitRepo

SKILL = "implement-ticket"
MERGE = ("--grant", "merge,merge-attested")
BRANCH = "mergewright/ticket-7"
PYTHON = [sys.executable, "-S"]
CHECKS = {"checks": {"full": [*PYTHON, "-m", "tests.test_total"]}}
GOAL = "A discount larger than the order makes the total negative. It should be zero."
CRITERION = "`total([5], discount=9)` is 0."
BEFORE = "def total(prices, discount=0):\n    return sum(prices) - discount\n"
AFTER = "def total(prices, discount=0):\n    return max(sum(prices) - discount, 0)\n"
OLD_TEST = "import shop\n\nassert shop.total([2, 3], discount=1) == 4\n"
NEW_TEST = "import shop\n\nassert shop.total([5], discount=9) == 0, 'negative total'\n"
CHANGE = {"shop.py": AFTER, "tests/test_floor.py": NEW_TEST}
TEST = {
    "criteria": [1],
    "kind": "test",
    "command": [*PYTHON, "-m", "tests.test_floor"],
    "tests": ["tests/test_floor.py"],
}


def body(*criteria):
    return f"{GOAL}\n\n## Acceptance criteria\n\n" + "".join(
        f"- {text}\n" for text in criteria or [CRITERION]
    )


def ticket(*criteria, matter=""):
    return f"---\ntitle: Never charge less than nothing\nstatus: open\n{matter}---\n{body(*criteria)}"


def project(repo, **more):
    files = {"shop.py": BEFORE, "tests/test_total.py": OLD_TEST, "mergewright.yaml": CHECKS}
    repo.commit({**files, "tickets/7.md": ticket(), **more}, "Open the shop")
    return repo


def writing(files=CHANGE, *evidence, **more):
    """An answerer for `implement` or `revise` that writes these files and offers this evidence."""

    def answer(step):
        GitRepo(step["cwd"]).write(files)
        return {"summary": "Floor the total at zero", "evidence": list(evidence or [TEST]), **more}

    return answer


def drafting(*criteria, **more):
    """An answerer for `draft`. A criterion is its text, or its text and its quote."""
    pairs = [one if isinstance(one, tuple) else (one, None) for one in criteria or [CRITERION]]
    listed = [{"text": text, "quote": quote} for text, quote in pairs]
    return lambda step: {"goal": "Floor the total.", "criteria": listed, **more}


def deliver(repo, *options, name="7", **answers):
    return play(SKILL, "start", name, *options, cwd=repo.path, **{"implement": writing(), **answers})


def command(repo, *args):
    return call(SKILL, *args, "--json", cwd=repo.path)


def brief(done, kind):
    """The brief of the open step, which must be of this kind."""
    (step,) = [step for step in done.json["steps"] if step["kind"] == kind]
    return Path(step["brief"]).read_text()


def branches(repo):
    return repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
