"""Follows objects by reading them again and again, where they cannot be watched, and once more at the deadline."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from collections.abc import Collection, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field

from .._base.deadline import Deadline
from .._base.errors import ConvoyError
from .._base.objects import Object, revision
from . import reads
from .client import Client
from .discovery import Resource
from .errors import ApiError
from .following import Notify, Scope, Trouble, WatchEvent, events_in, open_watch

with contextlib.suppress(ImportError):  # each task first tells the user what is missing
    import urllib3

_THREADS = 8
_SHORTEST_ROUND = 1.0
_SCOPES_PER_SECOND = 200  # with more scopes, the round takes longer
_LAST_LOOK_SECONDS = 5.0


@dataclass
class _Polled:
    scope: Scope
    since: int
    versions: dict[str, int] = field(default_factory=dict)  # of the objects that the last read found
    gone: set[str] = field(default_factory=set)


class Poller:
    """A few threads take turns at any number of scopes."""

    def __init__(self, client: Client, notify: Notify) -> None:
        self._client, self._notify = client, notify
        self._polled: dict[tuple[Resource, str], _Polled] = {}
        self._turns: queue.SimpleQueue[tuple[float, _Polled] | None] = queue.SimpleQueue()
        self._closed, self._lock = threading.Event(), threading.Lock()

    def add(self, scopes: Mapping[Scope, int]) -> None:
        with self._lock:
            for scope, since in scopes.items():
                if known := self._polled.get(scope.place):
                    known.scope = scope.joined(known.scope)
                    continue
                self._polled[scope.place] = _Polled(scope, since)
                self._turns.put((0.0, self._polled[scope.place]))
                if len(self._polled) <= _THREADS:
                    threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        for _index in range(_THREADS):
            self._turns.put(None)

    def _run(self) -> None:
        while turn := self._turns.get():
            due, polled = turn
            if self._closed.wait(due - time.monotonic()):
                return
            pause = max(_SHORTEST_ROUND, len(self._polled) / _SCOPES_PER_SECOND)
            try:
                self._poll(polled)
            except ConvoyError as error:
                self._notify(Trouble(polled.scope, error))
            self._turns.put((time.monotonic() + pause, polled))

    def _poll(self, polled: _Polled) -> None:
        scope = polled.scope
        found = read(self._client, scope, polled.versions if scope.names is None else scope.names)
        self._notify(Trouble(scope, None))
        for name, obj in found.items():
            if obj:
                polled.versions[name] = revision(obj)
                polled.gone.discard(name)
                self._notify(WatchEvent(scope, name, obj))
            elif name not in polled.gone:
                polled.gone.add(name)
                since = polled.versions.pop(name, polled.since)
                self._notify(WatchEvent(scope, name, self._last_state(scope, name, since), gone=True))

    def _last_state(self, scope: Scope, name: str, since: int) -> Object | None:
        """A watch can still tell what happened between two reads, if this user may watch."""
        if not (scope.ends_matter and since):
            return None
        path, query = scope.resource.path(scope.namespace), {"fieldSelector": f"metadata.name={name}"}
        lost = contextlib.suppress(ConvoyError, urllib3.exceptions.HTTPError, OSError, ValueError, LookupError)
        with lost, contextlib.closing(open_watch(self._client, path, query, since, 1)) as reply:
            return next((obj for kind, obj in events_in(reply) if kind == "DELETED"), None)
        return None


def read(client: Client, scope: Scope, known: Collection[str]) -> dict[str, Object | None]:
    """The objects of the scope, and None for each known name that is gone. It stops early once time is up."""
    try:
        if scope.names is None:
            listed = reads.list_all(client, scope.resource, scope.namespace, {"labelSelector": scope.labels})
            return {**dict.fromkeys(known), **{obj["metadata"]["name"]: obj for obj in listed}}
        found = reads.survey(client, scope.resource, scope.namespace, known)
    except ApiError as error:
        if error.status != 404:  # the kind is gone, and its objects with it
            raise
        return dict.fromkeys(known)
    for name in known:
        if name not in found and not client.deadline.forbids_new_work:
            found[name] = client.find(scope.resource.path(scope.namespace, name))
    return found


def last_look(client: Client, workers: Executor, known: Mapping[Scope, Collection[str]]) -> list[WatchEvent | Trouble]:
    """What the watches should have told of these names. One whose connection was dropped is just silent."""
    client = client.within(Deadline(_LAST_LOOK_SECONDS))
    client.reconnect()
    errors: list[ConvoyError] = []

    def look(scope: Scope) -> list[WatchEvent | Trouble]:
        if client.deadline.passed:
            return [Trouble(scope, error) for error in errors[-1:]]
        try:
            found = read(client, scope, known[scope])
        except ConvoyError as error:
            errors.append(error)
            return [Trouble(scope, error)]
        return [Trouble(scope, None), *(WatchEvent(scope, name, obj, obj is None) for name, obj in found.items())]

    return [event for events in workers.map(look, known) for event in events]
