"""Calling Linear's GraphQL API. The key comes from the environment and goes only to Linear."""

import http.client
import json
import os
import re
import time
import urllib.error
import urllib.request
from email.message import Message
from urllib.parse import urljoin, urlsplit

from mergewright.errors import Blocked, Usage, sandbox_hint
from mergewright.files import Json
from mergewright.text import clip, one_line, say
from mergewright_ticket.trackers import names
from mergewright_ticket.trackers.model import MAX_UPLOAD_BYTES, Download

KEY = names.LINEAR_KEY
# For tests and trials. Loopback only, and never from config, which a repository can supply.
STAND_IN = "MERGEWRIGHT_LINEAR_URL"
_ENDPOINT = "https://api.linear.app/graphql"
UPLOAD = re.compile(r"https://uploads\.linear\.app(?P<path>(?:/\w[\w.%-]*)+)(?:\?[\w=&.%-]*)?", re.ASCII)
_ATTEMPTS = 4
_LONGEST_WAIT = 90
_TIMEOUT = 60


class NotFound(Usage):
    pass


def call(query: str, **variables: object) -> Json:
    """The whole answer or an error: a 200 that carries `errors` is not an answer."""
    for attempt in range(_ATTEMPTS):
        status, headers, reply = _post({"query": query, "variables": variables})
        errors = reply.get("errors") or []
        codes = {(error.get("extensions") or {}).get("code") for error in errors}
        cause = clip(one_line("; ".join(str(error.get("message")) for error in errors)), 300)
        if status == 200 and reply.get("data") and not errors:
            return dict(reply["data"])
        if status == 429 or "RATELIMITED" in codes:
            wait = _limit_wait(headers)
            cause = f"its rate limit is reached; try again in {wait:.0f} s"
        elif status >= 500 and not query.startswith("mutation"):
            wait = 2.0**attempt
        else:
            _raise_if_users(status, codes, cause)
            break
        if wait > _LONGEST_WAIT or attempt == _ATTEMPTS - 1:
            break
        say(f"Waiting {wait:.0f} s for Linear.")
        time.sleep(wait)
    raise Blocked(f"Linear answered HTTP {status}: {cause or 'no usable reply'}.")


def _raise_if_users(status: int, codes: set[str | None], cause: str) -> None:
    if status == 401 or "AUTHENTICATION_ERROR" in codes:
        raise Usage(f"Linear rejected the key in {KEY}.")
    if "not found" in cause.lower():
        raise NotFound(f"Linear says: {cause}")


def _limit_wait(headers: Message) -> float:
    if (after := headers.get("retry-after", "")).isdigit():
        return float(after)
    resets = [
        int(reset) / 1000 - time.time()  # epoch milliseconds
        for budget in ("requests", "complexity", "endpoint-requests")
        if headers.get(f"x-ratelimit-{budget}-remaining") == "0"
        and (reset := headers.get(f"x-ratelimit-{budget}-reset", "")).isdigit()
    ]
    return max(1.0, *resets) if resets else 60.0


def download(link: str) -> Download:
    found = UPLOAD.fullmatch(link)
    assert found
    url = link if _url() == _ENDPOINT else urljoin(_url(), found["path"])
    status, headers, content = _open(urllib.request.Request(url), MAX_UPLOAD_BYTES + 1)
    if status != 200:
        raise Blocked(f"Linear answered HTTP {status}")
    return Download(content, headers.get_content_type())


def _post(payload: Json) -> tuple[int, Message, Json]:
    body = json.dumps(payload).encode()
    status, headers, reply = _open(urllib.request.Request(_url(), body, {"Content-Type": "application/json"}))
    return status, headers, _object(reply)


def _open(request: urllib.request.Request, limit: int | None = None) -> tuple[int, Message, bytes]:
    request.add_unredirected_header("Authorization", _authorization())
    opener = urllib.request.build_opener(urllib.request.ProxyHandler(None if _url() == _ENDPOINT else {}))
    try:
        try:
            response = opener.open(request, timeout=_TIMEOUT)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.headers, response.read(limit)
    except (OSError, http.client.HTTPException) as error:
        raise Blocked(f"Cannot reach Linear: {error}{sandbox_hint(str(error))}") from None


def _object(body: bytes) -> Json:
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError):
        return {}  # a gateway's HTML page


def _url() -> str:
    url = os.environ.get(STAND_IN)
    if url and urlsplit(url).hostname != "127.0.0.1":
        raise Usage(f"{STAND_IN} may only name a server on 127.0.0.1, because it is sent your Linear key.")
    return url or _ENDPOINT


def _authorization() -> str:
    key = os.environ.get(KEY, "").strip().removeprefix("Bearer ")
    if not key:
        raise Usage(f"Set {KEY} to a Linear API key or OAuth token.")
    if not (key.isascii() and key.isprintable()):
        raise Usage(f"{KEY} holds a line break or another character that no key has.")
    return key if key.startswith("lin_api_") else f"Bearer {key}"
