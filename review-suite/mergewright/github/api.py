"""Queries, pages and writes, with GitHub's limits respected and its failures told apart."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from mergewright.files import Json
from mergewright.github import clock, gh
from mergewright.github.errors import GitHubError, NotFound, Unavailable
from mergewright.text import clip, one_line, say

T = TypeVar("T")
PAGE = "pageInfo { hasNextPage endCursor }"
_ATTEMPTS = 4
_LIMITED_ATTEMPTS = 6
_writing = threading.Lock()
_last_write = 0.0


@dataclass(frozen=True)
class GitHub:
    host: str = "github.com"
    patience: float = 3700  # the longest wait for a rate limit; GitHub's window is an hour

    def query(self, document: str, **variables: Any) -> Json:
        """The whole answer: partial data is an error."""
        return _whole(*self.partial(document, **variables))

    def partial(self, document: str, **variables: Any) -> tuple[Json, list[Json]]:
        """The data and the errors. A null under an error's `path` is unknown, not empty."""
        return _graphql(self._read("POST", "graphql", {"query": document, "variables": variables}))

    def pages(self, document: str, path: str, **variables: Any) -> Iterator[Json]:
        """Every node of the connection at the dotted `path`, which takes `$after` and selects `PAGE`."""
        after = None
        while True:
            connection = dig(self.query(document, **variables, after=after), path) or {}
            yield from nodes(connection)
            if not (after := cursor(connection, after)):
                return

    def get(self, path: str) -> Any:
        """A REST resource, such as `repos/o/r/actions/runs/1`. Quote what you put in the path."""
        return _json(self._read("GET", path))

    def get_text(self, path: str) -> str:
        return self._read("GET", path).text

    def get_all(self, path: str, key: str = "") -> Iterator[Json]:
        """Every item of a REST list; `key` names the list in a reply that wraps it."""
        separator = "&" if "?" in path else "?"
        for page in count(1):
            response = self._read("GET", f"{path}{separator}per_page=100&page={page}")
            items = dig(_json(response), key) if key else _json(response)
            if not isinstance(items, list):
                raise GitHubError(f"GitHub's reply to {path} holds no list.")
            yield from items
            if 'rel="next"' not in response.headers.get("link", ""):
                return

    def mutate(self, name: str, select: str = "clientMutationId", **fields: Any) -> Json:
        """One mutation with `fields` as its input. It is never repeated: call it through `ensure`."""
        kind = f"{name[0].upper()}{name[1:]}Input"
        document = f"mutation($input: {kind}!) {{ {name}(input: $input) {{ {select} }} }}"
        response = self._write("POST", "graphql", {"query": document, "variables": {"input": fields}})
        return dict(_whole(*_graphql(response))[name] or {})

    def write(self, method: str, path: str, body: Any = None) -> Any:
        """One REST write. It is never repeated: call it through `ensure`."""
        return _json(self._write(method, path, body))

    def _read(self, method: str, path: str, body: Any = None) -> gh.Response:
        for attempt in range(_ATTEMPTS - 1):
            with suppress(Unavailable):
                return self._send(method, path, body)
            clock.sleep(2**attempt)
        return self._send(method, path, body)

    def _write(self, method: str, path: str, body: Any) -> gh.Response:
        global _last_write
        with _writing:
            # GitHub asks for a second between writes.
            pause = _last_write + 1 - clock.now()
            if 0 < pause <= 1:
                clock.sleep(pause)
            try:
                return self._send(method, path, body)
            finally:
                _last_write = clock.now()

    def _send(self, method: str, path: str, body: Any) -> gh.Response:
        """A request that was turned away by a rate limit did nothing, so even a write is sent again."""
        waited = 0.0
        for attempt in range(1, _LIMITED_ATTEMPTS + 1):
            response = gh.send(self.host, method, path, body)
            if not _limited(response, path):
                return self._accepted(response, path)
            pause = _pause(response.headers, attempt)
            waited += pause
            if waited > self.patience or attempt == _LIMITED_ATTEMPTS:
                break
            say(f"GitHub's rate limit is reached; waiting {pause:.0f} s.")
            clock.sleep(pause)
        raise GitHubError(f"GitHub's rate limit is reached. Try again in {pause:.0f} s.", retry_after=pause)

    def _accepted(self, response: gh.Response, path: str) -> gh.Response:
        status = response.status
        if 200 <= status < 300:
            if path == "graphql":
                _graphql(response)
            return response
        if status == gh.NO_REPLY:
            raise Unavailable(f"No answer from {self.host}: {response.text}")
        if status == 401:
            raise GitHubError(f"{self.host} rejected gh's login. Run: gh auth login --hostname {self.host}")
        explanation = _message([_lenient(response)])
        message = f"GitHub answered {status} to {path.partition('?')[0]}. {explanation}".strip()
        if status >= 500:
            raise Unavailable(message, http=status)
        if status == 404:
            raise NotFound(message, http=status)
        raise GitHubError(message, http=status)


def ensure(what: str, done: Callable[[], T | None], write: Callable[[], object]) -> T:
    """Make a change exactly once: `done` reads whether it is there, before and after each `write`.

    `what` completes "Could not …". Only a write whose fate is unknown is ever sent again.
    """
    if found := done():
        return found
    for attempt in range(_ATTEMPTS):
        failure = None
        try:
            write()
        except Unavailable as error:
            failure = error
            clock.sleep(5 * 2**attempt)  # GitHub may still be working on it
        for pause in (0, 1, 3):  # reads can lag behind writes
            clock.sleep(pause)
            if found := done():
                return found
        if not failure:
            raise GitHubError(
                f"Could not {what}: GitHub accepted the request, but reading back shows no change."
            )
    raise Unavailable(f"Could not {what}. {failure}")


def dig(value: Any, path: str) -> Any:
    """The value at a dotted path, or None if anything on the way is null. A number indexes a list."""
    for key in path.split("."):
        if not value:
            return None
        value = value[int(key)] if isinstance(value, list) else value.get(key)
    return value


def nodes(connection: Json | None) -> list[Json]:
    return [node for node in dig(connection, "nodes") or () if node]


def cursor(connection: Json | None, previous: str | None = None) -> str | None:
    """Where the next page begins, or None after the last."""
    if not dig(connection, "pageInfo.hasNextPage"):
        return None
    following: str | None = dig(connection, "pageInfo.endCursor")
    if not following or following == previous:
        raise Unavailable("GitHub says that a list goes on, but not where.")
    return following


def error_for(errors: list[Json]) -> GitHubError:
    kinds = {error.get("type") for error in errors}
    message = f"GitHub: {_message(errors)}"
    if kinds == {"NOT_FOUND"}:
        return NotFound(message)
    if kinds & {"SERVICE_UNAVAILABLE", "INTERNAL"} or "something went wrong" in message.lower():
        return Unavailable(message)
    return GitHubError(message)


def _whole(data: Json, errors: list[Json]) -> Json:
    if errors:
        raise error_for(errors)
    return data


def _graphql(response: gh.Response) -> tuple[Json, list[Json]]:
    reply = _json(response) or {}
    if not reply.get("data"):
        raise error_for(reply.get("errors") or [{"type": "INTERNAL", "message": "an empty reply"}])
    return reply["data"], reply.get("errors") or []


def _json(response: gh.Response) -> Any:
    try:
        return json.loads(response.text or "null")
    except ValueError:
        raise Unavailable("GitHub's reply was cut short, or is not JSON.") from None


def _lenient(response: gh.Response) -> Json:
    """An error's body may be anything, such as a proxy's HTML."""
    with suppress(Unavailable):
        if isinstance(reply := _json(response), dict):
            return reply
    return {}


def _message(errors: list[Json]) -> str:
    return clip(one_line("; ".join(dict.fromkeys(str(error.get("message", "")) for error in errors))), 600)


def _limited(response: gh.Response, path: str) -> bool:
    if response.status == 403:
        spent = response.headers.get("x-ratelimit-remaining") == "0"
        return spent or "retry-after" in response.headers or "rate limit" in response.text.lower()
    if response.status == 200 and path == "graphql" and '"errors"' in response.text:
        errors = _lenient(response).get("errors") or []
        typed = any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors)
        return typed or "rate limit" in _message(errors).lower()
    return response.status == 429


def _pause(headers: dict[str, str], attempt: int) -> float:
    if headers.get("retry-after", "").isdigit():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(int(headers["x-ratelimit-reset"]) - clock.now(), 0) + 1
    return 30 * 2.0**attempt
