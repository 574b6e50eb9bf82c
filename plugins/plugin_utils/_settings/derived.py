"""The defaults that follow from other settings."""

from __future__ import annotations

import contextlib
import os
import re
from dataclasses import replace

from ...module_utils._base.errors import ConvoyError
from ...module_utils._cluster.connection import resolve
from .._versions.releases import Table
from .model import Mistake, Settings
from .table import SERVERS

_DISK_CLASSES = {"aws": "EBS_CSI", "azure": "AZURE", "gcp": "GCP"}
# Up to v9.9.0, viya4-deployment's classes on AWS were of the type io2, and had their speed for each GiB.
IO2_CLASSES = {"RABBITMQ": ("io2-vol-mq", 1250), "CRUNCHY": ("io2-vol-pg", 40)}


def complete(s: Settings) -> Settings:
    cluster = s.CLUSTER_NAME or _cluster_name(s)
    export = s.V4_CFG_RWX_FILESTORE_PATH.rstrip("/")
    prefix, port = ("https://", ":443") if s.tls else ("http://", ":80")
    defaults = {
        "CLUSTER_NAME": cluster,
        "DEPLOY_DIR": os.path.join(s.BASE_DIR, cluster, s.NAMESPACE),
        "viya_method": "operator" if s.V4_DEPLOYMENT_OPERATOR_ENABLED else "orchestration",
        "V4_CFG_DEPLOYMENT_URL_PREFIX": prefix,
        "V4_CFG_DEPLOYMENT_URL_PORT": port,
        "V4_CFG_TLS_DURATION": s.V4_CFG_CM_CERTIFICATE_DURATION,
        "V4_CFG_TLS_ADDITIONAL_SAN_DNS": s.V4_CFG_CM_CERTIFICATE_ADDITIONAL_SAN_DNS,
        "V4_CFG_TLS_ADDITIONAL_SAN_IP": s.V4_CFG_CM_CERTIFICATE_ADDITIONAL_SAN_IP,
        "V4_CFG_RWX_FILESTORE_DATA_PATH": f"{export}/{s.NAMESPACE}/data",
        "V4_CFG_RWX_FILESTORE_HOMES_PATH": f"{export}/{s.NAMESPACE}/homes",
    }
    values: dict[str, object] = {name: value for name, value in defaults.items() if s.values[name] is None}
    registry = s.V4_CFG_CR_HOST or re.sub("^(https?://)?(.*@)?", "", s.V4_CFG_CR_URL)
    values["V4_CFG_CR_HOST"] = registry.rstrip("/")
    ranges = s.LOADBALANCER_SOURCE_RANGES or ["0.0.0.0/0"]
    values["LOADBALANCER_SOURCE_RANGES"] = list(dict.fromkeys([*ranges, *s.state.own_ranges]))
    values[SERVERS] = {
        role: {**server, "database": server["database"] or _database_of(role)} for role, server in s.servers.items()
    }
    return follow(s.with_values(values))


def _database_of(role: str) -> str:
    return "SharedServices" if role in ("default", "cds-postgres") else role


def follow(settings: Settings) -> Settings:
    """The defaults that follow from what a live site may decide, so this is called again when it has."""
    is_own = settings.V4_DEPLOYMENT_OPERATOR_SCOPE == "namespace"
    binding = f"sasoperator-{settings.NAMESPACE}" if is_own else "sasoperator"
    settings = _unless_chosen(settings, {"V4_DEPLOYMENT_OPERATOR_CRB": binding})
    return _with_server_classes(_with_viya_classes(_with_io2_classes(settings)))


def _unless_chosen(settings: Settings, defaults: dict[str, object]) -> Settings:
    chosen = settings.given | settings.adopted
    return settings.with_values({name: value for name, value in defaults.items() if name not in chosen})


def _with_io2_classes(settings: Settings) -> Settings:
    for user, (name, iops_per_gib) in IO2_CLASSES.items():
        stem = f"EBS_CSI_{user}_STORAGE_CLASS"
        if settings.disk(stem).iopspergb or f"{stem}_NAME" in settings.adopted:
            io2 = {f"{stem}_NAME": name, f"{stem}_VOLUME_TYPE": "io2", f"{stem}_IOPSPERGB": iops_per_gib}
            settings = _unless_chosen(settings, io2)
    return settings


def _with_viya_classes(settings: Settings) -> Settings:
    """Viya's classes follow those of the baseline."""
    names = {"RABBITMQ": settings.V4_CFG_STORAGECLASS, "CRUNCHY": "pg-storage"}
    if disks := _DISK_CLASSES.get(settings.PROVIDER):
        names = {user: settings.disk(f"{disks}_{user}_STORAGE_CLASS").name for user in names}
    return _unless_chosen(settings, {f"V4_CFG_{user}_STORAGECLASS": name for user, name in names.items()})


def _with_server_classes(settings: Settings) -> Settings:
    servers = {role: dict(server) for role, server in settings.servers.items()}
    for role, server in servers.items():
        for key in ("postgres_storage_class", "backrest_storage_class"):
            if not server[key] or f"{SERVERS}.{role}.{key}" not in settings.origins:
                server[key] = settings.V4_CFG_CRUNCHY_STORAGECLASS
    return settings.with_values({SERVERS: servers})


def _cluster_name(settings: Settings) -> str:
    with contextlib.suppress(ConvoyError):  # the preflight has a check for the kubeconfig
        name = resolve(settings.connection, settings.env).context.cluster_name
        return re.sub(r"[^\w.-]+|^\.+", "-", name.rpartition("/")[2]) or "cluster"
    return "cluster"


def with_release(settings: Settings, mistakes: list[Mistake]) -> Settings:
    """Looks up the release that the variables name. What is wrong with it is added to `mistakes`."""
    try:
        settings = replace(settings, table=Table(settings.viya_cadences))
    except ConvoyError as error:
        mistakes.append(Mistake("viya_cadences", f"viya_cadences: {error}", "Correct the row."))
    if not settings.V4_CFG_CADENCE_VERSION:
        return settings
    try:
        release = settings.table.find(settings.V4_CFG_CADENCE_VERSION, settings.V4_CFG_CADENCE_NAME or "lts")
    except ConvoyError as error:
        mistakes.append(Mistake("V4_CFG_CADENCE_VERSION", f"V4_CFG_CADENCE_VERSION: {error}", "Correct it."))
        return settings
    return replace(settings.with_values({"V4_CFG_CADENCE_VERSION": release.version}), release=release)
