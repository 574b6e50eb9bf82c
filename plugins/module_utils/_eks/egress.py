"""Tells whether a node subnet has a way out to the internet.

That follows from the subnet's own default route. A gateway in the VPC proves nothing, since no route may lead to it.
"""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from .._base.findings import Level
from .._base.objects import Object
from .network import Network

_OPAQUE_TARGETS = (
    "TransitGatewayId",
    "GatewayId",
    "NetworkInterfaceId",
    "InstanceId",
    "CoreNetworkArn",
    "LocalGatewayId",
)


class Way(Enum):
    """From the worst to the best. The value is how grave a missing endpoint is for such a subnet."""

    NONE = Level.FAIL
    UNKNOWN = Level.WARN
    OPEN = Level.PASS


class Egress(NamedTuple):
    way: Way
    why: str
    dead: bool = False  # there is a route, and it leads nowhere


def egress_of(network: Network, subnet: Object) -> Egress:
    plan = network.plan
    if plan.egress != "auto":
        return Egress(Way.OPEN if plan.egress == "available" else Way.NONE, "you say so")
    if subnet.get("Planned"):
        if plan.nat_id:
            return Egress(Way.NONE, "Terraform adds no route to a given nat_id")
        return Egress(Way.OPEN, "Terraform will add a NAT gateway")
    table = network.route_table(subnet["SubnetId"])
    route, name = _default_route(table), table["RouteTableId"]
    if route is None:
        return Egress(Way.NONE, f"{name} has no default route")
    if route["State"] != "active":
        return Egress(Way.NONE, f"the default route of {name} is {route['State']}", dead=True)
    if route.get("NatGatewayId"):
        return _through_nat(network, route["NatGatewayId"], name)
    if route.get("GatewayId", "").startswith("igw-"):
        if subnet["MapPublicIpOnLaunch"]:
            return Egress(Way.OPEN, f"{name} leads to an internet gateway")
        return Egress(Way.NONE, f"{name} leads to an internet gateway, and nodes get no public address")
    if route.get("VpcPeeringConnectionId"):
        return Egress(Way.NONE, f"{name} leads to a peering connection, which passes nothing on")
    target = next((route[key] for key in _OPAQUE_TARGETS if route.get(key)), "another target")
    return Egress(Way.UNKNOWN, f"{name} leads to {target}")


def worst_way(network: Network) -> Way:
    return min((egress_of(network, subnet).way for subnet in network.node_subnets), key=list(Way).index)


def internet_gateway_of(network: Network, subnet: Object) -> str:
    """The internet gateway that the subnet's default route leads to, if it does."""
    route = _default_route(network.route_table(subnet["SubnetId"])) or {}
    target: str = route.get("GatewayId", "")
    return target if target.startswith("igw-") else ""


def nat_addresses(network: Network, subnet: Object) -> list[str]:
    route = _default_route(network.route_table(subnet["SubnetId"])) or {}
    if not route.get("NatGatewayId"):
        return []
    nat = network.by_id("nats", "NatGatewayId", route["NatGatewayId"]) or {}
    return [address["PublicIp"] for address in nat.get("NatGatewayAddresses", ()) if address.get("PublicIp")]


def _default_route(table: Object) -> Object | None:
    return next((route for route in table.get("Routes", ()) if route.get("DestinationCidrBlock") == "0.0.0.0/0"), None)


def _through_nat(network: Network, nat_id: str, table: str) -> Egress:
    nat = network.by_id("nats", "NatGatewayId", nat_id)
    leads = f"{table} leads to {nat_id}"
    if nat is None:
        return Egress(Way.UNKNOWN, f"{leads}, which this account cannot see")
    if nat["State"] != "available":
        return Egress(Way.NONE, f"{leads}, which is {nat['State']}", dead=True)
    if nat.get("ConnectivityType") == "private":
        return Egress(Way.UNKNOWN, f"{leads}, which is private")
    if not nat.get("SubnetId"):  # a regional NAT gateway has a route table of its own
        return Egress(Way.OPEN, leads)
    onward = _default_route(network.route_table(nat["SubnetId"]))
    if onward is None or onward["State"] != "active" or onward.get("NatGatewayId") == nat_id:
        return Egress(Way.NONE, f"{leads}, whose own subnet has no route to an internet gateway", dead=True)
    if onward.get("GatewayId", "").startswith("igw-"):
        return Egress(Way.OPEN, leads)
    return Egress(Way.UNKNOWN, f"{leads}, which is routed on elsewhere")
