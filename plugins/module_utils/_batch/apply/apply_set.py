"""An apply set: the record of where its members may be, and the search for those that have left it.

Members carry a label. The record, a ConfigMap, lists the kinds and namespaces to search. It is widened
before the first member is written and narrowed only after pruning, so an interrupted run loses nothing.
"""

from __future__ import annotations

import json
from typing import NamedTuple

from ..._base import marks
from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, dig, entries
from ..._cluster import reads
from ..._cluster.cluster import Cluster
from ..._cluster.errors import ApiError, Unreachable
from ..kinds import CONFIG_MAPS, NAMESPACE
from ..model import Action, Item, item_for
from ..options import WriteOptions
from ..plan import ownership
from .holds_data import DataGuard

FORMAT = "1"


class Place(NamedTuple):
    group: str
    kind: str
    namespace: str


class ApplySet:
    def __init__(self, cluster: Cluster, options: WriteOptions, namespace: str) -> None:
        self._cluster, self._options, self.namespace = cluster, options, namespace
        self.id = marks.set_id(namespace, options.apply_set)
        self.record = Ref("", "ConfigMap", namespace, marks.SET_RECORD_PREFIX + options.apply_set)
        self._path = CONFIG_MAPS.path(namespace, self.record.name)
        self._stored: Object | None = None
        self._places: set[Place] = set()

    def load(self) -> bool:
        """Whether there is a record."""
        try:
            self._stored = self._cluster.client.find(self._path)
        except ApiError as error:
            raise ConvoyError(
                f"Cannot read {self.record}, the record of the apply set: {error}. Grant that right."
            ) from None
        self._places = self._parse(self._stored) if self._stored else set()
        return self._stored is not None

    def widen(self, items: list[Item]) -> None:
        self._save(self._places | _places_of(items))

    def narrow(self, members: list[Item], departed: list[Item]) -> None:
        """Keep the places of members, and of what could not or must not be pruned."""
        searched = self._places
        if self.load():  # read again, since another run may have widened it, or its Namespace may be gone
            kept = [item for item in departed if item.action is not Action.PRUNED or item.troubled]
            self._save((self._places - searched) | _places_of([*members, *kept]))

    def departed(self, members: list[Item]) -> list[Item]:
        """What we applied as part of the set and is not among its members now. What must stay is marked as skipped."""
        refs, uids = {item.ref for item in members}, {dig(item.live, "metadata", "uid") for item in members}
        found = [item for place in self._cluster.workers.map(self._search, sorted(self._places)) for item in place]
        departed = [item for item in found if item.ref not in refs and dig(item.live, "metadata", "uid") not in uids]
        guard = DataGuard(self._cluster.client)
        in_use = {self.namespace} | {item.ref.namespace for item in members}
        defined = {f"{item.resource.plural}.{item.ref.group}" for item in members if item.resource}
        for item in sorted(departed, key=lambda item: not item.ref.namespace):  # what is kept keeps its foundations
            reason = guard.reason(item.ref, item.live or {})
            if reason and not any(map(item.ref.is_a, self._options.prune_kinds)):
                _keep(item, f"{reason}. Delete it yourself, or add {item.ref.kind} to prune_kinds.")
                in_use.add(item.ref.namespace)
                defined.add(f"{item.served.plural}.{item.ref.group}")
            elif (
                reason
                and not item.ref.namespace
                and item.ref.name in (in_use if item.ref.type == NAMESPACE else defined)
            ):
                _keep(item, "objects of the set still depend on it.")
        return departed

    def _search(self, place: Place) -> list[Item]:
        group, kind, namespace = place
        try:
            resource = self._cluster.discovery.find_in_group(group, kind)
            if resource is None:
                return []
            found = reads.list_all(
                self._cluster.client, resource, namespace, {"labelSelector": f"{marks.SET_LABEL}={self.id}"}
            )
        except (ApiError, Unreachable) as error:
            where = f" in {namespace}" if namespace else ""
            raise ConvoyError(
                f"Nothing was pruned, because {kind} objects{where} cannot be listed: "
                f"{error}. Repair that API or grant the right to list, and run again."
            ) from None
        return [item_for(obj, resource) for obj in found if self._labelled_by_us(obj)]

    def _labelled_by_us(self, obj: Object) -> bool:
        """Controllers copy labels, from a Service to its Endpoints for one."""
        if any(owner.get("controller") for owner in entries(obj, "metadata", "ownerReferences")):
            return False
        ours = {self._options.manager, self._options.patch_manager, *self._earlier_managers()}
        return any(manager.name in ours for manager in ownership.holders(obj, ("metadata", "labels", marks.SET_LABEL)))

    def _earlier_managers(self) -> set[str]:
        """Whoever wrote the record applied the set, perhaps under another field_manager."""
        return {manager.name for manager in ownership.managers(self._stored) if not manager.is_kubectl}

    def _parse(self, record: Object) -> set[Place]:
        try:
            if record["data"]["format"] == FORMAT:
                return {Place(*row) for row in json.loads(record["data"]["places"])}
        except (LookupError, TypeError, ValueError):
            pass
        raise ConvoyError(
            f"{self.record} is not an apply set record that this version can read. Upgrade the collection, or "
            "choose another apply_set name. Nothing was changed."
        )

    def _save(self, places: set[Place], tries: int = 5) -> None:
        if self._options.check_mode or places == self._places:
            return
        client, query = self._cluster.client, {"fieldManager": self._options.manager}
        data = {"format": FORMAT, "places": json.dumps(sorted(places))}
        try:
            if not places:
                client.request("DELETE", self._path)
            elif self._stored:
                self._stored = client.request("PUT", self._path, {**self._stored, "data": data}, query).body
            else:
                body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": self.record.name}, "data": data}
                self._stored = client.request("POST", CONFIG_MAPS.path(self.namespace), body, query).body
        except ApiError as error:
            if error.status == 409 and tries:
                known = self._places
                self.load()
                self._save(places | (self._places - known), tries - 1)
                return
            if not places and error.status == 404:
                return
            raise ConvoyError(
                f"Cannot write {self.record}, the record of the apply set: {error}. "
                "Set namespace to one that exists or is in this task, and in which this user may write ConfigMaps."
            ) from None
        self._places = places


def _places_of(items: list[Item]) -> set[Place]:
    return {Place(item.ref.group, item.ref.kind, item.ref.namespace) for item in items}


def _keep(item: Item, why: str) -> None:
    item.action, item.note = Action.SKIPPED, f"it has left the apply set and was not pruned, as {why}"
    item.warn(item.note)
