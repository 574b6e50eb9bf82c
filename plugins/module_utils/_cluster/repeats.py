"""Keeps one copy of what the server sends again and again.

A task holds all its objects, as written and as last seen. Half of each is managedFields, which are alike from one
object to the next. Most of the rest repeats the document, and every change of a status repeats the whole spec. So
objects from the server share parts, and must be cloned before they are changed.
"""

from __future__ import annotations

import functools
import json
from typing import Any

from .._base.objects import Object, dig, entries

_LEAF: Object = {}


def share_field_trees(obj: Object) -> None:
    for entry in entries(obj, "metadata", "managedFields"):
        if "fieldsV1" in entry:
            entry["fieldsV1"] = _tree(json.dumps(entry["fieldsV1"], check_circular=False))


@functools.lru_cache(maxsize=2048)
def _tree(text: str) -> object:
    return json.loads(text, object_hook=lambda branch: branch or _LEAF)


def share_spec(obj: Object, earlier: Object) -> None:
    """The generation is compared too, since to Python true equals 1."""
    generation = dig(obj, "metadata", "generation")
    is_as_old = generation and generation == dig(earlier, "metadata", "generation")
    if is_as_old and "spec" in obj and obj["spec"] == earlier.get("spec"):
        obj["spec"] = earlier["spec"]


def share_declared(obj: Object, declared: Object) -> None:
    """Not the metadata, which is small, and which many places edit."""
    _share(obj, {key: value for key, value in declared.items() if key != "metadata"})


def _share(live: Any, declared: Any) -> bool:
    """Whether all of it is equal. Types are compared too, since to Python true equals 1."""
    if type(live) is not type(declared):
        return False
    if not isinstance(live, (dict, list)):
        return bool(live == declared)
    places = live.keys() & declared.keys() if isinstance(live, dict) else range(min(len(live), len(declared)))
    equal = [place for place in places if _share(live[place], declared[place])]
    for place in equal:
        live[place] = declared[place]
    return len(equal) == len(live) == len(declared)
