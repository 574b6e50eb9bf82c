"""The defaults that follow from other settings."""

from __future__ import annotations

import contextlib
import os
import re

from ...module_utils._base.errors import ConvoyError
from ...module_utils._cluster.connection import resolve
from .._versions.releases import Table
from .model import Settings

_DISK_CLASSES = {"aws": "EBS_CSI", "azure": "AZURE", "gcp": "GCP"}


def complete(settings: Settings) -> None:
    values, cfg = settings.values, settings.cfg

    def default(name: str, value: object) -> None:
        if values[name] is None:
            values[name] = value

    namespace, export, disks = (
        values["NAMESPACE"] or "",
        cfg("RWX_FILESTORE_PATH").rstrip("/"),
        _DISK_CLASSES.get(values["PROVIDER"]),
    )
    default("CLUSTER_NAME", values["CLUSTER_NAME"] or _cluster_name(settings))
    default("DEPLOY_DIR", os.path.join(values["BASE_DIR"], values["CLUSTER_NAME"], namespace))
    default("viya_method", "operator" if values["V4_DEPLOYMENT_OPERATOR_ENABLED"] else "orchestration")
    default(
        "V4_DEPLOYMENT_OPERATOR_CRB",
        "sasoperator" + f"-{namespace}" * (values["V4_DEPLOYMENT_OPERATOR_SCOPE"] == "namespace"),
    )
    default("V4_CFG_CR_HOST", re.sub("^(https?://)?(.*@)?", "", cfg("CR_URL")))
    values["V4_CFG_CR_HOST"] = cfg("CR_HOST").rstrip("/")
    default("V4_CFG_DEPLOYMENT_URL_PREFIX", "https://" if settings.tls else "http://")
    default("V4_CFG_DEPLOYMENT_URL_PORT", ":443" if settings.tls else ":80")
    for name in ("DURATION", "ADDITIONAL_SAN_DNS", "ADDITIONAL_SAN_IP"):
        default(f"V4_CFG_TLS_{name}", cfg(f"CM_CERTIFICATE_{name}"))
    for user, otherwise in (("RABBITMQ", cfg("STORAGECLASS")), ("CRUNCHY", "pg-storage")):
        default(f"V4_CFG_{user}_STORAGECLASS", values[f"{disks}_{user}_STORAGE_CLASS_NAME"] if disks else otherwise)
    for folder in ("data", "homes"):
        default(f"V4_CFG_RWX_FILESTORE_{folder.upper()}_PATH", f"{export}/{namespace}/{folder}")
    ranges = values["LOADBALANCER_SOURCE_RANGES"] or ["0.0.0.0/0"]
    values["LOADBALANCER_SOURCE_RANGES"] = list(dict.fromkeys([*ranges, *settings.state.own_ranges]))
    for role, server in settings.servers.items():
        server["database"] = server["database"] or ("SharedServices" if role in ("default", "cds-postgres") else role)
        for key in ("postgres_storage_class", "backrest_storage_class"):
            server[key] = server[key] or cfg("CRUNCHY_STORAGECLASS")
    _name_release(settings)


def _cluster_name(settings: Settings) -> str:
    with contextlib.suppress(ConvoyError):  # the preflight has a check for the kubeconfig
        name = resolve(settings.connection, settings.env).context.cluster_name
        return re.sub(r"[^\w.-]+|^\.+", "-", name.rpartition("/")[2]) or "cluster"
    return "cluster"


def _name_release(settings: Settings) -> None:
    try:
        settings.table = Table(settings["viya_cadences"])
    except ConvoyError as error:
        settings.mistake("viya_cadences", f"viya_cadences: {error}", "Correct the row.")
    if version := settings.cfg("CADENCE_VERSION"):
        try:
            settings.release = settings.table.find(version, settings.cfg("CADENCE_NAME") or "lts")
        except ConvoyError as error:
            settings.mistake("V4_CFG_CADENCE_VERSION", f"V4_CFG_CADENCE_VERSION: {error}", "Correct it.")
        else:
            settings.values["V4_CFG_CADENCE_VERSION"] = settings.release.version
