"""What goes into Viya's kustomization, and when. Adding a row is the whole change.

Within a section, rows go by priority and then in this order. The user's files come before priority 50.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...module_utils._base.objects import Object, new_object
from .._settings.table import SETTINGS
from . import generated as g
from . import ldap, postgres, side_files
from .installed import BUILD_INFO, OUR_TOOLING
from .recipe import CAS, DEFAULT_CAS, Recipe, add, generator, patch

R, T, G, C, K = "resources", "transformers", "generators", "components", "configurations"
When = Callable[[Recipe], object]


class Overlay(NamedTuple):
    section: str
    priority: int
    name: str  # a path in sas-bases; or, with `make`, the name of a file that we write
    when: When = lambda r: True
    make: Callable[[Recipe], Object | list[Object] | str] | None = None


def on(name: str, value: Any = None) -> When:
    """A condition on the variable V4_CFG_`name`. The table is made at import, so a wrong name fails at once."""
    variable = SETTINGS[f"V4_CFG_{name}"].name
    return lambda r: r.settings.values[variable] if value is None else r.settings.values[variable] == value


def has(path: str) -> When:
    return lambda r: r.assets.has(path)


def both(*conditions: When) -> When:
    return lambda r: all(condition(r) for condition in conditions)


def no(condition: When) -> When:
    return lambda r: not condition(r)


def since(version: str) -> When:
    return lambda r: r.release.is_from(version)


def zoned(service: str) -> When:
    return both(lambda r: r.settings.spreads_viya, on(f"MULTI_ZONE_{service}_ENABLED"))


def tls(r: Recipe) -> bool:
    return r.settings.tls


def mirrored(r: Recipe) -> bool:
    return r.settings.mirrored


def internal(r: Recipe) -> bool:
    return r.settings.internal_postgres


def orchestrator(r: Recipe) -> bool:
    return bool(r.settings.V4_WORKLOAD_ORCHESTRATOR_ENABLED)


def _cas(
    name: str, field: str, value: Callable[[Recipe], Any], when: When, priority: int = 1, of_all: bool = False
) -> Overlay:
    target = CAS if of_all else DEFAULT_CAS
    return Overlay(T, priority, name, both(cas, when), lambda r: patch(name, target, add(f"/spec/{field}", value(r))))


def _zones(service: str, target: str, labels: Object) -> Overlay:
    name = f"{service.lower().replace('_', '-')}-zone-distribution"
    return Overlay(T, 1, name, zoned(service), lambda r: g.zone_patch(r, name, target, labels))


def _networks() -> Iterator[Overlay]:
    for kind, path in _NETWORKS.items():
        group, _slash, _rest = path.partition("/")
        yield Overlay(R, 1, f"overlays/network/{group}", on("INGRESS_TYPE", kind))


def _tls_components(mode: str, core: str, network: str) -> Iterator[Overlay]:
    yield Overlay(C, 51, f"components/security/core/{core}", on("TLS_MODE", mode))
    for kind, path in _NETWORKS.items():
        yield Overlay(
            C, 51, f"components/security/network/{path}/{network}", both(on("TLS_MODE", mode), on("INGRESS_TYPE", kind))
        )


cas = has("overlays/cas-server")
sssd = both(cas, on("SSSD"))
search = both(on("ELASTICSEARCH_ENABLE"), has("overlays/internal-elasticsearch"))
nfs = on("RWX_FILESTORE_ENDPOINT")
minimal = on("CLUSTER_NODE_POOL_MODE", "minimal")
crunchy = has("overlays/crunchydata")
sized_cas = both(on("CAS_RAM"), on("CAS_CORES"))
highly_available = both(on("HA_ENABLED"), no(minimal))
cert_manager = on("TLS_GENERATOR", "cert-manager")
generated_certificate = both(tls, no(on("TLS_CERT")))
_ORCHESTRATOR, _NAME = "overlays/sas-workload-orchestrator", "app.kubernetes.io/name"
_DISABLE = "sas-workload-orchestrator/enable-disable/sas-workload-orchestrator-disable-patch-transformer.yaml"
with_orchestrator = both(since("2023.08"), has(_ORCHESTRATOR), orchestrator)
without_orchestrator = both(since("2023.08"), has(_ORCHESTRATOR), no(orchestrator))
_NETWORKS = {
    "contour": "projectcontour.io/httpproxy",
    "ingress": "networking.k8s.io/ingress/nginx.ingress.kubernetes.io",
    "route": "route.openshift.io/route",
}

# fmt: off
_BEFORE_POSTGRES = (
    Overlay(R, 0, "base"),
    Overlay(R, 1, "overlays/update-checker"),
    Overlay(K, 51, "overlays/required/kustomizeconfig.yaml"),
    Overlay(T, 60, "overlays/required/transformers.yaml"),
    Overlay(G, 1, "sas-license", make=lambda r: generator(
        "Secret", "sas-license", literals={"SAS_LICENSE": r.licence}, type="sas.com/license")),
    Overlay(G, 1, "sas-shared-config", make=g.shared_config),
    Overlay(G, 1, "sas-consul-config-secret", make=lambda r: generator(
        "Secret", "sas-consul-config", literals={"INGRESS_HOST": r.settings.V4_CFG_INGRESS_FQDN},
        files=[f"SITEDEFAULT_CONF={side_files.SITE_DEFAULT}"])),
    Overlay(G, 1, "ingress-input", make=lambda r: generator(
        "ConfigMap", "ingress-input", literals={"INGRESS_HOST": r.settings.V4_CFG_INGRESS_FQDN})),
    Overlay(G, 1, "sas-image-pull-secrets", on("CR_USER"), lambda r: generator(
        "Secret", "sas-image-pull-secrets", "replace", type="kubernetes.io/dockerconfigjson",
        files=[f".dockerconfigjson={side_files.REGISTRY_ACCESS}"])),
    Overlay(T, 65, "mirror", mirrored, g.mirror),
    Overlay(G, 1, "mirror", mirrored, lambda r: generator(
        "ConfigMap", "input", literals={"IMAGE_REGISTRY": r.settings.V4_CFG_CR_HOST})),

    Overlay(R, 1, "overlays/cas-server", cas),
    Overlay(T, 0, "overlays/cas-server/cas-sssd-sidecar.yaml", sssd),
    Overlay(T, 1, "cas-sssd", sssd, g.cas_sssd),
    Overlay(G, 1, "sas-sssd-config", sssd, lambda r: generator(
        "Secret", "sas-sssd-config", "", type="Opaque", files=[f"SSSD_CONF={side_files.SSSD}"])),
    _cas("cas-manage-backup", "backupControllers", lambda r: 1, on("CAS_ENABLE_BACKUP_CONTROLLER")),
    Overlay(R, 40, "overlays/cas-server/auto-resources", both(cas, no(sized_cas))),
    Overlay(T, 90, "overlays/cas-server/auto-resources/remove-resources.yaml", both(cas, no(sized_cas))),
    Overlay(T, 1, "cas-manage-cpu-and-memory", both(cas, sized_cas), g.cas_resources),
    _cas("cas-manage-workers", "workers", on("CAS_WORKER_COUNT"), lambda r: r.settings.V4_CFG_CAS_WORKER_COUNT > 1),
    Overlay(T, 1, "cas-enable-external-services", both(cas, on("CAS_ENABLE_LOADBALANCER")), g.cas_service),
    _cas("cas-auto-restart", "autoRestart", lambda r: True,
         both(on("CAS_ENABLE_AUTO_RESTART"), lambda r: r.settings.viya_method == "operator"), of_all=True),
    _cas("cas-shutdown", "shutdown", lambda r: True, no(on("ENABLE_CAS")), priority=100),

    Overlay(R, 1, "sas-connect-spawner-enable-loadbalancer", on("CONNECT_ENABLE_LOADBALANCER"), g.connect_service),
    Overlay(R, 1, "openldap", on("EMBEDDED_LDAP_ENABLE"), ldap.server),
    Overlay(T, 1, "openldap", on("EMBEDDED_LDAP_ENABLE"), lambda r: patch(
        "openldap", {"group": "apps", "kind": "Deployment", "name": "openldap"},
        add("/spec/template/spec/imagePullSecrets", []))),
    Overlay(G, 1, "openldap-bootstrap-config", on("EMBEDDED_LDAP_ENABLE"), ldap.bootstrap),

    Overlay(T, 55, "overlays/postgres/external-postgres/gcp-tls-transformer.yaml",
            lambda r: r.settings.proxied_servers),
    Overlay(R, 1, "overlays/crunchydata/postgres-operator", internal),
    Overlay(R, 1, "overlays/postgres/platform-postgres", lambda r: not internal(r) or crunchy(r)),
    Overlay(C, 1, "components/crunchydata/internal-platform-postgres", both(internal, crunchy)),
)

_AFTER_POSTGRES = (
    *_networks(),
    Overlay(R, 1, "overlays/cert-manager-issuer", both(tls, cert_manager)),
    *_tls_components("full-stack", "base/full-stack-tls", "full-stack-tls"),
    *_tls_components("front-door", "base/front-door-tls", "front-door-tls"),
    *_tls_components("ingress-only", "ingress-only-tls", "front-door-tls"),
    Overlay(C, 51, "components/security/core/base/truststores-only", both(no(tls), on("TLS_TRUSTED_CA_CERTS"))),
    Overlay(G, 1, "customer-provided-ca-certificates", on("TLS_TRUSTED_CA_CERTS"), lambda r: generator(
        "ConfigMap", "sas-customer-provided-ca-certificates",
        files=[f"cacerts{n}.pem={path}" for n, path in enumerate(side_files.trusted_certificates(r.settings), 1)])),
    Overlay(G, 1, "customer-provided-ingress-certificate", both(tls, on("TLS_CERT")), lambda r: generator(
        "Secret", "sas-ingress-certificate", "", type="kubernetes.io/tls",
        files=[f"tls.{end}={side_files.INGRESS_CERTIFICATE}.{end}" for end in ("crt", "key")])),
    Overlay(T, 70, "overlays/cert-manager-provided-ingress-certificate/ingress-annotation-transformer.yaml",
            both(generated_certificate, cert_manager)),
    Overlay(R, 1, "openssl-generated-ingress-certificate", both(generated_certificate, no(cert_manager)),
            g.certificate_job),
    Overlay(G, 1, "customer-provided-merge-sas-certframe-configmap", tls, g.certframe_config),

    Overlay(R, 1, "consul-ui", on("CONSUL_ENABLE_LOADBALANCER"), g.consul_service),
    Overlay(R, 1, "overlays/internal-elasticsearch", search),
    Overlay(T, 1, "overlays/internal-elasticsearch/internal-elasticsearch-transformer.yaml", search),
    Overlay(T, 55, "overlays/internal-elasticsearch/sysctl-transformer.yaml", search),
    Overlay(T, 49, "sas-storageclass", make=g.storage_classes),
    Overlay(T, 1, "cas-add-nfs-mount", nfs, g.cas_mounts),
    Overlay(T, 1, "compute-server-add-nfs-mount", nfs, g.compute_mounts),
    Overlay(T, 1, "launcher-nfs-mount", nfs, lambda r: patch(
        "launcher-nfs-mount", g.LAUNCHER_TEMPLATES,
        add("/metadata/annotations/launcher.sas.com~1nfs-server", r.settings.V4_CFG_RWX_FILESTORE_ENDPOINT))),

    _zones("RABBITMQ", ".*rabbitmq.*", {_NAME: "sas-rabbitmq-server"}),
    _zones("CONSUL", "sas-consul-server", {"app": "sas-consul-server"}),
    _zones("REDIS", "sas-redis-server", {_NAME: "sas-redis-server"}),
    Overlay(T, 1, "opendistro-zone-distribution", zoned("OPENDISTRO"), g.search_zones),
    _zones("WORKLOAD_ORCHESTRATOR", "sas-workload-orchestrator", {_NAME: "sas-workload-orchestrator"}),
    _zones("DATA_AGENT", "sas-data-agent-server-colocated", {_NAME: "sas-data-agent-server-colocated"}),
    Overlay(T, 52, "stateless-zone-distribution", both(zoned("STATELESS"), highly_available), g.stateless_zones),

    Overlay(T, 90, "overlays/cas-server/require-cas-label.yaml", both(minimal, cas)),
    Overlay(T, 90, "overlays/scaling/single-replica/transformer.yaml", minimal),
    Overlay(T, 51, "overlays/scaling/ha/enable-ha-transformer.yaml", highly_available),
    Overlay(R, 1, f"{_ORCHESTRATOR}/cluster-role", both(with_orchestrator, has(f"{_ORCHESTRATOR}/cluster-role"))),
    Overlay(R, 1, _ORCHESTRATOR, both(with_orchestrator, no(has(f"{_ORCHESTRATOR}/cluster-role")))),
    Overlay(R, 1, f"{_ORCHESTRATOR}-server/cluster-role",
            both(with_orchestrator, has(f"{_ORCHESTRATOR}-server/cluster-role"))),
    Overlay(T, 1, f"overlays/{_DISABLE}", both(without_orchestrator, has(f"overlays/{_DISABLE}"))),
    Overlay(T, 1, f"examples/{_DISABLE}", both(without_orchestrator, no(has(f"overlays/{_DISABLE}")))),
    Overlay(T, 61, "schedule-start-stop",
            lambda r: r.settings.V4_CFG_VIYA_START_SCHEDULE or r.settings.V4_CFG_VIYA_STOP_SCHEDULE, g.schedules),
    # Without a timestamp, which would make every run a change.
    Overlay(R, 1, BUILD_INFO, make=lambda r: new_object(
        "v1", "ConfigMap", BUILD_INFO, data={"deployment-tooling": OUR_TOOLING})),
    Overlay(T, 110, "as-found", lambda r: r.as_found, lambda r: list(r.as_found)),
)


def _for_server(role: str) -> tuple[Overlay, ...]:
    def shipped(r: Recipe) -> bool:
        return role in postgres.SHIPPED

    def extra(r: Recipe) -> bool:
        return role != "default"

    external = no(internal)
    return (
        Overlay(R, 1, f"cloud-sql-proxy-{role}-instance", lambda r: role in r.settings.proxied_servers,
                lambda r: postgres.cloud_sql_proxy(r, role)),
        Overlay(R, 1, f"overlays/postgres/{role}", both(extra, lambda r: internal(r) or role in postgres.SHIPPED)),
        Overlay(C, 1, f"components/crunchydata/internal-{role}", both(extra, internal)),
        Overlay(T, 1, f"{role}-crunchy-storage-transformer", both(shipped, internal),
                lambda r: postgres.storage(r, role)),
        Overlay(T, 1, f"{role}-dataserver-transformer", both(shipped, external),
                lambda r: postgres.data_server_patch(r, role)),
        Overlay(G, 1, f"postgres-{role}-secrets", both(shipped, external), lambda r: postgres.login_secret(r, role)),
        Overlay(R, 1, f"platform-postgres-{role}-dataserver", both(no(shipped), external),
                lambda r: postgres.extra_data_server(r, role)),
    )
# fmt: on


def chosen_overlays(r: Recipe) -> list[Overlay]:
    rows = list(_BEFORE_POSTGRES)
    for role in r.settings.servers:
        rows += _for_server(role)
    rows += _AFTER_POSTGRES
    return sorted((row for row in rows if row.when(r)), key=lambda row: row.priority)
