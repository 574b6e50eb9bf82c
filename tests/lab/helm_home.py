"""A Helm home that has been used, as people's are. An empty one hides what Helm does with its other repositories."""

import functools
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from .programs import client_programs


class _EmptyRepository(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"apiVersion: v1\nentries: {}\n")

    def log_message(self, *_):
        pass


@functools.cache
def _files():
    """By their path in a home where the real helm has added the repository `other`, which is gone since."""
    with tempfile.TemporaryDirectory() as home, HTTPServer(("127.0.0.1", 0), _EmptyRepository) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        command = [client_programs() / "helm", "repo", "add", "other", f"http://127.0.0.1:{server.server_port}/other"]
        subprocess.run(command, env=_variables(Path(home)), check=True, stdout=subprocess.DEVNULL)
        return {path.relative_to(home): path.read_bytes() for path in Path(home).rglob("*") if path.is_file()}


def _variables(folder):
    return {f"HELM_{part.upper()}_HOME": str(folder / part) for part in ("config", "cache", "data")}


@functools.cache
def used_helm_home(folder):
    """The variables of such a home in `folder`."""
    for path, data in _files().items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return _variables(folder)
