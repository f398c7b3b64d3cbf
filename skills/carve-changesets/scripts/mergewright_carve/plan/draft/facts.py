"""What each piece is, and which names it defines, mentions and takes away."""

import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from mergewright import syntax
from mergewright.review import kinds
from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.draft import outline
from mergewright_carve.plan.history import History
from mergewright_carve.plan.inventory import File, Kind, Piece

# The tokens that a hunk replaces, each with its replacement. Empty if only white space changes.
Substitution = frozenset[tuple[bytes, bytes]]

_DOCS = re.compile(r"(?i)\.(md|mdx|rst|adoc|txt)$|(^|/)(docs?/|readme|change|news)[^/]*$")
_MANIFESTS = ("pyproject.toml", "package.json", "go.mod", "Cargo.toml", "Gemfile", "composer.json", "Pipfile")
_REPEATS = 5  # hunks with one substitution, before it counts as mechanical


class Role(Enum):
    """In the order in which one commit's pieces are drafted."""

    RENAME = auto()
    LOCK = auto()  # a lock file, or the manifest beside one
    MECHANICAL = auto()
    GENERATED = auto()
    CODE = auto()
    OTHER = auto()
    TEST = auto()
    DOCS = auto()


class Scope(NamedTuple):
    """A definition, known by its first line."""

    line: int
    removed: bool = False  # so `line` counts in the base's file, not the source's


@dataclass(eq=False)
class Facts:
    piece: Piece
    role: Role
    commits: set[int]
    added_names: set[bytes] = field(default_factory=set)  # mentioned on its added lines
    removed_names: set[bytes] = field(default_factory=set)
    defines: dict[bytes, bool] = field(default_factory=dict)  # names new to the file; True at the top level
    undefines: dict[bytes, bool] = field(default_factory=dict)
    redefines: set[bytes] = field(default_factory=set)
    scopes: set[Scope] = field(default_factory=set)  # the definitions that it is inside
    inside: set[bytes] = field(default_factory=set)  # and their names
    is_import: bool = False
    substitution: Substitution | None = None

    @property
    def file(self) -> File:
        return self.piece.file

    @property
    def path(self) -> str:
        return self.piece.file.path


def gather(branch: Branch, files: list[File], history: History) -> list[Facts]:
    summarised = kinds.summarised(branch.repo, branch.fork, [file.diff for file in files])
    locked_folders = {posixpath.dirname(path) for path, kind in summarised.items() if kind == "lock"}
    found = []
    for file in files:
        reader = _FileReader(file, _role(file, summarised.get(file.path), locked_folders))
        found += [reader.facts(piece, history.of(piece)) for piece in file.pieces]
    _mark_renames(found)
    _mark_repeats(found)
    return found


def module(file: File) -> bytes:
    return syntax.module(file.path).encode(errors="replace")


def _role(file: File, summary: str | None, locked_folders: set[str]) -> Role:
    folder, name = posixpath.split(file.path)
    if summary == "lock" or (name in _MANIFESTS and folder in locked_folders):
        return Role.LOCK
    if summary == "generated":
        return Role.GENERATED
    if kinds.is_test(file.path):
        return Role.TEST
    if file.is_code and summary != "binary":
        return Role.CODE
    return Role.DOCS if _DOCS.search(file.path) else Role.OTHER


class _FileReader:
    """Reads each side of a file once, for all its pieces."""

    def __init__(self, file: File, role: Role) -> None:
        self.file = file
        self.role = role
        self.hunks = [piece for piece in file.pieces if piece.kind is Kind.HUNK]

    def facts(self, piece: Piece, commits: set[int]) -> Facts:
        role = {Kind.RENAME: Role.RENAME, Kind.MODE: Role.MECHANICAL}.get(piece.kind, self.role)
        if role is Role.LOCK:
            return Facts(piece, role, commits)
        facts = Facts(piece, role, commits, outline.names(piece.added), outline.names(piece.removed))
        if piece.kind is Kind.HUNK and role is not Role.GENERATED:
            facts.substitution = _substitution(b"".join(piece.removed), b"".join(piece.added))
            if role is not Role.DOCS:
                self._read_scopes(facts)
        if self.file.is_code and (piece.added or piece.removed):
            self._read_definitions(facts)
        return facts

    @cached_property
    def _defined(self) -> tuple[dict[bytes, bool], dict[bytes, bool]]:
        return outline.defined(self.file.old_lines), outline.defined(self.file.new_lines)

    @cached_property
    def _scopes(self) -> tuple[list[int], list[int]]:
        return outline.scopes(self.file.old_lines), outline.scopes(self.file.new_lines)

    def _read_definitions(self, facts: Facts) -> None:
        before, after = self._defined
        added = outline.defined(facts.piece.added)
        removed = outline.defined(facts.piece.removed)
        facts.defines = {name: top for name, top in added.items() if name not in before}
        facts.undefines = {name: top for name, top in removed.items() if name not in after}
        facts.redefines = {name for name in (*added, *removed) if name in before and name in after}

    def _read_scopes(self, facts: Facts) -> None:
        piece, file = facts.piece, self.file
        old_scopes, new_scopes = self._scopes
        old = {old_scopes[number] for number in piece.old if file.old_lines[number].strip()}
        new = {new_scopes[number] for number in piece.new if file.new_lines[number].strip()}
        facts.scopes = {*map(Scope, new), *map(self._scope_now, old)}
        headers = [file.old_lines[number] for number in old] + [file.new_lines[number] for number in new]
        opened = filter(None, map(syntax.opens, headers))
        facts.inside = set(filter(syntax.is_used_by_name, opened))
        lines = [line for line in (*piece.removed, *piece.added) if line.strip()]
        if file.is_code and lines:
            facts.is_import = all(map(syntax.is_import, headers)) or all(map(syntax.is_import, lines))

    def _scope_now(self, old_line: int) -> Scope:
        """Where a line of the base's file is in the source's, if it is still there."""
        hunks_above = bisect_right(self.hunks, old_line, key=lambda piece: piece.old.start)
        if not hunks_above:
            return Scope(old_line)
        hunk = self.hunks[hunks_above - 1]
        if old_line in hunk.old:
            return Scope(old_line, removed=True)
        return Scope(old_line + hunk.new.stop - hunk.old.stop)


def _substitution(removed: bytes, added: bytes) -> Substitution | None:
    """None unless the hunk only replaces one or two tokens, wherever it does."""
    if not (removed and added):
        return None if (removed + added).strip() else frozenset()
    before, after = syntax.tokens(removed), syntax.tokens(added)
    if len(before) != len(after):
        return None
    pairs = frozenset((old, new) for old, new in zip(before, after, strict=True) if old != new)
    return pairs if len(pairs) <= 2 else None


def _written_by_hand(found: list[Facts]) -> list[Facts]:
    return [facts for facts in found if facts.role in (Role.CODE, Role.TEST, Role.OTHER, Role.DOCS)]


def _mark_renames(found: list[Facts]) -> None:
    """When util.py becomes tools.py, a hunk that only turns `util` into `tools` is part of the rename."""
    swaps = set()
    for facts in found:
        if facts.role is Role.RENAME:
            old = outline.names([facts.file.old_path.encode(errors="replace")])
            new = outline.names([facts.path.encode(errors="replace")])
            swaps.add((frozenset(old - new), frozenset(new - old)))
    for facts in _written_by_hand(found):
        lost = facts.removed_names - facts.added_names
        gained = facts.added_names - facts.removed_names
        simple = facts.substitution or (facts.is_import and facts.removed_names and facts.added_names)
        if simple and (lost or gained) and any(lost <= gone and gained <= come for gone, come in swaps):
            facts.role = Role.RENAME


def _mark_repeats(found: list[Facts]) -> None:
    """One substitution, many times over and in several files, is mechanical."""
    alike = defaultdict(list)
    for facts in _written_by_hand(found):
        if facts.substitution:
            alike[facts.substitution].append(facts)
    for repeats in alike.values():
        if len(repeats) >= _REPEATS and len({facts.path for facts in repeats}) > 1:
            for facts in repeats:
                facts.role = Role.MECHANICAL
