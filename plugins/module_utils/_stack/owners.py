"""Refuses to take what another stack still has. Its next run would take that back, and its removal would delete it."""

from __future__ import annotations

from .._base import marks
from .._base.errors import ConvoyError
from .._base.objects import Ref, dig, ref_of
from .._base.reasons import Reason
from .._base.words import some
from .._cluster import reads
from .._cluster.errors import unless_refused
from .._engine import SET_LABEL
from .._kube.kinds import CONFIG_MAPS
from .context import StackContext
from .passes import PartsPass
from .record import StackRecord, set_name


def refuse_what_others_have(context: StackContext, parts: PartsPass) -> None:
    """`on_conflict: take` allows it, as does `take_ownership` for a release."""
    own_sets = {one.id for one in context.sets.values()}
    by_owner: dict[tuple[str, str], list[Ref]] = {}  # by the label, and the key of the entry in the stack's record
    for item in parts.objects:
        label = str(dig(item.before, *SET_LABEL) or "")
        if "." in label and label not in own_sets and item.desired.policy.on_conflict != "take":
            by_owner.setdefault((label, ""), []).append(item.ref)
    for one in parts.releases.values():
        history = one.outcome.plan.history if one.outcome.plan else ()
        label = history[-1].labels.get(marks.STACK_LABEL, "") if history else ""
        if label not in ("", context.id) and not (one.release.take_ownership or one.release.on_conflict == "take"):
            by_owner.setdefault((label, f"release {one.release}"), []).append(one.ref)
    for (label, key), refs in by_owner.items():
        if other := _stack_behind(context, label, key):
            raise ConvoyError(
                f"{some(map(str, refs))} belongs to the stack {other}, so nothing was written.",
                "Check this stack's name. If that is to move here, take it off the other's list without prune, and run "
                "this task once with on_conflict: take.",
                Reason.CONFLICT,
            )


def _stack_behind(context: StackContext, label: str, key: str) -> str:
    """Empty if it is gone, or has forgotten that part. A label has a digest of the stack's namespace, not its name."""
    client, name = context.task.cluster.client, label.rpartition("-")[0].partition(".")[0]
    query = {"fieldSelector": f"metadata.name={marks.STACK_RECORD_PREFIX}{name}"}
    places = [context.namespace]
    with unless_refused():
        places = [ref_of(obj).namespace for obj in reads.list_all(client, CONFIG_MAPS, "", query, metadata_only=True)]
    for place in places:
        record = StackRecord(client, place, name)
        record.load()
        sets = {marks.set_id(place, set_name(name, one.name)) for one in record.entries.values() if not one.release}
        if label in sets or (label == marks.set_id(place, name) and key in record.entries):
            return f"{place}/{name}"
    return ""
