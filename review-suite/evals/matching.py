"""Whether a finding reports an issue, by place and by words. What those cannot settle is a judge's."""

import math
import re
from dataclasses import dataclass

from mergewright.text import digest

# Chosen on the tuning half of the calibration data; see `agreement`.
_SURELY_SAME = 0.5  # the cosine of the two sets of words
_SURELY_OTHER = 0.2  # the share of the shorter text's words that the longer has
_NEAR = 5  # lines
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "the and that this with for when from its are not now was has have but which into than then can "
        "could may might will would should does use used uses using cause causes causing lead leads instead "
        "potential potentially issue because without being also only all any there they their code method "
        "function consider likely",
    )
)


@dataclass(frozen=True)
class Claim:
    text: str
    places: tuple[tuple[str, int, int], ...] = ()  # path, first line, last line

    @property
    def id(self) -> str:
        return digest([self.text, self.places])


def key(issue: Claim, finding: Claim) -> str:
    return f"{issue.id}-{finding.id}"


def settled(issue: Claim, finding: Claim) -> bool | None:
    """None if in doubt. Where a claim names no place, words alone decide."""
    ours, theirs = _words(issue.text), _words(finding.text)
    common = len(ours & theirs)
    near = _near(issue, finding)
    place_agrees = near or not (issue.places and finding.places)
    if place_agrees and common and common >= _SURELY_SAME * math.sqrt(len(ours) * len(theirs)):
        return True
    shorter = max(1, min(len(ours), len(theirs)))
    if near or common >= _SURELY_OTHER * shorter:
        return None
    return False


def _near(issue: Claim, finding: Claim) -> bool:
    return any(
        path == other and first - _NEAR <= until and since <= last + _NEAR
        for path, first, last in issue.places
        for other, since, until in finding.places
    )


def _words(text: str) -> set[str]:
    """Stems of words and of the parts of names, and compound names whole."""
    parts = (part.lower() for part in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|\d+", text))
    names = {name.lower() for name in re.findall(r"\w+", text) if re.search(r"[a-z][A-Z]|\w_\w", name)}
    return names | {part[:4] for part in parts if len(part) > 2 and part not in _FILLER}
