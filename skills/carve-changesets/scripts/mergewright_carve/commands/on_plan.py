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
from mergewright_carve.chain import chains as chain
from mergewright_carve.chain import verify
from mergewright_carve.chain.verify import Verified
from mergewright_carve.plan import claims, listing, plans
from mergewright_carve.plan.inventory import Branch, tip_of


def inventory(args: argparse.Namespace) -> Output:
    rows = listing.rows(_branch(args, Repo.find()).files())
    return Output(listing.text(rows), {"files": rows})


def plan(args: argparse.Namespace) -> Output:
    from mergewright_carve.plan.draft.cutting import draft

    branch = _branch(args, Repo.find().scratch())  # so that `.git` may be read-only
    found, folder = branch.files(), plans.folder(branch.repo, branch.source)
    changesets = draft(
        branch, found, args.max_lines or settings.max_lines(Config(branch.repo)), args.changesets
    )
    path = plans.save(args.out.absolute() if args.out else folder / "plan.json", plans.of(branch, changesets))
    listed = files.write(folder / "inventory.txt", listing.text(listing.rows(found)) + "\n")
    lines = [plans.table(plans.summaries(changesets))]
    if len(changesets) < (args.changesets or 0):
        lines.append(
            f"The changes hold together in {count(len(changesets), 'group')}; use `lines` to cut finer."
        )
    lines += [f"Plan: {path}", f"Hunk ids: {listed}"]
    summaries = [asdict(summary) for summary in plans.summaries(changesets)]
    return Output("\n".join(lines), {"plan": str(path), "inventory": str(listed), "changesets": summaries})


def repair(args: argparse.Namespace) -> Output:
    from mergewright_carve.plan.repair import Repair

    repo, given = Repo.find(), plans.read(args.plan)
    branch, config = Branch.find(repo, given["base"], given["source"]), Config(repo)
    Grants(frozenset(["run-code"]), config).require("run-code", "run the project's checks on each changeset")
    work = Repair(branch, branch.files(), checks.configured(config, tip_of(repo, branch.base), args))
    changesets = work.green(claims.resolve(given, work.files))
    path = args.plan.absolute()
    if work.notes:
        path = plans.save(plans.folder(repo, branch.source) / "repaired.json", plans.of(branch, changesets))
    summaries = [asdict(summary) for summary in plans.summaries(changesets)]
    data = {"plan": str(path), "repaired": bool(work.notes), "moves": work.notes, "changesets": summaries}
    ending = f"Every prefix of {'the repaired plan passes' if work.notes else 'this plan passes'}: {path}"
    ending = ending if work.checks.commands else "No checks were run, as you asked."
    return Output(
        "\n".join([*work.notes, plans.table(plans.summaries(changesets)), ending]),
        data | {"runs": work.runs, "flaky": work.flaky},
    )


def create(args: argparse.Namespace) -> Output:
    from mergewright_carve.chain.create import create

    made = create(Repo.find(), plans.opened(args.plan), args.remote, args.discard_fixes)
    verify.refuse(made, verify.problems(made))
    lines = [f"{layer.branch}  {layer.tip.oid[:8]}  {layer.own.subject}" for layer in made.layers]
    return Output("\n".join([*lines, Verified.of(made).claim()]), Verified.of(made).json())


def _branch(args: argparse.Namespace, repo: Repo) -> Branch:
    return Branch.find(
        repo, args.base or repo.default_branch(), args.source or chain.current_source(repo, "origin")
    )
