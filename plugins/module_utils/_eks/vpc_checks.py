"""Checks of the VPC and its subnets."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.findings import Finding, failure, or_passed, passed, skipped, unknown, warning
from .._base.objects import Object
from .._base.words import some
from .egress import internet_gateway_of
from .network import Network, or_else, tags, zones_of
from .terraform_checks import new_ranges

_BARRED_ZONES = ("use1-az3", "usw1-az2", "cac1-az3")
_NO_CONTROL_PLANE = skipped("No control plane subnet is named, or none was found.")
_ADDRESSES_PER_NODE = 30  # one for each Pod, and those that the network plugin keeps in reserve


def ids(network: Network) -> Iterator[Finding]:
    if network.awaits_apply and network.plan.creates_vpc:
        message = f"The new subnets fit the new VPC's {network.plan.vpc_cidr}."
    else:
        message = f"Everything that is named exists in {network.plan.vpc_id}."
    return or_else(_wrong_ids(network), message)


def _wrong_ids(network: Network) -> Iterator[Finding]:
    plan = network.plan
    if not plan.terraform and not plan.vpc_id and network["cluster"] is None:
        yield failure(
            f"There is no cluster {plan.cluster} in {plan.region}.", "Check its name, the region and the account."
        )
        return
    if not network["vpcs"]:
        yield failure(f"{plan.vpc_id} does not exist in {plan.region}.", "Check its id, the region and the account.")
        return
    foreign = _not_in_vpc(network)
    if foreign and plan.creates_vpc:
        yield failure(
            f"{some(foreign, 6)} cannot be in the VPC that Terraform creates.", "Set vpc_id, or take the id out."
        )
    elif foreign:
        yield failure(f"{some(foreign, 6)} is not in {plan.vpc_id}.", "Correct the id, or the VPC.")
    yield from new_ranges(network)
    if plan.creates_vpc and (reason := network.why_not("cluster")):
        why, fix = reason.args
        yield unknown(
            f"{why} So the variables were judged, and not a VPC that Terraform may have built from them.", fix
        )
    for role in ("private", "control_plane"):
        for subnet in network.subnets(role):
            if subnet.get("Ipv6Native"):
                yield failure(
                    f"The {role} subnet {subnet['SubnetId']} is IPv6-only, and EKS needs IPv4 addresses.",
                    "Use a subnet that has an IPv4 range.",
                )


def _not_in_vpc(network: Network) -> list[str]:
    """The ids that the user gives and the VPC does not have, each once."""
    plan = network.plan
    foreign = []
    for names in plan.subnets.values():
        foreign += [name for name in names if not network.by_id("subnets", "SubnetId", name)]
    foreign += [name for name in plan.groups.values() if not network.by_id("groups", "GroupId", name)]
    if plan.nat_id and not network.by_id("nats", "NatGatewayId", plan.nat_id):
        foreign.append(plan.nat_id)
    return list(dict.fromkeys(foreign))


def public_addresses(network: Network) -> Iterator[Finding]:
    """EKS refuses a node group in such a subnet, even if endpoints would serve its nodes."""
    return or_else(_public_without_addresses(network), "No node subnet leads to an internet gateway without addresses.")


def _public_without_addresses(network: Network) -> Iterator[Finding]:
    for subnet in network.node_subnets:
        gateway = "" if subnet.get("Planned") else internet_gateway_of(network, subnet)
        if gateway and not subnet["MapPublicIpOnLaunch"]:
            name = subnet["SubnetId"]
            command = network.aws(f"ec2 modify-subnet-attribute --subnet-id {name} --map-public-ip-on-launch")
            yield failure(
                f"{name} is routed to {gateway} and gives nodes no public address, "
                "so EKS refuses its node groups with Ec2SubnetInvalidConfiguration.",
                f"Give it a route table without that route. Or, for public nodes: {command}",
            )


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


def control_plane_zones(network: Network) -> Iterator[Finding]:
    subnets = network.control_plane_subnets
    if not subnets:
        yield _NO_CONTROL_PLANE
        return
    yield from or_else(_wrong_zones(network, subnets), "The control plane's subnets span two zones.")


def _wrong_zones(network: Network, subnets: list[Object]) -> Iterator[Finding]:
    is_planned = subnets[0].get("Planned")
    choose = "Name two different, permitted zones in subnet_azs.control_plane, with a range for each in subnets."
    if len(zones_of(subnets)) < 2:
        names = some(subnet["SubnetId"] for subnet in subnets)
        fix = choose if is_planned else "Add one in a second zone."
        yield failure(f"The control plane's subnets ({names}) are all in one zone.", fix)
    for subnet in subnets:
        zone = subnet["AvailabilityZone"]
        # An ordinary zone is the region and a letter. Local and Wavelength Zones go on with a hyphen.
        is_remote = subnet.get("OutpostArn") or zone.startswith(f"{network.plan.region}-")
        if is_remote or subnet["AvailabilityZoneId"] in _BARRED_ZONES:
            yield failure(
                f"EKS cannot put its control plane in {zone}, the zone of {subnet['SubnetId']}.",
                choose if is_planned else "Use a subnet in another zone.",
            )
    if is_planned and (reason := network.why_not("zones")):  # each account gives the zones its own names
        yield unknown(*reason.args)


def _free(subnet: Object) -> int:
    return int(subnet["AvailableIpAddressCount"])


def control_plane_addresses(network: Network) -> list[Finding]:
    subnets = network.control_plane_subnets
    if not subnets:
        return [_NO_CONTROL_PLANE]
    problems = [
        failure(
            f"{s['SubnetId']} has {_free(s)} free addresses, and EKS needs 6.", "Free some, or use a larger subnet."
        )
        for s in subnets
        if _free(s) < 6
    ]
    message = "Each control plane subnet has the 6 free addresses that EKS needs."
    if min(map(_free, subnets)) < 16:
        message += " AWS recommends 16."
    return or_passed(problems, message)


def node_addresses(network: Network) -> list[Finding]:
    free = sum(map(_free, network.node_subnets))
    nodes = max(network.plan.most_nodes, 1)
    wanted = nodes * _ADDRESSES_PER_NODE + len(network.planned_endpoints) * len(network.node_subnets)
    problems = []
    if free < wanted:
        message = f"The node subnets have {free} free addresses; {nodes} nodes with their Pods may need {wanted}."
        problems.append(warning(message, "Use larger subnets."))
    balancers = [*network.node_subnets, *network.subnets("public")]
    problems += [
        warning(f"{s['SubnetId']} has fewer than the 8 free addresses that a load balancer needs.", "Free some.")
        for s in balancers
        if _free(s) < 8
    ]
    return or_passed(problems, f"The node subnets have {free} free addresses.")


def _lacking_tags(subnet: Object, wanted: dict[str, str]) -> list[str]:
    """As arguments of `aws ec2 create-tags`."""
    present = tags(subnet)
    return [f"Key={key},Value={value}" for key, value in wanted.items() if present.get(key) not in (value, "", "owned")]


def subnet_tags(network: Network) -> list[Finding]:
    problems = []
    shared = {f"kubernetes.io/cluster/{network.plan.cluster}": "shared"} if network.plan.terraform else {}
    by_tag = {
        "kubernetes.io/role/internal-elb": network.node_subnets,
        "kubernetes.io/role/elb": network.subnets("public"),
    }
    for key, subnets in by_tag.items():
        wanted = {key: "1", **shared}
        for subnet in subnets:
            if subnet.get("Planned"):
                continue
            if lacking := _lacking_tags(subnet, wanted):
                fix = network.aws(f"ec2 create-tags --resources {subnet['SubnetId']} --tags {' '.join(lacking)}")
                problems.append(
                    warning(f"{subnet['SubnetId']} lacks tags that load balancers need. Nodes join without them.", fix)
                )
    return or_passed(problems, "The subnets have their load balancer tags.")
