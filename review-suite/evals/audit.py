"""Proving that a reviewer is told nothing of a case's answer, and that the answer is sound."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from evals import closure, stage
from evals.arms import NO_SKILL, SKILL, Attempt
from evals.cases import Case
from evals.executors import Executor
from mergewright.checks import Checks
from mergewright.errors import Blocked
from mergewright.git import Repo
from mergewright.proof import tree_commands
from mergewright.text import clip, tail
from mergewright.trials.exchange import Exchange, Pending
from mergewright.trials.records import Trial

_SENTENCE = 7  # words; a shorter one could be there by chance
_SPACES = bytes(b if b > 127 or chr(b).isalnum() or chr(b) == "-" else ord(" ") for b in range(256))


def run(cases: Mapping[str, Case], clones: Path | None, jobs: int) -> list[str]:
    """Every problem. It first shows that it can see one."""
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(jobs) as pool:
        shelf = Path(name)
        frozen = {
            s: shelf / closure.freeze(s, shelf) for s in {case.subject.skill for case in cases.values()}
        }

        def examine(case: Case) -> list[str]:
            return [f"{case.name}: {one}" for one in problems(case, clones, frozen[case.subject.skill])]

        first = next(iter(cases.values()))
        planted = replace(first, subject=replace(first.subject, non_goals=[first.name]))
        if not any("its name" in problem for problem in examine(planted)):
            raise Blocked("The audit missed a planted leak, so it proves nothing.")
        return [problem for found in pool.map(examine, cases.values()) for problem in found]


def problems(case: Case, clones: Path | None, frozen: Path) -> list[str]:
    """Exports both arms as an evaluation does, and searches all that was written."""
    with tempfile.TemporaryDirectory(prefix="work-") as name:
        exchange = Exchange(Path(name))
        found: list[str] = []
        for arm in (SKILL, NO_SKILL):
            trial = Trial(case.name, arm)
            folder = exchange.folder / trial.id
            try:
                Attempt(trial, case.subject, Executor("exported"), exchange, folder).run(clones, frozen)
            except Pending:
                repo = stage.build(case.subject, clones, folder / "project")
                found += later_history(repo)
        exchange.batches()
        found += _leaks(case, exchange.folder, repo)
        return list(dict.fromkeys([*found, *_unsound(case, repo)]))


def _secrets(case: Case) -> dict[str, str]:
    found = {case.name: "its name", **dict.fromkeys(case.provenance, "its provenance")}
    for label in [*case.expected, *case.rejected]:
        prose = re.sub(r"(?s)```.*?```", "", label.what)  # a label may quote the code
        sentences = [s for s in re.split(r"[.;:]\s|\n", prose) if len(s.split()) >= _SENTENCE]
        found |= dict.fromkeys(sentences or [label.what], "a label")
        if label.proof:
            found[label.proof] = "a proof"
    return found


def _leaks(case: Case, folder: Path, repo: Repo) -> Iterator[str]:
    secrets = {_bare(secret.encode()): (secret, kind) for secret, kind in _secrets(case).items()}
    seen = set()
    for where, content in _payload(folder, repo):
        if hash(content) in seen:  # each reviewer has a copy of the tree
            continue
        seen.add(hash(content))
        bare = _bare(content)
        for words, (secret, kind) in secrets.items():
            if words in bare:
                yield f"{kind} ({clip(secret, 60)!r}) is in {where}"


def _payload(folder: Path, repo: Repo) -> Iterator[tuple[str, bytes]]:
    paths = sorted(folder.rglob("*"))
    yield "a file's name", b"\n".join(map(os.fsencode, paths))
    yield "the history", repo.git("log", "--all", "--format=%an %B")
    yield "the diff", repo.git("diff", "--no-ext-diff", stage.BASE, stage.HEAD)
    for path in paths:
        if path.is_file() and not path.is_symlink() and "objects" not in path.parent.parts[-2:]:
            yield str(Path(*path.relative_to(folder).parts[1:])), path.read_bytes()


def _bare(text: bytes) -> bytes:
    """Only its words, so that case, wrapping or escaping hides nothing."""
    return b" %b " % b" ".join(text.replace(b"\\n", b" ").lower().translate(_SPACES).split())


def later_history(repo: Repo) -> list[str]:
    held = set(repo.text("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())
    earlier = set(repo.text("rev-list", "--objects", "--no-object-names", stage.HEAD).split())
    return [f"object {oid} is no part of the head's history" for oid in sorted(held - earlier)[:1]]


def _unsound(case: Case, repo: Repo) -> Iterator[str]:
    for place in (place for label in case.expected for place in label.places):
        versions = (repo.file(commit, place.path) or b"" for commit in (stage.HEAD, stage.BASE))
        if max(place.lines) > max(len(content.splitlines()) for content in versions):
            yield f"{place.path} has no line {max(place.lines)}"
    subject = case.subject
    settings = Checks(subject.setup, timeout=600)
    proofs = [label.proof for label in case.expected if label.proof]
    if subject.check or proofs:
        tree_commands.set_up(settings, repo.root)
    if subject.check:
        done = tree_commands.execute(settings, subject.check, repo.root)
        if not done.ok:
            yield f"its check fails, which gives the fault away: {tail(done.out, 500)}"
    for proof in proofs:
        done = tree_commands.execute(settings, [sys.executable, "-c", proof], repo.root)
        if "AssertionError" not in done.out:
            yield f"a proof does not fail its assertion at the head: {clip(proof, 60)!r}"
