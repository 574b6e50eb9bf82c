"""Names that the user has set and that are no variables of ours: slips of the pen, and those that are retired."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator

from .model import Mistake, Settings
from .table import ORDER_FILES, ROLE_VARIABLES, SETTINGS
from .vars_file import VarsFile

_OURS = re.compile(r"(?i)v4[_m]|preflight_|baseline_|viya_|support_bundle_|status_(report|fail|backup|notice)")
_KEPT_DOWNLOADS = dict(zip(ORDER_FILES, ("*.tgz", "license/license.jwt", "license/certs.zip"), strict=True))

# Names that viya4-deployment knows and that do nothing here: a pattern, and why.
WITHOUT_EFFECT = {
    r"V4M_.*": "monitoring and logging are a project of their own now",
    r"V4MT_.*": "multi-tenancy is not supported",
    r"V4_ORDERS_CLI_VERSION|USE_APIM_CREDS": "the Orders API is called directly",
    r"(PG_)?NFS_(EFS_)?CLIENT_\w+"
    r"|(?:nfs|efs)_(csi_|client_|provisioner_)?(name|namespace|config|chart_version|path|server)": (
        "the provisioner that it is for stays as it is, and a new site gets csi-driver-nfs"
    ),
    r"V4_CFG_MULTI_ZONE_POSTGRES_ENABLED": "the PostgreSQL operator places its own Pods",
    r"V4_CFG_MULTI_ZONE_AUTO_DETECT": "V4_CFG_MULTI_ZONE_ENABLED alone decides",
    r"COMMUNITY_ENABLE_COMMUNITY_FEATURE": "it is only an example in viya4-deployment's documents",
    r"V4_CFG_(MESSAGE_BROKER_\w+|NFS_\w+|EFS_(FSID|REGION)|RWX_FILESTORE_(ID|LOCATION)|BASE_DOMAIN|CAS_SERVER_TYPE)"
    r"|CERT_MANAGER_ENABLED|PRIVATE_CLUSTER_ENABLE|private_cluster|autoscalerVersions"
    r"|(cert_manager|metrics_server|nginx)_(name|namespace|config)": "viya4-deployment dropped it before 8.0.0",
    r"CSI_DRIVER_NFS_PG_.*|V4_CFG_(NIST_FEATURES_ENABLED|SINGLE_ZONE_FALLBACK|RWX_FILESTORE_(ASTORES|BIN)_PATH)": (
        "viya4-deployment does not read it either"
    ),
    r"V4_CFG_CM_ISSUER_NAME": "it is for releases before 2022.10",
    r"(istio|kiali|grafana|prometheus|tracing)_\w+|target_arch|loadBalancerSourceRanges": "Istio is not supported",
    r"(INGRESS_NGINX|CONTOUR)_(AZURE|AWS|CVE|STRICT|ANNOTATIONS|MULTI)_.*"
    r"|CSI_DRIVER_NFS_EFS_CONFIG|private_ingress|ingressVersions": (
        "it is internal to viya4-deployment; put the values into the chart's _CONFIG variable"
    ),
}
RETIRED_KEYS = {"V4_CFG_SAS_API_KEY": "V4_CFG_APIM_CLIENT_ID", "V4_CFG_SAS_API_SECRET": "V4_CFG_APIM_CLIENT_SECRET"}


def check(settings: Settings, file: VarsFile, extra: Iterable[str], ordinary: Iterable[str]) -> Iterator[Mistake]:
    """Ansible's variables serve other roles too, so among them only names that look like ours are judged."""
    origins = {name: "an Ansible variable" for name in ordinary if name.upper().startswith("V4_")}
    origins |= dict.fromkeys(file.values, "")
    origins |= {name: "an extra var" for name in extra if _OURS.match(name) or _why_without_effect(name)}
    for name, origin in origins.items():
        if name not in SETTINGS and name not in ROLE_VARIABLES:
            yield from _judge(settings, name, f"({origin or file.place((name,))})", file.refers_to(name))


def _judge(settings: Settings, name: str, where: str, is_referred_to: bool) -> Iterator[Mistake]:
    if name in RETIRED_KEYS:
        needed = _must_download(settings) and not settings.values[RETIRED_KEYS[name]]
        fix = f"Create new keys at developer.sas.com, and set {RETIRED_KEYS[name]}." if needed else "Remove it."
        yield Mistake(name, f"{name} is a key for api.sas.com, and those ended on 2026-04-20 {where}.", fix, needed)
    elif is_referred_to:
        return  # the user's own, for use in the file's templates
    elif reason := _why_without_effect(name):
        yield Mistake(name, f"{name} has no effect: {reason} {where}.", "Remove it.", matters=False)
    elif near := _nearest(name):
        meant = settings.uses(near) and near not in settings.given
        yield Mistake(name, f"{name} is not a variable {where}.", f"Did you mean {near}?", meant)
    elif _OURS.match(name):
        yield Mistake(name, f"{name} is not a variable {where}.", "Remove it.", matters=False)


def _why_without_effect(name: str) -> str | None:
    return next((why for pattern, why in WITHOUT_EFFECT.items() if re.fullmatch(pattern, name)), None)


def _must_download(settings: Settings) -> bool:
    at_hand = (settings.values[name] or any(settings.deploy_dir.glob(kept)) for name, kept in _KEPT_DOWNLOADS.items())
    return "viya" in settings.components and not all(at_hand)


def _nearest(name: str) -> str | None:
    """Without the prefix, which would make all names look alike."""
    stems = {known.upper().removeprefix("V4_CFG_"): known for known in SETTINGS}
    near = difflib.get_close_matches(re.sub(r"^V4_?(CFG|CGF|CONFIG)?_", "", name.upper()), stems, 1, 0.86)
    return stems[near[0]] if near else None
