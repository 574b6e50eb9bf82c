"""Plans an install or an upgrade, and says whether a release needs one. Nothing here writes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base import paths
from .._base.errors import ConvoyError
from .._base.marks import CHART_LABEL
from .._base.objects import Object, Ref, dig, new_object, ref_of, same
from .._base.reasons import Reason
from .._base.words import some
from .._cluster.errors import ApiError
from .._engine import (
    Act,
    Action,
    Cause,
    Change,
    Item,
    Mode,
    Rehearse,
    Writer,
    cure_for,
    examine,
    release_of,
    unused_rules,
    with_live,
)
from .._kube.dependents import is_terminating
from .._kube.fields import differences
from .._kube.kinds import CRD, NAMESPACE, NAMESPACES
from .._kube.masking import masked
from .._kube.pod_specs import data_of
from .._kube.secrets import ANYWHERE, data_of_secret, is_sensitive, texts_in
from . import chart_files, crds, hooks, inputs, leaving, revisions, served
from .chart import Chart
from .context import ReleaseContext
from .releases import REHEARSAL_FAILED, Leftovers, Release, ReleasePlan
from .revisions import InstalledRelease, Revision


def is_as_asked(context: ReleaseContext, chart: Chart, installed: InstalledRelease) -> bool:
    release, revision, stored = context.release, installed.revision, installed.stored
    if revision.status != "deployed" or chart.identity != revisions.chart_of(stored):
        return False
    recorded, values = revision.labels.get(CHART_LABEL), stored.get("config") or {}
    numbers = [revision.number]
    # Release 1.0 took every install for revision 1, even after `helm uninstall --keep-history`.
    if dig(stored, "info", "description") == "Install complete":
        numbers.append(1)
    if any(recorded == inputs.digest(release, chart, number) for number in numbers):
        return True
    if not same(_no_nulls(release.values), _no_nulls(values)):  # Helm does not store every null
        return False
    if not (recorded or release.is_local or release.post_renderer) and same(release.values, values):
        return True  # someone else installed just this
    in_use = [*installed.objects, *installed.hooks]
    if chart.rendered == in_use or recorded:
        return chart.rendered == in_use
    # Someone else has installed it. An upgrade would draw its passwords anew, though nothing was asked for.
    return chart_files.is_as_stored(chart.path, stored.get("chart") or {}) and _same_but_drawn(
        chart.rendered, in_use, *chart.samples
    )


def _same_but_drawn(new: list[Object], old: list[Object], *samples: list[Object]) -> bool:
    """What differs between the two samples is random. Hooks are left out: they run only with an upgrade."""

    def differing(*sides: list[Object]) -> set[paths.Path]:
        one, other = ({str(ref_of(obj)): obj for obj in hooks.without_hooks(side)} for side in sides)
        return {difference.path for difference in differences(one, other)}

    return differing(old, new) <= differing(*samples)


def with_values_in_use(context: ReleaseContext, chart: Chart, installed: InstalledRelease) -> Chart:
    """A value that only a create_only object was to get stays as it is stored.

    A password that is drawn for each run would otherwise start an upgrade each time, and change every checksum.
    """
    values, policy = chart.release.values, context.policy()
    changed = list(differences(installed.stored.get("config") or {}, values)) if policy.create_only else []
    changed = [one for one in changed if isinstance(one.old, str) and isinstance(one.new, str)]
    if not changed:
        return chart
    spared = (
        one for one in context.desired(hooks.without_hooks(chart.rendered), policy) if policy.is_create_only(one.ref)
    )
    texts: list[str] = []
    for item in with_live(context.task.cluster, spared):
        held = {key: value for key, value in data_of(item.body).items() if key in data_of(item.live)}
        texts += data_of_secret({"data": held}) if item.ref.type == "Secret" else texts_in(held)
    for path, _pointer, old, new in changed:
        # A short one may be there by chance.
        if (len(new) >= ANYWHERE and new in texts) or (len(new) >= 2 * ANYWHERE and any(new in text for text in texts)):
            values = paths.with_value(values, path, old)
    return chart if values is chart.release.values else chart.anew(replace(chart.release, values=values))


def plan_upgrade(
    context: ReleaseContext, chart: Chart, history: list[Revision], installed: InstalledRelease | None
) -> ReleasePlan:
    release, new = context.release, hooks.without_hooks(chart.rendered)
    namespace = _new_namespace(context)
    basis = installed and _basis(context, history, installed)
    if basis:
        _require_same_chart(release, basis, chart)
    folder = crds.planned(context, chart, is_install=not installed)
    coming = [item.body for item in folder.due]
    if basis:
        served.require_readable(context, basis, coming)
    served.require_served(context, new, [*coming, *_crds_among(context.batch.items), *chart.rendered])
    if unused := unused_rules(release.create_only, context.refs(new)):
        raise ConvoyError(
            f"create_only of Release {release} names {some(unused)}, which the chart has at most as a hook.",
            "Correct it, or take it out.",
        )
    verb = _verb(context, history, installed, new)
    running = hooks.planned(context, verb, chart.rendered, basis.hooks if basis else [])
    writer = context.helm.writer(installed.stored if installed else {})
    objects, dropped, left = plan_objects(context, history, basis, new, writer, [*namespace, *folder.due, *running])
    if installed and basis is not installed:
        known = {item.ref for item in (*objects, *dropped)}
        kept = [*(left.stubs if left else ()), *leaving.overlooked(context, installed, known)]
        left = leaving.leftovers(context, history, {item.ref for item in objects}, kept, left.gone if left else ())
    return ReleasePlan(
        verb,
        Action.UPDATED if installed else Action.CREATED,
        history,
        basis,
        crds=folder,
        objects=objects,
        dropped=dropped,
        hooks=[*namespace, *running],
        leftovers=left,
        heads=heads(context, installed, chart),
        notices=_adoptions(context, objects) if release.take_ownership else (),
    )


def plan_objects(
    context: ReleaseContext,
    history: Sequence[Revision],
    basis: InstalledRelease | None,
    new: list[Object],
    writer: Writer,
    beside: Sequence[Item],
    read_by: Mapping[Ref, Ref] | None = None,
) -> tuple[list[Item], list[Item], Leftovers | None]:
    """The Changes by which Helm gets from one manifest to another: those of its objects, and of the dropped ones.

    `beside` is what else comes with them: a Namespace, CRDs and hooks.
    """
    context.batch.add(beside)
    task, old = context.task, basis.objects if basis else []
    coming = [*_crds_among(context.batch.items), *new]
    items = with_live(
        task.cluster, context.desired(context.stamped(new), context.policy(writer), context.stamped(old), coming)
    )
    task.redactor.learn(item.live for item in items)
    _require_none_of_others(context, items)
    crds.require_stored_versions(context, items)
    dropped, left = leaving.rule_on_dropped(context, history, old, items, read_by)
    context.batch.add([*items, *dropped])
    is_rehearsed = task.options.rehearsal is not Rehearse.NO and bool(
        basis or task.options.rehearsal is Rehearse.ALWAYS
    )
    is_thorough = context.check_mode or is_rehearsed
    task.plan([item for item in items if item.desired.resource], Mode.TRY if is_thorough else Mode.PLAN, context.batch)
    may_be_cured = hooks.may_change_anything(beside)
    causes = [cause for item in items for cause in item.causes if _is_sure(cause, is_thorough, may_be_cured)]
    causes = [cause for cause in causes if not (cause.is_denied and context.has_removal)]  # that may make room
    if causes and is_rehearsed:  # so that all is told at once
        causes += [
            cause
            for found in examine(task.cluster, [*beside, *items, *dropped], False).refusals.values()
            for cause in found
        ]
    context.refuse(causes, REHEARSAL_FAILED.format(context.release) if is_rehearsed else "")
    return [_as_planned(context, item) for item in items], dropped, left


def heads(context: ReleaseContext, installed: InstalledRelease | None, chart: Chart | None) -> tuple[Object, Object]:
    """Values are secret, so a diff shows only which of them change."""
    release, redactor = context.release, context.task.redactor
    old, new = (installed.stored.get("config") or {} if installed else {}), release.values if chart else {}
    before: Object = {"chart": " ".join(revisions.chart_of(installed.stored))} if installed else {}
    after: Object = {"chart": " ".join(chart.identity)} if chart else {}
    if not release.reveal_values:
        before, after = (
            before and {**before, "values": masked(old, new, "before")},
            after and {**after, "values": masked(new, old, "after")},
        )
    elif before and after and old != new:
        after["changed values"] = [paths.render(difference.path) for difference in differences(old, new)]
    if release.reveal_values:
        objects = [*([*installed.objects, *installed.hooks] if installed else ()), *(chart.rendered if chart else ())]
        redactor.learn(objects)
        redactor.learn_what_secrets_got([old, new], objects)
        redactor.learn_credentials(obj for obj in objects if not is_sensitive(obj))
    return before, after


def _is_sure(cause: Cause, is_thorough: bool, may_be_cured: bool) -> bool:
    """Whether Helm would meet that refusal too. Otherwise it is left to try."""
    if cause.reason is Reason.CONFLICT and cause.status == 409:
        return cause.fatal
    return not may_be_cured and (cause.reason is Reason.IMMUTABLE or (is_thorough and cause.fatal))


def _as_planned(context: ReleaseContext, item: Item) -> Item:
    """In a real run, Helm passes the server's warnings on itself."""
    if item.action and not item.troubled:
        warnings = item.warnings if context.check_mode else ()
        return replace(item, warnings=tuple(context.helm.without_values(text, context.release) for text in warnings))
    live = item.outcome.live
    if item.causes and (live or context.check_mode):
        context.warn(
            f"Release {context.release} could not be fully checked. {context.without_values(item.causes[0]).text}"
        )
    return Item(item.desired).settled(Change(Act.UPDATE if live else Act.CREATE, live, item.body, is_tried=False))


def _crds_among(items: Iterable[Item]) -> list[Object]:
    return [item.body for item in items if item.ref.type == CRD and item.body]


def _new_namespace(context: ReleaseContext) -> list[Item]:
    """If Helm is to create it, or in check mode a release that this one needs."""
    release = context.release
    try:
        namespace = context.client.find(NAMESPACES.path(name=release.namespace))
    except ApiError:
        return []  # this user may not be allowed to look, and so is hardly the one to create it
    if is_terminating(namespace):
        step = "Run again once it is gone, with create_namespace: true on the release."
        raise ConvoyError(f"The Namespace {release.namespace} is being deleted.", step, Reason.REFUSED)
    if namespace or context.batch.get(Ref("", NAMESPACE, "", release.namespace)):
        return []
    may_come = release.needs and (context.item.after or cure_for("not found", context.item.ref, context.batch.items))
    if not (release.create_namespace or (context.check_mode and may_come)):
        step = "Give the release create_namespace: true, or create the Namespace first."
        raise ConvoyError(f"The Namespace {release.namespace} does not exist.", step, Reason.MISSING)
    [desired] = context.desired([new_object("v1", NAMESPACE, release.namespace)], context.policy())
    return [Item(desired).settled(Change(Act.CREATE, None, desired.body, is_tried=False))]


def _basis(context: ReleaseContext, history: list[Revision], installed: InstalledRelease) -> InstalledRelease:
    """Helm upgrades from the last revision that succeeded, if there is one."""
    deployed = next((one for one in reversed(history) if one.status == "deployed"), installed.revision)
    return installed if deployed is installed.revision else context.read(deployed)


def _require_same_chart(release: Release, basis: InstalledRelease, chart: Chart) -> None:
    old, new = revisions.chart_of(basis.stored).name, chart.identity.name
    if old != new and not release.take_ownership:
        raise ConvoyError(
            f"Release {release} is of the chart {old}, and {new} would replace all of its objects.",
            "If both are meant to run, give this release another name. To replace it, remove it first, or set "
            "take_ownership: true on the release.",
            Reason.CONFLICT,
        )


def _verb(
    context: ReleaseContext, history: list[Revision], installed: InstalledRelease | None, new: list[Object]
) -> str:
    """To Helm the try after a failed install is an upgrade, which passes over the hooks of an install."""
    if installed is None:
        return "install"
    if context.release.disable_hook or any(one.status != "failed" for one in history):
        return "upgrade"
    stored = [revisions.content(context.client, one) for one in history]
    has_run = hooks.of_an_install(stored)
    skipped = [name for name, done in has_run.items() if not done]
    # An install runs them all again. Once objects have been written, one may have drawn a key that is in use.
    is_harmless = not any(has_run.values()) and hooks.can_be_installed_over(installed.objects, new)
    if skipped and (is_harmless or all(map(hooks.is_before_its_objects, stored))):
        return "install"
    if skipped:
        raise ConvoyError(
            f"Release {context.release} has never been installed with success, and an upgrade would pass over its "
            f"install hook {some(skipped)}.",
            "Remove the release with state: absent, and install it again. To do without its hooks, run once with "
            "disable_hook: true.",
            Reason.HELM,
        )
    return "upgrade"


def _require_none_of_others(context: ReleaseContext, items: list[Item]) -> None:
    """Helm is told to adopt all or nothing, so where it may adopt some objects we check the rest in its place."""
    release = context.release
    foreign = [item for item in items if item.live and release_of(item.live) != str(release)]
    taken = {item.ref for item in foreign if not context.may_take_over(item.live)} - release.inherits
    if taken and release.may_inherit and not release.take_ownership:
        raise ConvoyError(
            f"Release {release} was not written: {some(map(str, sorted(taken)))} exists, and is not its own.",
            "To adopt it, set take_ownership: true on the release. Or delete it.",
            Reason.CONFLICT,
        )


def _adoptions(context: ReleaseContext, objects: list[Item]) -> list[str]:
    by_owner: dict[str, list[str]] = {}
    for item in objects:
        if (owner := release_of(item.before)) not in ("", str(context.release)):
            by_owner.setdefault(owner, []).append(str(item.ref))
    return [
        f"Release {context.release} takes {some(names)} from the release {owner}." for owner, names in by_owner.items()
    ]


def _no_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _no_nulls(child) for key, child in value.items() if child is not None}
