"""What a run has taken away without being told to by name: fields, and pruned objects. It names no value."""

from __future__ import annotations

from typing import Any

from ..._base import paths
from ..._base.objects import dig
from ..._base.words import count, some
from ..model import Action, Item
from ..plan.compare import content
from ..secrets import LAST_APPLIED
from .changes import FREE_MAPS

_MOST_LINES, _MOST_NAMES = 20, 10


def lines(items: list[Item], check_mode: bool) -> list[str]:
    removes, prunes = ("would remove", "would prune") if check_mode else ("removed", "pruned")
    by_fields: dict[str, list[str]] = {}
    for item in items:
        if fields := removed_fields(item):
            by_fields.setdefault(some(fields, _MOST_NAMES), []).append(str(item.ref))
    found = [f"{removes} from {some(names)}: {fields}" for fields, names in by_fields.items()]
    if len(found) > _MOST_LINES:
        found[_MOST_LINES:] = [f"and {count(len(found) - _MOST_LINES, 'more such line')}; see objects in the result"]
    pruned = [str(item.ref) for item in items if item.action is Action.PRUNED and not item.troubled]
    if pruned:
        found.append(f"{prunes} {some(pruned, _MOST_LINES)}")
    return found


def removed_fields(item: Item) -> list[str]:
    if item.action is not Action.UPDATED or not item.before or not item.written:
        return []
    gone = [path for path in _removed(content(item.before), content(item.written)) if path[-1] != LAST_APPLIED]
    if not dig(item.written, "metadata", "uid"):  # not tried on the server, so it lacks the server's defaults
        gone = [path for path in gone if len(path) > 1 and path[-2] in FREE_MAPS]
    return list(map(paths.render, gone))


def _removed(before: Any, after: Any, path: paths.Path = ()) -> list[paths.Path]:
    if after is paths.MISSING:
        if isinstance(before, dict) and path[-1] in FREE_MAPS:
            return [(*path, key) for key in before]
        return [path]
    if before == after:
        return []
    steps = [step for (step,) in paths.expand(before, (paths.ANY,))]
    gone: list[paths.Path] = []
    if isinstance(before, list) and isinstance(after, list) and len(before) != len(after):
        # Entries without a name have shifted, so they are told by their value.
        gone = [(*path, step) for step in steps if isinstance(step, int) and before[step] not in after]
        steps = [step for step in steps if not isinstance(step, int)]
    for step in steps:
        gone += _removed(paths.get(before, (step,)), paths.get(after, (step,)), (*path, step))
    return gone
