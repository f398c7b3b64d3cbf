"""From a request that is new, or has changed, to the terms that the work goes on with."""

from dataclasses import replace

from mergewright.errors import Blocked
from mergewright.steps import briefs
from mergewright.steps.pause import pause
from mergewright.steps.run import Run
from mergewright.text import digest, fence
from mergewright_ticket import trackers
from mergewright_ticket.request import begun
from mergewright_ticket.request.model import Request, words
from mergewright_ticket.state import Agreement, Delivery, TicketState, Unsettled
from mergewright_ticket.terms import drafting, written
from mergewright_ticket.terms.drafting import Contradiction, Draft, Hold, Question, Unchanged
from mergewright_ticket.terms.model import MAX_CRITERIA, Terms

_REDRAFTS = 2


def settle(run: Run, state: TicketState, base_tip: str) -> None:
    """Turn `state.unsettled` into `state.agreed`, or raise `Blocked` and leave it open."""
    earlier, reopened = state.agreed, state.unsettled
    assert reopened
    agreed = _agreement(run, state, base_tip)
    if earlier and agreed.number != earlier.number:
        if state.work:
            state.work = state.work.renumbered(earlier.terms.texts, agreed.terms.texts)
        state.news = "\n\n".join(filter(None, [state.news, _news(earlier, reopened)]))
        state.redrafts += bool(reopened.objections)
        state.delivery = Delivery()
    state.agreed, state.unsettled, state.proposed = agreed, None, None
    state.save(run.store)


def _agreement(run: Run, state: TicketState, base_tip: str) -> Agreement:
    reopened, agreed = state.unsettled, state.agreed
    assert reopened
    request = reopened.request
    if agreed and not reopened.by_user and _edited(agreed.request, request):
        raise _changed(request)
    found = _as_written(agreed, reopened) or drafting.draft(run, _asking(run, state, base_tip))
    if isinstance(found, Hold | Contradiction | Question):
        raise _stop(run, request, found)
    if agreed is None:
        assert isinstance(found, Terms)
        _require_approval(run, state, found)
        return Agreement(request, found)
    if isinstance(found, Unchanged):
        return replace(agreed, request=request)
    if reopened.objections and (found.texts == agreed.terms.texts or state.redrafts >= _REDRAFTS):
        return _disputed(run, agreed, reopened.objections)
    if not (reopened.by_user or reopened.objections):
        raise _changed(request)
    _require_approval(run, state, found)
    return Agreement(request, found, agreed.number + 1)


def _as_written(agreed: Agreement | None, reopened: Unsettled) -> Draft | None:
    """The ticket's own terms, if nothing else in the request could bear on them."""
    request = reopened.request
    if request.team_comments or request.follow_ups or reopened.objections:
        return None
    # Whether an edit to its title or its parent matters is for an agent to say.
    if agreed and not _edited(agreed.request, request):
        return None
    terms = written.read(request.ticket)
    if terms and len(terms.criteria) > MAX_CRITERIA:
        raise Blocked(f"{request.ticket.label} has over {MAX_CRITERIA} criteria. Split it into an epic.")
    return terms if terms and terms.criteria else None


def _edited(before: Request, now: Request) -> bool:
    return before.own_fingerprint != now.own_fingerprint


def _asking(run: Run, state: TicketState, base_tip: str) -> drafting.Asking:
    reopened, agreed = state.unsettled, state.agreed
    assert reopened
    notes = []
    if state.begun:
        notes.append(begun.for_brief(run.repo, state.begun, base_tip, run.folder / "begun.diff"))
    if not agreed:
        return drafting.Asking(reopened.request, base_tip, notes)
    notes.append(drafting.earlier_terms(agreed.terms, _added(agreed.request, reopened.request)))
    if reopened.objections:
        notes.append(
            f"A reviewer objects to them. Mend what is true of this:\n{_listed(reopened.objections)}"
        )
    # A follow-up always goes to the author, even one such as "rename it", which changes no criterion.
    may_be_unchanged = not reopened.objections and reopened.request.follow_ups == agreed.request.follow_ups
    if may_be_unchanged:
        notes.append("If that asks for no other work and holds nothing up, answer only `unchanged: true`.")
    return drafting.Asking(reopened.request, base_tip, notes, may_be_unchanged)


def _added(before: Request, now: Request) -> list[str]:
    known = {tuple(words(text)) for text in before.binding_texts}
    return [text for text in now.binding_texts if tuple(words(text)) not in known]


def _news(agreed: Agreement, reopened: Unsettled) -> str:
    if reopened.objections:
        return f"The terms were mended, since a reviewer found this:\n{_listed(reopened.objections)}"
    asked = reopened.request.follow_ups[len(agreed.request.follow_ups) :]
    if asked:
        return f"The user has seen your work, and follows it up:\n{_listed(asked)}"
    return f"The request has changed. Your work so far answers these earlier terms:\n{agreed.terms.fenced()}"


def _listed(texts: list[str]) -> str:
    return fence("\n\n".join(texts))


def _changed(request: Request) -> Blocked:
    return Blocked(
        f"{request.ticket.label} changed after the work began, so nothing was delivered. "
        "If the user means that, starting again takes the change up and keeps the work.",
        request_changed=True,
    )


def _stop(run: Run, request: Request, found: Hold | Contradiction | Question) -> Blocked:
    label = request.ticket.label
    answer = briefs.command(run.store, run.state, "revise", "ANSWER")
    where = "" if request.ticket.is_task else "on the ticket, or "
    match found:
        case Hold():
            text = f"{label} is on hold:\n{fence(found.quote)}\nThe team or the user can lift that"
            facts: dict[str, object] = {"hold": found.quote}
        case Contradiction():
            sides = "\n".join(map(fence, found.quotes))
            text = f"{label} asks for two things that cannot both be done:\n{sides}\nThe user can settle that"
            facts = {"contradiction": found.quotes}
        case Question():
            text = f"{label} leaves a question open:\n{fence(found.text)}\nThe user can answer it"
            facts = {"question": found.text}
    return Blocked(f"{text} {where}with:\n  {answer}", **facts)


def _require_approval(run: Run, state: TicketState, terms: Terms) -> None:
    wanted = run.config.section("tickets", trackers.SECTION).get("approve_terms")
    if not wanted or not terms.drafted or state.approved == terms:
        return
    state.proposed = terms
    state.save(run.store)
    raise Blocked(
        f"These drafted terms wait for the user's approval:\n{terms.fenced(sources=True)}\n"
        f"To approve them and go on:\n  {briefs.command(run.store, run.state, 'approve')}\n"
        f"To have them changed:\n  {briefs.command(run.store, run.state, 'revise', 'TEXT')}",
        awaiting_approval=terms.texts,
    )


def _disputed(run: Run, agreed: Agreement, objections: list[str]) -> Agreement:
    stop = (
        f"A reviewer says that the terms miss the request, and drafting them again did not settle it:\n"
        f"{_listed(objections)}\nThe terms are:\n{agreed.terms.fenced(sources=True)}\n"
        f"Ask the user. Going on keeps them. To change them:\n"
        f"  {briefs.command(run.store, run.state, 'revise', 'TEXT')}"
    )
    pause(run, f"disputed-{digest(objections, 6)}", Blocked(stop))
    return replace(agreed, disputes=[*agreed.disputes, *objections])
