"""What must not be deleted by the way, because data would go with it."""

from __future__ import annotations

import threading

from ..._base.objects import Object, Ref, dig, entries
from ..._cluster import reads
from ..._cluster.client import Client
from ..._cluster.errors import ApiError
from ..kinds import CLAIM, CLAIMS, CRD, NAMESPACE, is_builtin

_ALWAYS = {
    CLAIM: "its volume may go with it",
    "PersistentVolume": "it stands for stored data",
    NAMESPACE: "everything in it would go with it",
    CRD: "every object of its kind would go with it",
}


class DataGuard:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._owners: dict[str, set[str]] = {}
        self._lock = threading.Lock()

    def reason(self, ref: Ref, live: Object) -> str:
        """Why the object holds data; empty if it does not."""
        if ref.type in _ALWAYS:
            return _ALWAYS[ref.type]
        if not is_builtin(ref):
            return "its operator may delete data with it"
        by_policy = dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
        if by_policy or (ref.namespace and live["metadata"]["uid"] in self._claim_owners(ref.namespace)):
            return "it owns a PersistentVolumeClaim"
        return ""

    def _claim_owners(self, namespace: str) -> set[str]:
        with self._lock:
            if namespace not in self._owners:
                try:
                    claims = reads.list_all(self._client, CLAIMS, namespace, metadata_only=True)
                except ApiError as error:
                    if error.status != 403:
                        raise
                    claims = []  # what is left to go by is a StatefulSet's own policy
                self._owners[namespace] = {
                    o["uid"] for claim in claims for o in entries(claim, "metadata", "ownerReferences")
                }
            return self._owners[namespace]
