"""Makes the declared fields of an object ours alone, so that dropping one from the manifest removes it.

An object that kubectl or kubernetes.core wrote first stays theirs too after we have applied it. We take
only what the manifest declares out of their entries, since any Python controller shares the name
OpenAPI-Generator.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence

from ..._base import paths
from ..._base.objects import Object, dig, merge
from ..._base.paths import MISSING, Entry, Path
from ..._kube import managed_fields
from ..._kube.managed_fields import SELF, Manager, Tree
from ..._kube.secrets import LAST_APPLIED
from ..model import Desired
from ..policy import Policy, Writer
from .holders import HELM, SET_LABEL, release_of
from .restarts import MARK, RECORD

_EARLIER_TOOLS = frozenset({"OpenAPI-Generator", "Swagger-Codegen", "before-first-apply"})


def is_predecessor(manager: Manager, ours: str) -> bool:
    if manager.subresource or (manager.name == ours and manager.applies):
        return False
    return manager.is_kubectl or manager.name == ours or manager.name in _EARLIER_TOOLS


def predecessors(obj: Object, ours: str, is_shared: Callable[[Path], bool]) -> list[str]:
    """The earlier tools that still hold a field which we declare."""
    earlier = [manager for manager in managed_fields.managers(obj) if is_predecessor(manager, ours)]
    if not earlier or (mine := managed_fields.applied_by(obj, ours)) is None:
        return []
    declared = {path for path in managed_fields.fields(mine.tree) if not is_shared(path) and paths.get(obj, path) != {}}
    return [manager.name for manager in earlier if not declared.isdisjoint(managed_fields.fields(manager.tree))]


def migrated(live: Object, desired: Desired) -> Object:
    """With the fields of the writers that we succeed as our own. It is the same object if there are none."""
    policy, found = desired.policy, managed_fields.managers(live)
    # Release 1.1 applied some fragments as MANAGER-inline. Their fields become those of our patches, and so stay.
    if inline := [manager for manager in found if manager.name == policy.inline_manager]:
        return _renamed(live, inline, policy.patch_manager, "Update")
    if policy.writer is Writer.ANOTHER:  # a dry run in its stead must drop the fields that it would drop
        deployers = managed_fields.deployers(live, desired.body)
        return _renamed(live, deployers, policy.manager, "Apply") if deployers else live
    if not policy.heir_of:
        return live
    label, release = dig(live, *SET_LABEL), release_of(live)
    if desired.earlier is None:  # from a chart of the stack to manifests
        is_moving = release in policy.heir_of or (not release and label == policy.set_id)
        givers = [manager for manager in found if is_moving and manager.name == HELM and not manager.subresource]
        return _renamed(live, givers, policy.manager, "Apply") if givers else live
    names = {manager.name for manager in managed_fields.holders(live, SET_LABEL) if label in policy.heir_of}
    givers = [one for one in found if one.name in names and not one.subresource]  # a rollback leaves a second entry
    givers += [one for one in found if release in policy.heir_of and one.name == HELM and not one.subresource]
    givers = [manager for manager in givers if not (manager.name == HELM and manager.applies)]
    if not givers:
        return live
    moved = _renamed(live, givers, HELM, "Apply")
    # The chart does not declare the marks for restarts. If Helm removed them, the Pods would be replaced.
    ours = [path for path in (RECORD, MARK) if dig(live, *path)]
    return _with_entries(moved, with_adopted(moved, ours, Policy().patch_manager, "Update"))


def _renamed(live: Object, givers: list[Manager], name: str, operation: str) -> Object:
    heir = {**givers[0].entry, "manager": name, "operation": operation}
    rest = []
    for manager in managed_fields.managers(live):
        is_same = (manager.name, manager.entry.get("operation"), manager.subresource) == (name, operation, "")
        if manager in givers or (is_same and (manager.applies or manager.api_version == givers[0].api_version)):
            heir["fieldsV1"] = merge(manager.entry["fieldsV1"], heir["fieldsV1"])
        else:
            rest.append(manager.entry)
    return _with_entries(live, [*rest, heir])


def in_version(live: Object, api_version: str) -> Object:
    """With all of its managedFields in this version of its kind."""
    by_key: dict[object, Object] = {}
    for manager in managed_fields.managers(live):
        entry = {**manager.entry, "apiVersion": api_version}
        by_key[manager.key[:3]] = merge(by_key.get(manager.key[:3]), entry)
    return _with_entries(live, list(by_key.values()))


def with_adopted(live: Object, adopted: Sequence[Path], ours: str, operation: str = "Apply") -> list[Object]:
    """Its managedFields, in which we alone hold these fields."""
    entries = [manager.entry for manager in managed_fields.managers(live)]
    mine = (entry for entry in entries if (entry.get("manager"), entry.get("operation")) == (ours, operation))
    own = next(mine, {"manager": ours, "operation": operation, "apiVersion": live["apiVersion"]})
    entries = [entry for entry in entries if entry is not own]
    for path in adopted:
        tree = managed_fields.with_field(own.get("fieldsV1", {}), path, live)
        own = {**own, "fieldsType": "FieldsV1", "fieldsV1": tree}
        entries = [{**one, "fieldsV1": managed_fields.without_field(one["fieldsV1"], path)} for one in entries]
    return [entry for entry in (*entries, own) if entry.get("fieldsV1")]


def _with_entries(live: Object, entries: list[Object]) -> Object:
    return {**live, "metadata": {**live["metadata"], "managedFields": entries}}


def left_behind(body: Object, obj: Object, ours: tuple[str, ...]) -> list[Path]:
    """The fields that the earlier tool's last manifest had, that ours has dropped, and that are still there."""
    try:
        last = json.loads(dig(obj, "metadata", "annotations", LAST_APPLIED))
        last["data"] = {**(last.get("data") or {}), **(last.get("stringData") or {})}
    except (ValueError, AttributeError, TypeError):
        return []  # there is none, or it is not what kubectl wrote
    managers = managed_fields.managers(obj)
    held = (path for manager in managers if is_predecessor(manager, "") for path in managed_fields.fields(manager.tree))
    dropped = []
    for path in held:
        if paths.get(last, path) in (MISSING, None, {}, []) or paths.get(body, path) is not MISSING:
            continue
        if not any(manager.name in ours for manager in managed_fields.holders(obj, path)):
            # A list's entry that is dropped as a whole is named once.
            entries = (path[:at] for at, step in enumerate(path, 1) if isinstance(step, Entry))
            dropped.append(next((entry for entry in entries if paths.get(body, entry) is MISSING), path))
    return [path for path in dict.fromkeys(dropped) if paths.get(obj, path) is not MISSING]


def managed_fields_after(obj: Object, ours: str, defaults: Object) -> list[Object]:
    """`defaults` is the document as the server would store it.

    The earlier tool also holds what the server filled in for it. If it kept those, dropping a probe
    would leave a probe that consists of default timeouts.
    """
    mine = managed_fields.applied_by(obj, ours)
    result = []
    for manager in managed_fields.managers(obj):
        if mine is None or not is_predecessor(manager, ours):
            result.append(manager.entry)
        elif tree := _without(manager.tree, mine.tree, obj, defaults):
            result.append({**manager.entry, "fieldsV1": tree})
    return result


def _without(theirs: Tree, ours: Tree | None, live: object, defaults: object) -> Tree:
    remaining: Tree = {}
    for key, child in theirs.items():
        if key == SELF:
            if ours is None and defaults is MISSING:
                remaining[key] = {}
            continue
        step, mine = (managed_fields.step_of(key),), (ours or {}).get(key)
        value, default = paths.get(live, step), paths.get(defaults, step)
        if child:
            if rest := _without(child, mine, value, default):
                remaining[key] = rest
        elif mine is None and (default is MISSING or default != value or key == "f:status"):
            remaining[key] = {}
    return remaining
