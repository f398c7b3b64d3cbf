"""Seeing a pull request through, top to bottom. Other workflows embed `babysit`."""

import argparse
from dataclasses import dataclass
from functools import partial
from itertools import count

from mergewright import checks as project_checks
from mergewright import codec, files
from mergewright.checks import Checks
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.github import project as projects
from mergewright.github import pulls
from mergewright.github.project import Project
from mergewright.review.change import Change
from mergewright.review.result import Review
from mergewright.steps.model import Outcome, Start
from mergewright.steps.run import Run
from mergewright_pr import decisions, last_review, migration, settings
from mergewright_pr.job import Hooks, Job, TurnResult
from mergewright_pr.reporting import ending
from mergewright_pr.reporting.ending import End, Watched, WatchStatus
from mergewright_pr.settings import GRANTS, MergeMethod, Policy
from mergewright_pr.turns import taking
from mergewright_pr.turns.tasks import Task
from mergewright_pr.watch import Watch

__all__ = ["GRANTS", "Hooks", "Policy", "WatchStatus", "Watched", "babysit"]


@dataclass(frozen=True)
class Request:
    """What `start` or `run` asked for."""

    project: Project
    number: int
    policy: Policy
    method: MergeMethod | None
    base: str | None
    review: Json | None  # as `last_review` stored it, maybe under other rules
    trusted: str
    checks: Checks


def babysit(
    run: Run,
    project: Project,
    number: int,
    *,
    policy: Policy,
    checks: Checks,
    change: Change | None = None,
    review: Review | None = None,
    method: str | None = None,
    base: str | None = None,
    hooks: Hooks | None = None,
) -> Watched:
    """`review` is one that stands already; `base` is the branch that it must target."""
    job = Job(
        run=run,
        project=project,
        number=number,
        policy=policy,
        settings=settings.load(run.config, run.state.request.get("trusted")),
        checks=checks,
        change=change,
        method=MergeMethod(method) if method else None,
        base=base,
        hooks=hooks or Hooks(),
        review=review,
    )
    run.do("migrated", lambda: migration.lift(run))
    for index in count(1):
        turn, watch = run.scope(f"turn-{index}"), Watch(job)
        task: Task | End = turn.once("task", Task | End, watch.until_due)
        if isinstance(task, End):
            return ending.watched(job, task)
        take = partial(taking.take, job, turn, task, resumed=not watch.has_run)
        job.remember(turn.once("result", TurnResult, take))
    raise AssertionError("The turns never run out.")


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    project, pull = pulls.named(repo, args.pr, args.repo)
    pulls.fetch(repo, project, pull)
    config, trusted = Config(repo), pull.base_tip or repo.commit("HEAD")
    settings.load(config, trusted)  # A bad config is reported before a run begins.
    policy = Policy(args.policy)
    merges = policy is Policy.MERGE_WHEN_READY
    if args.method and not merges:
        raise Usage("--method goes with --policy merge_when_ready.")
    request = Request(
        project=project,
        number=pull.number,
        policy=policy,
        method=MergeMethod(args.method) if args.method else None,
        base=pull.base if merges else None,
        review=None if args.fresh else last_review.stored(decisions.folder(repo.state, project, pull.number)),
        trusted=trusted,
        checks=project_checks.configured(config, trusted, args),
    )
    is_here = projects.locate(repo) in (None, project)
    return Start(
        subject=str(pull.number) if is_here else f"{project}-{pull.number}",
        title=f"{project}#{pull.number}: {pull.title}",
        data=codec.encode(request),
        grants=("run-code",) if pull.mine else (),
    )


def body(run: Run, data: Json) -> Outcome:
    request = codec.decode(Request, data)
    watched = babysit(
        run,
        request.project,
        request.number,
        policy=request.policy,
        checks=request.checks,
        review=last_review.believed(request.review),
        method=request.method,
        base=request.base,
    )
    if watched.review:
        last_review.save(decisions.folder(run.repo.state, request.project, request.number), watched.review)
    return _outcome(run, request.policy, watched)


def _outcome(run: Run, policy: Policy, watched: Watched) -> Outcome:
    text = watched.describe()
    data = {
        "url": watched.pull.url,
        "head": watched.pull.head,
        "merge_commit": watched.pull.merge_commit,
        "checks": watched.checks,
        "reviewed": bool(watched.review),
        "notes": watched.notes,
        "result": str(files.save(run.folder / "result.json", watched.json())),
        "report": text,
    }
    failed = watched.status is WatchStatus.CLOSED and policy is not Policy.WATCH_UNTIL_CLOSED
    return Outcome(watched.status, text, data, 1 if failed else 0)
