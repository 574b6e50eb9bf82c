"""What viya4-iac-aws will create, in the shape of AWS's replies, so that one set of checks judges both.

Each entry is marked `Planned`, and has a description in place of its id. This follows the project's modules/aws_vpc.
"""

from __future__ import annotations

import ipaddress
import re

from .._base.objects import Object
from .partitions import usual_name
from .plan import TerraformPlan

# Interface endpoints in the node subnets, with private DNS for all but s3.
ENDPOINT_SERVICES = ("ec2", "ecr.api", "ecr.dkr", "s3", "logs", "sts", "elasticloadbalancing", "autoscaling")
_RESERVED_ADDRESSES = 5  # AWS keeps these in every subnet


def empty_vpc(plan: TerraformPlan) -> Object:
    """What the calls would answer for Terraform's VPC, before anything is put into it."""
    allow_all = [
        {"RuleNumber": 100, "RuleAction": "allow", "Protocol": "-1", "CidrBlock": "0.0.0.0/0", "Egress": outbound}
        for outbound in (True, False)
    ]
    return {
        "vpcs": [{"CidrBlock": plan.vpc_cidr}],
        "dns": {"Support": True, "Hostnames": True},
        "dhcp": None,
        "acls": [{"NetworkAclId": "the default ACL", "IsDefault": True, "Entries": allow_all}],
        **{name: [] for name in ("subnets", "route_tables", "endpoints", "groups", "nats", "gateways")},
    }


def zone_key(zone: str) -> str:
    """Terraform takes a zone for a name if it starts with two letters and a hyphen, and otherwise for an id."""
    return "ZoneName" if re.match("[a-z]{2}-", zone) else "ZoneId"


def zones_for(plan: TerraformPlan, role: str, region_zones: list[Object]) -> list[str]:
    """The zone that Terraform asks for, for each new subnet of the role. Empty if that cannot be told.

    Without subnet_azs it goes through the region's zones by name, which puts a Local Zone that the account has opted
    into first. Its element() starts over at the end of a list.
    """
    choices = plan.zones.get(role) or sorted(zone["ZoneName"] for zone in region_zones)
    if not choices:
        return []
    return [choices[index % len(choices)] for index in range(len(plan.new_cidrs.get(role, ())))]


def subnets(plan: TerraformPlan, role: str, region_zones: list[Object]) -> list[Object]:
    """Without the region's zones, a subnet has only as much of its zone as the tfvars file tells."""
    asked = zones_for(plan, role, region_zones)
    found = []
    for index, cidr in enumerate(plan.new_cidrs.get(role, ())):
        name = asked[index] if asked else f"zone {index + 1}"
        zone = next((zone for zone in region_zones if name in (zone["ZoneName"], zone["ZoneId"])), {})
        found.append(
            {
                "SubnetId": f"the new subnet {cidr}",
                "CidrBlock": cidr,
                "AvailableIpAddressCount": max(ipaddress.IPv4Network(cidr).num_addresses - _RESERVED_ADDRESSES, 0),
                "AvailabilityZone": zone.get("ZoneName", name),
                "AvailabilityZoneId": zone.get("ZoneId", name),
                "Planned": True,
            }
        )
    return found


def endpoints(plan: TerraformPlan, node_subnets: list[Object]) -> list[Object]:
    group = plan.groups.get("endpoints")
    groups = [{"GroupId": group}] if group else []
    subnet_ids = [subnet["SubnetId"] for subnet in node_subnets]
    return [
        {
            "VpcEndpointId": f"Terraform's new {service} endpoint",
            "ServiceName": usual_name(plan.region, service),
            "VpcEndpointType": "Interface",
            "State": "available",
            "PrivateDnsEnabled": service != "s3",
            "SubnetIds": subnet_ids,
            "Groups": groups,
            "Planned": True,
        }
        for service in ENDPOINT_SERVICES
    ]
