"""The baseline as plain data: the releases for a cluster, from the settings and a few facts."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils._base import paths
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.marks import INSTALLER_LABEL
from ...module_utils._base.objects import Object, dig
from ...module_utils._batch.kinds import NODES, SERVICES
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._helm import revisions
from .._settings.model import Settings
from .._versions.minors import parse_minor
from .charts import CHARTS, METRICS, Chart, version_for, wanted_charts
from .values import VALUES, ZONE, values_for

OUR_LABEL = {INSTALLER_LABEL: "baseline"}


@dataclass
class Facts:
    minor: int
    zones: int = 1
    installed: dict[Chart, str] = field(default_factory=dict)  # by us or viya4-deployment: the version
    foreign: set[Chart] = field(default_factory=set)  # there, but someone else's
    revisions: dict[tuple[str, str], revisions.Revision] = field(default_factory=dict)


def place_of(chart: Chart, settings: Settings) -> tuple[str, str]:
    return settings[f"{chart.prefix}_NAMESPACE"], settings[f"{chart.prefix}_NAME"]


def is_labelled(revision: revisions.Revision) -> bool:
    return OUR_LABEL.items() <= revision.labels.items()


def gather_facts(cluster: Cluster, settings: Settings) -> Facts:
    client = cluster.client
    zones = {dig(node, "metadata", "labels", ZONE) for node in reads.list_all(client, NODES, "", metadata_only=True)}
    facts = Facts(parse_minor(client.version), len(zones - {None}), revisions=revisions.latest_revisions(client))
    for chart in CHARTS:
        if revision := facts.revisions.get(place_of(chart, settings)):
            stored = revisions.content(client, revision)
            if (
                is_labelled(revision)
                or paths.get(stored.get("config"), paths.parse(VALUES[chart].signature)) is not paths.MISSING
            ):
                facts.installed[chart] = revisions.chart_of(stored)[1]
            else:
                facts.foreign.add(chart)
    if METRICS not in facts.installed and client.find(SERVICES.path("kube-system", "metrics-server")):
        facts.foreign.add(METRICS)
    return facts


def releases_for(settings: Settings, facts: Facts) -> list[Object]:
    mirror = (settings["baseline_mirror"] or "").rstrip("/")
    releases: list[Object] = []
    for chart in (chart for chart in wanted_charts(settings) if chart not in facts.foreign):
        namespace, name = place_of(chart, settings)
        version = version_for(chart, settings, facts.minor, facts.installed.get(chart, ""))
        url = f"{chart.prefix}_CHART_URL"
        releases.append(
            {
                "name": name,
                "namespace": namespace,
                "chart": settings[f"{chart.prefix}_CHART_NAME"],
                "repo": f"oci://{mirror}/charts" if mirror and url not in settings.given else settings[url],
                "version": version,
                "values": values_for(chart, settings, version, facts.zones),
                "create_namespace": True,
            }
        )
    extra: list[Object] = [
        row if isinstance(row, dict) else {"name": ""} for row in settings["baseline_extra_releases"]
    ]
    if odd := [row.get("name") for row in extra if not isinstance(row.get("labels") or {}, dict)]:
        raise ConvoyError(
            f"baseline_extra_releases: the labels of {odd[0]} are not a mapping. Write them as key: value."
        )
    return [{**row, "labels": {**(row.get("labels") or {}), **OUR_LABEL}} for row in (*releases, *extra)]
