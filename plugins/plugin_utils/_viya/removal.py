"""Uninstalling a Viya, from what the cluster says alone."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._base.findings import Finding, failure, passed, waivable
from ...module_utils._base.label_selectors import Selector
from ...module_utils._base.objects import Object, dig, entries, new_object, ref_of
from ...module_utils._base.words import count, some
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.connection import Connection, resolve
from ...module_utils._cluster.discovery import Resource
from ...module_utils._engine import Options
from ...module_utils._kube.dependents import Dependents
from ...module_utils._kube.kinds import (
    CLAIM,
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
from ...module_utils._kube.sas_operator import OPERATOR_LABEL
from .._runs import Run
from . import operator, site_record
from .installed import OUR_LABEL, STORAGE_RECORD, VIYA_LABEL, sas_deployments, viya_namespaces
from .site_record import SiteRecord

# In this order, and before the namespace: the operators that must clear their finalizers run in it.
_FIRST = (
    ("postgres-operator.crunchydata.com", "PostgresCluster"),
    ("viya.sas.com", "CASDeployment"),
    (SAS_GROUP, "SASDeployment"),
)
# Any of these keeps the operator's namespace.
_KEEPS = (STATEFUL_SETS, DAEMON_SETS, JOBS, CLAIMS, CRON_JOBS)
_SECONDS = 600
CLUSTER_CHECK, CLAIMS_CHECK = CHECKS = ("uninstall.cluster", "uninstall.claims")
_OF_VIYA, _OF_POSTGRES = Selector([VIYA_LABEL]), Selector(["postgres-operator.crunchydata.com/cluster"])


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
        run.heed(_objections(run, cluster, live) if live else ())
        served = filter(None, (cluster.discovery.find_in_group(*kind) for kind in _FIRST))
        steps = [(kind.plural, _found(cluster, kind, namespace)) for kind in served]
        steps += [
            (f"The namespace {namespace}", [_stub(NAMESPACES, live)] if live else []),
            ("Bindings", _bindings(cluster, namespace)),
        ]
        if not viya_namespaces(cluster) - {namespace}:
            steps.append(("Roles", _found(cluster, CLUSTER_ROLES, "", VIYA_LABEL)))
        steps.append(("The operator", _unused_operator(run, cluster)))
        going = [obj for _what, objects in steps for obj in objects]
        steps.append(("The operator's roles", _unbound_roles(cluster, going)))
    for what, objects in steps:
        if objects:
            run.remove(what, objects, options=Options(timeout=_SECONDS))


def _objections(run: Run, cluster: Cluster, namespace: Object) -> list[Finding]:
    """With the plan, which names the cluster and every claim."""
    settings, contents = run.settings, Dependents(cluster)
    inside, unread = contents.inside(namespace)
    claims = [obj for obj in inside if ref_of(obj).type == CLAIM]
    names = ", ".join(sorted(obj["metadata"]["name"] for obj in claims))
    verb = "would be" if run.check_mode else "is"
    named = f"the cluster {settings.CLUSTER_NAME}, at {cluster.client.connection},"
    plan = f"In {named} the namespace {settings.NAMESPACE} {verb} deleted with {count(len(claims), 'claim')}"
    found = [passed(f"{plan}: {names}." if claims else f"{plan}.")]
    found += [waivable(finding, CLUSTER_CHECK) for finding in _other_site(run, cluster)]
    if CLAIMS in unread:
        found.append(waivable(failure("This user may not list the namespace's claims.", "Grant that."), CLAIMS_CHECK))
    if foreign := [obj["metadata"]["name"] for obj in claims if not _is_of_viya(contents, obj)]:
        problem = f"The namespace {settings.NAMESPACE} has claims that are not Viya's: {', '.join(foreign)}."
        fix = "They would go with it, so move their data and delete them first."
        found.append(waivable(failure(problem, fix), CLAIMS_CHECK))
    return found


def _other_site(run: Run, cluster: Cluster) -> Iterator[Finding]:
    """Whether the variables are those of the site that the kubeconfig leads to."""
    settings, connection = run.settings, cluster.client.connection
    record = site_record.read(cluster, settings.NAMESPACE) or SiteRecord("", "", [])
    here, state = f"The Viya in {settings.NAMESPACE} at {connection}", settings.state
    fix = "Check KUBECONFIG, CONFIG and TFSTATE."
    is_named = "CLUSTER_NAME" in settings.given
    if is_named and record.cluster_name not in ("", settings.CLUSTER_NAME):
        named = f"{settings.named('CLUSTER_NAME')} is {settings.CLUSTER_NAME}"
        yield failure(f"{here} was installed with CLUSTER_NAME {record.cluster_name}, and {named}.", fix)
    elif state.lineage and record.lineage:
        if state.lineage != record.lineage:
            yield failure(f"{here} was installed from another Terraform state than {state.path}.", fix)
    elif state.kubeconfig:
        if (server := resolve({"kubeconfig": state.kubeconfig}, settings.env).server) != connection.server:
            yield failure(f"{here} is not in the cluster of the Terraform state {state.path}, which is {server}.", fix)
    elif is_named and not record.cluster_name and not _is_named_so(connection, settings.CLUSTER_NAME):
        problem = f"{here} has no record of its CLUSTER_NAME, and its kubeconfig does not say {settings.CLUSTER_NAME}."
        yield failure(problem, f"{fix} If they are right, leave CLUSTER_NAME out.")


def _is_named_so(connection: Connection, name: str) -> bool:
    """Clouds put more around a cluster's name, as in an ARN or in gke_PROJECT_ZONE_NAME."""
    names = f"{connection.context.cluster_name} {connection.context.name}"
    return bool(re.search(rf"(?<![^ /_@]){re.escape(name)}(?![^ /_@.])", names))


def _is_of_viya(contents: Dependents, claim: Object) -> bool:
    """By its own labels, or by those of what has made it."""
    made_by = (contents.find(ref) for ref in contents.origins(claim) if ref != ref_of(claim))
    return any(_OF_VIYA.matches(obj) or _OF_POSTGRES.matches(obj) for obj in (claim, *made_by) if obj)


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
    is_alone = len(contents) == 1 and not Dependents(cluster).inside(new_object("v1", "Namespace", namespace))[0]
    if is_alone and namespace != "default" and not namespace.startswith("kube-"):
        unused = [_stub(NAMESPACES, {"metadata": {"name": namespace}})]
    else:
        unused = _found(cluster, DEPLOYMENTS, namespace, OPERATOR_LABEL)
    return [*unused, *_bindings(cluster, namespace)]


def _unbound_roles(cluster: Cluster, going: list[Object]) -> list[Object]:
    """Those of the operator that lose their last binding. The operators of several Viyas share them."""
    gone = {ref_of(obj) for obj in going}
    unbound: set[str] = set()
    bound: set[str] = set()
    for binding in reads.list_all(cluster.client, CLUSTER_BINDINGS, ""):
        is_going = ref_of(_stub(CLUSTER_BINDINGS, binding)) in gone
        (unbound if is_going else bound).add(dig(binding, "roleRef", "name"))
    roles = _found(cluster, CLUSTER_ROLES, "", OPERATOR_LABEL) if unbound else []
    return [role for role in roles if role["metadata"]["name"] in unbound - bound and ref_of(role) not in gone]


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
