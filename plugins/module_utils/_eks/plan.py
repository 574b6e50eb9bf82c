"""What the user means to build, or has built: from a viya4-iac-aws tfvars file, from ids, or from a cluster's name."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._base.errors import ConvoyError
from .._base.objects import dig
from .tfvars import Tfvars

ROLES = ("private", "control_plane", "public", "database")
_GROUP_KEYS = {
    "endpoints": "security_group_id",
    "cluster": "cluster_security_group_id",
    "workers": "workers_security_group_id",
}
_CREDENTIALS = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")

# The defaults of viya4-iac-aws's variables.tf.
_DEFAULT_VPC_CIDR = "192.168.0.0/16"
_DEFAULT_CIDRS = {
    "private": ["192.168.0.0/18"],
    "control_plane": ["192.168.130.0/28", "192.168.130.16/28"],
    "public": ["192.168.129.0/25", "192.168.129.128/25"],
    "database": ["192.168.128.0/25", "192.168.128.128/25"],
}
_DEFAULT_POOLS = {
    "cas": {"max_nodes": 5},
    "compute": {"max_nodes": 5},
    "stateless": {"max_nodes": 5},
    "stateful": {"max_nodes": 3},
}


@dataclass
class TerraformPlan:
    region: str = ""
    vpc_id: str = ""
    cluster: str = ""
    subnets: dict[str, list[str]] = field(default_factory=dict)  # existing ones, by role; `private` holds the nodes
    groups: dict[str, str] = field(default_factory=dict)  # the user's own security groups: endpoints, cluster, workers
    terraform: bool = False
    cluster_runs: bool = False  # the caller works with a cluster, so Terraform has run unless AWS says otherwise
    prefix: str = ""
    vpc_cidr: str = ""  # for a VPC that Terraform creates
    cidrs: dict[str, list[str]] = field(default_factory=dict)  # the variable `subnets`
    zones: dict[str, list[str]] = field(default_factory=dict)  # the variable `subnet_azs`: names or ids
    new_roles: tuple[str, ...] = ()  # the roles whose subnets Terraform creates
    nat_id: str = ""
    creates_endpoints: bool = False
    public_vms: tuple[str, ...] = ()  # the variables that ask for a machine in a public subnet
    postgres: bool = False
    public_postgres: bool = False
    storage: str = ""  # efs or multi_az_ontap, the two that ask something of the node subnets
    private_api: bool = False
    autoscaling: bool = True
    most_nodes: int = 0
    egress: str = "auto"
    profile: str = ""
    credentials_file: str = ""
    credentials: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def new_cidrs(self) -> dict[str, list[str]]:
        """The ranges of the subnets that Terraform creates, by role."""
        return {role: self.cidrs.get(role, []) for role in self.new_roles}

    @property
    def creates_vpc(self) -> bool:
        return self.terraform and not self.vpc_id

    @property
    def creates_gateways(self) -> bool:
        """An internet gateway and a NAT gateway come with new node subnets, unless nat_id is set."""
        return "private" in self.new_roles and not self.nat_id


def plan_from(params: Mapping[str, Any]) -> TerraformPlan:
    """Options win over the file."""
    file = Tfvars(params["tfvars"]) if params.get("tfvars") else None
    plan = _from_tfvars(file) if file else TerraformPlan()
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
    if params.get("node_security_group_id"):
        plan.groups["workers"] = params["node_security_group_id"]
    plan.cluster_runs = bool(params.get("cluster_runs"))
    if file:
        _settle_what_is_new(plan, file)
    if not (plan.terraform or plan.cluster or (plan.vpc_id and plan.subnets.get("private"))):
        raise ConvoyError(
            "There is no network to check.", "Give a tfvars file, a cluster's name, or a VPC with its node subnets."
        )
    return plan


def _settle_what_is_new(plan: TerraformPlan, file: Tfvars) -> None:
    # Beside existing node subnets, only those of the control plane are still created.
    roles = ("control_plane",) if "private" in plan.subnets else ROLES
    plan.new_roles = tuple(role for role in roles if role not in plan.subnets)
    for role, cidrs in plan.new_cidrs.items():
        for cidr in cidrs:
            file.require_range(f"subnets.{role}", cidr)
    if plan.creates_vpc:
        file.require_range("vpc_cidr", plan.vpc_cidr)


def _from_tfvars(file: Tfvars) -> TerraformPlan:
    existing = file.lists("subnet_ids", {})
    public_sources = file.texts("default_public_access_cidrs", [])
    public_vms = {"create_jump_public_ip": True, "create_nfs_public_ip": False}
    credentials_files = file.texts("aws_shared_credentials_files", []) or [""]
    return TerraformPlan(
        region=file.text("location", "us-east-1"),
        vpc_id=file.text("vpc_id"),
        cluster=f"{file.text('prefix')}-eks",
        subnets={role: existing[role] for role in ROLES if existing.get(role)},
        groups={role: file.text(key) for role, key in _GROUP_KEYS.items() if file.text(key)},
        terraform=True,
        prefix=file.text("prefix"),
        # To Terraform, null is a value: it does not bring back the default ranges.
        vpc_cidr=file.text("vpc_cidr", "" if "vpc_cidr" in file.emptied else _DEFAULT_VPC_CIDR),
        cidrs=file.lists("subnets", {} if "subnets" in file.emptied else _DEFAULT_CIDRS),
        zones=file.lists("subnet_azs", {}),
        nat_id=file.text("nat_id"),
        creates_endpoints=file.flag("vpc_private_endpoints_enabled", True),
        public_vms=tuple(key for key, default in public_vms.items() if file.flag(key, default)),
        postgres=bool(file.mapping("postgres_servers", {})),
        public_postgres=bool(file.texts("postgres_public_access_cidrs", public_sources)),
        storage=_storage(file),
        private_api=file.text("cluster_api_mode", "public") != "public",
        autoscaling=file.flag("autoscaling_enabled", True),
        most_nodes=_most_nodes(file),
        profile=file.text("aws_profile"),
        credentials_file=file.text("aws_shared_credentials_file", credentials_files[0]),
        credentials={key: file.text(key) for key in _CREDENTIALS if file.text(key)},
    )


def _storage(file: Tfvars) -> str:
    if file.text("storage_type") != "ha":
        return ""
    if file.text("storage_type_backend") != "ontap":
        return "efs"
    return "" if file.text("aws_fsx_ontap_deployment_type", "SINGLE_AZ_1") == "SINGLE_AZ_1" else "multi_az_ontap"


def _most_nodes(file: Tfvars) -> int:
    total = file.count("default_nodepool_max_nodes", file.values.get("default_nodepool_max_nodes", 5))
    for name, pool in file.mapping("node_pools", _DEFAULT_POOLS).items():
        total += file.count(f"node_pools.{name}.max_nodes", dig(pool, "max_nodes"))
    return total


def placeholders(plan: TerraformPlan) -> list[str]:
    """The variables that still hold an example file's <placeholder>."""
    values = {"prefix": [plan.prefix], "location": [plan.region], "vpc_id": [plan.vpc_id], "nat_id": [plan.nat_id]}
    values.update({_GROUP_KEYS[role]: [name] for role, name in plan.groups.items()})
    values.update({f"subnet_ids.{role}": names for role, names in plan.subnets.items()})
    values.update({f"subnet_azs.{role}": names for role, names in plan.zones.items()})
    return [key for key, texts in values.items() if re.search("[<>]", "".join(texts))]
