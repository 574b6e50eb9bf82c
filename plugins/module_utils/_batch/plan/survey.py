"""Reads the live state of many items with one list for each kind and namespace."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future

from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref
from ..._cluster import reads
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Resource
from ..._cluster.repeats import share_data
from ..model import Item, by_collection

_Found = dict[str, "Object | None"]


class Survey:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._lists: dict[Ref, Future[_Found]] = {}

    def take(self, items: list[Item], cannot_exist: Callable[[Item], bool] = lambda item: False) -> None:
        """The lists go to the workers ahead of the work that waits for them."""
        for (resource, namespace), members in by_collection(items).items():
            names = {item.ref.name for item in members}
            found: Future[_Found] = Future()
            if all(map(cannot_exist, members)):
                found.set_result(dict.fromkeys(names))
            elif len(names) > reads.FEW:
                found = self._cluster.workers.submit(self._list, resource, namespace, names)
            else:
                continue
            self._lists.update((item.ref, found) for item in members)

    def live(self, item: Item) -> Object | None:
        """On a worker's thread."""
        listed = self._lists.get(item.ref)
        found = listed.result() if listed else {}
        if item.ref.name not in found:
            return self._cluster.client.find(item.path) if item.ref.name else None
        if live := found[item.ref.name]:
            share_data(live, item.document.body)
        return live

    def forget(self, item: Item) -> None:
        """Once it has been tried. A later try reads afresh."""
        self._lists.pop(item.ref, None)

    def _list(self, resource: Resource, namespace: str, names: set[str]) -> _Found:
        if self._cluster.deadline.forbids_new_work:
            return {}
        try:
            return reads.survey(self._cluster.client, resource, namespace, names)
        except ConvoyError:  # each object is then read by itself, and meets the error there
            return {}
