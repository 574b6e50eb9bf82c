"""Checks that reach out from this host.

The cluster may reach what this host cannot, so an address that does not answer is only a warning.
"""

from __future__ import annotations

import re
import socket
import ssl
import struct
from collections.abc import Iterator

from ...module_utils._base import programs
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, Level, failure, passed, skipped, unknown, warning
from ...module_utils._base.objects import Object, dig
from ...module_utils._base.words import some
from ...module_utils._cluster.transport import describe
from ...module_utils._kube.kinds import STORAGE_CLASSES
from .._baseline.charts import NFS
from .._baseline.storage_classes import SHARED_CLASS, shared_class_values
from .._live.host_names import addresses_of
from .certificate_checks import trusted_text
from .image_registry import LoginRefused, Registry
from .view import PROBE_SECONDS, NotChecked, SiteView

_START_TLS = struct.pack("!II", 8, 80877103)  # PostgreSQL's SSLRequest
_DEMANDS_TLS = re.compile("no encryption|SSL off|SSL connection is required")
_PROBES = "Set preflight_probes: true to try it from a Pod."


def address_of(host: str) -> str | None:
    return next(iter(addresses_of(host)), None)


def host_name(site: SiteView) -> Finding:
    host = site.settings.V4_CFG_INGRESS_FQDN
    if not host:
        return unknown("V4_CFG_INGRESS_FQDN is not set.")
    if address := address_of(host):
        return passed(f"{host} resolves to {address}.")
    return warning(
        f"{host} does not resolve on this host.", "Point it at the ingress's load balancer once that exists."
    )


def _reachable_servers(site: SiteView) -> dict[str, Object]:
    settings = site.settings
    servers = {
        role: server
        for role, server in settings.external_servers.items()
        if server["fqdn"] and role not in settings.proxied_servers
    }
    if not servers:
        raise NotChecked(skipped("No external PostgreSQL is reached directly."))
    return servers


def postgres_certificates(site: SiteView) -> Iterator[Finding]:
    for server in _reachable_servers(site).values():
        where = f"PostgreSQL at {server['fqdn']}:{server['server_port']}"
        if not server["ssl_enforcement_enabled"]:
            yield skipped(f"{where} is used without TLS.")
            continue
        try:
            yield _handshake(site, server, where)
        except OSError as error:
            yield warning(
                f"{where} cannot be reached from this host ({describe(error)}), so its CA was not checked.", _PROBES
            )


def _handshake(site: SiteView, server: Object, where: str) -> Finding:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.load_default_certs()  # Viya trusts the public CAs too
    if "BEGIN CERTIFICATE" in (own := trusted_text(site)):
        context.load_verify_locations(cadata=own.encode("ascii", "ignore").decode())
    address = address_of(server["fqdn"])
    if address is None:
        raise OSError("the name does not resolve")
    with socket.create_connection((address, server["server_port"]), PROBE_SECONDS) as plain:
        plain.sendall(_START_TLS)
        answer = plain.recv(1)
        if answer not in (b"S", b"N"):
            raise OSError("what answers there is not PostgreSQL")
        if answer == b"N":
            return failure(f"{where} does not offer TLS.", "Turn it on there, or set ssl_enforcement_enabled: false.")
        try:
            context.wrap_socket(plain, server_hostname=server["fqdn"]).close()
        except ssl.SSLCertVerificationError as error:
            fix = "Put its CA (on AWS, the RDS bundle) into the folder V4_CFG_TLS_TRUSTED_CA_CERTS."
            return failure(f"The certificate of {where} does not chain to a trusted CA ({error.verify_message}).", fix)
    return passed(f"The certificate of {where} chains to a trusted CA.")


def databases(site: SiteView) -> Iterator[Finding]:
    servers = _reachable_servers(site)
    psql = programs.find("psql", site.settings.env)
    if not site.release.is_from("2024.06"):
        raise NotChecked(skipped("This release creates its database itself."))
    for server in servers.values():
        name = f"The database {server['database']} on {server['fqdn']}"
        create = "Create it: from 2024.06 Viya no longer does."
        if not psql:
            yield unknown(f"{name} must exist, and there is no psql here to look.", create)
            continue
        env = {
            **site.settings.env,
            "PGHOST": str(server["fqdn"]),
            "PGPORT": str(server["server_port"]),
            "PGUSER": str(server["admin"]),
            "PGPASSWORD": str(server["password"]),
            "PGDATABASE": str(server["database"]),
            "PGCONNECT_TIMEOUT": "3",
            "PGSSLMODE": "require" if server["ssl_enforcement_enabled"] else "disable",  # as Viya will connect
            "PGGSSENCMODE": "disable",
            "LC_ALL": "C",
        }
        try:
            programs.run([psql, "--no-psqlrc", "--no-password", "--command=select 1"], env, 2 * PROBE_SECONDS, "psql")
        except ConvoyError as error:
            said = error.said if isinstance(error, programs.ProgramFailed) else ""
            if "database" in said and "does not exist" in said:
                yield failure(f"{name} does not exist.", create)
            elif "password authentication failed" in said:
                yield failure(f"{name} refuses the login of {server['admin']}.", "Correct admin and password.")
            elif "server does not support SSL" in said:
                yield failure(f"{name} offers no TLS.", "Turn it on there, or set ssl_enforcement_enabled: false.")
            elif not server["ssl_enforcement_enabled"] and _DEMANDS_TLS.search(said):
                yield failure(f"{name} refuses this login without TLS.", "Set ssl_enforcement_enabled: true.")
            else:
                yield unknown(
                    f"{name} could not be looked for. {error.problem}", f"Check fqdn and server_port. {_PROBES}"
                )
        else:
            yield passed(f"{name} exists.")


def mirror(site: SiteView) -> Finding:
    settings = site.settings
    if not settings.mirrored:
        return skipped("No mirror is used.")
    assets, name = site.assets, settings.V4_CFG_CR_HOST
    login = (settings.V4_CFG_CR_USER, settings.V4_CFG_CR_PASSWORD) if settings.V4_CFG_CR_USER else None
    try:
        secure = not settings.V4_CFG_CR_URL.startswith("http://")
        lacking = Registry(name, secure, login, settings.env).lacking(list(assets.images.values()))
    except LoginRefused:
        level = Level.FAIL if login else Level.UNKNOWN  # the nodes may have a login of their own
        return Finding(
            level,
            f"The mirror {name} refuses {'the login' if login else 'to be read without a login'}.",
            "Check V4_CFG_CR_USER and V4_CFG_CR_PASSWORD.",
        )
    except ConvoyError as error:
        return warning(f"The mirror {name} could not be asked from this host: {error}.", _PROBES)
    if lacking:
        message = (
            f"The mirror {name} lacks {len(lacking)} of the {len(assets.images)} images of build {assets.build}: "
            f"{some(lacking, 2)}."
        )
        return failure(message, "Mirror this build, or give the assets of the build that was mirrored.")
    return passed(f"The mirror {name} has all {len(assets.images)} images.")


def warehouse(site: SiteView) -> Finding:
    settings = site.settings
    offline = settings.viya_method == "apply" or (
        settings.viya_method == "orchestration" and settings.V4_CFG_BELOW_THE_LINE
    )
    if offline:
        return skipped("The warehouse is not needed.")
    if not settings.mirrored:
        return skipped("Only a mirror suggests that SAS's warehouse is out of reach.")
    if settings.V4_CFG_REPOSITORY_WAREHOUSE:
        return passed("A repository warehouse is named beside the mirror.")
    message = (
        "A mirror registry is not enough for the operator: Pods must also reach SAS's warehouse, ses.sas.download."
    )
    return warning(message, f"Allow that, set V4_CFG_REPOSITORY_WAREHOUSE, or use viya_method: apply. {_PROBES}")


def _share(site: SiteView) -> str:
    """That of the class which exists, or else of the one to come."""
    classes = site.objects(STORAGE_CLASSES) if site.connected else []
    live = next((obj for obj in classes if obj["metadata"]["name"] == SHARED_CLASS), None)
    return str(dig(live, "parameters", "share") or shared_class_values(site.settings)["parameters"]["share"])


def nfs_paths(site: SiteView) -> Finding:
    settings = site.settings
    if not settings.V4_CFG_RWX_FILESTORE_ENDPOINT:
        return skipped("No NFS server is given.")
    paths = list(settings.shared_folders.values())
    if NFS.wanted(settings):
        paths.append(_share(site))
    mounts = f"Pods will mount {some(paths)} from {settings.V4_CFG_RWX_FILESTORE_ENDPOINT}"
    if settings.uses_jump_server:
        return passed(f"{mounts}; the folders for data and homes are made through the jump server.")
    return warning(f"{mounts}, and nothing here makes those folders.", f"Make sure that they exist. {_PROBES}")
