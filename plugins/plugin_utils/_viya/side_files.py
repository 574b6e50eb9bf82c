"""The files in site-config that our generators read: copies of the user's, and logins."""

from __future__ import annotations

import base64
import json
import os

from ...module_utils._base import files
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.yaml_writer import dump
from .._settings.model import Settings
from . import ldap, postgres
from .recipe import Recipe

SITE_DEFAULT = "site-config/sitedefault.yaml"
REGISTRY_ACCESS = "site-config/cr_access.json"
SSSD = "site-config/cas-server/sssd.conf"
INGRESS_CERTIFICATE = "site-config/vdm/security/sas-nginx-ingress"
_NO_SETTINGS = dump({"cacerts": None, "config": {"application": {}}}).encode()


def side_files(r: Recipe) -> dict[str, bytes]:
    settings = r.settings
    found = {SITE_DEFAULT: site_default(settings, r.earlier.get(SITE_DEFAULT))}
    copies = {
        SSSD: settings.V4_CFG_SSSD,
        f"{INGRESS_CERTIFICATE}.crt": settings.V4_CFG_TLS_CERT,
        f"{INGRESS_CERTIFICATE}.key": settings.V4_CFG_TLS_KEY,
        **trusted_certificates(settings),
    }
    for path, source in copies.items():
        if source:
            found[path] = _text_of(source)
    for role in settings.external_servers:
        if role in postgres.SHIPPED:
            found[postgres.login_path(role)] = postgres.login_file(r, role)
    if settings.V4_CFG_CR_USER:
        found[REGISTRY_ACCESS] = registry_access(settings).encode()
    return found


def _text_of(path: str) -> bytes:
    return files.read_text(path, "the file").encode()


def trusted_certificates(settings: Settings) -> dict[str, str]:
    """Each copy's path, and its source."""
    given = settings.V4_CFG_TLS_TRUSTED_CA_CERTS
    if not given:
        return {}
    try:
        sources = [given] if os.path.isfile(given) else _files_in(given)
    except OSError as error:
        raise ConvoyError(
            f"Cannot read {settings.named('V4_CFG_TLS_TRUSTED_CA_CERTS')}, {given}: {error.strerror}.",
            "Give a PEM file, or a folder of them.",
        ) from None
    return {f"site-config/vdm/security/cacerts/{os.path.basename(source)}": source for source in sources}


def _files_in(folder: str) -> list[str]:
    return sorted(entry.path for entry in os.scandir(folder) if entry.is_file() and entry.name != ".DS_Store")


def registry_login(user: str, password: str) -> dict[str, str]:
    return {"username": user, "password": password, "auth": base64.b64encode(f"{user}:{password}".encode()).decode()}


def registry_access(settings: Settings) -> str:
    login = registry_login(settings.V4_CFG_CR_USER, settings.V4_CFG_CR_PASSWORD)
    return json.dumps({"auths": {settings.V4_CFG_CR_URL: login}})


def site_default(settings: Settings, deployed: bytes | None = None) -> bytes:
    """One that is there stays, unless it is just what we would have written without a given one.

    `deployed` is the one in the live SASDeployment, for a deploy folder that is new.
    """
    with_ldap = dump(ldap.site_default()).encode()
    path = settings.deploy_dir / SITE_DEFAULT
    if path.exists() and (present := files.read_bytes(str(path), "the file")) not in (with_ldap, _NO_SETTINGS):
        return present
    if settings.V4_CFG_SITEDEFAULT:
        return _text_of(settings.V4_CFG_SITEDEFAULT)
    if deployed not in (None, with_ldap, _NO_SETTINGS) and not path.exists():
        return deployed or b""
    return with_ldap if settings.V4_CFG_EMBEDDED_LDAP_ENABLE else _NO_SETTINGS


def site_default_doubts(settings: Settings) -> list[str]:
    used, given = site_default(settings), settings.V4_CFG_SITEDEFAULT
    doubts = []
    if given and used != _text_of(given):
        doubts.append(
            f"V4_CFG_SITEDEFAULT is not used, since {SITE_DEFAULT} exists and differs. Delete that to use it."
        )
    if ldap.WELL_KNOWN_PASSWORD.encode() in used and not settings.V4_CFG_EMBEDDED_LDAP_ENABLE:
        doubts.append(f"{SITE_DEFAULT} holds viya4-deployment's well-known password. Replace it.")
    return doubts
