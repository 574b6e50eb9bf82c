"""Helm releases as nodes of the loop: how they are ordered, planned, executed and watched."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.errors import ConvoyError
from .._base.reasons import Reason
from .._cluster.errors import ApiError
from .._engine import (
    CHANGES,
    Action,
    Attempt,
    Batch,
    Cause,
    Item,
    Node,
    Obstacle,
    Result,
    State,
    Status,
    Watch,
    Watcher,
    behind_after_helm,
    restart_after_helm,
    step_for,
)
from .._kube.kinds import CLAIM, CRD, JOB, NAMESPACE, VOLUMES, WORKLOADS
from . import hooks, leaving, pending, revisions
from .chart import Chart
from .context import ReleaseContext
from .execution import Execution
from .planning import is_as_asked, plan_upgrade, with_values_in_use
from .rehearsal import Rehearsal
from .releases import Release, ReleaseItem, ReleaseOutcome, ReleasePlan, ReleaseRefused
from .removal import plan_removal, plan_resumption
from .repairs import plan_repairs, refusal_for_drift
from .revisions import Revision
from .rollback import plan_rollback

# While helm itself is waiting, its workloads and hooks are followed as they appear, so that progress can name a cause.
_LOOK_EVERY = 3.0
_FOLLOWED = {CLAIM, *WORKLOADS} - {"Pod"}
_SHARED = (CLAIM, VOLUMES.kind, NAMESPACE, CRD)


class ReleaseWork:
    verb = "installed or removed"

    def __init__(
        self, contexts: Mapping[ReleaseItem, ReleaseContext], cleared: Mapping[ReleaseItem, list[Revision]]
    ) -> None:
        """`cleared` has the history of those whose removal the rule for deleting has nothing against."""
        self._contexts, self._cleared = contexts, cleared
        self.rehearsal: Rehearsal | None = None  # a stack has had its own before this pass
        self.running: dict[ReleaseItem, _Attempt] = {}

    def plan_ahead(self, item: ReleaseItem, context: ReleaseContext) -> ReleaseOutcome:
        outcome: ReleaseOutcome = _Attempt(context, self._cleared.get(item), None).run().value
        return outcome

    def begin(self, nodes: list[Node]) -> list[Attempt]:
        for node in nodes:
            item: ReleaseItem = node.subject
            self.running[item] = _Attempt(self._contexts[item], self._cleared.get(item), self.rehearsal)
        return [self.running[node.subject] for node in nodes]

    def record(self, node: Node, value: ReleaseOutcome) -> None:
        node.subject.outcome = value

    def note(self, node: Node) -> None:
        item: ReleaseItem = node.subject
        if attempt := self.running.pop(item, None):
            item.chart = attempt.chart
        if node.blocker:
            causes = (_left_alone(node, node.blocker),)
            item.outcome = ReleaseOutcome(Action.SKIPPED, causes=causes, blocker=node.blocker.subject)
        elif node.cause:
            item.outcome = item.outcome._replace(action=Action.FAILED, causes=item.outcome.causes or (node.cause,))


class _Attempt:
    def __init__(self, context: ReleaseContext, cleared: list[Revision] | None, rehearsal: Rehearsal | None) -> None:
        self._rehearsal = rehearsal
        self._context, self._cleared, self.execution = context, cleared, Execution(context)
        self.chart = context.item.chart
        self._revision = 0

    def run(self) -> Result:
        try:
            outcome = self._settle()
        except ConvoyError as error:
            execution = self.execution
            # Unless time is up, only a failed hook explains it; the rest would be blamed for nothing.
            timed_out = self._context.client.deadline.remaining < 2 or getattr(error, "timed_out", False)
            items = execution.evidence(lambda ref: timed_out or ref.type in (JOB, "Pod"))
            causes = execution.outcome.causes or _as_causes(self._context.release, error)
            outcome = execution.outcome._replace(
                items=items, causes=causes, looks_up=bool(self.chart and self.chart.may_look_up)
            )
        obstacle = Obstacle(outcome.causes[0]) if outcome.causes and not outcome.blocker else None
        return Result(outcome._replace(revision=outcome.revision or self._revision), obstacle)

    def interrupt(self) -> None:
        self._context.helm.stop()

    def _settle(self) -> ReleaseOutcome:
        if self._rehearsal and (refused := self._rehearsal.verdict(self._context.item)):
            return refused
        planned = self._context.item.planned
        history = list(planned.history) if planned else [] if self._cleared == [] else self._context.history()
        store = history[-1].store if history else revisions.store_for(self._context.client.connection.env)
        release = replace(self._context.release, driver=store.plural, inherits=leaving.given_up_for(self._context.item))
        self._context = replace(self._context, release=release)
        if not (release.absent or self._context.item.undoes):
            history = pending.outlive(self._context, history)
        self._revision = history[-1].number if history and history[-1].status != "uninstalled" else 0
        plan = planned or self._plan(history)
        context = self._context
        self.execution = execution = Execution(context)
        if plan.causes:
            return ReleaseOutcome(Action.FAILED, plan, causes=plan.causes)
        if not context.check_mode and plan.action in CHANGES and (refused := self._rehearse(plan)):
            return refused
        for notice in plan.notices:
            context.warn(notice)
            if not (context.check_mode or context.item.undoes):
                context.task.progress.say(notice)
        if context.check_mode or plan.action is Action.SKIPPED:
            return self._restart(ReleaseOutcome(plan.action, plan, plan.objects), plan)
        if plan.crds.due and not plan.crds.is_left_to_helm:
            # The objects were planned against the old CRDs.
            written = execution.write_crds(plan)
            self._context = replace(context, batch=Batch())
            plan = self._plan(history, written)._replace(crds=plan.crds._replace(due=written))
        return self._restart(execution.execute(plan, self.chart), plan)

    def _rehearse(self, plan: ReleasePlan) -> ReleaseOutcome | None:
        return self._rehearsal.before_writing(self._context.item, plan) if self._rehearsal else None

    def _restart(self, outcome: ReleaseOutcome, plan: ReleasePlan) -> ReleaseOutcome:
        context = self._context
        if context.release.absent or not outcome.is_well:
            return outcome
        batch = Batch([*context.others.items, *outcome.items, *hooks.sources(context, plan)])
        behind = behind_after_helm(context.task, outcome.items, batch)
        if behind and not context.check_mode and (refused := self._rehearse(plan)):
            return refused
        return outcome.with_items(restart_after_helm(context.task, behind))

    def _plan(self, history: list[Revision], renewed: Sequence[Item] = ()) -> ReleasePlan:
        context, release, undone = self._context, self._context.release, self._context.item.undoes
        if undone and undone.plan:
            return plan_rollback(context, history, undone.revision, undone.plan.last_good)
        latest = history[-1] if history and history[-1].status != "uninstalled" else None
        if latest and latest.is_stuck and not release.absent:
            raise ConvoyError(
                f"Release {release} is stuck in {latest.status}.", pending.way_out(context.client, history)
            )
        installed = context.read(latest) if latest else None
        if release.absent and installed:
            return plan_removal(context, history, installed, is_cleared=self._cleared is not None)
        if release.absent:
            return plan_resumption(context, history)
        chart = self.chart or Chart(context.helm, release, context.task.cluster, installed.stored if installed else {})
        self.chart = chart
        self.chart = chart = with_values_in_use(context, chart, installed) if installed else chart
        context = self._context = replace(context, release=replace(release, values=chart.release.values))
        if installed and is_as_asked(context, chart, installed):
            return plan_repairs(context, chart, history, installed, renewed)
        plan = plan_upgrade(context, chart, history, installed)
        if release.drift == "fail" and installed and installed.revision.status == "deployed":
            return refusal_for_drift(context, chart, installed, plan)
        return plan


def _as_causes(release: Release, error: ConvoyError) -> tuple[Cause, ...]:
    if isinstance(error, ReleaseRefused):
        return error.causes
    text, step = error.problem, error.next_step
    if isinstance(error, ApiError):
        text = f"The API server refused a request for Release {release}: {error}."
        step = step_for(text) or "Run again once that is mended."
    return (Cause(Reason.HELM if error.reason is Reason.OTHER else error.reason, text, step, fatal=True),)


def _left_alone(node: Node, blocker: Node) -> Cause:
    release = blocker.subject.release if isinstance(blocker.subject, ReleaseItem) else None
    if blocker.state is State.AWAITED:
        why, step = f"is not {'gone' if release and release.absent else 'ready'}", "Run again once it is."
    else:
        why, step = "failed", "Run again once that is mended."
    return Cause(Reason.HELD, f"{node.name} was left alone, since {release or blocker.name} {why}.", step)


def _may_outlast(node: Node, item: Item) -> bool:
    """The Pods of the release that is removed next may use it, so it is awaited with the last."""
    return bool(node.subject.release.absent and node.needed_by) and item.ref.type in _SHARED


class ReleaseWatcher(Watcher):
    """It also follows the objects of releases that are not written yet, or were refused, for what they can explain.

    A stack's graph has plain objects too.
    """

    def __init__(self, watch: Watch, work: ReleaseWork, items: list[ReleaseItem], say: Callable[[str], None]) -> None:
        super().__init__(watch)
        self._work, self._items, self._say, self._watch = work, items, say, watch
        self._wait, self._clock = watch.options.wait and not watch.check_mode, watch.client.deadline.now
        self._unhinted = {item for item in items if item.release.wait_before_hooks is None}
        self._refused: set[ReleaseItem] = set()
        self._early: dict[ReleaseItem, list[Item]] = {}
        self._looked_at: dict[ReleaseItem, float] = {}

    @property
    def is_busy(self) -> bool:
        """helm is at work by itself, unless it is waiting for objects that we follow too."""
        return any(not self._pending_of(item) for item in self._work.running)

    @property
    def refused(self) -> set[Any]:
        return self._refused

    def objects_of(self, node: Node) -> list[Item]:
        if isinstance(node.subject, ReleaseItem):
            return [item for item in node.subject.outcome.items if not _may_outlast(node, item)]
        return [node.subject] if isinstance(node.subject, Item) else []

    def add(self, node: Node) -> Status:
        if not isinstance(node.subject, ReleaseItem):
            return super().add(node)
        items, plan, last = node.subject.outcome.items, node.subject.outcome.plan, node
        self.tracker.forget(self._early.pop(node.subject, []))
        self.redactor.learn(item.body for item in items)
        if not self._watch.check_mode:  # where its plan has added them
            self._watch.batch.add([*(plan.crds.due if plan and not plan.crds.is_left_to_helm else ()), *items])
        while last.needed_by and node.subject.release.absent:
            last = last.needed_by[0]
        if self._wait:
            self.track(last.subject, [item for item in items if _may_outlast(node, item)])
        status = super().add(node)
        return Status.FAILED if any(item.action is Action.FAILED for item in items) else status

    def look(self, afresh: bool = False) -> dict[Any, Status]:
        for item, attempt in self._work.running.items():
            execution = attempt.execution
            if self._wait and self._clock() - self._looked_at.get(item, execution.started_at) > _LOOK_EVERY:
                self._mention_held_hooks(item, execution)
                self._follow_new(item, execution)
        self._follow_refused()
        return super().look(afresh)

    def explain(self) -> None:
        self._follow_refused()
        super().explain()

    def _pending_of(self, item: ReleaseItem) -> list[Item]:
        return [one for one in self._early.get(item, ()) if one.status is Status.PENDING]

    def _mention_held_hooks(self, item: ReleaseItem, execution: Execution) -> None:
        """Once its workloads have been pending from one look to the next. It may be a slow start, or for ever."""
        pending = self._pending_of(item)
        is_at_a_hook = any(hooks.events_of(one.live or {}) for one in pending)
        if item in self._unhinted and execution.held_hooks and pending and not is_at_a_hook:
            self._unhinted.remove(item)
            self._say(
                f"Release {item.release}: Helm holds {execution.held_hooks} back until it is ready. {hooks.OPT_OUT}"
            )

    def _follow_new(self, item: ReleaseItem, execution: Execution) -> None:
        early = self._early.setdefault(item, [])
        known = {one.ref for one in early}
        found = execution.evidence(lambda ref: ref.type in _FOLLOWED and ref not in known)
        early += found
        self.track(item, found)
        self._looked_at[item] = self._clock()

    def _follow_refused(self) -> None:
        for item in self._items:
            if item.outcome.action is Action.FAILED and item not in self._refused:
                self._refused.add(item)
                self.tracker.forget(self._early.pop(item, []))
                self.track(item, list(item.outcome.items) if self._wait else [])
