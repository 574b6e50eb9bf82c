"""Puts the objects that Helm is about to delete to the rule for deleting, and makes Helm leave those that stay.

An upgrade or a rollback deletes what the new manifest lacks, at once and whatever it holds, unless the live object has
Helm's annotation for keeping. So that is set for the time of one run of helm. What was kept is noted on Helm's record,
and is put to the rule again after each wait: a ConfigMap goes once the old Pods that read it have ended.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from .._base import marks
from .._base.errors import ConvoyError
from .._base.objects import Object, Ref, dig, new_object, ref_of
from .._base.reasons import Reason
from .._cluster.client import Client
from .._cluster.errors import ApiError
from .._engine import HELM_POLICY, Act, Action, Change, Circumstances, Holder, Item, Keep, plan_deletions, release_of
from .._kube import managed_fields, pod_specs
from .._kube.dependents import is_terminating
from . import revisions
from .context import ReleaseContext
from .releases import Leftovers, ReleaseItem, ReleasePlan
from .revisions import InstalledRelease, Revision

HAS_LEFT = "it has left Release {} and was not deleted"
POLICY = ("metadata", "annotations", HELM_POLICY)


def circumstances_of(context: ReleaseContext, staying: Sequence[Object], gone: Sequence[Object] = ()) -> Circumstances:
    holder, options = Holder(release=str(context.release)), context.task.options
    return Circumstances(holder, options.prune_kinds, options.names.prune_kinds, staying, gone, kept=context.kept)


def rule_on_dropped(
    context: ReleaseContext,
    history: Sequence[Revision],
    old: list[Object],
    new: Sequence[Item],
    read_by: Mapping[Ref, Ref] | None = None,
) -> tuple[list[Item], Leftovers | None]:
    """What Helm would delete on its way from the `old` objects to the `new`. Those that stay are skipped."""
    declared = {item.ref for item in new}
    found = context.found(desired.body for desired in context.placed(old) if desired.ref not in declared)
    found = [item for item in found if not is_terminating(item.live)]
    circumstances = replace(circumstances_of(context, [item.body for item in new]), read_by=read_by or {})
    dropped = plan_deletions(context.task.cluster, circumstances, found, occasion=HAS_LEFT.format(context.release))
    dropped = [item if item.action else _by_helm(context, item) for item in dropped]
    gone = [item.before or {} for item in dropped if item.changed]
    kept = [stub_of(item) for item in dropped if not item.changed]
    return dropped, leftovers(context, history, {*declared, *map(ref_of, gone)}, kept, gone, read_by)


def _by_helm(context: ReleaseContext, item: Item) -> Item:
    """Another release of the task may be about to need it. That is known once all have been written."""
    if context.has_others and item.ref.type in pod_specs.NEEDED_KINDS:
        return item.settled(Change(Act.SKIP, item.live))
    return item.settled(item.change)


def leftovers(
    context: ReleaseContext,
    history: Sequence[Revision],
    settled: Collection[Ref],
    kept: Sequence[Object] = (),
    gone: Sequence[Object] = (),
    read_by: Mapping[Ref, Ref] | None = None,
) -> Leftovers | None:
    """With what earlier runs have kept, unless that is now `settled` in another way."""
    stubs = {ref_of(stub): stub for stub in (*_recorded(history), *kept)}
    if not (stubs or gone):
        return None
    return Leftovers([stub for ref, stub in stubs.items() if ref not in settled], gone, read_by or {})


def overlooked(context: ReleaseContext, other: InstalledRelease, known: Collection[Ref]) -> list[Object]:
    """After a failed revision the objects of two manifests exist, and Helm looks only at one."""
    lacking = (desired.body for desired in context.placed(other.objects) if desired.ref not in known)
    return [stub_of(item) for item in context.found(lacking) if release_of(item.live) == str(context.release)]


@contextlib.contextmanager
def kept_from_helm(context: ReleaseContext, plan: ReleasePlan) -> Iterator[None]:
    """Around the run of helm. If an object cannot be annotated, the release is not written."""
    with contextlib.ExitStack() as undo:
        undo.callback(note_on_record, context, plan.leftovers)
        for item in plan.dropped:
            policy = dig(item.live, *POLICY)
            is_ours = any(one.name == marks.KEEP_MANAGER for one in managed_fields.holders(item.live or {}, POLICY))
            if item.action is Action.SKIPPED and (is_ours or policy != "keep"):
                _annotate_or_refuse(context, item, "keep")
                undo.callback(_take_back, context, item, None if is_ours else policy)
            elif is_ours:  # of a run that was killed
                _annotate_or_refuse(context, item, None)
        yield


def _annotate_or_refuse(context: ReleaseContext, item: Item, policy: str | None) -> None:
    try:
        _annotate(context.client, item, policy)
    except ApiError as error:
        raise ConvoyError(
            f"Release {context.release} was not written: Helm would delete {item.ref}, which must stay, and that could "
            f"not be annotated: {error}.",
            f"Let this user patch it, or run `{item.ref.kubectl('annotate', f'{HELM_POLICY}=keep')}`.",
            Reason.HOLDS_DATA,
        ) from None


def _take_back(context: ReleaseContext, item: Item, policy: str | None) -> None:
    with contextlib.suppress(ConvoyError):  # the rule knows an annotation of ours that has stayed
        _annotate(context.last_client, item, policy)


def _annotate(client: Client, item: Item, policy: str | None) -> None:
    client.merge(item.desired.path, {"metadata": {"annotations": {HELM_POLICY: policy}}}, marks.KEEP_MANAGER)


def note_on_record(context: ReleaseContext, left: Leftovers | None) -> None:
    """At once, since the wait that follows may be cut off."""
    if left and left.stubs:
        with contextlib.suppress(ConvoyError):  # they then stay for good
            for revision in context.history(context.last_client)[-1:]:
                remember(context.last_client, revision, [one for one in left.stubs if ref_of(one) not in left.read_by])


def remember(client: Client, revision: Revision, stubs: list[Object]) -> Revision:
    """It writes only if there is news."""
    rows = sorted([stub["apiVersion"], *ref_of(stub)[1:], stub["metadata"]["uid"]] for stub in stubs)
    text = json.dumps(rows) if rows else None
    if text == dig(revision.metadata, "annotations", marks.LEFT_ANNOTATION):
        return revision
    return revisions.amend(client, revision, {"annotations": {marks.LEFT_ANNOTATION: text}})


def still_due(items: list[Item]) -> list[Object]:
    """Those of which the rule is to be asked again in the next run."""
    return [stub_of(item) for item in items if is_still_due(item)]


def is_still_due(item: Item) -> bool:
    return item.troubled or bool(item.change.ruling and item.change.ruling.keep in (Keep.DATA, Keep.NEEDED))


def _recorded(history: Sequence[Revision]) -> list[Object]:
    """A revision that was cut off has no note of its own, and then the one before it counts."""
    noted = [dig(revision.metadata, "annotations", marks.LEFT_ANNOTATION) for revision in history[-2:]]
    text = noted[-1] if noted and (noted[-1] or history[-1].status == "deployed") else next(iter(noted), None)
    try:
        return [
            new_object(api_version, kind, name, {"namespace": namespace, "uid": uid})
            for api_version, kind, namespace, name, uid in json.loads(text or "[]")
        ]
    except (TypeError, ValueError):
        return []


def stub_of(item: Item) -> Object:
    uid = dig(item.before or item.live, "metadata", "uid")
    return new_object(
        item.desired.api_version, item.ref.kind, item.ref.name, {"namespace": item.ref.namespace, "uid": uid}
    )


def given_up_for(item: ReleaseItem) -> frozenset[Ref]:
    """What has left the releases that it needs, and may still exist. An object may be moving from one to the other."""
    found: set[Ref] = set()
    for earlier in item.after if not item.release.absent else ():
        plan = earlier.outcome.plan
        stubs = plan.leftovers.stubs if plan and plan.leftovers else ()
        found.update(given_up_for(earlier), map(ref_of, stubs), (one.ref for one in (plan.dropped if plan else ())))
    return frozenset(found)
