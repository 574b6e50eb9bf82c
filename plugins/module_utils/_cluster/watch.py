"""Watches objects of one kind, in one namespace or in all, through expired watches and restarts."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Mapping

from .._base.errors import ConvoyError
from .._base.objects import Object, revision
from . import reads
from .client import Client
from .cutoff import hang_up
from .discovery import Resource
from .errors import ApiError, Unreachable
from .following import Notify, Scope, Trouble, WatchEvent, events_in, open_watch
from .polling import Poller

with contextlib.suppress(ImportError):  # each task first tells the user what is missing
    import urllib3

_WATCH_SECONDS = 45  # below the idle limit of the usual load balancers, which drop a connection silently
_RETRY_SECONDS = 0.5
_CANNOT_WATCH = (403, 404, 405)


class KindWatch:
    """It has a thread of its own. If the kind cannot be watched, it hands its scopes to the poller and ends."""

    def __init__(self, client: Client, resource: Resource, namespace: str, notify: Notify, poller: Poller) -> None:
        self._client, self._resource, self._namespace = client, resource, namespace
        self._notify, self._poller = notify, poller
        self._scopes: dict[str, Scope] = {}  # by namespace
        self._present: set[tuple[str, str]] = set()
        self._since = 0  # 0: list first
        self._troubled = False
        self._lock = threading.Lock()
        self._added: list[tuple[Scope, int]] = []
        self._stirred = threading.Event()
        self._is_closed = self._is_handed_over = False
        self._reply: urllib3.BaseHTTPResponse | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def add(self, scopes: Mapping[Scope, int]) -> None:
        """The watch starts again, since it may be past changes to the new names."""
        with self._lock:
            if self._is_handed_over:
                self._poller.add(scopes)
                return
            self._added += scopes.items()
            self._interrupt()
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._is_closed = True
        self._interrupt()

    def _interrupt(self) -> None:
        self._stirred.set()
        if reply := self._reply:
            hang_up(reply)

    def _run(self) -> None:
        while not self._is_handed_over:
            with self._lock:
                self._take_added()
            if self._is_closed:
                return
            self._stirred.wait(self._round())

    def _take_added(self) -> None:
        self._stirred.clear()
        positions = [since for _scope, since in self._added]
        if self._scopes:
            positions.append(self._since)
        self._since = min(positions)
        for scope, _since in self._added:
            self._scopes[scope.namespace] = scope
            self._present.update((scope.namespace, name) for name in scope.names or ())
        self._added = []

    def _round(self) -> float:
        """Returns the pause before the next."""
        try:
            if not self._since:
                self._list()
            if self._since:
                self._watch()
            else:  # an API without resource versions
                self._hand_over()
        except ConvoyError as error:
            return self._recover(error)
        except (urllib3.exceptions.HTTPError, OSError):  # the stream broke off
            return _RETRY_SECONDS
        except (ValueError, LookupError, TypeError):  # these were not the server's events; a list will say more
            self._since = self._since if self._stirred.is_set() else 0
            return _RETRY_SECONDS
        return 0.05

    def _recover(self, error: ConvoyError) -> float:
        status = error.status if isinstance(error, ApiError) else 0
        if status in _CANNOT_WATCH:
            self._hand_over()
            return 0.0
        if not isinstance(error, Unreachable):
            self._since = 0  # after a mere outage we resume, so that no short-lived state is missed
        if status == 410:
            return 0.05
        self._tell_trouble(error)
        return _RETRY_SECONDS

    def _hand_over(self) -> None:
        with self._lock:
            self._take_added()
            self._poller.add(dict.fromkeys(self._scopes.values(), self._since))
            self._is_handed_over = True

    def _filter(self) -> dict[str, str]:
        first, *others = self._scopes.values()
        names = [] if others else list(first.names or ())
        return {"labelSelector": first.labels, "fieldSelector": f"metadata.name={names[0]}" if len(names) == 1 else ""}

    def _list(self) -> None:
        missing = set(self._present)
        for page in reads.pages(self._client, self._resource, self._namespace, self._filter()):
            for obj in page["items"]:
                missing.discard(_place_of(obj))
                self._tell(*_place_of(obj), obj, gone=False)
        self._since = revision(page)
        self._tell_trouble(None)
        for namespace, name in missing:
            self._tell(namespace, name, None, gone=True)

    def _watch(self) -> None:
        path = self._resource.path(self._namespace)
        self._reply = open_watch(self._client, path, self._filter(), self._since, _WATCH_SECONDS)
        with contextlib.closing(self._reply):
            self._tell_trouble(None)
            if self._stirred.is_set():
                return
            for kind, obj in events_in(self._reply):
                self._since = revision(obj)
                if kind != "BOOKMARK":
                    self._tell(*_place_of(obj), obj, gone=kind == "DELETED")

    def _tell(self, namespace: str, name: str, obj: Object | None, gone: bool) -> None:
        scope = self._scopes.get(namespace)
        if scope and scope.covers(name):
            if gone:
                self._present.discard((namespace, name))
            else:
                self._present.add((namespace, name))
            self._notify(WatchEvent(scope, name, obj, gone))

    def _tell_trouble(self, error: ConvoyError | None) -> None:
        if error or self._troubled:
            self._troubled = bool(error)
            for scope in self._scopes.values():
                self._notify(Trouble(scope, error))


def _place_of(obj: Object) -> tuple[str, str]:
    return obj["metadata"].get("namespace") or "", obj["metadata"]["name"]
