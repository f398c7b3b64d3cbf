"""How a run's end is told: what changed, what was seen, what was not checked, and what comes next."""

from mergewright import changed, codec
from mergewright.errors import Blocked
from mergewright.files import Json
from mergewright.proof import wording
from mergewright.review import report
from mergewright.steps import briefs
from mergewright.steps.model import Outcome
from mergewright.text import one_line
from mergewright_ticket.deliver import gate
from mergewright_ticket.deliver.landing import Landing
from mergewright_ticket.job import Job
from mergewright_ticket.proof import by_people
from mergewright_ticket.proof.kinds import Moment
from mergewright_ticket.proof.ledger import EntryStatus, Ledger
from mergewright_ticket.review.candidate import Candidate


def ready(job: Job, landed: Landing) -> Outcome:
    ledger = gate.current_ledger(job, landed.candidate)
    place = " ".join(landed.urls) or f"{job.branch} ({job.folder})"
    attested = ["--grant", "merge-attested"] if landed.candidate.attested else []
    notes = [
        *by_people.asks(job, ledger, Moment.BEFORE_MERGE),
        _with_grant(job, "Merging", "merge", "--policy", "merge", *attested),
        f"To ask for a change: {briefs.command(job.run.store, job.run.state, 'revise', 'TEXT')}",
    ]
    return _outcome(job, landed, ledger, f"Ready, and not merged: {place}", notes, "open")


def merged(job: Job, landed: Landing, ledger: Ledger, notes: list[str], ticket_state: str) -> Outcome:
    headline = _where(job, landed)
    if job.ticket.is_task:
        ticket_state = "done"
    else:
        headline += f" The ticket is {ticket_state}."
    if ticket_state == "open":
        notes = [*notes, _with_grant(job, "Closing the ticket", "move-ticket", "--policy", "merge-and-move")]
    return _outcome(job, landed, ledger, headline, notes, ticket_state)


def not_accepted(job: Job, landed: Landing, cause: Blocked, notes: list[str]) -> Blocked:
    lines = [f"{_where(job, landed)} It is not accepted yet.", str(cause), *notes]
    return Blocked("\n".join(lines), **_facts(job, landed, landed.candidate.ledger) | cause.data)


def _where(job: Job, landed: Landing) -> str:
    through = f" through {' '.join(landed.urls)}" if landed.urls else ""
    commit = (landed.merged or "")[:10]
    return f"{job.ticket.label} is merged into {job.order.base} as {commit}{through}."


def _with_grant(job: Job, action: str, grant: str, *options: str) -> str:
    command = briefs.start_again(job.run.state, *options)
    needs = f"{action} needs the user's `{grant}` grant"
    return f"{needs}: {command}" if command else f"{needs}."


def _outcome(
    job: Job, landed: Landing, ledger: Ledger, headline: str, notes: list[str], ticket_state: str
) -> Outcome:
    candidate = landed.candidate
    facts = _facts(job, landed, ledger)
    notes = [*landed.notes, *notes]
    total, *files = changed.describe(codec.decode(list[changed.ChangedFile], facts["changed"]))
    lines = [headline, f"Changed: {facts['summary']} ({total})", *files]
    lines += ["Criteria:", ledger.describe()]
    lines += [f"Left out: {one_line(text)}" for text in job.terms.non_goals]
    lines += [f"Assumed: {one_line(text)}" for text in job.terms.assumptions]
    lines += report.fixed(candidate.review.fixed)
    lines += report.listing(candidate.deferred)
    lines += wording.ending(candidate.review.checks, _not_checked(job, candidate, ledger))
    text = "\n".join([*lines, *notes])
    return Outcome(landed.status.value, text, facts | {"ticket_state": ticket_state, "notes": notes})


def _facts(job: Job, landed: Landing, ledger: Ledger) -> Json:
    candidate = landed.candidate
    checked = candidate.review.checks
    return {
        "ticket": job.ticket.id,
        "ticket_fingerprint": job.request.own_fingerprint,
        "branch": job.branch,
        "head": candidate.head,
        "merged": landed.merged,
        "prs": landed.prs,
        "urls": landed.urls,
        "attested": candidate.attested,
        "deferred": [finding.json() for finding in candidate.deferred],
        "terms": codec.encode(job.terms),
        "ledger": ledger.json(),
        "summary": _summary(job, candidate),
        "changed": codec.encode(changed.between(job.repo, candidate.base, candidate.ledger.commit)),
        "failing_on_base": codec.encode(checked.failing_on_base),
        "untested": [],
        "not_checked": [*wording.not_checked(checked), *_not_checked(job, candidate, ledger)],
    }


def _summary(job: Job, candidate: Candidate) -> str:
    """The subjects of its commits."""
    commits = f"{candidate.base}..{candidate.ledger.commit}"
    subjects = job.repo.text("log", "--reverse", "--no-merges", "--format=%s", commits, "--").splitlines()
    more = [f"and {len(subjects) - 3} more commits"] if len(subjects) > 4 else subjects[3:]
    return one_line("; ".join([*subjects[:3], *more]))


def _not_checked(job: Job, candidate: Candidate, ledger: Ledger) -> list[str]:
    found = [f"Criterion {entry.number} is {entry.result}." for entry in ledger.having(EntryStatus.DUE)]
    for upload in job.request.uploads:
        if not upload.file:
            found.append(f"No agent saw {one_line(upload.link)}: {upload.problem}.")
    for objection in job.agreed.disputes:
        found.append(f"A reviewer's objection to the criteria was let pass: {one_line(objection)}")
    if candidate.attested:
        found.append("That the reviewers were independent: they were the host's subagents.")
    return [*found, "Whether a test notices each changed line."]
