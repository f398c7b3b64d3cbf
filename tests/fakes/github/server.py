"""The fake on a socket, for the real gh."""

import json
import shlex
import socketserver
import tempfile
import threading
import time
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from mergewright.github.gh import Response


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        server, body = self.server, self._body()
        with server.hub.lock:
            # Another process sleeps in real time.
            elapsed, server.last = time.monotonic() - server.last, time.monotonic()
            path = self.path.removeprefix("/api").removeprefix("/v3").lstrip("/")
            try:
                server.hub.sleep(elapsed)
                response = server.hub.send("github.com", self.command, path, json.loads(body or "null"))
            except Exception:
                traceback.print_exc(limit=0)
                response = Response(400, json.dumps({"message": traceback.format_exc()[-500:]}))
        data = response.text.encode(errors="surrogateescape")
        self.send_response(response.status)
        for name, value in {**response.headers, "content-length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def _body(self):
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def log_message(self, *_):
        pass


@contextmanager
def serving(hub):
    """Yields the environment in which gh reaches this fake and nothing else."""
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="gh-") as folder:
        socket = f"{folder}/socket"
        Path(folder, "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
        with socketserver.ThreadingUnixStreamServer(socket, _Handler) as server:
            server.hub, server.last, server.daemon_threads = hub, time.monotonic(), True
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                quiet = {"GH_TELEMETRY": "0", "GH_NO_UPDATE_NOTIFIER": "1"}
                yield {"GH_CONFIG_DIR": folder, "GH_TOKEN": "dummy", **quiet}
            finally:
                server.shutdown()


def serve(hub, report=dict, seconds=4 * 3600):
    """Serve until `stop` appears in the hub's folder, beside `env.sh` (for gh) and `state.json`."""
    with serving(hub) as env:
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
        (hub.folder / "env.sh").write_text(exports)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and (hub.folder / "env.sh").exists():
            if (hub.folder / "stop").exists():
                return
            with hub.lock:
                pulls = {p.url: p.state for r in hub.repositories.values() for p in r.pulls.values()}
                state = {"pulls": pulls, "requests": len(hub.requests), "writes": hub.writes, **report()}
                (hub.folder / "state.json").write_text(json.dumps(state, indent=1))
            time.sleep(0.5)
