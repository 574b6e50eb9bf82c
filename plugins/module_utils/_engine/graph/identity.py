"""Gives each document its resource and its final identity, and finds objects that are given twice."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..._base import paths
from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, ref_of
from ..._base.reasons import Reason
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Discovery, Resource, defined_by
from ..._cluster.errors import ApiError, Unreachable
from ..._kube.fields import differences
from ..._kube.kinds import CRD, is_builtin
from ..model import Cause, Desired, Document
from ..policy import Policy
from ..read.documents import MOST_PROBLEMS, refuse_input


def identify(documents: list[Document], cluster: Cluster, policy: Policy) -> list[Desired]:
    """One for each object, in input order."""
    promised = promised_resources(document.body for document in documents)
    versions = {document.body["apiVersion"] for document in documents}
    list(cluster.workers.map(lambda version: _look_up(cluster.discovery, version, ""), versions))
    found: list[Desired] = []
    seen: dict[Ref, Desired] = {}
    problems = []
    for document in documents:
        key = document.body["apiVersion"], document.body["kind"]
        resource = _look_up(cluster.discovery, *key) or promised.get(key)
        desired = placed(document, resource, cluster.client.connection.namespace, policy)
        first = seen.setdefault(desired.ref, desired) if desired.ref.name else desired
        if first is desired:
            found.append(desired)
        elif difference := next(differences(first.body, desired.body), None):
            problems.append(
                f"{document.origin}: {desired.ref} is also defined at {first.document.origin}, "
                f"and they differ in {paths.render(difference.path)}. Remove one, or merge them."
            )
    refuse_input(problems)
    return found


def placed(document: Document, resource: Resource | None, default_namespace: str, policy: Policy) -> Desired:
    """Until a kind is served, it is taken to be namespaced."""
    meta = dict(document.body["metadata"])
    body = {**document.body, "metadata": meta}
    if resource is None or resource.namespaced:
        meta["namespace"] = meta.get("namespace") or default_namespace
    else:
        meta.pop("namespace", None)
    if resource:
        body["kind"] = resource.kind
        if resource.has_status:
            body.pop("status", None)
    return Desired(ref_of(body), body["apiVersion"], replace(document, body=body), resource, policy)


def with_resource(
    desired: Desired, cluster: Cluster, promised: Mapping[tuple[str, str], Resource] | None = None
) -> Desired:
    """Looks again for a kind that was not served when the task began. Raises if its API group is unavailable."""
    key = desired.api_version, desired.ref.kind
    if desired.resource or not (resource := cluster.discovery.find(*key) or (promised or {}).get(key)):
        return desired
    found = placed(desired.document, resource, cluster.client.connection.namespace, desired.policy)
    return found._replace(earlier=desired.earlier)


def not_served(desired: Desired, cluster: Cluster) -> Cause:
    other = cluster.discovery.alternative(desired.api_version, desired.ref.kind)
    return Cause(
        Reason.NOT_SERVED,
        f"The cluster ({cluster.client.version}) does not serve {desired.ref.kind} in {desired.api_version}.{other}",
        "Correct apiVersion or kind."
        if other or is_builtin(desired.ref)
        else "Add its CustomResourceDefinition to this task, or install what provides it first.",
    )


def api_version_for(cluster: Cluster, version: str, kind: str) -> str:
    """For a kind that comes with a bare version. That itself if no group serves the kind, which is told later."""
    if cluster.discovery.find(version, kind):
        return version
    served = [resource.api_version for resource in cluster.discovery.find_by_version(version, kind)]
    if len(served) > 1:
        raise ConvoyError(f"{kind} is served as {' and '.join(served)}.", f"Give one of those in place of {version}.")
    return served[0] if served else version


def require_names(documents: Iterable[Document], generated: bool) -> None:
    """`generated`: whether a generateName will do."""
    problems: list[str] = []
    for document in documents:
        meta = document.body["metadata"]
        if meta.get("name") or (generated and (meta.get("generateName") or _is_review(document))):
            continue
        # Finding a line costs a parse, so only for those that are shown.
        place = document.origin.at("metadata") if len(problems) < MOST_PROBLEMS else document.origin
        problems.append(f"{place}: the {document.body['kind']} has no metadata.name. Add one, or give the name option.")
    refuse_input(problems)


def _is_review(document: Document) -> bool:
    """An access or token review is a question, and has no name."""
    ref = ref_of(document.body)
    return ref.kind.endswith("Review") and ref.group.startswith(("authentication.", "authorization."))


def promised_resources(objects: Iterable[Object]) -> dict[tuple[str, str], Resource]:
    """What the CRDs among them will serve."""
    crds = (obj for obj in objects if ref_of(obj).type == CRD)
    return {(resource.api_version, resource.kind): resource for crd in crds for resource in defined_by(crd)}


def _look_up(discovery: Discovery, api_version: str, kind: str) -> Resource | None:
    with contextlib.suppress(ApiError, Unreachable):  # told later, for the objects concerned
        return discovery.find(api_version, kind)
    return None
