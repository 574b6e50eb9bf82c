"""What the checks look at. Each thing is fetched once, by whichever check first asks for it."""

from __future__ import annotations

import contextlib
import copy
import datetime
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, Level, skipped, unknown
from ...module_utils._base.objects import Object
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.discovery import Resource
from ...module_utils._helm.revisions import Revision, latest_revisions
from .._baseline.facts import BaselineFacts, gather_facts
from .._runs import Run
from .._settings.model import Settings, Site
from .._versions.minors import parse_minor
from .._versions.releases import ViyaRelease
from .._viya import download, installed, order, updates
from .._viya.assets import Assets
from .._viya.kustomization import OLDEST
from .._viya.planning import ViyaPlan, plan_for
from .._viya.present import Present, look_closely

PROBE_SECONDS = 3.0  # for anything outside the cluster
_T = TypeVar("_T")


class NotChecked(Exception):
    """Ends a check that lacks what it needs."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class SiteView:
    def __init__(self, run: Run, today: datetime.date, is_before_install: bool = False) -> None:
        self.run, self.today, self.is_before_install = run, today, is_before_install
        self.connected: Cluster | None = None
        self._known: dict[object, Any] = {}
        self._locks: defaultdict[object, threading.Lock] = defaultdict(threading.Lock)

    def at(self, site: Site) -> SiteView:
        """With what has been fetched so far, none of which depends on what the site decides."""
        view = copy.copy(self)
        view.run = self.run.at(site)
        return view

    @property
    def settings(self) -> Settings:
        return self.run.settings

    def will_run(self, component: str) -> bool:
        return component in self.settings.components

    @property
    def needs_cluster(self) -> bool:
        return bool(self.will_run("baseline") or self.settings.DEPLOY)

    def once(self, key: object, fetch: Callable[[], _T]) -> _T:
        with self._locks[key]:
            if key not in self._known:
                try:
                    self._known[key] = fetch()
                except (ConvoyError, NotChecked) as error:
                    self._known[key] = error
        if isinstance(self._known[key], Exception):
            raise self._known[key]
        return cast("_T", self._known[key])

    @property
    def cluster(self) -> Cluster:
        if self.connected is not None:
            return self.connected
        if self.needs_cluster:
            raise NotChecked(unknown("There is no connection to the cluster."))
        raise NotChecked(skipped("DEPLOY is false."))

    @property
    def minor(self) -> int:
        return parse_minor(self.cluster.client.version)

    @property
    def judged_minor(self) -> int:
        """The one that versions are judged against. A planned one needs no cluster."""
        planned = self.settings.preflight_kubernetes_version
        return parse_minor(planned) if planned else self.minor

    def objects(self, resource: Resource, namespace: str = "", labels: str = "") -> list[Object]:
        client = self.cluster.client
        return self.once(
            (resource, namespace, labels),
            lambda: reads.list_all(client, resource, namespace, {"labelSelector": labels}),
        )

    def serves(self, group: str, kind: str) -> bool:
        return self.cluster.discovery.find_in_group(group, kind) is not None

    @property
    def helm_releases(self) -> dict[tuple[str, str], Revision]:
        client = self.cluster.client
        return self.once("helm", lambda: latest_revisions(client))

    @property
    def namespace(self) -> str:
        if not self.settings.NAMESPACE:
            raise NotChecked(unknown("NAMESPACE is not set."))
        return str(self.settings.NAMESPACE)

    @property
    def installed(self) -> installed.ViyaBuild | None:
        cluster, namespace = self.cluster, self.namespace
        return self.once("installed", lambda: installed.installed_release(cluster, namespace))

    def read_assets(self) -> Assets | None:
        """Raises if they are broken."""
        return self.once("assets", lambda: order.find_assets(self.settings, self._installed_build()))

    def _installed_build(self) -> str:
        try:
            return updates.build_to_keep(self.installed, self.settings.release)
        except (ConvoyError, NotChecked):
            return ""

    @property
    def assets(self) -> Assets:
        try:
            assets = self.read_assets()
        except ConvoyError:
            raise NotChecked(unknown("The assets cannot be read.")) from None
        if assets is None:
            raise NotChecked(unknown("The assets are not downloaded yet."))
        return assets

    @property
    def buildable_assets(self) -> Assets:
        assets = self.assets
        if any(finding.level is Level.FAIL for finding in self.settings.findings):
            raise NotChecked(unknown("The settings have mistakes."))
        if not self.settings.table.find(assets.version, assets.cadence).is_from(OLDEST):
            raise NotChecked(skipped("The release is too old for this collection."))
        return assets

    @property
    def present(self) -> Present:
        cluster = self.cluster
        _namespace = self.namespace  # raises if it is not set
        return self.once("present", lambda: look_closely(cluster, self.settings))

    @property
    def viya_plan(self) -> ViyaPlan:
        """Raises if it does not build. It is fitted to the live Viya only if that can be read."""

        def make() -> ViyaPlan:
            present = Present()
            if self.settings.DEPLOY:
                with contextlib.suppress(ConvoyError, NotChecked):
                    present = self.present
            return plan_for(self.settings, download.at_hand(self.settings, self.buildable_assets), present)

        return self.once("viya plan", make)

    @property
    def baseline_facts(self) -> BaselineFacts:
        cluster = self.cluster
        return self.once("baseline facts", lambda: gather_facts(cluster, self.settings))

    def find_release(self) -> ViyaRelease | None:
        """As the variables name it, or else the assets."""
        settings = self.settings
        if settings.release and settings.V4_CFG_CADENCE_NAME:
            return settings.release
        try:
            of_assets = settings.table.find(self.assets.version, self.assets.cadence)
        except (ConvoyError, NotChecked):
            return settings.release
        return of_assets if not settings.release or of_assets.version == settings.release.version else settings.release

    @property
    def release(self) -> ViyaRelease:
        if found := self.find_release():
            return found
        raise NotChecked(unknown("The Viya release is not known."))
