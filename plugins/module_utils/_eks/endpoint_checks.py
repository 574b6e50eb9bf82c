"""Checks that the nodes can reach the AWS services that they need.

A node gets there through its subnet's way out, or through a VPC endpoint for the service. So a fault in an endpoint is
grave only where there is no way out, or where the endpoint's private DNS draws the traffic to it.
"""

from __future__ import annotations

import fnmatch
import json
from collections.abc import Iterator
from typing import NamedTuple

from .._base.findings import Finding, Level, failure, or_passed, passed, unknown, warning
from .._base.objects import Object, dig
from .._base.words import some
from . import partitions, rules
from .egress import Way, egress_of, worst_way
from .network import Network, is_interface


class _Loss(NamedTuple):
    """What happens if the nodes cannot reach a service."""

    effect: str
    is_fatal: bool


_SERVICES = {
    "ecr.api": _Loss("images cannot be pulled", is_fatal=True),
    "ecr.dkr": _Loss("images cannot be pulled", is_fatal=True),
    "ec2": _Loss("nodes cannot start", is_fatal=True),
    "sts": _Loss("the EBS driver and the autoscaler get no credentials", is_fatal=True),
    "autoscaling": _Loss("the autoscaler cannot scale", is_fatal=True),
    "elasticloadbalancing": _Loss("a load balancer controller cannot work", is_fatal=False),
    "logs": _Loss("nothing reaches CloudWatch", is_fatal=False),
}
_GONE = ("deleted", "deleting", "rejected", "failed", "expired")


def _of(network: Network, service: str, *states: str) -> list[Object]:
    return [
        e
        for e in network.endpoints
        if network.service_of(e) == service and (not states or e["State"].lower() in states)
    ]


def _usable(network: Network, service: str) -> list[Object]:
    return _of(network, service, "available", "partial")


def _captures_names(endpoint: Object) -> bool:
    """With the inbound-only flag, which AWS sets by default on S3, traffic from inside the VPC still goes to the
    Gateway.
    """
    inbound_only = dig(endpoint, "DnsOptions", "PrivateDnsOnlyForInboundResolverEndpoint")
    return is_interface(endpoint) and bool(endpoint["PrivateDnsEnabled"]) and not inbound_only


def _in_use(network: Network) -> list[Object]:
    """Private DNS sends the nodes to these even if they have a NAT gateway."""
    found: list[Object] = []
    for service in (*_SERVICES, "s3"):
        found += filter(_captures_names, _usable(network, service))
    return found


def _is_used(network: Network, service: str) -> bool:
    return service != "autoscaling" or network.plan.autoscaling


def _level(network: Network, service: str, way: Way) -> Level:
    """How grave it is that the service has no working endpoint."""
    is_fatal = service == "s3" or (_SERVICES[service].is_fatal and _is_used(network, service))
    return way.value if is_fatal or way is Way.OPEN else Level.WARN


def egress(network: Network) -> Iterator[Finding]:
    for subnet in network.node_subnets:
        way, why, dead = egress_of(network, subnet)
        name = subnet["SubnetId"]
        if way is Way.OPEN:
            yield passed(f"{name} has a way out: {why}.")
        elif way is Way.UNKNOWN:
            yield warning(
                f"Whether {name} has a way out is not known: {why}.",
                "If you know, set the egress option to available or none.",
            )
        elif dead and any(f.level is Level.FAIL for f in (*endpoints(network), *s3(network))):
            table = network.route_table(name)["RouteTableId"]
            fix = network.aws(
                f"ec2 replace-route --route-table-id {table} --destination-cidr-block 0.0.0.0/0 --nat-gateway-id NAT"
            )
            yield failure(f"{name} has lost its way out, and endpoints do not make up for it: {why}.", fix)
        else:
            yield warning(
                f"{name} has no way out: {why}.",
                "No endpoint reaches cr.sas.com or public registries, so mirror Viya's and the baseline's images.",
            )


def endpoints(network: Network) -> list[Finding]:
    way = worst_way(network)
    plan = network.plan
    problems = []
    closed = [subnet["SubnetId"] for subnet in network.node_subnets if egress_of(network, subnet).way is way]
    for service, loss in _SERVICES.items():
        existing = [e for e in _of(network, service) if e["State"].lower() not in _GONE]
        if not existing and way is not Way.OPEN and _is_used(network, service):
            name = partitions.interface_name(plan.region, service)
            subnets = "SUBNETS" if network.node_subnets[0].get("Planned") else " ".join(_one_per_zone(network))
            fix = network.aws(
                f"ec2 create-vpc-endpoint --vpc-id {plan.vpc_id or 'VPC'} --vpc-endpoint-type Interface "
                f"--service-name {name} --subnet-ids {subnets} --security-group-ids GROUP --private-dns-enabled"
            )
            problems.append(
                Finding(
                    _level(network, service, way), f"{some(closed)} has no {service} endpoint, so {loss.effect}.", fix
                )
            )
    planned = {network.service_of(e) for e in network.planned_endpoints if e["PrivateDnsEnabled"]}
    served = {network.service_of(e) for e in _in_use(network) if not e.get("Planned")}
    if twice := sorted(served & planned):
        problems.append(
            failure(
                f"{some(twice, 8)} has an endpoint with private DNS, and AWS will refuse Terraform's second one.",
                "Set vpc_private_endpoints_enabled = false.",
            )
        )
    if misnamed := _misnamed_by_terraform(network):
        problems.append(
            failure(
                f"Terraform asks for every endpoint as com.amazonaws, but {plan.region} has {some(misnamed, 6)}.",
                "Set vpc_private_endpoints_enabled = false, and create yourself those that this check then asks for.",
            )
        )
    if planned and len(_one_per_zone(network)) < len(network.node_subnets):
        problems.append(
            failure(
                "Two node subnets share a zone, and AWS refuses Terraform's endpoints in both.",
                "Give one private subnet for each zone.",
            )
        )
    if way is Way.OPEN:
        return or_passed(problems, "The nodes have a way out.")
    if planned:
        return or_passed(problems, "The needed endpoints exist or Terraform will create them.")
    return or_passed(problems, "The needed endpoints exist.")


def _misnamed_by_terraform(network: Network) -> list[str]:
    """The region's names for the endpoints that Terraform asks for under another."""
    names = []
    for endpoint in network.planned_endpoints:
        name = partitions.interface_name(network.plan.region, network.service_of(endpoint))
        if name != endpoint["ServiceName"]:
            names.append(name)
    return names


def _one_per_zone(network: Network) -> list[str]:
    return list({subnet["AvailabilityZone"]: subnet["SubnetId"] for subnet in network.node_subnets}.values())


def endpoint_states(network: Network) -> list[Finding]:
    way = worst_way(network)
    problems = []
    for service in (*_SERVICES, "s3"):
        found = _of(network, service)
        if not found or _of(network, service, "available") or way is Way.OPEN:
            continue
        endpoint = next((e for e in found if e["State"].lower() not in _GONE), found[0])
        state, name = endpoint["State"].lower(), endpoint["VpcEndpointId"]
        if state == "pending":
            fix = "Wait a few minutes, and run again."
        else:
            command = network.aws(f"ec2 describe-vpc-endpoints --vpc-endpoint-ids {name}")
            fix = f"Create it again. To see why: {command}"
        level = Level.WARN if state == "partial" else _level(network, service, way)
        problems.append(Finding(level, f"The {service} endpoint {name} is {state}.", fix))
    return or_passed(problems, "No needed endpoint is in a bad state.")


def s3(network: Network) -> Iterator[Finding]:
    """ECR keeps image layers in S3, so without it no node joins."""
    usable = _usable(network, "s3")
    gateways = [endpoint for endpoint in usable if not is_interface(endpoint)]
    for subnet in network.node_subnets:
        name, way = subnet["SubnetId"], egress_of(network, subnet).way
        table = "its new route table" if subnet.get("Planned") else network.route_table(name)["RouteTableId"]
        through = [e for e in gateways if table in e.get("RouteTableIds", ())]
        through = through or [e for e in usable if _captures_names(e) and _admits(network, e, subnet)]
        if through or way is Way.OPEN:
            route = through[0]["VpcEndpointId"] if through else "its default route"
            yield passed(f"{name} reaches S3 through {route}.")
            continue
        tables = "TABLE" if subnet.get("Planned") else table
        if gateways:
            why = f"the Gateway endpoint {gateways[0]['VpcEndpointId']} is not associated with it"
            fix = (
                f"ec2 modify-vpc-endpoint --vpc-endpoint-id {gateways[0]['VpcEndpointId']} "
                f"--add-route-table-ids {tables}"
            )
        else:
            why = "there is no Gateway endpoint"
            if usable:
                why += f", and {usable[0]['VpcEndpointId']} does not serve S3's ordinary names to it"
            service = partitions.usual_name(network.plan.region, "s3")
            fix = (
                f"ec2 create-vpc-endpoint --vpc-id {network.plan.vpc_id or 'VPC'} --service-name {service} "
                f"--route-table-ids {tables}"
            )
        yield Finding(
            way.value,
            f"Nodes in {name} cannot pull image layers from S3, and will not join: it uses {table}, and {why}.",
            network.aws(fix),
        )


def private_dns(network: Network) -> list[Finding]:
    way = worst_way(network)
    problems = []
    for service in _SERVICES:
        found = _usable(network, service)
        if not found or way is Way.OPEN or any(map(_captures_names, found)):
            continue
        name = found[0]["VpcEndpointId"]
        command = network.aws(f"ec2 modify-vpc-endpoint --vpc-endpoint-id {name} --private-dns-enabled")
        problems.append(
            Finding(
                _level(network, service, way),
                f"The {service} endpoint {name} has no private DNS, so nodes do not find it.",
                f"{command} (or waive this, if you run your own zones)",
            )
        )
    return or_passed(problems, "The endpoints that the nodes need have private DNS.")


def _admits(network: Network, endpoint: Object, subnet: Object) -> bool | None:
    """None if it admits a group, and we do not know which the nodes have."""
    names = [group["GroupId"] for group in endpoint.get("Groups", ())]
    if endpoint.get("Planned") and not names:
        return True  # Terraform's own group admits the node subnets
    inbound = []
    for group in network["groups"]:
        if group["GroupId"] in names:
            inbound += rules.matching(group.get("IpPermissions", ()), (443, 443))
    workers = network.plan.groups.get("workers")
    if rules.allows(network, inbound, [subnet["CidrBlock"]], [workers] if workers else []):
        return True
    other_groups = rules.groups_in(inbound) - set(names)
    if other_groups and not workers and network.is_built:
        return None
    return False


def endpoint_groups(network: Network) -> list[Finding]:
    problems = []
    for subnet in network.node_subnets:
        closed: dict[tuple[str, bool | None], list[str]] = {}
        for endpoint in _in_use(network):
            if not (verdict := _admits(network, endpoint, subnet)):
                group = next((group["GroupId"] for group in endpoint.get("Groups", ())), "GROUP")
                closed.setdefault((group, verdict), []).append(endpoint["VpcEndpointId"])
        for (group, verdict), names in closed.items():
            fix = network.aws(
                f"ec2 authorize-security-group-ingress --group-id {group} --protocol tcp --port 443 "
                f"--cidr {subnet['CidrBlock']}"
            )
            message = f"{group}, on {some(names)}, does not admit port 443 from {subnet['SubnetId']}"
            if verdict is False:
                problems.append(failure(f"{message}.", fix))
            else:
                message += ", unless the nodes are in a group that it names."
                problems.append(unknown(message, "Name the nodes' security group."))
    return or_passed(problems, "The endpoints admit the nodes on port 443.")


def endpoint_zones(network: Network) -> list[Finding]:
    problems = []
    for endpoint in _in_use(network):
        if endpoint.get("Planned"):
            continue
        zones = {
            subnet["AvailabilityZone"]
            for subnet in network["subnets"]
            if subnet["SubnetId"] in endpoint.get("SubnetIds", ())
        }
        # The zone of a new subnet can be compared only once the region's zones are known.
        placed = [s for s in network.node_subnets if not s.get("Planned") or network["zones"]]
        lacking = [s["SubnetId"] for s in placed if s["AvailabilityZone"] not in zones]
        if not lacking:
            continue
        name = endpoint["VpcEndpointId"]
        subnet_id = "SUBNET" if placed[0].get("Planned") else lacking[0]
        fix = network.aws(f"ec2 modify-vpc-endpoint --vpc-endpoint-id {name} --add-subnet-ids {subnet_id}")
        if zones:
            problems.append(warning(f"{name} has no interface in the zone of {some(lacking)}.", fix))
        else:
            problems.append(failure(f"{name} has no interface in any subnet.", fix))
    return or_passed(problems, "The endpoints have an interface in each zone of the nodes.")


def endpoint_policies(network: Network) -> list[Finding]:
    problems = []
    region = network.plan.region
    layers = f"arn:{partitions.partition_of(region).name}:s3:::prod-{region}-starport-layer-bucket/layer"
    for service in (*_SERVICES, "s3"):
        if service == "s3":
            action, resource = "s3:GetObject", layers
            need = f"allow s3:GetObject on {layers.removesuffix('layer')}*"
        else:
            action, resource = "*", "*"
            need = "allow what the nodes call"
        for endpoint in _usable(network, service):
            if endpoint.get("PolicyDocument") and not _permits(endpoint["PolicyDocument"], action, resource):
                problems.append(
                    warning(
                        f"The policy of the {service} endpoint {endpoint['VpcEndpointId']} is restricted.",
                        f"Make sure that it does {need}.",
                    )
                )
    return or_passed(problems, "No endpoint policy is in the way.")


def _permits(policy: str, action: str, resource: str) -> bool:
    """Whether the policy plainly allows this to everyone: with no condition, and no denial anywhere."""

    def listed(value: object) -> list[Object]:
        return value if isinstance(value, list) else [value]  # type: ignore[list-item]

    def names(statement: Object, key: str, wanted: str) -> bool:
        patterns = map(str, listed(statement.get(key)))
        return any(fnmatch.fnmatchcase(wanted.lower(), pattern.lower()) for pattern in patterns)

    try:
        statements = listed(json.loads(policy)["Statement"])
    except (ValueError, LookupError, TypeError):
        return False
    open_to_all = [s for s in statements if not s.get("Condition") and s.get("Principal") in ("*", {"AWS": "*"})]
    if any(s.get("Effect") != "Allow" for s in statements):
        return False
    return any(names(s, "Action", action) and names(s, "Resource", resource) for s in open_to_all)
