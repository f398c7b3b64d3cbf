"""Beginning a run, and advancing it as far as it will go."""

import json
import os
import re
import traceback
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from mergewright import files
from mergewright.config import Config
from mergewright.errors import Blocked, Failure, from_os_error
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.grants import Grants
from mergewright.steps.model import Outcome, Request, Waiting, Workflow
from mergewright.steps.run import Run
from mergewright.steps.store import State, Store
from mergewright.text import slug


def store_for(repo: Repo, workflow: Workflow, subject: str) -> Store:
    return Store(repo, f"{workflow.name}-{slug(subject)}")


def begin(
    repo: Repo,
    workflow: Workflow,
    request: Request,
    *,
    grants: list[str],
    agents: dict[str, str],
    command: list[str],
    arguments: Sequence[str] = (),
    fresh: bool = False,
) -> Store:
    """Record a request. An unfinished run of the same subject goes on, with these grants."""
    store = store_for(repo, workflow, request.subject)
    names = sorted({*grants, *request.grants})
    state = State(workflow.name, request.title, request.data, names, agents, command, str(repo.here))
    state.arguments = list(arguments)
    lock = store.lock()
    if lock is None:
        if fresh or (store.exists() and _options(store.load()) != _options(state)):
            raise Blocked(
                f"Run {store.id} is working, with other options. Wait with `next`, or end it with `stop`."
            )
        return store
    try:
        if fresh or (store.exists() and store.load().finished and not request.reuse):
            store.archive()
        elif store.exists():
            earlier = store.load()
            state.restarts = earlier.restarts + earlier.finished
        store.save(state)
    finally:
        os.close(lock)
    return store


def restart(store: Store, change: Callable[[Store], None]) -> State:
    """Start a run again with the options that it has, after a `change` that is made under its lock."""
    lock = store.lock()
    if lock is None:
        raise Blocked(f"Run {store.id} is working. Wait with `next`, or end it with `stop`.")
    try:
        state = store.load()
        change(store)
        state.restarts += state.finished
        state.phase, state.steps, state.outcome = "working", [], {}
        store.save(state)
    finally:
        os.close(lock)
    return state


def _options(state: State) -> object:
    """What the user chose. Commits, and reviews of them, move on while a run works."""
    chosen = {key: value for key, value in state.request.items() if key != "review"}
    return state.grants, state.agents, re.sub("[0-9a-f]{40,64}", "", json.dumps(chosen, sort_keys=True))


def due(store: Store, state: State) -> bool:
    """Is there work for us, rather than for an agent?"""
    answered = (store.submitted(step["id"]).exists() or _moved(store, step) for step in state.steps)
    return state.phase == "working" or any(answered)


def _moved(store: Store, step: Json) -> bool:
    """A step may stand for another run, and is past once that run changes."""
    watch = step.get("watch")
    if not watch:
        return False
    other = Store(store.repo, watch["run"])
    return not other.exists() or other.load().updated != watch["updated"]


def advance(store: Store, workflow: Workflow, headless: bool = False) -> State:
    """Replay the workflow to its next open steps or its end. The caller holds the lock."""
    state = store.load()
    state.phase = "working"
    store.save(state)
    here = Path(state.here)
    repo = Repo(store.repo.root, here if here.is_dir() else store.repo.root, store.repo.git_dir)
    config = Config(repo)
    run = Run(repo, config, Grants(frozenset(state.grants), config), store, state, headless)
    try:
        outcome = workflow.body(run, state.request)
    except Waiting as waiting:
        state.phase, state.steps, state.outcome = "waiting", waiting.steps, {}
    except Exception as error:
        state.phase, state.steps, state.outcome = "ended", [], asdict(_blocked(store, error))
    else:
        state.phase, state.steps, state.outcome = "ended", [], asdict(outcome)
    store.save(state)
    return state


def _blocked(store: Store, error: Exception) -> Outcome:
    if isinstance(error, OSError):
        error = from_os_error(error)
    if not isinstance(error, Failure):
        trace = files.write(store.folder / "crash.log", "".join(traceback.format_exception(error)))
        error = Blocked(
            f"A fault in mergewright: {error!r}. Please report it with {trace}.", crash=str(trace)
        )
    return Outcome("blocked", str(error), {"reason": str(error), **error.data}, 2)
