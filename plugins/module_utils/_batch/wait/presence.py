"""Whether what Pods rely on is still there. These are ready once they exist and have no watch, so they are counted."""

from __future__ import annotations

import time
from collections.abc import Iterator

from ..._base.deadline import Deadline
from ..._base.errors import ConvoyError
from ..._cluster import reads
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Resource
from ..model import Item, by_collection

KINDS = ("ConfigMap", "Secret", "Service")
_SHORTEST_WAIT = 1.0  # after less, our own write or read is as fresh as a count would be
_PAUSE, _SECONDS, _SECONDS_AFTER_DEADLINE = 10.0, 30.0, 3.0


class Presence:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._items: list[Item] = []
        self._since: float | None = None
        self._pause = _PAUSE

    def add(self, item: Item) -> None:
        if item.ref.type in KINDS and item.document.body:
            self._items.append(item)

    def begin(self) -> None:
        """The wait has begun."""
        self._since = self._since or time.monotonic()

    def lost(self, final: bool) -> list[Item]:
        """Those that are gone, if a count is due."""
        started = time.monotonic()
        if self._since is None or started - self._since < (_SHORTEST_WAIT if final else self._pause):
            return []
        seconds = min(_SECONDS, max(self._cluster.deadline.remaining, _SECONDS_AFTER_DEADLINE))
        gone = set(self._count(Deadline(seconds), final))
        self._items = [item for item in self._items if item not in gone]
        self._since = time.monotonic()
        self._pause = max(_PAUSE, 20 * (self._since - started))
        return list(gone)

    def _count(self, deadline: Deadline, final: bool) -> Iterator[Item]:
        client = self._cluster.client.within(deadline)

        def absent(group: tuple[tuple[Resource, str], list[Item]]) -> list[Item] | None:
            """None if they cannot be read."""
            (resource, namespace), members = group
            if deadline.passed:
                return None
            try:
                names = {item.ref.name for item in members}
                found = reads.read_many(client, resource, namespace, names, metadata_only=True)
            except ConvoyError:
                return None
            return [item for item in members if found[item.ref.name] is None]

        groups = by_collection(self._items)
        for members, gone in zip(groups.values(), self._cluster.workers.map(absent, groups.items())):
            if gone is not None:
                yield from gone
            elif final:
                for item in members:
                    item.warn("it could not be read again after the wait, so it is not certain that it still exists.")
