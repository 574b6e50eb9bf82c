"""`rollback` for one release: plans the way back to the last revision that was seen ready, unless that would do harm.

Helm calls a revision deployed once its objects are written, ready or not. So a label on its record, which Helm hands on
from revision to revision, says which one was last seen ready.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base import marks
from .._base.objects import Object, Ref, entries, merge, ref_of
from .._base.words import some
from .._cluster.client import Client
from .._engine import (
    Action,
    Item,
    Keep,
    Ruling,
    Undoing,
    added_keys,
    if_harmless,
    matters,
    secrets_read,
    why_keys_stay,
    why_not_after,
)
from .._kube.kinds import CRD, JOB
from . import hooks, jobs, revisions
from .context import ReleaseContext
from .planning import plan_objects
from .releases import ReleaseItem, ReleasePlan
from .revisions import InstalledRelease, Revision


def last_ready(context: ReleaseContext, history: Sequence[Revision]) -> int:
    """Before an upgrade; 0 if there is none. The present revision may be ready although no task has waited for it."""
    if not history or history[-1].status == "uninstalled":
        return 0
    latest = history[-1]
    noted = str(latest.labels.get(marks.READY_LABEL))
    if noted == str(latest.number):
        return latest.number
    may_be_ready = latest.status == "deployed" and not jobs.any_failed(latest)
    installed = context.read(latest) if may_be_ready else None
    has_failed_a_test = installed and any(hooks.phase_of(hook) == "Failed" for hook in hooks.tests_in(installed.stored))
    if installed and not has_failed_a_test and context.task.is_ready(context.found(installed.objects)):
        return latest.number
    if noted.isdecimal():
        return int(noted)
    return max((one.number for one in history[:-1] if one.status == "deployed"), default=0)


def note_as_ready(client: Client, revision: Revision) -> Revision:
    """A revision without the label was made by another tool, and is left as it is."""
    if revision.labels.get(marks.READY_LABEL) in (None, str(revision.number)):
        return revision
    return revisions.amend(client, revision, {"labels": {marks.READY_LABEL: str(revision.number)}})


def plan_rollback(context: ReleaseContext, history: list[Revision], failed: int, good: int) -> ReleasePlan:
    """`failed` is the revision that this task has made. If it stays, the plan is "skipped", with the reason."""
    target = next((revision for revision in history if revision.number == good), None)
    if target is None and good:
        why = f"Helm no longer has revision {good}, which was last seen ready. Deploy that version again."
    elif target is None:
        why = "it has no earlier revision that was seen ready. It stays, for its logs; state: absent removes it."
    elif history[-1].number != failed:
        why = f"someone has made revision {history[-1].number} since."
    else:
        bad, wanted = [context.read(one) for one in history if one.number > good], context.read(target)
        why = why_not_after_jobs(context, bad, wanted) or _why_not_for_crds(bad[-1], wanted)
    if target is None or why:
        return ReleasePlan("", Action.SKIPPED, notices=[why])
    running = hooks.planned(context, "rollback", wanted.hooks, [])
    old = {desired.ref: desired.body for desired in context.desired(wanted.objects, context.policy())}
    secrets = context.found(obj for obj in bad[-1].objects if obj["kind"] == "Secret")
    keys = {item.ref: added_keys(old.get(item.ref), item.live) for item in secrets}
    read_by = secrets_read(context.client, [ref for ref in keys if keys[ref] or ref not in old])
    keys = {ref: keys[ref] for ref in read_by if keys[ref]}
    new = [
        merge(one.body, {"data": keys[one.ref]}) if one.ref in keys else one.body
        for one in context.placed(wanted.objects)
    ]
    writer = context.helm.writer(wanted.stored)
    objects, dropped, left = plan_objects(context, history, bad[-1], new, writer, running, read_by)
    objects = [_keeping(item, keys[item.ref], read_by[item.ref]) if item.ref in keys else item for item in objects]
    return ReleasePlan(
        "rollback",
        Action.UPDATED,
        history,
        bad[-1],
        wanted,
        objects=objects,
        dropped=dropped,
        hooks=running,
        leftovers=left,
    )


def _keeping(item: Item, keys: Object, pod: Ref) -> Item:
    edits = (*item.change.edits, *((("data", key), value) for key, value in keys.items()))
    change = item.change._replace(edits=edits, ruling=Ruling(Keep.READ, why_keys_stay(keys, pod)))
    return replace(item, outcome=item.outcome._replace(change=change))


def why_not_after_jobs(context: ReleaseContext, bad: list[InstalledRelease], good: InstalledRelease | None) -> str:
    """`bad` are all the revisions since the good one, if there is one."""
    options, ran = context.task.options, []
    for hook in (
        hook for one in bad for hook in entries(one.stored, "hooks") if hook not in hooks.tests_in(one.stored)
    ):
        # A revision that a rollback made has copies of the old hooks, with the outcome that they had then.
        is_new = hooks.phase_of(hook) == "Succeeded" and hook not in entries(good and good.stored, "hooks")
        ran += [hook] if is_new and hook["kind"] in ("Job", "Pod") and matters(hook["name"], options) else []
    if ran:
        release, done = context.release, dict.fromkeys(f"{hook['kind']} {hook['name']}" for hook in ran)
        command = f"rollback {release.name} {good.revision.number}" if good else f"uninstall {release.name}"
        return (
            f"its hook {some(done)} has completed, so the old version might meet data that it cannot read."
            f"{if_harmless((hook['name'] for hook in ran), options)} Go forward with a corrected version, or if that "
            f"is safe: helm {command} --namespace {release.namespace}"
        )
    new_jobs = [obj for obj in bad[-1].objects if ref_of(obj).type == JOB and not (good and obj in good.objects)]
    return why_not_after(context.task, context.found(new_jobs))


def _why_not_for_crds(bad: InstalledRelease, good: InstalledRelease) -> str:
    old = {ref_of(obj): obj.get("spec") for obj in good.objects if ref_of(obj).type == CRD}
    crds = [obj for obj in bad.objects if ref_of(obj) in old]
    if downgraded := [str(ref_of(crd)) for crd in crds if crd.get("spec") != old[ref_of(crd)]]:
        return f"Helm would downgrade {some(downgraded)}, and lose data by it. Go forward with a corrected version."
    return ""


def has_made_a_revision(item: ReleaseItem) -> bool:
    plan = item.outcome.plan
    if plan is None or plan.verb not in ("install", "upgrade"):
        return False
    return item.outcome.revision > max((one.number for one in plan.history), default=0)


def note_rollback(undoing: Undoing, item: ReleaseItem) -> None:
    """Of a release that has had its turn."""
    outcome = item.outcome
    if outcome.action in (Action.UPDATED, Action.DELETED):
        rulings = {one: one.change.ruling for one in outcome.shown if one.change.ruling}
        (undoing.restored if outcome.action is Action.UPDATED else undoing.removed).append(item.ref)
        undoing.removed += [one.ref for one in rulings if one.is_going and outcome.action is Action.UPDATED]
        undoing.kept |= {one.ref: ruling.why for one, ruling in rulings.items() if ruling.keep}
    else:
        why = " ".join(f"{cause.text} {cause.next_step}" for cause in outcome.causes[:1]) or " ".join(item.warnings)
        undoing.kept[item.ref], undoing.is_whole = why.strip().rstrip("."), False
