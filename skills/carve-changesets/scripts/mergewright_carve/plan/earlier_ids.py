"""Finding a hunk that an earlier version named, where this one cuts the same lines elsewhere.

An id is a hash of a piece's lines, and the seams between pieces move when `syntax` learns a new kind of
definition. A plan outlives that, so an unknown id is compared with every piece that could have been cut.
"""

from collections.abc import Iterator

from mergewright_carve.plan import seams
from mergewright_carve.plan.inventory import File, hunk_hash, id_of

_WIDEST = 50  # paragraphs in one piece, which keeps the search linear


def index(files: list[File]) -> dict[str, tuple[File, range]]:
    """By id: the file, and the numbers of the piece's lines in the source."""
    found: dict[str, tuple[File, range]] = {}
    for file in files:
        additions = (hunk for hunk in file.uncut_hunks() if not hunk.old)
        for hunk in additions:
            for name, start, stop in _spans(file, hunk.added):
                found.setdefault(name, (file, hunk.numbers[start:stop]))
    return found


def _spans(file: File, lines: list[bytes]) -> Iterator[tuple[str, int, int]]:
    """The id, start and stop of all the lines, of each one, and of each run of paragraphs."""
    yield id_of(hunk_hash(file, [], lines)), 0, len(lines)
    for number, line in enumerate(lines):
        yield id_of(hunk_hash(file, [], [line])), number, number + 1
    edges = [0, *seams.possible(lines), len(lines)]
    for first, start in enumerate(edges):
        growing = hunk_hash(file, [], [])
        hashed = start
        for stop in edges[first + 1 : first + 1 + _WIDEST]:
            growing.update(b"".join(lines[hashed:stop]))
            hashed = stop
            yield id_of(growing), start, stop
