"""Compares a site with the others of its play and its fleet. A vars file that was copied often keeps too much."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, failure, or_passed, skipped, unknown, waivable
from ...module_utils._base.words import count
from ...module_utils._cluster.connection import resolve
from .._settings.model import Settings
from .._settings.table import SERVERS
from .view import SiteView

CHECK = "inputs.other_sites"


def other_sites(site: SiteView) -> list[Finding]:
    own = site.settings
    if not own.others:
        return [skipped("There is no other site.")]
    return or_passed(
        _clashes(own), f"It shares no host name, database or folder with {count(len(own.others), 'other site')}."
    )


def _clashes(own: Settings) -> Iterator[Finding]:
    for name, other in own.others.items():
        if isinstance(other, ConvoyError):
            yield unknown(f"It could not be compared with the site {name}: {other.problem}", other.next_step)
        elif other.NAMESPACE and _place(other) == _place(own):
            if other.V4_CFG_INGRESS_FQDN and _exclusive(own) != _exclusive(other):
                problem = (
                    f"The site {name} is in the namespace {own.NAMESPACE} of this cluster too, with other settings."
                )
                yield waivable(failure(problem, "Give each its own NAMESPACE or KUBECONFIG."), CHECK)
        elif other.NAMESPACE:
            for what, variable in sorted(_exclusive(own) & _exclusive(other)):
                problem = f"The site {name} has {what} too, and two Viyas cannot share that."
                yield waivable(failure(problem, f"Give each its own {variable}."), CHECK)


def _place(settings: Settings) -> tuple[str, str]:
    """Two hosts of an inventory may stand for one Viya."""
    try:
        return resolve(settings.connection, settings.env).server, settings.NAMESPACE
    except ConvoyError:
        return settings.CLUSTER_NAME, settings.NAMESPACE


def _exclusive(settings: Settings) -> set[tuple[str, str]]:
    """What a Viya must have to itself, in words, each with its variable."""
    found = [(f"the deploy folder {settings.deploy_dir}", "CLUSTER_NAME or DEPLOY_DIR")]
    if host := settings.V4_CFG_INGRESS_FQDN.lower():
        port = settings.V4_CFG_DEPLOYMENT_URL_PORT
        found.append((f"the host name {host}{'' if port in (':443', ':80') else port}", "V4_CFG_INGRESS_FQDN"))
    for role, server in settings.external_servers.items():
        is_proxied = role in settings.proxied_servers
        where = (
            server["connection_name"] if is_proxied else server["fqdn"] and f"{server['fqdn']}:{server['server_port']}"
        )
        if where:
            found.append((f"the database {server['database']} on {where.lower()}", f"server or database in {SERVERS}"))
    return set(found)
