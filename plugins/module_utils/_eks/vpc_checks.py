"""Checks of the VPC, its subnets and its groups, and of the way to the cluster's API."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator

from .._base.findings import Finding, failure, or_passed, passed, skipped, warning
from .._base.objects import Object
from .._base.words import some
from . import rules
from .egress import Way, egress_of, nat_addresses, worst_way
from .network import Network, tags

_BARRED_ZONES = ("use1-az3", "usw1-az2", "cac1-az3")
_ADDRESSES_PER_NODE = 30  # one for each Pod, and those that the network plugin keeps in reserve
_HTTPS, _REPLIES = (443, 443), (1024, 65535)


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


def _group(network: Network, role: str) -> Object | None:
    name = network.plan.groups.get(role)
    return network.by_id("groups", "GroupId", name) if name else None


def node_outbound(network: Network) -> Finding:
    workers = _group(network, "workers")
    if workers is None:
        return skipped("No security group of your own is named for the nodes.")
    outbound = rules.matching(workers["IpPermissionsEgress"], _HTTPS)
    if rules.covers((entry["CidrIp"] for rule in outbound for entry in rule.get("IpRanges", ())), "0.0.0.0/0"):
        return passed(f"{workers['GroupId']} allows outbound 443.")
    authorize = f"ec2 authorize-security-group-egress --group-id {workers['GroupId']}"
    interfaces = [e for e in network.endpoints if e.get("VpcEndpointType") == "Interface"]
    endpoint_groups = {group["GroupId"] for endpoint in interfaces for group in endpoint.get("Groups", ())}
    if not interfaces or not rules.allows(
        network, outbound, [s["CidrBlock"] for s in network.node_subnets], endpoint_groups
    ):
        return failure(
            f"{workers['GroupId']} does not let the nodes out on port 443.",
            network.aws(f"{authorize} --protocol tcp --port 443 --cidr 0.0.0.0/0"),
        )
    by_interface = any(network.service_of(e) == "s3" and e.get("PrivateDnsEnabled") for e in interfaces)
    s3_lists = [] if by_interface else [entry["PrefixListId"] for entry in network["s3_lists"]]
    if by_interface or any(
        entry["PrefixListId"] in s3_lists for rule in outbound for entry in rule.get("PrefixListIds", ())
    ):
        return passed(f"{workers['GroupId']} allows outbound 443 to the endpoints and to S3.")
    permission = (
        f"IpProtocol=tcp,FromPort=443,ToPort=443,PrefixListIds=[{{PrefixListId={(s3_lists or ['S3_LIST'])[0]}}}]"
    )
    return failure(
        f"{workers['GroupId']} does not let the nodes out to S3's prefix list.",
        network.aws(f"{authorize} --ip-permissions '{permission}'"),
    )


def own_groups(network: Network) -> list[Finding]:
    cluster, workers = _group(network, "cluster"), _group(network, "workers")
    if not (cluster or workers):
        return [skipped("No security group of your own is named for the cluster or the nodes.")]
    nodes, control = (
        [subnet["CidrBlock"] for subnet in network.subnets(role)] for role in ("private", "control_plane")
    )
    needs = (
        (cluster, workers, nodes, "the nodes", _HTTPS, "tcp"),
        (workers, cluster, control, "the control plane", _HTTPS, "tcp"),
        (workers, cluster, control, "the control plane", (1025, 65535), "tcp"),
        (workers, workers, nodes, "each other", rules.ALL_PORTS, "-1"),
    )
    problems = []
    for group, source, cidrs, who, ports, protocol in needs:
        # Terraform connects a group that it creates itself with the other one.
        if (
            group
            and source
            and not rules.allows(
                network, rules.matching(group["IpPermissions"], ports, protocol), cidrs, [source["GroupId"]]
            )
        ):
            span = "-".join(dict.fromkeys(map(str, ports)))
            which = "--protocol -1" if protocol == "-1" else f"--protocol tcp --port {span}"
            fix = network.aws(
                f"ec2 authorize-security-group-ingress --group-id {group['GroupId']} {which} --source-group {source['GroupId']}"
            )
            report = failure if ports == _HTTPS else warning
            problems.append(
                report(
                    f"{group['GroupId']} does not admit {'all traffic' if protocol == '-1' else f'port {span}'} from {who}.",
                    fix,
                )
            )
    owned = f"kubernetes.io/cluster/{network.plan.cluster}"
    if workers and network.plan.cluster and tags(workers).get(owned) != "owned":
        problems.append(
            warning(
                f"{workers['GroupId']} lacks the tag {owned}=owned.",
                network.aws(f"ec2 create-tags --resources {workers['GroupId']} --tags Key={owned},Value=owned"),
            )
        )
    return or_passed(problems, "Your groups connect the nodes and the control plane.")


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


def network_acls(network: Network) -> list[Finding]:
    """They keep no state, so the replies need rules of their own."""
    served = {name for endpoint in network["endpoints"] for name in endpoint.get("SubnetIds", ())}
    far = [subnet for subnet in network["subnets"] if subnet["SubnetId"] in served]
    flows = [
        (node, out, "0.0.0.0/0", ports)
        for node in network.node_subnets
        for out, ports in ((True, _HTTPS), (False, _REPLIES))
    ]
    flows += [
        (subnet, out, node["CidrBlock"], ports)
        for subnet in far
        for node in network.node_subnets
        for out, ports in ((False, _HTTPS), (True, _REPLIES))
        if node != subnet
    ]
    problems = [
        warning(
            f"{acl['NetworkAclId']} on {subnet['SubnetId']} does not pass all {'outbound' if out else 'inbound'} "
            f"{'port 443' if ports == _HTTPS else 'replies on 1024-65535'} {'to' if out else 'from'} {cidr}.",
            "Make sure that it passes the endpoints and S3, or add an allow rule with a lower number.",
        )
        for subnet, out, cidr, ports in flows
        for acl in network["acls"]
        if any(link["SubnetId"] == subnet["SubnetId"] for link in acl.get("Associations", ()))
        and not rules.acl_passes(acl, out, cidr, ports)
    ]
    return or_passed(problems, "The network ACLs pass HTTPS and its replies.")


def api_access(network: Network) -> Finding:
    if not (cluster := network["cluster"]):
        return skipped("There is no cluster yet.")
    config = cluster["resourcesVpcConfig"]
    fix = network.aws(
        f"eks update-cluster-config --name {network.plan.cluster} --resources-vpc-config endpointPrivateAccess=true"
    )
    if config.get("endpointPrivateAccess"):
        return passed("The nodes reach the API inside the VPC.")
    if (way := worst_way(network)) is not Way.OPEN:
        closed = some(s["SubnetId"] for s in network.node_subnets if egress_of(network, s).way is way)
        return Finding(way.value, f"The cluster's API has no private access, and {closed} has no known way out.", fix)
    allowed = [cidr for cidr in config.get("publicAccessCidrs") or ["0.0.0.0/0"] if "." in cidr]
    addresses = {address for subnet in network.node_subnets for address in nat_addresses(network, subnet)}
    if shut_out := sorted(address for address in addresses if not rules.covers(allowed, f"{address}/32")):
        return failure(
            f"The API is only public, and publicAccessCidrs leaves out the NAT address {some(shut_out)}.", fix
        )
    return passed("The nodes reach the public API.")


def operator_access(network: Network) -> Finding:
    if not network.plan.private_api:
        return passed("The API is public, so Terraform and Ansible can run outside the VPC.")
    return warning(
        "The API is private.",
        "Run Terraform and Ansible inside the VPC or connected to it, from an address that is admitted on 443.",
    )
