"""Checks of the machine that runs the play."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from ...module_utils._base import programs
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, failure, passed, skipped, unknown, warning
from ...module_utils._base.objects import dig
from ...module_utils._cluster.connection import Connection, resolve
from ...module_utils._helm.program import OLDEST as OLDEST_HELM
from .._baseline.charts import wanted_charts
from .._versions.minors import minor_text, numbers, parse_minor
from .view import NotChecked, SiteView


class _Versioned(NamedTuple):
    arguments: list[str]  # that make the program print its version
    pattern: str  # finds the version in that output
    oldest: str


_VERSIONS = {
    "helm": _Versioned(["version", "--short"], r"v(\d+\.\d+)", ".".join(map(str, OLDEST_HELM))),
    "kustomize": _Versioned(["version"], r"v(\d+\.\d+)", "4.5"),
    "kubectl": _Versioned(["version", "--client", "--output=json"], r'"gitVersion": *"v(\d+\.\d+)', "1.24"),
}
_PRIVATE_NAMES = re.compile(r"^[^.]+$|\.(internal|local|svc|lan)$|\.privatelink\.")


def _version(site: SiteView, name: str, path: str) -> str:
    arguments, pattern, _oldest = _VERSIONS[name]
    output = site.once(path, lambda: programs.run([path, *arguments], site.settings.env, 10, name))
    match = re.search(pattern, output.decode(errors="replace"))
    return match[1] if match else ""


def _needs(site: SiteView) -> Iterator[tuple[tuple[str, ...], str]]:
    """Programs of which one must be there, and what for."""
    settings = site.settings
    if site.will_run("baseline") and (wanted_charts(settings) or settings.baseline_extra_releases):
        yield ("helm",), "the baseline's charts"
    if site.will_run("viya"):
        yield ("kustomize", "kubectl"), "building Viya's manifest"
    if site.will_run("viya") and settings.DEPLOY:
        if settings.viya_method == "orchestration":
            yield ("docker", "podman"), "sas-orchestration deploy"
        if settings.proxied_servers:
            yield ("gcloud",), "the Cloud SQL proxy's IAM binding"
        if settings.uses_jump_server:
            yield ("ssh",), "the jump server"


def needed_programs(site: SiteView) -> Iterator[Finding]:
    for names, purpose in _needs(site):
        yield _one_of(site, names, purpose)


def _one_of(site: SiteView, names: tuple[str, ...], purpose: str) -> Finding:
    for name in names:
        if path := programs.find(name, site.settings.env):
            return _judge_program(site, name, path, purpose)
    return failure(f"{' or '.join(names)} is needed for {purpose}, and is not on this host's PATH.", "Install it here.")


def _judge_program(site: SiteView, name: str, path: str, purpose: str) -> Finding:
    if name not in _VERSIONS:
        return passed(f"{name} is there.")
    try:
        version = _version(site, name, path)
    except ConvoyError as error:
        return failure(error.problem, f"Repair or replace {path}.")
    oldest = _VERSIONS[name].oldest
    if not version:
        return unknown(f"{path} does not tell its version.", f"Make sure that it is {oldest} or later.")
    if numbers(version) < numbers(oldest):
        return failure(f"{path} is version {version}, which is too old for {purpose}.", f"Install {oldest} or later.")
    return passed(f"{name} {version} is there.")


def _connection(site: SiteView) -> Connection:
    if not site.needs_cluster:
        raise NotChecked(skipped("DEPLOY is false."))
    try:
        return resolve(site.settings.connection, site.settings.env)
    except ConvoyError:
        raise NotChecked(unknown("There is no usable kubeconfig.")) from None


def proxy(site: SiteView) -> Finding:
    connection = _connection(site)
    host = urlsplit(connection.server).hostname or ""
    if connection.proxy is None:
        return passed("API traffic takes no proxy.")
    try:
        private = not ipaddress.ip_address(host).is_global
    except ValueError:
        private = bool(_PRIVATE_NAMES.search(host))
    route = f"API traffic to {host} goes through the proxy {connection.proxy.url}"
    if site.connected is None or (private and not connection.context.cluster.get("proxy-url")):
        return warning(
            f"{route}, which may be the wrong way.", f"If the cluster is reached directly, add {host} to NO_PROXY."
        )
    return passed(f"{route}.")


def credential_plugin(site: SiteView) -> Finding:
    if site.settings.viya_method != "orchestration":
        return skipped("sas-orchestration deploy is not used.")
    if command := dig(_connection(site).context.user, "exec", "command"):
        fix = "Use a kubeconfig with a token or a certificate, or deploy with the operator."
        return failure(f"The kubeconfig runs {command}, which the sas-orchestration image does not have.", fix)
    return passed("The kubeconfig works inside a container.")


def kubectl_skew(site: SiteView) -> Finding:
    path = programs.find("kubectl", site.settings.env)
    if not path:
        return skipped("This host has no kubectl, and the roles need none.")
    client, server = parse_minor(_version(site, "kubectl", path)), site.minor
    both = f"This host's kubectl is {minor_text(client)} and the server {minor_text(server)}"
    if abs(client - server) > 1:
        return warning(
            f"{both}, more than one minor apart.", "The roles do not mind, but viya4-deployment and you may."
        )
    return passed(f"{both}.")
