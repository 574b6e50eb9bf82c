"""Which objects a HorizontalPodAutoscaler governs, in the batch or in the cluster."""

from __future__ import annotations

import threading
from collections.abc import Collection

from ..._base.objects import Object, Ref, dig, entries, number
from ..._cluster import reads
from ..._cluster.client import Client
from ..._cluster.errors import ApiError
from ..kinds import AUTOSCALERS
from ..model import Item
from ..plan import ownership


class Autoscalers:
    def __init__(self, client: Client, items: list[Item], going: Collection[Ref] = ()) -> None:
        """`going` are objects that the same change removes. An autoscaler among them governs nothing."""
        self._client = client
        self._going = {(ref.namespace, ref.name) for ref in going if ref.kind == AUTOSCALERS.kind}
        self._declared = [item.document.body for item in items if item.ref.kind == AUTOSCALERS.kind]
        self._listed: dict[str, list[Object] | None] = {}
        self._lock = threading.Lock()

    def __call__(self, item: Item, live: Object) -> str:
        listed = self._list(item.ref.namespace)
        for hpa in (*(listed or ()), *self._declared):
            if (dig(hpa, "metadata", "namespace"), dig(hpa, "metadata", "name")) in self._going:
                continue
            target = dig(hpa, "spec", "scaleTargetRef")
            is_named = (dig(target, "kind"), dig(target, "name")) == (item.ref.kind, item.ref.name)
            if is_named and dig(hpa, "metadata", "namespace") == item.ref.namespace:
                stopped = number(live, "spec", "replicas") == 0 and not _scales_to_zero(hpa)
                return "" if stopped else f"{AUTOSCALERS.kind} {dig(hpa, 'metadata', 'name')}"
        holders = ownership.holders(live, ("spec", "replicas")) if listed is None else []
        return next((m.name for m in holders if m.subresource == "scale" and not m.is_kubectl), "")

    def _list(self, namespace: str) -> list[Object] | None:
        """None if this user may not list them."""
        with self._lock:
            if namespace not in self._listed:
                try:
                    self._listed[namespace] = reads.list_all(self._client, AUTOSCALERS, namespace)
                except ApiError as error:
                    if error.transient:
                        raise
                    self._listed[namespace] = None
            return self._listed[namespace]


def _scales_to_zero(hpa: Object) -> bool:
    by_keda = any(owner.get("kind") == "ScaledObject" for owner in entries(hpa, "metadata", "ownerReferences"))
    return by_keda or dig(hpa, "spec", "minReplicas") == 0
