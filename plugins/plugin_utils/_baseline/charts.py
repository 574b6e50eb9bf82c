"""The baseline's charts: when each is wanted, and which of its versions suit which cluster.

The ranges of Kubernetes minors come from each project's own compatibility table.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .._settings.model import Settings
from .._settings.table import controllers
from .._versions.minors import numbers
from .._versions.releases import ViyaRelease

NEWEST = 99


class Series(NamedTuple):
    """Chart versions from `first` up to the next row's."""

    first: str
    default: str  # empty: never chosen
    low: int  # the oldest and the newest Kubernetes minor that these versions support
    high: int

    def distance_from(self, minor: int) -> int:
        """By how many minors a cluster is outside the range; 0 if it is inside."""
        return max(self.low - minor, minor - self.high, 0)


class BaselineChart(NamedTuple):
    prefix: str  # of its variables
    wanted: Callable[[Settings], object]
    series: tuple[Series, ...]  # newest first
    suits: Callable[[str, ViyaRelease], bool] = lambda version, release: True

    def series_of(self, version: str) -> Series | None:
        """None for a version that is older than the table, or far enough ahead of it to be another series."""
        given, newest = numbers(version), self.series[0]
        if not given or given[:1] != numbers(newest.first)[:1]:  # another major version
            return None
        if len(self.series) > 1 and given[:2] > numbers(newest.default)[:2]:  # a later minor version
            return None
        return next((row for row in self.series if given >= numbers(row.first)), None)

    def default_version(self, minor: int, release: ViyaRelease | None) -> str:
        """The newest that fits; failing that, the nearest."""
        rows = [row for row in self.series if row.default]
        suitable = [row for row in rows if release is None or self.suits(row.default, release)]
        return min(suitable or rows, key=lambda row: row.distance_from(minor)).default


def _nginx_suits(version: str, release: ViyaRelease) -> bool:
    return (numbers(version) >= (4, 13)) == release.is_from("2025.08")


NFS = BaselineChart(
    "CSI_DRIVER_NFS",
    lambda s: s.V4_CFG_MANAGE_STORAGE and s.V4_CFG_RWX_FILESTORE_ENDPOINT,
    (Series("4.11", "4.13.4", 21, NEWEST),),
)
CONTOUR = BaselineChart("CONTOUR", lambda s: "contour" in controllers(s.values), (Series("0.2", "0.2.1", 32, 34),))
NGINX = BaselineChart(
    "INGRESS_NGINX",
    lambda s: "ingress" in controllers(s.values),
    (
        Series("4.15", "4.15.0", 31, 35),
        Series("4.14", "4.14.5", 30, 34),
        Series("4.13", "4.13.9", 29, 33),
        Series("4.12", "4.12.8", 28, 32),
        Series("4.10.1", "4.11.8", 26, 30),
        Series("4.10", "", 26, 29),
        Series("4.9", "4.9.1", 25, 29),
    ),
    _nginx_suits,
)
AUTOSCALER = BaselineChart(
    "CLUSTER_AUTOSCALER",
    lambda s: s.PROVIDER == "aws" and s.CLUSTER_AUTOSCALER_ENABLED and s.CLUSTER_AUTOSCALER_ACCOUNT,
    tuple(
        Series(first, default, minor, minor)  # its minor should be the cluster's
        for first, default, minor in (
            ("9.54", "9.58.0", 35),
            ("9.52", "9.53.0", 34),
            ("9.47", "9.51.0", 33),
            ("9.45", "9.46.6", 32),
            ("9.39", "9.44.0", 31),
            ("9.37", "9.37.0", 30),
            ("9.35", "9.36.0", 29),
            ("9.34", "9.34.1", 28),
            ("9.30", "9.33.0", 27),
        )
    ),
)
EBS = BaselineChart(
    "EBS_CSI_DRIVER",
    lambda s: s.PROVIDER == "aws" and s.EBS_CSI_DRIVER_ENABLED and s.EBS_CSI_DRIVER_ACCOUNT and s.V4_CFG_MANAGE_STORAGE,
    (Series("2.0", "2.38.1", 23, NEWEST),),
)
CERT_MANAGER = BaselineChart(
    "CERT_MANAGER",
    lambda s: s.V4_CFG_TLS_GENERATOR == "cert-manager",
    (
        Series("1.21", "1.21.0", 33, 36),
        Series("1.20", "1.20.3", 32, 35),
        Series("1.19", "1.19.6", 31, 35),
        Series("1.17", "1.18.6", 29, 33),
        Series("1.15", "1.16.5", 25, 32),
        Series("1.14", "", 24, 31),
    ),
)
METRICS = BaselineChart(
    "METRICS_SERVER",
    lambda s: s.PROVIDER == "aws" and s.METRICS_SERVER_ENABLED,
    (Series("3.13", "3.13.0", 31, NEWEST), Series("3.12", "3.12.2", 27, NEWEST), Series("3.8", "3.11.0", 25, NEWEST)),
)

CONTROLLERS = (CONTOUR, NGINX)
CHARTS = (NFS, CONTOUR, NGINX, AUTOSCALER, EBS, CERT_MANAGER, METRICS)


def wanted_charts(settings: Settings) -> list[BaselineChart]:
    return [chart for chart in CHARTS if chart.wanted(settings)]


def version_for(chart: BaselineChart, settings: Settings, minor: int, installed: str = "") -> str:
    """What is installed is never downgraded, unless the user names the version."""
    default = chart.default_version(minor, settings.release)
    return str(settings.chart(chart.prefix).chart_version or max(default, installed, key=numbers))
