"""Which exact texts this user has accepted."""

from dataclasses import dataclass
from pathlib import Path

from mergewright_learn import storage
from mergewright_learn.evidence import review_reasons
from mergewright_learn.lesson import SkillFile, text_hash
from mergewright_learn.places import Places, personal


@dataclass(frozen=True)
class _Approval:
    name: str


def approve(skill: SkillFile) -> None:
    storage.Document(_path(skill.text), _Approval).write(_Approval(skill.lesson.name))


def is_approved(skill: SkillFile) -> bool:
    return _path(skill.text).is_file()


def reasons_to_review(places: Places, draft: SkillFile) -> list[str]:
    """Why a person must read this draft before it is installed; empty if no one need."""
    reasons = []
    if not is_approved(draft):
        reasons = review_reasons(draft.lesson.sources) or ["it was not saved here in this form"]
    for folder in places.folders(draft.lesson.scope, every_host=False):
        old = folder / draft.lesson.name / "SKILL.md"
        if old.is_file() and not _path(old.read_text("utf-8", "replace")).is_file():
            return [*reasons, f"it would replace {old}, which someone else wrote or edited"]
    return reasons


def _path(text: str) -> Path:
    return personal() / "approved" / f"{text_hash(text)}.json"
