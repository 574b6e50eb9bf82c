"""When a live Service may get a new selector: once a Pod that matches it is ready.

Services are written before workloads. With a label that changes in both, the Service would lead nowhere until the
rollout had brought its first Pod.
"""

from __future__ import annotations

from ..._base.objects import Object, condition, dig, is_true
from ..._base.reasons import Reason
from ..._cluster import reads
from ..._cluster.client import Client
from ..._cluster.errors import unless_refused
from ..._kube import pod_specs
from ..._kube.dependents import is_terminating
from ..._kube.kinds import PODS
from ..model import Action, Cause, Desired, Item
from .batch import Batch
from .refusals import FOREVER, Refusal

SELECTOR = ("spec", "selector")
_PAUSE = 0.25  # the old Pods begin to go as soon as a new one is ready


def is_switched(desired: Desired, live: Object | None) -> bool:
    """Not for a Service that lists Pods before they are ready, as those may need it to become so."""
    spec = dig(desired.body, "spec") if desired.ref.type == "Service" and live else None
    if not (isinstance(dig(spec, "selector"), dict) and dig(spec, "selector")):
        return False
    if dig(spec, "publishNotReadyAddresses") or dig(live, "spec", "clusterIP") == "None":
        return False
    return dig(live, *SELECTOR) not in (None, _wanted(desired, live))


def bringers(batch: Batch, desired: Desired, live: Object | None) -> list[Item]:
    """The workloads of the batch whose Pods the new selector is for."""
    wanted, found = _wanted(desired, live).items(), []
    for item in (item for item in batch.runs_code if item.ref.namespace == desired.ref.namespace):
        labels = dig(pod_specs.template_of(item.body), "metadata", "labels") or {}
        if item.ref.type in pod_specs.ROLLING and wanted <= labels.items() and dig(item.body, "spec", "replicas") != 0:
            found.append(item)
    return found


def would_cut_off(client: Client, desired: Desired, live: Object | None) -> bool:
    """Whether the old selector has a Pod that serves, and the new one has none."""
    with unless_refused():
        new, old = _wanted(desired, live), dig(live, *SELECTOR)
        return not _is_served(client, desired, new) and _is_served(client, desired, old)
    return False


def require_pods(client: Client, desired: Desired, live: Object | None, workloads: list[Item]) -> None:
    if workloads and would_cut_off(client, desired, live):
        text = f"{desired.ref} keeps its selector, as no Pod that matches the new one is ready."
        cause = Cause(Reason.HELD, text, "Run again once those Pods can become ready.", vague=True)
        is_hopeless = all(item.action is Action.FAILED for item in workloads)
        raise Refusal(cause, 0 if is_hopeless else FOREVER, pause=_PAUSE)


def _wanted(desired: Desired, live: Object | None) -> Object:
    given = dig(desired.body, *SELECTOR)
    merged = given if desired.document.whole else {**(dig(live, *SELECTOR) or {}), **given}
    return {key: value for key, value in merged.items() if value is not None}


def _is_served(client: Client, desired: Desired, selector: Object) -> bool:
    """By its containers: a Pod with a load balancer's readiness gate is ready only once a Service selects it."""
    query = {"labelSelector": ",".join(f"{key}={value}" for key, value in selector.items())}
    pods = reads.list_all(client, PODS, desired.ref.namespace, query)
    return any(is_true(condition(pod, "ContainersReady")) and not is_terminating(pod) for pod in pods)
