"""Live probes: small Pods and a claim that try what Viya will need, and are removed again."""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from ...module_utils._base.deadline import Deadline
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, Level, is_named, passed, skipped, unknown, warning
from ...module_utils._base.marks import PROBE_LABEL
from ...module_utils._base.objects import Object, dig, new_object
from ...module_utils._base.reasons import Reason
from ...module_utils._engine import CauseReport, Options, Report, Status
from ...module_utils._kube import kinds
from .._manifests import load
from .._runs import BatchFailed
from .view import NotChecked, SiteView


class Probe(NamedTuple):
    id: str
    goal: str  # completes "A Pod can ..."
    fix: str
    command: list[str]
    volume: Object | None = None
    level: Level = Level.FAIL


def _reach(check: str, what: str, host: str, port: int, fix: str, level: Level = Level.FAIL) -> Probe:
    return Probe(
        check, f"reach {what} at {host}:{port}", fix, ["nc", "-w", "5", host, str(port), "-e", "true"], level=level
    )


def _reach_url(check: str, what: str, url: str, fix: str, level: Level) -> Probe:
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        port = parts.port or (80 if parts.scheme == "http" else 443)
    except ValueError:
        raise NotChecked(unknown(f"The address of {what} is not a URL.", "Correct it.")) from None
    return _reach(check, what, parts.hostname or "", port, fix, level)


def _wanted(site: SiteView, claim: str | None) -> Iterator[Probe]:
    settings = site.settings
    if claim:
        goal = f"write to a ReadWriteMany claim of class {settings.V4_CFG_STORAGECLASS}"
        yield Probe(
            "probes.claim",
            goal,
            "Repair the class or its driver.",
            ["touch", "/probe/probe"],
            {"persistentVolumeClaim": {"claimName": claim}},
        )
    are_made_by_hand = settings.V4_CFG_RWX_FILESTORE_ENDPOINT and not settings.uses_jump_server
    if are_made_by_hand:
        for name, path in settings.shared_folders.items():
            nfs = {"server": settings.V4_CFG_RWX_FILESTORE_ENDPOINT, "path": path}
            fix = f"Make that folder, or set V4_CFG_RWX_FILESTORE_{name.upper()}_PATH."
            yield Probe("probes.nfs", f"mount {nfs['server']}:{path}", fix, ["true"], {"nfs": nfs})
    # Nodes pull images, and may have a proxy that Pods lack.
    yield _reach_url(
        "probes.registry",
        "the registry",
        settings.V4_CFG_CR_URL,
        "Open the way, unless the nodes use a proxy.",
        Level.WARN,
    )
    if settings.viya_method == "operator":
        fix = "Open the way, set V4_CFG_REPOSITORY_WAREHOUSE, or use viya_method: apply."
        yield _reach_url(
            "probes.warehouse",
            "the warehouse",
            settings.V4_CFG_REPOSITORY_WAREHOUSE or "ses.sas.download",
            fix,
            Level.FAIL,
        )
    for role, server in settings.external_servers.items():
        if server["fqdn"] and role not in settings.proxied_servers:
            yield _reach(
                "probes.database",
                "PostgreSQL",
                server["fqdn"],
                server["server_port"],
                "Let the cluster through its firewall.",
            )


def _pod(name: str, probe: Probe, image: str) -> Object:
    mounts, volumes = [], []
    if probe.volume:
        mounts.append({"name": "probe", "mountPath": "/probe"})
        volumes.append({"name": "probe", **probe.volume})
    [pod] = load(
        "probe-pod.yml",
        name=name,
        labels={PROBE_LABEL: "true"},
        image=image,
        command=probe.command,
        mounts=mounts,
        volumes=volumes,
    )
    return pod


def live_probes(site: SiteView) -> list[Finding]:
    settings = site.settings
    if not settings.preflight_probes:
        raise NotChecked(skipped("preflight_probes is off."))
    if site.run.check_mode:
        raise NotChecked(skipped("Check mode creates nothing."))
    stem = f"convoy-probe-{secrets.token_hex(3)}"
    # In Viya's own namespace if there is one, since its network policies and quotas will apply to Viya.
    needs_namespace = not site.cluster.client.find(kinds.NAMESPACES.path(name=site.namespace))
    has_class = settings.V4_CFG_STORAGECLASS in [obj["metadata"]["name"] for obj in site.objects(kinds.STORAGE_CLASSES)]
    probes = {}
    for number, probe in enumerate(_wanted(site, stem if has_class else None)):
        if not is_named(probe.id, settings.preflight_skip):
            probes[f"{stem}-{number}"] = probe
    objects = [_pod(name, probe, settings.preflight_probe_image) for name, probe in probes.items()]
    if any(probe.id == "probes.claim" for probe in probes.values()):
        spec = {
            "accessModes": ["ReadWriteMany"],
            "storageClassName": settings.V4_CFG_STORAGECLASS,
            "resources": {"requests": {"storage": "1Gi"}},
        }
        objects.append(new_object("v1", "PersistentVolumeClaim", stem, {"labels": {PROBE_LABEL: "true"}}, spec=spec))
    if needs_namespace:
        objects.append(new_object("v1", "Namespace", stem, {"labels": {PROBE_LABEL: "true"}}))
    findings = []
    if not has_class:
        message = f"The StorageClass {settings.V4_CFG_STORAGECLASS} does not exist yet."
        findings.append(unknown(message)._replace(id="probes.claim"))
    run = replace(site.run.aside(), progress=site.run.progress)
    namespace, finished = (
        stem if needs_namespace else site.namespace,
        [{"kind": "Pod", "ready": "status.phase == 'Succeeded'"}],
    )
    options = Options(timeout=settings.preflight_probe_timeout, wait_rules=finished, fail_fast=False, keep_going=True)
    try:
        result = run.apply("The probes", objects, namespace, options)
        findings += [_finding(probe, name, result) for name, probe in probes.items()]
        _release_volume(site, result)
    finally:
        try:
            run.remove("The probes", objects, namespace, Options(timeout=60))
        except BatchFailed as failure:
            findings.append(
                warning(
                    f"The probes could not all be removed. {failure}", f"Delete what has the label {PROBE_LABEL}."
                )._replace(id="probes")
            )
    return findings


def _finding(probe: Probe, name: str, result: Report) -> Finding:
    record = next(record for record in result.objects if record.ref.name == name)
    if record.status is Status.READY:
        return passed(f"A Pod can {probe.goal}.")._replace(id=probe.id)
    reason, cause = _cause_of(name, result.causes) or (Reason.OTHER, record.message)
    if reason is Reason.EXITED or (probe.volume and reason is Reason.STORAGE):
        message = f"A Pod cannot {probe.goal}."
        if probe.volume:
            message += f" {cause}"
        return Finding(probe.level, message, probe.fix, probe.id)
    return Finding(
        Level.UNKNOWN,
        f"The Pod that was to {probe.goal} did not run. {cause}",
        "Check preflight_probe_image.",
        probe.id,
    )


def _cause_of(pod: str, causes: list[CauseReport]) -> tuple[Reason, str] | None:
    for found in causes:
        if any(held.endswith(f"/{pod}") for held in found.objects):
            return found.reason, found.text
    return None


def _release_volume(site: SiteView, result: Report) -> None:
    """A volume that was made for the probe goes with it, even if its class would retain it."""
    client = site.cluster.client.within(Deadline(10))
    for obj in (one.whole() for one in result.objects):
        if volume := dig(obj, "spec", "volumeName"):
            with contextlib.suppress(ConvoyError):
                path = kinds.VOLUMES.path(name=volume)
                if volume == f"pvc-{obj['metadata']['uid']}":
                    client.merge(path, {"spec": {"persistentVolumeReclaimPolicy": "Delete"}})
