"""One HTTP request, made by one `gh api` process."""

import json
import os
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from mergewright import process
from mergewright.errors import Blocked, sandbox_hint
from mergewright.text import tail

NO_REPLY = 0  # the status of a request that may or may not have arrived
_SECONDS = 120
_MAX_BYTES = 50_000_000
_NO_LOGIN = 4
_ESCAPES = "--allow-escape-sequences"
_ENV = {"GH_TELEMETRY": "0", "GH_NO_UPDATE_NOTIFIER": "1", "GH_PROMPT_DISABLED": "1", "NO_COLOR": "1"}
_DECORATING = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")


@dataclass(frozen=True)
class Response:
    status: int
    text: str
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case


def send(host: str, method: str, path: str, body: Any = None) -> Response:
    return _send(host, method, path, body)


def download(host: str, url: str, limit: int) -> tuple[Response, bytes]:
    """A file that may be binary. gh sends the login to its own host alone, and not after a redirect."""
    response = _send(host, "GET", url, limit=limit, errors="surrogateescape")
    return response, response.text.encode(errors="surrogateescape")


def _send(
    host: str, method: str, path: str, body: Any = None, limit: int = _MAX_BYTES, errors: str = "replace"
) -> Response:
    # The body goes as JSON: gh's own fields would turn a branch named 123 into a number.
    argv = ["gh", "api", "--include", "--hostname", host, "--method", method, path]
    if body is not None:
        argv += ["--input", "-"]
    env = {name: value for name, value in os.environ.items() if name not in _DECORATING} | _ENV
    run = partial(process.run, cwd=Path(), env=env, timeout=_SECONDS, limit=limit, errors=errors)
    done = run(argv, stdin=json.dumps(body))
    if method == "GET" and _ESCAPES in done.err:
        # Newer gh holds back a coloured log unless asked; older gh has no such option. Callers strip them.
        done = run([*argv, _ESCAPES])
    if done.ending == "not_started":
        raise Blocked("GitHub needs the `gh` program: install it from https://cli.github.com and log in.")
    if done.code == _NO_LOGIN:
        raise Blocked(f"gh is not logged in to {host}. Run: gh auth login --hostname {host}")
    if done.ending == "oversized":
        raise Blocked(f"GitHub's reply to {path} is larger than {limit // 1_000_000} MB.")
    return _response(done, path)


def _response(done: process.Result, path: str) -> Response:
    head, *rest = re.split(r"\r?\n\r?\n", done.out, maxsplit=1)
    status = re.match(r"HTTP/\S+ (\d{3})", head)
    cut_short = not done.ok and path != "graphql" and status and status[1].startswith("2")
    if done.ending == "timeout" or cut_short or not status or not rest:
        cause = tail(done.err.strip(), 500) or f"gh: {done.ending}"
        if hint := sandbox_hint(cause):
            raise Blocked(cause + hint)
        return Response(NO_REPLY, cause)
    fields = (line.partition(":") for line in head.splitlines()[1:])
    return Response(int(status[1]), rest[0], {name.lower(): value.strip() for name, _, value in fields})
