"""Requests to the API server: JSON in and out, with retries that end at the task's deadline."""

from __future__ import annotations

import contextlib
import copy
import json
import random
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urlencode

from .._base.deadline import Deadline
from .._base.objects import Object, dig
from .connection import Connection
from .errors import ApiError, NotImpersonated, NotKubernetes, Unreachable, looks_like_html
from .throttle import Throttle
from .transport import Request, Transport

with contextlib.suppress(ImportError):  # each task first tells the user what is missing
    import urllib3

JSON = "application/json"
_REQUEST_SECONDS = 65.0  # the server gives up on a request after 60
_FIRST_CONTACT_SECONDS = 8.0
# A request is repeated for about this long. Then the caller sets its object aside and lets the others go on.
_PAUSES = (0.1, 0.3, 0.8)
_THROTTLED_SECONDS = 30.0  # the same, while the server says when to come back
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")

Query = Mapping[str, Any]


class Reply(NamedTuple):
    body: Object
    warnings: list[str]


@dataclass
class _Server:
    version: str = ""
    clock_offset: float = 0.0


class Client:
    def __init__(
        self, connection: Connection, concurrency: int, deadline: Deadline, tell: Callable[[str], None] | None = None
    ) -> None:
        self.connection, self.deadline = connection, deadline
        self._transport = Transport(connection, concurrency, deadline, tell)
        self._server = _Server()
        self._throttle = Throttle(concurrency)
        self._before_write: Callable[[], None] | None = None

    def within(self, deadline: Deadline) -> Client:
        """The same connections under another deadline."""
        other = copy.copy(self)
        other.deadline = deadline
        return other

    def apart(self, deadline: Deadline) -> Client:
        """As `within`, for a request that must not queue behind the others."""
        other = self.within(deadline)
        other._throttle = Throttle(1)
        return other

    def guarded(self, before_write: Callable[[], None]) -> Client:
        """The same connections. Each request that may change something calls that first, and so may raise."""
        other = copy.copy(self)
        other._before_write = before_write
        return other

    def close(self) -> None:
        self._transport.close()

    def reconnect(self) -> None:
        """When a connection may have been dropped without a word: the next request does not reuse an idle one."""
        self._transport.close()

    @property
    def outage(self) -> str:
        """Why the last request got no reply; empty if it got one."""
        return self._transport.outage

    @property
    def version(self) -> str:
        return self._server.version

    def now(self) -> float:
        """The server's time, to about a second. Timestamps in objects are by its clock, not ours."""
        return time.time() + self._server.clock_offset

    def greet(self) -> None:
        """Make sure that Kubernetes answers here. Until it has, we do not wait out an outage."""
        try:
            reply = self._exchange("GET", "/version", None, {"Accept": JSON}, _FIRST_CONTACT_SECONDS)
            self._server.version = str(self._decode(reply).get("gitVersion") or "")
            if not self._server.version:
                raise self._not_kubernetes(reply.status, "a reply without a version")
            self._set_clock(reply.headers.get("Date", ""))
        except ApiError as error:
            if error.transient:
                raise Unreachable(
                    f"{self.connection} is not serving requests: {error}.", "Try again once it is up."
                ) from None
            if error.code != "Forbidden":
                raise self._not_kubernetes(error.status, "an error") from None
            if "impersonate" in str(error):
                raise NotImpersonated(
                    f"{self.connection} refused: {error}.", "Grant that, or do not impersonate."
                ) from None

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Query | None = None,
        content_type: str = JSON,
        accept: str = JSON,
    ) -> Reply:
        is_dry = bool((query or {}).get("dryRun"))
        if self._before_write and method != "GET" and not is_dry:
            self._before_write()
        data = None if body is None else _encode(body)
        headers = {"Accept": accept, "Accept-Encoding": "gzip", "Content-Type": content_type}
        # Creating twice under a generated name would make two objects.
        once = (
            method == "POST"
            and dig(body, "metadata", "generateName")
            and not dig(body, "metadata", "name")
            and not is_dry
        )
        reply = self._exchange(method, _target(path, query), data, headers, _REQUEST_SECONDS, bool(once))
        warnings = [_warning_text(header) for header in reply.headers.getlist("Warning")]
        return Reply(self._decode(reply), warnings)

    def get(self, path: str, query: Query | None = None, accept: str = JSON) -> Object:
        return self.request("GET", path, query=query, accept=accept).body

    def merge(self, path: str, patch: Object, manager: str = "") -> Object:
        return self.request("PATCH", path, patch, {"fieldManager": manager}, "application/merge-patch+json").body

    def find(self, path: str) -> Object | None:
        try:
            return self.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def text(self, path: str, query: Query) -> str:
        with self._throttle.slot(self.deadline):
            reply = self._transport.send(Request("GET", _target(path, query), None, {}, 10, self.deadline))
        if reply.status != 200:
            raise ApiError.from_reply(reply.status, reply.data)
        return reply.data.decode(errors="replace")

    def stream(self, path: str, query: Query, seconds: float) -> urllib3.BaseHTTPResponse:
        reply = self._transport.send(
            Request("GET", _target(path, query), None, {"Accept": JSON}, seconds, self.deadline, stream=True)
        )
        if reply.status != 200:
            raise ApiError.from_reply(reply.status, reply.data)
        return reply

    def _exchange(
        self,
        method: str,
        target: str,
        data: bytes | None,
        headers: Mapping[str, str],
        seconds: float,
        once: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        pauses, started = iter(_PAUSES), time.monotonic()
        while True:
            error: ApiError | Unreachable
            throttled = 0.0
            try:
                with self._throttle.slot(self.deadline):
                    reply = self._transport.send(Request(method, target, data, headers, seconds, self.deadline))
                    if reply.status < 300:
                        return reply
                    error = self._refusal(reply)
                    if throttled := _retry_after(reply, error):  # before the slot passes to another thread
                        self._throttle.back_off(throttled)
            except Unreachable as unreachable:
                error = unreachable
            if not error.transient or self.deadline.passed or (isinstance(error, ApiError) and error.webhook):
                raise error
            if throttled and time.monotonic() - started < _THROTTLED_SECONDS:
                continue
            pause = next(pauses, None)
            if once or pause is None or time.monotonic() - started > 4:
                raise error
            self.deadline.sleep(pause * random.uniform(0.7, 1.3))

    def _refusal(self, reply: urllib3.BaseHTTPResponse) -> ApiError:
        error = ApiError.from_reply(reply.status, reply.data)
        if reply.status < 400:
            place = re.match(r"https?://(?:[^/]*@)?([\w.:\[\]-]+)", reply.headers.get("Location", ""))
            raise self._not_kubernetes(reply.status, f"a redirect to {place[1]}" if place else "a redirect")
        # A gateway in front of a cluster answers with pages when the cluster is away, or a request too large.
        if looks_like_html(reply.data) and not (error.transient or reply.status == 413):
            raise self._not_kubernetes(reply.status, "an HTML page")
        return error

    def _decode(self, reply: urllib3.BaseHTTPResponse) -> Object:
        try:
            body = json.loads(reply.data)
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise self._not_kubernetes(
                reply.status, "an HTML page" if looks_like_html(reply.data) else "no JSON object"
            )
        return body

    def _not_kubernetes(self, status: int, answer: str) -> NotKubernetes:
        return NotKubernetes(
            f"{self.connection} is not a Kubernetes API server: it answered HTTP {status} with {answer}.",
            "Check the address, and whether a proxy or a login page is in the way.",
        )

    def _set_clock(self, date: str) -> None:
        try:
            offset = parsedate_to_datetime(date).timestamp() + 0.5 - time.time()
        except (TypeError, ValueError):
            return
        self._server.clock_offset = offset if abs(offset) > 1.5 else 0.0  # the header has whole seconds


def _retry_after(reply: urllib3.BaseHTTPResponse, error: ApiError) -> float:
    """The seconds for which the server asks to be left alone; 0 if it does not."""
    wait = reply.headers.get("Retry-After")
    if error.status != 429 or error.webhook or wait is None:
        return 0.0
    return max(0.1, int(wait)) if wait.isdecimal() else 1.0


def _target(path: str, query: Query | None) -> str:
    pairs = {key: value for key, value in (query or {}).items() if value}
    return f"{path}?{urlencode(pairs)}" if pairs else path


def _encode(body: Any) -> bytes:
    """JSON that is also YAML, which is how the server reads an apply: no surrogate pairs, no raw control codes."""
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    if not text.isascii() or "\x7f" in text:
        text = _NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return text.encode()


def _warning_text(header: str) -> str:
    quoted = header.partition('"')[2].rpartition('"')[0]
    return quoted.replace('\\"', '"').replace("\\\\", "\\") or header
