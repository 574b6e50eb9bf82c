"""Who holds which field, from an object's managedFields."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base import paths
from ..._base.objects import Object, entries
from ..._base.paths import Entry, Path, Step

Tree = dict[str, Any]  # fieldsV1
SELF = "."


class Manager(NamedTuple):
    name: str
    applies: bool  # an Apply manager, not an Update manager
    subresource: str
    api_version: str
    tree: Tree
    entry: Object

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
    return [
        Manager(
            entry.get("manager") or "an unnamed manager",
            entry.get("operation") == "Apply",
            entry.get("subresource") or "",
            entry.get("apiVersion") or "",
            entry.get("fieldsV1") or {},
            entry,
        )
        for entry in entries(obj, "metadata", "managedFields")
    ]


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
            yield from fields(child, path) if set(child) - {SELF} else (path,)


def holds(tree: Tree, path: Path) -> bool:
    """Whether the tree has the path, something below it, or a leaf above it."""
    if not path or not tree:
        return True
    return any(
        holds(child, path[1:]) for key, child in tree.items() if key != SELF and paths.within((step_of(key),), path[:1])
    )


def holders(obj: Object, path: Path) -> list[Manager]:
    return [manager for manager in managers(obj) if manager.tree and holds(manager.tree, path)]


def lost(before: Object, after: Object) -> list[Claim]:
    """The fields that managers hold before a write and not after it: those whose value it changes or removes."""
    remaining = {manager.key: manager.tree for manager in managers(after)}
    claims = []
    for manager in managers(before):
        tree = remaining.get(manager.key, {})
        if tree != manager.tree:
            kept = set(fields(tree))
            claims += [Claim(path, manager) for path in fields(manager.tree) if path not in kept]
    return claims
