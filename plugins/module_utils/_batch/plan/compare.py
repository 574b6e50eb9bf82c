"""Whether an object already is what a document asks for.

The local checks answer "surely" or "not sure". When they are not sure the server is asked for a dry run,
so they may be as cautious as they like but must never be wrong.
"""

from __future__ import annotations

from typing import Any

from ..._base.marks import is_ours
from ..._base.objects import Object, same
from ..._base.paths import MISSING, Entry
from ..._base.quantities import amount
from .defaults import filled_in, is_left_out
from .ownership import SELF, Tree, step_of

_VOLATILE = frozenset({"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp", "selfLink"})
_IDENTITY = frozenset({"apiVersion", "kind"})
_QUANTITY_MAPS = frozenset({"requests", "limits", "hard", "capacity"})


def content(obj: Object, with_status: bool = False, with_marks: bool = False) -> Object:
    """What counts as a change: not the server's bookkeeping, nor ours. Shares its values with `obj`."""
    meta = {key: value for key, value in obj["metadata"].items() if key not in _VOLATILE}
    if not with_marks:
        for section in ("labels", "annotations"):
            given = meta.pop(section, None) or {}
            kept = {key: value for key, value in given.items() if not is_ours(key)}
            if kept:
                meta[section] = kept
    counted = {**obj, "metadata": meta}
    if not with_status:
        counted.pop("status", None)
    return counted


def surely_applied(body: Object, live: Object, tree: Tree, builtin: bool) -> bool:
    """Whether we hold exactly the body's fields, and each has the body's value."""
    declared = {key: value for key, value in body.items() if key not in _IDENTITY}
    declared["metadata"] = {key: value for key, value in body["metadata"].items() if key not in ("name", "namespace")}
    if not declared["metadata"]:
        del declared["metadata"]
    return _mapping_applied(declared, live, tree, builtin, "")


def surely_patched(patch: Any, live: Any) -> bool:
    """Whether merging the patch would change nothing, by any kind of merge."""
    if not isinstance(patch, dict):
        return live is MISSING if patch is None else same(patch, live)
    return isinstance(live, dict) and all(surely_patched(value, live.get(key, MISSING)) for key, value in patch.items())


def surely_within(declared: Any, live: Any, field: str = "", parent: str = "") -> bool:
    """Whether all that is declared has its value, whoever holds it. Lists must have no other entries."""
    if live is MISSING:
        return declared is None or is_left_out(field, declared)
    if isinstance(declared, dict) and isinstance(live, dict):
        return all(surely_within(value, live.get(key, MISSING), key, field) for key, value in declared.items())
    if isinstance(declared, list) and isinstance(live, list):
        return len(declared) == len(live) and all(map(surely_within, declared, live))
    return same(declared, live) or (parent in _QUANTITY_MAPS and _same_quantity(declared, live))


def is_stored_as(field: str, declared: Any, live: Any) -> bool:
    """Whether the live value of a field is the declared one, in the server's spelling."""
    return same(filled_in(field, declared, live), live) or _same_quantity(declared, live)


def _applied(declared: Any, live: Any, tree: Tree, builtin: bool, parent: str) -> bool:
    if _count_parts(tree):
        if isinstance(declared, dict):
            return _mapping_applied(declared, live, tree, builtin, parent)
        return isinstance(declared, list) and _list_applied(declared, live, tree, builtin)
    if same(declared, live) or (builtin and same(filled_in(parent, declared, live), live)):
        return not (declared and SELF in tree)
    return builtin and live is MISSING and is_left_out(parent, declared)


def _mapping_applied(declared: Object, live: Any, tree: Tree, builtin: bool, parent: str) -> bool:
    if not isinstance(live, dict):
        return False
    held = 0
    for key, value in declared.items():
        child, current = tree.get(f"f:{key}"), live.get(key, MISSING)
        if child is None:
            # Nobody holds an empty keyed list.
            if not (builtin and value == [] and current is MISSING and is_left_out(key, value)):
                return False
            continue
        held += 1
        if not child and type(value) is str and value == current:  # the usual case, in short
            continue
        if builtin and parent in _QUANTITY_MAPS and _same_quantity(value, current):
            continue
        if not _applied(value, current, child, builtin, key):
            return False
    return held == _count_parts(tree)


def _count_parts(tree: Tree) -> int:
    """0 for a value that is held as a whole."""
    return len(tree) - 1 if SELF in tree else len(tree)


def _list_applied(declared: list[Any], live: Any, tree: Tree, builtin: bool) -> bool:
    held = {step_of(key): child for key, child in tree.items() if key != SELF}
    if not isinstance(live, list) or len(held) != len(declared):
        return False
    first = next(iter(held))
    if not isinstance(first, Entry):
        return False
    rest = iter(live)  # one pass, since the order matters too
    for value in declared:
        step = first.like(value)
        if step not in held:
            return False
        current = next(filter(step.matches, rest), MISSING)
        if current is MISSING or not _applied(value, current, held.pop(step), builtin, ""):
            return False
    return True


def _same_quantity(declared: Any, live: Any) -> bool:
    """The server rewrites 0.1 as 100m and 1024Mi as 1Gi, but keeps binary and decimal units apart."""
    same_family = str(declared).endswith("i") == str(live).endswith("i")
    return same_family and amount(declared) is not None and amount(declared) == amount(live)
