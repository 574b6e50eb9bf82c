"""What the user means to build, or has built: from a viya4-iac-aws tfvars file, from ids, or from a cluster's name."""

from __future__ import annotations

import ipaddress
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._base.errors import ConvoyError, missing_library
from .._base.files import read_text
from .._base.objects import Object, dig, number
from .._base.words import type_name

ROLES = ("private", "control_plane", "public", "database")
_GROUP_KEYS = {
    "endpoints": "security_group_id",
    "cluster": "cluster_security_group_id",
    "workers": "workers_security_group_id",
}
_DEFAULT_CIDRS = {
    "private": ["192.168.0.0/18"],
    "control_plane": ["192.168.130.0/28", "192.168.130.16/28"],
    "public": ["192.168.129.0/25", "192.168.129.128/25"],
    "database": ["192.168.128.0/25", "192.168.128.128/25"],
}
_CREDENTIALS = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")
_MAX_TFVARS = 1024 * 1024


@dataclass
class Plan:
    region: str = ""
    vpc_id: str = ""
    cluster: str = ""
    subnets: dict[str, list[str]] = field(default_factory=dict)  # existing ones, by role; `private` holds the nodes
    groups: dict[str, str] = field(default_factory=dict)  # the user's own security groups: endpoints, cluster, workers
    terraform: bool = False
    prefix: str = ""
    new_cidrs: dict[str, list[str]] = field(default_factory=dict)  # subnets that Terraform will create
    new_zones: Object = field(default_factory=dict)
    nat_id: str = ""
    creates_endpoints: bool = False
    private_api: bool = False
    autoscaling: bool = True
    most_nodes: int = 0
    egress: str = "auto"
    profile: str = ""
    credentials_file: str = ""
    credentials: dict[str, str] = field(default_factory=dict, repr=False)


def plan_from(params: Mapping[str, Any]) -> Plan:
    """Options win over the file."""
    plan = _from_tfvars(params["tfvars"]) if params.get("tfvars") else Plan()
    for attribute, option in (
        ("region", "region"),
        ("vpc_id", "vpc_id"),
        ("cluster", "cluster_name"),
        ("egress", "egress"),
        ("profile", "profile"),
    ):
        setattr(plan, attribute, params.get(option) or getattr(plan, attribute))
    for role, option in (("private", "subnet_ids"), ("control_plane", "control_plane_subnet_ids")):
        if params.get(option):
            plan.subnets[role] = list(params[option])
            plan.new_cidrs.pop(role, None)
    if params.get("node_security_group_id"):
        plan.groups["workers"] = params["node_security_group_id"]
    if not (plan.terraform or plan.cluster or (plan.vpc_id and plan.subnets.get("private"))):
        raise ConvoyError(
            "There is no network to check. Give a tfvars file, a cluster's name, or a VPC with its node subnets."
        )
    return plan


def parse_tfvars(path: str) -> Object:
    """No error quotes the file, which may hold credentials."""
    text = read_text(path, "the tfvars file")
    if len(text) > _MAX_TFVARS:
        raise ConvoyError(f"{path} is larger than the limit of 1 MiB. Give the tfvars file, not the state.")
    try:
        values = json.loads(text) if path.endswith(".json") or text.lstrip().startswith("{") else _hcl(text, path)
    except json.JSONDecodeError as error:
        raise ConvoyError(f"{path}, line {error.lineno}: {error.msg}. Correct the JSON.") from None
    if not isinstance(values, dict) or not values.get("prefix"):
        raise ConvoyError(f"{path} sets no prefix, so it is not a tfvars file of viya4-iac-aws. Check the path.")
    return values


def _hcl(text: str, path: str) -> Any:
    try:
        import hcl2
        from lark.exceptions import LarkError

        options = hcl2.SerializationOptions(strip_string_quotes=True, with_comments=False)
    except (ImportError, AttributeError):
        raise missing_library("'python-hcl2>=8'", "to read a tfvars file") from None
    try:
        return hcl2.loads(text + "\n", serialization_options=options)
    except (LarkError, RuntimeError) as error:
        line = getattr(error, "line", None)
        raise ConvoyError(
            f"{path}{f', line {line}' if line else ''}: this is not valid HCL. Check it with terraform fmt."
        ) from None


def _from_tfvars(path: str) -> Plan:
    values = {key: value for key, value in parse_tfvars(path).items() if value not in (None, "null", "")}

    def lists(key: str) -> dict[str, list[str]]:
        given = values.get(key) or {}
        if not isinstance(given, dict) or not all(isinstance(entry, list) for entry in given.values()):
            raise ConvoyError(
                f'{path}: {key} is {type_name(given)}, not a map of lists. Write it like {{ "private" = ["..."] }}.'
            )
        return {role: list(map(str, given[role])) for role in ROLES if given.get(role)}

    def flag(key: str) -> bool:
        return str(values.get(key, True)).lower() != "false"

    subnets, pools = lists("subnet_ids"), values.get("node_pools")
    cidrs = {**_DEFAULT_CIDRS, **lists("subnets")}
    # Beside existing node subnets, only those of the control plane are still created.
    created = [role for role in (ROLES[1:2] if "private" in subnets else ROLES) if role not in subnets]
    for cidr in (cidr for role in created for cidr in cidrs[role]):
        try:
            ipaddress.IPv4Network(cidr)
        except ValueError:
            raise ConvoyError(f"{path}: subnets holds '{cidr}', which is not a CIDR range. Correct it.") from None
    files = values.get("aws_shared_credentials_files") or [values.get("aws_shared_credentials_file", "")]
    return Plan(
        region=str(values.get("location", "us-east-1")),
        vpc_id=str(values.get("vpc_id", "")),
        cluster=f"{values['prefix']}-eks",
        subnets=subnets,
        groups={role: str(values[key]) for role, key in _GROUP_KEYS.items() if key in values},
        terraform=True,
        prefix=str(values["prefix"]),
        new_cidrs={role: cidrs[role] for role in created},
        new_zones=lists("subnet_azs"),
        nat_id=str(values.get("nat_id", "")),
        creates_endpoints=flag("vpc_private_endpoints_enabled"),
        private_api=values.get("cluster_api_mode", "public") != "public",
        autoscaling=flag("autoscaling_enabled"),
        most_nodes=number(values, "default_nodepool_max_nodes", default=5)
        + sum(number(pool, "max_nodes") for pool in (pools.values() if isinstance(pools, dict) else ())),
        profile=str(values.get("aws_profile", "")),
        credentials_file=str(files[0]) if isinstance(files, list) else "",
        credentials={key: str(values[key]) for key in _CREDENTIALS if dig(values, key)},
    )


def placeholders(plan: Plan) -> list[str]:
    values = [plan.region, plan.vpc_id, plan.prefix, plan.nat_id, *plan.groups.values()]
    return [
        value for value in [*values, *(one for ids in plan.subnets.values() for one in ids)] if re.search("[<>]", value)
    ]
