"""What writing an object would change in the live one, whichever tool wrote that."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...module_utils._base import paths
from ...module_utils._base.objects import Object
from ...module_utils._base.paths import MISSING, Entry, Path
from ...module_utils._cluster.client import Client
from ...module_utils._cluster.discovery import Resource
from ...module_utils._cluster.errors import ApiError
from ...module_utils._kube import managed_fields

_TRIES = 3


class LiveEdit(NamedTuple):
    path: Path
    before: Any  # either may be MISSING
    after: Any


def edits_within(client: Client, resource: Resource, wanted: Object, live: Object, part: Path) -> list[LiveEdit]:
    """Raises what the server says if it would refuse the object.

    Only the server knows its defaults, so it is asked with a dry run of a replacement, unless the answer is plain.
    A real deploy does not replace, and so leaves what others have added, such as the mark of a rollout restart.
    """
    deployers = managed_fields.deployers(live, wanted)
    if holds_all(live, wanted, part) and not any(_drops_fields(manager, wanted, part) for manager in deployers):
        return []
    live, replaced = _try_replacing(client, resource, wanted, live)
    edits = _edits(paths.get(live, part), paths.get(replaced, part), part)
    return [edit for edit in edits if _would_happen(edit, deployers)]


def _would_happen(edit: LiveEdit, deployers: list[managed_fields.Manager]) -> bool:
    """A real deploy removes only the fields that an earlier deploy has set."""
    if edit.after is not MISSING or not deployers:
        return True
    return any(managed_fields.holds(manager.tree, edit.path) for manager in deployers)


def holds_all(live: Object, wanted: Object, part: Path) -> bool:
    return _contains(paths.get(live, part), paths.get(wanted, part))


def _contains(live: Any, wanted: Any) -> bool:
    if wanted in (None, {}, []) and live is MISSING:
        return True
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(_contains(live.get(key, MISSING), child) for key, child in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(live) == len(wanted) and all(map(_contains, live, wanted))
    return bool(live == wanted)


def _drops_fields(manager: managed_fields.Manager, wanted: Object, part: Path) -> bool:
    held = (path for path in managed_fields.fields(manager.tree) if paths.within(path, part))
    return any(paths.get(wanted, path) is MISSING for path in held)


def _try_replacing(client: Client, resource: Resource, wanted: Object, live: Object) -> tuple[Object, Object]:
    """The object before and after. A controller may write its status in between, and it is then read again."""
    url = resource.path(live["metadata"]["namespace"], live["metadata"]["name"])
    tries_left = _TRIES
    while True:
        identity = {key: live["metadata"][key] for key in ("namespace", "resourceVersion")}
        body = {**wanted, "metadata": {**wanted["metadata"], **identity}}
        try:
            return live, client.request("PUT", url, body, {"dryRun": "All", "fieldValidation": "Ignore"}).body
        except ApiError as error:
            tries_left -= 1
            if error.status != 409 or not tries_left:
                raise
        live = client.get(url)


def _edits(before: Any, after: Any, above: Path) -> Iterator[LiveEdit]:
    if before == after:
        return
    steps = _steps(before, after)
    if steps is None:
        yield LiveEdit(above, before, after)
    for step in steps or ():
        yield from _edits(paths.get(before, (step,)), paths.get(after, (step,)), (*above, step))


def _steps(before: Any, after: Any) -> list[paths.Step] | None:
    """How to go into two values side by side, or None if they can only be compared as a whole."""
    if all(isinstance(side, dict) or side is MISSING for side in (before, after)):
        keys = []
        for side in (before, after):
            if side is not MISSING:
                keys += side.keys()
        return list(dict.fromkeys(keys)) or None
    if not (isinstance(before, list) and isinstance(after, list)):
        return None
    old, new = _names(before), _names(after)
    if old and new and len(old) != len(new):
        return [Entry.of({"name": name}) for name in dict.fromkeys([*old, *new])]
    if len(before) != len(after):
        return None
    if old and old == new:
        return [Entry.of({"name": name}) for name in old]
    return list(range(len(before)))


def _names(listed: list[Any]) -> list[str]:
    names = [entry["name"] for entry in listed if isinstance(entry, dict) and "name" in entry]
    return names if len(set(names)) == len(listed) else []
