"""Seeing a pull request through, top to bottom. Other workflows embed `babysit`."""

import argparse
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path

from mergewright import checks as project_checks
from mergewright import files
from mergewright.checks import Checks
from mergewright.codec import UNTYPED
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.github import project as projects
from mergewright.github import pulls
from mergewright.github.project import Project
from mergewright.review.change import Change
from mergewright.steps.model import Outcome, Start
from mergewright.steps.run import Run
from mergewright_pr import ledger, settings, turns, verdict
from mergewright_pr.case import Case, Hooks
from mergewright_pr.settings import GRANTS
from mergewright_pr.verdict import Watched
from mergewright_pr.watch import Watch

__all__ = ["GRANTS", "Hooks", "Watched", "babysit"]


def babysit(
    run: Run,
    project: Project,
    number: int,
    *,
    policy: str,
    checks: Checks,
    change: Change | None = None,
    review: Json | None = None,
    method: str | None = None,
    base: str | None = None,
    hooks: Hooks | None = None,
) -> Watched:
    """`review` is one that stands already; `base` is the branch that it must target."""
    configured = settings.load(run.config, run.state.request.get("trusted"))
    case = Case(
        run, project, number, policy, configured, checks, change, method, base, hooks or Hooks(), review
    )
    for index in count(1):
        turn = run.scope(f"turn-{index}")
        resumed = turn.recall("task") is not None
        task = turn.once("task", UNTYPED, Watch(case).until_due)
        if task["do"] == "end":
            break
        case.remember(turn.once("result", UNTYPED, partial(turns.take, case, turn, task, resumed)))
    return verdict.watched(case, task)


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    project, pull = pulls.named(repo, args.pr, args.repo)
    pulls.fetch(repo, project, pull)
    config, trusted = Config(repo), pull.base_tip or repo.commit("HEAD")
    settings.load(config, trusted)
    if args.method and args.policy != "merge_when_ready":
        raise Usage("--method goes with --policy merge_when_ready.")
    data = {
        "project": asdict(project),
        "number": pull.number,
        "policy": args.policy,
        "method": args.method,
        "base": pull.base if args.policy == "merge_when_ready" else None,
        # So that "get it ready", then "merge it", is one review.
        "review": None if args.fresh else files.load(_review_file(repo, project, pull.number)),
        "trusted": trusted,
        "checks": asdict(project_checks.configured(config, trusted, args)),
    }
    here = projects.locate(repo)
    subject = str(pull.number) if here in (None, project) else f"{project}-{pull.number}"
    return Start(subject, f"{project}#{pull.number}: {pull.title}", data, ("run-code",) * pull.mine)


def body(run: Run, data: Json) -> Outcome:
    asked = {key: data[key] for key in ("policy", "method", "base", "review")}
    watched = babysit(
        run, Project(**data["project"]), data["number"], checks=Checks(**data["checks"]), **asked
    )
    if watched.review:
        files.save(_review_file(run.repo, Project(**data["project"]), data["number"]), watched.review)
    record = files.save(run.folder / "result.json", watched.json())
    pull = watched.pull
    facts: Json = {
        "url": pull.url,
        "head": pull.head,
        "merge_commit": pull.merge_commit,
        "checks": watched.checks,
    }
    facts |= {"reviewed": bool(watched.review), "notes": watched.notes, "result": str(record)}
    code = int(watched.status == "closed" and data["policy"] != "watch_until_closed")
    return Outcome(watched.status, watched.describe(), facts | {"report": watched.describe()}, code)


def _review_file(repo: Repo, project: Project, number: int) -> Path:
    return ledger.folder(repo.state, project, number) / "review.json"
