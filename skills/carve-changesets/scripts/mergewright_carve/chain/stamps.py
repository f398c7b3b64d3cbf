"""The trailers that make a commit a changeset's own.

Changeset: 2/5 v1 CARVING
Changeset-Source: feature COMMIT TREE
Changeset-Base: main
Changeset-Seal: TREE_BEFORE TREE_AFTER
"""

import re
from dataclasses import dataclass

_OUR_TRAILER = re.compile(r"^Changeset(?:-\w+)?: .*\n?", re.MULTILINE)
_STAMP = re.compile(
    r"^Changeset: (?P<number>\d+)/(?P<total>\d+) v1 (?P<carving>\w+)\n"
    r"Changeset-Source: (?P<source>\S+) (?P<commit>[0-9a-f]+) (?P<tree>[0-9a-f]+)\n"
    r"Changeset-Base: (?P<base>.+)\n"
    r"Changeset-Seal: (?P<before>[0-9a-f]+) (?P<after>[0-9a-f]+)\n"
    r"(?:Changeset-Landed: (?P<landed>\d+)\n)?"
    r"(?P<edited>(?:Changeset-Edited: .*\n)*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Stamp:
    number: int
    total: int
    carving: str  # the same for all changesets of one plan and source
    source: str
    source_commit: str
    source_tree: str
    base: str
    before: str  # the seal: the trees below and after this commit when the chain was last proven
    after: str
    landed: int = 0  # changesets already in the base
    edited: tuple[str, ...] = ()  # paths that were amended or had conflicts

    @classmethod
    def read(cls, message: str) -> "Stamp | None":
        trailers = message.rstrip().rpartition("\n\n")[2]
        found = _STAMP.search(trailers + "\n")
        if not found:
            return None
        return cls(
            number=int(found["number"]),
            total=int(found["total"]),
            carving=found["carving"],
            source=found["source"],
            source_commit=found["commit"],
            source_tree=found["tree"],
            base=found["base"],
            before=found["before"],
            after=found["after"],
            landed=int(found["landed"] or 0),
            edited=tuple(re.findall("Changeset-Edited: (.*)\n", found["edited"])),
        )

    def same_changeset(self, other: "Stamp") -> bool:
        return (self.carving, self.number) == (other.carving, other.number)

    def on(self, message: str) -> str:
        """A message that ends in trailers, with these in place of ours."""
        body, _, trailers = message.rpartition("\n\n")
        rows = [row for row in _OUR_TRAILER.sub("", trailers).split("\n") if row]
        rows += [
            f"Changeset: {self.number}/{self.total} v1 {self.carving}",
            f"Changeset-Source: {self.source} {self.source_commit} {self.source_tree}",
            f"Changeset-Base: {self.base}",
            f"Changeset-Seal: {self.before} {self.after}",
        ]
        if self.landed:
            rows.append(f"Changeset-Landed: {self.landed}")
        rows += [f"Changeset-Edited: {path}" for path in self.edited]
        return f"{body}\n\n" + "\n".join(rows) + "\n"
