"""The reviews of one chain's changesets. They are verdicts, so they are set aside with the journal."""

from dataclasses import dataclass, field, replace

from mergewright.review.findings import same_cause
from mergewright.review.result import Review
from mergewright.steps.run import Run
from mergewright.steps.stored import Stored


@dataclass
class ChainReviews:
    latest: dict[int, Review] = field(default_factory=dict)  # by changeset; it may be of an earlier head
    clean: dict[str, Review] = field(default_factory=dict)  # by head and checks

    def update(self, number: int, review: Review) -> None:
        """A later reviewer may not mention what an earlier one deferred, so that is carried over."""
        earlier = self.latest[number].deferred if number in self.latest else []
        carried = [old for old in earlier if not any(same_cause(old, new) for new in review.deferred)]
        self.latest[number] = replace(review, deferred=carried + review.deferred)


def of(run: Run) -> Stored[ChainReviews]:
    """`run` is the chain's scope."""
    return run.stored("reviews", ChainReviews)
