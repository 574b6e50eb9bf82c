"""Decides which fields of a document are ours to write.

Autoscalers, injectors and people write to the same objects. Kubernetes records who wrote which field, and from that we
tell a field to take over from one to leave alone, so that no two writers undo each other for ever.
"""

from __future__ import annotations

from collections.abc import Callable

from ..._base import paths
from ..._base.objects import Object, same
from ..._base.paths import MISSING, Path
from ..._kube import managed_fields
from ..._kube.fields import leaves
from ..._kube.kinds import DEPLOYMENT, STATEFUL_SET
from ..model import Field
from ..policy import Writer
from .autoscalers import Autoscalers
from .draft import Draft
from .removals import dropped
from .shared_fields import Share, rules_for
from .shared_lists import SharedLists
from .takeover import is_predecessor

_REPLICAS = ("spec", "replicas")


def share(draft: Draft, autoscalers: Autoscalers, as_stored: Callable[[], Object | None]) -> None:
    """`as_stored` asks the server what it would make of the document."""
    desired = draft.desired
    if desired.policy.replaces and draft.live:
        _keep_controller_metadata(draft, draft.live)
    if desired.policy.is_create_only(desired.ref) and draft.live:
        _keep_what_exists(draft)
    lists = SharedLists(draft, as_stored)
    for rule in rules_for(desired.ref, desired.policy.preserve):
        if rule.share is Share.PRESERVED:
            draft.preserved.append(rule.path)
        if rule.share in (Share.MERGE, Share.PRESERVED):
            lists.merge(rule)
        elif rule.share is Share.AUTOSCALED:
            _share_replicas(draft, autoscalers)
        for path in list(paths.expand(draft.body, rule.path)):
            if not draft.is_shared(path) and rule.when(paths.get(draft.body, path), draft.body):
                _share_value(draft, rule.share, path, lists)
    lists.record()


def _share_value(draft: Draft, how: Share, path: Path, lists: SharedLists) -> None:
    declared, current, others = paths.get(draft.body, path), paths.get(draft.live, path), draft.others(path)
    if how is Share.NEVER_SENT:
        if draft.desired.policy.writer is not Writer.WE and not others:
            return  # a chart is edited only where it must be
        if current in (MISSING, None) or draft.applies:
            draft.put(path, MISSING)
            if others and current is not MISSING:
                draft.left.append(Field(path, others[0].name))
        else:
            draft.leave(path, others[0].name if others else "")
        return
    if how is Share.CONTROLLERS:
        new_to_us = all(manager.name != draft.manager for manager in managed_fields.managers(draft.live))
        others = [m for m in others if not (m.is_kubectl or (new_to_us and declared and is_predecessor(m, "")))]
    elif how is not Share.PRESERVED or isinstance(declared, dict):
        return
    elif lists.was_changed_inside_a_list(path, declared) and not others:
        draft.leave(path, "whoever changed it")
    if others and declared is not None and current is not MISSING and not same(declared, current):
        draft.leave(path, others[0].name)


def _share_replicas(draft: Draft, autoscalers: Autoscalers) -> None:
    desired, declared, current = draft.desired, paths.get(draft.body, _REPLICAS), paths.get(draft.live, _REPLICAS)
    if draft.live is None or current is MISSING or declared == 0 or draft.is_shared(_REPLICAS):
        return  # scaling to zero switches an autoscaler off
    is_ours = any(manager.name == draft.manager for manager in managed_fields.holders(draft.live, _REPLICAS))
    would_drop = is_ours if draft.applies else paths.get(desired.earlier, _REPLICAS) is not MISSING
    would_wake = desired.policy.wakes and current == 0 and desired.ref.type in (DEPLOYMENT, STATEFUL_SET)
    if declared is MISSING and not (would_drop or would_wake):
        return
    # Helm takes its time, in which an autoscaler may move on.
    if declared == current and is_ours and not (desired.policy.writer is not Writer.WE and draft.others(_REPLICAS)):
        return
    if autoscaler := autoscalers.of(desired.ref, draft.live):
        draft.leave(_REPLICAS, autoscaler if declared not in (MISSING, current) else "")
    elif declared is MISSING and would_wake:
        draft.put(_REPLICAS, 1)


def _keep_what_exists(draft: Draft) -> None:
    """Outside its metadata, the object only gains fields."""
    declared = {key: value for key, value in draft.body.items() if key not in ("apiVersion", "kind", "metadata")}
    for path in leaves(declared):
        current = paths.get(draft.live, path)
        if current is not MISSING and not same(current, paths.get(declared, path)):
            draft.leave(path)
    for path in dropped(draft):
        if path[0] != "metadata":
            draft.leave(path)


def _keep_controller_metadata(draft: Draft, live: Object) -> None:
    """A PUT without these would lift a claim's protection, and they would be back for the next run to remove."""
    kept: list[Path] = [("metadata", "finalizers")]
    for manager in managed_fields.managers(live):
        held = managed_fields.fields(manager.tree) if manager.name == "kube-controller-manager" else ()
        kept += [path for path in held if path[:2] == ("metadata", "annotations") and len(path) == 3]
    for path in kept:
        if paths.get(draft.body, path) is MISSING:
            draft.put(path, paths.get(live, path))
