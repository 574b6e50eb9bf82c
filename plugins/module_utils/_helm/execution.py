"""Executes the plan of one release: by one run of helm, or for repairs by the engine."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from .._base import paths
from .._base.errors import ConvoyError
from .._base.marks import CHART_LABEL, MADE_LABEL, READY_LABEL, REMOVING_LABEL, STACK_LABEL
from .._base.objects import Object, Ref, dig
from .._base.reasons import Reason
from .._cluster.client import Client
from .._engine import (
    Act,
    Action,
    Change,
    Health,
    Item,
    JobFollower,
    Outcome,
    Writer,
    free_stuck_pods,
    release_of,
    unfulfilled,
    with_live,
)
from .._kube.kinds import JOB
from .._kube.pod_specs import ROLLING
from . import crds, hooks, inputs, jobs, leaving, pending, revisions, switching
from .advice import HelmFailed
from .chart import Chart
from .context import ReleaseContext
from .post_renderer import RenderEdit
from .program import Writing
from .releases import Release, ReleaseOutcome, ReleasePlan
from .revisions import InstalledRelease
from .rollback import last_ready

_HELMS_HISTORY_MAX = 10
_MOST_EXTRA_REVISIONS = 20


class Execution:
    """It knows how far it has come, for the progress and for the cause of a failure."""

    def __init__(self, context: ReleaseContext) -> None:
        self._context, self._release, self._client = context, context.release, context.client
        self.outcome = ReleaseOutcome()
        self.started_at = math.inf  # when helm did
        self.held_hooks = ""  # that it runs only once the release is ready
        self._expected: list[Item] = []
        self._failed_hook: Ref | None = None

    def execute(self, plan: ReleasePlan, chart: Chart | None) -> ReleaseOutcome:
        self.outcome = self.outcome._replace(plan=plan)
        if plan.verb == "delete":
            self._uninstall(plan)
        elif plan.verb == "rollback":
            self._roll_back(plan)
        elif plan.verb and chart:
            self._upgrade(plan, chart)
        else:
            self._repair(plan)
        return self.outcome._replace(action=plan.action)

    def write_crds(self, plan: ReleasePlan) -> list[Item]:
        self.outcome = self.outcome._replace(was_sent=True)
        return crds.write(self._context, plan.crds.due)

    def evidence(self, is_wanted: Callable[[Ref], bool]) -> list[Item]:
        """What exists of the objects and hooks that helm is writing."""
        wanted = (item.body for item in self._expected if is_wanted(item.ref) and item.ref != self._failed_hook)
        with contextlib.suppress(ConvoyError):
            found = self._context.found(wanted, self._context.last_client)
            return [item.as_it_is() for item in found]
        return []

    def _repair(self, plan: ReleasePlan) -> None:
        due, record = [item for item in plan.objects if item.changed], plan.basis and plan.basis.revision
        self.outcome = self.outcome._replace(was_sent=self.outcome.was_sent or bool(due))
        written = dict(zip(due, self._context.write(due, plan.objects))) if due else {}
        if record and plan.labels:
            record = revisions.amend(self._client, record, {"labels": plan.labels})
        is_gone = self._release.absent and (self._context.task.options.wait or not plan.objects)
        items = [written.get(item, item) for item in plan.objects]
        self.outcome = self.outcome._replace(items=items, record=record, obsolete=plan.history if is_gone else ())

    def _upgrade(self, plan: ReleasePlan, chart: Chart) -> None:
        context, release, history = self._context, self._release, plan.history
        number, good = history[-1].number + 1 if history else 1, last_ready(context, history)
        # An upgrade removes a label whose value is the word null, and an install would store that word.
        labels = {key: value or "null" * (value is None) for key, value in release.labels.items()}
        labels = {key: value for key, value in labels.items() if plan.verb == "upgrade" or value != "null"}
        labels |= {CHART_LABEL: inputs.digest(release, chart, number), MADE_LABEL: str(number), READY_LABEL: str(good)}
        labels |= {STACK_LABEL: release.stack} if release.stack else {}
        self.held_hooks = hooks.held_back(context, plan.hooks, plan.verb)
        # A hook that waits for the release would meet a Service without Pods.
        held = [] if self.held_hooks else switching.to_hold(context, plan.objects)
        how = Writing(
            verb=plan.verb,
            labels=labels,
            wait=bool(self.held_hooks),
            force=_must_force(plan),
            adopts=any(item.before and release_of(item.before) != str(release) for item in plan.objects),
            edits=[*_edits(plan), *switching.edits(held)],
            skip_crds=not plan.crds.is_left_to_helm,
            again=plan.verb == "install" and bool(plan.basis),
            validate=chart.needs_validation,
            history_max=_history_max(release, number, good),
        )
        if not (context.task.options.wait or good):  # to a task that never waits, written is good
            good = max((one.number for one in history if one.status == "deployed"), default=0)
        self.outcome = self.outcome._replace(plan=plan._replace(last_good=good))
        self._clear_the_way(plan)
        with leaving.kept_from_helm(context, plan), self._running(plan, number) as followed:
            try:
                warnings = context.helm.upgrade(release, chart.path, how)
            except HelmFailed as error:
                if plan.crds.is_stale and (error.lacks_field or error.reason is Reason.NOT_SERVED):
                    error.next_step = "The cluster's CRD is older than the chart's: set upgrade_crds: true."
                raise
            for warning in warnings:
                context.warn(f"Release {release}: the API server warns: {warning}")
            made = self._take_stock(plan, number, followed, [item.ref for item in held])
        if not crds.may_have_folder(made.stored):
            self.outcome = self.outcome._replace(
                plan=plan._replace(last_good=good, crds=plan.crds._replace(settled=None))
            )
        unfinished = {
            item: item.body
            for item in self.outcome.items
            if (release.drift == "correct" and _is_asleep(item)) or _has_strange_fields(context, item)
        }
        self.outcome = self.outcome.with_items(context.write_after_helm(unfinished, self.outcome.items))
        if held:
            self.outcome = self.outcome.with_items(switching.finish(context, held, made, self.outcome.items))

    def _roll_back(self, plan: ReleasePlan) -> None:
        context, client, target, basis = self._context, self._client, plan.target, plan.basis
        if not (target and basis):
            return
        good, number, edits = target.revision.number, basis.revision.number + 1, _edits(plan)
        context.task.progress.say(f"rolling back Release {self._release} to revision {good}")
        # Before 4.2, Helm's rollback fails half-way on an object that exists and that the present manifest lacks.
        self._clear_the_way(plan, [item.body for item in plan.objects if item.before and not item.desired.earlier])
        # Helm gives the new revision the labels of the one that it goes back to.
        revisions.amend(client, target.revision, {"labels": {READY_LABEL: str(good), MADE_LABEL: str(number)}})
        with (
            leaving.kept_from_helm(context, plan),
            self._running(plan, number) as followed,
            contextlib.ExitStack() as undo,
        ):
            if edits:  # a rollback has no post-renderer
                revisions.change_manifest(client, target, edits)
                undo.callback(_put_back, context.last_client, target)
            context.helm.rollback(self._release, good, _must_force(plan))
            self._take_stock(plan, number, followed)
        for item in self.outcome.items:
            free_stuck_pods(client, item, any_revision=True)
        self.outcome = self.outcome._replace(items=[item for item in self.outcome.items if item.ref.type != JOB])

    def _uninstall(self, plan: ReleasePlan) -> None:
        context, installed = self._context, plan.basis
        if installed is None:
            return
        listed, spared = context.refs(installed.objects), context.refs(filter(revisions.is_kept, installed.objects))
        kept = [item for item in plan.dropped if item.action is Action.SKIPPED and item.ref in listed - spared]
        if kept:  # an uninstall goes by the stored manifest alone, whatever the live objects say
            edits = [RenderEdit.of(item.ref, leaving.POLICY, "keep") for item in kept]
            revisions.change_manifest(self._client, installed, edits)
        is_awaited, revision = context.task.options.wait or context.item.goes_first, installed.revision
        if is_awaited:
            revisions.amend(self._client, revision, {"labels": {REMOVING_LABEL: str(revision.number)}})
        with self._running(plan, revision.number):
            context.helm.uninstall(self._release, keep_history=is_awaited, in_foreground=context.item.goes_first)
        going = [item for item in plan.dropped if item.changed]
        now = with_live(context.task.cluster, (item.desired for item in going))
        items = [replace(item, outcome=item.outcome._replace(live=one.live)) for item, one in zip(going, now)]
        self.outcome = self.outcome._replace(items=items, obsolete=plan.history if is_awaited else ())
        if self._release.is_pruned and is_awaited:
            leaving.note_on_record(context, plan.leftovers)

    def _clear_the_way(self, plan: ReleasePlan, adding: Sequence[Object] = ()) -> None:
        """Makes the fields that must go Helm's own: in managedFields if it applies, or else in its manifest."""
        if held := [item for item in plan.objects if item.change.clears_the_way and item.before]:
            self._context.write(held)
        patched = [item for item in plan.objects if item.desired.policy.writer is Writer.HELM_PATCHING]
        edits = [
            RenderEdit.of(one.ref, path, paths.get(one.before, path)) for one in patched for path in one.change.adopts
        ]
        if plan.basis and (edits or adding):
            revisions.change_manifest(self._client, plan.basis, edits, adding)

    @contextlib.contextmanager
    def _running(self, plan: ReleasePlan, number: int) -> Iterator[JobFollower]:
        """Around the run of helm that writes that revision."""
        context, self._expected = self._context, [*plan.objects, *plan.hooks]
        beating = contextlib.nullcontext() if plan.verb == "delete" else pending.heartbeat(context, number)
        with (
            JobFollower(self._client, context.task.redactor, [item.ref for item in self._expected]) as followed,
            beating,
        ):
            self.outcome, self.started_at = self.outcome._replace(was_sent=True), self._client.deadline.now()
            try:
                yield followed
            except HelmFailed as error:
                with contextlib.suppress(ConvoyError):
                    self._blame_hook(plan.verb, number, followed, error.timed_out)
                raise

    def _blame_hook(self, verb: str, number: int, followed: JobFollower, timed_out: bool) -> None:
        client = self._context.last_client
        history = self._context.history(client)
        if not history or history[-1].number != number:
            return
        self.outcome = self.outcome._replace(revision=number)
        stored = revisions.content(client, history[-1])
        if found := hooks.failure(self._context, stored, verb, followed, timed_out):
            self._failed_hook, self.outcome = found[0], self.outcome._replace(causes=(found[1],))
        elif timed_out and self.held_hooks and not hooks.is_at_a_hook(stored):
            self.outcome = self.outcome._replace(causes=(hooks.stall(self._release, self.held_hooks),))

    def _take_stock(
        self, plan: ReleasePlan, number: int, followed: JobFollower, held: Sequence[Ref] = ()
    ) -> InstalledRelease:
        """From Helm's record, since what a chart draws at random was another in the plan."""
        context, planned, at = self._context, {item.ref: item for item in plan.objects}, self._client.now()
        history = context.history()
        record = next((one for one in history if one.number == number), history[-1])
        policy = next((item.desired.policy for item in plan.objects), context.policy())
        items, made = [], context.read(record)
        for now in with_live(context.task.cluster, context.desired(context.stamped(made.objects), policy)):
            before = planned.get(now.ref) or now.settled(Change(Act.CREATE, None, now.body, is_tried=False))
            live, health = now.live, None
            if not live and jobs.deletes_itself(now):
                live = followed.last_state(now.ref)
                health = Health(live, causes=tuple(filter(None, [followed.cause(now.ref, has_failed=False)])))
            outcome = Outcome.of(before.change, at)._replace(live=live)
            if live and now.ref not in held and (refusal := unfulfilled(now.desired, before.change, live)):
                outcome = outcome._replace(action=Action.FAILED, is_sent=True, causes=(refusal.obstacle.cause,))
            if now.desired.resource and (live or not jobs.deletes_itself(now)):
                items.append(Item(now.desired, outcome, health))
        record = jobs.remember(self._client, record, items)
        self.outcome = self.outcome._replace(items=items, revision=record.number, record=record)
        return made


def _edits(plan: ReleasePlan) -> list[RenderEdit]:
    edits = [RenderEdit.of(item.ref, path, value) for item in plan.objects for path, value in item.change.edits]
    # Helm 3 would remove all of a Secret's data that its last manifest has and the new one lacks.
    emptied = (item for item in plan.objects if item.change.adopts and item.ref.type == "Secret")
    return edits + [
        RenderEdit.of(one.ref, ("data",), {}) for one in emptied if one.desired.policy.writer is Writer.HELM_PATCHING
    ]


def _has_strange_fields(context: ReleaseContext, item: Item) -> bool:
    """Of the part that it has come from. Where Helm patches, it removes only what it has declared itself."""
    return item.desired.policy.writer is Writer.HELM_PATCHING and context.may_take_over(item.before)


def _is_asleep(item: Item) -> bool:
    """Helm leaves a workload at 0 whose chart declares no replicas."""
    return item.ref.type in ROLLING and (dig(item.live, "spec", "replicas"), dig(item.body, "spec", "replicas")) == (
        0,
        None,
    )


def _must_force(plan: ReleasePlan) -> bool:
    """Forcing is for all fields or none. So it would also take what is held in an object that could not be tried."""
    applied = [item for item in plan.objects if item.before and item.desired.policy.writer is Writer.HELM_APPLYING]
    if any(item.desired.policy.on_conflict == "take" for item in applied):
        return True
    return any(item.change.is_contested for item in applied) and all(item.change.is_tried for item in applied)


def _history_max(release: Release, number: int, good: int) -> int | None:
    """Helm would trim the revision that was last seen ready like any other."""
    most = _HELMS_HISTORY_MAX if release.history_max is None else release.history_max
    needed = number - good + 2  # with room for the revision of a rollback
    return needed if good and most and most < needed - 1 <= most + _MOST_EXTRA_REVISIONS else release.history_max


def _put_back(client: Client, target: InstalledRelease) -> None:
    with contextlib.suppress(ConvoyError):  # it then has live values, as an upgraded revision may
        revisions.change_manifest(client, target)
