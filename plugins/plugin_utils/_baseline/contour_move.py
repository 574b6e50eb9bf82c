"""The last stage of the move from ingress-nginx to Contour: removes the old controller, and nothing else.

Its load balancer's address cannot be had back. So each earlier stage is checked first, and one that cannot be checked
stops the removal until it is waived.
"""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, failure, waivable
from ...module_utils._base.objects import Object, dig, entries, new_object, ref_of
from ...module_utils._base.words import some
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.discovery import Resource
from ...module_utils._engine import Input, Options
from ...module_utils._kube.kinds import INGRESS_CLASSES
from .._live.host_names import addresses_of
from .._live.site import DOOR, Live, resolve
from .._runs import Run
from .._settings.model import Settings
from .._settings.table import SETTINGS
from .._viya.installed import viya_namespaces
from .._viya.readiness import ROOT_PROXY
from . import live_classes, removal
from .charts import CONTOUR, NGINX
from .facts import BaselineFacts, gather_facts, place_of
from .parts import absent_releases, deploy

CHECKS = ("move.contour", "move.viya", "move.ingresses", "move.name")
_INGRESSES = Resource("networking.k8s.io/v1", "Ingress", "ingresses", True)
_READ = ("V4_CFG_INGRESS_TYPE", "V4_CFG_INGRESS_FQDN", *(name for name in SETTINGS if name.startswith(NGINX.prefix)))


def remove_old_controller(run: Run) -> None:
    run.settings.require_sound(only=_READ)
    with run.cluster() as cluster:
        run = run.at(resolve(run.settings, Live(cluster)))
        settings = run.settings
        facts = gather_facts(cluster, settings)
        place = place_of(NGINX, settings)
        namespace, name = place
        if place not in facts.revisions:
            run.notes.append(f"There is no Helm release {'/'.join(place)}.")
            return
        if NGINX in facts.foreign:
            raise ConvoyError(
                f"The Helm release {'/'.join(place)} stays: {facts.foreign[NGINX]}.",
                f"If it may go, run: helm uninstall {name} --namespace {namespace}",
            )
        resource = cluster.discovery.find_in_group("projectcontour.io", "HTTPProxy")
        proxies = reads.list_all(cluster.client, resource, "") if resource else []
        roots = [proxy for proxy in proxies if proxy["metadata"]["name"] == ROOT_PROXY]
        stages = (
            _contour(resource),
            _viya(settings, cluster, proxies),
            _ingresses(cluster, place),
            _names(settings, facts, roots),
        )
        found = []
        for check, stage in zip(CHECKS, stages, strict=True):
            found += [waivable(finding, check) for finding in stage]
    run.heed(found)
    for root in roots:
        named = new_object(root["apiVersion"], root["kind"], ROOT_PROXY, {"namespace": root["metadata"]["namespace"]})
        run.wait("Viya's front door", Input(named), Options(timeout=0))
    deploy(run, "Releases", absent_releases(run, [place]))
    removal.remove_if_empty(run, [namespace])


def _contour(proxies: Resource | None) -> Iterator[Finding]:
    if proxies is None:
        yield failure(
            "Stage 1 is not done: Contour is not installed.", "Run deploy with --tags baseline,contour,install."
        )


def _viya(settings: Settings, cluster: Cluster, proxies: list[Object]) -> Iterator[Finding]:
    fix = "Set V4_CFG_INGRESS_TYPE: contour, and run deploy with --tags baseline,viya,install."
    moved = {proxy["metadata"]["namespace"] for proxy in proxies if proxy["metadata"]["name"] in (ROOT_PROXY, DOOR)}
    if behind := sorted(viya_namespaces(cluster) - moved):
        yield failure(f"Stage 2 is not done: the Viya in {some(behind)} has no routes for Contour.", fix)
    elif "V4_CFG_INGRESS_TYPE" in settings.given and settings.V4_CFG_INGRESS_TYPE == "ingress":
        name = settings.named("V4_CFG_INGRESS_TYPE")
        yield failure(f"Stage 2 is not done: {name} is ingress, so the next deploy would bring it back.", fix)


def _ingresses(cluster: Cluster, place: tuple[str, str]) -> Iterator[Finding]:
    """One without a class may be served by it too, as the default or by its settings."""
    classes = reads.list_all(cluster.client, INGRESS_CLASSES, "")
    its_own = {obj["metadata"]["name"] for obj in classes if live_classes.release_of(obj) == place}
    users = []
    for ingress in reads.list_all(cluster.client, _INGRESSES, ""):
        annotated = dig(ingress, "metadata", "annotations", "kubernetes.io/ingress.class")
        if (annotated or dig(ingress, "spec", "ingressClassName")) in (None, *its_own):
            users.append(str(ref_of(ingress)))
    if users:
        yield failure(f"ingress-nginx may still serve {some(users, 5)}.", "Give each another class, or delete it.")


def _names(settings: Settings, facts: BaselineFacts, roots: list[Object]) -> Iterator[Finding]:
    hosts = {dig(root, "spec", "virtualhost", "fqdn") for root in roots}
    hosts.add(settings.V4_CFG_INGRESS_FQDN)
    hosts -= {"", None}
    old, new = _published(facts.balancers[NGINX]), _published(facts.balancers[CONTOUR])
    old_addresses, new_addresses = _resolved(old), _resolved(new)
    target = some(new) or "the address of Contour's Envoy Service"
    if not hosts:
        yield failure("Stage 3 cannot be checked: Viya's host name is not known.", "Set V4_CFG_INGRESS_FQDN.")
    for host in sorted(hosts):
        addresses = set(addresses_of(host))
        if addresses & old_addresses:
            problem = f"Stage 3 is not done: {host} still leads to ingress-nginx, at {some(old)}."
        elif not addresses & new_addresses:
            seen = f"resolves to {some(sorted(addresses))}" if addresses else "does not resolve"
            problem = f"Stage 3 cannot be checked: on this host {host} {seen}, which is not Contour's address."
        else:
            continue
        yield failure(problem, f"Point it at {target}, and wait until the old answer has left all caches.")


def _published(services: list[Object]) -> list[str]:
    """The addresses or host names of the Services' load balancers."""
    names = []
    for service in services:
        for point in entries(service, "status", "loadBalancer", "ingress"):
            names.append(point.get("ip") or point.get("hostname", ""))
    return names


def _resolved(names: list[str]) -> set[str]:
    addresses: set[str] = set()
    for name in names:
        addresses.update(addresses_of(name))
    return addresses
