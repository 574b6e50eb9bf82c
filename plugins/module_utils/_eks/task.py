"""eks_network_info: its options, and the findings as its result."""

from __future__ import annotations

from typing import Any

from .._base.errors import ConvoyError
from .._base.findings import by_severity, tally, waive
from .._base.invocation import Invocation
from .._base.objects import Object
from .._base.words import count
from .checks import ONLY_THE_NETWORK, examine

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


def run(call: Invocation) -> Object:
    try:
        findings = by_severity(waive(examine(call.params), call.params.get("waive") or ()))
    except ConvoyError as error:
        return {"failed": True, "changed": False, "msg": str(error)}
    summary = tally(findings)
    message = f"{count(summary['fail'], 'failure')}, {summary['unknown']} unknown."
    if not summary["fail"]:
        message += f" {ONLY_THE_NETWORK}"
    return {
        "changed": False,
        "passed": not summary["fail"],
        "summary": summary,
        "findings": [finding.as_record() for finding in findings],
        "msg": message,
    }
