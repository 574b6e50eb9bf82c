"""Builds the object that takes the place of one that is recreated.

An update leaves alone the fields that other managers have set, such as an autoscaler's replicas, but a deletion loses
them. So they are copied from the live object into the new one, with the record of who holds them.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..._base import paths
from ..._base.objects import Object, clone, ref_of, same
from ..._base.paths import MISSING, Entry, Path
from ..kinds import JOB
from ..plan import ownership
from ..plan.ownership import SELF, Manager, Tree
from ..secrets import LAST_APPLIED
from ..send.draft import Draft

# What these write is about the old object alone, and they write it again for the new one.
_SYSTEM = ("kube-controller-manager", "kube-scheduler", "kubelet", "kube-apiserver")
_NEVER = (("status",), ("metadata", "finalizers"), ("metadata", "annotations", LAST_APPLIED))
_FREE_MAPS = (("metadata", "labels"), ("metadata", "annotations"), ("data",), ("binaryData",))


class Replacement(NamedTuple):
    body: Object
    holders: list[Object]  # the managedFields of what it has from others


def replacement_for(draft: Draft, live: Object) -> Replacement:
    body, holders = clone(draft.body), []
    for manager in ownership.managers(live):
        if manager.name == draft.manager or manager.subresource == "status":
            continue
        is_carried = partial(_is_carried, draft, manager, _deploys(draft, manager))
        if tree := _graft(body, live, manager.tree, is_carried, ()):
            holders.append({**manager.entry, "fieldsV1": tree})
    return Replacement(body, holders)


def _deploys(draft: Draft, manager: Manager) -> bool:
    """Whether it has declared the object too, where a controller only adds to it."""
    content = (path for path in ownership.fields(manager.tree) if path[0] != "metadata" and not draft.is_shared(path))
    return any(paths.get(draft.body, path) is not MISSING for path in content)


def _is_carried(draft: Draft, manager: Manager, deploys: bool, path: Path) -> bool:
    if any(paths.within(path, kept) for kept in (*draft.shared, *draft.preserved)) or manager.subresource == "scale":
        return True
    if manager.name in _SYSTEM or any(paths.within(path, never) for never in _NEVER):
        return False
    if ref_of(draft.body).type in (JOB, "Pod"):
        return False  # a new run
    if deploys:
        # It also holds its old manifest and the server's defaults for that, which may not fit the new one.
        return paths.get(draft.body, path) is MISSING and path[:-1] in _FREE_MAPS
    return True


def _graft(body: Any, live: Any, tree: Tree, is_carried: Callable[[Path], bool], above: Path) -> Tree:
    """Copies into `body` the live fields of the tree that it lacks. Returns the part of the tree that it then has."""
    kept: Tree = {}
    for key, child in tree.items():
        if key == SELF:
            continue
        step = ownership.step_of(key)
        path = (*above, step)
        declared, current = paths.get(body, (step,)), paths.get(live, (step,))
        if current is MISSING:
            continue
        if declared is MISSING and isinstance(step, Entry) and child and SELF not in child:
            continue  # they have a field in an entry that was dropped
        if child.keys() - {SELF}:
            value = type(current)() if declared is MISSING else declared
            inner = _graft(value, current, child, is_carried, path)
            if not inner:
                continue
            kept[key] = {**inner, SELF: {}} if SELF in child else inner
        elif (
            not child
            and is_carried(path)
            and path not in _FREE_MAPS
            and (declared is MISSING or same(declared, current))
        ):
            value, kept[key] = clone(current), child
        else:
            continue
        if declared is MISSING and isinstance(body, list):
            body.append(value)
        elif declared is MISSING and isinstance(body, dict):
            body[step] = value
    return kept
