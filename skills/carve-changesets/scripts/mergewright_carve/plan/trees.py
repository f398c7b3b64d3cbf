"""The tree after each changeset, written by one `git fast-import` with no checkout and no index."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from mergewright import commits
from mergewright.errors import Blocked, Invalid
from mergewright.git import Repo
from mergewright.text import clip
from mergewright_carve.plan.branch import Branch
from mergewright_carve.plan.changesets import Changeset
from mergewright_carve.plan.inventory import File, Kind, Piece, by_file

_SCRATCH = b"refs/mergewright/carving"  # named in the stream only, and never written


def write(repo: Repo, start: str, steps: list[list[Piece]]) -> list[str]:
    """The tree after each step, beginning from the commit `start`."""
    stream = []
    applied: dict[File, list[Piece]] = {}
    for number, pieces in enumerate(_clear_the_way(steps), 1):
        stream.append(b"commit %b\nmark :%d\ncommitter - <-> 0 +0000\ndata 0\n\n" % (_SCRATCH, number))
        if number == 1:
            stream.append(b"from %b\n" % start.encode())
        # Removals come first: a file may give way to a folder of its name.
        stream += [b"D %b\n" % _quoted(piece.file.old_path) for piece in pieces if _frees_a_path(piece)]
        for file, more in by_file(pieces).items():
            applied.setdefault(file, []).extend(more)
            if not file.is_deleted:
                stream.append(_modify_command(file, applied[file]))
        stream.append(b'\nls :%d ""\n' % number)
    stream.append(b"reset %b\n\ndone\n" % _SCRATCH)
    options = ("-c", "core.ignoreCase=false")
    listed = repo.text(*options, "fast-import", "--quiet", "--done", stdin=b"".join(stream))
    return [row.split()[2] for row in listed.splitlines()]


def proven(branch: Branch, changesets: list[Changeset]) -> list[str]:
    """The fork's tree and one for each changeset, the last of which is the source's."""
    first = commits.read(branch.repo, branch.fork).tree
    last = commits.read(branch.repo, branch.head).tree
    trees = [first, *_after_each(branch, changesets)]
    if trees[-1] != last:
        raise Blocked(f"The changesets end at tree {trees[-1]}, not the source's {last}. No branch was made.")
    for number, changeset in enumerate(changesets, 1):
        if trees[number] == trees[number - 1]:
            paths = ", ".join(file.old_path for file in by_file(changeset.pieces))
            raise Invalid(
                f"The plan is refused: changeset {number} changes nothing. Its changes to {clip(paths, 200)} "
                "cancel out, or had to be made earlier to clear a path. Join it to another."
            )
    return trees


def without_idle(branch: Branch, changesets: list[Changeset]) -> list[Changeset]:
    """A changeset that would change nothing after those before it joins the one before."""
    result = changesets[:1]
    steps = pairwise(_after_each(branch, changesets))
    for changeset, (before, after) in zip(changesets[1:], steps, strict=True):
        if before == after:
            result[-1] = replace(result[-1], pieces=result[-1].pieces + changeset.pieces)
        else:
            result.append(changeset)
    return result


def _after_each(branch: Branch, changesets: list[Changeset]) -> list[str]:
    return write(branch.repo, branch.fork, [changeset.pieces for changeset in changesets])


def _modify_command(file: File, applied: list[Piece]) -> bytes:
    """The file as it is once these pieces are made."""
    diff = file.diff
    kinds = {piece.kind for piece in applied}
    whole = Kind.FILE in kinds
    path = _quoted(file.path if whole or Kind.RENAME in kinds else file.old_path)
    mode = diff.new_mode if whole or Kind.MODE in kinds or file.is_new else diff.old_mode
    if Kind.HUNK not in kinds:
        oid = diff.new_oid if whole or Kind.CONTENT in kinds else diff.old_oid
        return b"M %b %b %b\n" % (mode.encode(), oid.encode(), path)
    *lines, last = list(_patched(file, applied)) or [b""]
    # A last line without a line feed may have lines after it, for now.
    content = b"".join(line if line.endswith(b"\n") else line + b"\n" for line in lines) + last
    return b"M %b inline %b\ndata %d\n%b\n" % (mode.encode(), path, len(content), content)


def _patched(file: File, applied: list[Piece]) -> Iterator[bytes]:
    position = 0
    hunks = (piece for piece in applied if piece.kind is Kind.HUNK)
    for piece in sorted(hunks, key=lambda piece: (piece.old.start, piece.new.start)):
        yield from file.old_lines[position : piece.old.start]
        yield from piece.added
        position = piece.old.stop
    yield from file.old_lines[position:]


def _frees_a_path(piece: Piece) -> bool:
    return (piece.file.is_deleted or piece.file.is_renamed) and piece.kind in (Kind.FILE, Kind.RENAME)


def _takes_a_path(piece: Piece) -> bool:
    return piece.file.is_new or (piece.file.is_renamed and _frees_a_path(piece))


def _clear_the_way(steps: list[list[Piece]]) -> list[list[Piece]]:
    """A file `a` and a file `a/b` cannot both exist, so the old one leaves when the new one comes."""
    leaving = {piece.file.old_path: piece for pieces in steps for piece in pieces if _frees_a_path(piece)}
    if not leaving:
        return steps
    leaving_below: dict[str, list[Piece]] = {}  # by folder
    for path, piece in leaving.items():
        for folder in _folders(path):
            leaving_below.setdefault(folder, []).append(piece)
    placed = set[Piece]()
    result = []
    for pieces in steps:
        due = []
        queue = list(pieces)
        while queue:
            piece = queue.pop()
            if piece in placed:
                continue
            placed.add(piece)
            due.append(piece)
            if _takes_a_path(piece):
                queue += leaving_below.get(piece.file.path, [])
                queue += [leaving[name] for name in _folders(piece.file.path) if name in leaving]
        result.append(due)
    return result


def _folders(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def _quoted(path: str) -> bytes:
    return b'"%b"' % re.sub(rb'["\\\x00-\x1f]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
