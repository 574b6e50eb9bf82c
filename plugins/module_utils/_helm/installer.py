"""Brings one release to what is asked, and makes no revision if it is that already."""

from __future__ import annotations

import contextlib
import hashlib
from pathlib import Path
from typing import Any

from .._base.errors import ConvoyError
from .._base.marks import CHART_LABEL
from .._base.objects import Object, dig, ref_of, same
from .._base.yaml_reader import read_documents
from .._batch.kinds import JOB
from .._batch.model import Action, Document, Item, Origin, by_collection
from .._batch.plan.identity import settle
from .._cluster import reads
from .._cluster.cluster import Cluster
from . import records
from .diff import release_diff
from .program import Helm
from .releases import Release


class Installer:
    def __init__(self, cluster: Cluster, helm: Helm, check_mode: bool) -> None:
        self._cluster, self._helm, self._check_mode = cluster, helm, check_mode
        self.rendered: dict[Release, list[Object]] = {}  # of the releases that helm is working on

    def settle(self, release: Release) -> None:
        client = self._cluster.client
        revision = records.latest_revisions(client, release.namespace, release.name).get(
            (release.namespace, release.name)
        )
        if revision and revision.is_stuck and not release.absent:
            raise ConvoyError(f"The release {release} is stuck in {revision.status}.\n{revision.way_out}")
        stored = records.content(client, revision) if revision else {}
        old = objects_in(stored.get("manifest", ""), release)
        release.revision = revision.number if revision else 0
        if release.absent:
            self._remove(release, stored, old)
        else:
            self._install(release, revision, stored, old)

    def _install(self, release: Release, revision: records.Revision | None, stored: Object, old: list[Object]) -> None:
        have = records.chart_of(stored)
        pinned = not release.is_local and (release.chart.rpartition("/")[2], release.version.lstrip("v")) == (
            have[0],
            have[1].lstrip("v"),
        )
        chart = release.chart if release.is_local else "" if pinned else self._helm.pull(release)
        want = have if pinned else self._identity(release, chart)
        labels = {**release.labels, **({CHART_LABEL: _digest(Path(chart))} if release.is_local else {})}
        if (
            revision
            and revision.status == "deployed"
            and want == have
            and same(_no_nulls(release.values), _no_nulls(stored.get("config") or {}))
        ):
            items = self.items(release, old)
            intact = all(item.live or item.ref.type == JOB for item in items)
            if intact and self._is_same_chart(
                release, chart, revision.labels.get(CHART_LABEL), labels.get(CHART_LABEL), old
            ):
                release.items, release.action = items, Action.UNCHANGED
                return
        chart = chart or self._helm.pull(release)
        rendered = objects_in(self._helm.render(release, chart, self._cluster.client.version), release)
        new = [obj for obj in rendered if not _hook(obj)]
        release.diff = release_diff(
            release, (have, stored.get("config") or {}, old) if revision else None, (want, release.values, new)
        )
        action = Action.UPDATED if revision else Action.CREATED
        if not self._check_mode:
            self.rendered[release] = rendered
            # Without its own wait, helm runs such a hook before the Pods that it talks to are ready.
            hooked = any(("post-upgrade" if revision else "post-install") in _hook(obj) for obj in rendered)
            self._helm.upgrade(release, chart, labels, wait=hooked)
            [revision] = records.latest_revisions(self._cluster.client, release.namespace, release.name).values()
            release.revision = revision.number
            release.items = self.items(
                release, objects_in(records.content(self._cluster.client, revision).get("manifest", ""), release), old
            )
        release.action = action

    def _is_same_chart(
        self, release: Release, chart: str, recorded: str | None, digest: str | None, old: list[Object]
    ) -> bool:
        if digest is None or recorded:
            return digest in (None, recorded)
        rendered = objects_in(
            self._helm.render(release, chart, self._cluster.client.version), release
        )  # someone else installed it
        return [obj for obj in rendered if not _hook(obj)] == old

    def _identity(self, release: Release, chart: str) -> tuple[str, str]:
        described = read_documents(self._helm.describe(release, chart), "Chart.yaml", lambda text, tag, unquoted: text)[
            0
        ].value
        return described["name"], described["version"]

    def _remove(self, release: Release, stored: Object, old: list[Object]) -> None:
        if stored:
            release.diff = release_diff(release, (records.chart_of(stored), stored.get("config") or {}, old), None)
            if not self._check_mode:
                self._helm.uninstall(release)
                going = [obj for obj in old if dig(obj, "metadata", "annotations", "helm.sh/resource-policy") != "keep"]
                release.items = self.items(release, going)
                for item in release.items:
                    item.action = Action.DELETED
        release.action = Action.DELETED if stored else Action.UNCHANGED

    def items(self, release: Release, objects: list[Object], earlier: list[Object] | None = None) -> list[Item]:
        """With their live state. Against `earlier`, each says whether it is new or changed."""
        items, before = [], {ref_of(obj): obj for obj in (objects if earlier is None else earlier)}
        for obj in objects:
            item = Item(
                ref_of(obj),
                obj["apiVersion"],
                Document({**obj, "metadata": dict(obj["metadata"])}, Origin(str(release)), True),
            )
            item.action = (
                Action.CREATED
                if item.ref not in before
                else Action.UNCHANGED
                if before[item.ref] == obj
                else Action.UPDATED
            )
            if not self._cluster.discovery.find(item.api_version, item.ref.kind):
                self._cluster.discovery.forget(item.api_version)  # the release may just have brought it
            settle(item, self._cluster.discovery.find(item.api_version, item.ref.kind), release.namespace)
            items += [item] if item.resource else []
        for (resource, namespace), members in by_collection(items).items():
            found = reads.read_many(self._cluster.client, resource, namespace, {item.ref.name for item in members})
            for item in members:
                item.live = found[item.ref.name]
        return [
            item for item in items if item.live or dig(item.document.body, "spec", "ttlSecondsAfterFinished") is None
        ]

    def evidence(self, release: Release) -> list[Item]:
        """After a failure: what exists of the release, hooks included."""
        with contextlib.suppress(ConvoyError):
            return [item for item in self.items(release, self.rendered.get(release, [])) if item.live]
        return []


def objects_in(manifest: str, release: Release) -> list[Object]:
    documents = [document.value for document in read_documents(manifest, f"the manifest of {release}")]
    flat = [obj for document in documents for obj in dig(document, "items") or [document]]
    return [obj for obj in flat if dig(obj, "kind") and dig(obj, "apiVersion") and dig(obj, "metadata", "name")]


def _hook(obj: Object) -> str:
    return str(dig(obj, "metadata", "annotations", "helm.sh/hook") or "")


def _no_nulls(value: Any) -> Any:
    return (
        {key: _no_nulls(child) for key, child in value.items() if child is not None}
        if isinstance(value, dict)
        else value
    )


def _digest(chart: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(chart.rglob("*")) if chart.is_dir() else [chart]:
        name = path.relative_to(chart).as_posix()
        if path.is_file() and not name.startswith(".git/"):
            digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:32]
