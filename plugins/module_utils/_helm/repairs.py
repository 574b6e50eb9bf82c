"""Plans what a release that is as asked may need all the same: its CRDs, objects that are gone, and edits by others.

We execute those Changes ourselves. An upgrade would make a revision, run hooks and draw new passwords.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from .._base import marks, paths
from .._base.marks import CHART_LABEL, is_ours
from .._base.objects import Object, Ref, same
from .._base.paths import MISSING, Entry
from .._base.reasons import Reason
from .._base.words import some
from .._engine import (
    HELM,
    Action,
    Batch,
    Cause,
    Field,
    Item,
    Mode,
    by_manager,
    contradicted,
    is_autoscaler,
    kind_defined_by,
    may_be_shared,
    release_of,
    shared_paths,
    with_live,
)
from .._kube import managed_fields
from .._kube.dependents import is_terminating
from .._kube.fields import content, differences, leaves
from .._kube.kinds import JOB
from . import crds, jobs, leaving, served, switching
from .chart import Chart
from .context import ReleaseContext
from .releases import Crds, ReleasePlan
from .revisions import InstalledRelease, Revision

# The server keeps no name for a write that only removes, and `kubectl scale` tells 0 by leaving it out.
_NAMELESS = "something that left no name"


def plan_repairs(
    context: ReleaseContext, chart: Chart, history: list[Revision], installed: InstalledRelease, renewed: Sequence[Item]
) -> ReleasePlan:
    """`renewed` are the CRDs that this run has written."""
    release, revision = context.release, installed.revision
    folder = Crds() if renewed else crds.completed(context, chart, installed)
    coming = [*(item.body for item in folder.due), *installed.objects]
    served.require_readable(context, installed, coming)
    desired = context.desired(context.stamped(installed.objects), context.policy(wakes=True), coming=coming)
    items = _own(context, with_live(context.task.cluster, desired))
    context.batch.add(folder.due)
    edits = {} if release.drift == "ignore" else _edits(context, chart, installed, items)
    # A CRD that has just been updated had dropped the fields that it did not know.
    kinds = {kind_defined_by(crd) for crd in renewed}
    is_pruned = {item: item.ref[:2] in kinds and all(one.manager == _NAMELESS for one in edits[item]) for item in edits}
    drifted = {item: edits[item] for item in edits if not is_pruned[item]}
    missing = [item for item in items if not item.live and item.ref.type != JOB]
    again = jobs.to_run_again(context, revision, [item for item in items if not item.live and item.ref.type == JOB])
    if release.drift == "fail" and (drifted or missing):
        return _failure(context, installed, drifted, missing)
    due = [*missing, *again, *(item for item in edits if is_pruned[item] or release.drift == "correct")]
    planned = {item.ref: replace(item) for item in (*due, *switching.unfinished(items))}
    context.batch.add(planned.values())
    context.task.plan(list(planned.values()), Mode.TRY, context.batch)
    context.refuse([cause for item in planned.values() for cause in item.causes])
    _tell_of_drift(context, drifted)
    labels = {
        key: value for key, value in release.labels.items() if not is_ours(key) and revision.labels.get(key) != value
    }
    notice = f"Release {release} lacks {some(str(item.ref) for item in missing)}, so that is created again."
    return ReleasePlan(
        "",
        Action.UPDATED if planned or labels or folder.due or renewed else Action.UNCHANGED,
        history,
        installed,
        crds=folder,
        objects=[planned.get(item.ref) or item.as_it_is() for item in items if item.live or item.ref in planned],
        leftovers=leaving.leftovers(context, history, {one.ref for one in desired}),
        heads=({"labels": {key: revision.labels.get(key) for key in labels}}, {"labels": labels})
        if labels
        else ({}, {}),
        labels=labels,
        drift=[(item.ref, field) for item, fields in edits.items() for field in fields],
        notices=[notice] if missing else [],
    )


def drift_of(context: ReleaseContext, installed: InstalledRelease, items: list[Item]) -> list[tuple[Ref, Field, bool]]:
    """From the cluster alone, and so each with whether it is certain. `items` are its objects as they have been read.

    Where Helm patches, the manifest may have a controller's value of that day, and only the chart could tell.
    """
    own = [item for item in items if item.live and not (is_terminating(item.live) or context.is_anothers(item))]
    may_have_kept = CHART_LABEL in installed.revision.labels and installed.stored.get("apply_method") != "ssa"
    return [
        (item.ref, field, not (may_have_kept and _may_be_a_controllers(item, field)))
        for item, fields in _tried(context, own, items).items()
        for field in fields
    ]


def refusal_for_drift(
    context: ReleaseContext, chart: Chart, installed: InstalledRelease, upgrade: ReleasePlan
) -> ReleasePlan:
    """Or else the upgrade. An edit that the new values agree with is no drift any more."""
    new = {item.ref: item.body for item in upgrade.objects}
    desired = context.desired(context.stamped(installed.objects), context.policy(wakes=True))
    items = [
        item for item in with_live(context.task.cluster, desired) if item.ref in new and not context.is_anothers(item)
    ]
    drifted = {}
    for item, fields in _edits(context, chart, installed, items).items():
        if undone := [
            one for one in fields if not same(paths.get(new[item.ref], one.path), paths.get(item.live, one.path))
        ]:
            drifted[item] = undone
    missing = [item for item in items if not item.live and item.ref.type != JOB]
    return _failure(context, installed, drifted, missing) if drifted or missing else upgrade


def _failure(
    context: ReleaseContext, installed: InstalledRelease, drifted: Mapping[Item, list[Field]], missing: Sequence[Item]
) -> ReleasePlan:
    drift = [(item.ref, field) for item, fields in drifted.items() for field in fields]
    return ReleasePlan("", Action.FAILED, basis=installed, drift=drift, causes=(_drift(context, drifted, missing),))


def _own(context: ReleaseContext, items: list[Item]) -> list[Item]:
    for item in filter(context.is_anothers, items):
        context.warn(
            f"{item.ref} of Release {context.release} now belongs to the release {release_of(item.live)}. "
            "Drop it from one of them."
        )
    return [item for item in items if not context.is_anothers(item)]


def _edits(
    context: ReleaseContext, chart: Chart, installed: InstalledRelease, items: list[Item]
) -> dict[Item, list[Field]]:
    """The fields that a write would change if it took them all, each with who has edited it."""
    existing = [item for item in items if item.live and not is_terminating(item.live)]
    found = _tried(context, existing, items)
    # We keep a controller's value by putting it into the manifest. Only the chart can tell that it was never its own.
    is_shared = {item: any(_may_be_a_controllers(item, field) for field in found[item]) for item in found}
    if CHART_LABEL in installed.revision.labels and any(is_shared.values()):
        rendered = {one.ref: one.body for one in context.desired(chart.rendered, context.policy())}
        declared = {item: _as_declared(item, rendered.get(item.ref, {})) for item in found if is_shared[item]}
        found = {item: found[item] for item in found if not is_shared[item]}
        found |= _tried(context, list(declared.values()), items)
    return found


def _tried(context: ReleaseContext, items: list[Item], neighbours: list[Item]) -> dict[Item, list[Field]]:
    taking = context.policy(wakes=True, on_conflict="take")
    tried = [replace(item, desired=item.desired._replace(policy=taking)) for item in items]
    context.task.plan(tried, Mode.PLAN, Batch(item for item in neighbours if is_autoscaler(item.ref)))
    found, unchecked = {}, []
    for item, one in zip(items, tried):
        if one.troubled:
            fields = [
                Field(path, who.name) for path, who in contradicted(item.body, item.live or {}) if who.name != HELM
            ]
            unchecked += [] if fields else [one]
        else:
            fields = list(dict.fromkeys(_edited(one.before, one.written))) if one.before and one.written else []
        found.update({item: fields} if fields else {})
    if unchecked:
        names, why = some(str(item.ref) for item in unchecked), context.without_values(unchecked[0].causes[0]).text
        context.warn(f"Release {context.release}: {names} could not be fully checked for edits. {why}")
    return found


def _edited(live: Object, mended: Object) -> Iterator[Field]:
    for path, _pointer, old, new in differences(content(live), content(mended)):
        holders = [] if old is MISSING else [manager.name for manager in managed_fields.holders(live, path)]
        others = [name for name in holders if name != HELM]
        if old is MISSING and isinstance(new, dict) and not isinstance(path[-1], Entry):
            yield from (Field(leaf, _NAMELESS) for leaf in leaves(new, path))
        elif others or not holders:  # otherwise it is as Helm wrote it, and admission changed it on the way in
            trees = (manager.tree for manager in managed_fields.managers(live) if manager.name in others)
            held = (leaf for tree in trees for leaf in managed_fields.fields(tree))
            whole = next((leaf for leaf in held if paths.within(path, leaf)), path)  # such as a selector
            yield Field(whole if len(whole) < len(path) else path, others[0] if others else _NAMELESS)


def _may_be_a_controllers(item: Item, field: Field) -> bool:
    return (
        field.manager != _NAMELESS and not field.manager.startswith("kubectl") and may_be_shared(item.ref, field.path)
    )


def _as_declared(item: Item, rendered: Object) -> Item:
    body = item.body
    for path in shared_paths(item.ref, rendered):
        body = paths.with_value(body, path, paths.get(rendered, path))
    body = paths.with_value(body, ("metadata", "annotations", marks.entries_annotation(HELM)), MISSING)
    return replace(
        item, desired=item.desired._replace(document=replace(item.desired.document, body=body), earlier=body)
    )


def _described(drifted: Mapping[Item, list[Field]], missing: Sequence[Item] = ()) -> str:
    edits = (f"in {item.ref}, " + by_manager(fields, "{manager} changed {fields}") for item, fields in drifted.items())
    return some([*edits, *(f"{item.ref} is gone" for item in missing)], 5)


def _drift(context: ReleaseContext, drifted: Mapping[Item, list[Field]], missing: Sequence[Item] = ()) -> Cause:
    text = f"Release {context.release} differs from what Helm installed: {_described(drifted, missing)}."
    step = f"Put that into its values, or have it undone with {context.task.options.names.drift}: correct."
    return Cause(Reason.CONFLICT, text, step, fatal=True)


def _tell_of_drift(context: ReleaseContext, drifted: Mapping[Item, list[Field]]) -> None:
    release = context.release
    if drifted and release.drift == "warn":
        cause = _drift(context, drifted)
        context.warn(f"{cause.text} {cause.next_step}")
    elif drifted:
        context.warn(
            f"Release {release} {'would be' if context.check_mode else 'was'} restored: {_described(drifted)}."
        )
