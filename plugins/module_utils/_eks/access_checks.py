"""Checks of what security groups and ACLs let through, and of the way to the cluster's API."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from .._base.findings import Finding, failure, or_passed, passed, skipped, unknown, warning
from .._base.objects import Object
from .._base.words import some
from . import rules
from .egress import Way, egress_of, nat_addresses, worst_way
from .network import Network, is_interface, tags
from .replies import NotKnown

_HTTPS = (443, 443)
_REPLIES = (1024, 65535)


class _Flow(NamedTuple):
    """Traffic that the ACL of a subnet must pass."""

    subnet: Object
    peer: str  # the range at the other end
    ports: tuple[int, int]
    outbound: bool


def _group(network: Network, role: str) -> Object | None:
    name = network.plan.groups.get(role)
    return network.by_id("groups", "GroupId", name) if name else None


def _ranges_of(subnets: list[Object]) -> list[str]:
    return [subnet["CidrBlock"] for subnet in subnets]


def node_outbound(network: Network) -> Finding:
    workers = _group(network, "workers")
    if workers is None:
        return skipped("No security group of your own is named for the nodes.")
    outbound = rules.matching(workers.get("IpPermissionsEgress", ()), _HTTPS)
    if rules.covers(rules.ranges_in(outbound), "0.0.0.0/0"):
        return passed(f"{workers['GroupId']} allows outbound 443.")
    authorize = f"ec2 authorize-security-group-egress --group-id {workers['GroupId']}"
    interfaces = [e for e in network.endpoints if is_interface(e)]
    endpoint_groups: set[str] = set()
    for endpoint in interfaces:
        endpoint_groups.update(group["GroupId"] for group in endpoint.get("Groups", ()))
    if not interfaces or not rules.allows(network, outbound, _ranges_of(network.node_subnets), endpoint_groups):
        return failure(
            f"{workers['GroupId']} does not let the nodes out on port 443.",
            network.aws(f"{authorize} --protocol tcp --port 443 --cidr 0.0.0.0/0"),
        )
    reaches_s3 = passed(f"{workers['GroupId']} allows outbound 443 to the endpoints and to S3.")
    if any(network.service_of(e) == "s3" and e.get("PrivateDnsEnabled") for e in interfaces):
        return reaches_s3
    s3_lists = [entry["PrefixListId"] for entry in network["s3_lists"]]
    if any(name in s3_lists for name in rules.prefix_lists_in(outbound)):
        return reaches_s3
    s3_list = s3_lists[0] if s3_lists else "S3_LIST"
    permission = f"IpProtocol=tcp,FromPort=443,ToPort=443,PrefixListIds=[{{PrefixListId={s3_list}}}]"
    return failure(
        f"{workers['GroupId']} does not let the nodes out to S3's prefix list.",
        network.aws(f"{authorize} --ip-permissions '{permission}'"),
    )


def own_groups(network: Network) -> list[Finding]:
    cluster, workers = _group(network, "cluster"), _group(network, "workers")
    if not (cluster or workers):
        return [skipped("No security group of your own is named for the cluster or the nodes.")]
    nodes = _ranges_of(network.subnets("private"))
    control = _ranges_of(network.subnets("control_plane"))
    needs = (
        (cluster, workers, nodes, "the nodes", _HTTPS, "tcp"),
        (workers, cluster, control, "the control plane", _HTTPS, "tcp"),
        (workers, cluster, control, "the control plane", (1025, 65535), "tcp"),
        (workers, workers, nodes, "each other", rules.ALL_PORTS, "-1"),
    )
    problems = []
    for group, source, cidrs, who, ports, protocol in needs:
        if not (group and source):
            continue  # Terraform connects a group that it creates itself with the other one
        inbound = rules.matching(group.get("IpPermissions", ()), ports, protocol)
        if rules.allows(network, inbound, cidrs, [source["GroupId"]]):
            continue
        first, last = ports
        span = str(first) if first == last else f"{first}-{last}"
        if protocol == "-1":
            traffic, flags = "all traffic", "--protocol -1"
        else:
            traffic, flags = f"port {span}", f"--protocol tcp --port {span}"
        fix = network.aws(
            f"ec2 authorize-security-group-ingress --group-id {group['GroupId']} {flags} "
            f"--source-group {source['GroupId']}"
        )
        report = failure if ports == _HTTPS else warning
        problems.append(report(f"{group['GroupId']} does not admit {traffic} from {who}.", fix))
    owned = f"kubernetes.io/cluster/{network.plan.cluster}"
    if workers and network.plan.cluster and tags(workers).get(owned) != "owned":
        problems.append(
            warning(
                f"{workers['GroupId']} lacks the tag {owned}=owned.",
                network.aws(f"ec2 create-tags --resources {workers['GroupId']} --tags Key={owned},Value=owned"),
            )
        )
    return or_passed(problems, "Your groups connect the nodes and the control plane.")


def network_acls(network: Network) -> list[Finding]:
    problems = []
    for flow in _flows(network):
        acl = _acl_of(network, flow.subnet)
        if rules.acl_passes(acl, flow.outbound, flow.peer, flow.ports):
            continue
        what = "port 443" if flow.ports == _HTTPS else "replies on 1024-65535"
        traffic = f"outbound {what} to" if flow.outbound else f"inbound {what} from"
        problems.append(
            warning(
                f"{acl['NetworkAclId']} on {flow.subnet['SubnetId']} does not pass all {traffic} {flow.peer}.",
                "Make sure that it passes the endpoints and S3, or add an allow rule with a lower number.",
            )
        )
    return or_passed(problems, "The network ACLs pass HTTPS and its replies.")


def _flows(network: Network) -> list[_Flow]:
    """Network ACLs keep no state, so the replies need rules of their own."""
    served: set[str] = set()
    for endpoint in network["endpoints"]:
        served.update(endpoint.get("SubnetIds", ()))
    endpoint_subnets = [subnet for subnet in network["subnets"] if subnet["SubnetId"] in served]
    flows = []
    for node in network.node_subnets:
        flows.append(_Flow(node, "0.0.0.0/0", _HTTPS, outbound=True))
        flows.append(_Flow(node, "0.0.0.0/0", _REPLIES, outbound=False))
    for subnet in endpoint_subnets:
        for node in network.node_subnets:
            if node != subnet:
                flows.append(_Flow(subnet, node["CidrBlock"], _HTTPS, outbound=False))
                flows.append(_Flow(subnet, node["CidrBlock"], _REPLIES, outbound=True))
    return flows


def _acl_of(network: Network, subnet: Object) -> Object:
    """Every subnet has one. A new subnet gets the VPC's default."""
    acls: list[Object] = network["acls"]
    for acl in acls:
        members = [link["SubnetId"] for link in acl.get("Associations", ())]
        if subnet["SubnetId"] in members or (subnet.get("Planned") and acl["IsDefault"]):
            return acl
    raise NotKnown(
        f"The network ACL of {subnet['SubnetId']} is not visible.", "In a shared VPC, run this in the owner's account."
    )


def api_access(network: Network) -> Finding:
    if not (cluster := network["cluster"]):
        return skipped("There is no cluster yet.")
    config = cluster["resourcesVpcConfig"]
    fix = network.aws(
        f"eks update-cluster-config --name {network.plan.cluster} --resources-vpc-config endpointPrivateAccess=true"
    )
    if config["endpointPrivateAccess"]:
        return passed("The nodes reach the API inside the VPC.")
    if (way := worst_way(network)) is not Way.OPEN:
        closed = some(s["SubnetId"] for s in network.node_subnets if egress_of(network, s).way is way)
        return Finding(way.value, f"The cluster's API has no private access, and {closed} has no known way out.", fix)
    public_ranges = config["publicAccessCidrs"] or ["0.0.0.0/0"]
    allowed = [cidr for cidr in public_ranges if rules.is_ipv4(cidr)]
    if rules.covers(allowed, "0.0.0.0/0"):
        return passed("The nodes reach the public API.")
    by_subnet = {subnet["SubnetId"]: nat_addresses(network, subnet) for subnet in network.node_subnets}
    addresses = set(itertools.chain.from_iterable(by_subnet.values()))
    shut_out = sorted(address for address in addresses if not rules.covers(allowed, f"{address}/32"))
    if shut_out:
        return failure(
            f"The API is only public, and publicAccessCidrs leaves out the NAT address {some(shut_out)}.", fix
        )
    untold = [name for name, found in by_subnet.items() if not found]
    if untold:
        return unknown(
            f"The API is only public, for {some(allowed)}, and the public address of {some(untold)} is not known.", fix
        )
    return passed("The nodes reach the public API.")


def operator_access(network: Network) -> Finding:
    plan = network.plan
    if network.awaits_apply:
        is_public = not plan.private_api
    elif plan.cluster and network["cluster"]:
        is_public = network["cluster"]["resourcesVpcConfig"]["endpointPublicAccess"]
    else:
        return skipped("There is no cluster or tfvars file to tell how the API is reached.")
    if is_public:
        return passed("The API is public, so Terraform and Ansible can run outside the VPC.")
    return warning(
        "The API is private.",
        "Run Terraform and Ansible inside the VPC or connected to it, from an address that is admitted on 443.",
    )
