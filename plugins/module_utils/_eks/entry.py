"""The options of eks_network_info, and its logic."""

from __future__ import annotations

from typing import Any

from .._base.invocation import Logic

SPEC: dict[str, Any] = {
    "tfvars": {"type": "path"},
    "cluster_name": {"type": "str"},
    "vpc_id": {"type": "str"},
    "subnet_ids": {"type": "list", "elements": "str"},
    "control_plane_subnet_ids": {"type": "list", "elements": "str"},
    "node_security_group_id": {"type": "str"},
    "region": {"type": "str"},
    "profile": {"type": "str"},
    "egress": {"type": "str", "default": "auto", "choices": ["auto", "available", "none"]},
    "waive": {"type": "list", "elements": "str"},
}


def load() -> Logic:
    from .checks import run

    return run
