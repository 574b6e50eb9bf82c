"""When the kinds of Kubernetes itself are ready. A kind that is not in the table is ready once it exists."""

from __future__ import annotations

from ..._base.objects import Object, condition, dig, entries, is_false, is_true, number
from ..._base.quantities import amount
from ..._base.reasons import Reason
from ..._base.words import count, some
from ..._kube import kinds
from ..._kube.pod_specs import container_statuses
from .nodes import down_for
from .verdict import UNSEEN, Rule, RuleFacts, Verdict, describe, failed, pending, ready


def _unseen(obj: Object) -> bool:
    return number(obj, "status", "observedGeneration") < number(obj, "metadata", "generation")


def _replicas(obj: Object, available: int, updated: int | None = None, must_update: int | None = None) -> Verdict:
    want, have = number(obj, "spec", "replicas", default=1), number(obj, "status", "replicas")
    if must_update is None:
        must_update = want
    if updated is not None and have and updated < min(must_update, have):
        return pending(f"{updated}/{want} Pods updated")
    if available < want:
        return pending(f"{available}/{want} Pods available")
    if have > want and available < have:  # the server does not say whose the available ones are
        return pending(f"{count(have - available, 'new Pod')} not ready, {count(have - want, 'old one')} still running")
    return pending(f"{count(have - want, 'old Pod')} yet to end") if have > want else ready()


def _deployment(obj: Object, facts: RuleFacts) -> Verdict:
    """A missed progress deadline is no failure: the rollout goes on, and may still finish."""
    if dig(facts.declared, "spec", "paused") and dig(obj, "spec", "paused"):
        return ready("it is paused, so its rollout was not awaited", warn=True)
    if _unseen(obj):
        return UNSEEN
    updated = number(obj, "status", "updatedReplicas")
    if dig(obj, "spec", "paused") and updated < max(
        number(obj, "status", "replicas"), min(number(obj, "spec", "replicas"), 1)
    ):
        return pending("someone has paused its rollout, so it keeps its old Pods", Reason.SUSPENDED)
    return _replicas(obj, number(obj, "status", "availableReplicas"), updated)


def _replica_set(obj: Object, facts: RuleFacts) -> Verdict:
    return UNSEEN if _unseen(obj) else _replicas(obj, number(obj, "status", "availableReplicas"))


def _stateful_set(obj: Object, facts: RuleFacts) -> Verdict:
    if _unseen(obj):
        return UNSEEN
    counted = "availableReplicas" if number(obj, "spec", "minReadySeconds") else "readyReplicas"
    available = number(obj, "status", counted)
    want, updated = number(obj, "spec", "replicas", default=1), number(obj, "status", "updatedReplicas")
    if dig(obj, "spec", "updateStrategy", "type") == "OnDelete":
        verdict = _replicas(obj, available)
        return _outdated(want - updated) if verdict == ready() else verdict
    partition = number(obj, "spec", "updateStrategy", "rollingUpdate", "partition")
    return _replicas(obj, available, updated, must_update=want - partition)


def _daemon_set(obj: Object, facts: RuleFacts) -> Verdict:
    if _unseen(obj):
        return UNSEEN
    want = number(obj, "status", "desiredNumberScheduled")
    available = number(obj, "status", "numberAvailable")
    updated = number(obj, "status", "updatedNumberScheduled")
    if want == 0:  # its controller does not count a node that is down
        if down := down_for(dig(obj, "spec", "template", "spec") or {}, facts.nodes() or []):
            return pending(f"it runs no Pod, as the node {some(down)} is not ready", Reason.NODE_DOWN)
        return ready("it matches no node, so it runs no Pod", warn=True)
    if available < want:
        return pending(f"{available}/{want} Pods available")
    if dig(obj, "spec", "updateStrategy", "type") == "OnDelete":
        return _outdated(want - updated)
    return pending(f"{updated}/{want} Pods updated") if updated < want else ready()


def _outdated(pods: int) -> Verdict:
    return ready(f"{pods} of its Pods keep the old template until they are deleted", warn=True) if pods > 0 else ready()


def _job(obj: Object, facts: RuleFacts) -> Verdict:
    """FailureTarget is as final as Failed, and comes while the Pods and their logs are still there."""
    if is_true(condition(obj, "Complete")):
        return ready()
    for name in ("Failed", "FailureTarget"):
        if is_true(found := condition(obj, name)):
            reason = Reason.OUT_OF_TIME if found.get("reason") == "DeadlineExceeded" else Reason.OTHER
            return failed(f"{found.get('reason')}: {found.get('message')}", reason)
    if dig(obj, "spec", "suspend"):
        is_meant = bool(dig(facts.declared, "spec", "suspend"))
        return ready("it is suspended, and has not run to its end", warn=not is_meant)._replace(reason=Reason.SUSPENDED)
    failures = number(obj, "status", "failed")
    return pending("not complete" + (f", {failures} of its Pods failed" if failures else ""))


def _pod(obj: Object, facts: RuleFacts) -> Verdict:
    phase = dig(obj, "status", "phase") or "Pending"
    if phase == "Failed":
        return failed(dig(obj, "status", "message") or "it has failed")
    statuses = entries(obj, "status", "containerStatuses")
    running = is_true(condition(obj, "Ready")) and all(status.get("ready") for status in statuses)
    if phase == "Succeeded" or (running and not _pod_is_behind(obj)):
        return ready()
    reasons = (dig(status, "state", "waiting", "reason") for status in container_statuses(obj))
    return pending(next(filter(None, reasons), f"{phase}, not ready"))


def _pod_is_behind(obj: Object) -> bool:
    """After a change of image. Servers before 1.34 do not say."""
    return "observedGeneration" in obj["status"] and _unseen(obj)


def _claim(obj: Object, facts: RuleFacts) -> Verdict:
    phase = dig(obj, "status", "phase")
    if phase == "Bound":
        return _growth(obj)
    if phase == "Lost":
        return failed("its volume is lost")
    storage_class = dig(obj, "spec", "storageClassName")
    chosen = dig(obj, "metadata", "annotations", "volume.kubernetes.io/selected-node") or dig(obj, "spec", "volumeName")
    if storage_class and not chosen and facts.binds_late(storage_class):
        return ready("it binds when a Pod first uses it")
    return pending("not bound")


def _growth(claim: Object) -> Verdict:
    """Never pending: some volumes grow only when a Pod next mounts them."""
    have, want = dig(claim, "status", "capacity", "storage"), dig(claim, "spec", "resources", "requests", "storage")
    if not (have and want) or (amount(have) or 0) >= (amount(want) or 0):
        return ready()
    said = "; ".join(describe(entry) for entry in entries(claim, "status", "conditions") if is_true(entry))
    why = said or dig(claim, "status", "allocatedResourceStatuses", "storage")
    detail = f": {why}" if why else ""
    return ready(f"it has {have}, and has not grown to {want}{detail}", warn=True)


def _volume(obj: Object, facts: RuleFacts) -> Verdict:
    if dig(obj, "status", "phase") == "Failed":
        return failed(dig(obj, "status", "message") or "it has failed")
    return ready()


def _service(obj: Object, facts: RuleFacts) -> Verdict:
    waits = dig(obj, "spec", "type") == "LoadBalancer" and not dig(obj, "spec", "externalIPs")
    if waits and not dig(obj, "status", "loadBalancer", "ingress"):
        return pending("no load balancer address")
    return ready()


def _secret(obj: Object, facts: RuleFacts) -> Verdict:
    waits = obj.get("type") == "kubernetes.io/service-account-token" and not dig(obj, "data", "token")
    return pending("no token has been issued into it") if waits else ready()


def _crd(obj: Object, facts: RuleFacts) -> Verdict:
    names, established = condition(obj, "NamesAccepted"), condition(obj, "Established")
    if is_false(names):
        return failed(describe(names))
    for name in ("Terminating", "NonStructuralSchema"):
        if is_true(condition(obj, name)):
            return pending(describe(condition(obj, name)))
    return _once_true(established, if_absent="not established")


def _api_service(obj: Object, facts: RuleFacts) -> Verdict:
    return _once_true(condition(obj, "Available"), if_absent="not available")


def _once_true(found: Object, if_absent: str) -> Verdict:
    if is_true(found):
        return ready()
    return pending(describe(found) if found else if_absent)


RULES: dict[str, Rule] = {
    "Pod": _pod,
    "PersistentVolume": _volume,
    "ReplicationController": _replica_set,
    "Secret": _secret,
    "Service": _service,
    kinds.API_SERVICE: _api_service,
    kinds.CLAIM: _claim,
    kinds.CRD: _crd,
    kinds.DAEMON_SET: _daemon_set,
    kinds.DEPLOYMENT: _deployment,
    kinds.JOB: _job,
    kinds.REPLICA_SET: _replica_set,
    kinds.STATEFUL_SET: _stateful_set,
}

# The conditions that each kind can have, for `wait_condition`.
CONDITIONS: dict[str, tuple[str, ...]] = {
    "CertificateSigningRequest.certificates.k8s.io": ("Approved", "Denied", "Failed"),
    "HorizontalPodAutoscaler.autoscaling": ("AbleToScale", "ScalingActive", "ScalingLimited"),
    "Node": ("Ready", "DiskPressure", "MemoryPressure", "NetworkUnavailable", "PIDPressure"),
    "Pod": ("Ready", "ContainersReady", "Initialized", "PodScheduled", "PodReadyToStartContainers", "DisruptionTarget"),
    "PodDisruptionBudget.policy": ("DisruptionAllowed",),
    "ReplicationController": ("ReplicaFailure",),
    kinds.API_SERVICE: ("Available",),
    kinds.CLAIM: ("Resizing", "FileSystemResizePending"),
    kinds.CRD: ("Established", "NamesAccepted"),
    kinds.DEPLOYMENT: ("Available", "Progressing", "ReplicaFailure"),
    kinds.JOB: ("Complete", "Failed", "Suspended", "FailureTarget", "SuccessCriteriaMet"),
    kinds.REPLICA_SET: ("ReplicaFailure",),
}
