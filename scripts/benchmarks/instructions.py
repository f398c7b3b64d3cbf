"""The instruction bytes and commands that each workflow costs, counted over the tests' scenarios."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from mergewright.git import Repo
from mergewright.steps import view
from mergewright.steps.store import every
from scripts.benchmarks.support import ROOT, from_tests

STORIES = {
    "test_a_refuted_finding_is_listed": "Review, with a verifier",
    "test_a_false_finding_is_contested": "Fix loop, with a verifier and a contested finding",
    "test_a_red_check_and_two_comments": "Pull request, red check and comments to merged",
    "test_a_branch_becomes_a_reviewed_chain": "Branch to a reviewed chain",
    "test_a_ticket_is_merged_marked_done": "Local ticket to merged",
    "test_an_issue_is_merged_closed": "GitHub issue to a merged pull request",
    "test_six_children_run_to_closeout[github]": "Epic of six, with carving and a red check",
}
_DATA = re.compile(r"(?ms)^(`{3,}).*?^\1$")
_VARYING = re.compile(r"/\S+|\b[0-9a-f]{4,}\b|\d+")


class Meter:
    """Each line of ours counts once. Fenced text is the user's or a model's, and does not count."""

    def __init__(self) -> None:
        self.rows: dict[str, str] = {}

    @pytest.fixture(autouse=True)
    def metered(self, request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
        commands, skills, texts = from_tests("support.commands"), set(), []
        kinds: set[tuple[str, str, bool]] = set()
        rounds = []  # of fresh steps; the main agent follows each with one `next`
        plain = commands.carry_out

        def carry_out(skill: str, args: list[str], cwd: Path) -> Any:
            skills.add(skill)
            done, before = plain(skill, args, cwd), set(kinds)
            for store in every(Repo.find(cwd)):
                steps = store.load().steps
                texts.extend([view.for_agent(store).text] if steps else [])
                texts.extend(path.read_text("utf-8") for path in store.folder.glob("steps/*/brief.md"))
                kinds.update((store.id, step.id, step.fresh) for step in steps)
            rounds.append(any(fresh for _, _, fresh in kinds - before))
            return done

        monkeypatch.setattr(commands, "carry_out", carry_out)
        yield
        lines = {_VARYING.sub("", line): line for text in texts for line in _DATA.sub("", text).splitlines()}
        size = sum(len(line.encode()) + 1 for line in lines.values())
        size += sum((ROOT / "skills" / skill / "SKILL.md").stat().st_size for skill in skills)
        fresh = sum(step[2] for step in kinds)
        title = next(title for name, title in STORIES.items() if request.node.name.startswith(name))
        self.rows[title] = f"{size / 1000:.1f} KB | {1 + len(kinds) - fresh + sum(rounds)} | {fresh}"

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if item.name.startswith(tuple(STORIES))]


def main() -> None:
    meter = Meter()
    if pytest.main([str(ROOT / "skills"), "-qq", "--no-header"], plugins=[meter]):
        raise SystemExit("A scenario failed.")
    print("| Workflow | Instructions | Main agent's commands | Steps for fresh agents |\n|---|--:|--:|--:|")
    for title in STORIES.values():
        print(f"| {title} | {meter.rows[title]} |")
