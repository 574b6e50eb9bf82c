"""Follows one object that is not ready to its causes, by its kind."""

from __future__ import annotations

from dataclasses import replace

from ..._base.objects import Object, Ref, dig
from ..._base.reasons import Reason
from ..._kube.container_output import secrets_of
from ..._kube.kinds import API_SERVICE, CLAIM, JOB, SAS_DEPLOYMENT, WORKLOADS, is_builtin
from ..judge.verdict import Verdict
from ..model import Cause, Status
from .advice import CREATE_IT
from .evidence import Evidence
from .finalizers import why_it_stays
from .sas_operator import sas_causes
from .storage import blocking_claims, claim_cause, waiting_claim
from .workloads import Owners, workload_causes

_READY_AT_ONCE = "or call it ready with wait_rules: [{{kind: {kind}, ready: true}}]"
_NEXT_STEPS = {
    "Service": f"Install a load balancer controller or change the type, {_READY_AT_ONCE}.",
    "Secret": "Check that the ServiceAccount in its annotation exists.",
    API_SERVICE: "Check the Pods behind its Service, and that the API server can reach them.",
}
_BY_REASON = {
    Reason.DELETED: "Check its ownerReferences, and which controller or person removes it.",
    Reason.OUTCOME_LOST: "Raise its ttlSecondsAfterFinished, or let this user watch Jobs.",
    Reason.OVERWRITTEN: "Find out why, and run again once nothing else is changing it.",
    Reason.NODE_DOWN: "Bring that node back, or add another.",
    Reason.SUSPENDED: "Resume it, or let nothing wait for it.",
}


def causes_of(
    ref: Ref, obj: Object | None, verdict: Verdict, owners: Owners, evidence: Evidence, rerun: str
) -> list[Cause]:
    """`rerun` says how this task gets a failed Job to run again."""
    if obj is None:
        return [Cause(Reason.MISSING, f"{ref} does not exist.", CREATE_IT)]
    lost = verdict.status is Status.FAILED
    if verdict.reason is Reason.DELETED and not lost and obj["metadata"].get("deletionTimestamp"):
        return [why_it_stays(ref, obj)]
    if verdict.reason in _BY_REASON:
        return [Cause(verdict.reason, f"{ref}: {verdict.message}.", _BY_REASON[verdict.reason], fatal=lost)]
    if ref.namespace and not is_builtin(ref):  # its operator may quote them in its status
        evidence.output.learn(ref.namespace, secrets_of(obj))
    if ref.type == SAS_DEPLOYMENT:
        return sas_causes(obj, verdict, evidence)
    if ref.type == CLAIM and dig(obj, "status", "phase") != "Bound":
        return [claim_cause(obj, evidence)]
    if ref.type in WORKLOADS:
        return _of_workload(ref, obj, verdict, owners, evidence, rerun)
    below = _of_owned_workloads(ref, obj, owners, evidence)
    if below and not lost:
        return below
    return [_of_own_status(ref, obj, verdict, evidence), *below]


def _of_owned_workloads(ref: Ref, obj: Object, owners: Owners, evidence: Evidence) -> list[Cause]:
    """For a custom object. These causes are never fatal, since its operator may yet replace the workload."""
    if is_builtin(ref):
        return []
    causes: list[Cause] = []
    for workload in owners.workloads(obj):
        causes += workload_causes(workload, owners, evidence)
    for claim in owners.claims(obj):
        causes += filter(None, [waiting_claim(claim, evidence)])
    return [replace(cause, fatal=False) for cause in dict.fromkeys(causes) if not cause.vague]


def _of_workload(
    ref: Ref, obj: Object, verdict: Verdict, owners: Owners, evidence: Evidence, rerun: str
) -> list[Cause]:
    # Until its controller has seen our write, the Pods that we would find are those of the version before.
    if verdict.reason is Reason.UNSEEN:
        causes = blocking_claims(obj, evidence)
    else:
        causes = workload_causes(obj, owners, evidence, verdict.reason is Reason.UNSTEADY)
    if verdict.status is not Status.FAILED:
        step = "If it is only slow, raise wait_timeout."
        return causes or [
            Cause(Reason.SLOW, f"{ref} is not ready: {verdict.message}.", step, key=f"slow {ref.kind}", vague=True)
        ]
    # Only what runs once stays failed. Any other workload goes on trying, and its old Pods may still serve.
    again = {JOB: f"then {rerun}.", "Pod": "then delete it and run again."}.get(ref.type, "then run again.")
    cause = next((cause for cause in causes if not cause.vague), None)
    if cause is None or verdict.reason is Reason.OUT_OF_TIME:
        log_source = causes[0].log_source if causes else None
        detail = f" {cause.text}" if cause else ""
        reason = Reason.OUT_OF_TIME if verdict.reason is Reason.OUT_OF_TIME else Reason.REPORTED
        return [
            Cause(
                reason,
                f"{ref} failed: {verdict.message}.{detail}",
                f"Remove the cause, {again}",
                fatal=True,
                log_source=log_source,
            )
        ]
    return [replace(cause, next_step=f"{cause.next_step.rstrip('.')}, {again}", fatal=True)]


def _of_own_status(ref: Ref, obj: Object, verdict: Verdict, evidence: Evidence) -> Cause:
    lost = verdict.status is Status.FAILED
    warnings = (str(event.get("message")) for event in evidence.events(obj))
    event = next((f" Last warning: {said}" for said in warnings if said not in verdict.message), "")
    reason, usual = Reason.REPORTED, "Fix what it reports; its controller's log has more."
    if verdict.reason in (Reason.NO_STATUS, Reason.UNSEEN):
        reason, usual = verdict.reason, f"Check that its controller is running, {_READY_AT_ONCE}."
    state = "failed" if lost else "is not ready"
    return Cause(
        reason,
        f"{ref} {state}: {verdict.message.rstrip('.')}.{event}",
        _NEXT_STEPS.get(ref.type, usual).format(kind=ref.kind),
        key=f"{ref.type} {verdict.message}",
        fatal=lost,
        usual_for=0 if lost or event else 30,
    )
