"""Checks of Viya's, Kubernetes' and the charts' versions against each other."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.findings import Finding, failure, passed, skipped, unknown, warning
from ...module_utils._base.objects import dig
from ...module_utils._base.words import some
from ...module_utils._helm import revisions
from ...module_utils._kube.kinds import NODES
from .._baseline.charts import NEWEST, version_for, wanted_charts
from .._versions import compatibility, upgrades
from .._versions.lifecycle import support_for
from .._versions.minors import minor_text, numbers, parse_minor
from .._viya import installed, updates
from .._viya.kustomization import OLDEST
from .view import SiteView

CONTOUR_SINCE = "2026.02"


def cadence(site: SiteView) -> Finding:
    if release := site.find_release():
        return passed(f"The release is {release}.")
    if not site.will_run("viya") and site.settings.V4_CFG_INGRESS_TYPE != "ingress":
        return warning("V4_CFG_CADENCE_VERSION is not set, so the baseline is not checked against Viya.", "Set it.")
    has_minor = site.connected or site.settings.preflight_kubernetes_version
    fitting = f" {compatibility.fitting_releases(site.judged_minor, site.settings.table)}" if has_minor else ""
    return failure(
        "V4_CFG_CADENCE_VERSION is not set, and there are no assets to read it from. It has no default here; "
        "viya4-deployment would silently take lts 2022.09.",
        f"Set V4_CFG_CADENCE_NAME and V4_CFG_CADENCE_VERSION.{fitting}",
    )


def deployable(site: SiteView) -> Finding:
    release = site.release
    if not release.is_from(OLDEST):
        return failure(
            f"{release} is older than {OLDEST}, the first that this collection deploys.", "Choose a later release."
        )
    if site.settings.viya_method == "orchestration" and not release.is_from("2022.12"):
        return failure(f"{release} has no sas-orchestration deploy.", "Use the operator, or 2022.12 or later.")
    return passed(f"{release} can be deployed.")


def server(site: SiteView) -> Finding:
    settings = site.settings
    cluster = "the planned version is" if settings.preflight_kubernetes_version else compatibility.LIVE
    verdict = compatibility.judge(site.release, site.judged_minor, settings.table, cluster)
    if verdict.supported is None:
        report = warning if verdict.is_too_old else unknown
        return report(verdict.message, verdict.advice)
    if not verdict.supported or (verdict.annotations and site.settings.viya_method == "orchestration"):
        return failure(verdict.message, verdict.advice)
    if verdict.annotations and site.settings.viya_method == "operator":
        return warning(
            verdict.message, f"{verdict.advice} The viya role adds the annotation; with another tool, add it yourself."
        )
    return passed(verdict.message)


def kubelets(site: SiteView) -> Finding:
    if site.settings.preflight_kubernetes_version:
        return skipped("A planned version is judged, which the nodes are taken to follow.")
    release = site.release
    versions = {
        node["metadata"]["name"]: dig(node, "status", "nodeInfo", "kubeletVersion") for node in site.objects(NODES)
    }
    minors = {name: parse_minor(version) for name, version in versions.items() if version}
    if not release.minors:
        return unknown(f"The range of {release} is not known.")
    if not minors:
        return unknown("No node tells its version.")
    outside = [f"{name} ({minor_text(minor)})" for name, minor in minors.items() if minor not in release.minors]
    if outside:
        return failure(
            f"{release} supports Kubernetes {release.span}, unlike the kubelet on {some(outside)}.",
            "Bring the nodes into that range.",
        )
    return passed(f"All kubelets are within {release.span}.")


def provider_support(site: SiteView) -> Finding:
    live = site.connected.client.version if site.connected else ""  # it tells the provider
    support = support_for(site.judged_minor, site.settings.PROVIDER, live, site.today)
    if support.ending is None:
        return unknown(support.message)
    if support.ending:
        return warning(support.message, "Plan an upgrade; the upgrade_path lookup gives the order.")
    return passed(support.message)


def ingress_type(site: SiteView) -> Finding:
    release, kind = site.release, site.settings.V4_CFG_INGRESS_TYPE
    if kind == "contour" and not release.is_from(CONTOUR_SINCE):
        name = "V4_CFG_INGRESS_TYPE"
        how = f"{site.settings.named(name)} is" if name in site.settings.given else f"{name} defaults to"
        message = f"{how} contour, which Viya supports from {CONTOUR_SINCE}; the release is {release}."
        return failure(message, "Set V4_CFG_INGRESS_TYPE: ingress, or choose a later release.")
    return passed(f"{release} works with the ingress type {kind}.")


def retired_nginx(site: SiteView) -> Finding:
    if site.settings.V4_CFG_INGRESS_TYPE != "ingress":
        return skipped("Viya is not behind ingress-nginx.")
    return warning(
        "ingress-nginx is retired, and has had no fixes since March 2026, not even for security.",
        f"Move to Contour, which Viya supports from {CONTOUR_SINCE}; docs/baseline.md has the steps.",
    )


def charts(site: SiteView) -> Iterator[Finding]:
    """Outside its range a chart is untested, not broken, so this never fails."""
    settings, minor = site.settings, site.judged_minor
    release = settings.release
    for chart in wanted_charts(settings):
        revision = site.helm_releases.get(settings.chart(chart.prefix).place)
        installed = ""
        if revision:
            _name, installed = revisions.chart_of(revisions.content(site.cluster.client, revision))
        version = version_for(chart, settings, minor, installed)
        name = f"{settings.chart(chart.prefix).chart_name} {version}"
        series = chart.series_of(version)
        best = chart.default_version(minor, release)
        fix = f"Set {chart.prefix}_CHART_VERSION to {best}."
        if best == version:
            fix = "No version in our table fits better."
        if installed and numbers(version) < numbers(installed):
            yield warning(
                f"{name} is asked for, and {installed} is installed.",
                "Remove the version unless you mean to downgrade.",
            )
        elif series is None:
            yield unknown(f"Which Kubernetes versions {name} supports is not known.")
        elif not series.low <= minor <= series.high:
            end = "and later" if series.high == NEWEST else f"to {minor_text(series.high)}"
            span = f"{minor_text(series.low)} {end}"
            yield warning(f"{name} is tested on Kubernetes {span}, and this is {minor_text(minor)}.", fix)
        elif release and not chart.suits(version, release):
            yield warning(f"{name} is not a version that SAS names for {release}.", fix)
        else:
            yield passed(f"{name} fits.")


def installed_release(site: SiteView) -> Finding:
    present, wanted, settings = site.installed, site.release, site.settings
    if settings.viya_method != "operator":
        found = installed.sas_deployments(site.cluster, site.namespace)
        if refusal := updates.against_the_operator(settings, bool(found)):
            return refusal
    if present is None:
        return skipped("No Viya is installed in the namespace.")
    old = settings.table.find(present.version, present.cadence)
    assets = site.read_assets()
    backwards = updates.downgrade(settings, present, wanted, assets.build if assets else "")
    if refusal := backwards or updates.beyond_the_method(settings, present, wanted):
        return refusal
    if old == wanted:
        return passed(f"{old} is installed, and stays.")
    path = upgrades.plan(upgrades.VersionPair(old, site.minor), wanted, None, settings.table)
    steps = [f" {number}. {step['text']}" for number, step in enumerate(path["steps"], 1)]
    order = f" It takes {len(steps)} steps.{''.join(steps)}" if len(steps) > 1 else ""
    if path["via_stable"]:
        order += " That passes through a stable release, which changes the support terms."
    told = updates.advice(settings, present, wanted)
    return told._replace(message=told.message + order)
