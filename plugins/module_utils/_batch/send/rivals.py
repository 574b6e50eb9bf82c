"""Live fields that cannot exist beside declared ones, and that an apply does not clear because they are not ours."""

from __future__ import annotations

from typing import Any

from ..._base.objects import Object, clone

_ONE_OF = (
    {"value", "valueFrom"},
    {"exec", "httpGet", "tcpSocket", "grpc", "sleep"},
    {"configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"},
    {"minAvailable", "maxUnavailable"},
)
# (field, value): the sibling that it forbids
_FORBIDS = {
    ("type", "Recreate"): "rollingUpdate",
    ("type", "OnDelete"): "rollingUpdate",
    ("strategy", "None"): "webhook",
}
_PORT_KEYS = ("port", "containerPort")
_FREE_MAPS = frozenset({"metadata", "data", "selector", "nodeSelector"})


def clearing_patch(body: Object, live: Object) -> Object | None:
    """The body as a strategic merge patch that also removes the rivals; None if there are none."""
    patch: Object = clone(body)
    _clear(patch, live, "")
    return None if patch == body else patch


def _clear(declared: Any, live: Any, parent: str) -> None:
    if isinstance(declared, list) and isinstance(live, list):
        _clear_entries(declared, live, parent)
    elif isinstance(declared, dict) and isinstance(live, dict) and parent not in _FREE_MAPS:
        for key, value in declared.items():
            _clear(value, live.get(key), key)
        rivals: set[str] = set()
        for group in _ONE_OF:
            if not group.isdisjoint(declared):
                rivals |= group
        rivals |= {sibling for (key, value), sibling in _FORBIDS.items() if declared.get(key) == value}
        if parent == "volumes" and len(declared) > 1:
            rivals |= set(live)  # a volume has a name and one source
        declared.update(dict.fromkeys(rivals.intersection(live).difference(declared)))


def _clear_entries(declared: list[Any], live: list[Any], parent: str) -> None:
    named = {entry["name"]: entry for entry in live if isinstance(entry, dict) and "name" in entry}
    for entry in list(declared):
        current = named.get(entry.get("name")) if isinstance(entry, dict) else None
        if current is None:
            continue
        key = next((key for key in _PORT_KEYS if parent == "ports" and key in entry), None)
        if key and current.get(key) != entry[key]:  # ports are keyed by number, so the name would occur twice
            declared.insert(0, {key: current.get(key), "$patch": "delete"})
        else:
            _clear(entry, current, parent)
