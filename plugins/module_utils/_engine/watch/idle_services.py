"""Warns of a Service that this run has written, and whose selector leads nowhere."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from ..._base.errors import ConvoyError
from ..._base.objects import Object, dig
from ..._cluster import reads
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Resource
from ..._kube.kinds import CRON_JOBS, DAEMON_SETS, DEPLOYMENTS, PODS, STATEFUL_SETS, is_builtin
from ..model import Item

_SOURCES = (PODS, DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, CRON_JOBS)
_POD_NAME = "statefulset.kubernetes.io/pod-name"  # a StatefulSet adds it to its template's labels


def warn_of_idle_services(items: list[Item], cluster: Cluster) -> None:
    services = [item for item in items if item.ref.type == "Service" and item.changed and _selector(item)]
    if not services or not all(is_builtin(item.ref) for item in items) or cluster.deadline.forbids_new_work:
        return  # a custom object may make the Pods later
    declared: dict[tuple[str, str], list[Object]] = {}  # by namespace, and by the value of each label
    for item in items:
        for labels in map(_pod_labels, (item.live or {}, item.body)):
            for value in {"", *map(str, labels.values())} if labels else ():
                declared.setdefault((item.ref.namespace, value), []).append(labels)

    @functools.cache
    def in_cluster(resource: Resource, namespace: str) -> list[Object] | ConvoyError:
        try:
            listed = reads.list_all(cluster.client, resource, namespace, metadata_only=resource is PODS)
            return list(map(_pod_labels, listed))
        except ConvoyError as error:
            return error

    for service in services:
        selector, namespace = _selector(service), service.ref.namespace
        values = ["", *(value for key, value in selector.items() if key != _POD_NAME)]
        fewest = min((declared.get((namespace, value), []) for value in values), key=len)
        if _selects(selector, fewest):
            continue
        found = (in_cluster(resource, namespace) for resource in _SOURCES)
        if any(isinstance(labels, list) and _selects(selector, labels) for labels in found):
            continue
        written = ",".join(f"{key}={value}" for key, value in selector.items())
        if isinstance(in_cluster(PODS, namespace), ConvoyError):
            service.warn(f"its selector {written} matches no Pod template of this task, and Pods cannot be listed.")
        else:
            service.warn(f"its selector {written} matches no Pod and no Pod template, so nothing answers. Correct it.")


def _selector(service: Item) -> Object:
    spec = dig(service.live, "spec") or {}
    if spec.get("type") == "ExternalName":
        return {}
    return spec.get("selector") or {}


def _pod_labels(obj: Object) -> Object:
    template = dig(obj, "spec", "template") or dig(obj, "spec", "jobTemplate", "spec", "template")
    return dig(obj if obj.get("kind") == "Pod" else template, "metadata", "labels") or {}


def _selects(selector: Object, candidates: Iterable[Object]) -> bool:
    wanted = {key: value for key, value in selector.items() if key != _POD_NAME}.items()
    return any(wanted <= labels.items() for labels in candidates)
