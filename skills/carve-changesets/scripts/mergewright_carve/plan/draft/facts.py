"""What each piece is, and which names it brings, uses and takes away."""

import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from mergewright.review import kinds
from mergewright_carve.plan import syntax
from mergewright_carve.plan.history import History
from mergewright_carve.plan.inventory import Branch, File, Piece

_DOCS = re.compile(r"(?i)\.(md|mdx|rst|adoc|txt)$|(^|/)(docs?/|readme|change|news)[^/]*$")
_MANIFESTS = ("pyproject.toml", "package.json", "go.mod", "Cargo.toml", "Gemfile", "composer.json", "Pipfile")
_PACKAGES = ("__init__", "index", "mod")
_REPEATS = 5  # hunks with one substitution, before it counts as mechanical


@dataclass(eq=False)
class Facts:
    piece: Piece
    role: str  # code, test, other, docs, rename, mechanical, lock or generated
    commits: set[int]
    uses: set[bytes]  # the words of its added lines
    used: set[bytes]  # and of its removed ones
    brings: dict[bytes, bool] = field(default_factory=dict)  # names new to the file; True at the top level
    drops: dict[bytes, bool] = field(default_factory=dict)
    redefines: set[bytes] = field(default_factory=set)
    scopes: set[tuple[str, int]] = field(default_factory=set)  # the definitions that it is inside
    inside: set[bytes] = field(default_factory=set)  # and their names
    imports: bool = False
    substitution: frozenset[tuple[bytes, bytes]] | None = None  # empty if only white space changes

    @property
    def path(self) -> str:
        return self.piece.file.path


def gather(branch: Branch, files: list[File], history: History) -> list[Facts]:
    summarised = kinds.summarised(branch.repo, branch.fork, [file.diff for file in files])
    locked = {posixpath.dirname(path) for path, kind in summarised.items() if kind == "lock"}
    found = []
    for file in files:
        folder, name = posixpath.split(file.path)
        kind = "lock" if name in _MANIFESTS and folder in locked else summarised.get(file.path)
        role = kind if kind in ("lock", "generated") else _role(file.path)
        reader = _Reader(file)
        found += [reader.facts(piece, role, history.of(piece)) for piece in file.pieces]
    _mark_mechanical(found)
    return found


def module(path: str) -> bytes:
    """The name that a file is imported by."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    by_folder = stem in _PACKAGES or name.endswith(".go")
    return (posixpath.basename(folder) if by_folder else stem).encode(errors="replace")


def _role(path: str) -> str:
    if kinds.is_test(path):
        return "test"
    return "code" if syntax.is_code(path) else "docs" if _DOCS.search(path) else "other"


class _Reader:
    def __init__(self, file: File) -> None:
        self.file = file
        self.hunks = [piece for piece in file.pieces if piece.kind == "hunk"]

    @cached_property
    def defined(self) -> tuple[dict[bytes, bool], dict[bytes, bool]]:
        return syntax.definitions(self.file.old_lines), syntax.definitions(self.file.new_lines)

    @cached_property
    def scopes(self) -> tuple[list[int], list[int]]:
        return syntax.scopes(self.file.old_lines), syntax.scopes(self.file.new_lines)

    def facts(self, piece: Piece, role: str, commits: set[int]) -> Facts:
        role = {"rename": "rename", "mode": "mechanical"}.get(piece.kind, role)
        if role == "lock":
            return Facts(piece, role, commits, set(), set())
        added, removed = piece.added, piece.removed
        facts = Facts(piece, role, commits, syntax.words(added), syntax.words(removed))
        if piece.kind == "hunk" and role != "generated":
            facts.substitution = _substitution(removed, added)
            if role != "docs":
                self._place(facts)
        if syntax.is_code(facts.path) and (added or removed):
            (before, after), new, old = self.defined, syntax.definitions(added), syntax.definitions(removed)
            facts.brings = {name: top for name, top in new.items() if name not in before}
            facts.drops = {name: top for name, top in old.items() if name not in after}
            facts.redefines = {name for name in (*new, *old) if name in before and name in after}
        return facts

    def _place(self, facts: Facts) -> None:
        piece, file = facts.piece, self.file
        old = {self.scopes[0][number] for number in piece.old if file.old_lines[number].strip()}
        new = {self.scopes[1][number] for number in piece.new if file.new_lines[number].strip()}
        headers = [file.old_lines[number] for number in old] + [file.new_lines[number] for number in new]
        lines = [line for line in (*piece.removed, *piece.added) if line.strip()]
        facts.scopes = {("new", number) for number in new} | set(map(self._now, old))
        facts.inside = {name for name in map(syntax.opens, headers) if name and not name.startswith(b"__")}
        importing = any(all(map(syntax.is_import, these)) for these in (headers, lines))
        facts.imports = syntax.is_code(file.path) and bool(lines) and importing

    def _now(self, number: int) -> tuple[str, int]:
        """Where an old line is in the source, if it is still there."""
        index = bisect_right(self.hunks, number, key=lambda piece: piece.old.start)
        if not index:
            return "new", number
        hunk = self.hunks[index - 1]
        return ("old", number) if number in hunk.old else ("new", number + hunk.new.stop - hunk.old.stop)


def _substitution(removed: list[bytes], added: list[bytes]) -> frozenset[tuple[bytes, bytes]] | None:
    if not (removed and added):
        return None if b"".join(removed + added).strip() else frozenset()
    before, after = syntax.tokens(removed), syntax.tokens(added)
    if len(before) != len(after):
        return None
    pairs = frozenset(pair for pair in zip(before, after, strict=True) if pair[0] != pair[1])
    return pairs if len(pairs) <= 2 else None


def _mark_mechanical(found: list[Facts]) -> None:
    """A renamed file's new name, wherever only that changes; and one substitution, many times over."""
    renamed = [facts.piece.file.diff for facts in found if facts.role == "rename"]
    names = [(syntax.words([_bytes(diff.old_path)]), syntax.words([_bytes(diff.path)])) for diff in renamed]
    swaps = {(frozenset(old - new), frozenset(new - old)) for old, new in names}
    alike = defaultdict(list)
    for facts in found:
        if facts.role not in ("code", "test", "other", "docs"):
            continue
        lost, gained = facts.used - facts.uses, facts.uses - facts.used
        simple = facts.substitution or (facts.imports and facts.used and facts.uses)
        if simple and lost | gained and any(lost <= gone and gained <= come for gone, come in swaps):
            facts.role = "rename"
        elif facts.substitution:
            alike[facts.substitution].append(facts)
    for group in alike.values():
        if len(group) >= _REPEATS and len({facts.path for facts in group}) > 1:
            for facts in group:
                facts.role = "mechanical"


def _bytes(path: str) -> bytes:
    return path.encode(errors="replace")
