"""Gives each document its resource and its final identity, and finds objects that are given twice."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from ..._base import paths
from ..._base.objects import Ref, ref_of, same
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Discovery, Resource, defined_by
from ..._cluster.errors import ApiError, Unreachable
from ..kinds import CRD
from ..model import Document, Item
from ..read.documents import MOST_PROBLEMS, refuse_input


def identify(documents: list[Document], cluster: Cluster) -> list[Item]:
    """One item for each object, in input order."""
    promised = promised_resources(documents)
    versions = {document.body["apiVersion"] for document in documents}
    list(cluster.workers.map(lambda version: _look_up(cluster.discovery, version, ""), versions))
    items: list[Item] = []
    seen: dict[Ref, Item] = {}
    problems = []
    for document in documents:
        key = document.body["apiVersion"], document.body["kind"]
        item = Item(ref_of(document.body), key[0], document)
        settle(item, _look_up(cluster.discovery, *key) or promised.get(key), cluster.client.connection.namespace)
        first = seen.setdefault(item.ref, item) if item.ref.name else item
        if first is item:
            items.append(item)
        elif not same(first.document.body, document.body):
            where = paths.render(next(paths.differences(first.document.body, document.body), ("a value",)))
            problems.append(
                f"{document.origin}: {item.ref} is also defined at {first.document.origin}, "
                f"and they differ in {where}. Remove one, or merge them."
            )
    refuse_input(problems)
    return items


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


def promised_resources(documents: Iterable[Document]) -> dict[tuple[str, str], Resource]:
    """What the batch's own CRDs will serve."""
    crds = (document.body for document in documents if ref_of(document.body).type == CRD)
    return {(resource.api_version, resource.kind): resource for crd in crds for resource in defined_by(crd)}


def settle(item: Item, resource: Resource | None, default_namespace: str) -> None:
    """Until a kind is served, it is taken to be namespaced."""
    body = item.document.body
    if resource is None or resource.namespaced:
        body["metadata"]["namespace"] = body["metadata"].get("namespace") or default_namespace
    else:
        body["metadata"].pop("namespace", None)
    if resource:
        body["kind"] = resource.kind
        if resource.has_status:
            body.pop("status", None)
    item.resource, item.ref = resource, ref_of(body)


def _look_up(discovery: Discovery, api_version: str, kind: str) -> Resource | None:
    with contextlib.suppress(ApiError, Unreachable):  # told later, for the objects concerned
        return discovery.find(api_version, kind)
    return None
