import pytest

from mergewright_ticket.close import lessons
from support import tickets


@pytest.fixture(autouse=True)
def without_learn_skills(monkeypatch, tmp_path):
    """As where it is not installed, which spares each run a process."""
    monkeypatch.setattr(lessons, "SCRIPT", tmp_path / "absent")


@pytest.fixture
def shop(repo):
    return tickets.project(repo)
