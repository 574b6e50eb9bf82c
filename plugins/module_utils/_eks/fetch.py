"""Reads a VPC with read-only calls. A call that fails leaves its reason in place of its answer."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from .._base.errors import missing_library
from .._base.objects import Object, dig
from . import planned
from .network import Network
from .partitions import usual_name
from .plan import TerraformPlan
from .replies import NotKnown, as_reply

# answer: operation, the key of its list, and the name of its filter parameter
_LISTS = {
    "subnets": ("describe_subnets", "Subnets", "Filters"),
    "route_tables": ("describe_route_tables", "RouteTables", "Filters"),
    "endpoints": ("describe_vpc_endpoints", "VpcEndpoints", "Filters"),
    "groups": ("describe_security_groups", "SecurityGroups", "Filters"),
    "nats": ("describe_nat_gateways", "NatGateways", "Filter"),
    "acls": ("describe_network_acls", "NetworkAcls", "Filters"),
}
_MOST_PREFIX_LISTS = 50  # each takes a call of its own
_DENIED = ("UnauthorizedOperation", "AccessDenied", "AccessDeniedException")


def clients_for(plan: TerraformPlan) -> tuple[Any, Any]:
    """ec2 and eks. Sets the plan's region if it has none."""
    try:
        import boto3.session
        import botocore.session
        from botocore.config import Config
    except ImportError:
        raise NotKnown(str(missing_library("boto3", "for the EKS checks")), "") from None

    def create() -> tuple[Any, Any]:
        core = botocore.session.Session()
        if plan.credentials_file:
            core.set_config_variable("credentials_file", os.path.expanduser(plan.credentials_file))
        session = boto3.session.Session(
            region_name=plan.region or None,
            profile_name=plan.profile or None,
            botocore_session=core,
            **plan.credentials,
        )
        if session.get_credentials() is None:
            raise NotKnown("No AWS credentials were found.", "Set AWS_PROFILE or the AWS_* variables, or log in.")
        config = Config(connect_timeout=2, read_timeout=10, retries={"mode": "standard", "total_max_attempts": 3})
        plan.region = session.region_name
        return session.client("ec2", config=config), session.client("eks", config=config)

    return _answer("", create, raises=True)  # type: ignore[no-any-return]


def fetch(plan: TerraformPlan, ec2: Any, eks: Any, concurrency: int = 8) -> Network:
    network = Network(plan)
    answers = network.answers
    answers["cluster"] = _answer("eks:DescribeCluster", lambda: _cluster(eks, plan.cluster)) if plan.cluster else None
    if cluster := network.known("cluster"):
        _adopt(network, cluster, eks)
    if network.awaits_apply and plan.new_roles:
        answers["zones"] = _answer("ec2:DescribeAvailabilityZones", lambda: _zones(ec2))
    if plan.groups.get("workers"):
        s3 = [{"Name": "prefix-list-name", "Values": [usual_name(plan.region, "s3")]}]
        answers["s3_lists"] = _answer(
            "ec2:DescribePrefixLists", lambda: _pages(ec2, "describe_prefix_lists", "PrefixLists", Filters=s3)
        )
    if network.awaits_apply and plan.creates_vpc:
        answers.update(planned.empty_vpc(plan))
    if not plan.vpc_id:
        return network
    in_vpc = [{"Name": "vpc-id", "Values": [plan.vpc_id]}]  # one wrong id would fail a whole call by id
    answers["vpcs"] = _answer("ec2:DescribeVpcs", lambda: _pages(ec2, "describe_vpcs", "Vpcs", Filters=in_vpc))
    if reason := _why_stop(answers["vpcs"]):
        answers.update(dict.fromkeys([*_LISTS, "dns", "dhcp", "gateways"], reason))
        return network

    def listed(name: str) -> Any:
        operation, key, parameter = _LISTS[name]
        return _answer(f"ec2:Describe{key}", lambda: _pages(ec2, operation, key, **{parameter: in_vpc}))

    with ThreadPoolExecutor(concurrency) as workers:
        answers.update(zip(_LISTS, workers.map(listed, _LISTS)))
    answers["dns"] = _answer("ec2:DescribeVpcAttribute", lambda: _dns(ec2, plan.vpc_id))
    answers["dhcp"] = _answer("ec2:DescribeDhcpOptions", lambda: _dhcp(ec2, network["vpcs"][0]["DhcpOptionsId"]))
    for name in _prefix_lists_named(network.known("groups") or [])[:_MOST_PREFIX_LISTS]:
        entries = functools.partial(_pages, ec2, "get_managed_prefix_list_entries", "Entries", PrefixListId=name)
        answers[name] = _answer("ec2:GetManagedPrefixListEntries", entries)
    if network.awaits_apply and plan.creates_gateways:
        attached = [{"Name": "attachment.vpc-id", "Values": [plan.vpc_id]}]
        gateways = functools.partial(_pages, ec2, "describe_internet_gateways", "InternetGateways", Filters=attached)
        answers["gateways"] = _answer("ec2:DescribeInternetGateways", gateways)
    return network


def _why_stop(vpcs: list[Object] | NotKnown) -> NotKnown | None:
    """Why the other calls are of no use, if so. Where only DescribeVpcs is denied, they may still be allowed."""
    if isinstance(vpcs, NotKnown):
        _why, fix = vpcs.args
        return None if "ec2:DescribeVpcs" in fix else vpcs
    return None if vpcs else NotKnown("The VPC does not exist.", "")


def _prefix_lists_named(groups: list[Object]) -> list[str]:
    names: set[str] = set()
    for group in groups:
        for rule in (*group.get("IpPermissions", ()), *group.get("IpPermissionsEgress", ())):
            names.update(entry.get("PrefixListId", "") for entry in rule.get("PrefixListIds", ()))
    return sorted(names - {""})


def without_aws(plan: TerraformPlan, reason: NotKnown) -> Network:
    """A VPC that Terraform creates is described by its variables, so most of it can be judged with no call."""
    return Network(plan, {**planned.empty_vpc(plan), "cluster": reason, "zones": reason})


def _adopt(network: Network, cluster: Object, eks: Any) -> None:
    """Takes from the cluster the VPC and the subnets that the user has not named."""
    plan, config = network.plan, cluster.get("resourcesVpcConfig") or {}
    plan.vpc_id = plan.vpc_id or config.get("vpcId", "")
    plan.subnets.setdefault("control_plane", config.get("subnetIds", []))
    if plan.subnets.get("private"):
        return

    def node_groups() -> list[Object]:
        names = _pages(eks, "list_nodegroups", "nodegroups", clusterName=plan.cluster)
        replies = [eks.describe_nodegroup(clusterName=plan.cluster, nodegroupName=name) for name in names]
        groups = [as_reply(reply, "eks:DescribeNodegroup")["nodegroup"] for reply in replies]
        return [{"subnets": group["subnets"], "most": dig(group, "scalingConfig", "maxSize") or 0} for group in groups]

    network.answers["nodegroups"] = _answer("eks:ListNodegroups and eks:DescribeNodegroup", node_groups)
    groups = network.known("nodegroups") or []
    subnets: set[str] = set()
    for group in groups:
        subnets.update(group["subnets"])
    plan.subnets["private"] = sorted(subnets)
    plan.most_nodes = plan.most_nodes or sum(group["most"] for group in groups)


def _pages(client: Any, operation: str, key: str, **parameters: Any) -> list[Any]:
    found: list[Any] = []
    for page in client.get_paginator(operation).paginate(**parameters):
        found += page.get(key, ())
    return found


def _cluster(eks: Any, name: str) -> Object | None:
    try:
        cluster: Object = as_reply(eks.describe_cluster(name=name), "eks:DescribeCluster")["cluster"]
    except eks.exceptions.ResourceNotFoundException:
        return None
    return cluster


def _zones(ec2: Any) -> list[Object]:
    reply = as_reply(ec2.describe_availability_zones(), "ec2:DescribeAvailabilityZones")
    return cast("list[Object]", reply["AvailabilityZones"])


def _dns(ec2: Any, vpc_id: str) -> dict[str, bool]:
    found = {}
    for name in ("Support", "Hostnames"):
        reply = ec2.describe_vpc_attribute(VpcId=vpc_id, Attribute=f"enableDns{name}")
        found[name] = as_reply(reply, "ec2:DescribeVpcAttribute")[f"EnableDns{name}"]["Value"]
    return found


def _dhcp(ec2: Any, options_id: str) -> list[str] | None:
    """The name servers; None if the VPC has no option set."""
    if options_id == "default":
        return None
    reply = as_reply(ec2.describe_dhcp_options(DhcpOptionsIds=[options_id]), "ec2:DescribeDhcpOptions")
    servers = []
    for options in reply["DhcpOptions"]:
        for row in options.get("DhcpConfigurations", ()):
            if row["Key"] == "domain-name-servers":
                servers += [value["Value"] for value in row.get("Values", ())]
    return servers


def _answer(action: str, call: Callable[[], Any], raises: bool = False) -> Any:
    """AWS's own words are left out, since they can hold a key id or an encoded policy."""
    from botocore import exceptions

    try:
        return as_reply(call(), action)
    except NotKnown as known:
        reason = known
    except exceptions.ClientError as error:
        code = dig(error.response, "Error", "Code")
        if code in _DENIED:
            reason = NotKnown(f"AWS denies {action}.", f"Allow {action} on resource *.")
        else:
            reason = NotKnown(
                f"AWS answered {action} with {code}.", "Check the credentials and the region, and run again."
            )
    except (exceptions.ConnectionError, exceptions.HTTPClientError):
        fix = (
            "Check the region and the proxy. "
            "Inside a VPC with no way out, this means that it lacks that service's endpoint."
        )
        reason = NotKnown(f"AWS's {action.partition(':')[0]} API cannot be reached from this host.", fix)
    except (exceptions.BotoCoreError, ValueError) as error:
        safe = isinstance(error, (exceptions.ProfileNotFound, exceptions.NoRegionError, exceptions.InvalidRegionError))
        what = str(error).rstrip(".") if safe else type(error).__name__
        reason = NotKnown(f"AWS cannot be asked: {what}.", "Check the AWS settings.")
    if raises:
        raise reason
    return reason
