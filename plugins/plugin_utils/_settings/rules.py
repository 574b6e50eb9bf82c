"""What is missing from the settings, and what contradicts itself."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ...module_utils._base.credential_words import MASK
from .model import Mistake, Settings
from .table import SETTINGS

_Said = tuple[str, str, str]  # the variable, what is wrong, the fix

_DNS_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
_QUANTITY = r"[0-9]+(\.[0-9]+)?([mkMGT]|[KMGT]i)?"
_CRON = r"@\w+|(\S+\s+){4}\S+"
_FORMS = {
    "NAMESPACE": (_DNS_LABEL, "lower-case letters, digits and hyphens"),
    "V4_DEPLOYMENT_OPERATOR_NAMESPACE": (_DNS_LABEL, "lower-case letters, digits and hyphens"),
    "CLUSTER_NAME": (r"(?!\.\.?$)[^/]+", "a name that can be a folder's"),
    "V4_CFG_INGRESS_FQDN": (
        rf"{_DNS_LABEL}(\.{_DNS_LABEL})*",
        "a host name in lower case, without scheme, port or path",
    ),
    "V4_CFG_ORDER_NUMBER": (r"[A-Za-z0-9]{6,}", "the six or more letters and digits of your order"),
    "V4_CFG_CADENCE_RELEASE": (r"latest|\d{8}\.\d+", "a build such as '20250909.1757454425315', or latest"),
    "preflight_kubernetes_version": (r"v?1\.\d{2}(\.\S+)?", "a version such as '1.35'"),
    "V4_CFG_CAS_RAM": (_QUANTITY, "a quantity such as 32Gi"),
    "V4_CFG_CAS_CORES": (_QUANTITY, "a quantity such as 4 or 3500m"),
    "V4_CFG_VIYA_START_SCHEDULE": (_CRON, "five fields, as for cron"),
    "V4_CFG_VIYA_STOP_SCHEDULE": (_CRON, "five fields, as for cron"),
    "V4_CFG_CR_URL": (
        r"(https?://)?[\w.-]+(:\d+)?(/[\w.-]*)*",
        "a URL such as https://mirror.example.com, with no login",
    ),
    "JUMP_SVR_HOST": (r"[\w:][\w.:-]*", "a host name or address"),
    "JUMP_SVR_USER": (r"\w[\w.@-]*", "a user name"),
    "baseline_mirror": (r"[\w.:-]+(/[\w.-]+)*/?", "a registry such as mirror.example.com/viya, without a scheme"),
}
# The first is of no use without the second.
_NEEDS = (
    ("V4_CFG_TLS_CERT", "V4_CFG_TLS_KEY"),
    ("V4_CFG_TLS_KEY", "V4_CFG_TLS_CERT"),
    ("V4_CFG_CR_USER", "V4_CFG_CR_PASSWORD"),
)
# The same, where viya4-deployment goes on without the first: what happens instead.
_IGNORED_ALONE = {
    ("V4_CFG_CAS_RAM", "V4_CFG_CAS_CORES"): "CAS sizes itself to its nodes",
    ("V4_CFG_CAS_CORES", "V4_CFG_CAS_RAM"): "CAS sizes itself to its nodes",
    ("V4_CFG_CR_PASSWORD", "V4_CFG_CR_USER"): "the login of the assets is used",
    ("V4_CFG_CLOUD_SERVICE_ACCOUNT_NAME", "V4_CFG_CLOUD_SERVICE_ACCOUNT_AUTH"): "gcloud uses its current account",
    ("V4_CFG_CLOUD_SERVICE_ACCOUNT_AUTH", "V4_CFG_CLOUD_SERVICE_ACCOUNT_NAME"): "gcloud uses its current account",
}
_MADE_BY_US = ("BASE_DIR", "DEPLOY_DIR", "preflight_report_dir", "status_report_dir", "support_bundle_dir")


def check(settings: Settings) -> Iterator[Mistake]:
    for rule in (_forms, _files, _required, _postgres, _contradictions):
        yield from (Mistake(*said) for said in rule(settings))
    yield from (Mistake(*said, matters=False) for said in _doubts(settings))


def _forms(settings: Settings) -> Iterator[_Said]:
    for name, (pattern, form) in _FORMS.items():
        if settings.values[name] and not re.fullmatch(pattern, settings.values[name]):
            shown = re.sub(r":[^/].*@", f":{MASK}@", settings.values[name])  # a URL may hold a password
            yield name, f"{name} is '{shown}'.", f"Write {form}."


def _files(settings: Settings) -> Iterator[_Said]:
    for name in _unreadable(settings):
        if _is_opened(settings, name):
            yield name, _no_file(settings, name), "Correct the path."


def _unreadable(settings: Settings) -> list[str]:
    named = [name for name, setting in SETTINGS.items() if setting.type == "path" and name not in _MADE_BY_US]
    return [name for name in named if settings.values[name] and not os.access(settings.values[name], os.R_OK)]


def _no_file(settings: Settings, name: str) -> str:
    path = settings.values[name] if "\n" not in settings.values[name] else "a text of several lines"
    return f"{name} names {path}, which does not exist or cannot be read."


def _is_opened(settings: Settings, name: str) -> bool:
    """Vars files are handed on with paths of another machine, which do no harm where nothing reads them."""
    if name == "JUMP_SVR_PRIVATE_KEY":
        return settings.uses_jump_server and not settings.state.ssh_key
    if name == "V4_CFG_SITEDEFAULT":
        return not os.path.exists(settings.deploy_dir / "site-config/sitedefault.yaml")
    return True


def _required(settings: Settings) -> Iterator[_Said]:
    for name in ("NAMESPACE", "V4_CFG_INGRESS_FQDN"):
        if not settings.values[name] and settings.uses(name):
            yield name, f"{name} is not set.", f"Set it: {SETTINGS[name].about}."
    for name, other in _NEEDS:
        if settings.values[name] and not settings.values[other]:
            yield (
                other,
                f"{other} is not set, and {settings.named(name)} is of no use without it.",
                "Set both or neither.",
            )
    tags_aws = settings.PROVIDER == "aws" and (settings.CLUSTER_AUTOSCALER_ACCOUNT or settings.EBS_CSI_DRIVER_ACCOUNT)
    if tags_aws and "baseline" in settings.components and "CLUSTER_NAME" not in settings.given:
        yield "CLUSTER_NAME", "CLUSTER_NAME is not set, and the AWS components find their cluster by it.", "Set it."
    if settings.proxied_servers and not settings.PROVIDER_ACCOUNT:
        yield (
            "PROVIDER_ACCOUNT",
            "PROVIDER_ACCOUNT is not set, and the Cloud SQL proxy needs it.",
            "Set it to the project.",
        )


def _postgres(settings: Settings) -> Iterator[_Said]:
    name = "V4_CFG_POSTGRES_SERVERS"
    if name in settings.unread:
        return
    if settings.uses(name) and not settings.given & {name, "V4_CFG_POSTGRES_TYPE"}:
        yield name, f"{name} is not set.", "For the PostgreSQL that comes with Viya, set {default: {internal: true}}."
        return
    for role, server in settings.servers.items():
        required = ["internal"]
        if server["internal"] is False:
            address = "connection_name" if role in settings.proxied_servers else "fqdn"
            required += ["admin", "password", address]
        for key in required:
            if server[key] is None and settings.uses(name):
                yield (
                    f"{name}.{role}.{key}",
                    f"{name}.{role}.{key} is not set.",
                    f"Set it in CONFIG, beside the other keys of {name}.{role}.",
                )
        if not re.fullmatch(_DNS_LABEL, role):
            yield (
                f"{name}.{role}",
                f"{name}.{role} is not a usable name.",
                "Use lower-case letters, digits and hyphens.",
            )
        for key in ("postgres_pvc_storage_size", "backrest_pvc_storage_size"):
            if not re.fullmatch(_QUANTITY, server[key]):
                yield (
                    f"{name}.{role}.{key}",
                    f"{name}.{role}.{key} is '{server[key]}'.",
                    "Write a quantity such as 128Gi.",
                )
    if {True, False} <= {server["internal"] for server in settings.servers.values()}:
        yield name, f"{name} mixes internal and external servers.", "Make them all internal, or all external."


def _contradictions(settings: Settings) -> Iterator[_Said]:
    if settings.V4MT_ENABLE:
        yield "V4MT_ENABLE", "V4MT_ENABLE is true, and multi-tenancy is not supported.", "Use one Viya for each tenant."
    if settings.V4_CFG_INGRESS_TYPE == "istio":
        fix = "Use contour (Viya 2026.02 and later), or ingress for ingress-nginx."
        yield "V4_CFG_INGRESS_TYPE", "V4_CFG_INGRESS_TYPE is istio, which Viya has not supported since 2021.", fix
    if "viya" not in settings.components:
        return
    shared = settings.viya_method == "operator" and settings.V4_DEPLOYMENT_OPERATOR_SCOPE == "cluster"
    if shared and settings.NAMESPACE == settings.V4_DEPLOYMENT_OPERATOR_NAMESPACE:
        name = "V4_DEPLOYMENT_OPERATOR_NAMESPACE"
        yield (
            name,
            f"{name} is Viya's own namespace.",
            "Choose another, or set V4_DEPLOYMENT_OPERATOR_SCOPE: namespace.",
        )
    if settings.viya_method == "operator" and not settings.V4_DEPLOYMENT_OPERATOR_ENABLED:
        yield (
            "viya_method",
            "viya_method is operator, and V4_DEPLOYMENT_OPERATOR_ENABLED is false.",
            "Remove one of them.",
        )


def _without_effect(settings: Settings) -> Iterator[_Said]:
    """What viya4-deployment accepts and passes over."""
    for name in _unreadable(settings):
        if not _is_opened(settings, name):
            yield name, _no_file(settings, name), "It is not needed in this run; remove it, or correct the path."
    for (name, other), instead in _IGNORED_ALONE.items():
        if settings.values[name] and not settings.values[other]:
            yield name, f"{name} has no effect without {other}: {instead}.", "Set both or neither."
    if settings.viya_deployment_annotations and settings.viya_method == "apply":
        problem = "viya_deployment_annotations has no effect, since the method apply makes no SASDeployment."
        yield "viya_deployment_annotations", problem, "Remove it."
    if settings.V4_CFG_HA_ENABLED and settings.V4_CFG_CLUSTER_NODE_POOL_MODE == "minimal":
        problem = "V4_CFG_HA_ENABLED has no effect, since the minimal node pool mode runs single replicas."
        yield "V4_CFG_HA_ENABLED", problem, "Turn it off, or use the standard node pool mode."
    if settings.V4_CFG_MULTI_ZONE_ENABLED and not settings.spreads_viya:
        problem = "V4_CFG_MULTI_ZONE_ENABLED spreads only the baseline here, and Viya only on aws, azure or gcp."
        yield "V4_CFG_MULTI_ZONE_ENABLED", problem, "To spread Viya, add transformers of your own to site-config."
    elif settings.V4_CFG_MULTI_ZONE_ENABLED and settings.internal_postgres:
        problem = (
            "V4_CFG_MULTI_ZONE_ENABLED does not spread the internal PostgreSQL, which the loss of a zone may stop."
        )
        yield "V4_CFG_MULTI_ZONE_ENABLED", problem, "Use an external PostgreSQL that spans zones."


def _doubts(settings: Settings) -> Iterator[_Said]:
    if "viya" not in settings.components:
        return
    yield from _without_effect(settings)
    if settings.V4_CFG_EMBEDDED_LDAP_ENABLE:
        problem = "V4_CFG_EMBEDDED_LDAP_ENABLE is true, so Viya's administrator has a well-known password."
        yield "V4_CFG_EMBEDDED_LDAP_ENABLE", problem, "Use it only for a trial that strangers cannot reach."
    if settings.JUMP_SVR_HOST and settings.V4_CFG_MANAGE_STORAGE and not settings.uses_jump_server:
        problem = "JUMP_SVR_HOST is set without its user or key, so the shared folders will not be made."
        yield "JUMP_SVR_HOST", problem, "Set JUMP_SVR_USER and JUMP_SVR_PRIVATE_KEY, or make the folders yourself."
