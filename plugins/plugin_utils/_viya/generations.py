"""Which of a ConfigMap's or Secret's generations a Viya uses.

kustomize names each after its content, and an earlier one may stay. The newest need not be the one in use: after A, B
and A again, it is B.
"""

from __future__ import annotations

import functools

from ...module_utils._base.objects import Object
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.discovery import Resource
from ...module_utils._kube.kinds import CAS_DEPLOYMENT, CRON_JOB, DAEMON_SET, DEPLOYMENT, STATEFUL_SET
from ...module_utils._kube.secrets import texts_in
from .installed import stem_of

_READERS = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET, CRON_JOB, "PodTemplate", "Ingress.networking.k8s.io", CAS_DEPLOYMENT)


class Generations:
    def __init__(self, cluster: Cluster, namespace: str) -> None:
        self._cluster, self._namespace = cluster, namespace
        self._by_stem = functools.cache(self._list)

    def in_use(self, resource: Resource, stem: str) -> list[str]:
        """Their names, oldest first. Several, if the readers disagree or none is known."""
        names = self._by_stem(resource).get(stem, [])
        return ([name for name in names if name in self._mentioned] if len(names) > 1 else []) or names

    def read(self, resource: Resource, stem: str) -> list[Object]:
        found = (
            self._cluster.client.find(resource.path(self._namespace, name)) for name in self.in_use(resource, stem)
        )
        return [obj for obj in found if obj]

    def _list(self, resource: Resource) -> dict[str, list[str]]:
        listed = reads.list_all(self._cluster.client, resource, self._namespace, metadata_only=True)
        by_stem: dict[str, list[str]] = {}
        for meta in sorted((obj["metadata"] for obj in listed), key=lambda meta: meta["creationTimestamp"]):
            by_stem.setdefault(stem_of(meta["name"]), []).append(meta["name"])
        return by_stem

    @functools.cached_property
    def _mentioned(self) -> set[str]:
        texts: set[str] = set()
        for resource in filter(None, map(self._cluster.discovery.find_anywhere, _READERS)):
            for obj in reads.list_all(self._cluster.client, resource, self._namespace):
                texts.update(texts_in(obj.get("spec") or obj.get("template")))
        return texts
