"""A snapshot, with what the gate makes of it."""

from dataclasses import dataclass

from mergewright.git import Repo
from mergewright.github.project import Project
from mergewright.github.pulls import Pull
from mergewright_pr import decisions
from mergewright_pr.decisions import Decisions
from mergewright_pr.gate import conditions
from mergewright_pr.gate.blockers import Blocker, Kind
from mergewright_pr.github import snapshot
from mergewright_pr.github.model import Check, Snapshot
from mergewright_pr.reading import feedback
from mergewright_pr.reading.feedback import Item
from mergewright_pr.settings import Settings


@dataclass(frozen=True)
class View:
    snapshot: Snapshot
    decisions: Decisions
    items: list[Item]
    checks: list[Check]  # those that must pass
    blockers: list[Blocker]

    @classmethod
    def of(cls, seen: Snapshot, decided: Decisions, settings: Settings) -> "View":
        items = feedback.items(seen, decided, settings)
        checks = conditions.counted_checks(seen, settings)
        return cls(seen, decided, items, checks, conditions.blockers(seen, items, decided, settings))

    @classmethod
    def read(cls, repo: Repo, project: Project, number: int, settings: Settings) -> "View":
        seen = snapshot.read(project, number)
        return cls.of(seen, decisions.load(decisions.folder(repo.state, project, number)), settings)

    @property
    def pull(self) -> Pull:
        return self.snapshot.pull

    @property
    def kinds(self) -> set[Kind]:
        return {blocker.kind for blocker in self.blockers}

    @property
    def checks_summary(self) -> str:
        return conditions.checks_summary(self.snapshot, self.checks)
