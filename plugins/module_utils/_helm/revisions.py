"""What Helm has stored of its releases, read straight from the cluster."""

from __future__ import annotations

import base64
import contextlib
import gzip
import json
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._base.errors import ConvoyError
from .._base.marks import CHART_LABEL
from .._base.objects import Object, dig
from .._base.yaml_writer import dump
from .._cluster import reads
from .._cluster.client import Client
from .._cluster.discovery import Resource
from .._cluster.errors import ApiError
from .._engine import HELM, HELM_POLICY
from .._kube.kinds import CONFIG_MAPS, SECRETS
from .post_renderer import RenderEdit, rewrite

STORES = {"": SECRETS, "secret": SECRETS, "secrets": SECRETS, "configmap": CONFIG_MAPS, "configmaps": CONFIG_MAPS}


class Revision(NamedTuple):
    namespace: str
    name: str
    number: int
    status: str
    store: Resource
    metadata: Object  # of the Secret or ConfigMap that holds it

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def release(self) -> tuple[str, str]:
        return self.namespace, self.name

    @property
    def labels(self) -> Object:
        labels: Object = self.metadata["labels"]
        return labels

    @property
    def path(self) -> str:
        return self.store.path(self.namespace, self.metadata["name"])

    @property
    def is_stuck(self) -> bool:
        return self.status.startswith("pending") or self.status == "uninstalling"


class ChartIdentity(NamedTuple):
    name: str
    version: str


class InstalledRelease(NamedTuple):
    revision: Revision
    stored: Object  # its content, which is secret
    objects: list[Object]  # of its manifest
    hooks: list[Object]


def require_known_driver(env: Mapping[str, str]) -> None:
    if (driver := env.get("HELM_DRIVER", "")) not in STORES:
        raise ConvoyError(
            f"HELM_DRIVER is '{driver}', and only releases that Helm keeps in the cluster can be read.",
            "Set it to secret or configmap in the task's environment.",
        )


def store_for(env: Mapping[str, str]) -> Resource:
    return STORES.get(env.get("HELM_DRIVER", ""), SECRETS)


def history(client: Client, namespace: str = "", name: str = "") -> list[Revision]:
    """Oldest first. Only labels and annotations are read."""
    store, selector = store_for(client.connection.env), "owner=helm" + (f",name={name}" if name else "")
    found = _listed(client, store, namespace, selector)
    if store is not SECRETS:
        # Release 1.0 kept its releases in Secrets whatever HELM_DRIVER said, and they stay there.
        with contextlib.suppress(ApiError):
            taken = {revision.release for revision in found}
            ours = _listed(client, SECRETS, namespace, f"{selector},{CHART_LABEL}")
            found += [revision for revision in ours if revision.release not in taken]
    return sorted(found, key=lambda revision: revision.number)


def _listed(client: Client, store: Resource, namespace: str, selector: str) -> list[Revision]:
    found = []
    for record in reads.list_all(client, store, namespace, {"labelSelector": selector}, metadata_only=True):
        meta, labels = record["metadata"], record["metadata"]["labels"]
        if str(labels.get("version")).isdecimal() and labels.get("name"):
            number, status = int(labels["version"]), labels.get("status", "")
            found.append(Revision(meta["namespace"], labels["name"], number, status, store, meta))
    return found


def latest_revisions(client: Client) -> dict[tuple[str, str], Revision]:
    """Of all that is installed, by namespace and name."""
    latest = {revision.release: revision for revision in history(client)}
    return {key: revision for key, revision in latest.items() if revision.status != "uninstalled"}


def content(client: Client, revision: Revision) -> Object:
    """The chart, values and manifest of a revision. They are secret."""
    record = client.get(revision.path)
    try:
        encoded = record["data"]["release"]
        packed = base64.b64decode(base64.b64decode(encoded) if revision.store is SECRETS else encoded)
        release: Object = json.loads(gzip.decompress(packed))
    except (LookupError, ValueError, OSError, EOFError, zlib.error):
        raise ConvoyError(
            f"The record of the Helm release {revision} is damaged.", "Look at it with helm history."
        ) from None
    return release


def amend(client: Client, revision: Revision, metadata: Object) -> Revision:
    """Changes labels or annotations of the record. Helm hands labels on to the next revision, and annotations not."""
    return revision._replace(metadata=client.merge(revision.path, {"metadata": metadata}, HELM)["metadata"])


def mark_failed(client: Client, revision: Revision, description: str) -> None:
    """As Helm does itself, if it is given the time."""
    stored = content(client, revision)
    stored["info"].update(status="failed", description=description)
    _store(client, revision, stored, {"status": "failed"})


def change_manifest(
    client: Client, installed: InstalledRelease, edits: Sequence[RenderEdit] = (), adding: Sequence[Object] = ()
) -> None:
    """Helm goes by a stored manifest when it uninstalls or rolls back, and when it works out what to remove.

    With nothing to change, it puts the manifest back as it was read.
    """
    revision, manifest = installed.revision, installed.stored["manifest"]
    parts = [rewrite(manifest, list(edits), revision.namespace) if edits else manifest, *map(dump, adding)]
    _store(client, revision, {**content(client, revision), "manifest": "\n---\n".join(parts)}, {})


def _store(client: Client, revision: Revision, stored: Object, labels: Object) -> None:
    encoded = base64.b64encode(gzip.compress(json.dumps(stored).encode()))
    data = base64.b64encode(encoded) if revision.store is SECRETS else encoded
    client.merge(revision.path, {"metadata": {"labels": labels}, "data": {"release": data.decode()}}, HELM)


def is_kept(obj: Object) -> bool:
    """Whether an uninstall leaves this object of the manifest. It does so whatever the annotation's value is."""
    return HELM_POLICY in (dig(obj, "metadata", "annotations") or ())


def chart_of(release: Object) -> ChartIdentity:
    described = dig(release, "chart", "metadata")
    return ChartIdentity(str(dig(described, "name")), str(dig(described, "version")))


def manifest_with_hooks(release: Object) -> str:
    return "\n---\n".join([release.get("manifest", ""), *(hook["manifest"] for hook in release.get("hooks") or ())])
