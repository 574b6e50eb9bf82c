"""The EKS checks by id. Each is a pure function of the network."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._base.findings import Finding, each, failure, skipped, unknown
from .._base.words import some
from . import access_checks, endpoint_checks, vpc_checks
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
    "eks.node_outbound": access_checks.node_outbound,
    "eks.own_groups": access_checks.own_groups,
    "eks.control_plane_zones": vpc_checks.control_plane_zones,
    "eks.control_plane_addresses": vpc_checks.control_plane_addresses,
    "eks.node_addresses": vpc_checks.node_addresses,
    "eks.subnet_tags": vpc_checks.subnet_tags,
    "eks.endpoint_policies": endpoint_checks.endpoint_policies,
    "eks.network_acls": access_checks.network_acls,
    "eks.api_access": access_checks.api_access,
    "eks.operator_access": access_checks.operator_access,
}


def judge(network: Network) -> list[Finding]:
    findings = []
    for name, check in CHECKS.items():
        try:
            found = list(each(check(network)))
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
