"""Checks of the cluster. What the baseline is about to install is not missing."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._base.findings import Finding, Level, failure, or_passed, passed, skipped, warning
from ...module_utils._base.objects import condition, dig, is_true
from ...module_utils._base.words import some
from ...module_utils._helm import pending, revisions
from ...module_utils._kube import kinds
from .._baseline.charts import CERT_MANAGER, wanted_charts
from .._live.balancers import AZURE_PROBE
from .._settings.table import controllers
from .._viya.installed import frozen_storage
from .endpoint_checks import may
from .view import SiteView

_RBAC = "rbac.authorization.k8s.io"
_CLUSTER_WIDE = (
    "namespaces",
    "customresourcedefinitions.apiextensions.k8s.io",
    f"clusterroles.{_RBAC}",
    f"clusterrolebindings.{_RBAC}",
)
_NAMESPACED = (
    "secrets",
    "configmaps",
    "serviceaccounts",
    "services",
    "deployments.apps",
    f"roles.{_RBAC}",
    f"rolebindings.{_RBAC}",
)


def _target_namespaces(site: SiteView) -> list[str]:
    settings = site.settings
    names = []
    if site.will_run("baseline"):
        names += [settings.chart(chart.prefix).namespace for chart in wanted_charts(settings)]
    if site.will_run("viya") and settings.NAMESPACE:
        names.append(settings.NAMESPACE)
        if settings.viya_method == "operator":
            names.append(settings.operator_namespace)
    return list(dict.fromkeys(names))


class _Right(NamedTuple):
    verb: str
    resource: str  # its plural, then its group
    namespace: str = ""

    def __str__(self) -> str:
        plural, _dot, _group = self.resource.partition(".")
        return f"{self.verb} {plural} in {self.namespace}" if self.namespace else f"{self.verb} {plural}"


def _needed_rights(site: SiteView) -> list[_Right]:
    places = [(resource, "") for resource in _CLUSTER_WIDE]
    if site.will_run("baseline"):
        places.append(("storageclasses.storage.k8s.io", ""))
    for namespace in _target_namespaces(site):
        places += [(resource, namespace) for resource in _NAMESPACED]
    rights = []
    for resource, namespace in places:
        rights += [_Right(verb, resource, namespace) for verb in ("get", "create", "patch")]
    return [*rights, _Right("escalate", f"clusterroles.{_RBAC}"), _Right("bind", f"clusterroles.{_RBAC}")]


def permissions(site: SiteView) -> Finding:
    cluster = site.cluster
    if may(cluster, "*", "*.*"):
        return passed("This user may do everything.")
    asked = _needed_rights(site)
    answers = cluster.workers.map(lambda right: may(cluster, right.verb, right.resource, right.namespace), asked)
    lacking = [str(right) for right, is_allowed in zip(asked, answers, strict=True) if not is_allowed]
    if lacking:
        return failure(
            f"This user may not {some(lacking, 6)}.", "Use a cluster administrator's kubeconfig, or grant those rights."
        )
    return passed(f"This user has the {len(asked)} rights that were asked about.")


def ingress_class(site: SiteView) -> Finding:
    kind = site.settings.V4_CFG_INGRESS_TYPE
    if kind == "istio":
        return skipped("Istio is refused.")
    if site.will_run("baseline") and kind != "route" and controllers(site.settings.values):
        return passed("The baseline will install the ingress controller, unless there is one.")
    if kind == "ingress":
        names = [obj["metadata"]["name"] for obj in site.objects(kinds.INGRESS_CLASSES)]
        there = "nginx" in names
        what = "The IngressClass nginx"
        if names and not there:
            what += f" (there is {some(names)})"
    else:
        group, api_kind = ("projectcontour.io", "HTTPProxy") if kind == "contour" else ("route.openshift.io", "Route")
        there, what = site.serves(group, api_kind), f"The kind {api_kind}"
    if there:
        return passed(f"{what} exists.")
    return failure(
        f"{what} does not exist, and V4_CFG_INGRESS_TYPE is {kind}.",
        "Have the baseline install its controller, or set the type that the cluster has.",
    )


def azure_probe(site: SiteView) -> Finding:
    if site.settings.PROVIDER != "azure" or site.will_run("baseline"):
        return skipped("It concerns an existing ingress on Azure.")
    services = site.objects(kinds.SERVICES, labels="app.kubernetes.io/name in (ingress-nginx,contour)")
    exposed = [service for service in services if dig(service, "spec", "type") == "LoadBalancer"]
    lacking = [s["metadata"]["name"] for s in exposed if not dig(s, "metadata", "annotations", AZURE_PROBE)]
    if lacking:
        return warning(
            f"Azure's health probe may find the Service {some(lacking)} down, and let no traffic through.",
            f"Annotate it with {AZURE_PROBE}: /healthz",
        )
    return passed("The ingress has Azure's health probe path.") if exposed else skipped("No ingress Service was found.")


def cert_manager(site: SiteView) -> Finding:
    if not (CERT_MANAGER.wanted(site.settings) and site.settings.tls):
        return skipped("cert-manager is not used.")
    if site.will_run("baseline") or site.serves("cert-manager.io", "Certificate"):
        return passed("cert-manager is there, or the baseline will install it.")
    return failure(
        "V4_CFG_TLS_GENERATOR is cert-manager, and the cluster has none.", "Run the baseline, or use openssl."
    )


def namespaces(site: SiteView) -> list[Finding]:
    ending = [
        obj["metadata"]["name"] for obj in site.objects(kinds.NAMESPACES) if obj["metadata"].get("deletionTimestamp")
    ]
    ours = _target_namespaces(site)
    fix = "Wait for it; kubectl describe namespace says what holds it."
    problems = [
        failure(f"The namespace {name} is Terminating, and this run needs it.", fix) for name in ending if name in ours
    ]
    others = [name for name in ending if name not in ours]
    if others:
        problems.append(warning(f"Terminating: the namespace {some(others)}.", fix))
    return or_passed(problems, "No namespace is Terminating.")


def api_services(site: SiteView) -> list[Finding]:
    repaired = {"v1beta1.metrics.k8s.io"} if site.will_run("baseline") and site.settings.PROVIDER == "aws" else set()
    problems = []
    for obj in site.objects(kinds.API_SERVICES):
        state = condition(obj, "Available")
        if not state or is_true(state):
            continue
        name = obj["metadata"]["name"]
        level = Level.WARN if name in repaired or not site.will_run("viya") else Level.FAIL
        message = (
            f"The APIService {name} is not available ({state.get('reason')}). "
            "That breaks kubectl's discovery, and keeps namespaces from being deleted."
        )
        problems.append(Finding(level, message, "Repair its Pods, or delete the APIService."))
    return or_passed(problems, "All API services are available.")


def helm_releases(site: SiteView) -> list[Finding]:
    settings = site.settings
    wanted = {settings.chart(chart.prefix).place for chart in wanted_charts(settings)}
    problems = []
    for place, revision in site.helm_releases.items():
        if revision.is_stuck and not pending.can_be_mended(revision):
            level = Level.FAIL if place in wanted and site.will_run("baseline") else Level.WARN
            message = f"The Helm release {revision} is stuck in {revision.status}."
            client = site.cluster.client
            problems.append(Finding(level, message, pending.way_out(client, revisions.history(client, *place))))
    return or_passed(problems, "No Helm release is stuck.")


def old_postgres_operator(site: SiteView) -> Finding:
    if not site.settings.internal_postgres:
        return skipped("PostgreSQL is not internal.")
    old = site.cluster.client.find(kinds.DEPLOYMENTS.path(site.namespace, "sas-crunchy-data-postgres-operator"))
    if old and not frozen_storage(site.cluster, site.namespace):
        return failure(
            "The namespace runs Crunchy 4, which an update does not migrate.",
            "Follow SAS's steps for the upgrade to Crunchy 5 first.",
        )
    return passed("There is no Crunchy 4 to migrate.")
