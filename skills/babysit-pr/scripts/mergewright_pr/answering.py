"""`answer`: the user's decision on an item that waits for one."""

import argparse

from mergewright import shapes
from mergewright.cli import Output
from mergewright.errors import Usage
from mergewright.git import Repo
from mergewright.github import pulls
from mergewright_pr import decisions
from mergewright_pr.decisions import Action
from mergewright_pr.github import snapshot


def answer(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    project, pull = pulls.named(repo, args.pr, args.repo)
    ejection = snapshot.read(project, pull.number).ejection
    with decisions.editing(decisions.folder(repo.state, project, pull.number)) as decided:
        asked = [item for item in decided.dispositions if decided.action(item) is Action.NEEDS_USER]
        if ejection:
            asked.append(ejection.id)
        if args.id not in [*asked, *decided.answers]:
            raise Usage(f"Nothing called {args.id!r} waits for the user; {shapes.nearest(args.id, asked)}")
        if not args.decision.strip():
            raise Usage("The decision is empty.")
        decided.answers[args.id] = args.decision
        if args.id in asked:
            decided.dispositions.pop(args.id, None)  # So that it is judged again, with the decision.
    return Output("Recorded. Go on with the run's `next`.", {"id": args.id, "status": "recorded"})
