"""Reads what a cluster has of the baseline: its Helm releases, storage classes and load balancers.

It is all read once, so that the plan and the checks are plain functions of the settings and these facts.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils._base.objects import Object, Ref, dig, ref_of
from ...module_utils._base.words import some
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._helm import revisions
from ...module_utils._kube.kinds import DEPLOYMENTS, INGRESS_CLASSES, NODES, SERVICES, STORAGE_CLASSES
from .._live import class_users, releases
from .._live.balancers import is_balancer
from .._settings.model import Settings
from .._versions.minors import numbers, parse_minor
from . import live_classes
from .charts import CHARTS, CONTROLLERS, METRICS, NGINX, BaselineChart
from .values import ZONE

_SOMEONE_ELSE = "someone else installed it"


@dataclass(repr=False)
class BaselineFacts:
    minor: int
    zones: int = 1
    installed: dict[BaselineChart, str] = field(default_factory=dict)  # by us or viya4-deployment: the version
    stored: dict[BaselineChart, Object] = field(default_factory=dict)  # of those: Helm's record, which is secret
    foreign: dict[BaselineChart, str] = field(default_factory=dict)  # there, but not ours to change: why
    revisions: dict[releases.Place, revisions.Revision] = field(default_factory=dict)
    classes: dict[str, Object] = field(default_factory=dict)
    class_users: dict[str, list[Ref]] = field(default_factory=dict)
    balancers: dict[BaselineChart, list[Object]] = field(default_factory=dict)  # each ingress controller's Services

    def listed_classes(self, chart: BaselineChart) -> list[str]:
        """Those that Helm takes for the release's, whoever made the live ones."""
        return live_classes.listed_in(dig(self.stored.get(chart), "config") or {})


def place_of(chart: BaselineChart, settings: Settings) -> releases.Place:
    return releases.place_of(chart.prefix, settings)


def gather_facts(cluster: Cluster, settings: Settings) -> BaselineFacts:
    client = cluster.client
    zones = {dig(node, "metadata", "labels", ZONE) for node in reads.list_all(client, NODES, "", metadata_only=True)}
    facts = BaselineFacts(
        parse_minor(client.version),
        len(zones - {None}),
        revisions=revisions.latest_revisions(client),
        classes={obj["metadata"]["name"]: obj for obj in reads.list_all(client, STORAGE_CLASSES, "")},
        class_users=class_users.users_by_class(cluster),
        balancers=balancers(cluster, settings),
    )
    for chart in CHARTS:
        if revision := facts.revisions.get(place_of(chart, settings)):
            stored = revisions.content(client, revision)
            if reason := _why_not_ours(chart, settings, revision, stored):
                facts.foreign[chart] = reason
            else:
                _name, facts.installed[chart] = revisions.chart_of(stored)
                facts.stored[chart] = stored
    if METRICS not in facts.installed and client.find(SERVICES.path("kube-system", "metrics-server")):
        facts.foreign.setdefault(METRICS, _SOMEONE_ELSE)
    for chart in CONTROLLERS if settings.baseline_ingress_controller is None else ():
        if chart.wanted(settings) and chart not in facts.installed and (other := _other_controller(cluster, chart)):
            facts.foreign.setdefault(
                chart, f"{other} serves Viya's routes; baseline_ingress_controller: true adds ours"
            )
    return facts


def _other_controller(cluster: Cluster, chart: BaselineChart) -> str:
    """Viya's Ingresses go by the class nginx, and every Contour takes the HTTPProxies that name no class."""
    if chart is NGINX:
        found = cluster.client.find(INGRESS_CLASSES.path(name="nginx"))
        return "the controller of the IngressClass nginx" if found else ""
    query = {"labelSelector": "app.kubernetes.io/name=contour"}
    return some(str(ref_of(obj)) for obj in reads.list_all(cluster.client, DEPLOYMENTS, "", query))


def balancers(cluster: Cluster, settings: Settings) -> dict[BaselineChart, list[Object]]:
    """The main one comes first: ingress-nginx may have a second, whose name ends in -internal."""
    found = {}
    for chart in CONTROLLERS:
        namespace, name = place_of(chart, settings)
        query = {"labelSelector": f"app.kubernetes.io/instance={name}"}
        services = filter(is_balancer, reads.list_all(cluster.client, SERVICES, namespace, query))
        found[chart] = sorted(services, key=lambda service: len(service["metadata"]["name"]))
    return found


def _why_not_ours(chart: BaselineChart, settings: Settings, revision: revisions.Revision, stored: Object) -> str:
    if not releases.is_recognised(chart.prefix, settings, revision, stored):
        return _SOMEONE_ELSE
    # Early releases of viya4-deployment took Contour and the metrics server from Bitnami, whose charts have the same
    # names and cannot be upgraded to the projects' own.
    _name, version = revisions.chart_of(stored)
    is_another_chart = numbers(version)[:1] > numbers(chart.series[0].first)[:1]
    if is_another_chart and not releases.is_labelled(revision) and not settings.chart(chart.prefix).chart_version:
        return f"its chart, of version {version}, is not the one that the baseline installs"
    return ""
