"""What a deploy will restart, replace or delete in a running Viya. It names objects, fields and keys, and no value."""

from __future__ import annotations

import base64
import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...module_utils._base import paths
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, passed, unknown, warning
from ...module_utils._base.marks import SET_LABEL
from ...module_utils._base.objects import Object, dig, entries, ref_of
from ...module_utils._base.words import some
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.discovery import Resource
from ...module_utils._cluster.errors import ApiError
from ...module_utils._engine import Circumstances, rule_on
from ...module_utils._kube import kinds
from ...module_utils._kube.fields import differences
from .._live import balancers
from .._live.edits import LiveEdit, edits_within, holds_all
from .._live.site import operators
from .._runs import Run
from . import installed, manifest, operator, orchestration, sas_deployment
from .fit import name_of
from .installed import ViyaBuild
from .planning import ViyaPlan
from .present import Present

CHECK = "changes.viya"
_SECONDS = 120
_TEMPLATE, _SPEC = ("spec", "template"), ("spec",)
_RESTARTS, _REPLACED, _DELETED = "Restarts", "Must be replaced", "Is deleted"
_BY_ITS_OPERATOR = "May be restarted by its operator"
_STAYS = "Stays, and you may delete it"


class _Watched(NamedTuple):
    part: paths.Path = ()  # where a change has an effect on what runs. Without one, only its deletion is told
    effect: str = _RESTARTS


_KINDS = {
    ("apps", "Deployment"): _Watched(_SPEC),
    ("apps", "StatefulSet"): _Watched(_SPEC),
    ("apps", "DaemonSet"): _Watched(_SPEC),
    ("batch", "Job"): _Watched(_TEMPLATE, "Runs again"),
    ("batch", "CronJob"): _Watched(),
    ("", "Service"): _Watched(),
    ("networking.k8s.io", "Ingress"): _Watched(),
    ("projectcontour.io", "HTTPProxy"): _Watched(),
    ("viya.sas.com", "CASDeployment"): _Watched(_SPEC, "Changes when CAS is next restarted"),
    ("postgres-operator.crunchydata.com", "PostgresCluster"): _Watched(_SPEC, _BY_ITS_OPERATOR),
    ("opendistro.sas.com", "OpenDistroCluster"): _Watched(_SPEC, _BY_ITS_OPERATOR),
}
# Of these, only a deletion by SAS's tools is told. Our own pruning has its plan.
_ONLY_PRUNED = (
    *("ConfigMap", "Secret", "PodTemplate", "NetworkPolicy.networking.k8s.io"),
    *("PodDisruptionBudget.policy", "HorizontalPodAutoscaler.autoscaling"),
)
_ADVICE = {
    _REPLACED: "Kubernetes will refuse the change, so undo it, or delete the object first.",
    balancers.MOVES: balancers.AFTER_A_MOVE,
}


class _Change(NamedTuple):
    effect: str
    reason: str
    name: str


def changes(run: Run, plan: ViyaPlan, present: Present) -> list[Finding]:
    """Never raises: what cannot be foreseen does not stop a deploy, and is told."""
    try:
        with run.cluster(_SECONDS) as cluster:
            found = _Forecast(run, cluster, plan, present).findings()
    except ConvoyError as error:
        found = [unknown(f"What this run restarts could not be checked: {error}")]
    harmless = passed("Nothing in the running Viya restarts, is replaced or is deleted.")
    return [finding._replace(id=CHECK) for finding in found or [harmless]]


def is_idle(run: Run, objects: list[Object], release: ViyaBuild, present: Present) -> bool:
    """SAS's tools run only for a new SASDeployment, and so do not undo what was edited by hand until then.

    `objects` are the SASDeployment and its Secrets.
    """
    method = run.settings.viya_method
    if method == "apply":
        return False
    objects = sas_deployment.in_order(objects)
    if method == "operator":
        return sas_deployment.is_settled(objects[-1], present.sas_deployment)
    return present.release == release and orchestration.has_run(run, objects)


class _Forecast:
    def __init__(self, run: Run, cluster: Cluster, plan: ViyaPlan, present: Present) -> None:
        self._run, self._cluster, self._plan, self._present = run, cluster, plan, present
        self._namespace, self._method = run.settings.NAMESPACE, run.settings.viya_method
        self._operator = manifest.objects_in(plan.operator)
        self._keys = functools.cache(self._changed_keys)

    def findings(self) -> list[Finding]:
        found = list(self._of_operator())
        if not is_idle(self._run, self._plan.objects, self._plan.release, self._present):
            found += self._of_viya()
        names = defaultdict(list)
        for change in found:
            names[change.effect, change.reason].append(change.name)
        return [
            warning(f"{effect}, since {reason}: {', '.join(sorted(listed))}.", _ADVICE.get(effect, ""))
            for (effect, reason), listed in sorted(names.items())
        ]

    def _of_operator(self) -> Iterator[_Change]:
        wanted = operator.deployment_in(self._operator)
        namespace = self._run.settings.operator_namespace
        if not wanted:
            return
        live = self._cluster.client.find(kinds.DEPLOYMENTS.path(namespace, operator.NAME))
        if live and not operator.stays(self._run.settings, live, wanted):
            yield from self._compare(kinds.DEPLOYMENTS, _KINDS["apps", "Deployment"], (wanted, live))
        others = operators(self._run.settings, self._cluster).values()
        for other in set(others) - {namespace}:
            reason = f"the operator in {namespace} will deploy this Viya too, and the two would compete"
            yield _Change("Must be uninstalled", reason, f"the operator in {other}")

    def _of_viya(self) -> Iterator[_Change]:
        built = {
            (ref_of(obj).type, obj["metadata"]["name"]): obj for obj in self._plan.built if manifest.is_deployed(obj)
        }
        leaving = []
        for (group, kind), watched in _KINDS.items():
            resource = self._cluster.discovery.find_in_group(group, kind) if group else kinds.SERVICES
            if resource is None:
                continue
            pairs = []
            for live in reads.list_all(self._cluster.client, resource, self._namespace):
                if wanted := built.get((ref_of(live).type, live["metadata"]["name"])):
                    pairs.append((wanted, live))
                elif kind != "Job" and self._is_pruned(live):
                    leaving.append(live)
            for found in self._cluster.workers.map(functools.partial(self._compare, resource, watched), pairs):
                yield from found
        stems = {(kind, installed.stem_of(name)) for kind, name in built}
        for kind in _ONLY_PRUNED if self._method != "apply" else ():
            resource = self._cluster.discovery.find_anywhere(kind)
            query = {"labelSelector": f"sas.com/admin=namespace,{installed.VIYA_LABEL}"}
            for live in reads.list_all(self._cluster.client, resource, self._namespace, query) if resource else ():
                if (kind, installed.stem_of(live["metadata"]["name"])) not in stems and self._is_pruned(live):
                    leaving.append(live)
        rulings = rule_on(self._cluster, Circumstances(), leaving) if self._method == "apply" else {}
        for live in leaving:  # SAS's tools ask no rule of ours
            is_spared = ref_of(live) in rulings and rulings[ref_of(live)].keep
            yield _Change(_STAYS if is_spared else _DELETED, "it is no longer in the build", name_of(live))

    def _is_pruned(self, live: Object) -> bool:
        labels = dig(live, "metadata", "labels") or {}
        if entries(live, "metadata", "ownerReferences"):
            return False
        if self._method == "apply":
            return str(labels.get(SET_LABEL)).startswith("viya-")
        return bool(labels.get("sas.com/admin") == "namespace" and labels.get("sas.com/deployment") == "sas-viya")

    def _compare(self, resource: Resource, watched: _Watched, pair: tuple[Object, Object]) -> list[_Change]:
        wanted, live = pair
        found = [_Change(effect, reason, name_of(live)) for effect, reason in _balancer_changes(wanted, live)]
        if resource.kind == "Job":  # no dry run can replace a Job, whose selector the server has made
            is_same = holds_all(live, wanted, watched.part)
            return [] if is_same else [_Change(watched.effect, "its Pod template changes", name_of(live))]
        if not watched.part:
            return found
        try:
            edits = edits_within(self._cluster.client, self._served(resource, wanted), wanted, live, watched.part)
        except ApiError as error:
            if error.status != 422:
                raise
            fields = some(dict.fromkeys(str(cause.get("field")) for cause in error.causes)) or "it"
            return [_Change(_REPLACED, f"the server refuses the change of {fields}", name_of(live))]
        if resource.group == "apps":  # the rest of the spec was only tried for what cannot change
            edits = [edit for edit in edits if paths.within(edit.path, _TEMPLATE)]
        edits = [edit for edit in edits if not paths.within(edit.path, ("spec", "serviceTemplate"))]
        if edits:
            effect = _RESTARTS if dig(wanted, "spec", "autoRestart") else watched.effect
            found.append(_Change(effect, self._reason(live, edits, watched.part), name_of(live)))
        return found

    def _served(self, resource: Resource, wanted: Object) -> Resource:
        return self._cluster.discovery.find(wanted["apiVersion"], wanted["kind"]) or resource

    def _reason(self, live: Object, edits: list[LiveEdit], part: paths.Path) -> str:
        if self._present.release not in (None, self._plan.release):
            return f"Viya goes to {self._plan.release}, build {self._plan.release.build}"
        reasons = (self._renamed(live, edit) or f"{_field(edit.path, part)} changes" for edit in edits)
        return some(dict.fromkeys(reasons), 4)

    def _renamed(self, live: Object, edit: LiveEdit) -> str:
        """kustomize gives a ConfigMap or Secret a new name when its content changes."""
        old, new = edit.before, edit.after
        if not (isinstance(old, str) and isinstance(new, str) and installed.stem_of(old) == installed.stem_of(new)):
            return ""
        return self._keys(live["metadata"]["namespace"], old, new)

    def _changed_keys(self, namespace: str, old: str, new: str) -> str:
        resources = {"ConfigMap": kinds.CONFIG_MAPS, "Secret": kinds.SECRETS}
        for obj in (*self._plan.built, *self._operator):
            if obj["metadata"]["name"] == new and obj["kind"] in resources:
                before = self._cluster.client.find(resources[obj["kind"]].path(namespace, old))
                reason = f"the {obj['kind']} {installed.stem_of(new)} changes"
                keys = [str(one.path[0]) for one in differences(_data(before), _data(obj))] if before else []
                return f"{reason} in {some(keys)}" if keys else reason
        return ""


def _data(obj: Object | None) -> Object:
    """A Secret's data is decoded, since kustomize wraps long base64 and the server does not."""
    data = dig(obj, "data") or {}
    if dig(obj, "kind") != "Secret":
        return data
    return {key: base64.b64decode(value) for key, value in data.items()}


def _field(path: paths.Path, part: paths.Path) -> str:
    """Short, and without a container's name, so that the workloads with one reason are told together."""
    steps = path[len(_TEMPLATE) :] if paths.within(path, _TEMPLATE) else path[len(part) :]
    if len(steps) > 3 and steps[1] in ("containers", "initContainers"):
        return f"a container's {paths.render(steps[3:5])}"
    return paths.render(steps[:3]) or "its spec"


def _balancer_changes(wanted_object: Object, live_object: Object) -> Iterator[tuple[str, str]]:
    wanted, live = balancers.service_of(wanted_object), balancers.service_of(live_object)
    if live and not wanted and live_object["kind"] == "CASDeployment":
        yield "Loses its load balancer", "the build has none"
    if wanted and live:
        yield from balancers.changes(wanted, live)
