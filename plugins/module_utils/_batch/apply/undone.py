"""Notices when another manager has undone a write of ours before the task is over."""

from __future__ import annotations

import contextlib
import time

from ..._base import paths
from ..._base.errors import ConvoyError
from ..._base.objects import Object, dig, revision
from ..._base.reasons import Reason
from ..._base.words import some
from ..._cluster import reads
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Resource
from ..model import Action, Item, by_collection
from ..options import WriteOptions
from ..plan import ownership
from ..share.conflicts import preserve_rule
from ..share.sharing import Sharing

_REACTION_SECONDS = 1.0  # that a controller gets to take back a field that we took from it


def warn_of_undone_writes(items: list[Item], cluster: Cluster, options: WriteOptions, sharing: Sharing) -> None:
    written = [item for item in items if item.action in (Action.CREATED, Action.UPDATED) and item.written]
    written = [item for item in written if item.reason is not Reason.OVERWRITTEN]  # those have failed, and say so
    contested = [item.written_at for item in written if _took_from_a_controller(item)]
    if contested:
        left_to_react = max(contested) + _REACTION_SECONDS - cluster.client.now()
        time.sleep(max(0.0, min(left_to_react, cluster.deadline.remaining)))

    def check(group: tuple[tuple[Resource, str], list[Item]]) -> None:
        """Metadata is a fraction of an object, and shows whether any field has left our hands."""
        (resource, namespace), members = group
        with contextlib.suppress(ConvoyError):  # a warning is not worth failing for
            # The wait has followed those whose state has moved on since our write.
            names = {item.ref.name for item in members if contested or _is_as_written(item)}
            found = reads.read_many(cluster.client, resource, namespace, names, metadata_only=True)
            for item in members:
                lost = _lost_fields(item.written or {}, found.get(item.ref.name, item.live), options)
                if lost and (now := cluster.client.find(item.path)):
                    _warn(item, lost, now, options, sharing)

    if not cluster.deadline.forbids_new_work:
        list(cluster.workers.map(check, by_collection(written).items()))


def _took_from_a_controller(item: Item) -> bool:
    return any(not field.manager.startswith("kubectl") for field in item.taken)


def _is_as_written(item: Item) -> bool:
    return revision(item.live or {}) == revision(item.written or {})


def _lost_fields(written: Object, now: Object | None, options: WriteOptions) -> list[paths.Path]:
    if not now or revision(now) == revision(written) or dig(now, "metadata", "uid") != dig(written, "metadata", "uid"):
        return []
    ours = options.own_managers
    return [path for path, manager in ownership.lost(written, now) if manager.name in ours]


def _warn(item: Item, lost: list[paths.Path], now: Object, options: WriteOptions, sharing: Sharing) -> None:
    ours = options.own_managers
    changed = [path for path in lost if paths.get(item.written, path) != paths.get(now, path)]
    if not changed:
        return
    draft = sharing.draft(item, now)  # what the next run would send
    undone: dict[str, list[paths.Path]] = {}
    for path in changed:
        wanted, current = paths.get(draft.body, path), paths.get(now, path)
        preserved = current is not paths.MISSING and any(paths.within(path, pattern) for pattern in draft.preserved)
        if wanted not in (paths.MISSING, current, {}) and not preserved:
            holders = [manager.name for manager in ownership.holders(now, path) if manager.name not in ours]
            undone.setdefault(holders[0] if holders else "", []).append(path)
    for manager, fields in undone.items():
        named = some(map(paths.render, fields))
        if manager:
            step = f"To leave it to {manager}, add {preserve_rule(item, fields[0])}"
            item.warn(f"{manager} undid our write to {named} during this task, so every run will change it. {step}")
        else:
            item.warn(
                f"something removed {named} during this task, so every run will change it. Drop it from the definition."
            )
