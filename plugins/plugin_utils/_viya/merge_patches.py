"""Turns a merge patch in site-config, which looks like an object, into the transformers that apply it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...module_utils._base.objects import Object, dig, new_object
from ...module_utils._base.yaml_writer import dump
from .generated import LAUNCHER_TEMPLATES

# SAS's recipes whose patch has a name of its own, and is aimed by a line that users add to the kustomization.
_RECIPE_TARGETS = {("PodTemplate", "change-viya-volume-storage-class"): LAUNCHER_TEMPLATES}


def has_directive(value: object) -> bool:
    if isinstance(value, dict):
        return "$patch" in value or any(map(has_directive, value.values()))
    return isinstance(value, list) and any(map(has_directive, value))


def transformers(path: str, documents: list[Any], made: int) -> list[Object]:
    """`made` is the number of such transformers so far, which keeps their names apart."""
    first = documents[0]
    target = _RECIPE_TARGETS.get((str(dig(first, "kind")), str(dig(first, "metadata", "name"))))
    aim: Object = {"target": target} if target else {}
    # Given one patch that deletes a list's entry and adds one of the same name, kustomize only deletes.
    deleting = _without(documents, _is_added_again)
    adding = _without(documents, _is_deleted_first)
    sources: list[Object] = [{"path": path}]
    if deleting != documents:
        sources = [{"patch": dump(*step)} for step in (deleting, adding)]
    return [
        new_object("builtin", "PatchTransformer", f"merge-patch-{number}", **source, **aim)
        for number, source in enumerate(sources, made + 1)
    ]


def _deletes(entry: Any) -> bool:
    return bool(dig(entry, "$patch") == "delete")


def _is_added_again(entry: Any, siblings: list[Any]) -> bool:
    deleted = [dig(sibling, "name") for sibling in siblings if _deletes(sibling) and dig(sibling, "name")]
    return not _deletes(entry) and dig(entry, "name") in deleted


def _is_deleted_first(entry: Any, siblings: list[Any]) -> bool:
    added = [dig(sibling, "name") for sibling in siblings if _is_added_again(sibling, siblings)]
    return _deletes(entry) and dig(entry, "name") in added


def _without(value: Any, unwanted: Callable[[Any, list[Any]], bool]) -> Any:
    if isinstance(value, dict):
        return {key: _without(child, unwanted) for key, child in value.items()}
    if isinstance(value, list):
        return [_without(entry, unwanted) for entry in value if not unwanted(entry, value)]
    return value
