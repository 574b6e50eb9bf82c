"""Who holds which field, from an object's managedFields."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._base import paths
from .._base.objects import Object, dig, entries
from .._base.paths import Entry, Path, Step

Tree = dict[str, Any]  # fieldsV1
SELF = "."
# Release 1.1 marked some of its applies by sending this field empty. The server stores no value for it, but notes it in
# managedFields. Our next apply takes it away; until then it is no field of the object.
_MARK = "generateName"


class Manager(NamedTuple):
    name: str
    applies: bool  # an Apply manager, not an Update manager
    subresource: str
    api_version: str
    tree: Tree
    entry: Object
    is_marked: bool = False
    unstored: tuple[Path, ...] = ()  # fields of `tree` that the server does not know it to hold

    @property
    def key(self) -> tuple[str, bool, str, str]:
        return self.name, self.applies, self.subresource, "" if self.applies else self.api_version

    @property
    def is_kubectl(self) -> bool:
        return self.name == "kubectl" or self.name.startswith("kubectl-")


class Claim(NamedTuple):
    path: Path
    manager: Manager


def managers(obj: Object | None) -> list[Manager]:
    may_be_marked = not dig(obj, "metadata", _MARK)
    found = [_manager(entry, may_be_marked) for entry in entries(obj, "metadata", "managedFields")]
    if dig(obj, "kind") == "Secret":
        return list(map(_with_string_data, found))
    return found


def _manager(entry: Object, may_be_marked: bool) -> Manager:
    tree = entry.get("fieldsV1") or {}
    is_marked = may_be_marked and f"f:{_MARK}" in tree.get("f:metadata", ())
    return Manager(
        entry.get("manager") or "an unnamed manager",
        entry.get("operation") == "Apply",
        entry.get("subresource") or "",
        entry.get("apiVersion") or "",
        _without_mark(tree) if is_marked else tree,
        entry,
        is_marked,
    )


def _with_string_data(manager: Manager) -> Manager:
    """Who applies a Secret's stringData holds that, which is never stored, and not the data that it becomes."""
    tree = dict(manager.tree)
    keys = {key: child for key, child in tree.pop("f:stringData", {}).items() if key not in tree.get("f:data", ())}
    if not keys:
        return manager
    tree["f:data"] = {**keys, **tree.get("f:data", {})}
    return manager._replace(tree=tree, unstored=tuple(fields(keys, ("data",))))


def _without_mark(tree: Tree) -> Tree:
    meta = {key: child for key, child in tree["f:metadata"].items() if key != f"f:{_MARK}"}
    rest = {key: child for key, child in tree.items() if key != "f:metadata"}
    return {**rest, "f:metadata": meta} if meta else rest


def applied_by(obj: Object | None, name: str) -> Manager | None:
    return next((m for m in managers(obj) if m.name == name and m.applies and not m.subresource), None)


@functools.lru_cache(maxsize=8192)
def step_of(key: str) -> Step:
    kind, text = key[0], key[2:]
    if kind == "f":
        return text
    if kind == "i":
        return int(text)
    return Entry.of(json.loads(text) if kind == "k" else {"": json.loads(text)})


def fields(tree: Tree, above: Path = ()) -> Iterator[Path]:
    """The leaves of a tree: values, and lists or maps that can only be held as a whole."""
    for key, child in tree.items():
        if key != SELF:
            path = (*above, step_of(key))
            if set(child) - {SELF}:
                yield from fields(child, path)
            else:
                yield path


def with_field(tree: Tree, path: Path, obj: Any) -> Tree:
    """A copy that holds this field of the object as a whole."""
    if not path:
        return {}
    step, value = path[0], paths.get(obj, path[:1])
    key = next((key for key in tree if key != SELF and paths.within((step_of(key),), (step,))), None)
    if key is None and isinstance(step, Entry):
        key = "k:" + json.dumps({name: value.get(name, text) for name, text in step.keys}, separators=(",", ":"))
    key = key or f"f:{step}"
    return {**tree, key: with_field(tree.get(key, {}), path[1:], value)}


def without_field(tree: Tree, path: Path) -> Tree:
    """A copy that holds nothing at or below the path."""
    rest = {}
    for key, child in tree.items():
        if key == SELF or not paths.within((step_of(key),), path[:1]):
            rest[key] = child
        elif len(path) > 1 and ((below := without_field(child, path[1:])) or not child):
            rest[key] = below
    return rest


def holds(tree: Tree, path: Path) -> bool:
    """Whether the tree has the path, something below it, or a leaf above it."""
    if not path or not tree:
        return True
    return any(
        holds(child, path[1:]) for key, child in tree.items() if key != SELF and paths.within((step_of(key),), path[:1])
    )


def holders(obj: Object, path: Path) -> list[Manager]:
    return [manager for manager in managers(obj) if manager.tree and holds(manager.tree, path)]


def deployers(obj: Object, manifest: Object) -> list[Manager]:
    """Tools go by many names. The one that deploys an object is the one that has set the labels of its manifest."""
    labels = [("metadata", "labels", key) for key in manifest["metadata"].get("labels") or ()]
    return [manager for manager in managers(obj) if manager.tree and any(holds(manager.tree, one) for one in labels)]


def is_granular(obj: Object | None, path: Path) -> bool:
    """Whether the server merges the list or map at the path part by part, as far as its holders show."""
    held = (leaf for manager in holders(obj or {}, path) for leaf in fields(manager.tree))
    return any(len(leaf) > len(path) and paths.within(leaf, path) for leaf in held)


def lost(before: Object, after: Object) -> list[Claim]:
    """The fields that managers hold before a write and not after it: those whose value it changes or removes."""
    remaining = {manager.key: manager.tree for manager in managers(after)}
    claims = []
    for manager in managers(before):
        tree = remaining.get(manager.key, {})
        if tree != manager.tree:
            kept = set(fields(tree))
            claims += [Claim(path, manager) for path in fields(manager.tree) if path not in kept]
        claims += [
            Claim(path, manager) for path in manager.unstored if paths.get(before, path) != paths.get(after, path)
        ]
    return claims
