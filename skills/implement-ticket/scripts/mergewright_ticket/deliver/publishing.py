"""How far the delivery to a forge has got. The pull request's code and the stack's share this."""

from dataclasses import dataclass
from enum import StrEnum

from mergewright.steps.stored import Stored
from mergewright_ticket.job import Job
from mergewright_ticket.review.candidate import Candidate


class Form(StrEnum):
    PULL_REQUEST = "pull_request"
    STACK = "stack"


@dataclass
class Publishing:
    form: Form | None = None  # set before the first push, so that other grants cannot publish the other too
    number: int | None = None  # of the pull request, once it is open
    latest: Candidate | None = None  # babysit-pr calls no hook again on a replay, so its result is kept here
    times_ready: int = 0  # Ready is a live fact: each later start watches again, in a scope of its own.


def stored(job: Job) -> Stored[Publishing]:
    return job.run.stored("publishing", Publishing)
