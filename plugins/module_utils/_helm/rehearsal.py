"""Rehearses all releases of a task before the first is written.

A release is planned only when its turn comes, since it may be rendered from what an earlier one has made. So the first
that is about to write has the others planned in check mode. A run that changes nothing never gets here.
"""

from __future__ import annotations

import graphlib
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from .._base.errors import ConvoyError
from .._base.graphs import reached
from .._base.reasons import Reason
from .._base.words import some
from .._engine import Action, Batch, Cause, Item, Rehearse, Task, Trial, examine
from .._kube.kinds import CRD
from .context import ReleaseContext
from .releases import REHEARSAL_FAILED, ReleaseItem, ReleaseOutcome, ReleasePlan, ReleaseRefused

_MAY_PASS = (Reason.MISSING, Reason.UNREACHABLE, Reason.TIMED_OUT)  # by themselves, or through another release
_Planning = Callable[[ReleaseItem, ReleaseContext], ReleaseOutcome]


class Rehearsal:
    def __init__(self, task: Task, contexts: Mapping[ReleaseItem, ReleaseContext], plan: _Planning) -> None:
        self._task, self._contexts, self._plan = task, contexts, plan
        self._is_asked = task.options.rehearsal is Rehearse.ALWAYS
        self._is_due = task.options.rehearsal is not Rehearse.NO
        self._refused: dict[ReleaseItem, tuple[Cause, ...]] = {}
        self._lock = threading.Lock()

    def before_writing(self, item: ReleaseItem, plan: ReleasePlan) -> ReleaseOutcome | None:
        """On the release's own thread. Gives its outcome if it must not be written."""
        with self._lock:
            if self._is_due:
                self._is_due = False
                own = ReleaseOutcome(plan.action, plan, plan.objects)
                others = [other for other in self._contexts if other is not item and not other.outcome.is_done]
                if self._is_asked or plan.basis or any(self._task.cluster.workers.map(self._exists, others)):
                    self.judge(self._with_others({item: own}, others))
        return self.verdict(item)

    def verdict(self, item: ReleaseItem) -> ReleaseOutcome | None:
        if item in self._refused:
            return ReleaseOutcome(Action.FAILED, causes=self._refused[item])
        if doomed := next(iter(self._refused), None):
            text = f"Release {item.release} was left alone, since the rehearsal of {doomed.release} failed."
            cause = Cause(Reason.HELD, text, "Run again once that is mended.")
            return ReleaseOutcome(Action.SKIPPED, causes=(cause,), blocker=doomed)
        return None

    def judge(self, outcomes: Mapping[ReleaseItem, ReleaseOutcome]) -> None:
        """Of releases that have been planned. Their Pods are tried together, since they may share a quota."""
        is_update = any(one.plan.basis and one.changed if one.plan else one.revision for one in outcomes.values())
        if self._task.options.rehearsal is Rehearse.NO or not (self._is_asked or is_update):
            return
        objects = [one for outcome in outcomes.values() for one in rehearsed(outcome)]
        trial, refused = examine(self._task.cluster, objects, self._is_asked), {}
        for item, outcome in outcomes.items():
            earlier = [outcomes[one] for one in reached(item, lambda one: one.after) if one in outcomes]
            may_pass = any(cause.reason in _MAY_PASS for cause in outcome.causes) or may_be_cured(
                outcome, [one for other in earlier for one in other.shown], any(other.causes for other in earlier)
            )
            may_inherit = any(other.plan and other.plan.dropped for other in earlier)  # it was planned without that
            own = () if outcome.blocker or may_pass or may_inherit else outcome.causes
            if causes := refusals_in(trial, self._contexts[item], outcome) or own:
                refused[item] = causes
        self._refused = refused

    def _exists(self, item: ReleaseItem) -> bool:
        try:
            return any(one.status in ("deployed", "superseded") for one in self._contexts[item].history())
        except ConvoyError:  # it meets that itself
            return False

    def _with_others(
        self, outcomes: dict[ReleaseItem, ReleaseOutcome], others: list[ReleaseItem]
    ) -> dict[ReleaseItem, ReleaseOutcome]:
        dry, batch = self._task.in_check_mode(), Batch(one for own in outcomes.values() for one in rehearsed(own))

        def plan(item: ReleaseItem) -> ReleaseOutcome:
            quiet = replace(item, warnings=[])  # it gets those when its own turn comes
            return self._plan(item, replace(self._contexts[item], task=dry, batch=batch, others=batch, item=quiet))

        order = graphlib.TopologicalSorter({item: [one for one in item.after if one in others] for item in others})
        order.prepare()
        with ThreadPoolExecutor(self._task.options.concurrency) as pool:
            while ready := order.get_ready():
                outcomes.update(zip(ready, pool.map(plan, ready)))
                order.done(*ready)
        return outcomes


def rehearsed(outcome: ReleaseOutcome) -> list[Item]:
    plan = outcome.plan
    return [*plan.crds.due, *plan.hooks, *plan.dropped, *outcome.items] if plan and not outcome.causes else []


def refusals_in(trial: Trial, context: ReleaseContext, outcome: ReleaseOutcome) -> tuple[Cause, ...]:
    """Of a release's objects. What is only in doubt becomes a warning, if the user has asked for the rehearsal."""
    objects, release = rehearsed(outcome), context.release
    for text in {text: None for one in objects for text in trial.doubts.get(one, ()) if trial.is_asked}:
        names = some((str(one.ref) for one in objects if text in trial.doubts.get(one, ())), 2)
        context.warn(context.helm.without_values(f"{names}: {text}", release))
    causes = dict.fromkeys(context.without_values(cause) for one in objects for cause in trial.refusals.get(one, ()))
    return ReleaseRefused(REHEARSAL_FAILED.format(release), causes).causes if causes else ()


def may_be_cured(refused: ReleaseOutcome, earlier: Sequence[Item], are_unknown: bool) -> bool:
    """By what goes first. A chart may look that up, and an admission rule may judge by anything.

    `are_unknown`: more goes first than those objects, and could not be planned.
    """
    changed = [item for item in earlier if item.changed]
    if any(cause.is_denied for cause in refused.causes):
        return bool(changed) or are_unknown
    is_news = any(not item.before or item.ref.type in ("Secret", "ConfigMap", CRD) for item in changed)
    return refused.looks_up and (is_news or are_unknown)
