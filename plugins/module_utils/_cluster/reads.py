"""Reads many objects at the least cost."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from .._base.objects import Object, dig, entries, number
from .client import JSON, Client, Query
from .discovery import Resource
from .errors import ApiError
from .repeats import share_declared, share_field_trees

FEW = 4  # up to this many objects of one kind are read one by one
_PAGE = 500
_LISTED_PER_GET = 10  # listing this many objects costs about as much as getting one
_METADATA = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"


def pages(
    client: Client, resource: Resource, namespace: str, query: Query | None = None, metadata_only: bool = False
) -> Iterator[Object]:
    """If a continue token has expired, as after five minutes, all objects come once more in a single page."""
    query = {"limit": _PAGE, **(query or {})}
    while True:
        try:
            page = client.get(resource.path(namespace), query, _METADATA if metadata_only else JSON)
        except ApiError as error:
            if error.status != 410 or "continue" not in query:
                raise
            query = {key: value for key, value in query.items() if key not in ("limit", "continue")}
            continue
        page["items"] = entries(page, "items")
        for obj in page["items"]:  # the items of a built-in list do not say what they are
            obj.update(apiVersion=resource.api_version, kind=resource.kind)
        yield page
        query = {**query, "limit": _PAGE, "continue": dig(page, "metadata", "continue")}
        if not query["continue"]:
            return


def list_all(
    client: Client, resource: Resource, namespace: str, query: Query | None = None, metadata_only: bool = False
) -> list[Object]:
    listed = (obj for page in pages(client, resource, namespace, query, metadata_only) for obj in page["items"])
    return list({(obj["metadata"].get("namespace"), obj["metadata"]["name"]): obj for obj in listed}.values())


def survey(
    client: Client,
    resource: Resource,
    namespace: str,
    names: Collection[str],
    metadata_only: bool = False,
    declared: Mapping[str, Object] | None = None,
) -> dict[str, Object | None]:
    """What a list can tell cheaply of the named objects: each one, or None if it is absent.

    A name that is left out has to be read by itself: there were few, they are lost among many
    others, or this user may not list. Each shares with its `declared` document before the next page comes.
    """
    found: dict[str, Object | None] = {}
    if len(names) <= FEW:
        return found
    try:
        for page in pages(client, resource, namespace, {"limit": min(_PAGE, 2 * len(names) + 20)}, metadata_only):
            for obj in page["items"]:
                if (name := obj["metadata"]["name"]) in names:
                    share_field_trees(obj)
                    share_declared(obj, declared[name] if declared else {})
                    found[name] = obj
            unseen = len(names) - len(found)
            if not unseen or number(page, "metadata", "remainingItemCount") > unseen * _LISTED_PER_GET:
                return found
    except ApiError as error:
        if error.status not in (403, 405):
            raise
        return found
    return {name: found.get(name) for name in names}


def read_many(
    client: Client, resource: Resource, namespace: str, names: Collection[str], metadata_only: bool = False
) -> dict[str, Object | None]:
    found = survey(client, resource, namespace, names, metadata_only)
    for name in names:
        if name not in found:
            found[name] = client.find(resource.path(namespace, name))
    return {name: found[name] for name in names}
