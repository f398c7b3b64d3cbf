"""What an author has handed in."""

from dataclasses import dataclass, replace

from mergewright_ticket.proof.evidence import Evidence


@dataclass(frozen=True)
class Work:
    head: str
    summary: str
    evidence: list[Evidence]
    description: str = ""  # the pull request's template, filled in
    published: str | None = None  # a commit that others can see, and so must not be rewritten

    def renumbered(self, before: list[str], after: list[str]) -> "Work":
        """With the evidence of those criteria that are still asked for, under their new numbers."""
        kept = [
            replace(item, criterion=number)
            for number, text in enumerate(after, 1)
            for item in self.evidence
            if before[item.criterion - 1].split() == text.split()
        ]
        return replace(self, evidence=kept)
