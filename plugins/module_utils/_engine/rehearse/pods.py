"""Tries one Pod of a workload on the server. A Deployment is accepted even if every Pod of it will be refused."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, clone, dig, entries, number
from ..._base.reasons import Reason
from ..._base.words import clip
from ..._cluster.errors import ApiError
from ..._kube import pod_specs
from ..._kube.kinds import CRON_JOB, DEPLOYMENT, NAMESPACE, PODS
from ..._kube.masking import without_echoes
from ..explain.advice import pods_refused
from ..graph.directives import annotation
from ..model import Item
from ..plan.cures import cure_for
from .trial import Trial

_HOOK = "helm.sh/hook"
_MAKE_IT_A_HOOK = "The hook runs before the chart's other objects are written. Make that a hook too, of a lower weight."
_NOT_OURS_TO_TRY = (
    r'cannot create resource "pods"|does not support dry run|serviceaccount "default" not found|unknown for quota|'
    r"security context constraint|cannot set (an ownerRef|blockOwnerDeletion)"
)


class TriedPod(NamedTuple):
    pod: Object | None = None  # as admitted, with the defaults of LimitRanges, its overhead and injected containers
    requested: Mapping[str, str] = {}  # if a quota has refused it: the server's own sums for what it has too little of


def try_pod(trial: Trial, item: Item) -> TriedPod:
    namespace = item.ref.namespace
    if item.ref.type == "Pod":
        return TriedPod(item.written)
    if trial.creates(Ref("", NAMESPACE, "", namespace)):
        return TriedPod()
    try:
        return TriedPod(_admitted(trial, item, item.written))
    except ConvoyError as error:
        said = re.sub(r'^[Pp]ods? "[^"]*" is \w+: ', "", without_echoes(str(error)))
        if exceeded := re.match(r"exceeded quota: .*requested: (\S+), used", said):  # old Pods may make room
            return TriedPod(None, dict(re.findall(r"([^,=]+)=([^,]+)", exceeded[1])))
        if not isinstance(error, ApiError) or error.transient or error.webhook or re.search(_NOT_OURS_TO_TRY, said):
            trial.doubt(item, f"its Pods could not be rehearsed: {clip(said, 200).rstrip('.')}.")
        elif "denied" in said and _brought(trial, item):
            text = f"its Pods were refused in a rehearsal without their new ServiceAccount or class: {clip(said, 200)}."
            trial.doubt(item, text)
        elif "denied" in said and _is_about_us(trial, item, str(error)):
            trial.doubt(item, f"its Pods could not be rehearsed: {clip(said, 200).rstrip('.')}.")
        elif cure_for(said, item.ref, (other for other in trial.items if not _comes_too_late(other, item))):
            text = f"its Pods would be refused now, which this change may cure: {clip(said, 300).rstrip('.')}."
            trial.doubt(item, text)
        else:
            cause = pods_refused(str(item.ref), said, namespace)
            is_late = cause.reason is Reason.MISSING and cure_for(said, item.ref, trial.items)
            trial.refuse(item, replace(cause, next_step=_MAKE_IT_A_HOOK) if is_late else cause)
    return TriedPod()


def _admitted(trial: Trial, item: Item, workload: Object | None) -> Object:
    pod: Object = trial.cluster.client.request(
        "POST", PODS.path(item.ref.namespace), _pod(trial, item, workload), {"dryRun": "All"}
    ).body
    return pod


def _is_about_us(trial: Trial, item: Item, denial: str) -> bool:
    """A rule may judge who asks, or a label that a controller adds. Then it says the same of Pods that exist."""
    peers = (item, *(other for other in trial.items if other.ref.namespace == item.ref.namespace))
    control = next((other for other in peers if number(other.before, "status", "readyReplicas")), None)
    if control is None:
        return not trial.is_asked
    try:
        _admitted(trial, control, control.before)
    except ConvoyError as error:
        return str(error).rpartition("denied")[2] == denial.rpartition("denied")[2]
    return False


def _brought(trial: Trial, item: Item) -> list[str]:
    """The fields of its Pods that name something which the batch is yet to create."""
    spec = pod_specs.template_of(item.written).get("spec") or {}
    named = {field: Ref(*kind, "", str(spec.get(field))) for field, kind in pod_specs.CLASSES.items()}
    for field in ("serviceAccountName", "serviceAccount"):
        named[field] = Ref("", "ServiceAccount", item.ref.namespace, str(spec.get(field)))
    return [
        field for field, ref in named.items() if trial.creates(ref) and not _comes_too_late(trial.by_ref[ref], item)
    ]


def _comes_too_late(brought: Item, item: Item) -> bool:
    """Helm runs such a hook before it writes any of the chart's plain objects."""
    is_early = item.desired.earlier is not None and "pre-" in annotation(item, _HOOK)
    return (
        is_early and not annotation(brought, _HOOK) and brought.desired.document.origin == item.desired.document.origin
    )


def _pod(trial: Trial, item: Item, workload: Object | None) -> Object:
    template = clone(pod_specs.template_of(workload))
    spec = template.get("spec") or {}
    for field in _brought(trial, item):  # dry runs do not see each other
        spec.pop(field, None)
    for claim in entries(workload, "spec", "volumeClaimTemplates"):
        name = dig(claim, "metadata", "name")
        others = [volume for volume in entries(spec, "volumes") if volume.get("name") != name]
        spec["volumes"] = [*others, {"name": name, "persistentVolumeClaim": {"claimName": f"{name}-{item.ref.name}-0"}}]
    # Policies often forbid a Pod that has no controller.
    kind = {DEPLOYMENT: "ReplicaSet", CRON_JOB: "Job"}.get(item.ref.type, item.ref.kind)
    owner = {
        "apiVersion": item.desired.api_version,
        "kind": kind,
        "name": item.ref.name,
        "uid": "rehearsal",
        "controller": True,
    }
    kept = {key: dig(template, "metadata", key) for key in ("labels", "annotations")}
    meta = {**kept, "generateName": f"{item.ref.name[:50].rstrip('.-')}-", "ownerReferences": [owner]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": meta, "spec": spec}
