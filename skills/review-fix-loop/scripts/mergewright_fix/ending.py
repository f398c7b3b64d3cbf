"""What the loop tells the user at its end: what changed, what was seen, and what was not."""

from dataclasses import dataclass
from functools import cached_property

from mergewright import changed, codec
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.proof import wording
from mergewright.proof.report import CheckReport
from mergewright.review.change import Change
from mergewright.text import clip, one_line
from mergewright_fix.result import Loop

_HOSTS_REVIEWERS = "That the reviewers were independent: they were the host's subagents, not started by us."


@dataclass(frozen=True)
class Ending:
    repo: Repo
    change: Change  # as it was given to the loop
    loop: Loop

    def lines(self) -> list[str]:
        return [
            self.loop.describe(),
            *self._what_changed(),
            *self._criteria(),
            *wording.ending(self._checks, self._own_gaps()),
        ]

    def json(self) -> Json:
        return {
            "changed": codec.encode(self._changed),
            "failing_on_base": codec.encode(self._checks.failing_on_base),
            "not_checked": [*wording.not_checked(self._checks), *self._own_gaps()],
        }

    @property
    def _checks(self) -> CheckReport:
        assert self.loop.checks, "A loop that ends has looked at the checks."
        return self.loop.checks

    @cached_property
    def _changed(self) -> list[changed.ChangedFile]:
        """By the loop's fixes."""
        return changed.between(self.repo, self.change.head, self.loop.head)

    @property
    def _reviewed(self) -> bool:
        return self.loop.review is not None and self.loop.review.head == self.loop.head

    def _what_changed(self) -> list[str]:
        fork = self.repo.merge_base(self.change.base, self.loop.head)
        total, *paths = changed.describe(changed.between(self.repo, fork, self.loop.head))
        if not self._changed:
            return [f"The loop changed nothing. The branch changes {total}", *paths]
        size, *paths = changed.describe(self._changed)
        subjects = self.repo.text("log", "--reverse", "--format=%s", f"{self.change.head}..{self.loop.head}")
        summary = clip(one_line("; ".join(subjects.splitlines())), 400)
        return [
            f"The fixes: {summary}",
            f"They change {size}",
            *paths,
            f"With them, the branch changes {total}",
        ]

    def _criteria(self) -> list[str]:
        if not self.change.criteria:
            return []
        if not self._reviewed:
            title = "Criteria, neither reviewed nor tested at this commit:"
        elif self.loop.open:
            title = "Criteria, reviewed and not tested; the open findings may bear on them:"
        else:
            title = "Criteria, reviewed and not tested; no finding against them is open:"
        return [title, *(f"  {one_line(criterion)}" for criterion in self.change.criteria)]

    def _own_gaps(self) -> list[str]:
        gaps = []
        if not self._reviewed:
            gaps.append(f"No reviewer has read {self.loop.head[:8]}.")
        if self.change.criteria:
            gaps.append("Whether any test shows that the criteria are met.")
        if self.loop.attested:
            gaps.append(_HOSTS_REVIEWERS)
        return gaps
