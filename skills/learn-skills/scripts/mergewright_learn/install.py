"""Putting a draft into the hosts' skill folders, and taking a learned skill out."""

from pathlib import Path

from mergewright import redact
from mergewright.errors import Blocked, Invalid
from mergewright_learn import approvals, drafts, history, lesson
from mergewright_learn.history import Action
from mergewright_learn.lesson import SkillFile
from mergewright_learn.places import SCOPES, Places, Scope


def require_promotable(places: Places, draft: SkillFile, approved: str | None) -> None:
    """`approved` is the hash of the text that a person has read."""
    name = draft.lesson.name
    drafts.check(places, draft.lesson)
    if (
        redact.has_secret(draft.text)
        or drafts.inert(draft.text) != draft.text
        or draft.path.parent.name != name
    ):
        raise Invalid(f"{draft.path} was edited into something that `save` would change. Save it again.")
    if approved not in (None, draft.hash):
        raise Blocked(f"{approved} is not the hash of {name} as it is now. Read it again with `show {name}`.")
    if not approved and (reasons := approvals.reasons_to_review(places, draft)):
        raise Blocked(
            f"{name} needs a person's review: {'; '.join(reasons)}.\n"
            f"`show {name}` prints it and its hash. Once they agree, add --approve HASH.",
            needs_review=reasons,
        )


def promote(places: Places, draft: SkillFile, approved: str | None = None) -> list[Path]:
    require_promotable(places, draft, approved)
    new = draft.lesson
    targets = [folder / new.name / "SKILL.md" for folder in places.folders(new.scope, every_host=False)]
    _refuse_links_out(places, new.scope, targets)
    names = list(dict.fromkeys([new.name, *new.replaces]))
    texts: dict[Path, str | None] = {}
    for old in learned(places, new.scope):
        # A part that was edited after the merge was drafted is no longer ours to remove.
        if old.lesson.name in names and approvals.is_approved(old):
            texts[old.path] = draft.text if old.lesson.name == new.name else None
    texts |= dict.fromkeys(targets, draft.text)
    approvals.approve(draft)
    history.apply(Action.MERGE if new.replaces else Action.PROMOTE, names, texts)
    drafts.discard(draft)
    return targets


def learned(places: Places, *scopes: str) -> list[SkillFile]:
    """Installed copies of the skills that say we wrote them. A link is someone else's arrangement."""
    folders = [folder for scope in scopes or SCOPES for folder in places.folders(scope)]
    return [
        skill
        for skill in lesson.existing(places)
        if skill.lesson.sources
        and skill.path.parents[1] in folders
        and skill.path.parent.name == skill.lesson.name
        and not (skill.path.is_symlink() or skill.path.parent.is_symlink())
    ]


def remove(copies: list[SkillFile]) -> None:
    history.apply(Action.DELETE, [copies[0].lesson.name], dict.fromkeys(copy.path for copy in copies))


def _refuse_links_out(places: Places, scope: str, targets: list[Path]) -> None:
    allowed = [places.here]
    if scope == Scope.GLOBAL:
        allowed = [folder.resolve() for folder in places.folders(Scope.GLOBAL)]
    for target in targets:
        if not any(map(target.resolve().is_relative_to, allowed)):
            raise Blocked(f"{target} leads, by a link, to {target.resolve()}. Nothing was written.")
