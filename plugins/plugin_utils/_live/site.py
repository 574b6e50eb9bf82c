"""`resolve(settings, live) -> Site`: each variable that the user has left unset gets what the site already has.

A site that another tool or an earlier release installed may differ from today's defaults, in its ingress type or its
storage classes for instance. Applying the default there would move or break what runs.
"""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

from ...module_utils._base.findings import Finding, passed, unknown
from ...module_utils._base.objects import Object, dig, entries
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.errors import ApiError
from ...module_utils._helm import revisions
from ...module_utils._kube import kinds
from ...module_utils._kube.sas_operator import OPERATOR_LABEL
from .._runs import Run
from .._settings import derived
from .._settings.model import Settings, Site
from .._settings.table import TAGGED_CONTROLLERS
from .._versions.releases import ViyaRelease
from . import class_users, releases

LIVE_VALUES = "cluster.live_values"
DOOR = "sas-logon-app"
_DOOR_KINDS = {
    "contour": ("projectcontour.io", "HTTPProxy"),
    "ingress": ("networking.k8s.io", "Ingress"),
    "route": ("route.openshift.io", "Route"),
}
_EARLY_CONTOUR_NAMESPACE = "contour"  # viya4-deployment's, before v9.4.0
OPERATOR = "sas-deployment-operator"


@dataclass(frozen=True)
class Live:
    """What is known of a site besides its variables."""

    cluster: Cluster | None = None
    settled: Mapping[str, object] = field(default_factory=dict)  # values that an earlier step has found
    release: ViyaRelease | None = None  # of the assets, the build or the running Viya


class _Found(NamedTuple):
    variable: str
    value: str
    where: str


class _Door(NamedTuple):
    """The route to Viya's logon page. Its kind tells which ingress type the Viya was deployed for."""

    ingress_type: str
    obj: Object


def resolve(settings: Settings, live: Live) -> Site:
    """A step does this once, and the result stays as it is."""
    findings: list[Finding] = []
    if live.cluster:
        settings, findings = _adopted(settings, live.cluster)
    settings = replace(settings.with_values(live.settled), release=live.release or settings.release)
    return Site(**{one.name: getattr(settings, one.name) for one in fields(settings)}, kept=tuple(findings))


def at_live_site(run: Run, cluster: Cluster) -> Run:
    """For a step that tells what it has kept."""
    site = resolve(run.settings, Live(cluster))
    run.heed(site.kept)
    return run.at(site)


def _adopted(settings: Settings, cluster: Cluster) -> tuple[Settings, list[Finding]]:
    """With what was kept, and what could not be looked at."""
    site, findings = _Rules(settings, cluster), []
    rules = {
        "Contour's namespace": site.contour_namespace,
        "The ingress type": site.ingress_type,
        "The classes of the EBS driver": site.io2_classes,
        "The classes of Viya's claims": site.viya_classes,
        "The operator's scope": site.operator_scope,
        "The operator's binding": site.operator_binding,
    }
    for what, rule in rules.items():
        try:
            findings += [site.keep(found) for found in rule() if _is_open(site.settings, found)]
        except ApiError as error:
            if error.status != 403:
                raise
            problem = f"{what} could not be compared with the site, so the default is used: {error}"
            findings.append(unknown(problem, "Grant that right, or set the variable."))
    return site.settings, [finding._replace(id=LIVE_VALUES) for finding in findings]


def operators(settings: Settings, cluster: Cluster) -> dict[str, str]:
    """The namespaces of the deployment operators that watch this Viya's, by their scope."""
    places = {settings.NAMESPACE: "namespace", settings.V4_DEPLOYMENT_OPERATOR_NAMESPACE: "cluster"}
    return {
        scope: namespace
        for namespace, scope in places.items()
        if namespace and cluster.client.find(kinds.DEPLOYMENTS.path(namespace, OPERATOR))
    }


def _is_open(settings: Settings, found: _Found) -> bool:
    return found.variable not in settings.given and settings.values[found.variable] != found.value


class _Rules:
    """Each sees the settings with what the earlier ones have found."""

    def __init__(self, settings: Settings, cluster: Cluster) -> None:
        self.settings, self._cluster, self._client = settings, cluster, cluster.client
        self._namespace = settings.NAMESPACE

    def keep(self, found: _Found) -> Finding:
        default = self.settings.values[found.variable]
        settings = self.settings.with_origin(found.variable, found.value, f"taken from {found.where}")
        self.settings = derived.follow(replace(settings, adopted=settings.adopted | {found.variable}))
        return passed(f"{found.variable} is {found.value} and not the default {default}, to fit {found.where}.")

    def contour_namespace(self) -> Iterator[_Found]:
        namespace, name = releases.place_of("CONTOUR", self.settings)
        if "baseline" not in self.settings.components or (namespace, name) in self._revisions:
            return
        if self._is_recognised("CONTOUR", (_EARLY_CONTOUR_NAMESPACE, name)):
            where = f"the Helm release {_EARLY_CONTOUR_NAMESPACE}/{name}"
            yield _Found("CONTOUR_NAMESPACE", _EARLY_CONTOUR_NAMESPACE, where)

    def ingress_type(self) -> Iterator[_Found]:
        """After a move there may be two doors, and the newer one counts. With no Viya yet, the baseline tells."""
        name, settings = "V4_CFG_INGRESS_TYPE", self.settings
        if name in settings.given:
            return
        if doors := list(self._doors()):
            newest = max(doors, key=lambda door: door.obj["metadata"]["creationTimestamp"])
            where = f"{newest.obj['kind']} {newest.obj['metadata']['namespace']}/{DOOR}"
            yield _Found(name, newest.ingress_type, where)
        elif not settings.values[TAGGED_CONTROLLERS] and self._has_only_nginx():
            yield _Found(name, "ingress", f"the Helm release {'/'.join(releases.place_of('INGRESS_NGINX', settings))}")

    def _doors(self) -> Iterator[_Door]:
        for kind, (group, api_kind) in _DOOR_KINDS.items():
            if resource := self._cluster.discovery.find_in_group(group, api_kind):
                query = {"fieldSelector": f"metadata.name={DOOR}"}
                for obj in reads.list_all(self._client, resource, self._namespace, query, metadata_only=True):
                    yield _Door(kind, obj)

    def _has_only_nginx(self) -> bool:
        if self._cluster.discovery.find_in_group(*_DOOR_KINDS["contour"]) is not None:
            return False
        return self._is_recognised("INGRESS_NGINX", releases.place_of("INGRESS_NGINX", self.settings))

    def io2_classes(self) -> Iterator[_Found]:
        """A class that claims name counts for more than one that merely exists, even if it has been deleted."""
        if self.settings.PROVIDER != "aws":
            return
        present = self._classes
        used = class_users.users_by_class(self._cluster)
        for user, (io2, _speed) in derived.IO2_CLASSES.items():
            variable = f"EBS_CSI_{user}_STORAGE_CLASS_NAME"
            usual = self.settings.values[variable]
            if (io2 in used, io2 in present) > (usual in used, usual in present):
                yield _Found(variable, io2, "the cluster")

    def viya_classes(self) -> Iterator[_Found]:
        """Only where the default does not exist. Otherwise new claims can use it, and the others keep theirs."""
        if not (self._namespace and "viya" in self.settings.components):
            return
        objects = [obj for obj in class_users.claimants(self._cluster, self._namespace) if _is_viyas(obj)]
        shared = _shared_classes(objects)
        if shared and self.settings.V4_CFG_STORAGECLASS not in {*shared, *self._classes}:
            [(commonest, _claims)] = shared.most_common(1)
            yield _Found("V4_CFG_STORAGECLASS", commonest, "most of Viya's shared claims")
        if self.settings.V4_CFG_RABBITMQ_STORAGECLASS not in self._classes and (name := _rabbitmq_class(objects)):
            yield _Found("V4_CFG_RABBITMQ_STORAGECLASS", name, "StatefulSet sas-rabbitmq-server")

    def operator_scope(self) -> Iterator[_Found]:
        settings, name = self.settings, "V4_DEPLOYMENT_OPERATOR_SCOPE"
        if "viya" not in settings.components or settings.viya_method != "operator" or name in settings.given:
            return
        if list(operators(settings, self._cluster)) == ["namespace"]:
            yield _Found(name, "namespace", f"the operator in {self._namespace}")

    def operator_binding(self) -> Iterator[_Found]:
        settings, name = self.settings, "V4_DEPLOYMENT_OPERATOR_CRB"
        if "viya" not in settings.components or settings.viya_method != "operator" or name in settings.given:
            return
        bindings = reads.list_all(self._client, kinds.CLUSTER_BINDINGS, "", {"labelSelector": OPERATOR_LABEL})
        own = [binding["metadata"]["name"] for binding in bindings if _binds_in(binding, settings.operator_namespace)]
        if own and settings.V4_DEPLOYMENT_OPERATOR_CRB not in own:
            yield _Found(name, own[0], "the cluster")
        elif not own and settings.V4_DEPLOYMENT_OPERATOR_CRB in (binding["metadata"]["name"] for binding in bindings):
            # viya4-deployment gives an operator of either scope this name, and that one must keep its rights.
            yield _Found(name, f"{settings.V4_DEPLOYMENT_OPERATOR_CRB}-{settings.operator_namespace}", "the cluster")

    @functools.cached_property
    def _classes(self) -> set[str]:
        return {obj["metadata"]["name"] for obj in reads.list_all(self._client, kinds.STORAGE_CLASSES, "")}

    @functools.cached_property
    def _revisions(self) -> dict[releases.Place, revisions.Revision]:
        return revisions.latest_revisions(self._client)

    def _is_recognised(self, prefix: str, place: releases.Place) -> bool:
        revision = self._revisions.get(place)
        if revision is None:
            return False
        return releases.is_recognised(prefix, self.settings, revision, revisions.content(self._client, revision))


def _shared_classes(objects: list[Object]) -> Counter[str]:
    """How many ReadWriteMany claims name each class."""
    shared: Counter[str] = Counter()
    for obj in objects:
        for _path, spec in class_users.claim_specs(obj):
            if obj["kind"] == kinds.CLAIM and spec.get("storageClassName") and "ReadWriteMany" in spec["accessModes"]:
                shared[spec["storageClassName"]] += 1
    return shared


def _rabbitmq_class(objects: list[Object]) -> str | None:
    for obj in objects:
        if obj["kind"] == "StatefulSet" and obj["metadata"]["name"] == "sas-rabbitmq-server":
            templates = entries(obj, "spec", "volumeClaimTemplates")
            return dig(templates[0], "spec", "storageClassName") if templates else None
    return None


def _binds_in(binding: Object, namespace: str) -> bool:
    return any(subject.get("namespace") == namespace for subject in entries(binding, "subjects"))


def _is_viyas(obj: Object) -> bool:
    return bool(dig(obj, "metadata", "labels", "sas.com/deployment"))
