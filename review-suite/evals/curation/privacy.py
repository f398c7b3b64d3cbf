"""Nothing of a private source may stand in a committed field. What cannot be checked fails."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from urllib.parse import unquote

from evals.cases import Case
from evals.curation.library import Decision, Library, Record, origin, origin_file

# Any address, home path or login, since a list of identifiers is rarely whole.
_LOCATOR = re.compile(r"\w://|\w@\w[\w-]*\.\w|(?<![\w.])~?/[\w.-]+/\w|\b[A-Za-z]:\\")


def problems(library: Library, corpus: Mapping[str, Case]) -> Iterator[str]:
    """A message names the field and never the private text, since logs are published too."""
    public = dict(_public_fields(library, corpus))
    for name, record in library.records.items():
        if record.visibility == "public":
            continue
        known = origin(name)
        terms = [*known.paths, *known.hosts, *known.identifiers] if known else []
        if not terms:
            yield f"record {name}: it is private, and {origin_file(name)} lists nothing to check it against"
            continue
        if record.source:
            yield f"record {name}: it is private, so it can have no `source`"
        for key, text in _fields(record):
            if _LOCATOR.search(text):
                yield f"record {name}: `{key}` has an address or an absolute path"
        pattern = re.compile("|".join(map(_spellings, terms)), re.IGNORECASE)
        for where, text in public.items():
            if pattern.search(text):
                yield f"{where} has a path, host or identifier of private record {name}"


def _spellings(term: str) -> str:
    """`acme-billing` is also `AcmeBilling` and `acme_billing`. A short term must stand alone."""
    joined = r"[\W_]{0,3}".join(map(re.escape, re.findall(r"[^\W_]+", term) or [term]))
    return joined if len(term) > 5 else rf"(?<![^\W_]){joined}(?![^\W_])"


def _public_fields(library: Library, corpus: Mapping[str, Case]) -> Iterator[tuple[str, str]]:
    by_kind: dict[str, Mapping[str, Record | Decision]] = {
        "record": library.records,
        "decision": library.decisions,
    }
    for kind, documents in by_kind.items():
        for number, (name, document) in enumerate(documents.items(), 1):
            yield f"the name of {kind} {number}", name
            yield from ((f"{kind} {name}: `{key}`", text) for key, text in _fields(document))
    for record in library.records.values():
        if case := corpus.get(record.case):
            yield f"case {case.name}", _text(asdict(case) | {"file": ""}) + case.file.read_text("utf-8")


def _fields(document: Record | Decision) -> list[tuple[str, str]]:
    """The name and text of each field that is given."""
    return [(key, _text(value)) for key, value in asdict(document).items() if value]


def _text(value: object) -> str:
    return unquote(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
