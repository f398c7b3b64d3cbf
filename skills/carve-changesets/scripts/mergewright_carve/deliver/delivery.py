"""The stage in a run: publishing, and each pull request through babysit-pr, from the bottom."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count

from mergewright.errors import Blocked
from mergewright.github.pulls import Pull
from mergewright.review.change import Change
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright_carve.chain import chains, verify
from mergewright_carve.chain.chains import Chain
from mergewright_carve.deliver import landing, publish, theirs
from mergewright_carve.deliver.stack import Mark, Stack
from mergewright_carve.request.order import Order, Until
from mergewright_carve.review import reviewing, reviews
from mergewright_pr import settings
from mergewright_pr.gate.view import View
from mergewright_pr.workflow import Hooks, Policy, WatchStatus, babysit

BeforeMerge = Callable[[int, int, str], None]  # the changeset's number, their total, and its head


@dataclass(frozen=True)
class Landed:
    pull: Pull | None  # None if it reached the base without one


@dataclass(frozen=True)
class ToWatch:
    pull: Pull
    change: Change
    review: Review | None  # its latest, which may be of an earlier head


_Published = Landed | ToWatch


@dataclass(frozen=True)
class Delivery:
    run: Run  # the chain's scope, where its reviews are kept
    order: Order
    stack: Stack
    mark: Mark
    before_merge: BeforeMerge | None

    def deliver(self, turn: Run) -> dict[int, Pull]:
        """The pull requests, ready or merged. If one moved or lapsed after its turn, all go round again."""
        for lap in count(1):
            scope = turn.scope(f"lap-{lap}")
            found = {}
            for number in range(1, self.mark.total + 1):
                if pull := self._watch(scope, number):
                    found[number] = pull
            if scope.once("unchanged", bool, partial(self._unchanged, scope, found)):
                break
        return found

    def _watch(self, lap: Run, number: int) -> Pull | None:
        """Until it is ready or, if it may be merged, until the rest of the chain has moved onto the base."""
        if self.order.until is Until.MERGED and number <= self.order.merge_through:
            goal, policy = "merge", Policy.MERGE_WHEN_READY
            allowed = lap.grants.names
        else:
            goal, policy = "ready", Policy.READY_TO_MERGE
            allowed = lap.grants.names - {"merge", "merge-attested"}
        # After a merge, the next attempt's publishing is what restacks the rest.
        for attempt in count(1):
            scope = lap.scope(f"{goal}-{number}-{attempt}")
            published = scope.once("publish", _Published, partial(self._publish, scope, number))
            if isinstance(published, Landed):
                return published.pull
            watched = babysit(
                scope.scope("watch", allowed),
                self.stack.project,
                published.pull.number,
                policy=policy,
                checks=self.order.checks,
                change=published.change,
                review=published.review,
                method=self.order.method,
                hooks=self._hooks(number),
            )
            scope.do("review", partial(self._keep_review, number, watched.review))
            if watched.status is WatchStatus.READY_TO_MERGE:
                scope.do("settle", partial(self._take_in, scope, number))
                break
        return watched.pull

    def _publish(self, run: Run, number: int) -> _Published:
        pull = self._sync(run).get(number)
        chain = self._chain()
        if pull and pull.is_merged:
            return Landed(pull)
        if chain.layers and number <= chain.landed:
            return Landed(None)
        layer = next((layer for layer in chain.layers if layer.number == number), None)
        if not (pull and layer):
            raise Blocked(
                f"Changeset {number} of {chain.source} has neither a branch nor a merged pull request."
            )
        if layer.empty:
            raise Blocked(
                f"Fixes below it have left #{pull.number} empty. Once those have landed, merge it by hand."
            )
        review = reviews.of(self.run).read().latest.get(number)
        return ToWatch(pull, reviewing.change_of(self.order, chain, layer), review)

    def _sync(self, run: Run) -> dict[int, Pull]:
        """Make GitHub show the chain as it is, proven, and give its pull requests."""
        chain = self._chain()
        if not chain.layers:
            found = self.stack.pulls(self.mark)
            landing.require_delivered(chain, self.stack, self.order.trunk, found)
            return found

        def prove(chain: Chain) -> Chain:
            chain = reviewing.proven(run, chain)
            reviewing.require_same_output(run, self.order, chain)
            return chain

        resolve = reviewing.resolver(run)
        return publish.publish(chain, self.stack, run.grants, resolve, prove, self.order.closes)

    def _hooks(self, number: int) -> Hooks:
        def after_push(run: Run, _old: str, _new: str) -> None:
            run.do("restack", lambda: self._take_in(run, number))

        def on_head(run: Run, pull: Pull) -> None:
            # What someone else pushed is proven with the rest before it can merge.
            if run.once("foreign", bool, lambda: run.repo.tip(pull.branch) != pull.head):
                run.do("restack", lambda: self._take_in(run, number))

        return Hooks(after_push=after_push, on_head=on_head, before_merge=partial(self._before_merge, number))

    def _take_in(self, run: Run, number: int) -> None:
        """Take in what was pushed to this changeset, and restack and publish those above it."""
        theirs.take(self._chain(), reviewing.resolver(run), only=number)
        self._sync(run)

    def _keep_review(self, number: int, review: Review | None) -> None:
        if review:
            with reviews.of(self.run).editing() as kept:
                kept.update(number, review)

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

    def _unchanged(self, run: Run, found: dict[int, Pull]) -> bool:
        live = {_position(pull) for pull in self._sync(run).values()}
        return all(
            _position(pull) in live and (pull.is_merged or self._still_ready(pull)) for pull in found.values()
        )

    def _still_ready(self, pull: Pull) -> bool:
        configured = settings.load(self.run.config, self.run.state.trusted)
        view = View.read(self.run.repo, self.stack.project, pull.number, configured)
        return not view.blockers and _position(view.pull) == _position(pull)

    def _chain(self) -> Chain:
        return chains.read(self.run.repo, self.order.source, self.order.remote)


def _position(pull: Pull) -> tuple[int, str, str, str]:
    return pull.number, pull.state, pull.head, pull.base
