"""One HTTP exchange over reused connections, with credentials, TLS and proxy in place."""

from __future__ import annotations

import contextlib
import ssl
import threading
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from .._base.deadline import Deadline
from .._base.errors import ConvoyError, missing_library
from .._base.objects import Object
from .._base.words import one_line
from . import tls
from .connection import Connection
from .credentials import Credential, Credentials
from .errors import Unauthenticated, Unreachable, Untrusted, Unusable
from .proxies import Proxy

with contextlib.suppress(ImportError):  # each task first tells the user what is missing
    import urllib3
    from urllib3._collections import HTTPHeaderDict  # 1.26 does not export it, and RHEL 9 has that

CONNECT_SECONDS = 5.0
_WATCHES = 64  # kept open beside the requests in flight


def pool_for(proxy: Proxy | None, **settings: Any) -> urllib3.PoolManager:
    # Version 1 cannot hand an IP address to OpenSSL, and checks names by itself.
    if not hasattr(urllib3, "BaseHTTPResponse"):
        settings["ssl_context"].check_hostname = False
    if proxy is None:
        return urllib3.PoolManager(**settings)
    if not proxy.url.startswith("socks"):
        return urllib3.ProxyManager(proxy.url, proxy_headers=proxy.headers, **settings)
    try:
        __import__("socks")
    except ImportError:
        raise missing_library("PySocks", "for a socks5 proxy") from None
    from urllib3.contrib.socks import SOCKSProxyManager

    user, _sep, password = proxy.login.partition(":")
    # As in kubectl, the proxy resolves the name.
    return SOCKSProxyManager(proxy.url.replace("socks5:", "socks5h:"), user or None, password or None, **settings)


def root_cause(error: BaseException) -> BaseException:
    """urllib3 wraps the system's error, which says it best, in several of its own."""
    implied = error.__context__ if isinstance(error, urllib3.exceptions.NewConnectionError) else None  # in version 1
    for inner in (getattr(error, "reason", None), *error.args, error.__cause__, implied):
        if isinstance(inner, BaseException):
            return root_cause(inner)
    return error


def is_untrusted(error: BaseException) -> bool:
    """The second is urllib3 1's own error, whose place varies."""
    cause = root_cause(error)
    return isinstance(cause, ssl.SSLCertVerificationError) or type(cause).__name__ == "CertificateError"


def describe(error: BaseException) -> str:
    cause = root_cause(error)
    if is_untrusted(cause):
        return f"its certificate is not trusted ({getattr(cause, 'verify_message', None) or f'name mismatch: {cause}'})"
    return one_line(getattr(cause, "strerror", None) or str(cause) or type(cause).__name__)


class Transport:
    def __init__(self, connection: Connection, concurrency: int, deadline: Deadline) -> None:
        self.connection = connection
        self._size = concurrency + _WATCHES
        self._credentials = Credentials(connection, deadline)
        self._impersonation = _impersonation(connection.context.user)
        self._pools: dict[str, urllib3.PoolManager] = {}  # by client certificate, which a plugin may renew
        self._lock = threading.Lock()

    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], seconds: float, stream: bool
    ) -> urllib3.BaseHTTPResponse:
        for renewed in (False, True):
            credential = self._credential()
            reply = self._exchange(credential, method, target, body, headers, seconds, stream)
            if reply.status != 401:
                return reply
            reply.drain_conn()
            if renewed or not self._credentials.renew(credential):
                break
        raise Unauthenticated(
            f"{self.connection} did not accept the credentials (401 Unauthorized). "
            "They are missing, wrong or expired: log in again, or get a fresh kubeconfig."
        )

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.clear()

    def _credential(self) -> Credential:
        try:
            return self._credentials.current()
        except ConvoyError as error:
            raise Unusable(str(error)) from None

    def _exchange(
        self,
        credential: Credential,
        method: str,
        target: str,
        body: bytes | None,
        headers: Mapping[str, str],
        seconds: float,
        stream: bool,
    ) -> urllib3.BaseHTTPResponse:
        sent = HTTPHeaderDict(self._impersonation)
        sent.update({"User-Agent": "convoy.k8s", **headers})
        if credential.authorization:
            sent["Authorization"] = credential.authorization
        try:
            # This passes body and headers on as they are; in version 1, request() would join repeated headers.
            send: Callable[..., urllib3.BaseHTTPResponse] = self._pool(credential.certificate).request_encode_url
            return send(
                method,
                self.connection.server + target,
                body=body,
                headers=sent,
                timeout=urllib3.Timeout(connect=min(seconds, CONNECT_SECONDS), read=seconds),
                retries=False,
                redirect=False,
                preload_content=not stream,
            )
        except (urllib3.exceptions.HTTPError, OSError) as error:
            if is_untrusted(error):
                raise Untrusted(
                    f"Cannot use {self.connection}: {describe(error)}. "
                    "Give the cluster's CA as ca_cert or in the kubeconfig, and an address that its certificate names."
                ) from None
            raise Unreachable(
                f"Cannot reach {self.connection}: {describe(error)}. "
                "Check that the cluster is up, and that this host can reach it (VPN, firewall, proxy)."
            ) from None

    def _pool(self, certificate: str) -> urllib3.PoolManager:
        with self._lock:
            if certificate not in self._pools:
                cluster = self.connection.context.cluster
                context = tls.context_for(cluster, certificate, self.connection.env)
                settings: Object = {"maxsize": self._size, "ssl_context": context, "cert_reqs": context.verify_mode}
                if context.verify_mode == ssl.CERT_NONE:  # as asked; Ansible would show the warning as a bug of ours
                    urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
                if cluster.get("tls-server-name"):
                    settings["server_hostname"] = cluster["tls-server-name"]
                self._pools[certificate] = pool_for(self.connection.proxy, **settings)
            return self._pools[certificate]


def _impersonation(user: Object) -> HTTPHeaderDict:
    pairs = [("Impersonate-User", user.get("as")), ("Impersonate-Uid", user.get("as-uid"))]
    pairs += [("Impersonate-Group", group) for group in user.get("as-groups") or []]
    for key, values in (user.get("as-user-extra") or {}).items():
        pairs += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    headers = HTTPHeaderDict()
    for name, value in pairs:
        if value and not str(value).isprintable():
            raise ConvoyError(f"The value for {name} holds a line break or a control character. Remove it.")
        if value:
            headers.add(name, str(value).encode().decode("latin-1"))
    return headers
