"""Plans a chart's crds/. Helm creates those once, and never looks at them again."""

from __future__ import annotations

import base64
import contextlib
import json
from collections.abc import Collection, Sequence

from .._base.errors import ConvoyError
from .._base.marks import CRDS_ANNOTATION
from .._base.objects import Object, condition, dig, entries, is_false, noted, ref_of
from .._base.reasons import Reason
from .._base.words import some
from .._cluster import reads
from .._cluster.client import Client
from .._cluster.discovery import defined_by
from .._cluster.errors import ApiError
from .._engine import Action, Batch, Cause, Item, Mode, outline, schemas_of, with_live
from .._kube.kinds import CRD, CRDS
from . import inputs, revisions
from .chart import Chart, objects_in
from .context import ReleaseContext
from .releases import Crds, Settled
from .revisions import InstalledRelease, Revision

_OR_SKIP = "Set skip_crds: true if something else looks after the CRDs."


def may_have_folder(stored: Object) -> bool:
    """Helm's record has the files of a chart, but not those of its subcharts."""
    files = entries(stored, "chart", "files")
    return any(file["name"].startswith("crds/") for file in files) or bool(
        dig(stored, "chart", "metadata", "dependencies")
    )


def names_in(context: ReleaseContext, installed: InstalledRelease) -> list[str]:
    """As far as Helm's record tells them."""
    names = set(_noted_names(installed))
    for file in () if names else entries(installed.stored, "chart", "files"):
        with contextlib.suppress(ConvoyError, ValueError):  # Helm passes over a file that is no manifest
            text = base64.b64decode(file["data"] or "").decode() if file["name"].startswith("crds/") else ""
            names.update(ref_of(obj).name for obj in objects_in(text, context.release) if ref_of(obj).type == CRD)
    return sorted(names)


def planned(context: ReleaseContext, chart: Chart, is_install: bool) -> Crds:
    """For an install or an upgrade. Helm 4 would overwrite those that exist, even with an older chart's."""
    release = context.release
    if release.skip_crds:
        return Crds()
    items = _read(context, chart)
    if items is None:
        return Crds(is_left_to_helm=True, settled=_settled(context, chart, ()))
    is_left_to_helm = is_install and not any(item.live for item in items)
    if release.upgrade_crds:  # an older one has nothing to add, and whatever has brought the later is likely to need it
        older = [item for item in items if outline(item.body) < outline(item.live)]
        items = [item for item in items if not (item in older and (is_install or not _retires_a_version(item)))]
    due = [item for item in items if release.upgrade_crds or (is_install and not item.live)]
    require_stored_versions(context, due)
    objects = map(Item, context.desired(chart.rendered, context.policy(), coming=chart.crds) if due else ())
    mode = Mode.PLAN if is_left_to_helm and not context.check_mode else Mode.TRY
    found = _tried(context, items, due, mode, Batch([*objects, *items]))
    return found._replace(
        is_left_to_helm=is_left_to_helm, settled=_settled(context, chart, chart.crds) if release.upgrade_crds else None
    )


def completed(context: ReleaseContext, chart: Chart, installed: InstalledRelease) -> Crds:
    """For a release that needs no upgrade. Its CRDs only gain, or two releases that share one would take turns."""
    is_due = context.release.upgrade_crds and not context.release.skip_crds and may_have_folder(installed.stored)
    if not is_due or _are_settled(context, chart, installed):
        return Crds()
    items = _read(context, chart)
    if items is None:
        return Crds()
    due = [item for item in items if outline(item.live) < outline(item.body)]
    return _tried(context, due, due, Mode.TRY, Batch(due))._replace(settled=_settled(context, chart, chart.crds))


def remember(client: Client, revision: Revision, settled: Settled) -> Revision:
    """So that the next run has to fetch the chart only if one of them has changed."""
    text = json.dumps(_note(client, *settled), sort_keys=True)
    return revisions.amend(client, revision, {"annotations": {CRDS_ANNOTATION: text}})


def _are_settled(context: ReleaseContext, chart: Chart, installed: InstalledRelease) -> bool:
    note = noted(installed.revision.metadata, "annotations", CRDS_ANNOTATION)
    with contextlib.suppress(ApiError):
        return bool(note) and note == _note(
            context.client, inputs.digest(context.release, chart, 0), _noted_names(installed)
        )
    return False


def _noted_names(installed: InstalledRelease) -> list[str]:
    generations = noted(installed.revision.metadata, "annotations", CRDS_ANNOTATION).get("generations")
    return list(generations) if isinstance(generations, dict) else []


def _note(client: Client, chart: str, names: Collection[str]) -> Object:
    found = reads.read_many(client, CRDS, "", names, metadata_only=True)
    return {"chart": chart, "generations": {name: dig(crd, "metadata", "generation") for name, crd in found.items()}}


def _settled(context: ReleaseContext, chart: Chart, crds: Sequence[Object]) -> Settled:
    names = [crd["metadata"]["name"] for crd in crds if ref_of(crd).type == CRD]
    return Settled(inputs.digest(context.release, chart, 0), names)


def _read(context: ReleaseContext, chart: Chart) -> list[Item] | None:
    release = context.release
    policy = context.policy(hides_values=False, on_conflict=release.on_conflict if release.upgrade_crds else "take")
    try:
        return with_live(context.task.cluster, context.desired(chart.crds, policy))
    except ConvoyError as error:
        context.warn(
            f"Release {release}: the chart's crds/ could not be compared with the cluster's. {error.problem} {_OR_SKIP}"
        )
        return None


def _tried(context: ReleaseContext, items: list[Item], due: list[Item], mode: Mode, batch: Batch) -> Crds:
    """One that exists, and is not ours to change or would lose data, stays. Helm itself would go on with that."""
    context.task.plan(items, mode, batch)
    left = [item for item in due if item.live and any(_is_not_ours(cause) for cause in item.causes)]
    context.refuse([cause for item in due if item not in left for cause in item.causes])
    for cause in (item.causes[0] for item in left):
        context.warn(f"Release {context.release}: {context.without_values(cause).text} It stays as it is. {_OR_SKIP}")
    stale = [item for item in items if item not in due and (item.changed or item.troubled)]
    if stale:
        names = some(item.ref.name + (" (missing)" if item.action is Action.CREATED else "") for item in stale)
        context.warn(
            f"Release {context.release} has upgrade_crds: false, and the cluster's CRDs differ from this chart's: "
            f"{names}. Fields that they lack are dropped or refused. {_OR_SKIP}"
        )
    return Crds([item for item in due if item.changed], is_stale=bool(stale))


def _is_not_ours(cause: Cause) -> bool:
    return cause.reason is Reason.HOLDS_DATA or cause.status in (403, 409)


def write(context: ReleaseContext, due: Sequence[Item]) -> list[Item]:
    """It returns once the server serves them."""
    written, cluster = context.write(due), context.task.cluster
    for item in written:
        for resource in defined_by(item.body):
            cluster.discovery.forget(resource.api_version)
            while not cluster.discovery.find(resource.api_version, resource.kind):
                accepted = condition(item.live or {}, "NamesAccepted")
                if cluster.deadline.passed or is_false(accepted):
                    said = accepted.get("message") if is_false(accepted) else "it is not served yet"
                    raise ConvoyError(f"{item.ref} cannot be used: {said}.", "Remove that cause, and run again.")
                cluster.deadline.sleep(0.1)
                cluster.discovery.forget(resource.api_version)
    return written


def _retires_a_version(item: Item) -> bool:
    """One in which nothing is stored. Its conversion webhook may be going with it."""
    return schemas_of(item.body).keys() != schemas_of(item.live).keys() and not _dropped_versions(item)


def _dropped_versions(item: Item) -> list[str]:
    declared = [version.get("name") for version in entries(item.body, "spec", "versions")]
    return [version for version in dig(item.live, "status", "storedVersions") or () if version not in declared]


def require_stored_versions(context: ReleaseContext, items: list[Item]) -> None:
    """The server would refuse it too, but only once other objects have been written."""
    for item in items:
        if item.ref.type == CRD and (dropped := _dropped_versions(item)):
            name = item.ref.name
            raise ConvoyError(
                f"Release {context.release} was not written: the chart's {item.ref} lacks {some(dropped)}, "
                "in which objects may still be stored.",
                "Go by way of a version of the chart that has both versions and stores the new one. With that, rewrite "
                f"the objects (kubectl get {name} -A -o json | kubectl replace -f -), and take {some(dropped)} out of "
                f"status.storedVersions (kubectl edit crd {name} --subresource=status). For a CRD in crds/, "
                "skip_crds: true leaves the cluster's as it is.",
                Reason.REFUSED,
            )
