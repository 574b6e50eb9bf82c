"""A proxy on loopback in front of the real API server. It records requests, and injects faults."""

import contextlib
import functools
import http.client
import json
import re
import secrets
import select
import socket
import ssl
import struct
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from urllib3.util import wait_for_read


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def answer(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (*dict(headers).items(), ("Content-Length", len(data))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)


class Server(ThreadingHTTPServer):
    """On loopback, or on the given listening socket."""

    request_queue_size = 256

    def __init__(self, handler, listener=None, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        if listener:
            self.socket.close()
            self.socket = listener
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.socket.getsockname()[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        pass  # clients hang up on watches

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def status(code, message, headers=()):
    body = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": message}
    return lambda request: request.answer(code, body, headers)


def page(code=200):
    html = b"<html><body>Authentication required. You are authenticated as: anonymous</body></html>"
    return lambda request: request.answer(code, html, {"Content-Type": "text/html"})


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.close_connection = True
    request.connection.shutdown(socket.SHUT_RDWR)


def lose_reply(request):
    request.upstream().read()
    reset(request)


def expire_watch(request):
    event = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old resource version"}}
    request.answer(200, json.dumps(event).encode() + b"\n")


@dataclass
class Fault:
    pattern: str
    respond: object
    left: float
    hits: int = 0


class _Connections:
    """To the API server. They outlast a test, since a handshake costs both sides more than most requests."""

    def __init__(self, cluster):
        self._port, self._idle = cluster.port, []
        self._trust = ssl.create_default_context(cafile=cluster.ca_file)
        self._trust.verify_flags &= ~ssl.VERIFY_X509_STRICT

    def take(self):
        with contextlib.suppress(IndexError):
            while not (connection := self._idle.pop()).sock or wait_for_read(connection.sock, 0):
                connection.close()  # as the server has
            return connection
        return http.client.HTTPSConnection("127.0.0.1", self._port, context=self._trust)

    def give_back(self, connection, is_idle):
        if is_idle:
            self._idle.append(connection)
        else:
            connection.close()


_connections_to = functools.cache(_Connections)


class Gateway:
    def __init__(self, cluster, tls=None):
        self.requests, self.faults = [], []
        self.connections = self.in_flight = self.most_in_flight = 0
        self.accepts = lambda authorization: True
        self._lock, self._ended = threading.Lock(), set()
        gateway, connections = self, _connections_to(cluster)

        class Handler(QuietHandler):
            def setup(self):
                super().setup()
                gateway.connections += 1
                self.far, self.reply = connections.take(), None

            def finish(self):
                connections.give_back(self.far, is_idle=self.reply and self.reply.isclosed())

            def upstream(self):
                sent = [
                    (k, v) for k, v in self.headers.items() if k not in ("Authorization", "Host", "Accept-Encoding")
                ]
                self.reply = None
                self.far.putrequest(self.command, self.path)
                for name, value in (*sent, ("Authorization", f"Bearer {cluster.token}")):
                    self.far.putheader(name, value)
                self.far.endheaders(self.sent or None)
                self.reply = self.far.getresponse()
                return self.reply

            def forward(self):
                with gateway._counted("watch=" not in self.path):
                    reply = self.upstream()
                    data = b"" if "watch=" in self.path and reply.status == 200 else reply.read()
                if "watch=" not in self.path or reply.status != 200:
                    kept = [(k, v) for k, v in reply.getheaders() if k in ("Warning", "Retry-After", "Content-Type")]
                    return self.answer(reply.status, data, kept)
                self.send_response(200)
                self.send_header("Transfer-Encoding", "chunked")
                self.end_headers()
                while line := reply.readline():
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
                return self.wfile.write(b"0\r\n\r\n")

            def route(self):
                self.sent = self.body()
                if not gateway.accepts(self.headers.get("Authorization")):
                    return status(401, "Unauthorized")(self)
                if self.command == "GET" and self.headers.get("Authorization") in gateway._ended:
                    return self.forward()
                fault = gateway._note(f"{self.command} {self.path}")
                return fault.respond(self) if fault else self.forward()

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = route

        self._server = Server(Handler, tls=tls)
        self.url = self._server.url
        self.kubeconfig = cluster.config({"token": "any"}, server=self.url)

    def close(self):
        self._server.__exit__()

    @contextlib.contextmanager
    def one_task(self):
        """Gives a kubeconfig for it. In real use its threads end with its process; here their reads would count for the
        next task, and use up its faults.
        """
        token = f"task-{secrets.token_hex(4)}"
        self.requests.clear()
        try:
            yield json.loads(json.dumps(self.kubeconfig).replace('"token": "any"', f'"token": "{token}"'))
        finally:
            self._ended.add(f"Bearer {token}")

    def inject(self, pattern, respond, times=float("inf")):
        """The pattern is searched for in `METHOD /path?query`."""
        self.faults.append(Fault(pattern, respond, times))
        return self.faults[-1]

    @property
    def writes(self):
        return [line for line in self.requests if not line.startswith("GET") and "dryRun=All" not in line]

    def _note(self, line):
        with self._lock:
            self.requests.append(line)
            fault = next((f for f in self.faults if f.left > 0 and re.search(f.pattern, line)), None)
            if fault:
                fault.left, fault.hits = fault.left - 1, fault.hits + 1
            return fault

    @contextlib.contextmanager
    def _counted(self, counts):
        with self._lock:
            self.in_flight += counts
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            yield
        finally:
            with self._lock:
                self.in_flight -= counts


def redirect(code, origin):
    return lambda request: request.answer(code, b"", {"Location": origin + request.path})


def tunnel(port, tls=None):
    """A proxy that leads every CONNECT to that port on loopback. It notes the headers in `seen`."""

    class Tunnel(QuietHandler):
        def do_CONNECT(self):
            server.seen.append(dict(self.headers))
            self.send_response(200)
            self.end_headers()
            self.close_connection = True
            with socket.create_connection(("127.0.0.1", port)) as far:
                other = {self.connection: far, far: self.connection}
                # In one thread, since a TLS socket is not safe in two.
                while data := (source := select.select(list(other), [], [])[0][0]).recv(1 << 18):
                    other[source].sendall(data)

    server = Server(Tunnel, tls=tls)
    server.seen = []
    return server
