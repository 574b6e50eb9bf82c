"""Whether a release is as asked, and what it may need all the same. None of that makes a revision."""

from __future__ import annotations

from typing import Any

from .._base.marks import CHART_LABEL, is_ours
from .._base.objects import Object, dig, same
from .._base.words import some
from .._batch.kinds import JOB
from .._batch.model import Action
from . import crds, inputs, jobs, revisions
from .chart import Chart, objects_in
from .drift import Drift
from .revisions import InstalledRelease, Revision
from .scene import Scene


def keep(scene: Scene, chart: Chart, installed: InstalledRelease) -> bool:
    """False if it needs an upgrade, and then nothing has been done."""
    release, (revision, stored, objects) = scene.release, installed
    if not _is_as_asked(scene, chart, revision, stored):
        return False
    items = scene.items(objects)
    gone = [item for item in items if not item.live]
    # A Job may have been cleaned away. Anything else that is missing is for an upgrade to bring back.
    missing = [str(item.ref) for item in gone if item.ref.type != JOB]
    if missing:
        scene.announce(f"Release {release} lacks {some(missing)}, so it is upgraded to bring that back.")
    if missing or len(items) < len(objects):
        return False
    scene.note(action=Action.UNCHANGED, record=revision)
    if release.upgrade_crds and crds.may_have_folder(stored) and crds.Folder(scene, chart, is_install=False).apply():
        scene.note(action=Action.UPDATED)
    if release.drift != "ignore":
        may_hold_live_values = stored.get("apply_method") != "ssa" and CHART_LABEL in revision.labels
        render = (lambda: chart.rendered) if may_hold_live_values else None
        Drift(scene, items, render).settle()
    jobs.follow_up(scene, revision, gone)
    _relabel(scene, revision)
    scene.note(items=tuple(item for item in items if item.live))
    return True


def _is_as_asked(scene: Scene, chart: Chart, revision: Revision, stored: Object) -> bool:
    release = scene.release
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
    return chart.rendered == objects_in(revisions.manifest_with_hooks(stored), release)


def _no_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _no_nulls(child) for key, child in value.items() if child is not None}


def _relabel(scene: Scene, revision: Revision) -> None:
    """Our own labels say who made a revision, so they come only with one."""
    asked = scene.release.labels
    labels = {key: value for key, value in asked.items() if not is_ours(key) and revision.labels.get(key) != value}
    if not labels:
        return
    header = f"labels of release {scene.release}"
    sides = {"before": {key: revision.labels.get(key) for key in labels}, "after": labels}
    scene.show([{**sides, "before_header": header, "after_header": header}])
    if not scene.options.check_mode:
        scene.note(record=revisions.amend(scene.cluster.client, revision, {"labels": labels}))
    scene.note(action=Action.UPDATED)
