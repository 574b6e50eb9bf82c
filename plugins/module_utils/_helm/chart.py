"""A release's chart. It is fetched and rendered only if that is needed, and only once."""

from __future__ import annotations

import contextlib
import copy
import json
import re
from collections.abc import Iterator
from typing import Any

from .._base.errors import ConvoyError
from .._base.objects import Object, dig, entries, ref_of
from .._base.reasons import Reason
from .._base.yaml_reader import read_documents
from .._cluster.cluster import Cluster
from .._cluster.errors import ApiError
from .._kube.kinds import is_builtin
from . import chart_files
from .advice import explain
from .dependencies import with_dependencies
from .download import download
from .program import Helm
from .releases import Release
from .revisions import ChartIdentity, chart_of, manifest_with_hooks

_SOURCE = re.compile(r"(?m)^# Source: (.*)$")
_IN_CRDS = re.compile(r"([^/]+(/charts/[^/]+)*/)?crds/")
_ALWAYS_VALIDATES = (1, 27)  # in an older Kubernetes that can be switched off


class Chart:
    """Not with cached_property, which before Python 3.12 would let only one release at a time do its work."""

    def __init__(self, helm: Helm, release: Release, cluster: Cluster, stored: Object) -> None:
        """`stored` is the installed revision, or empty."""
        self._helm, self.release, self._cluster, self._client = helm, release, cluster, cluster.client
        self._verb, installed = "upgrade" if stored else "install", chart_of(stored)
        self._is_pending = str(dig(stored, "info", "status")).startswith("pending")
        self._path = ""
        self._rendered: list[Object] | None = None
        self._crds: list[Object] | None = None
        self._samples: list[list[Object]] = []
        self.needs_validation = True  # by Helm, when it writes; the rendering may show that it would find nothing
        has_its_name = not release.is_local and release.chart.rpartition("/")[2] == installed.name
        is_pinned = has_its_name and release.version.lstrip("v") == installed.version.lstrip("v")
        self.identity = installed if is_pinned else self._name_and_version()

    @property
    def path(self) -> str:
        if not self._path:
            obtain = with_dependencies if self.release.is_local else download
            self._path = obtain(self._helm, self.release)
        return self._path

    @property
    def rendered(self) -> list[Object]:
        """With its hooks, as the cluster would get it."""
        if self._rendered is None:
            self._rendered = self._render()
        return self._rendered

    @property
    def crds(self) -> list[Object]:
        """Those in crds/. `helm show crds` also lists those of subcharts that are switched off."""
        if self._crds is None:
            self._crds = list(self._read_crds()) if self._has_crds() else []
        return self._crds

    @property
    def samples(self) -> list[list[Object]]:
        """Two post-rendered manifests that do not depend on what is installed. They differ in what is random."""
        while len(self._samples) < 2:
            self._samples.append(objects_in(self._template(post_rendered=True), self.release))
        return self._samples

    @property
    def may_look_up(self) -> bool:
        """Whether it has been fetched, and what it renders may go by what is in the cluster."""
        return bool(self._path) and chart_files.may_look_up(self._path)

    def anew(self, release: Release | None = None) -> Chart:
        """The same files, to be rendered once more."""
        other = copy.copy(self)
        other.release, other._rendered, other._crds, other._samples = release or self.release, None, None, []
        return other

    def _has_crds(self) -> bool:
        if not chart_files.may_have_crds(self.path):
            return False
        return bool(self._helm.run(self.release, ["show", "crds", self.path]).strip())

    def _read_crds(self) -> Iterator[Object]:
        _preamble, *parts = _SOURCE.split(self._with_crds())
        while parts:
            source, text, *parts = parts
            if _IN_CRDS.match(source):
                yield from objects_in(text, self.release)

    def _render(self) -> list[Object]:
        """Helm's validation doubles the time of a run, as it fetches the cluster's schemas. Where Kubernetes validates
        fields by itself, all that Helm then checks is that each document has a kind and an apiVersion. That is not so
        for a List, and perhaps not for the kind of an aggregated API.
        """
        helm, release = self._helm, self.release
        quick = helm.rehearse(release, self.path, validate=False)
        if not quick.code:
            documents = _documents_in(manifest_with_hooks(json.loads(quick.output)), release)
            if all(_is_object(document) and not document.get("items") for document in documents):
                self.needs_validation = not self._server_validates(documents)
                return documents
        trial = helm.rehearse(release, self.path, validate=True)
        if not trial.code:
            return objects_in(manifest_with_hooks(json.loads(trial.output)), release)
        # The kind comes with the chart, or with one that it needs. Or check mode left a dead run's revision pending.
        if explain(self._verb, trial.errors, release, ()).reason is Reason.NOT_SERVED or self._is_pending:
            return objects_in(self._template(post_rendered=True), release)
        with contextlib.suppress(ConvoyError):  # only so that the error can name them
            helm.learn_names(release, map(ref_of, objects_in(self._template(), release)))
        raise helm.failure(self._verb, trial, release)

    def _server_validates(self, objects: list[Object]) -> bool:
        version = tuple(map(int, re.findall(r"\d+", self._client.version)[:2]))
        return version >= _ALWAYS_VALIDATES and all(is_builtin(ref_of(obj)) for obj in objects)

    def _with_crds(self) -> str:
        """A chart may insist on what `lookup` finds. But on the server, Helm 4 insists that all kinds are served."""
        try:
            return self._template("--include-crds")
        except ConvoyError:
            return self._template("--include-crds", "--dry-run=server")

    def _template(self, *flags: str, post_rendered: bool = False) -> str:
        """By itself `helm template` assumes a cluster of its own."""
        discovery = self._cluster.discovery
        groups = entries(self._client.get("/apis"), "groups")
        versions = ["v1", *(version["groupVersion"] for group in groups for version in entries(group, "versions"))]

        def capabilities(version: str) -> str:
            kinds = []
            with contextlib.suppress(ApiError):  # Helm too goes on without a group that does not answer
                kinds = [f"{version}/{resource.kind}" for resource in discovery.resources(version)]
            return f"--api-versions={','.join([version, *kinds])}"

        cluster = f"--kube-version={self._client.version}", *self._cluster.workers.map(capabilities, versions)
        return self._helm.template(self.release, self.path, [*cluster, *flags], post_rendered)

    def _name_and_version(self) -> ChartIdentity:
        path = self.release.chart if self.release.is_local else self.path
        if found := chart_files.identity(path):
            return found
        described = self._helm.run(self.release, ["show", "chart", path])
        head = read_documents(described, "Chart.yaml", lambda text, tag, unquoted: text)[0].value
        return ChartIdentity(head["name"], head["version"])


def objects_in(manifest: str, release: Release) -> list[Object]:
    """With the items of a List in its place."""
    found: list[Any] = []
    for document in _documents_in(manifest, release):
        found += dig(document, "items") or [document]
    return list(filter(_is_object, found))


def _documents_in(manifest: str, release: Release) -> list[Any]:
    return [document.value for document in read_documents(manifest, f"the manifest of {release}")]


def _is_object(document: Any) -> bool:
    return bool(dig(document, "kind") and dig(document, "apiVersion") and dig(document, "metadata", "name"))
