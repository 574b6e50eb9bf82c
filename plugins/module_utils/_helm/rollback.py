"""`rollback` for one release: has Helm go back to the last good revision, unless that would do harm of its own."""

from __future__ import annotations

from .._base.objects import dig, entries, ref_of
from .._base.words import some
from .._batch.apply.stuck_pods import free_stuck_pods
from .._batch.kinds import CRD, JOB, STATEFUL_SET
from .._batch.model import Action
from .._batch.remove.holds_data import DataGuard
from .._batch.undo.rollback import why_not_after
from . import revisions
from .revisions import InstalledRelease, Revision
from .scene import Scene


def roll_back(scene: Scene, history: list[Revision], failed: int, good: int) -> None:
    """`failed` is the revision that this task has made. If it stays, the outcome is "skipped", with the reason."""
    target = next((revision for revision in history if revision.number == good), None)
    if target is None:
        why = "it has no earlier revision that succeeded. It stays, for its logs; state: absent removes it."
    elif history[-1].number != failed:
        why = f"someone has made revision {history[-1].number} since."
    else:
        why = _harm(scene, scene.read(history[-1]), scene.read(target))
    if target is None or why:
        scene.note(action=Action.SKIPPED, warnings=(why,))
        return
    earlier = scene.read(history[-1]).objects
    scene.helm.rollback(scene.release, good)
    items = [item for item in scene.items(scene.read(target).objects, earlier) if item.ref.type != JOB]
    for item in items:
        if item.ref.type == STATEFUL_SET:
            free_stuck_pods(scene.cluster.client, item, any_revision=True)
    scene.note(action=Action.UPDATED, revision=history[-1].number + 1, items=tuple(items))


def _harm(scene: Scene, bad: InstalledRelease, good: InstalledRelease) -> str:
    hooks = [hook for hook in entries(bad.stored, "hooks") if hook["kind"] in ("Job", "Pod")]
    done = [f"{hook['kind']} {hook['name']}" for hook in hooks if dig(hook, "last_run", "phase") == "Succeeded"]
    if done:
        return (
            f"its hook {some(done)} has completed, so the old version might meet data that it cannot read. Go forward "
            f"with a corrected version, or if that is safe: helm rollback {bad.revision.name} {good.revision.number} "
            f"--namespace {bad.revision.namespace}"
        )
    old = {ref_of(obj): obj for obj in good.objects}
    changed = [obj for obj in bad.objects if old.get(ref_of(obj)) != obj]
    jobs = [item for item in scene.items(changed) if item.ref.type == JOB]
    if why := why_not_after(scene.cluster.client, jobs):
        return why
    guard, crds = DataGuard(scene.cluster), [obj for obj in changed if ref_of(obj).type == CRD and ref_of(obj) in old]
    new = scene.items([obj for obj in changed if ref_of(obj) not in old])
    at_risk = [item for item in new if item.live and not revisions.is_kept(item.live) and guard.reason(item, item.live)]
    at_risk += scene.identified([crd for crd in crds if crd.get("spec") != old[ref_of(crd)].get("spec")])
    if at_risk:
        names = some(str(item.ref) for item in at_risk)
        return f"Helm would delete or downgrade {names}, and data with it. Go forward with a corrected version."
    return ""
