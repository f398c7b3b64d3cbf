"""What a workflow calls. A workflow is a plain function, replayed from the top at each advance."""

import json
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from mergewright import codec, files, reading, shapes
from mergewright.config import Config
from mergewright.errors import Improvable, Invalid
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.grants import Grants
from mergewright.steps import briefs
from mergewright.steps.guard import Guard
from mergewright.steps.model import Answer, Step, Waiting
from mergewright.steps.store import State, Store
from mergewright.text import digest, slug

T = TypeVar("T")
_CHANCES = 2  # for the host's agent to improve an answer that will do


@dataclass(frozen=True)
class Run:
    repo: Repo
    config: Config
    grants: Grants
    store: Store
    state: State
    headless: bool
    path: tuple[str, ...] = ()
    guard: Guard | None = None

    @property
    def id(self) -> str:
        return self.store.id

    @property
    def name(self) -> str:
        """Unique to this scope of this run, and fit for a branch or a folder."""
        return f"{self.id}-{digest(self.path, 6)}" if self.path else self.id

    @property
    def folder(self) -> Path:
        """For this scope's long material."""
        return self.store.folder.joinpath("work", *self.path)

    @property
    def restarted(self) -> bool:
        """Does this replay come from the user's start or retry, rather than from an agent's answer?"""
        return not self.state.steps

    @property
    def whole(self) -> "Run":
        """The run's outermost scope."""
        return replace(self, path=())

    def guarded(self, check: Callable[[], None]) -> "Run":
        """The run, with `check` called before each new step of it or of a child workflow."""
        return replace(self, guard=Guard(check))

    def scope(self, name: str, grants: Iterable[str] | None = None) -> "Run":
        """The run for a child workflow or one turn of a loop. It can only narrow the grants."""
        narrowed = self.grants if grants is None else self.grants.only(grants)
        return replace(self, path=(*self.path, slug(name)), grants=narrowed)

    def once(self, name: str, work: Callable[[], T]) -> T:
        """Do `work`, and replay its JSON result ever after. If killed, it is done again."""
        key = self._key(name)
        if entry := self.store.recall(key):
            return cast(T, entry["value"])
        value = json.loads(json.dumps(work()))
        self.store.record(key, value)
        return cast(T, value)

    def once_as(self, name: str, kind: type[T], work: Callable[[], T]) -> T:
        """`once`, for a typed result."""
        return codec.decode(kind, self.once(name, lambda: codec.encode(work())))

    def recall(self, name: str) -> Any:
        """What `once` recorded under this name, or None."""
        return (self.store.recall(self._key(name)) or {}).get("value")

    def record(self, name: str, value: object) -> None:
        """Replace what is recorded under this name, in one write."""
        self.store.record(self._key(name), value)

    def forget(self, name: str) -> None:
        self.store.forget(self._key(name))

    def ask(self, name: str, make: Callable[[], Step]) -> Answer:
        """The checked answer to a step. `make` is called, maybe often, only while the step is open."""
        step_id = f"{slug(name)}-{digest(self._key(name), 4)}"

        def obtain() -> Json:
            is_open = any(step["id"] == step_id for step in self.state.steps)
            if self.guard and not is_open:
                self.guard.before_step()
            answer = self._obtain(step_id, make())
            if self.guard:
                self.guard.after_step()
            return {"value": answer.value, "by": answer.by}

        answer = Answer(**self.once(name, obtain))
        self.store.step_file(step_id, "refused").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            self.store.submitted(step_id).replace(self.store.step_file(step_id, "accepted"))
        return answer

    def together(self, branches: Sequence[Callable[[], T]], jobs: int = 6) -> list[T]:
        """Run branches side by side. Their open steps are issued together."""
        results: list[Any] = [None] * len(branches)
        slots = threading.Semaphore(jobs)

        def follow(index: int) -> None:
            with slots:
                try:
                    results[index] = branches[index]()
                except BaseException as stop:
                    results[index] = stop

        # Daemons, so that Ctrl-C need not wait for an agent.
        threads = [threading.Thread(target=follow, args=(n,), daemon=True) for n in range(len(branches))]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        stops = [result for result in results if isinstance(result, BaseException)]
        if steps := [step for stop in stops if isinstance(stop, Waiting) for step in stop.steps]:
            raise Waiting(steps)
        if stops:
            raise stops[0]
        return results

    def _key(self, name: str) -> str:
        return "/".join((*self.path, name))

    def _obtain(self, step_id: str, step: Step) -> Answer:
        from mergewright.steps import dispatch

        def accept(value: Any, at_hand: bool = False) -> Json:
            answer: Json = shapes.conform(value, step.schema, "The answer")
            try:
                return step.check(answer) if step.check else answer
            except Improvable as doubt:
                chances = (self.store.step_file(step_id, f"chance-{n}") for n in range(_CHANCES))
                if at_hand and (chance := next((path for path in chances if not path.exists()), None)):
                    files.write(chance, str(doubt))
                    raise
                return doubt.value

        submitted = self.store.submitted(step_id)
        if submitted.exists():
            try:
                value = reading.parse_json(reading.read_text(submitted), "The answer")
                return Answer(accept(value, at_hand=True), None)
            except Invalid as error:
                files.write(self.store.step_file(step_id, "refused"), str(error))
                submitted.unlink()
        elif answer := dispatch.to_process(self, step, accept):
            return answer
        raise Waiting([briefs.issue(self.store, self.state, step_id, step, dispatch.host_note(self, step))])
