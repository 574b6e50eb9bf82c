"""What the outputs of a viya4-iac Terraform state give."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, dig

# output: the variables that it sets, over the vars file
_STRONG = {
    "provider": ("PROVIDER",),
    "provider_account": ("PROVIDER_ACCOUNT",),
    "cluster_name": ("CLUSTER_NAME",),
    "cluster_node_pool_mode": ("V4_CFG_CLUSTER_NODE_POOL_MODE",),
    "rwx_filestore_endpoint": ("V4_CFG_RWX_FILESTORE_ENDPOINT",),
    "rwx_filestore_path": ("V4_CFG_RWX_FILESTORE_PATH",),
    "storage_type_backend": ("STORAGE_TYPE_BACKEND",),
    "netapp_volume_path": ("NETAPP_VOLUME_PATH",),
    "jump_admin_username": ("JUMP_SVR_USER",),
    "jump_rwx_filestore_path": ("JUMP_SVR_RWX_FILESTORE_PATH",),
    "location": ("CLUSTER_AUTOSCALER_LOCATION", "EBS_CSI_DRIVER_LOCATION"),
    "autoscaler_account": ("CLUSTER_AUTOSCALER_ACCOUNT",),
    "ebs_csi_account": ("EBS_CSI_DRIVER_ACCOUNT",),
    # These count only where V4_CFG_POSTGRES_TYPE is external.
    "postgres_password": ("V4_CFG_POSTGRES_PASSWORD",),
    "postgres_admin": ("V4_CFG_POSTGRES_ADMIN_LOGIN",),
    "postgres_fqdn": ("V4_CFG_POSTGRES_FQDN",),
    "postgres_server_port": ("V4_CFG_POSTGRES_PORT",),
    "postgres_connection_name": ("V4_CFG_POSTGRES_CONNECTION_NAME",),
    "sql_proxy_sa_email": ("V4_CFG_POSTGRES_SERVICE_ACCOUNT",),
    "postgres_ssl_enforcement_enabled": ("V4_CFG_POSTGRES_SSL_ENFORCEMENT",),
}
# The same, under the vars file. A later row wins.
_WEAK = {
    "cluster_api_mode": "V4_CFG_INGRESS_MODE",
    "jump_private_ip": "JUMP_SVR_HOST",
    "jump_public_ip": "JUMP_SVR_HOST",
    "postgres_servers": "V4_CFG_POSTGRES_SERVERS",
}
_POD_RANGES = {"gcp": "gke_pod_subnet_cidr", "azure": "aks_pod_cidr"}


@dataclass(frozen=True, repr=False)
class State:
    strong: Object = field(default_factory=dict)
    weak: Object = field(default_factory=dict)
    own_ranges: tuple[str, ...] = ()  # the cluster's own addresses, which its load balancers must let in
    kubeconfig: str = ""
    ssh_key: str = ""
    tags: Object = field(default_factory=dict)


def read_state(text: str, name: str) -> State:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise ConvoyError(
            f"{name}{line}: this is not JSON. Give Terraform's state, as from terraform state pull."
        ) from None
    # `terraform output -json` prints the outputs alone.
    listed = dig(data, "outputs") if dig(data, "outputs") is not None else data
    outputs = {key: dig(entry, "value") for key, entry in listed.items()} if isinstance(listed, dict) else {}
    outputs = {key: value for key, value in outputs.items() if value not in (None, "", {}, [])}
    if not outputs:
        raise ConvoyError(f"{name} has no outputs. Give the state of a finished terraform apply.")
    tags = outputs.get("local_tags") if outputs.get("provider") == "aws" else None
    tags = (
        {k: v for k, v in tags.items() if v not in (None, "null", "undefine", "undefined")}
        if isinstance(tags, dict)
        else {}
    )
    ranges = (
        outputs.get("nat_ip") and f"{outputs['nat_ip']}/32",
        outputs.get(_POD_RANGES.get(str(outputs.get("provider")), "")),
    )
    return State(
        {variable: outputs[key] for key, variables in _STRONG.items() if key in outputs for variable in variables},
        {**{variable: outputs[key] for key, variable in _WEAK.items() if key in outputs}, "EBS_CSI_DRIVER_TAGS": tags},
        tuple(str(cidr) for cidr in ranges if cidr),
        str(outputs.get("kube_config", "")),
        str(outputs.get("ssh_private_key", "")),
        tags,
    )
