"""Holding a quote to the commit that it cites."""

import bisect
import itertools
import re
from collections.abc import Iterator

from mergewright import shapes
from mergewright.errors import Invalid
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.review.packet import Packet
from mergewright.text import clip

SLACK = 15  # lines by which a true quote may be off
# An agent's own tools give it paths in full.
_OUR_TREE = re.compile(r"^\./|^/.*/\.mergewright/(runs/.+?/trees|worktrees)/[^/]+/")


class Quotes:
    """The files of a change, at its head and at its base."""

    def __init__(self, repo: Repo, base: str, head: str, old_paths: dict[str, str] | None = None) -> None:
        self.repo = repo
        self.commits = {"head": head, "base": base}
        self.old_paths = old_paths or {}
        self._texts: dict[tuple[str, str], _Text | None] = {}

    @classmethod
    def of(cls, repo: Repo, packet: Packet) -> "Quotes":
        old_paths = {file.path: file.old_path for file in packet.files}
        return cls(repo, packet.base, packet.head, old_paths)

    def anchored(self, findings: list[Json]) -> list[Json]:
        """Raw entries with each quote at its true line and side, or `Invalid` naming every fault."""
        problems, found = [], []
        for number, finding in enumerate(findings):
            evidence = []
            for index, item in enumerate(finding.get("evidence", ())):
                try:
                    evidence.append(self._anchor(item))
                except Invalid as error:
                    problems.append(f"findings[{number}].evidence[{index}]: {error}")
            found.append({**finding, "evidence": evidence})
        if problems:
            raise Invalid(shapes.problem_list("The evidence does not match the commits", problems))
        return found

    def _anchor(self, item: Json) -> Json:
        path, cited = _OUR_TREE.sub("", item["path"]), item["line"]
        sides = [item["side"]] if "side" in item else list(self.commits)
        texts = {side: text for side in sides if (text := self._text(side, path))}
        if not texts:
            raise Invalid(f"there is no file {clip(path, 200)} at the {' or the '.join(sides)}.")
        elsewhere = None
        for side, text in texts.items():
            if text.opaque and item["quote"].strip() == path:
                return {"path": path, "line": 1, "quote": path, "side": side}
            line = min(text.lines_with(item["quote"]), key=lambda line: abs(line - cited), default=None)
            if line and abs(line - cited) <= SLACK:
                return {"path": path, "line": line, "quote": item["quote"], "side": side}
            elsewhere = elsewhere or line
        where = f"is at line {elsewhere} of {path}, not near {cited}" if elsewhere else f"is not in {path}"
        problem = f"the quote {clip(item['quote'], 80)!r} {where}."
        if any(text.opaque for text in texts.values()):
            problem += " It has no text: quote its path."
        raise Invalid(problem)

    def _text(self, side: str, path: str) -> "_Text | None":
        if (side, path) not in self._texts:
            name = self.old_paths.get(path, path) if side == "base" else path
            data = self.repo.file(self.commits[side], name)
            if data is None:
                data = self._submodule(self.commits[side], name)
            self._texts[side, path] = None if data is None else _Text(data)
        return self._texts[side, path]

    def _submodule(self, commit: str, path: str) -> bytes | None:
        """The one line that a diff shows for it."""
        row = "" if "\0" in path else self.repo.maybe("ls-tree", "-z", "--full-tree", commit, "--", path)
        found = re.fullmatch(rf"160000 commit (\w+)\t{re.escape(path)}\0", row or "")
        return f"Subproject commit {found[1]}".encode() if found else None


class _Text:
    """A file with its white space made uniform, since a quote's indentation and wrapping vary."""

    def __init__(self, data: bytes) -> None:
        words = (line.split() for line in data.decode(errors="replace").split("\n"))
        lines = ["".join(word + " " for word in line) for line in words]
        self.text = "".join(lines)
        self.opaque = not self.text or b"\0" in data[:8000]  # empty or binary
        self.ends = list(itertools.accumulate(map(len, lines)))

    def lines_with(self, quote: str) -> Iterator[int]:
        if wanted := " ".join(quote.split()):
            for match in re.finditer(re.escape(wanted), self.text):
                yield bisect.bisect_right(self.ends, match.start()) + 1
