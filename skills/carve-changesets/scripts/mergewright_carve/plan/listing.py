"""The inventory, for whoever edits a plan."""

from mergewright.files import Json
from mergewright.text import clip, one_line
from mergewright_carve.plan.inventory import File, Piece


def rows(files: list[File]) -> list[Json]:
    return [
        {
            "path": file.path,
            "status": file.diff.status,
            "old_path": file.diff.old_path,
            "lines": file.size,
            "hunks": list(map(_hunk, file.pieces)),
        }
        for file in files
    ]


def text(found: list[Json]) -> str:
    lines = []
    for file in found:
        moved = f" (was {file['old_path']!r})" if file["status"] == "R" else ""
        lines.append(f"{file['status']} {file['path']!r}{moved}")
        for hunk in file["hunks"]:
            facts = (
                "{first}-{last} +{added} -{removed} {text}".format(**hunk) if "text" in hunk else hunk["kind"]
            )
            lines.append(f"  {hunk['id']} {facts}")
    return "\n".join(lines)


def _hunk(piece: Piece) -> Json:
    if piece.kind != "hunk":
        return {"id": piece.id, "kind": piece.kind}
    first = next((line for line in (*piece.added, *piece.removed) if line.strip()), b"")
    return {
        "id": piece.id,
        "kind": piece.kind,
        "first": piece.numbers[0],
        "last": piece.numbers[-1],
        "added": len(piece.new),
        "removed": len(piece.old),
        "text": clip(one_line(first[:200].decode(errors="replace")), 70),
    }
