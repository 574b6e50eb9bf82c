"""Removes the baseline, but for what someone else installed and what claims still need."""

from __future__ import annotations

import re

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, dig, entries, new_object
from ...module_utils._base.words import some
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._engine import Options
from ...module_utils._kube import kinds, managed_fields
from ...module_utils._kube.dependents import Dependents
from .._live.releases import Place, is_labelled
from .._live.site import at_live_site
from .._runs import Run
from .._settings.model import Settings
from .._settings.table import SETTINGS
from .._viya.installed import viya_namespaces
from . import live_classes, steps
from .charts import CONTROLLERS, EBS, NFS
from .facts import BaselineFacts, gather_facts, place_of
from .parts import absent_releases, class_parts, deploy
from .storage_classes import DEFAULT_CLASS, EBS_DRIVER, NFS_DRIVER, is_default, own_classes

_LEFT_BY_CHARTS = re.compile(r"kube-root-ca\.crt|.*-(webhook-ca|admission)|(contour|envoy)cert")
_CLASS_WRITERS = ("convoy", "OpenAPI-Generator")  # we, and viya4-deployment through kubernetes.core
_DRIVERS = {NFS_DRIVER: NFS, EBS_DRIVER: EBS}
_PROVISIONERS_OF_V8 = [("nfs-client", f"nfs-subdir-external-provisioner-{name}") for name in ("sas", "pg-storage")]


def uninstall(run: Run) -> None:
    settings = run.settings
    settings.require_sound(only=tuple(name for name in SETTINGS if name.endswith("_NAMESPACE")))
    # A dry run has not removed the Viya that the same play would have removed first.
    gone = {settings.NAMESPACE} if run.check_mode and "viya" in settings.components else set()
    with run.cluster() as cluster:
        if users := viya_namespaces(cluster) - gone:
            raise ConvoyError(
                f"The baseline was not removed: the Viya in {some(sorted(users))} depends on it.",
                "Uninstall that first.",
            )
        run = at_live_site(run, cluster)
        settings = run.settings
        facts = gather_facts(cluster, settings)
    places = _our_releases(run, facts)
    classes = {obj["metadata"]["name"]: obj for obj in own_classes(settings) if _is_ours(facts, obj)}
    for name, live in facts.classes.items():
        users_left = [str(user) for user in facts.class_users.get(name, ()) if user.namespace not in gone]
        needed = [place for place in places if place in _releases_behind(live, settings, facts)]
        if users_left and (needed or name in classes):
            stay = [f"the StorageClass {name}", *(f"the release {'/'.join(place)}" for place in needed)]
            run.warnings.append(f"Kept for {some(users_left)}: {' and '.join(stay)}. Delete those, and run this again.")
            places = [place for place in places if place not in needed]
            classes.pop(name, None)
    deploy(run, "Components", [*absent_releases(run, places), *class_parts(classes.values(), absent=True)])
    if "gp2" in facts.classes and any(is_default(facts.classes[name]) for name in classes):
        steps.annotate_classes(run, ["gp2"], {DEFAULT_CLASS: "true"})
    remove_if_empty(run, list(dict.fromkeys(namespace for namespace, _name in places)))


def _our_releases(run: Run, facts: BaselineFacts) -> list[Place]:
    settings = run.settings
    run.warnings.extend(
        f"{'/'.join(place_of(chart, settings))} stays: {why}."
        for chart, why in facts.foreign.items()
        if chart.wanted(settings)
    )
    # Without our label, a release is known only by its values; so the settings must ask for it as well.
    places = [place_of(chart, settings) for chart in facts.installed if chart.wanted(settings)]
    places += [place for place in _PROVISIONERS_OF_V8 if place in facts.revisions and NFS.wanted(settings)]
    places += [place for place, found in facts.revisions.items() if is_labelled(found) and place not in places]
    is_left = settings.baseline_ingress_controller is False
    return [place for place in places if not (is_left and place in (place_of(one, settings) for one in CONTROLLERS))]


def _releases_behind(live: Object, settings: Settings, facts: BaselineFacts) -> list[Place | None]:
    """The release that made a class, that of its driver, and any that would delete it by its name."""
    charts = [
        chart
        for driver, chart in _DRIVERS.items()
        if live["provisioner"] == driver or live["metadata"]["name"] in facts.listed_classes(chart)
    ]
    return [live_classes.release_of(live), *(place_of(chart, settings) for chart in charts)]


def _is_ours(facts: BaselineFacts, wanted: Object) -> bool:
    live = facts.classes.get(wanted["metadata"]["name"], {})
    writers = {manager.name for manager in managed_fields.holders(live, ("provisioner",))}
    return live.get("provisioner") == wanted["provisioner"] and not writers.isdisjoint(_CLASS_WRITERS)


def remove_if_empty(run: Run, namespaces: list[str]) -> None:
    with run.cluster() as cluster:
        empty = [new_object("v1", "Namespace", name) for name in namespaces if _is_left_empty(cluster, name)]
    if empty:
        run.remove("Namespaces", empty, options=Options(timeout=600))


def _is_left_empty(cluster: Cluster, name: str) -> bool:
    """Whether Helm created the namespace, and it holds nothing but what charts leave behind."""
    client = cluster.client
    labels = dig(client.find(kinds.NAMESPACES.path(name=name)), "metadata", "labels")
    is_made_by_helm = dig(labels, "name") == name  # Helm labels a namespace that it creates with its name
    if not is_made_by_helm or name.startswith("kube-"):
        return False
    pods = [pod for pod in reads.list_all(client, kinds.PODS, name) if not entries(pod, "metadata", "ownerReferences")]
    stored = []
    for kind in (kinds.SECRETS, kinds.CONFIG_MAPS):
        stored += reads.list_all(client, kind, name, metadata_only=True)
    users = [obj for obj in stored if not _LEFT_BY_CHARTS.fullmatch(obj["metadata"]["name"])]
    others = (kinds.DEPLOYMENTS, kinds.STATEFUL_SETS, kinds.DAEMON_SETS)
    if pods or any(reads.list_all(client, kind, name, metadata_only=True) for kind in others):
        return False
    return not users and not Dependents(cluster).inside(new_object("v1", "Namespace", name))[0]
