"""The two sides that evidence is judged on, the base and the head, and running a command on them."""

from collections.abc import Callable, Collection

from mergewright import commits, diffs, process
from mergewright.proof import outputs, repeats
from mergewright.proof.reused_trees import ReusedTrees
from mergewright.redact import redact
from mergewright.text import plain, tail

_UNSTEADY = "Make the test independent of chance, timing and earlier runs"


class Unproven(Exception):
    """The evidence does not show its criterion. The message says why, for the author."""

    def __init__(self, reason: str, done: process.Result | None = None) -> None:
        super().__init__(reason)
        self.output = tail(redact(tail(plain(done.out), 6000)), 1500) if done else ""


class Sides:
    """Evidence is judged on three occasions. On the last two, both sides are the same commit.

    - A change is proven: `differ` is true.
    - Work that is on the base already is proven, as when an epic is closed: neither is true.
    - What was proven is checked again, on a trial merge or after the merge: `rechecking` is true.
    """

    def __init__(
        self, trees: ReusedTrees, base: str, head: str, request: str = "", rechecking: bool = False
    ) -> None:
        self.trees, self.base, self.head = trees, base, head
        self.request = request  # its text: an error that it names is the bug itself
        self.changed = {file.path: file for file in diffs.between(trees.repo, base, head, 0)}
        self.rechecking = rechecking
        self._repo = trees.repo
        self._files = trees.repo.entries(head)
        self._bases: dict[frozenset[str], str] = {frozenset(): base}

    @property
    def differ(self) -> bool:
        return self.base != self.head

    def file(self, path: str) -> bytes | None:
        """Its content at the head, or None if no regular file is there."""
        entry = self._files.get(path)
        return self._repo.read(entry.oid) if entry and entry.mode.startswith("100") else None

    def file_before(self, path: str) -> bytes | None:
        """Its content at the base, under the name that it had there, or None if it is new."""
        old_path = self.changed[path].old_path if path in self.changed else path
        return self._repo.file(self.base, old_path)

    def require_file(self, path: str) -> bytes:
        content = self.file(path)
        if content is None:
            raise Unproven(f"{path} is not a committed file")
        return content

    def base_with(self, paths: Collection[str]) -> str:
        """A commit of the base, with these paths as the head has them."""
        key = frozenset(paths)
        if key not in self._bases:
            tree = commits.tree_with(self._repo, self.base, {path: self._files.get(path) for path in key})
            self._bases[key] = commits.scratch(self._repo, tree, self.base)
        return self._bases[key]

    def require_pass(self, command: list[str], again: bool = False) -> None:
        """At the head. A result is remembered, unless it is asked for `again`."""
        done = self.trees.run(command, self.head, again=again)
        if not done.ok:
            raise Unproven(f"the command does not pass ({done.how})", done)
        if outputs.ran_nothing(done):
            raise Unproven("the command passes, but ran no test", done)

    def repeat(self, command: list[str], without_change: Callable[[], object] | None = None) -> str:
        """Run both sides again while that is quick. Returns a clause that says how many runs agree."""
        if self.rechecking:
            return ""
        plan = repeats.EVIDENCE if without_change else repeats.EVIDENCE_WITH_CHANGE_ONLY
        runs_with, runs_without = 1, int(bool(without_change))
        try:
            for side in repeats.schedule(plan):
                if without_change and side is repeats.Side.WITHOUT_CHANGE:
                    without_change()
                    runs_without += 1
                else:
                    self.require_pass(command, again=True)
                    runs_with += 1
        except Unproven as error:
            error.args = (f"the result is not the same each time: in a repeat, {error}. {_UNSTEADY}",)
            raise
        if not runs_without:
            return f"; {runs_with} runs agree"
        return (
            f"; {runs_with + runs_without} runs agree ({runs_with} with the change, {runs_without} without)"
        )
