"""Why a SASDeployment is not done.

SAS's deployment operator reports a failure in many lines, in the object's status and in the log of its reconcile Pod.
This picks the few that say what went wrong, and adds the remedy where one is known.
"""

from __future__ import annotations

import re

from ..._base.objects import Object, dig, ref_of
from ..._base.reasons import Reason
from ..._kube.container_output import secrets_of
from ..._kube.kinds import DEPLOYMENTS, PODS, SAS_CHECKSUM
from ..._kube.pod_specs import container_statuses
from ..._kube.sas_operator import (
    OPERATION,
    OPERATOR_LABEL,
    TROUBLE,
    VERSION_SKEW,
    decisive_lines,
    log_messages,
    reason_in,
    state_of,
)
from ..judge.sas_deployment import newest_reconcile_pod
from ..judge.verdict import Verdict
from ..model import Cause, LogSource
from .evidence import Evidence
from .pods import pod_causes

RETRY_BY_HAND = f"blank the annotation {SAS_CHECKSUM} to make the operator try again"
_MOST_LINES = 4
_REMEDIES = (
    (
        VERSION_SKEW,
        "This Viya release brings kubectl {client}, which cannot work with Kubernetes {server}. "
        "Choose a cadence version that supports Kubernetes {server}.",
    ),
    (
        r"Error loading entitlements file|ses\.sas\.(download|com)",
        "Pods must reach SAS's repository warehouse, even with a mirror registry. "
        "Open the firewall, give the operator a proxy, or set spec.repositoryWarehouse.url.",
    ),
    (
        r"operation does not apply|doc is missing (path|key)|no matches for Id|failed to find unique target",
        "A patch in site-config does not fit its target. Build the kustomization locally to find and correct it.",
    ),
)


def failure(obj: Object, log: list[str]) -> Cause:
    reported = dig(obj, "status", "messages")
    lines = decisive_lines(map(str, reported if isinstance(reported, list) else []))
    from_log = [
        line for line in decisive_lines(log_messages(log)) if TROUBLE.search(line) and not OPERATION.match(line)
    ]
    if from_log:  # it says more than the name of the operation that failed
        lines = [line for line in lines if not OPERATION.match(line)]
    lines = list(dict.fromkeys([*lines, *from_log]))
    step = f"Fix that, then {RETRY_BY_HAND}."
    if known := _known_trouble(lines):
        line, step = known
        shown = lines[:_MOST_LINES]
        lines = shown if line in shown else [*shown[:-1], line]
    release = f"{dig(obj, 'spec', 'cadenceName')} {dig(obj, 'spec', 'cadenceVersion')}"
    text = f"{ref_of(obj)} ({release}) is FAILED" + (":" if lines else ", and the operator gives no reason.")
    return Cause(reason_in("\n".join(lines)), text, step, fatal=True, log=tuple(lines[:_MOST_LINES]))


def _known_trouble(lines: list[str]) -> tuple[str, str] | None:
    """A line for which there is a remedy, and that remedy."""
    for pattern, remedy in _REMEDIES:
        for line in lines:
            if match := re.search(pattern, line):
                return line, remedy.format(**match.groupdict())
    return None


def sas_causes(obj: Object, verdict: Verdict, evidence: Evidence) -> list[Cause]:
    ref = ref_of(obj)
    pod = newest_reconcile_pod(evidence.objects(PODS, ref.namespace) or [])
    if verdict.reason is Reason.NOT_PICKED_UP:
        return [_idle_operator(obj, verdict.message, evidence)]
    log = evidence.log(_log_source(pod)) if pod and dig(pod, "status", "phase") == "Failed" else []
    if state_of(obj) == "FAILED":
        return [failure(obj, log)]
    if log:  # the operator tries several times, so this is not yet the verdict
        lines = tuple(decisive_lines(log_messages(log))[:_MOST_LINES])
        attempt = failure(obj, log)
        text = f"The operator's last attempt at {ref} failed, and it will try again:"
        return [Cause(attempt.reason, text, attempt.next_step, log=lines)]
    if pod:
        causes = [cause for cause in pod_causes(pod, "the operator's reconcile Job", evidence) if not cause.vague]
        if causes:
            return causes
    return [
        Cause(
            Reason.SLOW,
            f"{ref} is not done: {verdict.message}.",
            "A first deployment takes long; raise wait_timeout.",
            vague=True,
        )
    ]


def _log_source(pod: Object) -> LogSource:
    failed = (status for status in container_statuses(pod) if dig(status, "state", "terminated", "exitCode"))
    ended = next(failed, pod["spec"]["containers"][0])
    return LogSource(pod["metadata"]["namespace"], pod["metadata"]["name"], ended["name"], False, secrets_of(pod))


def _idle_operator(obj: Object, verdict: str, evidence: Evidence) -> Cause:
    text = f"{ref_of(obj)}: {verdict}."
    operators = evidence.objects(DEPLOYMENTS, "", labelSelector=OPERATOR_LABEL)
    if operators == []:
        return Cause(
            Reason.NOT_PICKED_UP, f"{text} The cluster has no sas-deployment-operator.", "Install the operator."
        )
    if operators and not any(dig(operator, "status", "availableReplicas") for operator in operators):
        return Cause(
            Reason.NOT_PICKED_UP,
            f"{text} {ref_of(operators[0])} has no available Pod.",
            "Find out why with k8s_batch_wait in its namespace.",
        )
    return Cause(
        Reason.NOT_PICKED_UP,
        text,
        "Check that the operator watches this namespace (WATCH_NAMESPACE), and has the rights to.",
    )
