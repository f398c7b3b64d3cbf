"""What records must be, and what they can support."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import PurePosixPath

from evals.cases import Case
from evals.curation import privacy
from evals.curation.library import Decision, Disposition, Library, Outcome, Record


def problems(library: Library, corpus: Mapping[str, Case]) -> list[str]:
    found = list(privacy.problems(library, corpus))
    for name, record in library.records.items():
        found += [f"record {name}: {problem}" for problem in _record(record, library, corpus)]
    for name, decision in library.decisions.items():
        found += [f"decision {name}: {problem}" for problem in _decision(decision, library, corpus)]
    used = Counter(name for decision in library.decisions.values() for name in set(decision.records))
    found += [f"record {name}: it is in {times} decisions" for name, times in used.items() if times > 1]
    return found


def _record(record: Record, library: Library, corpus: Mapping[str, Case]) -> Iterator[str]:
    if record.disposition is not Disposition.UNRESOLVED:
        if not record.adjudicator:
            yield "it is resolved, but has no `adjudicator`"
        if not record.surface:
            yield "it is resolved, but has no `surface`"
    if record.disposition is Disposition.DUPLICATE:
        original = library.records.get(record.duplicate_of)
        if not original or original.disposition is Disposition.DUPLICATE:
            yield "`duplicate_of` must name a record that is no duplicate itself"
    if record.case and record.case not in corpus:
        yield f"the corpus has no case {record.case!r}"


def _counts_as(record: Record, library: Library) -> Disposition:
    """A duplicate counts as its original, but only if it `adds` something."""
    if record.disposition is Disposition.DUPLICATE and record.adds:
        return library.records.get(record.duplicate_of, record).disposition
    return record.disposition


def _decision(decision: Decision, library: Library, corpus: Mapping[str, Case]) -> Iterator[str]:
    yield from (f"there is no record {name!r}" for name in decision.records if name not in library.records)
    cited = [library.records[name] for name in decision.records if name in library.records]
    idle = (Disposition.UNRESOLVED, Disposition.DUPLICATE)
    support = [record for record in cited if _counts_as(record, library) not in idle]
    outcome = decision.outcome
    if "simulation" in (decision.before.label, decision.after.label):
        yield "its figures are a simulation's"
    if outcome is not Outcome.NOTHING and not support:
        yield "unresolved records and plain duplicates support nothing"
    elif outcome is Outcome.CORPUS_CASE:
        if not any(record.case in decision.after.cases for record in support):
            yield "no supporting record names a `case` that was measured afterwards"
    elif outcome is Outcome.RUBRIC_CHANGE:
        accepted = [record for record in support if _counts_as(record, library).accepted]
        yield from _rubric(decision, accepted, corpus)
    elif outcome is Outcome.REPOSITORY_INSTRUCTION and _changed(decision) not in ("AGENTS.md", "CLAUDE.md"):
        yield "`changes` must name an AGENTS.md or CLAUDE.md"


def _rubric(decision: Decision, accepted: list[Record], corpus: Mapping[str, Case]) -> Iterator[str]:
    """A rule for every repository must hold in two kinds of code, and leave a sound change alone."""
    measured = set(decision.before.cases) & set(decision.after.cases) & set(corpus)
    faulty = [record for record in accepted if record.case in measured and corpus[record.case].expected]
    if not any(_independent(one, other) for one, other in combinations(faulty, 2)):
        yield "it needs two accepted records on different surfaces, each with its own measured, faulty case"
    if not any(name in measured and not corpus[name].expected for name in decision.controls):
        yield "it needs a negative control: a clean case, measured before and after"
    if _changed(decision) != "rubric.md":
        yield "`changes` must name the rubric.md that it changes"


def _independent(one: Record, other: Record) -> bool:
    same_surface = one.surface.strip().casefold() == other.surface.strip().casefold()
    return one.case != other.case and not same_surface


def _changed(decision: Decision) -> str:
    return PurePosixPath(decision.changes).name
