"""Which objects a HorizontalPodAutoscaler or KEDA governs, in the batch or in the cluster."""

from __future__ import annotations

import threading

from ..._base.objects import Object, Ref, dig, entries, number, ref_of
from ..._cluster import reads
from ..._cluster.client import Client
from ..._cluster.discovery import Resource
from ..._cluster.errors import unless_refused
from ..._kube import managed_fields
from ..._kube.kinds import AUTOSCALERS, SCALED_OBJECTS
from .batch import Batch


class Autoscalers:
    def __init__(self, client: Client, batch: Batch) -> None:
        self._client, self._batch = client, batch
        self._listed: dict[tuple[Resource, str], list[Object] | None] = {}
        self._lock = threading.Lock()

    def of(self, ref: Ref, live: Object) -> str:
        """Its name, or nothing. One that the same change deletes governs nothing."""
        # KEDA deletes its HorizontalPodAutoscaler while it is paused, and then holds the replicas by itself.
        for resource in (AUTOSCALERS, SCALED_OBJECTS):
            for scaler in self._among(resource, ref.namespace):
                target = dig(scaler, "spec", "scaleTargetRef")
                if (dig(target, "kind") or "Deployment", dig(target, "name")) == (ref.kind, ref.name):
                    stopped = number(live, "spec", "replicas") == 0 and not _scales_to_zero(scaler)
                    return "" if stopped else f"{resource.kind} {dig(scaler, 'metadata', 'name')}"
        is_blind = self._list(AUTOSCALERS, ref.namespace) is None
        holders = managed_fields.holders(live, ("spec", "replicas")) if is_blind else []
        return next((m.name for m in holders if m.subresource == "scale" and not m.is_kubectl), "")

    def _among(self, resource: Resource, namespace: str) -> list[Object]:
        own = [item for item in self._batch.autoscalers if item.ref[1:3] == (resource.kind, namespace)]
        going = {item.ref for item in own if item.is_going}
        found = (*(self._list(resource, namespace) or ()), *(item.body for item in own if item.body))
        return [scaler for scaler in found if ref_of(scaler) not in going]

    def _list(self, resource: Resource, namespace: str) -> list[Object] | None:
        """None if this user may not list them, or the kind is not served."""
        with self._lock:
            if (resource, namespace) not in self._listed:
                found = None
                with unless_refused():
                    found = reads.list_all(self._client, resource, namespace)
                self._listed[resource, namespace] = found
            return self._listed[resource, namespace]


def _scales_to_zero(scaler: Object) -> bool:
    by_keda = any(
        one.get("kind") == SCALED_OBJECTS.kind for one in (scaler, *entries(scaler, "metadata", "ownerReferences"))
    )
    return by_keda or dig(scaler, "spec", "minReplicas") == 0
