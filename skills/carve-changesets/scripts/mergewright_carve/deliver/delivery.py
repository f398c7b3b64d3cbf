"""The workflow's last part: publishing, and each pull request through babysit-pr, from the bottom."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import count

from mergewright.codec import UNTYPED
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.github.pulls import Pull
from mergewright.review.change import Change
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright_carve.chain import chains, verify
from mergewright_carve.deliver import landing, publish, theirs
from mergewright_carve.deliver.stack import Mark, Stack
from mergewright_carve.request.order import Order
from mergewright_carve.review import reviewing
from mergewright_pr import settings
from mergewright_pr.gate.view import View
from mergewright_pr.workflow import Hooks, Policy, WatchStatus, babysit

BeforeMerge = Callable[[int, int, str], None]  # the changeset's number, their total, and its head


@dataclass(frozen=True)
class Delivery:
    run: Run  # where each changeset's latest review is kept
    order: Order
    stack: Stack
    mark: Mark
    before_merge: BeforeMerge | None

    def deliver(self, turn: Run) -> dict[int, Pull]:
        """The pull requests, ready or merged. One that moved or lapsed after its turn means another lap."""
        for lap in count(1):
            scope = turn.scope(f"lap-{lap}")
            watched = ((number, self._watch(scope, number)) for number in range(1, self.mark.total + 1))
            found = {number: pull for number, pull in watched if pull}
            if scope.once("unchanged", UNTYPED, partial(self._unchanged, scope, found)):
                break
        return found

    def _unchanged(self, run: Run, found: dict[int, Pull]) -> bool:
        live = {_place(pull) for pull in self._sync(run).values()}
        return all(
            _place(pull) in live and (pull.is_merged or self._still_ready(pull)) for pull in found.values()
        )

    def _still_ready(self, pull: Pull) -> bool:
        run, project = self.run, self.stack.project
        configured = settings.load(run.config, run.state.request.get("trusted"))
        view = View.read(run.repo, project, pull.number, configured)
        return not view.blockers and _place(view.pull) == _place(pull)

    def _watch(self, turn: Run, number: int) -> Pull | None:
        """Until it is ready or, if it may be merged, until the rest of the chain has moved onto the base."""
        merging = self.order.until == "merged" and number <= self.order.merge_through
        allowed = turn.grants.names - (set() if merging else {"merge", "merge-attested"})
        for attempt in count(1):
            scope = turn.scope(f"{'merge' if merging else 'ready'}-{number}-{attempt}")
            begun = scope.once("publish", UNTYPED, partial(self._begin, scope, number))
            pull = Pull(**begun["pull"]) if begun else None
            if not pull or pull.is_merged:
                return pull
            watched = babysit(
                scope.scope("watch", allowed),
                self.stack.project,
                pull.number,
                policy=Policy.MERGE_WHEN_READY if merging else Policy.READY_TO_MERGE,
                checks=self.order.checks,
                change=Change.load(begun["change"]),
                review=Review.read(begun["review"]) if begun["review"] else None,
                method=self.order.method,
                hooks=Hooks(
                    after_push=partial(self._after_push, number),
                    on_head=partial(self._on_head, number),
                    before_merge=partial(self._before_merge, number),
                ),
            )
            scope.once("review", UNTYPED, partial(self._keep, number, watched.review))
            if watched.status is WatchStatus.READY_TO_MERGE:
                scope.once("settle", UNTYPED, partial(self._settle, scope, number))
                break
        return watched.pull

    def _sync(self, run: Run) -> dict[int, Pull]:
        chain = self._chain()
        if not chain.layers:
            found = self.stack.pulls(self.mark)
            landing.require_delivered(chain, self.stack, self.order.trunk, found)
            return found

        def prove(chain: chains.Chain) -> chains.Chain:
            return reviewing.compared(run, self.order, reviewing.proven(run, chain))

        return publish.publish(
            chain, self.stack, run.grants, reviewing.resolver(run), prove, self.order.closes
        )

    def _begin(self, run: Run, number: int) -> Json:
        pull, chain = self._sync(run).get(number), self._chain()
        if pull and pull.is_merged:
            return {"pull": asdict(pull)}
        if chain.layers and number <= chain.landed:
            return {}  # It landed with no pull request.
        layer = next((layer for layer in chain.layers if layer.number == number), None)
        if not (pull and layer):
            raise Blocked(
                f"Changeset {number} of {chain.source} has neither a branch nor a merged pull request."
            )
        if layer.empty:
            raise Blocked(
                f"Fixes below it have left #{pull.number} empty. Once those have landed, merge it by hand."
            )
        return {
            "pull": asdict(pull),
            "change": reviewing.change_of(self.order, chain, layer).json(),
            "review": reviewing.latest(self.run, number),
        }

    def _after_push(self, number: int, run: Run, old: str, new: str) -> None:
        run.once("restack", UNTYPED, partial(self._settle, run, number))

    def _on_head(self, number: int, run: Run, pull: Pull) -> None:
        """What someone else pushed is proven with the rest before it can merge."""
        if run.once("foreign", UNTYPED, lambda: run.repo.tip(pull.branch) != pull.head):
            run.once("restack", UNTYPED, partial(self._settle, run, number))

    def _keep(self, number: int, review: Review | None) -> None:
        if review:
            reviewing.keep(self.run, number, review.json())

    def _settle(self, run: Run, number: int) -> None:
        """Take in what was pushed to this changeset, and restack and publish those above it."""
        theirs.take(self._chain(), reviewing.resolver(run), only=number)
        self._sync(run)

    def _before_merge(self, number: int, pull: Pull) -> None:
        chain = self._chain()
        verify.refuse(chain, verify.faults(chain, chain.landed))
        bottom = chain.layers[0]
        if bottom.number != number or pull.base != chain.trunk:
            raise Blocked(
                f"#{pull.number} targets {pull.base}; we merge only the lowest, into {chain.trunk}."
            )
        if not chain.repo.is_ancestor(bottom.tip.oid, pull.head):
            raise Blocked(
                f"{bottom.branch} has work that #{pull.number} lacks. Run `restack --pull` and `publish`."
            )
        if self.before_merge:
            self.before_merge(number, self.mark.total, pull.head)

    def _chain(self) -> chains.Chain:
        return chains.read(self.run.repo, self.order.source, self.order.remote)


def _place(pull: Pull) -> tuple[int, str, str, str]:
    return pull.number, pull.state, pull.head, pull.base
