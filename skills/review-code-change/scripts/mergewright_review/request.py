"""What a run of review-code-change was started with."""

from dataclasses import dataclass

from mergewright.review.request import ReviewRequest


@dataclass(frozen=True)
class PullAddress:
    project: dict[str, str]  # the fields of a `Project`, whose module is too heavy to import here
    number: int


@dataclass(frozen=True, kw_only=True)
class Request(ReviewRequest):
    pr: PullAddress | None = None
