"""A stateful fake Linear on a loopback port, and the `linear` fixture that points mergewright at it."""

import functools
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import graphql
import pytest

from fakes.linear.workspace import Workspace

KEY = "lin_api_" + "x" * 8
MAX_POINTS = 10_000


@functools.cache
def schema(path):
    return graphql.build_schema(Path(path).read_text(), assume_valid=True)


OWN = Path(__file__).with_name("schema.graphql")


@functools.cache
def checked(query):
    """The parsed query, once the fake's schema, the published one and the cost limit accept it."""
    document = graphql.parse(query)
    for path in filter(None, (OWN, os.environ.get("LINEAR_SCHEMA"))):
        if errors := graphql.validate(schema(path), document):
            raise errors[0]
    if points(document.definitions[0]) > MAX_POINTS:
        raise graphql.GraphQLError("Query too complex")
    return document


def points(node):
    """0.1 for a scalar and 1 for an object, times the size of each page."""
    if not node.selection_set:
        return 0.1
    sizes = [
        int(arg.value.value) for arg in getattr(node, "arguments", None) or () if arg.name.value == "first"
    ]
    fields = node.selection_set.selections
    return 1 + sum(
        points(field) * ([*sizes, 50][0] if field.name.value == "nodes" else 1) for field in fields
    )


class FakeLinear(Workspace):
    def __init__(self):
        super().__init__()
        self.requests, self.uploads = [], {}
        self.replies = []  # (status, headers, body) to send in place of the next answers
        self.after_change = lambda: None  # may raise ConnectionError, to lose the reply
        self.server = HTTPServer(("127.0.0.1", 0), functools.partial(Handler, self))
        self.env = {
            "LINEAR_API_KEY": KEY,
            "MERGEWRIGHT_LINEAR_URL": f"http://127.0.0.1:{self.server.server_port}/graphql",
        }

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.server.shutdown()
        self.server.server_close()

    def upload(self, content):
        path = f"/acme/{len(self.uploads)}-a1b2"
        self.uploads[path] = content
        return f"https://uploads.linear.app{path}"

    def answer(self, authorization, payload):
        self.requests.append((authorization, payload))
        if self.replies:
            return self.replies.pop(0)
        if authorization != KEY:
            return 401, {}, {"errors": [{"message": "Authentication required"}]}
        try:
            document = checked(payload["query"])
        except graphql.GraphQLError as error:
            return 400, {}, {"errors": [error.formatted]}
        result = graphql.execute_sync(schema(OWN), document, self, variable_values=payload["variables"])
        if payload["query"].startswith("mutation"):
            self.after_change()
        return 200, {}, result.formatted


class Handler(BaseHTTPRequestHandler):
    def __init__(self, fake, *args):
        self.fake = fake
        super().__init__(*args)

    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        try:
            status, headers, body = self.fake.answer(self.headers["Authorization"], payload)
        except ConnectionError:
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_GET(self):
        if self.path not in self.fake.uploads:
            return self.do_POST()
        allowed = self.headers["Authorization"] == KEY
        self.send_response(200 if allowed else 401)
        self.send_header("Content-Type", "image/png")
        self.end_headers()
        return self.wfile.write(self.fake.uploads[self.path] if allowed else b"")

    def log_message(self, *args):
        pass


@pytest.fixture
def linear(home, monkeypatch):
    """The only source of a key in tests, and it comes with the fake's address."""
    with FakeLinear() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake
