"""Who holds which field, from an object's managedFields."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base import paths
from ..._base.objects import Object, dig, entries
from ..._base.paths import Entry, Path, Step

Tree = dict[str, Any]  # fieldsV1
SELF = "."
# An apply that was not asked for with `apply: true` also sends this field empty. The server stores no value for it, but
# notes it in managedFields: a mark that changes no label, annotation or generation.
MARK = "generateName"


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
    may_be_marked = not dig(obj, "metadata", MARK)
    found = [_manager(entry, may_be_marked) for entry in entries(obj, "metadata", "managedFields")]
    if dig(obj, "kind") == "Secret":
        return list(map(_with_string_data, found))
    return found


def _manager(entry: Object, may_be_marked: bool) -> Manager:
    tree = entry.get("fieldsV1") or {}
    is_marked = may_be_marked and f"f:{MARK}" in tree.get("f:metadata", ())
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
    meta = {key: child for key, child in tree["f:metadata"].items() if key != f"f:{MARK}"}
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


def holds(tree: Tree, path: Path) -> bool:
    """Whether the tree has the path, something below it, or a leaf above it."""
    if not path or not tree:
        return True
    return any(
        holds(child, path[1:]) for key, child in tree.items() if key != SELF and paths.within((step_of(key),), path[:1])
    )


def holders(obj: Object, path: Path) -> list[Manager]:
    return [manager for manager in managers(obj) if manager.tree and holds(manager.tree, path)]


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
