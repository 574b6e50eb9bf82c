"""Checks of what makes viya4-iac-aws's own plan or apply fail. They apply until the cluster exists."""

from __future__ import annotations

import ipaddress
import itertools
from collections.abc import Iterator

from .._base.findings import Finding, failure, passed, skipped
from .._base.objects import Object, dig
from .._base.words import count, did_you_mean, some
from . import planned, rules
from .network import Network, or_else, tags, zones_of
from .plan import ROLES, TerraformPlan

_NOTHING_TO_APPLY = skipped("There is no tfvars file, or its cluster exists.")
_LENGTHS = range(16, 29)  # AWS takes a VPC or a subnet from /16 to /28


def variables(network: Network) -> Iterator[Finding]:
    if not network.awaits_apply:
        yield _NOTHING_TO_APPLY
        return
    plan = network.plan
    problems = itertools.chain(
        _subnet_map(plan), _zone_map(plan), _public_subnets(plan), _storage(network), _zones_exist(network)
    )
    yield from or_else(problems, "The variables give Terraform the subnets and zones that it needs.")


def _subnet_map(plan: TerraformPlan) -> Iterator[Finding]:
    lacking = [role for role in plan.new_roles if role not in plan.cidrs]
    if lacking:
        yield failure(
            f"subnets has no {some(lacking, 4)}, and Terraform does not merge its defaults into your map.",
            f"Give ranges for each of {some(plan.new_roles, 4)}.",
        )
    if "private" in plan.new_roles and plan.cidrs.get("private") == []:
        yield failure("subnets.private is empty, so the nodes have no subnet.", "Give it a range.")


def _zone_map(plan: TerraformPlan) -> Iterator[Finding]:
    """Too few zones would only wrap around, but a precondition in the project's outputs.tf refuses them."""
    for role, zones in plan.zones.items():
        wanted = len(plan.cidrs.get(role, ()))
        fix = f"Name a zone for each range, or take {role} out of subnet_azs."
        if role not in ROLES:
            yield failure(
                f"Terraform refuses the key {role} in subnet_azs.{did_you_mean(role, ROLES)}",
                f"Use only {some(ROLES, 4)}.",
            )
        elif len(zones) < wanted and (zones or role in plan.new_roles):
            yield failure(
                f"subnet_azs.{role} has {count(len(zones), 'zone')} for {count(wanted, 'range')}, "
                "which Terraform refuses.",
                fix,
            )


def _public_subnets(plan: TerraformPlan) -> Iterator[Finding]:
    if plan.creates_gateways and plan.subnets.get("public"):
        yield failure(
            "With new node subnets and existing public ones, Terraform routes a public table that it never creates.",
            "Give subnet_ids.private too, or take public out of subnet_ids.",
        )
    left_out = "public" in plan.new_roles and "public" not in plan.cidrs  # _subnet_map tells of that
    if left_out or plan.subnets.get("public") or plan.new_cidrs.get("public"):
        return
    if plan.creates_gateways:
        yield failure("subnets.public is empty, and Terraform's NAT gateway needs a public subnet.", "Give it a range.")
        return
    # Terraform picks the subnet even for a machine that it does not create.
    source = "subnets" if "public" in plan.new_roles else "subnet_ids"
    for variable in plan.public_vms:
        yield failure(
            f"{variable} is true, and Terraform fails because there is no public subnet.",
            f"Set {variable} = false, or give {source}.public.",
        )


def _zones_exist(network: Network) -> Iterator[Finding]:
    plan = network.plan
    for role in plan.new_roles:
        zones = network["zones"]
        for name in dict.fromkeys(planned.zones_for(plan, role, zones)):
            if any(zone[planned.zone_key(name)] == name for zone in zones):
                continue
            if any(zone["ZoneName"] == name for zone in zones):
                yield failure(
                    f"Terraform takes the zone name {name} for an id, so it cannot create the {role} subnet there.",
                    f"Give ids in subnet_azs.{role}: {some((zone['ZoneId'] for zone in zones), 6)}.",
                )
            else:
                yield failure(
                    f"subnet_azs.{role} names {name}, which is no zone of {plan.region} in this account.",
                    f"Choose from {some(sorted(zone['ZoneName'] for zone in zones), 8)}.",
                )


def _storage(network: Network) -> Iterator[Finding]:
    subnets = network.subnets("private") if network.plan.storage else []
    if network.plan.storage == "efs" and len(zones_of(subnets)) < len(subnets):
        yield failure(
            "Two node subnets share a zone, and EFS refuses Terraform's mount targets in both.",
            "Give one private subnet for each zone.",
        )
    if network.plan.storage == "multi_az_ontap" and len(zones_of(subnets[:2])) < 2:
        yield failure(
            "FSx for ONTAP with MULTI_AZ_1 needs the first two private subnets in two zones.",
            'Give two such subnets, or set aws_fsx_ontap_deployment_type = "SINGLE_AZ_1".',
        )


def new_ranges(network: Network) -> Iterator[Finding]:
    """The new subnets must lie in the VPC, and clear of each other and of those that exist."""
    plan = network.plan
    if not network.awaits_apply:
        return
    if plan.creates_vpc and ipaddress.IPv4Network(plan.vpc_cidr).prefixlen not in _LENGTHS:
        yield failure(f"AWS refuses a VPC of the size of {plan.vpc_cidr}.", "Make vpc_cidr from /16 to /28.")
    new = []
    for role, cidrs in plan.new_cidrs.items():
        new += [(role, cidr) for cidr in cidrs]
    for (role, cidr), (other_role, other) in itertools.combinations(new, 2):
        if rules.overlap(cidr, other):
            yield failure(
                f"The new {role} subnet {cidr} overlaps the new {other_role} subnet {other}.",
                "Give each range in subnets addresses of its own.",
            )
    for role, cidr in new:
        yield from _fits(network, role, cidr)


def _fits(network: Network, role: str, cidr: str) -> Iterator[Finding]:
    alternative = "vpc_cidr" if network.plan.creates_vpc else f"give subnet_ids.{role}"
    fix = f"Change subnets.{role}, or {alternative}."
    ranges = _ranges_of(network["vpcs"][0])
    taken = []
    for subnet in network["subnets"]:
        used = subnet.get("CidrBlock")  # an IPv6-only subnet has none
        from_earlier_apply = used == cidr and (network.is_built or network.is_named_by_terraform(subnet))
        if used and not from_earlier_apply and rules.overlap(used, cidr):
            taken.append(subnet["SubnetId"])
    if ipaddress.IPv4Network(cidr).prefixlen not in _LENGTHS:
        yield failure(f"AWS refuses a subnet of the size of {cidr}.", f"Make subnets.{role} from /16 to /28.")
    elif not any(rules.covers([one], cidr) for one in ranges):
        yield failure(f"The new {role} subnet {cidr} lies outside the VPC's {some(ranges)}.", fix)
    elif taken:
        yield failure(f"The new {role} subnet {cidr} overlaps {some(taken)}.", fix)


def _ranges_of(vpc: Object) -> list[str]:
    """A range that was taken away from the VPC stays listed for a while."""
    blocks = vpc.get("CidrBlockAssociationSet", ())
    further = [block["CidrBlock"] for block in blocks if dig(block, "CidrBlockState", "State") in (None, "associated")]
    return list(dict.fromkeys([vpc["CidrBlock"], *further]))


def internet_gateway(network: Network) -> Finding:
    plan = network.plan
    if not network.awaits_apply:
        return _NOTHING_TO_APPLY
    if not plan.creates_gateways:
        return skipped("Terraform creates no internet gateway.")
    for gateway in network["gateways"]:
        if tags(gateway).get("Name") != plan.prefix:  # that one is Terraform's, from an earlier apply
            return failure(
                f"{plan.vpc_id} has the internet gateway {gateway['InternetGatewayId']}. "
                "With new subnets Terraform attaches a second, which AWS refuses.",
                "Create the subnets and their routes yourself and give them in subnet_ids, or use a VPC without one.",
            )
    return passed("No other internet gateway is in the way of Terraform's.")


def database_zones(network: Network) -> Iterator[Finding]:
    """RDS wants two zones in every subnet group, even for a server that runs in one."""
    if not network.awaits_apply:
        yield _NOTHING_TO_APPLY
        return
    uses = _subnet_groups(network.plan)
    if not uses:
        yield skipped("Terraform creates no database subnet group.")
    for role, reason in uses.items():
        subnets = network.subnets(role)
        if not subnets:
            yield skipped(f"No {role} subnet was found.")
        elif len(zones_of(subnets)) < 2:
            if role in network.plan.new_roles:
                fix = f"Give subnets.{role} two ranges, and two different zones if you set subnet_azs.{role}."
            else:
                fix = f"Give subnets in two zones as subnet_ids.{'public' if role == 'public' else 'database'}."
            yield failure(
                f"{reason}, and they are all in {subnets[0]['AvailabilityZone']}. "
                "RDS refuses that with DBSubnetGroupDoesNotCoverEnoughAZs.",
                fix,
            )
        else:
            yield passed(f"{reason}, which span two zones.")


def _subnet_groups(plan: TerraformPlan) -> dict[str, str]:
    """The roles whose subnets Terraform puts into a subnet group, each with the reason."""
    present = [role for role in ROLES if plan.subnets.get(role) or plan.new_cidrs.get(role)]
    uses = {}
    if plan.new_cidrs.get("database"):  # with or without a server
        uses["database"] = "Terraform makes a subnet group of the new database subnets"
    if not plan.postgres:
        return uses
    if plan.public_postgres and "public" in present:
        uses["public"] = "With public access ranges, postgres_servers use the public subnets"
    elif "database" in present:
        uses["database"] = "postgres_servers use the database subnets"
    else:
        uses["private"] = "Without database subnets, postgres_servers use the private subnets"
    return uses
