"""Running the evidence ourselves. A test counts only if we see it pass with the change and fail without."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from mergewright import commits, diffs, process
from mergewright.checks import Checks
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.proof import outputs, repeats
from mergewright.proof.reused_trees import ReusedTrees
from mergewright.redact import redact
from mergewright.review.kinds import is_test
from mergewright.text import clip, digest, fence, plain, tail
from mergewright_ticket import evidence, guards
from mergewright_ticket.job import Job
from mergewright_ticket.ledger import Entry, Ledger

_GARBAGE = b"\0)]}'\" not a test <<<\nexit 1\n"
_SABOTAGE = "Add `sabotage`: a small wrong edit to your new code that this command catches."
_INLINE = "If a file holds both the tests and the code, give a `sabotage` of that file."
_PLACE = "New code needs kind `test`; a new test belongs in a folder such as tests/."
_UNSTEADY = "Make the test independent of chance, timing and earlier runs"


class Unproven(Exception):
    def __init__(self, reason: str, done: process.Result | None = None) -> None:
        super().__init__(reason)
        self.output = tail(redact(tail(plain(done.out), 6000)), 1500) if done else ""


def prove(job: Job, items: list[Json], base: str, head: str) -> Ledger:
    """All that can be shown before the merge. With `base == head` there is no change to do without."""
    with ReusedTrees(job.repo, job.order.checks, "Evidence") as trees:
        proof = _Proof(trees, base, head, "\n".join(job.request.binding_texts), repeat=True)
        entries = [Entry.due(job.terms.criteria[item["criterion"] - 1], item) for item in items]
        later = {*evidence.LATER, *evidence.PERSONAL} - ({"after_merge"} if base == head else set())
        entries = [entry if entry.kind in later else proof.judge(entry) for entry in entries]
    return Ledger(head, entries, guards.watched(job, list(proof.changed.values())))


def hold(repo: Repo, checks: Checks, entries: list[Entry], commit: str) -> list[Entry]:
    """Does this evidence pass at a commit of the mainline?"""
    with ReusedTrees(repo, checks, "Evidence") as trees:
        proof = _Proof(trees, commit, commit)
        return [proof.judge(entry) for entry in entries]


class _Proof:
    def __init__(
        self, trees: ReusedTrees, base: str, head: str, ticket_text: str = "", repeat: bool = False
    ) -> None:
        self.repo, self.trees, self.base, self.head = trees.repo, trees, base, head
        self.repeat = repeat
        self.verdicts: dict[str, Json] = {}
        self.changed = {file.path: file for file in diffs.between(self.repo, base, head, 0)}
        self.files = self.repo.entries(head)
        self.bases: dict[frozenset[str], str] = {frozenset(): base}
        self.ticket_text = ticket_text

    def judge(self, entry: Entry) -> Entry:
        """Criteria that share their evidence share its runs."""
        key = digest({**entry.evidence, "criterion": None, "note": None})
        if key not in self.verdicts:
            self.verdicts[key] = self._verdict(entry.evidence)
        return replace(entry, commit=self.head, **self.verdicts[key])

    def _verdict(self, item: Json) -> Json:
        show = {"test": self._test, "unchanged": self._unchanged, "text": self._text}
        try:
            return {"status": "proven", "seen": show.get(item["kind"], self._passes)(item), "output": ""}
        except Unproven as error:
            return {"status": "failed", "seen": str(error), "output": error.output}

    def _steady(self, item: Json, other: Callable[[], object] | None = None) -> str:
        """Repeat the run with the change, and `other`, while that is quick. Says how many runs agree."""
        if not self.repeat:
            return ""
        plan = repeats.EVIDENCE if other else repeats.EVIDENCE_WITH_CHANGE_ONLY
        runs = 2 if other else 1
        for side in repeats.schedule(plan):
            try:
                if other and side is repeats.Side.WITHOUT_CHANGE:
                    other()
                else:
                    self._passes(item, again=True)
            except Unproven as error:
                error.args = (f"the result is not the same each time: in a repeat, {error}. {_UNSTEADY}",)
                raise
            runs += 1
        return f"; {runs} runs agree"

    def _passes(self, item: Json, again: bool = False) -> str:
        done = self.trees.run(item["command"], self.head, again=again)
        if not done.ok:
            raise Unproven(f"the command does not pass ({done.how})", done)
        if outputs.ran_nothing(done):
            raise Unproven("the command passes, but ran no test", done)
        return "passes"

    def _unchanged(self, item: Json) -> str:
        self._passes(item)
        if self.trees.run_on_nothing(item["command"]).ok:
            raise Unproven(
                "the command passes in an empty folder too, where at most an installed copy of the project "
                "can answer. Give one that runs a test file of this repository"
            )
        if self.base == self.head:
            return f"passes{self._steady(item)}"
        own = self._new_test(item)
        if own and all(is_test(path) or path in own for path in self.changed):
            raise Unproven(f"{own[0]} is the only new code, so there is nothing to compare. {_PLACE}")
        self._passed_before(item)
        steady = self._steady(item, lambda: self._passed_before(item, again=True))
        added = f" with {own[0]} added" if own else ""
        return f"passes, as it does on {self.base[:10]}{added}{steady}"

    def _new_test(self, item: Json) -> list[str]:
        """A file in `tests` may be code. It is a test only if it is new, and what the command runs."""
        run = [path for path in self.changed if _names(item["command"], path)]
        if len(run) != 1 or is_test(run[0]) or self.changed[run[0]].status != "A":
            return []
        return run if run[0] in item.get("tests", ()) else []

    def _passed_before(self, item: Json, again: bool = False) -> None:
        done = self.trees.run(item["command"], self._without_the_code(item), again=again)
        if not done.ok:
            reason = "the command fails without the change, so this is not unchanged behaviour"
            raise Unproven(
                reason if all(map(is_test, item.get("tests", ()))) else f"{reason}. {_PLACE}", done
            )

    def _test(self, item: Json) -> str:
        for path in item["tests"]:
            self._content(path)
        ruined = dict.fromkeys(item["tests"], _GARBAGE)
        self._passes(item)
        done = self.trees.run(item["command"], self.head, edits=ruined)
        if done.ok and not outputs.ran_nothing(done):
            raise Unproven(f"the command still passes with {', '.join(ruined)} ruined: it does not run them")
        if self.base == self.head:
            return f"passes{self._steady(item)}"
        red = self._red(item)
        return f"passes; {red}{self._steady(item, lambda: self._red(item, again=True))}"

    def _red(self, item: Json, again: bool = False) -> str:
        done = self.trees.run(item["command"], self._without_the_code(item), again=again)
        inconclusive = outputs.why_inconclusive(done, self.ticket_text)
        if done.ok and not inconclusive:
            inline = "" if all(map(is_test, item["tests"])) else f". {_INLINE}"
            raise Unproven(f"the tests pass without the change too, so they do not show it{inline}")
        if not inconclusive:
            return f"fails on {self.base[:10]} ({_why(done)})"
        if "sabotage" not in item:
            raise Unproven(
                f"without the change it shows only that code is missing ({inconclusive}). {_SABOTAGE}"
            )
        path = item["sabotage"]["path"]
        done = self.trees.run(item["command"], self.head, edits={path: self._sabotaged(item)}, again=again)
        if done.ok:
            raise Unproven("the tests pass with the sabotage too, so they do not check that behaviour")
        if inconclusive := outputs.why_inconclusive(done, self.ticket_text):
            raise Unproven(
                f"the sabotage must give a wrong result, not stop the code from running ({inconclusive})"
            )
        return f"the code is absent on {self.base[:10]}; fails with {path} sabotaged ({_why(done)})"

    def _sabotaged(self, item: Json) -> bytes:
        path, old, new = (item["sabotage"][key] for key in ("path", "old", "new"))
        if path not in self.changed or is_test(posixpath.basename(path)):
            raise Unproven(f"the sabotage must edit code that you changed, and {path} is not that")
        content = self._content(path)
        newline = "\r\n" if b"\r\n" in content and "\r" not in old else "\n"
        before, after = (text.replace("\n", newline).encode(errors="replace") for text in (old, new))
        if content.count(before) != 1:
            raise Unproven(f"the sabotage's `old` occurs {content.count(before)} times in {path}, not once")
        first = content.count(b"\n", 0, content.index(before)) + 1
        last = first + before.rstrip().count(b"\n")
        hunks = self.changed[path].hunks
        if not any(hunk.new_start <= last and first < hunk.new_start + hunk.new_count for hunk in hunks):
            raise Unproven(f"the sabotage edits lines of {path} that you did not write")
        return content.replace(before, after)

    def _text(self, item: Json) -> str:
        path, quote = item["path"], _words(item["quote"].encode(errors="replace"))
        if quote not in _words(self._content(path)):
            raise Unproven(f"{path} does not have the quote")
        if self.base == self.head:
            return "is there"
        old_path = self.changed[path].old_path if path in self.changed else path
        if quote in _words(self.repo.file(self.base, old_path) or b""):
            raise Unproven(f"{path} had the quote before the change")
        return f"is there, and not on {self.base[:10]}"

    def _without_the_code(self, item: Json) -> str:
        """A commit of the base with every changed path that belongs to the tests."""
        paths = {path for file in self.changed.values() for path in (file.path, file.old_path)}
        named = self._new_test(item) if item["kind"] == "unchanged" else item["tests"]
        found = {path for path in paths if is_test(path) or path in named}
        # Code can share a file or a folder with its tests; naming it in a sabotage says so.
        taken = frozenset(found - {item.get("sabotage", {}).get("path")})
        if taken not in self.bases:
            entries = {path: self.files.get(path) for path in taken}
            self.bases[taken] = commits.scratch(
                self.repo, commits.tree_with(self.repo, self.base, entries), self.base
            )
        return self.bases[taken]

    def _content(self, path: str) -> bytes:
        if path not in self.files or not self.files[path].mode.startswith("100"):
            raise Unproven(f"{path} is not a committed file")
        return self.repo.read(self.files[path].oid)


def _names(command: list[str], path: str) -> bool:
    module = path.removesuffix(".py").replace("/", ".")
    words = (word.partition("::")[0].removeprefix("./") for word in command)
    return path in words or ("-m", module) in pairwise(command)


def _words(content: bytes) -> bytes:
    return b" ".join(content.split())


def _why(done: process.Result) -> str:
    return clip(redact(outputs.excerpt(done)), 140)


def failures(ledger: Ledger) -> str:
    """Each distinct failure once, with the criteria that it concerns."""
    numbers: dict[str, list[str]] = {}
    for entry in ledger.having("failed"):
        text = f"{entry.offered}\n{entry.seen}\n{entry.output}"
        numbers.setdefault(text, []).append(str(entry.number))
    parts = (f"Criterion {', '.join(listed)}:\n{fence(text)}" for text, listed in numbers.items())
    return "\n".join(["This evidence does not hold.", *parts])
