"""Asking a person at a terminal."""

import sys
from dataclasses import replace

from mergewright.errors import Blocked, Invalid
from mergewright.text import say
from mergewright_learn import approvals, candidates, drafts, install, lesson, views
from mergewright_learn.gates import Suggestion
from mergewright_learn.lesson import SkillFile
from mergewright_learn.places import Places, Scope

_CHOICES = {"y": "yes", "n": "no", "": "no", "v": "never", "p": "project"}


def at_terminal() -> bool:
    return all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def offer(places: Places, suggestion: Suggestion) -> None:
    """Show a lesson in set words, and install it, leave it, or skip it for good."""
    candidate = candidates.CandidateStore(places).find(suggestion.id)
    worded = lesson.from_evidence(candidate).with_sources(*suggestion.sources)
    say(f"\n{views.evidence(suggestion, candidate)}\n")
    answer = _choose(f"Keep this as a {suggestion.scope} skill? [y]es, [n]o, ne[v]er, [p]roject", _CHOICES)
    if answer == "never":
        with candidates.editing(places) as store:
            store.skip(suggestion.id)
    elif answer != "no":
        scope = Scope.PROJECT if answer == "project" else suggestion.scope
        try:
            draft = drafts.save(places, replace(worded, scope=scope), [suggestion.id])
            # They have just read it. Only replacing another skill is news to them.
            approved = review(places, draft) if views.is_update(places, draft) else draft.hash
            say(f"Installed {', '.join(map(str, install.promote(places, draft, approved)))}")
        except (Invalid, Blocked) as error:
            say(str(error))


def review(places: Places, draft: SkillFile) -> str | None:
    """The draft's hash, if it needs approval and the person gives it."""
    if not (reasons := approvals.reasons_to_review(places, draft)):
        return None
    say(f"{draft.text}\nIt needs your review: {'; '.join(reasons)}.")
    answer = _choose("Install it? [y]es, [n]o", {"y": "yes", "n": "no", "": "no"})
    return draft.hash if answer == "yes" else None


def _choose(question: str, choices: dict[str, str]) -> str:
    while True:
        say(question)
        typed = sys.stdin.readline().strip().lower()
        if typed in choices or typed in choices.values():
            return choices.get(typed, typed)
