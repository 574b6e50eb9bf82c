"""What a chart's hooks mean for a run of helm, and why one has ended it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base import paths
from .._base.errors import ConvoyError
from .._base.objects import Object, Ref, dig, entries, ref_of
from .._base.reasons import Reason
from .._base.words import some
from .._engine import Act, Cause, Change, Circumstances, Item, JobFollower, Outcome, holds_data, rule_on, with_live
from .._kube import pod_specs
from .._kube.fields import differences
from .._kube.kinds import CRD, JOB
from .advice import WAIT_LONGER
from .chart import objects_in
from .context import ReleaseContext
from .releases import Release, ReleasePlan

OPT_OUT = "If the Pods need that hook, set wait_before_hooks: false on the release."
_DELETED_BEFORE_A_RERUN = {"before-hook-creation", "hook-failed"}


def events_of(obj: Object) -> list[str]:
    """Empty for an object that is no hook."""
    return str(dig(obj, "metadata", "annotations", "helm.sh/hook") or "").lower().replace(",", " ").split()


def without_hooks(objects: list[Object]) -> list[Object]:
    return [obj for obj in objects if not events_of(obj)]


def planned(context: ReleaseContext, verb: str, rendered: list[Object], earlier: list[Object]) -> list[Item]:
    """The hooks that will run. Helm deletes one that exists to create it again, and no annotation stops that."""
    events = set() if context.release.disable_hook else {f"pre-{verb}", f"post-{verb}"}
    running = context.desired((obj for obj in rendered if events & set(events_of(obj))), context.policy(), earlier)
    cluster, changes = context.task.cluster, {}
    lives = {item.ref: item.live for item in with_live(cluster, running)}
    for desired in running:
        live = lives.get(desired.ref) if "before-hook-creation" in _policies(desired.body) else None
        # A live Job has labels from the server, which would read as fields that the chart has dropped.
        before = (desired.earlier or (desired.body if desired.ref.type == JOB else live)) if live else None
        act = Act.RECREATE if live else Act.CREATE
        changes[Item(desired)] = Change(act, before, desired.body, is_tried=False), live
    _require_harmless(context, [live for _change, live in changes.values() if live])
    return [Item(item.desired, Outcome.of(change)._replace(live=live)) for item, (change, live) in changes.items()]


def sources(context: ReleaseContext, plan: ReleasePlan) -> list[Item]:
    """The Secrets and ConfigMaps among the hooks that have run, or would, each as changed from what it was."""
    running = [item for item in plan.hooks if item.ref.type in ("Secret", "ConfigMap")]
    if context.check_mode:
        now = [{**item.body, "metadata": (item.live or item.body)["metadata"]} for item in running]
        return [item.settled(Change(Act.UPDATE, item.live, obj)) for item, obj in zip(running, now)]
    found = with_live(context.task.cluster, (item.desired for item in running))
    return [item.settled(Change(Act.UPDATE, item.live, one.live)) for item, one in zip(running, found) if one.live]


def may_change_anything(running: Sequence[Item]) -> bool:
    """Whether one that runs before the objects are written has an account of its own, and so perhaps the rights to."""
    early = (item.body for item in running if any(event.startswith("pre-") for event in events_of(item.body)))
    specs = (dig(pod_specs.template_of(hook), "spec") for hook in early)
    return any(
        (dig(spec, "serviceAccountName") or dig(spec, "serviceAccount") or "default") != "default" for spec in specs
    )


def _policies(hook: Object) -> str:
    return str(dig(hook, "metadata", "annotations", "helm.sh/hook-delete-policy") or "before-hook-creation")


def _may_hold_data(ref: Ref) -> bool:
    return bool(holds_data(ref)) and ref.type != CRD  # Helm spares a CRD


def _require_harmless(context: ReleaseContext, existing: list[Object]) -> None:
    """What a run of the hook was to delete, and has left, is scratch."""
    lives = [live for live in existing if not (events_of(live) and "hook-succeeded" in _policies(live))]
    lives = [live for live in lives if _may_hold_data(ref_of(live))]
    circumstances = Circumstances(prune_kinds=context.task.options.prune_kinds, recreates=True, is_a_hook=True)
    if kept := [ref for ref, ruling in rule_on(context.task.cluster, circumstances, lives).items() if ruling.keep]:
        raise ConvoyError(
            f"Release {context.release} was not written: Helm would delete {some(map(str, kept))} with its data, to "
            "create it again as a hook.",
            "Make it a plain object of the chart and set take_ownership: true on the release, or set disable_hook: "
            f"true. If its data may go, add {kept[0].kind} to {context.task.options.names.prune_kinds}.",
            Reason.HOLDS_DATA,
        )


def held_back(context: ReleaseContext, running: Sequence[Item], verb: str) -> str:
    """The hooks that Helm is to run only once the release is ready, in words. Empty if it is not to wait.

    Some hooks talk to the release's Pods, and some Pods wait for a hook. Nothing in a chart tells which it is.
    """
    release, event = context.release, f"post-{verb}"
    if release.wait_before_hooks is False or not context.task.options.wait:
        return ""
    refs = [item.ref for item in running if event in events_of(item.body)]
    with_pods = [ref for ref in refs if ref.type in (JOB, "Pod")]
    return f"the {event} hook {some(map(str, with_pods or refs), 2)}" if refs else ""


def of_an_install(history: list[Object]) -> dict[str, bool]:
    """The hooks that only an install runs, each with whether it has succeeded in one of these stored revisions."""
    found: dict[str, bool] = {}
    hooks = [hook for stored in history for hook in entries(stored, "hooks")]
    for hook in hooks:
        events, name = hook["events"], f"{hook['kind']} {hook['name']}"
        if any(f"{when}-install" in events and f"{when}-upgrade" not in events for when in ("pre", "post")):
            found[name] = found.get(name, False) or phase_of(hook) == "Succeeded"
    return found


def can_be_installed_over(old: list[Object], new: list[Object]) -> bool:
    """An install adopts the objects that are there, but unlike an upgrade it removes nothing from them."""
    by_ref = {ref_of(obj): obj for obj in new}
    for obj in old:
        successor = by_ref.get(ref_of(obj))
        for path, _pointer, _old, value in differences(obj, successor):
            if path != paths.above_lists(path) or not isinstance(value, (str, int, float)):
                return False
    return True


def failure(
    context: ReleaseContext, stored: Object, verb: str, jobs: JobFollower, timed_out: bool
) -> tuple[Ref, Cause] | None:
    """The hook at which the revision `stored` has stopped, and the cause, if its Pod has shown one."""
    for hook in entries(stored, "hooks"):
        event = next((event for event in hook["events"] if verb in event.split("-")), "")
        if not event or not _is_unfinished(hook) or hook["kind"] not in ("Job", "Pod"):
            continue
        for item in context.placed(objects_in(hook["manifest"], context.release)):
            if (cause := jobs.cause(item.ref, not timed_out)) and not (cause.vague and not timed_out):
                text = f"The {event} hook of Release {context.release} {'has not ended' if timed_out else 'failed'}."
                step = f"{cause.next_step.rstrip('.')}, {_rerun(context.release, hook, item.ref)}"
                return item.ref, replace(cause, text=f"{text} {cause.text}", next_step=step, fatal=True, vague=False)
    return None


def tests_in(stored: Object) -> list[Object]:
    return [hook for hook in entries(stored, "hooks") if "test" in hook["events"]]


def phase_of(hook: Object) -> str:
    """Of its last run, as Helm's record has it."""
    return dig(hook, "last_run", "phase") or ""


def is_at_a_hook(stored: Object) -> bool:
    return any(map(_is_unfinished, entries(stored, "hooks")))


def is_before_its_objects(stored: Object) -> bool:
    """Whether a first install has stopped at a hook, before Helm wrote anything else."""
    hooks = (hook for hook in entries(stored, "hooks") if "post-install" not in hook["events"])
    return any("pre-install" in hook["events"] and _is_unfinished(hook) for hook in hooks)


def _is_unfinished(hook: Object) -> bool:
    return phase_of(hook) not in ("", "Succeeded")


def stall(release: Release, held: str) -> Cause:
    text = f"Release {release} did not become ready, and Helm holds {held} back until it is."
    step = (
        WAIT_LONGER
        if release.wait_before_hooks
        else f"{OPT_OUT} Otherwise remove the other causes, or raise wait_timeout."
    )
    return Cause(Reason.HELM, text, step, fatal=True)


def _rerun(release: Release, hook: Object, ref: Ref) -> str:
    policies = set(hook.get("delete_policies") or _DELETED_BEFORE_A_RERUN)
    step = "then run again." if policies & _DELETED_BEFORE_A_RERUN else f"then delete {ref} and run again."
    if release.absent:
        return f"{step} With disable_hook: true the release goes without its hooks."
    return step
