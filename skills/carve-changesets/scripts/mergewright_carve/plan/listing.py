"""The inventory, for whoever edits a plan."""

from mergewright.files import Json
from mergewright.text import clip, one_line
from mergewright_carve.plan.inventory import File, Kind, Piece


def text(files: list[File]) -> str:
    lines = []
    for file in files:
        moved = f" (was {file.old_path!r})" if file.is_renamed else ""
        lines.append(f"{file.diff.status} {file.path!r}{moved}")
        lines += [f"  {piece.id} {_describe(piece)}" for piece in file.pieces]
    return "\n".join(lines)


def json(files: list[File]) -> list[Json]:
    return [
        {
            "path": file.path,
            "status": file.diff.status,
            "old_path": file.old_path,
            "lines": file.size,
            "hunks": list(map(_piece_json, file.pieces)),
        }
        for file in files
    ]


def _describe(piece: Piece) -> str:
    if piece.kind is not Kind.HUNK:
        return piece.kind
    return f"{piece.numbers[0]}-{piece.numbers[-1]} +{len(piece.new)} -{len(piece.old)} {_excerpt(piece)}"


def _piece_json(piece: Piece) -> Json:
    if piece.kind is not Kind.HUNK:
        return {"id": piece.id, "kind": piece.kind}
    return {
        "id": piece.id,
        "kind": piece.kind,
        "first": piece.numbers[0],
        "last": piece.numbers[-1],
        "added": len(piece.new),
        "removed": len(piece.old),
        "text": _excerpt(piece),
    }


def _excerpt(piece: Piece) -> str:
    first = next((line for line in (*piece.added, *piece.removed) if line.strip()), b"")
    return clip(one_line(first[:200].decode(errors="replace")), 70)
