"""Reads the live state of many items with one list for each kind and namespace."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from ..._base.errors import ConvoyError
from ..._base.objects import Object
from ..._cluster import reads
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Resource
from ..model import Item, by_collection


class Survey:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._found: dict[Item, Object | None] = {}

    def take(self, items: list[Item], cannot_exist: Callable[[Item], bool] = lambda item: False) -> None:
        def one(group: tuple[tuple[Resource, str], list[Item]]) -> None:
            (resource, namespace), members = group
            if cannot_exist(members[0]):
                self._found.update(dict.fromkeys(members))
                return
            with contextlib.suppress(ConvoyError):  # each object is then read by itself, and meets the error there
                found = reads.survey(self._cluster.client, resource, namespace, {item.ref.name for item in members})
                self._found.update((item, found[item.ref.name]) for item in members if item.ref.name in found)

        list(self._cluster.workers.map(one, by_collection(items).items()))

    def live(self, item: Item) -> Object | None:
        if item in self._found:
            return self._found[item]
        return self._cluster.client.find(item.path) if item.ref.name else None

    def expire(self) -> None:
        """Once each item has been tried. A later try reads afresh."""
        self._found.clear()
