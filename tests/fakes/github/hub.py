"""The fake GitHub as a whole: its repositories, its clock, its requests and its faults."""

import itertools
import json
import re
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from fakes.github import schema
from fakes.github.repository import Repository
from fakes.github.schema import Refusal, not_found, resolver
from mergewright.github.gh import Response

ROUTES = []
_JSON = {"content-type": "application/json; charset=utf-8"}
_LONGEST_WAIT = 3 * 86_400


def route(method, pattern):
    """`@route("GET", r"stacks/(\\d+)")`, on `function(repository, *groups, **fields)`.

    The path is under repos/OWNER/NAME/. It returns JSON, text or a `Response`.
    """
    return lambda function: ROUTES.append((method, pattern, function)) or function


@dataclass
class Trigger:
    match: str
    action: object
    skip: int
    times: int


class Hub:
    def __init__(self, folder, login="me"):
        self.folder, self.login = Path(folder), login
        self.repositories, self.nodes = {}, {}
        self.requests = []  # "METHOD path body" of each
        self.uploads = {}
        self.writes = []  # the name of each mutation, and "METHOD path" of each REST write
        self.forbidden = set()  # "Type.field" that this token may not read
        self.on_merge = []  # called with each pull request that is merged
        self.began = self.time = 1_800_000_000.0
        self.lock = threading.RLock()
        self._ids = itertools.count(3_000_000_000)
        self._timers, self._before, self._after = [], [], []

    def create(self, full_name):
        self.repositories[full_name.lower()] = made = Repository(self, full_name)
        return made

    def host(self, clone, full_name="acme/shop"):
        """Make a `GitRepo` the clone of a new repository here, with its current branch pushed."""
        made = self.create(full_name)
        made.connect(clone)
        clone.git("push", "--quiet", "--set-upstream", "origin", "HEAD")
        return made

    def register(self, node, prefix):
        """Give a node its `id` and `databaseId`, by which `Query.node` finds it."""
        node.databaseId = next(self._ids)
        node.id = f"{prefix}_{node.databaseId}"
        self.nodes[node.id] = node
        return node

    def node(self, id):
        if id not in self.nodes:
            raise not_found(f"a node with the global id of '{id}'")
        return self.nodes[id]

    def repository(self, owner, name, **_):
        if found := self.repositories.get(f"{owner}/{name}".lower()):
            return found
        raise not_found(f"a Repository with the name '{owner}/{name}'")

    def upload(self, content):
        """A picture that someone dropped into an issue. Returns its link."""
        path = f"user-attachments/assets/{len(self.uploads)}-a1b2"
        self.uploads[path] = content
        return f"https://github.com/{path}"

    def actor(self, login):
        """`x[bot]` is the Bot x."""
        kind = "Bot" if login.endswith("[bot]") else "User"
        return {"__typename": kind, "login": login.removesuffix("[bot]"), "id": f"U_{login}"}

    @property
    def viewer(self):
        return self.actor(self.login)

    # Time passes only while the product sleeps, so waits cost nothing and repeat exactly.

    def stamp(self):
        return datetime.fromtimestamp(self.time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def later(self, seconds, action):
        self._timers.append((self.time + seconds, next(self._ids), action))

    def sleep(self, seconds):
        with self.lock:
            end = self.time + seconds
            assert end < self.began + _LONGEST_WAIT, "The product waits for ever."
            while self._timers and min(self._timers)[0] <= end:
                self._timers.sort()
                self.time, _, action = self._timers.pop(0)
                action()
            self.time = end

    def before(self, match, action, *, skip=0, times=1):
        """Call `action()` ahead of the next request that has this text in its method, path or body."""
        self._before.append(Trigger(match, action, skip, times))

    def after(self, match, action, *, skip=0, times=1):
        """The same, once the request has had its effect. Raise from it to play a kill."""
        self._after.append(Trigger(match, action, skip, times))

    def fail(self, kind, match="", **when):
        """502, 401, 429, rate_limit, secondary_limit, lost (lands, gives 502), ignored (gives 200)."""
        (self.after if kind == "lost" else self.before)(match, lambda: self._fault(str(kind)), **when)

    def send(self, host, method, path, body=None):
        """Stands in for `mergewright.github.gh.send`."""
        with self.lock:
            request = f"{method} {path} {json.dumps(body) if body else ''}"
            self.requests.append(request)
            if fault := _fire(self._before, request):
                return fault
            self.sync()
            response = self._answer(method, path, json.loads(json.dumps(body)) or {})
            return _fire(self._after, request) or response

    def sync(self):
        """Take notice of pushes. Each request does; call it before you assert on what a push caused."""
        for repository in self.repositories.values():
            repository.sync()

    def _answer(self, method, path, body):
        if path == "graphql":
            return _reply(200, schema.execute(self, body["query"], body.get("variables")))
        if method != "GET":
            self.writes.append(f"{method} {path}")
        try:
            found = self._rest(method, urlsplit(path), body)
        except Refusal as refusal:
            return _reply(refusal.status, {"message": str(refusal)})
        if isinstance(found, str):
            return Response(200, found, {"content-type": "text/plain"})
        return found if isinstance(found, Response) else _reply(200, found)

    def _rest(self, method, url, body):
        if url.path in self.uploads:
            content = self.uploads[url.path].decode(errors="surrogateescape")
            return Response(200, content, {"content-type": "image/png"})
        if url.path == "user":
            return {"login": self.login}
        for verb, pattern, function in ROUTES:
            if verb == method and (found := re.fullmatch(rf"repos/([^/]+)/([^/]+)/{pattern}", url.path)):
                owner, name, *groups = map(unquote, found.groups())
                return function(self.repository(owner, name), *groups, **dict(parse_qsl(url.query)), **body)
        raise Refusal("Not Found", status=404)

    def _fault(self, kind):
        spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(self.time) + 600)}
        limited = {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
        mutation = re.search(r"(\w+)\(input", self.requests[-1])
        return {
            "401": _reply(401, {"message": "Bad credentials"}),
            "429": _reply(429, {"message": "Too many requests"}),
            "502": Response(502, "<html>Bad gateway</html>"),
            "lost": Response(502, "<html>Bad gateway</html>"),
            "ignored": _reply(200, {"data": {mutation[1]: {}}} if mutation else {}),
            "rate_limit": _reply(200 if "POST graphql" in self.requests[-1] else 403, limited, spent),
            "secondary_limit": _reply(403, {"message": "A secondary rate limit"}, {"retry-after": "45"}),
        }[kind]


def listed(items, key="", page=1, per_page=30, **_):
    """One page of a REST list."""
    page, size = int(page), min(int(per_page), 100)
    rows = items[(page - 1) * size : page * size]
    link = {"link": f'<?page={page + 1}>; rel="next"'} if page * size < len(items) else {}
    return _reply(200, {"total_count": len(items), key: rows} if key else rows, link)


def _reply(status, value, headers=None):
    return Response(status, json.dumps(value), _JSON | (headers or {}))


def _fire(triggers, request):
    for trigger in list(triggers):
        if trigger.times and trigger.match in request:
            trigger.skip -= 1
            if trigger.skip < 0:
                trigger.times -= 1
                if isinstance(result := trigger.action(), Response):
                    return result
    return None


@resolver("Query.nodes")
def _nodes(hub, _, ids):
    return [hub.node(id) for id in ids]
