"""Reading an `Order` from the command line of `start` and `run`."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from mergewright import checks
from mergewright.config import Config
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright.steps.model import Start
from mergewright_carve import settings
from mergewright_carve.chain import chains
from mergewright_carve.plan import plans
from mergewright_carve.plan.branch import lasting_name, source_name, tip_of
from mergewright_carve.plan.plans import Plan
from mergewright_carve.request import options
from mergewright_carve.request.order import Order, Until
from mergewright_pr import settings as pull_settings

GRANTS = pull_settings.GRANTS


class _Authority(NamedTuple):
    until: Until
    grants: tuple[str, ...]  # that naming it gives


_AUTHORITIES = {
    "decompose-only": _Authority(Until.CHAIN, ()),
    "publish": _Authority(Until.PRS, ("push", "open-pr")),
    "merge-and-propagate": _Authority(Until.MERGED, ("push", "open-pr", "merge")),
}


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
    parser.add_argument("--method", choices=pull_settings.METHODS)


def prepare(args: argparse.Namespace, repo: Repo) -> Start:
    plan = _given_plan(args)
    named = plan.source if plan else args.source
    source = source_name(repo, named) if named else chains.current_source(repo, args.remote)
    base = lasting_name(repo, plan.base if plan else _base(args, repo, source))
    trusted = tip_of(repo, base)
    config = Config(repo)
    wanted = checks.configured(config, trusted, args)
    if not (wanted.commands or wanted.waived):
        raise Usage(checks.NONE_CONFIGURED)
    authority = _authority(args)
    order = Order(
        base,
        source,
        args.goal,
        checks=wanted,
        until=Until.PLAN if args.plan_only else authority.until,
        remote=args.remote,
        plan=plan,
        changesets=args.changesets,
        max_lines=args.max_lines,
        edit=not args.no_edit,
        compare=options.compare(args, config, trusted),
        merge_through=args.merge_through or settings.MAX_CHANGESETS,
        method=args.method,
    )
    request = {"order": asdict(order), "trusted": trusted}
    return Start(source, f"Carve {source}", request, ("run-code", *authority.grants), reuse=True)


def _given_plan(args: argparse.Namespace) -> Plan | None:
    if not args.plan:
        return None
    plan = plans.read(args.plan)
    if args.base not in (None, plan.base) or args.source not in (None, plan.source):
        raise Usage(f"{args.plan} is a plan for {plan.source} on {plan.base}. Leave out --source and --base.")
    return plan


def _base(args: argparse.Namespace, repo: Repo, source: str) -> str:
    if args.base:
        return str(args.base)
    existing = chains.read(repo, source, args.remote)
    return existing.stamp.base if existing.layers else repo.default_branch()


def _authority(args: argparse.Namespace) -> _Authority:
    """Without --authority, the grants decide how far to go, and imply no others."""
    if args.authority:
        return _AUTHORITIES[args.authority]
    if "merge" in args.grant:
        return _Authority(Until.MERGED, ())
    if "open-pr" in args.grant:
        return _Authority(Until.PRS, ())
    return _Authority(Until.CHAIN, ())
