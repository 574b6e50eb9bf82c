"""Every check, by id. Adding a row is the whole change; the ids are a promise, since users waive by them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...module_utils._base.findings import Finding
from .._baseline import changes, exposure, plan
from .._settings.table import BASELINE, BOTH, VIYA
from .._viya import forecast, live_balancers, live_claims, losses, site_checks, updates
from . import (
    certificate_checks,
    cluster_checks,
    eks_checks,
    fleet_checks,
    host_checks,
    identity_checks,
    live_checks,
    network_checks,
    node_checks,
    order_checks,
    probes,
    storage_checks,
    version_checks,
)
from .view import SiteView


class Check(NamedTuple):
    id: str
    parts: tuple[str, ...]  # it runs if one of these roles will
    run: Callable[[SiteView], Finding | Iterable[Finding]]
    once: bool = (
        False  # it is costly or leaves traces, and needs nothing of the order. So a download does not repeat it
    )


CHECKS = (
    Check("host.programs", BOTH, host_checks.needed_programs),
    Check("host.proxy", BOTH, host_checks.proxy),
    Check("host.credential_plugin", VIYA, host_checks.credential_plugin),
    Check("versions.cadence", BOTH, version_checks.cadence),
    Check("versions.server", BOTH, version_checks.server),
    Check("versions.deployable", VIYA, version_checks.deployable),
    Check("versions.kubelets", BOTH, version_checks.kubelets),
    Check("versions.kubectl", BOTH, host_checks.kubectl_skew),
    Check("versions.support", BOTH, version_checks.provider_support),
    Check("versions.ingress", BOTH, version_checks.ingress_type),
    Check("versions.ingress_nginx", BOTH, version_checks.retired_nginx),
    Check("versions.charts", BASELINE, version_checks.charts),
    Check(updates.CHECK, VIYA, version_checks.installed_release),
    Check("cluster.permissions", BOTH, cluster_checks.permissions),
    Check("cluster.nodes", BOTH, node_checks.nodes),
    Check("cluster.capacity", VIYA, node_checks.capacity),
    Check("cluster.workload_classes", VIYA, node_checks.workload_classes),
    Check("cluster.storage_classes", VIYA, storage_checks.storage_classes),
    Check("cluster.default_storage_class", VIYA, storage_checks.default_class),
    Check("cluster.ingress_class", VIYA, cluster_checks.ingress_class),
    Check("cluster.azure_probe", VIYA, cluster_checks.azure_probe),
    Check("cluster.cert_manager", VIYA, cluster_checks.cert_manager),
    Check("cluster.namespaces", BOTH, cluster_checks.namespaces),
    Check("cluster.api_services", BOTH, cluster_checks.api_services),
    Check("cluster.helm_releases", BOTH, cluster_checks.helm_releases),
    Check("cluster.crunchy", VIYA, cluster_checks.old_postgres_operator),
    Check(plan.CHECK, BASELINE, live_checks.classes),
    Check(exposure.CHECK, BOTH, live_checks.ingress_exposure),
    Check(live_claims.CHECK, VIYA, live_checks.claims),
    Check(live_balancers.CHECK, VIYA, live_checks.viya_balancers),
    Check(changes.CHECK, BASELINE, live_checks.baseline_changes),
    Check(forecast.CHECK, VIYA, live_checks.viya_changes),
    Check(losses.DATA, VIYA, live_checks.dropped_data),
    Check(losses.SITE_CONFIG, VIYA, live_checks.dropped_site_config),
    Check("cluster.stopped", VIYA, live_checks.stopped),
    Check("inputs.extra_releases", BASELINE, live_checks.extra_releases),
    Check("inputs.order", VIYA, order_checks.order_files),
    Check("inputs.assets", VIYA, order_checks.assets),
    Check("inputs.cadence", VIYA, order_checks.assets_agree),
    Check("inputs.license", VIYA, order_checks.licence),
    Check("inputs.entitlement", VIYA, order_checks.entitlement),
    Check("inputs.kustomization", VIYA, order_checks.kustomization_builds),
    Check(site_checks.PLACEHOLDERS, VIYA, order_checks.placeholders),
    Check(site_checks.TARGETS, VIYA, order_checks.targets),
    Check(site_checks.SITE_DEFAULT_CHECK, VIYA, order_checks.site_default),
    Check("inputs.identities", VIYA, identity_checks.identities, once=True),
    Check(fleet_checks.CHECK, VIYA, fleet_checks.other_sites, once=True),
    Check("inputs.certificate", VIYA, certificate_checks.ingress_certificate),
    Check("inputs.trusted_cas", VIYA, certificate_checks.trusted_authorities),
    Check("inputs.fqdn", VIYA, network_checks.host_name),
    Check("inputs.postgres_ca", VIYA, network_checks.postgres_certificates),
    Check("inputs.database", VIYA, network_checks.databases),
    Check("inputs.mirror", VIYA, network_checks.mirror),
    Check("inputs.warehouse", VIYA, network_checks.warehouse),
    Check("inputs.nfs", VIYA, network_checks.nfs_paths),
    Check("eks", BOTH, eks_checks.within_preflight, once=True),
    Check("probes", VIYA, probes.live_probes, once=True),
)
