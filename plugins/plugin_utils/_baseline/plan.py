"""The baseline as plain data: the releases and classes for a cluster, from the settings and the facts."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils._base.findings import Finding, warning
from ...module_utils._base.objects import Object, entries
from ...module_utils._base.words import some
from ...module_utils._kube import managed_fields
from .._live.releases import OUR_LABEL
from .._settings.model import Settings
from . import live_classes, storage_classes
from .charts import CONTROLLERS, EBS, NFS, BaselineChart, version_for, wanted_charts
from .facts import BaselineFacts, place_of
from .live_classes import ClassSource
from .storage_classes import NFS_DRIVER, is_default
from .values import values_for

CHECK = "cluster.live_classes"


@dataclass(repr=False)
class BaselinePlan:
    charts: dict[BaselineChart, Object] = field(default_factory=dict)  # each as a release of helm_batch
    extra: list[Object] = field(default_factory=list)
    classes: list[Object] = field(default_factory=list)  # those that no chart makes
    spared: list[str] = field(default_factory=list)  # classes that must outlive their place in a release
    dropped: list[str] = field(default_factory=list)  # those that go with it
    findings: list[Finding] = field(default_factory=list)  # on the classes
    doubts: list[str] = field(default_factory=list)  # on the releases

    @property
    def releases(self) -> list[Object]:
        rows = (*self.charts.values(), *self.extra)
        return [{**row, "labels": {**(row.get("labels") or {}), **OUR_LABEL}} for row in rows]


def plan_for(settings: Settings, facts: BaselineFacts) -> BaselinePlan:
    wanted = wanted_charts(settings)
    plan = BaselinePlan(
        {chart: _release(chart, settings, facts) for chart in wanted if chart not in facts.foreign},
        settings.baseline_extra_releases,
    )
    plan.doubts += [
        f"{'/'.join(place_of(chart, settings))} is left as it is: {facts.foreign[chart]}."
        for chart in wanted
        if chart in facts.foreign
    ]
    plan.doubts += [
        f"The ingress controller {'/'.join(place_of(chart, settings))} is no longer the chosen one. "
        "Uninstall it once nothing uses it."
        for chart in CONTROLLERS
        if chart in facts.installed and chart not in wanted and settings.baseline_ingress_controller is not False
    ]
    _Classes(settings, facts, plan).fit()
    plan.findings = [finding._replace(id=CHECK) for finding in plan.findings]
    return plan


def _release(chart: BaselineChart, settings: Settings, facts: BaselineFacts) -> Object:
    mirror = (settings.baseline_mirror or "").rstrip("/")
    repo = settings.chart(chart.prefix).chart_url
    if mirror and f"{chart.prefix}_CHART_URL" not in settings.given:
        repo = f"oci://{mirror}/charts"
    namespace, name = place_of(chart, settings)
    version = version_for(chart, settings, facts.minor, facts.installed.get(chart, ""))
    balancer = next(iter(facts.balancers.get(chart, ())), None)
    return {
        "name": name,
        "namespace": namespace,
        "chart": settings.chart(chart.prefix).chart_name,
        "repo": repo,
        "version": version,
        "values": values_for(chart, settings, version, facts.zones, balancer),
        "create_namespace": True,
        "wait_before_hooks": True,
    }


class _Classes:
    """Completes a plan, so that it changes no class that exists and removes none that is in use."""

    def __init__(self, settings: Settings, facts: BaselineFacts, plan: BaselinePlan) -> None:
        self._settings, self._facts, self._plan = settings, facts, plan

    def fit(self) -> None:
        self._fit_own()
        if EBS in self._plan.charts:
            self._fit_ebs(self._plan.charts[EBS]["values"])
        if NFS in self._plan.charts:
            self._fit_nfs(self._plan.charts[NFS]["values"])

    def _fit_own(self) -> None:
        for wanted in storage_classes.own_classes(self._settings):
            name = wanted["metadata"]["name"]
            stem = storage_classes.stem_of(name, self._settings)
            source = ClassSource(stem, stem, self._settings.disk(stem).override or {})
            live = self._facts.classes.get(name)
            if live is None:
                self._plan.classes.append(self._beside_other_defaults(wanted, source))
            elif live["provisioner"] != wanted["provisioner"] or live_classes.release_of(live):
                self._leave(live)
            else:
                self._plan.classes.append(self._as_live(wanted, live, source))

    def _beside_other_defaults(self, wanted: Object, source: ClassSource) -> Object:
        """gp2 is only what EKS came with. Any other default is somebody's choice."""
        chosen = [name for name, live in self._facts.classes.items() if is_default(live) and name != "gp2"]
        if chosen and is_default(wanted) and not is_default(source.override):
            return live_classes.without_default_mark(wanted)
        return wanted

    def _fit_ebs(self, values: Object) -> None:
        variable = "EBS_CSI_DRIVER_CONFIG"
        is_overridden = "storageClasses" in self._settings.EBS_CSI_DRIVER_CONFIG
        fitted = []
        for wanted in entries(values, "storageClasses"):
            stem = storage_classes.stem_of(wanted.get("name"), self._settings)
            source = ClassSource(stem, variable, wanted if is_overridden else {})
            fitted.append(self._in_release(EBS, wanted, source))
        if fitted:
            values["storageClasses"] = [entry for entry in fitted if entry]
        self._spare(EBS, values)

    def _fit_nfs(self, values: Object) -> None:
        variable = "CSI_DRIVER_NFS_CONFIG"
        wanted = values.get("storageClass") or {}
        if wanted.get("create"):
            source = ClassSource("", variable, self._settings.CSI_DRIVER_NFS_CONFIG.get("storageClass") or {})
            if wanted.get("name") not in self._facts.classes and "share" not in source.override.get("parameters", ()):
                self._plan.findings += storage_classes.share_doubts(self._settings)
            fitted = self._in_release(NFS, wanted, source)
            values["storageClass"] = fitted or {**wanted, "create": False}
            if not fitted and NFS not in self._facts.installed and not self._needs_nfs_driver():
                del self._plan.charts[NFS]
                return
        self._spare(NFS, values)

    def _needs_nfs_driver(self) -> bool:
        """For a class that is new, or that the step before has just made."""
        for wanted in self._plan.classes:
            live = self._facts.classes.get(wanted["metadata"]["name"])
            writers = {manager.name for manager in managed_fields.holders(live or {}, ("provisioner",))}
            if wanted["provisioner"] == NFS_DRIVER and (live is None or writers == {"convoy"}):
                return True
        return False

    def _in_release(self, chart: BaselineChart, wanted: Object, source: ClassSource) -> Object | None:
        """None for a class that is not the release's, which Helm would refuse to touch."""
        live = self._facts.classes.get(wanted.get("name", ""))
        if live is None:
            return wanted
        if live_classes.release_of(live) == place_of(chart, self._settings):
            return self._as_live(wanted, live, source)
        self._leave(live)
        return None

    def _as_live(self, wanted: Object, live: Object, source: ClassSource) -> Object:
        self._plan.findings += live_classes.contradictions(self._settings, wanted, live, source)
        return live_classes.as_live(wanted, live, source)

    def _leave(self, live: Object) -> None:
        name, release = live["metadata"]["name"], live_classes.release_of(live)
        maker = f"the Helm release {'/'.join(release)}" if release else "someone else"
        self._plan.findings.append(
            warning(
                f"The StorageClass {name} stays as {maker} made it, with the provisioner {live['provisioner']}.",
                "Viya can go on using it. To move to the baseline's class, see docs/baseline.md.",
            )
        )

    def _spare(self, chart: BaselineChart, values: Object) -> None:
        """Helm deletes what a release no longer lists. It goes by the name, even if someone has made the class anew."""
        place, listed = place_of(chart, self._settings), live_classes.listed_in(values)
        for name, live in self._facts.classes.items():
            if name in listed or live_classes.is_spared(live):
                continue
            if live_classes.release_of(live) != place:
                if name in self._facts.listed_classes(chart):
                    self._plan.spared.append(name)
            elif users := self._facts.class_users.get(name):
                self._plan.spared.append(name)
                self._plan.findings.append(
                    warning(
                        f"The StorageClass {name} is no longer asked for, and stays for {some(map(str, users))}.",
                        "Delete it once nothing names it.",
                    )
                )
            else:
                self._plan.dropped.append(name)
