"""What would take an object with it if it were deleted: its owners and theirs, its Namespace and its CRD."""

from __future__ import annotations

import functools

from ..._base.objects import Object, Ref, entries, group_of, ref_of
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError
from ..kinds import CRDS, NAMESPACES, is_builtin


class Foundations:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._resource = cluster, functools.cache(cluster.discovery.find_in_group)
        self._read: dict[str, Object | None] = {}
        self.unread: set[Ref] = set()  # owners that this user may not read, whose own owners are therefore unknown

    def of(self, obj: Object, resource: Resource) -> set[Ref]:
        ref = ref_of(obj)
        holders = [(NAMESPACES, ref.namespace)] if ref.namespace else []
        if not is_builtin(ref):
            holders.append((CRDS, f"{resource.plural}.{ref.group}"))
        found = self.owners(obj)
        for kind, name in holders:
            holder = Ref(kind.group, kind.kind, "", name)
            found |= {holder, *self.owners(self._find(kind, holder) or {})}
        return found

    def owners(self, obj: Object) -> set[Ref]:
        found: set[Ref] = set()
        pending = [obj]
        while pending:
            dependent = pending.pop()
            for owner in entries(dependent, "metadata", "ownerReferences"):
                resource = self._resource(group_of(str(owner.get("apiVersion"))), str(owner.get("kind")))
                if resource is None:
                    continue
                namespace = ref_of(dependent).namespace if resource.namespaced else ""
                ref = Ref(resource.group, resource.kind, namespace, str(owner.get("name")))
                if ref not in found:
                    found.add(ref)
                    pending.append(self._find(resource, ref) or {})
        return found

    def _find(self, resource: Resource, ref: Ref) -> Object | None:
        path = resource.path(ref.namespace, ref.name)
        if path not in self._read:
            try:
                self._read[path] = self._cluster.client.find(path)
            except ApiError as error:
                if error.status != 403:
                    raise
                self._read[path] = None
                self.unread.add(ref)
        return self._read[path]
