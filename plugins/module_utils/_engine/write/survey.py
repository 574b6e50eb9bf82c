"""Reads the live state of many items with one list for each kind and namespace."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Future

from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref
from ..._cluster import reads
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Resource
from ..model import Act, Change, Desired, Item, by_collection

_Found = dict[str, "Object | None"]


class Survey:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._lists: dict[Ref, Future[_Found]] = {}

    def take(self, items: list[Item], cannot_exist: Callable[[Item], bool] = lambda item: False) -> None:
        """The lists go to the workers ahead of the work that waits for them."""
        for (resource, namespace), members in by_collection(items).items():
            bodies = {item.ref.name: item.body for item in members}
            found: Future[_Found] = Future()
            if all(map(cannot_exist, members)):
                found.set_result(dict.fromkeys(bodies))
            elif len(bodies) > reads.FEW:
                found = self._cluster.workers.submit(self._list, resource, namespace, bodies)
            else:
                continue
            self._lists.update((item.ref, found) for item in members)

    def live(self, desired: Desired) -> Object | None:
        """On a worker's thread. A list serves once, so a later try reads afresh."""
        listed = self._lists.pop(desired.ref, None)
        found = listed.result() if listed else {}
        if desired.ref.name not in found:
            is_stored = desired.ref.name and desired.resource and not desired.resource.is_request
            return self._cluster.client.find(desired.path) if is_stored else None
        return found[desired.ref.name]

    def _list(self, resource: Resource, namespace: str, bodies: dict[str, Object]) -> _Found:
        if self._cluster.deadline.forbids_new_work:
            return {}
        try:
            return reads.survey(self._cluster.client, resource, namespace, bodies, declared=bodies)
        except ConvoyError:  # each object is then read by itself, and meets the error there
            return {}


def with_live(cluster: Cluster, declared: Iterable[Desired]) -> list[Item]:
    """Each has been read, and is yet to be planned. It raises if one cannot be read."""
    items, lives = [Item(desired) for desired in declared], {}
    for (resource, namespace), members in by_collection(items).items():
        found = reads.read_many(cluster.client, resource, namespace, {item.ref.name for item in members})
        lives.update({item: found[item.ref.name] for item in members})
    return [item.planned(Change(Act.NOTHING, lives.get(item), is_tried=False)) for item in items]
