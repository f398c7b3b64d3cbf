"""Drafting records from what babysit-pr decided about a pull request's feedback."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from evals import ROOT
from evals.curation.library import Disposition, Origin, origin_file
from mergewright import files, launcher, redact
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.text import digest

if TYPE_CHECKING:
    from mergewright_pr import decisions

_PROPOSED = {
    "fixed": Disposition.ACCEPTED_DEFECT,
    "declined": Disposition.REJECTED_FALSE,
    "deferred": Disposition.DEFERRED,
    "needs_user": Disposition.UNRESOLVED,
}


def draft(checkout: Path, folder: Path, public: bool) -> list[Path]:
    """New records only. Each is unresolved until someone adjudicates it: the author's word is not enough."""
    written = []
    for item in _decided(checkout):
        path = folder / "records" / f"r{digest([item.url, item.id], 8)}.json"
        # A failed check has no version, and is no reviewer's finding.
        if item.version and item.action in _PROPOSED and not path.exists():
            written.append(files.save(path, _record(path.stem, item, checkout, public)))
    return written


def _decided(checkout: Path) -> list["decisions.Disposition"]:
    launcher.require(ROOT / "skills/babysit-pr")
    from mergewright_pr import decisions

    pulls = decisions.every(checkout / files.STATE)
    if not pulls:
        raise Usage(f"babysit-pr has recorded no pull request in {checkout}.")
    return [item for pull in pulls for item in pull.dispositions.values()]


def _record(name: str, item: "decisions.Disposition", checkout: Path, public: bool) -> Json:
    record = {"disposition": Disposition.UNRESOLVED, "proposed": _PROPOSED[item.action]}
    words = redact.redact(f"{item.title}: {item.note}")
    if public:
        return {**record, "visibility": "public", "summary": words, "source": item.url}
    files.save(origin_file(name), asdict(_origin(item.url or "", words, checkout)))
    return {**record, "visibility": "private", "summary": "To be written, in general terms."}


def _origin(url: str, words: str, checkout: Path) -> Origin:
    parts = urlsplit(url)
    hosts = [parts.hostname] if parts.hostname and parts.hostname != "github.com" else []
    owner_and_repository = parts.path.split("/")[1:3]
    return Origin([str(checkout.resolve())], hosts, owner_and_repository, notes=[url, words])
