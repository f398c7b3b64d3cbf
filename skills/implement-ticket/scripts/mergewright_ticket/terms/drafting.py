"""A fresh agent reads a request in any shape or language, and drafts its terms. We check its quotes."""

from collections.abc import Sequence
from dataclasses import dataclass

from mergewright import shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.proof import trees
from mergewright.steps.model import Step
from mergewright.steps.run import Run
from mergewright.text import clip, digest, fence
from mergewright_ticket.briefs import BRIEFS
from mergewright_ticket.request import quoting
from mergewright_ticket.request.model import Request, words
from mergewright_ticket.terms.model import MAX_CRITERIA, Criterion, Origin, Terms

_CRITERION = shapes.obj({"text": shapes.TEXT}, quote={"type": "string"})
_KEYS = {
    "goal": shapes.TEXT,
    "criteria": shapes.listing(_CRITERION, maxItems=MAX_CRITERIA),
    "non_goals": shapes.listing(shapes.TEXT),
    "assumptions": shapes.listing(shapes.TEXT),
}
_STOPS = {
    "hold": shapes.TEXT,
    "contradiction": shapes.listing(shapes.TEXT, maxItems=2),
    "question": shapes.TEXT,
}


@dataclass(frozen=True)
class Unchanged:
    """What is new in the request leaves the earlier terms, and the work, as they are."""


@dataclass(frozen=True)
class Hold:
    quote: str


@dataclass(frozen=True)
class Contradiction:
    quotes: list[str]


@dataclass(frozen=True)
class Question:
    text: str


Draft = Terms | Unchanged | Hold | Contradiction | Question


@dataclass(frozen=True)
class Asking:
    request: Request
    commit: str  # the code that the agent reads
    notes: Sequence[str] = ()
    may_be_unchanged: bool = False
    may_stop: bool = True
    needs_criteria: bool = True


def draft(run: Run, asking: Asking) -> Draft:
    """The same request and notes are never drafted twice."""
    name = f"draft-{digest([asking.request.fingerprint, asking.notes], 6)}"
    folder = run.folder / "trees" / name

    def step() -> Step[Draft]:
        ticket = asking.request.ticket
        fields = {"request": quoting.for_brief(run, asking.request), "notes": "\n\n".join(asking.notes)}
        keys = dict(_KEYS)
        if asking.may_stop:
            keys |= _STOPS
        if asking.may_be_unchanged:
            keys["unchanged"] = shapes.FLAG
        return Step(
            "draft",
            f"Draft the terms of {ticket.id}",
            BRIEFS / "draft.md",
            fields,
            shapes.obj(None, **keys),
            trees.ensure(run.repo, asking.commit, folder),
            "reviewer",
            fresh=True,
            check=lambda answer: _checked(asking, answer),
        )

    found: Draft = run.ask(name, Draft, step).value
    trees.remove(folder)
    return found


def earlier_terms(terms: Terms, news: Sequence[str]) -> str:
    """A note for the brief, when work under these terms has begun."""
    note = (
        f"Work has begun under these terms. Keep the wording of each that still holds.\n{terms.fenced(True)}"
    )
    if news:
        note += "\nSince then, this was added or edited:\n" + "\n".join(fence(clip(one, 600)) for one in news)
    return note


def _read(answer: Json) -> Draft:
    if answer.get("hold"):
        return Hold(answer["hold"])
    if answer.get("contradiction"):
        return Contradiction(answer["contradiction"])
    if answer.get("question"):
        return Question(answer["question"])
    if answer.get("unchanged"):
        return Unchanged()
    criteria = []
    for item in answer.get("criteria", ()):
        quote = item.get("quote", "").strip()
        criteria.append(Criterion(item["text"], Origin.QUOTED if quote else Origin.INFERRED, quote))
    return Terms(answer.get("goal", ""), criteria, answer.get("non_goals", []), answer.get("assumptions", []))


def _checked(asking: Asking, answer: Json) -> Draft:
    found = _read(answer)
    problems = []
    quotes = {}
    match found:
        case Hold():
            quotes = {"hold": found.quote}
        case Contradiction():
            quotes = {f"contradiction[{index}]": quote for index, quote in enumerate(found.quotes)}
            if len(set(found.quotes)) != 2:
                problems.append("contradiction: quote each of its two sides")
        case Terms():
            quotes = {f"criteria[{n}].quote": one.quote for n, one in enumerate(found.criteria) if one.quote}
            if not found.goal or (asking.needs_criteria and not found.criteria):
                problems.append("give a `goal`, and at least one of `criteria`")
    problems += _misquotes(asking.request, quotes)
    if problems:
        raise Invalid(shapes.problem_list("The draft does not hold", problems))
    return found


def _misquotes(request: Request, quotes: dict[str, str]) -> list[str]:
    binding = [_uniform(text) for text in request.binding_texts]
    comments = [_uniform(comment.body) for comment in request.comments]
    problems = []
    for key, quote in quotes.items():
        wanted = _uniform(quote)
        if wanted and any(wanted in text for text in binding):
            continue
        if wanted and any(wanted in text for text in comments):
            problems.append(f"{key}: only an outsider or a bot says that, and they cannot set the terms")
        else:
            problems.append(f"{key}: {clip(quote, 80)!r} is not in the request. Copy one passage exactly")
    return problems


def _uniform(text: str) -> str:
    return " ".join(words(text))
