"""Uninstalling a Viya, from what the cluster says alone."""

from __future__ import annotations

from ...module_utils._base.objects import Object, dig, entries
from ...module_utils._base.words import some
from ...module_utils._batch.explain.sas_operator import OPERATOR_LABEL
from ...module_utils._batch.kinds import (
    CLAIMS,
    CLUSTER_BINDINGS,
    CLUSTER_ROLES,
    CONFIG_MAPS,
    CRON_JOBS,
    DAEMON_SETS,
    DEPLOYMENTS,
    JOBS,
    NAMESPACES,
    PODS,
    SAS_GROUP,
    STATEFUL_SETS,
)
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.discovery import Resource
from .._runs import Run
from . import operator
from .installed import OUR_LABEL, STORAGE_RECORD, VIYA_LABEL, sas_deployments, viya_namespaces

# In this order, and before the namespace: the operators that must clear their finalizers run in it.
_FIRST = (
    ("postgres-operator.crunchydata.com", "PostgresCluster"),
    ("viya.sas.com", "CASDeployment"),
    (SAS_GROUP, "SASDeployment"),
)
# Any of these keeps the operator's namespace.
_KEEPS = (STATEFUL_SETS, DAEMON_SETS, JOBS, CLAIMS, CRON_JOBS)
_SECONDS = 600


def uninstall(run: Run) -> None:
    settings = run.settings
    settings.require_sound(only=("NAMESPACE", "DEPLOY", "V4_DEPLOYMENT_OPERATOR_NAMESPACE"))
    namespace = settings.NAMESPACE
    if not settings.DEPLOY:
        run.notes.append("DEPLOY is false, so nothing was removed.")
        return
    with run.cluster() as cluster:
        live = cluster.client.find(NAMESPACES.path(name=namespace))
        if live and not _is_viyas(cluster, live):
            run.warnings.append(f"The namespace {namespace} stays: it holds no Viya. Check NAMESPACE.")
            return
        served = filter(None, (cluster.discovery.find_in_group(*kind) for kind in _FIRST))
        steps = [(kind.plural, _found(cluster, kind, namespace)) for kind in served]
        steps += [
            (f"The namespace {namespace}", [_stub(NAMESPACES, live)] if live else []),
            ("Bindings", _bindings(cluster, namespace)),
        ]
        if not viya_namespaces(cluster) - {namespace}:
            steps.append(("Roles", _found(cluster, CLUSTER_ROLES, "", VIYA_LABEL)))
        steps.append(("The operator", _unused_operator(run, cluster)))
    for what, objects in steps:
        if objects:
            run.apply(what, resource_definition=objects, state="absent", wait_timeout=_SECONDS)


def _is_viyas(cluster: Cluster, live: Object) -> bool:
    name = live["metadata"]["name"]
    return bool(
        OUR_LABEL.items() <= (dig(live, "metadata", "labels") or {}).items()
        or live["metadata"].get("deletionTimestamp")
        or sas_deployments(cluster, name)
        or _found(cluster, CONFIG_MAPS, name, VIYA_LABEL)
        or cluster.client.find(CONFIG_MAPS.path(name, STORAGE_RECORD))
    )


def _unused_operator(run: Run, cluster: Cluster) -> list[Object]:
    namespace, own = run.settings.operator_namespace, run.settings.NAMESPACE
    if namespace == own or not cluster.client.find(DEPLOYMENTS.path(namespace, operator.NAME)):
        return []
    watched = {obj["metadata"]["namespace"] for obj in sas_deployments(cluster)}
    if users := sorted(watched - {own}):
        run.notes.append(f"The operator stays, for the Viya in {some(users)}.")
        return []
    contents = []
    for kind in (DEPLOYMENTS, *_KEEPS):
        contents += _found(cluster, kind, namespace)
    pods = reads.list_all(cluster.client, PODS, namespace, metadata_only=True)
    contents += [pod for pod in pods if not entries(pod, "metadata", "ownerReferences")]
    is_alone = len(contents) == 1
    if is_alone and namespace != "default" and not namespace.startswith("kube-"):
        unused = [_stub(NAMESPACES, {"metadata": {"name": namespace}})]
    else:
        unused = _found(cluster, DEPLOYMENTS, namespace, OPERATOR_LABEL)
    return [*unused, *_bindings(cluster, namespace)]


def _bindings(cluster: Cluster, namespace: str) -> list[Object]:
    """SAS's, and only those that serve no other namespace."""
    by_name = {}  # one may have both labels
    for label in (VIYA_LABEL, OPERATOR_LABEL):
        for binding in reads.list_all(cluster.client, CLUSTER_BINDINGS, "", {"labelSelector": label}):
            by_name[binding["metadata"]["name"]] = binding
    return [_stub(CLUSTER_BINDINGS, binding) for binding in by_name.values() if _served_by(binding) == {namespace}]


def _served_by(binding: Object) -> set[str | None]:
    """The namespaces of its subjects."""
    return {subject.get("namespace") for subject in entries(binding, "subjects")}


def _found(cluster: Cluster, kind: Resource, namespace: str, labels: str = "") -> list[Object]:
    found = reads.list_all(cluster.client, kind, namespace, {"labelSelector": labels}, metadata_only=True)
    return [_stub(kind, obj) for obj in found]


def _stub(kind: Resource, obj: Object) -> Object:
    meta = {key: value for key, value in obj["metadata"].items() if key in ("name", "namespace")}
    return {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": meta}
