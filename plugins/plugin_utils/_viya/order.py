"""The three files of an order: those that the user gave, or those that an earlier run downloaded."""

from __future__ import annotations

import base64
import contextlib
import datetime
import json
import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from ...module_utils._base import files
from ...module_utils._base.errors import ConvoyError
from .._settings.model import Settings
from .._versions.minors import numbers
from .assets import Assets, read_assets

CACHED = {"V4_CFG_LICENSE": "license/license.jwt", "V4_CFG_CERTS": "license/certs.zip"}
AGREE = "Give the matching assets, or remove the variable."
LOGIN = ("V4_CFG_ORDER_NUMBER", "V4_CFG_APIM_CLIENT_ID", "V4_CFG_APIM_CLIENT_SECRET")
NOTICE_DAYS = 30  # before a licence or a certificate expires
_SETINIT_EXPIRY = re.compile(r"EXPIRE\s*=\s*'(\d{1,2})([A-Z]{3})(\d{4})'")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MAX_PEM = 1024 * 1024


class Entitlement(NamedTuple):
    client: str  # certificate and key
    authority: str


def path_of(settings: Settings, name: str) -> str | None:
    cached = settings.deploy_dir / CACHED[name]
    if settings.values[name]:
        return str(settings.values[name])
    return str(cached) if cached.is_file() else None


def find_assets(settings: Settings, installed_build: str = "") -> Assets | None:
    """None if they have to be downloaded.

    Among earlier downloads, the build that is asked for or installed comes first.
    """
    if settings.V4_CFG_DEPLOYMENT_ASSETS:
        return read_assets(settings.V4_CFG_DEPLOYMENT_ASSETS)
    wanted = settings.V4_CFG_CADENCE_RELEASE or installed_build
    found = []
    for path in sorted(settings.deploy_dir.glob("*.tgz")):
        with contextlib.suppress(ConvoyError):  # a broken download is simply fetched again
            assets = read_assets(str(path))
            same_release = settings.release is None or f"{assets.cadence} {assets.version}" == str(settings.release)
            if same_release and wanted in ("", "latest", assets.build) and _is_of_order(path, settings):
                found.append(assets)
    return max(found, key=lambda assets: numbers(assets.build), default=None)


def disagreement(settings: Settings, assets: Assets) -> str:
    """A sentence on the variables that contradict the assets. Empty if none does."""
    stated = {"V4_CFG_CADENCE_NAME": assets.cadence, "V4_CFG_CADENCE_VERSION": assets.version}
    if settings.V4_CFG_CADENCE_RELEASE != "latest":
        stated["V4_CFG_CADENCE_RELEASE"] = assets.build
    differing = [name for name, value in stated.items() if settings.values[name] not in (None, value)]
    if not differing:
        return ""
    contrary = " and ".join(f"{settings.named(name)} is {settings.values[name]}" for name in differing)
    return f"The assets are of {assets.cadence} {assets.version} (build {assets.build}), but {contrary}."


def _is_of_order(path: Path, settings: Settings) -> bool:
    order = settings.V4_CFG_ORDER_NUMBER
    return not order or not path.name.startswith("SASViyaV4_") or f"_{order.upper()}_" in path.name.upper()


def read_licence(path: str) -> str:
    text = files.read_text(path, "the licence").strip()
    licence_claims(text, path)
    return text


def licence_claims(text: str, path: str) -> dict[str, object]:
    try:
        _header, payload, _signature = text.split(".")
        claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
    except ValueError:
        claims = None
    if not isinstance(claims, dict) or len(text.split()) > 1:
        raise ConvoyError(f"{path} is not a licence: it is not one JWT.", "Give the .jwt file of your order.")
    return claims


def licence_expiry(text: str, path: str) -> datetime.date | None:
    """SAS does not document the payload. So we read a JWT's usual claim, and the form in which a SETINIT has its dates.

    The SETINIT's first date is the site's, and those after it are single products'.
    """
    claims = licence_claims(text, path)
    dates = []
    expiry = claims.get("exp")
    if isinstance(expiry, (int, float)) and 0 < expiry < 1e11:
        dates.append(datetime.datetime.fromtimestamp(expiry, datetime.timezone.utc).date())
    if found := _SETINIT_EXPIRY.search(json.dumps(claims).upper()):
        day, month, year = found.groups()
        with contextlib.suppress(ValueError):  # not strptime, whose months are those of the locale
            dates.append(datetime.date(int(year), _MONTHS.index(month) + 1, int(day)))
    return min(dates, default=None)


def can_download(settings: Settings) -> bool:
    return all(settings.values[name] for name in LOGIN)


def is_due_for_renewal(settings: Settings, today: datetime.date) -> bool:
    """Whether the licence that an earlier run kept is damaged or about to end, and can be fetched anew."""
    kept = path_of(settings, "V4_CFG_LICENSE")
    if settings.V4_CFG_LICENSE or not kept or not can_download(settings):
        return False
    return (lasts_until(kept) - today).days <= NOTICE_DAYS


def lasts_until(path: str) -> datetime.date:
    """For comparing licences: a damaged one has always been over, and one without a date never is."""
    try:
        return licence_expiry(read_licence(path), path) or datetime.date.max
    except ConvoyError:
        return datetime.date.min


def read_entitlement(path: str) -> Entitlement:
    try:
        with zipfile.ZipFile(path) as archive:
            found = {
                Path(m.filename).name: archive.read(m)
                for m in archive.infolist()
                if m.file_size < _MAX_PEM and m.filename.endswith(".pem")
            }
        return Entitlement(found["entitlement_certificate.pem"].decode(), found["SAS_CA_Certificate.pem"].decode())
    except KeyError as error:
        cause = f"it has no {error.args[0]}"
    except (OSError, zipfile.BadZipFile, zlib.error, UnicodeError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or not a zip file"
    raise ConvoyError(f"Cannot use the certificates {path}: {cause}.", "Give the _certs.zip of your order.")
