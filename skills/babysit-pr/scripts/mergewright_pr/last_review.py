"""The last clean review of a pull request, so that "get it ready", then "merge it", is one review."""

from pathlib import Path

from mergewright import files, rules
from mergewright.files import Json
from mergewright.review.result import Review

_FILE = "review.json"


def save(pull_folder: Path, review: Review) -> None:
    files.save(pull_folder / _FILE, {**review.json(), "rules": _current_rules()})


def stored(pull_folder: Path) -> Json | None:
    """As it lies there, for a run's request. Only `believed` says whether it counts."""
    return files.load(pull_folder / _FILE)


def believed(found: Json | None) -> Review | None:
    """The review, unless other rules made it. A request can outlive the rules too, so ask at each replay."""
    if not found or found.get("rules") != _current_rules():
        return None
    return Review.read(found)


def _current_rules() -> dict[str, int]:
    return {"review": rules.REVIEW, "checks": rules.CHECKS}
