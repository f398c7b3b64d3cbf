"""The user's commands around each stage. Each gets the run's context as JSON on stdin."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from mergewright import environment, process, reading, shapes
from mergewright.errors import Blocked, Failure, Invalid
from mergewright.files import Json
from mergewright.text import plain, say, tail
from mergewright_eval.settings import Settings

_VERDICT = shapes.obj(
    fail=shapes.listing(shapes.obj({"scenario": shapes.TEXT, "reason": shapes.TEXT}, tester=shapes.TEXT))
)


@dataclass(frozen=True)
class Veto:
    """A hook's word that a pair failed, whatever the judge said."""

    scenario: str
    reason: str
    tester: str


@dataclass
class Stage:
    results: Json  # what the stage adds to its after-hook's context
    printed: str = ""  # by that hook


@dataclass(frozen=True)
class Hooks:
    settings: Settings
    root: Path
    context: Json

    def within(self, **facts: object) -> "Hooks":
        return replace(self, context=self.context | facts)

    def watches(self, stage: str) -> bool:
        return any(name.endswith(stage) for name in self.settings.hooks)

    @contextmanager
    def around(self, name: str) -> Iterator[Stage]:
        """The after-hook runs however the stage ends, so that it can clean up."""
        self._fire(f"before_{name}", {})
        stage = Stage({})
        try:
            yield stage
        except BaseException as error:
            try:
                self._fire(f"after_{name}", {"error": str(error) or type(error).__name__})
            except Failure as second:
                say(str(second))
            raise
        stage.printed = self._fire(f"after_{name}", stage.results)

    def _fire(self, event: str, results: Json) -> str:
        argv = self.settings.hooks.get(event)
        if not argv:
            return ""
        done = process.run(
            argv,
            cwd=self.root,
            env=environment.without_credentials(self.settings.env),
            timeout=self.settings.timeout,
            stdin=json.dumps({"event": event, **self.context, **results}) + "\n",
        )
        if not done.ok:
            output = tail(plain(done.out + done.err).strip(), 1500)
            raise Blocked(f"The {event} hook failed ({shlex.join(argv)}: {done.how}).\n{output}".strip())
        return done.out


def vetoes(printed: str, scenarios: list[str], testers: list[str], skipped: list[str]) -> list[Veto]:
    """The pairs that `after_sweep` fails: JSON that begins a line, after any log of its own."""
    start = re.search(r"(?m)^[ \t]*\{", printed)
    if not start:
        return []
    what = "What the after_sweep hook printed"
    try:
        failed = shapes.conform(reading.parse_json(printed[start.start() :], what), _VERDICT, what)
    except Invalid as error:
        raise Blocked(str(error)) from None
    found = []
    for veto in failed.get("fail", ()):
        named = [veto["tester"]] if "tester" in veto else testers
        _require_known(veto["scenario"], scenarios)
        for tester in named:
            _require_known(tester, testers + skipped)
            if tester not in skipped:
                found.append(Veto(veto["scenario"], veto["reason"], tester))
    return found


def _require_known(name: str, known: list[str]) -> None:
    if name not in known:
        raise Blocked(f"The after_sweep hook names {name!r}; {shapes.nearest(name, known)}")
