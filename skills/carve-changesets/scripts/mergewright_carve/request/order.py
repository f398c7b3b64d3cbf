"""What the carving workflow is asked to do, and reading that from the command line."""

import argparse
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mergewright import checks
from mergewright.checks import Checks
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.steps.model import Start
from mergewright_carve import settings
from mergewright_carve.chain import chains as chain
from mergewright_carve.plan import plans
from mergewright_carve.plan.inventory import lasting_name, source_name, tip_of
from mergewright_carve.request import options
from mergewright_pr import settings as settings_of_pulls

GRANTS = settings_of_pulls.GRANTS
# Where each authority ends, and the grants that it stands for.
_AUTHORITIES = {
    "decompose-only": ("chain", ()),
    "publish": ("prs", ("push", "open-pr")),
    "merge-and-propagate": ("merged", ("push", "open-pr", "merge")),
}


@dataclass(frozen=True)
class Order:
    base: str
    source: str
    goal: str = ""
    criteria: list[str] = field(default_factory=list)
    checks: Checks = field(default_factory=Checks)
    until: str = "chain"  # plan, chain, prs or merged
    closes: str = ""  # trusted markdown for the last pull request
    remote: str = "origin"
    plan: Json | None = None  # in place of a draft
    changesets: int | None = None
    max_lines: int | None = None
    edit: bool = True  # the agent sees the draft, and any repair
    compare: list[str] | None = None  # None for the configured command
    merge_through: int = settings.MAX_CHANGESETS
    method: str | None = None

    @property
    def trunk(self) -> str:
        return chain.trunk_of(self.base, self.remote)

    @classmethod
    def load(cls, data: Json) -> "Order":
        return cls(**{**data, "checks": Checks(**data["checks"])})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_branch(parser)
    options.add_size(parser)
    options.add_proof(parser)
    options.add_remote(parser)
    parser.add_argument("--plan", type=Path, metavar="FILE", help="in place of a draft")
    parser.add_argument("--goal", default="", help="what the whole branch is for, for the reviewers")
    parser.add_argument("--no-edit", action="store_true", help="take the draft and its repairs as they come")
    parser.add_argument("--plan-only", action="store_true", help="stop at a plan whose every prefix passes")
    parser.add_argument("--authority", choices=_AUTHORITIES, help="default: the most that --grant allows")
    parser.add_argument("--merge-through", type=options.positive, metavar="N", help="merge only the first N")
    parser.add_argument("--method", choices=settings_of_pulls.METHODS)


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    plan = plans.read(args.plan) if args.plan else None
    if plan and any(getattr(args, key) not in (None, plan[key]) for key in ("base", "source")):
        raise Usage(
            f"{args.plan} is a plan for {plan['source']} on {plan['base']}. Leave out --source and --base."
        )
    named = plan["source"] if plan else args.source
    source = source_name(repo, named) if named else chain.current_source(repo, args.remote)
    existing = chain.read(repo, source, args.remote)
    base = (
        plan["base"]
        if plan
        else args.base or (existing.stamp.base if existing.layers else repo.default_branch())
    )
    base = lasting_name(repo, base)
    trusted, config = tip_of(repo, base), Config(repo)
    granted = (
        "merge-and-propagate" if "merge" in args.grant else "publish" if "open-pr" in args.grant else None
    )
    until, implied = _AUTHORITIES[args.authority or granted or "decompose-only"]
    wanted = checks.configured(config, trusted, args)
    if not (wanted.commands or wanted.waived):
        raise Usage(checks.NONE_CONFIGURED)
    order = Order(
        base,
        source,
        args.goal,
        checks=wanted,
        until="plan" if args.plan_only else until,
        remote=args.remote,
        plan=plan,
        changesets=args.changesets,
        max_lines=args.max_lines,
        edit=not args.no_edit,
        compare=options.compare(args, config, trusted),
        merge_through=args.merge_through or Order.merge_through,
        method=args.method,
    )
    grants = ("run-code", *(implied if args.authority else ()))
    return Start(source, f"Carve {source}", {"order": asdict(order), "trusted": trusted}, grants, reuse=True)
