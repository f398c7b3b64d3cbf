"""The commands that work on a plan: inventory, plan, repair and create."""

import argparse
from dataclasses import asdict

from mergewright import checks, files
from mergewright.cli import Output
from mergewright.config import Config
from mergewright.git import Repo
from mergewright.grants import Grants
from mergewright.text import count
from mergewright_carve import settings
from mergewright_carve.chain import chains, verify
from mergewright_carve.chain.verify import Verified
from mergewright_carve.plan import changesets, claims, listing, plans
from mergewright_carve.plan.branch import Branch


def inventory(args: argparse.Namespace) -> Output:
    changed = _branch(args, Repo.find()).files()
    return Output(listing.text(changed), {"files": listing.json(changed)})


def plan(args: argparse.Namespace) -> Output:
    from mergewright_carve.plan.draft.cutting import draft

    branch = _branch(args, Repo.find().scratch())  # so that `.git` may be read-only
    changed = branch.files()
    max_lines = args.max_lines or settings.max_lines(Config(branch.repo))
    drafted = draft(branch, changed, max_lines, args.changesets)

    folder = plans.folder(branch.repo, branch.source)
    path = args.out.absolute() if args.out else folder / "plan.json"
    plans.save(path, changesets.as_plan(branch, drafted))
    listed = files.write(folder / "inventory.txt", listing.text(changed) + "\n")

    summaries = changesets.summaries(drafted)
    lines = [changesets.table(summaries)]
    if len(drafted) < (args.changesets or 0):
        lines.append(
            f"The changes hold together in {count(len(drafted), 'group')}; use `lines` to cut finer."
        )
    lines += [f"Plan: {path}", f"Hunk ids: {listed}"]
    data = {"plan": str(path), "inventory": str(listed), "changesets": list(map(asdict, summaries))}
    return Output("\n".join(lines), data)


def repair(args: argparse.Namespace) -> Output:
    from mergewright_carve.plan.repair import Repair

    repo = Repo.find()
    given = plans.read(args.plan)
    branch = Branch.find(repo, given.base, given.source)
    config = Config(repo)
    Grants(frozenset(["run-code"]), config).require("run-code", "run the project's checks on each changeset")
    work = Repair(branch, branch.files(), checks.configured(config, branch.base_tip, args))
    green = work.green(claims.resolve(given, work.files))

    if work.notes:
        path = plans.folder(repo, branch.source) / "repaired.json"
        plans.save(path, changesets.as_plan(branch, green))
        ending = f"Every prefix of the repaired plan passes: {path}"
    else:
        path = args.plan.absolute()
        ending = f"Every prefix of this plan passes: {path}"
    if not work.checks.commands:
        ending = "No checks were run, as you asked."
    summaries = changesets.summaries(green)
    data = {
        "plan": str(path),
        "repaired": bool(work.notes),
        "moves": work.notes,
        "changesets": list(map(asdict, summaries)),
        "runs": work.runs,
        "flaky": work.flaky,
    }
    return Output("\n".join([*work.notes, changesets.table(summaries), ending]), data)


def create(args: argparse.Namespace) -> Output:
    from mergewright_carve.chain.create import create

    chain = create(Repo.find(), plans.read_unchecked(args.plan), args.remote, args.discard_fixes)
    verify.refuse(chain, verify.problems(chain))
    verified = Verified.of(chain)
    lines = [f"{layer.branch}  {layer.tip.oid[:8]}  {layer.own.subject}" for layer in chain.layers]
    return Output("\n".join([*lines, verified.claim()]), verified.json())


def _branch(args: argparse.Namespace, repo: Repo) -> Branch:
    base = args.base or repo.default_branch()
    source = args.source or chains.current_source(repo, "origin")
    return Branch.find(repo, base, source)
