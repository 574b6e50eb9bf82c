"""The EKS checks by id, and the task that runs them. Each is a pure function of the network."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._base.errors import ConvoyError
from .._base.findings import Finding, Level, by_severity, failure, skipped, unknown, waive
from .._base.invocation import Invocation
from .._base.objects import Object
from .._base.words import count, some
from . import endpoint_checks, vpc_checks
from .fetch import clients_for, fetch
from .network import Network, NotKnown
from .plan import placeholders, plan_from

ONLY_THE_NETWORK = (
    "Only the network was checked: nodes also fail to join for a missing access entry, a wrong cluster name, "
    "or STS being off in the region."
)
CHECKS: dict[str, Callable[[Network], Finding | Iterable[Finding]]] = {
    "eks.ids": vpc_checks.ids,
    "eks.dns": vpc_checks.dns,
    "eks.dhcp": vpc_checks.dhcp,
    "eks.egress": endpoint_checks.egress,
    "eks.endpoints": endpoint_checks.endpoints,
    "eks.endpoint_state": endpoint_checks.endpoint_states,
    "eks.s3": endpoint_checks.s3,
    "eks.private_dns": endpoint_checks.private_dns,
    "eks.endpoint_groups": endpoint_checks.endpoint_groups,
    "eks.endpoint_zones": endpoint_checks.endpoint_zones,
    "eks.node_outbound": vpc_checks.node_outbound,
    "eks.own_groups": vpc_checks.own_groups,
    "eks.control_plane_zones": vpc_checks.control_plane_zones,
    "eks.control_plane_addresses": vpc_checks.control_plane_addresses,
    "eks.node_addresses": vpc_checks.node_addresses,
    "eks.subnet_tags": vpc_checks.subnet_tags,
    "eks.endpoint_policies": endpoint_checks.endpoint_policies,
    "eks.network_acls": vpc_checks.network_acls,
    "eks.api_access": vpc_checks.api_access,
    "eks.operator_access": vpc_checks.operator_access,
}


def judge(network: Network) -> list[Finding]:
    findings = []
    for name, check in CHECKS.items():
        try:
            outcome = check(network)
            found = [outcome] if isinstance(outcome, Finding) else list(outcome)
        except NotKnown as reason:
            found = [unknown(*reason.args)]
        findings += [finding._replace(id=name) for finding in found]
    return findings


def examine(params: Mapping[str, Any]) -> list[Finding]:
    plan = plan_from(params)
    if unfilled := placeholders(plan):
        return [failure(f"The input still has the placeholder {some(unfilled)}.", "Fill it in.")._replace(id="eks.ids")]
    try:
        network = fetch(plan, *clients_for(plan))
    except NotKnown as reason:
        return [unknown(*reason.args)._replace(id=name) for name in CHECKS]
    if plan.terraform and not plan.vpc_id:
        return [
            skipped("Terraform creates the whole network, with a NAT gateway.")._replace(id=name) for name in CHECKS
        ]
    return judge(network)


def run(call: Invocation) -> Object:
    try:
        findings = by_severity(waive(examine(call.params), call.params.get("waive") or ()))
    except ConvoyError as error:
        return {"failed": True, "changed": False, "msg": str(error)}
    summary = {level.value: sum(finding.level is level for finding in findings) for level in Level}
    verdict = f"{count(summary['fail'], 'failure')}, {summary['unknown']} unknown."
    return {
        "changed": False,
        "passed": not summary["fail"],
        "summary": summary,
        "findings": [finding.as_record() for finding in findings],
        "msg": verdict if summary["fail"] else f"{verdict} {ONLY_THE_NETWORK}",
    }
