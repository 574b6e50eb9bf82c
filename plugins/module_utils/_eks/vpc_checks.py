"""Checks of the VPC and its subnets."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator

from .._base.findings import Finding, failure, or_passed, passed, skipped, warning
from .._base.objects import Object
from .._base.words import some
from . import rules
from .network import Network, tags

_BARRED_ZONES = ("use1-az3", "usw1-az2", "cac1-az3")
_ADDRESSES_PER_NODE = 30  # one for each Pod, and those that the network plugin keeps in reserve


def ids(network: Network) -> list[Finding]:
    plan = network.plan
    if not plan.vpc_id and network["cluster"] is None:
        return [
            failure(
                f"There is no cluster {plan.cluster} in {plan.region}.", "Check its name, the region and the account."
            )
        ]
    if not network["vpcs"]:
        return [failure(f"{plan.vpc_id} does not exist in {plan.region}.", "Check its id, the region and the account.")]
    given = [("subnets", "SubnetId", name) for names in plan.subnets.values() for name in names]
    given += [("groups", "GroupId", name) for name in plan.groups.values()]
    given += [("nats", "NatGatewayId", plan.nat_id)] if plan.nat_id else []
    foreign = dict.fromkeys(name for key, id_key, name in given if not network.by_id(key, id_key, name))
    problems = (
        [failure(f"{some(foreign, 6)} is not in {plan.vpc_id}.", "Correct the id, or the VPC.")] if foreign else []
    )
    return or_passed([*problems, *_new_subnets_fit(network)], f"Everything that is named exists in {plan.vpc_id}.")


def _new_subnets_fit(network: Network) -> Iterator[Finding]:
    vpc = network["vpcs"][0]
    ranges = [vpc["CidrBlock"], *(block["CidrBlock"] for block in vpc.get("CidrBlockAssociationSet", ()))]
    for role, cidr in (
        (role, cidr) for role, cidrs in network.plan.new_cidrs.items() for cidr in cidrs if not network.is_built
    ):
        fix = f"Change subnets.{role}, or give subnet_ids.{role}."
        taken = [
            s["SubnetId"]
            for s in network["subnets"]
            if ipaddress.IPv4Network(s["CidrBlock"]).overlaps(ipaddress.IPv4Network(cidr))
        ]
        if not rules.covers(ranges, cidr):
            yield failure(f"The new {role} subnet {cidr} lies outside the VPC's {some(dict.fromkeys(ranges))}.", fix)
        elif taken:
            yield failure(f"The new {role} subnet {cidr} overlaps {some(taken)}.", fix)


def dns(network: Network) -> list[Finding]:
    vpc = network.plan.vpc_id
    problems = [
        failure(
            f"enableDns{name} is off in {vpc}.",
            network.aws(f"ec2 modify-vpc-attribute --vpc-id {vpc} --enable-dns-{name.lower()}"),
        )
        for name, is_on in network["dns"].items()
        if not is_on
    ]
    return or_passed(problems, "DNS support and host names are on.")


def dhcp(network: Network) -> Finding:
    servers = network["dhcp"]
    if servers is None or "AmazonProvidedDNS" in servers:
        return passed("The nodes use Amazon's resolver.")
    return warning(
        f"The DHCP options name {some(servers) or 'no resolver'}, not AmazonProvidedDNS.",
        "Make sure that they forward to the VPC's resolver.",
    )


def control_plane_zones(network: Network) -> list[Finding]:
    subnets = network.subnets("control_plane")
    if not subnets:
        return [skipped("No control plane subnets are named.")]
    barred = [
        s["SubnetId"]
        for s in subnets
        if s.get("AvailabilityZoneId") in _BARRED_ZONES or s.get("OutpostArn") or "-wl" in s["AvailabilityZone"]
    ]
    problems = (
        [failure(f"EKS cannot put its control plane in the zone of {some(barred)}.", "Use a subnet in another zone.")]
        if barred
        else []
    )
    if len({subnet["AvailabilityZone"] for subnet in subnets}) < 2:
        problems.append(
            failure(
                f"The control plane's subnets ({some(s['SubnetId'] for s in subnets)}) are all in one zone.",
                "Add one in a second zone.",
            )
        )
    return or_passed(problems, "The control plane's subnets span two zones.")


def _free(subnet: Object) -> int:
    return int(subnet.get("AvailableIpAddressCount", ipaddress.IPv4Network(subnet["CidrBlock"]).num_addresses - 5))


def control_plane_addresses(network: Network) -> list[Finding]:
    subnets = network.subnets("control_plane")
    if not subnets:
        return [skipped("No control plane subnets are named.")]
    problems = [
        failure(
            f"{s['SubnetId']} has {_free(s)} free addresses, and EKS needs 6.", "Free some, or use a larger subnet."
        )
        for s in subnets
        if _free(s) < 6
    ]
    note = " AWS recommends 16." if any(_free(subnet) < 16 for subnet in subnets) else ""
    return or_passed(problems, f"Each control plane subnet has the 6 free addresses that EKS needs.{note}")


def node_addresses(network: Network) -> list[Finding]:
    free = sum(map(_free, network.node_subnets))
    nodes = max(network.plan.most_nodes, 1)
    wanted = nodes * _ADDRESSES_PER_NODE + len(network.planned_endpoints) * len(network.node_subnets)
    problems = (
        [
            warning(
                f"The node subnets have {free} free addresses; {nodes} nodes with their Pods may need {wanted}.",
                "Use larger subnets.",
            )
        ]
        if free < wanted
        else []
    )
    balancers = [*network.node_subnets, *network.subnets("public")]
    problems += [
        warning(f"{s['SubnetId']} has fewer than the 8 free addresses that a load balancer needs.", "Free some.")
        for s in balancers
        if _free(s) < 8
    ]
    return or_passed(problems, f"The node subnets have {free} free addresses.")


def subnet_tags(network: Network) -> list[Finding]:
    problems = []
    shared = {f"kubernetes.io/cluster/{network.plan.cluster}": "shared"} if network.plan.terraform else {}
    for role, key in (("private", "kubernetes.io/role/internal-elb"), ("public", "kubernetes.io/role/elb")):
        for subnet in (s for s in network.subnets(role) if not s.get("Planned")):
            if lacking := [
                f"Key={k},Value={v}"
                for k, v in {key: "1", **shared}.items()
                if tags(subnet).get(k) not in (v, "", "owned")
            ]:
                fix = network.aws(f"ec2 create-tags --resources {subnet['SubnetId']} --tags {' '.join(lacking)}")
                problems.append(
                    warning(f"{subnet['SubnetId']} lacks tags that load balancers need. Nodes join without them.", fix)
                )
    return or_passed(problems, "The subnets have their load balancer tags.")
