"""Whether a provider still supports a Kubernetes minor."""

from __future__ import annotations

import datetime
import re
from typing import NamedTuple

from ...module_utils._base.errors import ConvoyError
from .minors import minor_text, numbers
from .releases import ViyaRelease, read_data

NOTICE_DAYS = 90
# From the month in a version's number. An LTS comes out two months after that.
_MONTHS_OF_SUPPORT = {"stable": 4, "lts": 26}
_PROVIDERS = {"aws": "eks", "azure": "aks", "gcp": "gke", "custom": "upstream"}


class Support(NamedTuple):
    ending: bool | None  # ended or about to; None if the data does not say
    message: str


def support_for(minor: int, provider: str | None, server_version: str, today: datetime.date) -> Support:
    data = read_data("lifecycle.yml")
    suffix = re.search(r"-(eks|gke)\b", server_version)
    key = suffix[1] if suffix else _PROVIDERS.get(str(provider or "custom").lower(), str(provider).lower())
    if key not in data["providers"]:
        raise ConvoyError(f"The provider '{provider}' is not known.", "Give aws, azure, gcp or custom.")
    subject = f"{'Upstream' if key == 'upstream' else key.upper()} support for Kubernetes {minor_text(minor)}"
    dated = f"(data of {data['as_of']})"
    dates = data["providers"][key].get(minor_text(minor))
    if not dates:
        return Support(None, f"{subject} has no known end {dated}.")
    end, *paid_ends = dates
    days = (datetime.date.fromisoformat(end) - today).days
    message = f"{subject} {'ended' if days < 0 else 'ends'} on {end}"
    if paid_ends:
        paid_end = paid_ends[0]
        verb = "ended on" if paid_end < today.isoformat() else "runs until"
        message += f"; paid support {verb} {paid_end}"
    return Support(days <= NOTICE_DAYS, f"{message} {dated}.")


def standard_support_ends(release: ViyaRelease) -> datetime.date | None:
    """About when, to the month. SAS supports a version until the fourth after it of the same cadence is out."""
    if release.cadence not in _MONTHS_OF_SUPPORT or not release.is_from("2022.09"):
        return None
    year, month = numbers(release.version)[:2]
    years, months = divmod(month + _MONTHS_OF_SUPPORT[release.cadence], 12)
    return datetime.date(year + years, months + 1, 1) - datetime.timedelta(days=1)
