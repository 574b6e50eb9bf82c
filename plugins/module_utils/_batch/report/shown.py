"""Whole objects and diffs, as they may be shown."""

from __future__ import annotations

from ..._base import paths
from ..._base.objects import Object, clone
from ..model import Action, Item
from ..options import ReportOptions
from ..plan.compare import content
from ..secrets import LAST_APPLIED, Redactor, masked_pair, without_secrets

_REMOVED = (Action.DELETED, Action.PRUNED)


def result_object(item: Item, options: ReportOptions) -> Object:
    """After a delete it is the server's reply, as in kubernetes.core."""
    obj = (item.written if item.action in _REMOVED else item.live) or {}
    return _without_hidden(without_secrets(obj, options.reveal_secrets), options) if obj else {}


def identity(item: Item) -> Object:
    meta = {"name": item.ref.name, **({"namespace": item.ref.namespace} if item.ref.namespace else {})}
    return {"apiVersion": item.api_version, "kind": item.ref.kind, "metadata": meta}


def diff(item: Item, options: ReportOptions, redactor: Redactor) -> Object:
    sides = (item.before, None if item.action in _REMOVED else item.written)
    before, after = masked_pair(*(content(obj) if obj else {} for obj in sides))
    for side in (before, after):
        paths.remove(side, ("metadata", "annotations", LAST_APPLIED))
    return {
        "before_header": str(item.ref),
        "after_header": str(item.ref),
        "before": redactor.mask_all(_without_hidden(before, options)),
        "after": redactor.mask_all(_without_hidden(after, options)),
    }


def removed_fields(item: Item) -> list[str]:
    if item.action is not Action.UPDATED or not item.before or not item.written:
        return []
    return [paths.render(path) for path in _removed(content(item.before), content(item.written))]


def _removed(before: object, after: object, path: paths.Path = ()) -> list[paths.Path]:
    if after is paths.MISSING:
        is_map = isinstance(before, dict) and path[-1] in ("data", "labels", "annotations")
        return [(*path, key) for key in before] if is_map and isinstance(before, dict) else [path]
    if before == after:
        return []
    steps = [step for (step,) in paths.expand(before, (paths.ANY,)) if not isinstance(step, int)]
    return [
        gone
        for step in steps
        for gone in _removed(paths.get(before, (step,)), paths.get(after, (step,)), (*path, step))
    ]


def _without_hidden(obj: Object, options: ReportOptions) -> Object:
    shown: Object = clone(obj) if options.hidden_fields else obj
    # Higher indexes first, so that each index means what it meant in the whole list.
    for path in sorted(
        options.hidden_fields, key=lambda path: [step if isinstance(step, int) else -1 for step in path], reverse=True
    ):
        paths.remove(shown, path)
    return shown
