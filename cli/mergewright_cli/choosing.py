"""Trying a project's candidates in turn, to find the one that runs its tests best."""

from dataclasses import dataclass, replace

from mergewright.checks import Checks
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.text import progress
from mergewright_cli import trial
from mergewright_cli.discovery.model import Candidate, Project, Proposal, section
from mergewright_cli.trial import Trial


@dataclass(frozen=True)
class Attempt:
    proposal: Proposal
    trial: Trial

    @property
    def is_right(self) -> bool:
        """A command that fails for want of `.env` is still the right command."""
        return self.trial.works or self.trial.absent.explains_failure

    @property
    def merit(self) -> tuple[bool, bool, int, bool, bool]:
        seen = self.trial
        return seen.base.green, seen.works, seen.base.passed, self.is_right, seen.set_up


def as_checks(values: Json, settings: Checks) -> Checks:
    """What a ticket will run once these are written. `settings` has the user's `timeout` and `env`."""
    commands = [values["full"], *values.get("extra", ())]
    return replace(settings, setup=values.get("setup", settings.setup), commands=commands)


def attempts(repo: Repo, project: Project, settings: Checks, commit: str) -> list[Attempt]:
    """Red tests may only lack a build or a library, so it goes on until all pass."""
    made: list[Attempt] = []
    for candidate in project.candidates:
        if not _is_worth_trying(candidate, made):
            continue
        proposal = Proposal(project, candidate)
        progress(f"Trying for {project.source}: {' && '.join([*candidate.setup, candidate.check])}")
        seen = trial.run(repo, as_checks(section([proposal]), settings), commit)
        made.append(Attempt(proposal, seen))
        progress(seen.headline())
        if seen.base.green:
            break
    return made


def best(made: list[Attempt]) -> Attempt:
    """Of equals, the first, which is the likeliest."""
    return max(made, key=lambda attempt: attempt.merit)


def _is_worth_trying(candidate: Candidate, made: list[Attempt]) -> bool:
    usual = (attempt for attempt in made if not attempt.proposal.candidate.last_resort)
    if candidate.last_resort and any(attempt.trial.works for attempt in usual):
        return False
    failed_setups = (attempt.proposal.candidate.setup for attempt in made if not attempt.trial.set_up)
    return not any(steps and candidate.setup[: len(steps)] == steps for steps in failed_setups)
