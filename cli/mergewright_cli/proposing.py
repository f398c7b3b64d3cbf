"""What `init` should write, and the account of what it ran to find that out."""

import shlex
from dataclasses import dataclass

from mergewright import checks
from mergewright.checks import Checks
from mergewright.config import Config
from mergewright.files import Json
from mergewright.git import Repo
from mergewright_cli import choosing, trial
from mergewright_cli.choosing import Attempt
from mergewright_cli.discovery.model import Project, section
from mergewright_cli.trial import Trial


@dataclass(frozen=True)
class Result:
    section: Json
    lines: list[str]
    is_right: bool = True


def given(repo: Repo, values: Json) -> Result:
    """The user's own commands are right, whatever they do."""
    if why := _why_not_try(repo, []):
        return _untried(values, why)
    commit = trial.base(repo)
    settings = checks.configured(Config(repo), commit)
    return _written(values, [], trial.run(repo, choosing.as_checks(values, settings), commit))


def discovered(repo: Repo, found: list[Project], likeliest: Json) -> Result:
    if why := _why_not_try(repo, found):
        return _untried(likeliest, why)
    commit = trial.base(repo)
    settings = checks.configured(Config(repo), commit)
    made = [choosing.attempts(repo, project, settings, commit) for project in found]
    chosen = [choosing.best(attempts) for attempts in made]
    values = section([attempt.proposal for attempt in chosen])
    lines = [_passed_over(one.trial) for attempts in made for one in attempts if one not in chosen]
    if not all(attempt.is_right for attempt in chosen):
        lines += [line for attempt in chosen for line in _report(attempt.trial)]
        return Result(values, [*lines, "", *_ways_on(chosen)], is_right=False)
    # Several projects are run once more, together, as a ticket will run them.
    seen = trial.run(repo, choosing.as_checks(values, settings), commit) if chosen[1:] else chosen[0].trial
    return _written(values, lines, seen)


def _why_not_try(repo: Repo, found: list[Project]) -> str | None:
    if not trial.may_run(Config(repo)):
        return "`grants` in the config denies `run-code`"
    if not repo.resolve("HEAD"):
        return "the repository has no commit yet"
    for project in found:
        if repo.file(trial.base(repo), project.source) is None:
            return f"{project.source} is not committed on the default branch"
    return None


def _untried(values: Json, why: str) -> Result:
    return Result(values, [f"Not tried, since {why}. To run them later: mergewright doctor"])


def _passed_over(seen: Trial) -> str:
    return "\n  ".join(["Tried, and not chosen, as it did no better:", *seen.commands(), seen.headline()])


def _report(seen: Trial) -> list[str]:
    return ["\n  ".join(["Ran:", *seen.commands(), *seen.account()]), *seen.lacks]


def _written(values: Json, before: list[str], seen: Trial) -> Result:
    lines = [*before, *_report(seen)]
    if seen.needs_mending:
        what = "Give the tests what they lack" if seen.works else "Mend that"
        lines.append(f"{what} before the first ticket. `mergewright doctor` runs the checks again.")
    if seen.works and seen.base.failing:
        lines.append("A test that fails on the base holds up no ticket: it is excused, and named.")
    return Result(values, lines)


def _ways_on(chosen: list[Attempt]) -> list[str]:
    wrong = ", ".join(attempt.proposal.project.source for attempt in chosen if not attempt.is_right)
    lines = [
        f"Wrote nothing, since no command ran the tests of {wrong}. Mend the cause and run init again, "
        f"or give the commands, which are then written whatever they do:\n  {_command_for(chosen)}"
    ]
    if right := [attempt for attempt in chosen if attempt.is_right]:
        lines.append(f"To check only the other projects:\n  {_command_for(right)}")
    return lines


def _command_for(chosen: list[Attempt]) -> str:
    wanted = choosing.as_checks(section([attempt.proposal for attempt in chosen]), Checks())
    words = ["mergewright", "init"]
    if wanted.setup:
        words += ["--setup", shlex.join(wanted.setup)]
    for command in wanted.commands:
        words += ["--check", shlex.join(command)]
    return shlex.join(words)
