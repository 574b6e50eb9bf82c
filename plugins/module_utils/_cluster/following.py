"""What watching and polling have in common: the objects to follow, and the news of them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from .._base.errors import ConvoyError
from .._base.objects import Object
from .client import Client, Query
from .discovery import Resource
from .errors import ApiError

if TYPE_CHECKING:
    import urllib3


class Scope(NamedTuple):
    resource: Resource
    namespace: str
    names: frozenset[str] | None  # None: whatever matches the labels
    labels: str = ""
    ends_matter: bool = False  # the last state of an object that is gone is needed, as for a Job that deletes itself

    @property
    def place(self) -> tuple[Resource, str]:
        return self.resource, self.namespace

    def covers(self, name: str) -> bool:
        return self.names is None or name in self.names

    def joined(self, other: Scope | None) -> Scope:
        return self._replace(names=self.names | other.names) if self.names and other and other.names else self


class WatchEvent(NamedTuple):
    scope: Scope
    name: str
    obj: Object | None  # for one that is gone: its last state, if that is known
    gone: bool = False


class Trouble(NamedTuple):
    """Why the scope cannot be read just now; None once it can again."""

    scope: Scope
    error: ConvoyError | None


Notify = Callable[["WatchEvent | Trouble"], None]


def open_watch(client: Client, path: str, query: Query, since: int | str, seconds: int) -> urllib3.BaseHTTPResponse:
    watching = {"watch": 1, "resourceVersion": since, "allowWatchBookmarks": "true", "timeoutSeconds": seconds}
    return client.stream(path, {**watching, **query}, seconds + 10)


def events_in(reply: urllib3.BaseHTTPResponse) -> Iterator[tuple[str, Object]]:
    """The type and the object of each event of a watch."""
    for line in reply:
        event = json.loads(line)
        if event["type"] == "ERROR":
            raise ApiError.from_status(event["object"].get("code", 500), event["object"])
        yield event["type"], event["object"]
