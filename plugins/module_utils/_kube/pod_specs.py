"""Looks inside Pods and the templates that workloads make them from.

Each kind keeps its template in another place, and a Pod can name a Secret, a ConfigMap or a claim in half a dozen
ways. This finds them all, for the code that restarts, rehearses and rolls back workloads.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._base.objects import Object, Ref, condition, dig, entries, is_true, number, ref_of
from .kinds import CLAIM, CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, STATEFUL_SET, WORKLOADS

ROLLING = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)  # these replace their Pods when their template changes

CLASSES = {
    "priorityClassName": ("scheduling.k8s.io", "PriorityClass"),
    "runtimeClassName": ("node.k8s.io", "RuntimeClass"),
}
_STORAGE_CLASS = ("storage.k8s.io", "StorageClass")
_MOST_COVERED = 50  # workloads, by one selector
_DRIVER_LOGINS = ("secretRef", "nodePublishSecretRef")
# What `needs` can name.
NEEDED_KINDS = {"ConfigMap", "Secret", "ServiceAccount", CLAIM} | {
    f"{kind}.{group}" for group, kind in (*CLASSES.values(), _STORAGE_CLASS)
}


class Use(NamedTuple):
    ref: Ref
    key: str  # empty for all of it
    is_optional: bool
    is_read_once: bool  # the kubelet refreshes the files of a volume, but neither variables nor a subPath


def template_of(obj: Object | None) -> Object:
    """Empty if it makes no Pods."""
    kind = ref_of(obj).type if obj else ""
    if kind == "Pod":
        return obj or {}
    if kind == CRON_JOB:
        found = dig(obj, "spec", "jobTemplate", "spec", "template")
    elif kind in WORKLOADS:
        found = dig(obj, "spec", "template")
    else:
        return {}
    return found if isinstance(found, dict) else {}


def selector_of(obj: Object) -> dict[str, str]:
    """Labels that all of a workload's Pods carry."""
    labels = dig(obj, "metadata", "labels") if obj["kind"] == "Pod" else dig(obj, "spec", "selector", "matchLabels")
    return labels if isinstance(labels, dict) else {}


def covering_selector(workloads: list[Object]) -> str:
    """One selector for the Pods of a few workloads, which spares a list of a crowded namespace. May be empty."""
    selectors = [selector_of(obj) for obj in workloads]
    if not selectors or len(selectors) > _MOST_COVERED:
        return ""
    for key in selectors[0]:
        if all(key in selector for selector in selectors):
            values = sorted({selector[key] for selector in selectors})
            return f"{key} in ({','.join(values)})"
    return ""


def containers_of(spec: Object | None) -> list[Object]:
    return [*entries(spec, "initContainers"), *entries(spec, "containers")]


def container_statuses(pod: Object) -> list[Object]:
    """Those of its init containers first."""
    return [*entries(pod, "status", "initContainerStatuses"), *entries(pod, "status", "containerStatuses")]


def lasts(container: Object, spec: Object | None) -> bool:
    """Whether it is started again whenever it ends. Its own restartPolicy wins over its Pod's."""
    is_init = container in entries(spec, "initContainers")
    usual = "Never" if is_init else dig(spec, "restartPolicy") or "Always"
    return bool(container.get("restartPolicy", usual) == "Always")


def replaces_pods(before: Object, after: Object) -> bool:
    strategy, replicas = dig(after, "spec", "updateStrategy"), number(after, "spec", "replicas", default=1)
    rolls = ref_of(after).type in ROLLING and dig(strategy, "type") != "OnDelete" and not dig(after, "spec", "paused")
    has_pods = dig(before, "spec", "replicas") != 0 and replicas > number(strategy, "rollingUpdate", "partition")
    return rolls and has_pods and template_of(before) != template_of(after)


def uses(obj: Object | None, namespace: str) -> list[Use]:
    """The Secrets, ConfigMaps and claims that its Pods are given."""
    spec = template_of(obj).get("spec")
    return list(dict.fromkeys(_uses(spec, namespace)))


def needs(obj: Object) -> set[Ref]:
    """All without which its next Pod could not start.

    A ServiceAccount needs the logins that it gives to its Pods, an Ingress its certificates, and a claim its class
    until it is bound.
    """
    namespace, spec = ref_of(obj).namespace, template_of(obj).get("spec")
    found = {use.ref for use in uses(obj, namespace) if not use.is_optional}
    secrets = [entry.get("name") for entry in entries(spec or obj, "imagePullSecrets")]
    claims = entries(obj, "spec", "volumeClaimTemplates")
    claims += [obj] if obj["kind"] == CLAIM and not dig(obj, "spec", "volumeName") else []
    secrets += [entry.get("secretName") for entry in entries(obj, "spec", "tls")] if obj["kind"] == "Ingress" else []
    for volume in entries(spec, "volumes"):
        claims.append(dig(volume, "ephemeral", "volumeClaimTemplate"))
        secrets += [dig(source, key, "name") for source in volume.values() for key in _DRIVER_LOGINS]
        secrets.append(dig(volume, "azureFile", "secretName"))
    found.update(Ref("", "Secret", namespace, name or "") for name in secrets)
    if spec:
        account = dig(spec, "serviceAccountName") or dig(spec, "serviceAccount") or "default"
        found.add(Ref("", "ServiceAccount", namespace, account))
        found.update(Ref(*kind, "", dig(spec, key) or "") for key, kind in CLASSES.items())
    found.update(Ref(*_STORAGE_CLASS, "", dig(claim, "spec", "storageClassName")) for claim in claims)
    return {ref for ref in found if ref.name}


def has_ended(obj: Object) -> bool:
    """Of a Pod or Job: none of its containers will start again."""
    if ref_of(obj).type == JOB:
        return any(is_true(condition(obj, end)) for end in ("Complete", "Failed", "FailureTarget"))
    return dig(obj, "status", "phase") in ("Succeeded", "Failed")


def has_failed(obj: Object) -> bool:
    """Of a Job. A run is red from FailureTarget on, and the next may start before its last Pod has stopped."""
    return ref_of(obj).type == JOB and any(is_true(condition(obj, name)) for name in ("Failed", "FailureTarget"))


def has_started(pod: Object) -> bool:
    states = (status.get(key) for status in container_statuses(pod) for key in ("state", "lastState"))
    return any(dig(state, "running") or dig(state, "terminated") for state in states)


def _uses(spec: Object | None, namespace: str) -> Iterator[Use]:
    def named(kind: str, source: Any, is_read_once: bool) -> list[Use]:
        name = source and (dig(source, "name") or dig(source, "secretName") or dig(source, "claimName"))
        if not name:
            return []
        ref, is_optional = Ref("", kind, namespace, str(name)), bool(dig(source, "optional"))
        keys = (str(dig(entry, "key") or "") for entry in entries(source, "items") or [source])
        return [Use(ref, key, is_optional, is_read_once) for key in keys]

    containers, volumes = containers_of(spec), entries(spec, "volumes")
    variables = [
        one["valueFrom"] for container in containers for one in entries(container, "env") if "valueFrom" in one
    ]
    for kind, field in (("Secret", "secret"), ("ConfigMap", "configMap")):
        for source in variables:
            yield from named(kind, dig(source, f"{field}KeyRef"), True)
        for container in containers:
            for source in entries(container, "envFrom"):
                yield from named(kind, source.get(f"{field}Ref"), True)
        for volume in volumes:
            for part in (volume, *entries(volume, "projected", "sources")):
                if found := named(kind, part.get(field), False):
                    yield from found
                    keys = _keys_by_sub_path(containers, volume.get("name"), entries(part, field, "items"))
                    yield from (Use(found[0].ref, key, True, True) for key in keys)
    for volume in volumes:
        yield from named(CLAIM, volume.get("persistentVolumeClaim"), False)


def _keys_by_sub_path(containers: list[Object], volume: object, items: list[Object]) -> Iterator[str]:
    """An empty key stands for all, since the value of a subPathExpr is not known."""
    for container in containers:
        for mount in (one for one in entries(container, "volumeMounts") if one.get("name") == volume):
            path = posixpath.normpath(str(mount.get("subPath") or "."))
            if path == "." and not mount.get("subPathExpr"):
                continue
            below = (item for item in items if path == "." or f"{item.get('path')}/".startswith(f"{path}/"))
            yield from (str(item.get("key")) for item in below) if items else ["" if path == "." else path]


def data_of(obj: Object | None) -> Object:
    """Of a Secret or ConfigMap."""
    return {**(dig(obj, "data") or {}), **(dig(obj, "binaryData") or {})}
