"""The EKS network checks, from the roles' settings: within the preflight, and by themselves."""

from __future__ import annotations

import datetime

from ...module_utils._base.findings import Finding, Level, leave_out, skipped, unknown, waive
from ...module_utils._base.objects import Object
from ...module_utils._eks.checks import ONLY_THE_NETWORK, examine
from .._reports.report import FindingsReport
from .._runs import Run
from .._settings.model import Settings
from .view import SiteView


def _params(settings: Settings) -> Object:
    names = ("cluster_name", "vpc_id", "subnet_ids", "control_plane_subnet_ids", "region", "egress")
    params = {"tfvars": settings.TFVARS or None, **{name: settings.values[f"eks_{name}"] for name in names}}
    if not (params["tfvars"] or params["region"]) and "CLUSTER_AUTOSCALER_LOCATION" in settings.given:
        params["region"] = settings.CLUSTER_AUTOSCALER_LOCATION
    return params


def within_preflight(site: SiteView) -> list[Finding]:
    settings = site.settings
    params = {**_params(settings), "cluster_runs": True}
    named = params["tfvars"] or params["vpc_id"] or params["cluster_name"]
    if settings.PROVIDER != "aws" or not site.needs_cluster or not (named or "CLUSTER_NAME" in settings.given):
        return [skipped("It needs PROVIDER aws, and TFVARS or CLUSTER_NAME.")]
    if named:
        return examine(params)
    findings = examine({**params, "cluster_name": settings.CLUSTER_NAME})
    # CLUSTER_NAME is also just a folder's name, so it need not be a cluster that these credentials can see.
    first = findings[0]
    return [unknown(first.message, first.fix)] if first.level is Level.FAIL else findings


def by_itself(run: Run) -> Object:
    settings = run.settings
    findings = waive(leave_out(examine(_params(settings)), settings.preflight_skip), settings.preflight_waive)
    report = FindingsReport(
        "eks_preflight", findings, datetime.date.today(), site=settings.site, is_of_a_fleet=settings.is_of_a_fleet
    )
    result = report.deliver(settings.preflight_report_dir)
    if result["passed"]:
        result.update(msg=f"{result['msg']} {ONLY_THE_NETWORK}", table=f"{result['table']}\n{ONLY_THE_NETWORK}")
    return result
