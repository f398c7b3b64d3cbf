"""The tree after each changeset, written by one `git fast-import` with no checkout and no index."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from mergewright.git import Repo
from mergewright_carve.plan.inventory import Branch, File, Piece, by_file
from mergewright_carve.plan.plans import Changeset

_SCRATCH = b"refs/mergewright/carving"  # named in the stream only, and never written


def trees(repo: Repo, start: str, changesets: list[list[Piece]]) -> list[str]:
    stream, applied = [], dict[File, list[Piece]]()
    for number, pieces in enumerate(_clear_the_way(changesets), 1):
        stream.append(b"commit %b\nmark :%d\ncommitter - <-> 0 +0000\ndata 0\n\n" % (_SCRATCH, number))
        if number == 1:
            stream.append(b"from %b\n" % start.encode())
        changed = by_file(pieces)
        # Removals come first: a file may give way to a folder of its name.
        stream += [b"D %b\n" % _quoted(piece.file.diff.old_path) for piece in pieces if _vacates(piece)]
        for file, more in changed.items():
            applied.setdefault(file, []).extend(more)
            if file.diff.status != "D":
                stream.append(_entry(file, applied[file]))
        stream.append(b'\nls :%d ""\n' % number)
    stream.append(b"reset %b\n\ndone\n" % _SCRATCH)
    options = ("-c", "core.ignoreCase=false")
    listed = repo.text(*options, "fast-import", "--quiet", "--done", stdin=b"".join(stream))
    return [row.split()[2] for row in listed.splitlines()]


def without_idle(branch: Branch, changesets: list[Changeset]) -> list[Changeset]:
    """A changeset that would change nothing after those before it joins the one before."""
    made = trees(branch.repo, branch.fork, [changeset.pieces for changeset in changesets])
    result = changesets[:1]
    for changeset, (before, after) in zip(changesets[1:], pairwise(made), strict=True):
        if before == after:
            result[-1] = replace(result[-1], pieces=result[-1].pieces + changeset.pieces)
        else:
            result.append(changeset)
    return result


def _entry(file: File, applied: list[Piece]) -> bytes:
    diff, kinds = file.diff, {piece.kind for piece in applied}
    whole = "file" in kinds
    path = _quoted(diff.path if whole or "rename" in kinds else diff.old_path)
    mode = diff.new_mode if whole or "mode" in kinds or diff.status == "A" else diff.old_mode
    if "hunk" not in kinds:
        oid = diff.new_oid if whole or "content" in kinds else diff.old_oid
        return b"M %b %b %b\n" % (mode.encode(), oid.encode(), path)
    *lines, last = [*_patched(file, applied)] or [b""]
    # A last line without a line feed may have lines after it, for now.
    content = b"".join(line if line.endswith(b"\n") else line + b"\n" for line in lines) + last
    return b"M %b inline %b\ndata %d\n%b\n" % (mode.encode(), path, len(content), content)


def _patched(file: File, applied: list[Piece]) -> Iterator[bytes]:
    position = 0
    hunks = (piece for piece in applied if piece.kind == "hunk")
    for piece in sorted(hunks, key=lambda piece: (piece.old.start, piece.new.start)):
        yield from file.old_lines[position : piece.old.start]
        yield from piece.added
        position = piece.old.stop
    yield from file.old_lines[position:]


def _vacates(piece: Piece) -> bool:
    return piece.kind in ("file", "rename") and piece.file.diff.status in "DR"


def _clear_the_way(changesets: list[list[Piece]]) -> list[list[Piece]]:
    """A file `a` and a file `a/b` cannot both exist, so the old one leaves when the new one comes."""
    leaving = {
        piece.file.diff.old_path: piece for pieces in changesets for piece in pieces if _vacates(piece)
    }
    if not leaving:
        return changesets
    within: dict[str, list[Piece]] = {}
    for path, piece in leaving.items():
        for folder in _folders(path):
            within.setdefault(folder, []).append(piece)
    placed, result = set[Piece](), []
    for pieces in changesets:
        due, queue = [], list(pieces)
        while queue:
            if (piece := queue.pop()) in placed:
                continue
            placed.add(piece)
            due.append(piece)
            if piece.file.diff.status == "A" or (piece.file.diff.status == "R" and _vacates(piece)):
                path = piece.file.path
                queue += within.get(path, []) + [leaving[name] for name in _folders(path) if name in leaving]
        result.append(due)
    return result


def _folders(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def _quoted(path: str) -> bytes:
    return b'"%b"' % re.sub(rb'["\\\x00-\x1f]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
