"""Which of the objects that have left an apply set must stay all the same."""

from __future__ import annotations

from ..._base import marks
from ..._base.objects import Ref, dig
from ..._base.paths import Path
from ..._cluster.cluster import Cluster
from ..model import Action, Item
from ..options import WriteOptions
from ..plan import ownership
from .foundations import Foundations
from .holds_data import DataGuard

_HELM_RELEASE = ("metadata", "annotations", "meta.helm.sh/release-name")


def keep(item: Item, why: str) -> None:
    item.action, item.note = Action.SKIPPED, f"it has left the apply set and was not pruned, as {why}"


def release_command(ref: Ref) -> str:
    where = f" --namespace {ref.namespace}" if ref.namespace else ""
    return f"kubectl label {ref.type.lower()} {ref.name} {marks.SET_LABEL}-{where}"


def spare(cluster: Cluster, options: WriteOptions, departed: list[Item], members: list[Item], record: Ref) -> None:
    """Marks them as skipped, with a warning. Under `state: absent`, the members are about to be deleted."""
    guard, foundations = DataGuard(cluster), Foundations(cluster)
    for item in departed:
        if item.action:
            continue
        if taker := _new_manager(item, options.inline_manager):
            keep(item, f"{taker} now applies it. Delete it yourself, or release it with `{release_command(item.ref)}`.")
        elif not any(map(item.ref.is_a, options.prune_kinds)) and (reason := guard.reason(item, item.live or {})):
            keep(item, f"{reason}. Delete it yourself, or add {item.ref.kind} to prune_kinds.")
    if not departed:
        return
    kept = [item for item in departed if item.action]
    is_removal = options.state == "absent"
    beneath = {
        item: foundations.of(item.live or item.document.body, item.resource)
        for item in (*kept, *members)
        if item.resource and (item.live or item.document.body)
    }
    staying = kept if is_removal else list(beneath)
    needed = {Ref("", "Namespace", "", record.namespace)}
    for item in staying:
        needed.update(beneath.get(item, ()))
    for item in departed:
        if not item.action and item.ref in needed:
            keep(item, "objects of the set still depend on it.")
    going = members if is_removal else []
    deleted = {item.ref for item in going}
    for item in departed:
        if lost_with := beneath.get(item, set()) & deleted:
            item.note = f"it goes with {min(lost_with)}, which this task deletes."
        if item.action:
            item.warn(item.note)


def content_held_by(managers: list[ownership.Manager]) -> set[Path]:
    """Their fields outside of metadata."""
    held: set[Path] = set()
    for manager in managers:
        held.update(path for path in ownership.fields(manager.tree) if path[0] != "metadata")
    return held


def _new_manager(item: Item, inline: str) -> str:
    """Another task or tool that declares what the set declared, and not just a field of its own."""
    live = item.live or {}
    ours = ownership.holders(live, ("metadata", "labels", marks.SET_LABEL))
    is_our_annotation = any(ownership.holds(manager.tree, _HELM_RELEASE) for manager in ours)
    if ownership.holders(live, _HELM_RELEASE) and not is_our_annotation:
        return f"the Helm release {dig(live, *_HELM_RELEASE)}"
    declared = content_held_by(ours)
    for manager in ownership.managers(live):
        if manager.applies and not manager.subresource and manager not in ours and manager.name != inline:
            theirs = content_held_by([manager])
            if declared & theirs or (not declared and (theirs or manager.is_marked)):
                return manager.name
    return ""
